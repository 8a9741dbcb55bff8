"""The engines: where each keeps its numbers, and how its work-items are arranged."""

from collections.abc import Callable
from typing import NamedTuple

from . import _placement
from ._device import Hardware
from ._format import round_up
from ._layout import ALIGNMENT
from ._program import Kind, Program


class Engine(NamedTuple):
    name: str  # the folder in cl/ with its multiply
    family: str  # the folder with its other primitives
    headers: tuple[str, ...]
    temporaries: str  # their place; see cl/places.cl
    group: int  # work-items per work-group
    in_place: bool = False  # it computes straight from and into the arrays, and not on temporary copies
    lanes: int = 1  # numbers per work-item
    scratch_layout: str = "rows"
    workers: int = 0  # at most this many take an element at once; 0 leaves it to the launch
    block: tuple[int, int] = (16, 8)  # columns by limbs
    batch: int = 1  # elements per work-group, where several work-items share one
    tiles: int = 13  # that the tensor engine sums at once, with six registers each

    @property
    def serial(self) -> bool:
        return self.family == "serial"

    @property
    def team(self) -> int:
        """The work-items that make up one worker."""
        return 1 if self.serial else WARP if self.name == "tensor" else self.group

    @property
    def group_workers(self) -> int:
        return self.group if self.serial else self.batch


class Unfit(ValueError):
    """An engine cannot run this program on this device."""


def _serial(name: str, temporaries: str, in_place: bool, hardware: Hardware, size: int) -> Engine:
    return Engine(
        name,
        family="serial",
        headers=("serial/engine.cl",),
        temporaries=temporaries,
        in_place=in_place,
        lanes=hardware.lanes if size >= ALIGNMENT else 1,  # smaller batches have no padding to spare
        group=min(128, hardware.largest_group) if hardware.gpu else 1,
        scratch_layout="tiled" if hardware.gpu else "rows",
    )


RESIDENT_MAX_BITS = 3168  # past this the registers spill, and compiling takes minutes


def _resident(program: Program, hardware: Hardware, size: int) -> Engine:
    if program.widest > RESIDENT_MAX_BITS:
        raise Unfit(f"the resident engine takes up to {RESIDENT_MAX_BITS:,} bits, not {program.widest:,}")
    engine = _serial("resident", "registers", False, hardware, size)
    return engine._replace(headers=(*engine.headers, "resident/column.cl"))


def _blocked(program: Program, hardware: Hardware, size: int) -> Engine:
    return _serial("blocked", "scratch", hardware.gpu or not program.products, hardware, size)


WARP = 32
TENSOR_GAP = 36  # words around each number; see cl/tensor/operands.cl


def room_words(words: int, batch: int) -> int:
    """The distance between the tensor engine's rooms at which cl/tensor/stage.cl meets no bank twice."""
    return words + (WARP * 4 // max(4, batch) - words) % WARP


def _tensor(program: Program, hardware: Hardware, size: int) -> Engine:
    if not hardware.tensor_cores:
        raise Unfit(f"the tensor engine needs an NVIDIA GPU of sm_80 or later, not {hardware.name}")
    numbers = [value for value in program.lifetimes if value.kind is Kind.NUMBER]
    words = _placement.slots(program, numbers, TENSOR_GAP, alignment=2)[1]
    fitting = [n for n in (32, 16, 8, 4, 2, 1) if 4 * n * room_words(words, n) <= hardware.local_memory]
    if not fitting:
        raise Unfit(
            f"the tensor engine needs {4 * room_words(words, 1):,} bytes of local memory for this work on "
            f"{program.widest:,} bits, but {hardware.name} has {hardware.local_memory:,}"
        )
    batch = min(fitting[0], max(1, 1 << (size // hardware.units).bit_length() >> 1))  # all units get some
    if _placement.checkpoints(program):  # a warp that pauses leaves the kernel, so it has one element
        batch = min(batch, 4)
    headers = ("parallel/engine.cl", "tensor/warp.cl", "tensor/operands.cl")
    return Engine("tensor", "parallel", headers, "shared", group=WARP * min(batch, 8), batch=batch)


def _team(program: Program, hardware: Hardware, size: int) -> Engine:
    """On a CPU a team is one work-item, and only the long products are shared among the cores."""
    group = min(256, hardware.largest_group, round_up(program.widest // 32 + 8, 64)) if hardware.gpu else 1
    return Engine("team", "parallel", ("parallel/engine.cl", "team/group.cl"), "scratch", group)


ENGINES: dict[str, Callable[[Program, Hardware, int], Engine]] = {
    "resident": _resident,
    "blocked": _blocked,
    "tensor": _tensor,
    "team": _team,
}
