"""Modular powers for a batch that shares one modulus, with the reductions on NVIDIA's tensor cores.

The reduction is by folding: each byte of a product's high half is multiplied by its weight modulo m, and the
sum is added to the low half. Those weights are the same for the whole batch, so that is a product by one
constant matrix of bytes. It replaces the second long product of Montgomery's or Barrett's method.
cl/power/fold.cl has the bounds, and defines the matrix's steps, fragments, panels and operand tiles.

A call has three parts. The program `prepared` reduces the bases, `powers` launches cl/power/one_modulus.cl,
and the program `finished` reduces the results fully.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from gmpy2 import powmod
from numpy.typing import NDArray

from bigfix._backend._launch import most_scratch_bytes, pieces
from bigfix._backend._tensor_engines import WARP
from bigfix._ir._host_time import product_seconds
from bigfix._ir._program import power_cost
from bigfix._memory._on_host import values_of, work_of
from bigfix._memory._side import elements_of
from bigfix._memory._storage import Storage, clone, holding
from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import UNDECIDED, mark_of
from bigfix._numbers._sizes import round_up
from bigfix._numbers._types import Format
from bigfix._ops._division import floor_and_remainder
from bigfix._ops._scaled import marked, resized, width
from bigfix._ops._steps import chosen, is_negative, magnitude, with_marks_of
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._device import SLICE_SECONDS
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._kernels import kernels
from bigfix._runtime._offload import Work, offloaded
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced
from bigfix._tracing._ziv import ziv_step

from . import _montgomery, _on_host
from ._basics import WORD_BITS, format_for, in_words, integers, plus
from ._gcd import inverse_modulo
from ._montgomery import DOUBLE_LIMB, Method

LEAST_BITS = 800  # from which Montgomery's product would be in doubles too
MOST_BITS = 4096  # the upper half of a product has to fit the registers
SPARE_BITS = 18  # by which a folded product may be longer than the modulus
STEP_BYTES = 32  # of a product, that one `mma.sync` takes
PANEL_LIMBS, PANEL_FRAGMENTS = 8, 7
PAIR_BYTES = 13  # in two 52-bit limbs
GROUP = 4 * WARP
# The limits that let two or three work-groups share a compute unit, by that number.
MOST_REGISTERS = {2: 255, 3: 168}  # for each work-item
MOST_LOCAL_BYTES = {2: 113 << 10, 3: 75 << 10}  # for each work-group
MOST_STEPS_FOR_THREE = 9  # each step takes eight registers


def suits(hardware: Hardware) -> bool:
    """Tells whether a device has the local memory and the fast doubles that the kernel needs."""
    return hardware.large_local_memory and hardware.fast_doubles


def _format(bits: int) -> Format:
    """Returns the format of the kernel's bases and results, for a modulus of this many bits."""
    return integer_format(bits + SPARE_BITS + 1)


def _remainder(x: Traced, m: Traced, bits: int, x_bits: int) -> Traced:
    """Returns x % m for an x of `x_bits` bits. m reaches the top word of `bits`, so the quotient is short."""
    return floor_and_remainder(x, m, format_for(m), max(x_bits - bits, 0) + WORD_BITS + 2)[1]


def _base(bits: int, retries: int, x: Traced, e: Traced, m: Traced) -> list[Traced]:
    """Returns x % |m|, or its inverse where e is negative.

    Inverses are rare and slow to compile, so the first attempt marks those elements UNDECIDED for a retry.
    """
    modulus, negative = magnitude(m), is_negative(e)
    base = _remainder(x, modulus, bits, width(x))
    if retries:
        base = chosen(negative, inverse_modulo(x, modulus, negative), base)
    else:
        base = plus(base, marked(x.trace.constant(0), negative, UNDECIDED))
    return [with_marks_of((x, e), resized(base, _format(bits)))]


def prepared(x: Term, e: Term, m: Term, bits: int) -> tuple[Traced, Traced]:
    """Returns a base in [0, |m|) and an exponent >= 0 whose power is x ** e, for a modulus of `bits` bits."""
    operands = integers("powmod", x, e, m)
    return ziv_step(_base, (bits,), tuple(operands), _format(bits), _on_host.BASE)[0], magnitude(operands[1])


def finished(raised: Term, m: Term, bits: int) -> Traced:
    """Reduces a result of `powers` to its remainder by m, which has the sign of m."""
    power, modulus = integers("powmod", raised, m)
    return with_marks_of((power,), _remainder(power, modulus, bits, bits + SPARE_BITS + 1))


class MatrixShape(NamedTuple):
    """How cl/power/fold.cl cuts up the matrix, and how many of its work-groups then fit a compute unit."""

    steps: int
    panels: int
    tile_steps: int
    groups: int


def shape_for(bits: int, limbs: int) -> MatrixShape:
    """Returns the shape with the fewest operand tiles in a panel that local memory allows."""
    steps = -(-(2 * (bits + SPARE_BITS) - bits // DOUBLE_LIMB * DOUBLE_LIMB) // (8 * STEP_BYTES))
    panels, groups = -(-limbs // PANEL_LIMBS), 3 if steps <= MOST_STEPS_FOR_THREE else 2
    operand_bytes = max(8 * PANEL_LIMBS * panels, STEP_BYTES * steps) * (GROUP + 2)
    longest = (MOST_LOCAL_BYTES[groups] - operand_bytes) // (2 * STEP_BYTES * 8 * PANEL_FRAGMENTS) // 2 * 2
    tiles = -(-steps // longest)
    return MatrixShape(steps, panels, round_up(-(-steps // tiles), 2), groups)


def method_for(bits: int, exponent_bits: int) -> Method | None:
    """Chooses the limbs and the window, or returns None if one power would be too long for a launch."""
    method = _montgomery.in_doubles(bits, SPARE_BITS)
    if power_cost(method.limbs, exponent_bits) > _montgomery.NVIDIA_COST:
        return None
    return _montgomery.with_window(method, _montgomery.GPU_TABLE_BYTES, exponent_bits)


@lru_cache(maxsize=8)
def matrix_for(modulus: int, limbs: int) -> NDArray[np.uint8]:
    """Builds the folding matrix of a positive modulus, in the order in which a warp reads it."""
    bits = in_words(modulus.bit_length())
    steps, panels, tile_steps, _ = shape_for(bits, limbs)
    lowest = pow(2, bits // DOUBLE_LIMB * DOUBLE_LIMB, modulus)
    weights = accumulate(
        range(1, STEP_BYTES * round_up(steps, tile_steps)), lambda w, _: (w << 8) % modulus, initial=lowest
    )
    rows = np.frombuffer(b"".join(w.to_bytes(4 * PAIR_BYTES * panels, "little") for w in weights), np.uint8)
    rows = np.pad(rows.reshape(-1, PAIR_BYTES), ((0, 0), (0, 1)))
    # A row is (pair of steps, step, half, q, i), and a column is (panel, pair of limbs, fragment, byte).
    # Rank 8 * pair + 4 * byte + q reads a fragment's entries (step, half, i) at once.
    entries = rows.reshape(-1, 2, 2, 4, 4, panels, 4, PANEL_FRAGMENTS, 2)
    return np.ascontiguousarray(entries.transpose(5, 0, 7, 6, 8, 3, 1, 2, 4))


def macros(
    hardware: Hardware, bits: int, method: Method, bases: Storage, exponents: Storage
) -> dict[str, object]:
    """Returns the macros that cl/power/one_modulus.cl expects of the host."""
    shape = shape_for(bits, method.limbs)
    return {
        **{name.upper(): value for name, value in method._asdict().items()},
        "BITS": bits,
        "STEPS": shape.steps,
        "TILE_STEPS": shape.tile_steps,
        "R_LAYOUT": bases.form.layout.name,
        "R_WORDS": bases.dtype.words,
        "C_LAYOUT": exponents.form.layout.name,
        "C_WORDS": exponents.dtype.words,
        "LANES": 1,
        "PTX": hardware.ptx,
        "TEAM": WARP,
        "GROUP": _group(hardware),
        "MOST_REGISTERS": MOST_REGISTERS[shape.groups],
    }


def _group(hardware: Hardware) -> int:
    """Returns the size of a work-group. Without PTX, as in the tests, it imitates a single warp."""
    return GROUP if hardware.ptx else WARP


def _compare(
    result: Storage, bases: Storage, exponents: Storage, modulus: int, method: Method
) -> Iterator[Comparison]:
    """Compares a sample of the results with gmpy2's, to catch a driver that miscompiles the kernel."""
    for run in sample(bases.size):
        read = (elements_of(storage, run) for storage in (result, bases, exponents))
        for got, x, e in zip(*read, strict=True):
            has_mark = mark_of(x) or mark_of(e)
            right = mark_of(got) == mark_of(x) and bool(has_mark or got % modulus == powmod(x, e, modulus))
            yield Comparison([hash((x, e, modulus))], right)


def _powers_on_host(bases: Storage, exponents: Storage, modulus: int, method: Method) -> Storage:
    pairs = zip(values_of(bases), values_of(exponents), strict=True)
    return holding(bases.form, [x if mark_of(x) else powmod(x, e, modulus) for x, e in pairs])


def host_seconds(bits: int, exponent_bits: int) -> float:
    """Estimates how long the host takes for one power."""
    return exponent_bits * product_seconds(bits // WORD_BITS, bits // WORD_BITS)


def _raising(bases: Storage, exponents: Storage, modulus: int, method: Method) -> Work:
    seconds = bases.size * host_seconds(modulus.bit_length(), WORD_BITS * exponents.dtype.words)
    return work_of(bases.form, seconds, bases, exponents)


@offloaded(_powers_on_host, _raising)
@checked(_compare)
def powers(bases: Storage, exponents: Storage, modulus: int, method: Method) -> Storage:
    """Returns numbers congruent to bases ** exponents, for the two arrays of `prepared` and the modulus |m|.

    It raises Refused if the driver cannot build the kernel, and WrongResults if the kernel fails its check.
    """
    runtime, bits = bases.runtime, in_words(modulus.bit_length())
    hardware, group, result = runtime.hardware, _group(runtime.hardware), clone(bases)
    result.memory.leave_host()
    built = kernels(runtime, "power/one_modulus.cl", **macros(hardware, bits, method, bases, exponents))
    matrix = runtime.upload(matrix_for(modulus, method.limbs), "the matrix of a modulus")
    cost = power_cost(method.limbs, WORD_BITS * exponents.dtype.words) // 2
    table_bytes = 8 * method.limbs * 2**method.window
    most_items = max(group, most_scratch_bytes(hardware, powers=True) // table_bytes // group * group)
    groups = shape_for(bits, method.limbs).groups
    full = min(most_items, groups * hardware.units * group)  # fills the device; fewer take as long
    ranges = pieces(bases.size, min(most_items, int(SLICE_SECONDS * hardware.rate / cost)), full)
    tables = runtime.allocate(table_bytes * round_up(ranges[0][1], group), "working memory")
    arrays = result.buffer, bases.form.pitch, exponents.buffer, exponents.form.pitch
    for first, last in ranges:
        built["raise_in_place"](last - first, first, *arrays, matrix, tables, group=group, item_cost=cost)
    return result
