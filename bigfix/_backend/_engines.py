"""The engines: where each keeps its numbers, and how its work-items are arranged."""

from collections.abc import Callable
from typing import NamedTuple

from bigfix._ir._program import Kind, Op, Program, Value, products
from bigfix._numbers._format import round_up
from bigfix._runtime._device import Hardware
from bigfix._runtime._layout import ALIGNMENT

from . import _placement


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
    engine = _serial("blocked", "scratch", hardware.gpu or not program.products, hardware, size)
    # AVX2 has 16 registers, which the sums of 16 columns would take all of.
    return engine._replace(block=(8, 8)) if engine.lanes == 4 else engine


WARP = 32
TENSOR_GAP = 44  # words around each number; see cl/tensor/operands.cl

# A team leaves a product of more limb products than this, a millisecond's work, to the whole device.
SHARED_PRODUCTS = 1 << 23
MOST_PARTS = 16


class Tasks(NamedTuple):
    """How the team engine cuts a product up; see cl/team/multiply.cl."""

    passes: int
    parts: int
    shared: bool
    words: int  # that their sums take

    @classmethod
    def of(cls, program: Program, engine: Engine) -> dict[Op, "Tasks"]:
        (columns, depth), tasks = engine.block, {}
        for op in program.ops:
            if op.name == "multiply" and engine.name == "team":
                a, b = (4 * operand.words // 3 for operand in op.operands)
                passes, shared = -(-(a + b) // columns), products(op) > SHARED_PRODUCTS
                wanted = engine.team if shared else -(-2 * engine.team // passes)
                parts = min(wanted, MOST_PARTS, -(-min(a, b) // depth))
                tasks[op] = cls(passes, parts, shared, 1 + passes * parts * (columns // 4 * 3 + 3))
        return tasks


def slots(program: Program, engine: Engine, numbers: list[Value]) -> tuple[dict[Value, int], int]:
    """The offset of each number in one worker's memory, and the words of that memory."""
    if engine.name == "tensor":
        offsets, words = _placement.slots(program, numbers, TENSOR_GAP, TENSOR_GAP, alignment=4)
        # At this distance between the rooms, cl/tensor/stage.cl meets no bank twice.
        return offsets, words + (WARP * 4 // max(4, engine.batch) - words) % WARP
    sums = max((tasks.words for tasks in Tasks.of(program, engine).values()), default=0)
    return _placement.slots(program, numbers, bottom=sums)


def _local_bytes(program: Program, engine: Engine) -> int:
    numbers = [value for value in program.lifetimes if value.kind is Kind.NUMBER]
    return 4 * engine.batch * slots(program, engine, numbers)[1]


def _tensor(program: Program, hardware: Hardware, size: int) -> Engine:
    if not hardware.tensor_cores:
        raise Unfit(f"the tensor engine needs an NVIDIA GPU of sm_80 or later, not {hardware.name}")
    headers = ("parallel/engine.cl", "tensor/warp.cl", "tensor/operands.cl")
    # A warp that pauses leaves the kernel, so it must have only one element.
    most = min(4 if _placement.checkpoints(program) else 8, max(1, size // hardware.units))
    for batch in (8, 4, 2, 1):
        engine = Engine("tensor", "parallel", headers, "shared", group=WARP * min(batch, 4), batch=batch)
        if batch <= most and _local_bytes(program, engine) <= hardware.local_memory:
            return engine
    raise Unfit(
        f"the tensor engine needs {_local_bytes(program, engine):,} bytes of local memory for this work on "
        f"{program.widest:,} bits, but {hardware.name} has {hardware.local_memory:,}"
    )


def _team(program: Program, hardware: Hardware, size: int) -> Engine:
    """On a CPU a team is one work-item, and only the long products are shared among the cores."""
    group = min(256, hardware.largest_group, round_up(program.widest // 64, 64)) if hardware.gpu else 1
    engine = Engine("team", "parallel", ("parallel/engine.cl", "team/group.cl"), "scratch", group)
    alone = not any(tasks.shared for tasks in Tasks.of(program, engine).values())
    fits = _local_bytes(program, engine) + 8 * group <= hardware.local_memory  # beside the team's board
    return engine._replace(temporaries="shared") if hardware.gpu and alone and fits else engine


ENGINES: dict[str, Callable[[Program, Hardware, int], Engine]] = {
    "resident": _resident,
    "blocked": _blocked,
    "tensor": _tensor,
    "team": _team,
}
