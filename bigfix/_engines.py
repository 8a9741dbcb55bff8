"""The engines: where each keeps its numbers, how it is launched, and which one runs a program."""

from collections.abc import Callable
from typing import NamedTuple

from ._device import Hardware
from ._layout import ALIGNMENT
from ._program import Program


class Engine(NamedTuple):
    name: str  # the folder in cl/ with its multiply
    family: str  # the folder with its other primitives
    headers: tuple[str, ...]
    temporaries: str  # their place; see cl/places.cl
    in_place: bool  # it computes straight from and into the arrays, and not on temporary copies
    lanes: int  # numbers per work-item
    group: int  # work-items per work-group
    scratch_layout: str
    workers: int = 0  # at most this many take an element at once; 0 leaves it to the launch
    block: tuple[int, int] = (16, 8)  # columns by limbs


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


RESIDENT_MAX_BITS = 3072  # past this the registers spill, and compiling takes minutes


def _resident(program: Program, hardware: Hardware, size: int) -> Engine:
    if program.widest > RESIDENT_MAX_BITS:
        raise ValueError(
            f"the resident engine takes up to {RESIDENT_MAX_BITS:,} bits, not {program.widest:,}"
        )
    engine = _serial("resident", "registers", False, hardware, size)
    return engine._replace(headers=(*engine.headers, "resident/column.cl"))


def _blocked(program: Program, hardware: Hardware, size: int) -> Engine:
    return _serial("blocked", "scratch", hardware.gpu or not program.products, hardware, size)


ENGINES: dict[str, Callable[[Program, Hardware, int], Engine]] = {"resident": _resident, "blocked": _blocked}


class Cutoffs(NamedTuple):
    resident_bits: int  # the widest number that the resident engine takes
    resident_cost: int  # and the longest program, in limb products, since it unrolls them all


CUTOFFS = {
    "nvidia": Cutoffs(resident_bits=2112, resident_cost=40_000),
    "gpu": Cutoffs(resident_bits=768, resident_cost=20_000),
    "cpu": Cutoffs(resident_bits=768, resident_cost=8_000),
}


def _automatic(program: Program, hardware: Hardware, size: int) -> str:
    cutoffs = CUTOFFS["nvidia" if hardware.ptx else "gpu" if hardware.gpu else "cpu"]
    if program.widest <= cutoffs.resident_bits and program.cost <= cutoffs.resident_cost:
        return "resident"
    return "blocked"


def select(name: str, program: Program, hardware: Hardware, size: int) -> Engine:
    return ENGINES[_automatic(program, hardware, size) if name == "auto" else name](program, hardware, size)
