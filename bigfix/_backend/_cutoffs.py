"""Which engine runs a program, by device, width and batch size."""

from contextlib import suppress
from typing import NamedTuple

from bigfix._ir._program import Program, products
from bigfix._runtime._device import Hardware

from ._engines import ENGINES, Engine, Unfit


class Cutoffs(NamedTuple):
    resident_bits: int  # the widest value that the resident engine takes
    resident_cost: int  # and the longest program, in limb products, since it unrolls them all
    blocked_products: int  # the longest product that one work-item finishes within a short launch
    few: int  # fewer elements than this for each compute unit leave much of the device idle
    few_bits: int  # so from this width up, such a batch shares each element among work-items


# From `pytest benchmarks/test_cutoffs.py`, on an H100 and on two AVX2 cores. Other GPUs get what
# the portable engines did on the H100. The widths have 96 bits to spare for comparisons with scalars.
# On a CPU a wider resident kernel gains little, and takes three to five times as long to compile.
CUTOFFS = {
    "nvidia": Cutoffs(
        resident_bits=2208, resident_cost=40_000, blocked_products=2**22, few=48, few_bits=1056
    ),
    "gpu": Cutoffs(resident_bits=864, resident_cost=20_000, blocked_products=2**21, few=48, few_bits=2112),
    "cpu": Cutoffs(resident_bits=864, resident_cost=8_000, blocked_products=2**28, few=1, few_bits=98_304),
}


def _automatic(program: Program, hardware: Hardware, size: int) -> Engine:
    cutoffs = CUTOFFS["nvidia" if hardware.ptx else "gpu" if hardware.gpu else "cpu"]
    wide = program.widest >= cutoffs.few_bits
    idle = wide and size < cutoffs.few * hardware.units
    if program.widest <= cutoffs.resident_bits and program.cost <= cutoffs.resident_cost and not idle:
        return ENGINES["resident"](program, hardware, size)
    if wide and program.products:
        with suppress(Unfit):
            return ENGINES["tensor"](program, hardware, size)
    long = max(map(products, program.ops)) > cutoffs.blocked_products
    return ENGINES["team" if idle or long else "blocked"](program, hardware, size)


def rough_size(size: int) -> int:
    """The power of two at or below a batch size. Engines are chosen by it, so that choices can be kept."""
    return 1 << size.bit_length() >> 1


def select(name: str, program: Program, hardware: Hardware, size: int) -> Engine:
    return (_automatic if name == "auto" else ENGINES[name])(program, hardware, size)
