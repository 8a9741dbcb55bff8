"""Chooses the engine of a kernel from the device, the width and the batch size, by measured cut-offs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from bigfix._ir._operations import Role
from bigfix._ir._program import Op, Program, count_products
from bigfix._numbers._types import Kind
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ALIGNMENT

from ._engines import RESIDENT_MAX_BITS, SHORT_DIVISION_WORDS, Blocked, Engine, Resident, Unfit, Words
from ._simd_engines import IFMA_MAX_BITS, Doubles, Ifma
from ._teams import Team, Transform
from ._tensor_engines import Tensor, Warpgroup

ENGINES: dict[str, type[Engine]] = {
    e.name: e for e in (Resident, Blocked, Words, Doubles, Ifma, Tensor, Warpgroup, Team, Transform)
}


class Batch(NamedTuple):
    """What the choice of engine knows of the arrays."""

    size: int  # rounded down to a power of two
    in_rows: bool  # its widest arrays keep each number in one piece


class Cutoffs(NamedTuple):
    """The thresholds for one class of device."""

    resident_bits: int  # the widest value that the resident engine takes
    dividing_bits: int  # the same for a long division with no product beside it
    squaring_bits: int  # the same for a square with nothing beside it
    gcd_bits: (
        int  # the same for all numbers of a gcd's steps together, with no product or division beside them
    )
    resident_code: int  # the longest code that it takes, in limb products, since it unrolls them all
    blocked_cost: int  # the longest operation that one work-item finishes within a short launch
    few: int  # fewer elements for each compute unit leave the device idle; below 2,112 bits, in proportion
    few_bits: int  # so from this width up, such a batch shares each element among work-items
    inlined_ops: int  # in a program with more operations on numbers, the primitives are called


# From `pytest benchmarks/test_cutoffs.py`, on an H100, an H200 and two AVX2 cores. Other GPUs get what
# the portable engines did on the H100. The widths have 96 bits to spare for comparisons with scalars.
# On a CPU a wider resident kernel gains little, and takes three to five times as long to compile.
CUTOFFS = {
    "nvidia": Cutoffs(2208, 3168, 3168, 3264, 40_000, 2**22, few=48, few_bits=1056, inlined_ops=100),
    "gpu": Cutoffs(864, 1632, 864, 3264, 20_000, 2**21, few=48, few_bits=2112, inlined_ops=100),
    "cpu": Cutoffs(864, 864, 864, 1728, 8_000, 2**28, few=1, few_bits=98_304, inlined_ops=24),
}
# The shorter factor from which a warpgroup is faster than a warp. Then the same for a loop over few numbers,
# or for one whose values do not fit a warp's local memory.
WARPGROUP_BITS, WARPGROUP_BITS_IN_LOOPS = 25_000, 10_000
# A warpgroup's products cannot share code, and a loop cannot be cut up. More in one take minutes to compile.
WARPGROUP_LOOP_PRODUCTS = 12
# The limb products that each engine does in the time that the NTT engine takes for one unit of its own cost.
RATES = {"blocked": 0.7, "words": 1.2, "team": 0.7, "tensor": 5.5, "warpgroup": 12}
SM_75_SHARE = 0.5  # of the tensor engine's rate
CPU_RATE, CPU_RATE_IN_ONE_LANE = 2.1, 0.3
GAINS = {"doubles": 2.5, "ifma": 4}  # over the blocked engine
IFMA_BITS = 1440  # the shorter factor from which IFMA is faster than doubles
DOUBLES_PRODUCT = 250  # limb products, from which doubles beat the resident engine: a product of 576 bits
INLINED_REPEATS, LONG_PRODUCT = 60_000, 700  # limb products
INLINED_BLOCKS = 4  # products of the blocked and team engines, each of which has a long unrolled block


def _cutoffs(hardware: Hardware) -> Cutoffs:
    return CUTOFFS["nvidia" if hardware.ptx else "gpu" if hardware.gpu else "cpu"]


def _is_long(program: Program, hardware: Hardware) -> bool:
    """Says whether the primitives should be called. The body of a counted loop is always worth inlining."""
    once = (op for op, repeats in zip(program.ops, program.repeats, strict=True) if repeats == 1)
    on_numbers = [op for op in once if Kind.NUMBER in (v.kind for v in op.operands)]
    return len(on_numbers) > _cutoffs(hardware).inlined_ops


def repeats_a_product(ops: Sequence[Op]) -> bool:
    """Says whether two long products have one length, and so should share their code to compile sooner."""
    lengths = [op.limb_products for op in ops if op.limb_products > LONG_PRODUCT]
    return len(set(lengths)) < len(lengths)


def only_gcd_steps(ops: Sequence[Op]) -> bool:
    """Says whether the operations are divsteps of a gcd, with nothing but linear-time work beside them."""
    others = any(op.limb_products or op.division_words or op.name == "power" for op in ops)
    return not others and any(op.name == "divsteps" for op in ops)


def _code_size(program: Program, hardware: Hardware) -> int:
    """Estimates the unrolled code, in limb products. Equal operations share a primitive that is called."""
    if not _is_long(program, hardware) and not program.has_counted_loops:
        return sum(op.code_size for op in program.ops)
    computed = (op for op in program.ops if op.operation.role is Role.COMPUTE)
    return sum({(op.name, op.parameters, op.code_size): op.code_size for op in computed}.values())


def _fits_a_warp(program: Program, hardware: Hardware, size: int) -> bool:
    try:
        Tensor.fitted(program, hardware, size)
    except Unfit:
        return False
    return True


def _suits_a_warpgroup(program: Program, hardware: Hardware, size: int) -> bool:
    loops = (program.ops[start:end] for start, end in program.loops.items())
    if any(count_products(ops) > WARPGROUP_LOOP_PRODUCTS for ops in loops):
        return False
    bits = program.longest_factor
    if not program.open_ended or not WARPGROUP_BITS_IN_LOOPS <= bits < WARPGROUP_BITS:
        return bits >= WARPGROUP_BITS
    return size < 2 * hardware.units or not _fits_a_warp(program, hardware, size)


def _streaming(program: Program, hardware: Hardware, size: int) -> type[Blocked]:
    """Returns the fastest of the engines that give each work-item numbers of its own in global memory."""
    if hardware.ifma and size >= ALIGNMENT and IFMA_BITS <= program.longest_factor <= IFMA_MAX_BITS:
        return Ifma
    return Doubles if Doubles.suits(hardware) else Words if hardware.fast_words else Blocked


def _schoolbook(program: Program, hardware: Hardware, batch: Batch) -> Engine:
    """Returns the fastest of the engines whose products take quadratic time."""
    cutoffs, size = _cutoffs(hardware), batch.size
    only_divides = program.division_words > SHORT_DIVISION_WORDS and not program.limb_products
    wide = program.widest >= cutoffs.few_bits
    idle = wide and size < cutoffs.few * hardware.units * min(1, program.widest / 2112)
    only_squares = [op.name for op in program.ops] == ["input", "multiply", "output"]
    multiplying_bits = cutoffs.squaring_bits if only_squares else cutoffs.resident_bits
    narrow = program.widest <= (cutoffs.dividing_bits if only_divides else multiplying_bits)
    if gcd := only_gcd_steps(program.ops):
        held = (value.words for op in program.ops if op.name == "divsteps" for value in set(op.operands[1:6]))
        narrow = 32 * sum(held) <= cutoffs.gcd_bits and program.widest <= RESIDENT_MAX_BITS
    streaming = _streaming(program, hardware, size)
    if streaming in (Doubles, Ifma) and max(op.limb_products for op in program.ops) > DOUBLES_PRODUCT:
        narrow = False
    if narrow and (only_divides or not idle) and _code_size(program, hardware) <= cutoffs.resident_code:
        return Resident.fitted(program, hardware, size)
    if program.has_power:  # which a team would leave to one rank
        return streaming.fitted(program, hardware, size)
    if _suits_a_warpgroup(program, hardware, size):
        with suppress(Unfit):
            return Warpgroup.fitted(program, hardware, size)
    # One work-item reads a number in rows slowly, but a team leaves a long divisor to one rank.
    shared = hardware.gpu and wide and batch.in_rows and program.division_words <= SHORT_DIVISION_WORDS
    shared &= not gcd  # whose numbers are copied once, and then read many times
    if wide and (program.limb_products or (shared and not idle)):
        with suppress(Unfit):
            return Tensor.fitted(program, hardware, size)
    long = max(op.cost - op.code_size + op.limb_products for op in program.ops) > cutoffs.blocked_cost
    return (Team if idle or long or shared else streaming).fitted(program, hardware, size)


def _relative_rate(engine: Engine, hardware: Hardware, size: int) -> float:
    if not hardware.gpu:
        rate = CPU_RATE if engine.lanes > 1 else CPU_RATE_IN_ONE_LANE
        return rate * GAINS.get(engine.name, 1)
    # The NTTs of very few numbers are spread over compute units that would otherwise be idle.
    rate = RATES[engine.name] * (SM_75_SHARE if hardware.sm_75 and engine.coalesces else 1)
    return rate * (0.6 if 8 * size <= hardware.units else 1)


def _automatic(program: Program, hardware: Hardware, batch: Batch) -> Engine:
    """Returns that engine or the NTT engine, whichever the cost model expects to be faster."""
    plain, transform = _schoolbook(program, hardware, batch), Transform.fitted(program, hardware, batch.size)
    if plain.unrolled or program.has_power or not any(map(transform.shape, program.ops)):
        return plain
    rate = _relative_rate(plain, hardware, batch.size)
    faster = rate * program.total(transform.cost) < program.total(plain.cost)
    return transform if faster else plain


def rough_size(size: int) -> int:
    """Rounds a batch size down to a power of two, so that similar batches share a cached choice."""
    return 1 << size.bit_length() >> 1


def select(name: str, program: Program, hardware: Hardware, batch: Batch) -> Engine:
    """Returns the engine of that name, or the best for "auto", fitted to a program that has no `either`."""
    if name == "auto":
        engine = _automatic(program, hardware, batch)
    else:
        engine = ENGINES[name].fitted(program, hardware, batch.size)
    blocks = engine.multiplies_in_blocks * count_products(program.ops)
    # Several long products on the tensor cores overflow the instruction cache, unless they share code.
    lengths = [op.limb_products for op in program.ops]
    repeated = sum(lengths) - sum(set(lengths))
    too_large = blocks > INLINED_BLOCKS or (isinstance(engine, Tensor) and repeated > INLINED_REPEATS)
    shared = engine.unrolled and program.has_counted_loops and repeats_a_product(program.ops)
    return replace(engine, inlined=not too_large and not _is_long(program, hardware), calls_products=shared)


def resolve(name: str, program: Program, hardware: Hardware, batch: Batch) -> tuple[Program, Engine]:
    """Settles each `either` as long division or Newton's method, as the engine prefers, and returns both."""
    by_words = program.resolved(math.inf)
    engine = select(name, by_words, hardware, batch)
    if by_words.division_words <= engine.division_words(hardware):
        return by_words, engine
    by_products = program.resolved(SHORT_DIVISION_WORDS)
    return by_products, select(name, by_products, hardware, batch)
