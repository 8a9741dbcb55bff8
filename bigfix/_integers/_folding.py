"""Powers modulo one number for a whole batch, whose products are reduced on the tensor cores.

cl/power/fold.cl has the method. It is a kernel of its own between two programs, `prepared` and `finished`.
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
from bigfix._ir._program import power_cost
from bigfix._memory._side import elements_of
from bigfix._memory._storage import Storage, clone
from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import UNDECIDED
from bigfix._numbers._sizes import round_up
from bigfix._numbers._types import Format
from bigfix._ops._division import floor_and_remainder
from bigfix._ops._scaled import marked, resized, width
from bigfix._ops._steps import chosen, is_negative, magnitude, with_marks_of
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._device import SLICE_SECONDS
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._kernels import kernels
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced
from bigfix._tracing._ziv import ziv_step

from . import _montgomery
from ._basics import WORD_BITS, format_for, in_words, integers, plus
from ._gcd import inverse_modulo
from ._montgomery import DOUBLE_LIMB, Method

LEAST_BITS = 800  # from which Montgomery's product would be in doubles too
MOST_BITS = 4096  # the upper half of a product has to fit the registers
SPARE_BITS = 18  # by which a folded product may be longer than the modulus
STEP_BYTES, SLAB_LIMBS, SLAB_TILES, PAIR_BYTES = 32, 8, 7, 13  # see cl/power/fold.cl
GROUP = 4 * WARP
# With two or three work-groups on a compute unit: a work-item's registers, and a group's local memory.
ROOM = {2: (255, 113 << 10), 3: (168, 75 << 10)}
MOST_STEPS_FOR_THREE = 9  # each takes eight registers


def suits(hardware: Hardware) -> bool:
    return hardware.large_local_memory and hardware.fast_doubles


def _format(bits: int) -> Format:
    return integer_format(bits + SPARE_BITS + 1)


def _remainder(x: Traced, m: Traced, bits: int, x_bits: int) -> Traced:
    """x % m, for an m that reaches into the highest word of `bits`. So the quotient is short."""
    return floor_and_remainder(x, m, format_for(m), max(x_bits - bits, 0) + WORD_BITS + 2)[1]


def _base(bits: int, retries: int, x: Traced, e: Traced, m: Traced) -> list[Traced]:
    """The first attempt leaves negative exponents undecided."""
    size, negative = magnitude(m), is_negative(e)
    base = _remainder(x, size, bits, width(x))
    if retries:
        base = chosen(negative, inverse_modulo(x, size, negative), base)
    else:
        base = plus(base, marked(x.trace.constant(0), negative, UNDECIDED))
    return [with_marks_of((x, e), resized(base, _format(bits)))]


def prepared(x: Term, e: Term, m: Term, bits: int) -> tuple[Traced, Traced]:
    """A base below |m| and an exponent that give the same power. Neither is negative."""
    operands = integers("powmod", x, e, m)
    return ziv_step(_base, (bits,), tuple(operands), (_format(bits),))[0], magnitude(operands[1])


def finished(raised: Term, m: Term, bits: int) -> Traced:
    power, modulus = integers("powmod", raised, m)
    return with_marks_of((power,), _remainder(power, modulus, bits, bits + SPARE_BITS + 1))


class Shape(NamedTuple):
    """Of the matrix, in the words of cl/power/fold.cl, and how many work-groups then fit a compute unit."""

    steps: int
    slabs: int
    run: int
    groups: int


def shape_for(bits: int, limbs: int) -> Shape:
    """With as few pieces to a slab as local memory allows."""
    steps = -(-(2 * (bits + SPARE_BITS) - bits // DOUBLE_LIMB * DOUBLE_LIMB) // (8 * STEP_BYTES))
    slabs, groups = -(-limbs // SLAB_LIMBS), 3 if steps <= MOST_STEPS_FOR_THREE else 2
    numbers = max(8 * SLAB_LIMBS * slabs, STEP_BYTES * steps) * (GROUP + 2)
    longest = (ROOM[groups][1] - numbers) // (2 * STEP_BYTES * 8 * SLAB_TILES) // 2 * 2
    pieces = -(-steps // longest)
    return Shape(steps, slabs, round_up(-(-steps // pieces), 2), groups)


def method_for(bits: int, exponent_bits: int) -> Method | None:
    """There is none if the exponent is too long for one launch."""
    method = _montgomery.in_doubles(bits, SPARE_BITS)
    if power_cost(method.limbs, exponent_bits) > _montgomery.NVIDIA_COST:
        return None
    return _montgomery.with_window(method, _montgomery.GPU_TABLE_BYTES, exponent_bits)


@lru_cache(maxsize=8)
def matrix_for(size: int, limbs: int) -> NDArray[np.uint8]:
    """The matrix for a positive modulus, in the order in which a warp reads it."""
    bits = in_words(size.bit_length())
    steps, slabs, run, _ = shape_for(bits, limbs)
    lowest = pow(2, bits // DOUBLE_LIMB * DOUBLE_LIMB, size)
    weights = accumulate(
        range(1, STEP_BYTES * round_up(steps, run)), lambda w, _: (w << 8) % size, initial=lowest
    )
    rows = np.frombuffer(b"".join(w.to_bytes(4 * PAIR_BYTES * slabs, "little") for w in weights), np.uint8)
    rows = np.pad(rows.reshape(-1, PAIR_BYTES), ((0, 0), (0, 1)))
    # A row is (pair of steps, step, half, q, i), and a column is (slab, pair of limbs, tile, byte).
    # Member 8 * pair + 4 * byte + q reads a tile's entries (step, half, i) at once.
    entries = rows.reshape(-1, 2, 2, 4, 4, slabs, 4, SLAB_TILES, 2)
    return np.ascontiguousarray(entries.transpose(5, 0, 7, 6, 8, 3, 1, 2, 4))


def macros(
    hardware: Hardware, bits: int, method: Method, bases: Storage, exponents: Storage
) -> dict[str, object]:
    shape = shape_for(bits, method.limbs)
    return {
        **{name.upper(): value for name, value in method._asdict().items()},
        "BITS": bits,
        "STEPS": shape.steps,
        "RUN": shape.run,
        "R_LAYOUT": bases.form.layout.name,
        "R_WORDS": bases.dtype.words,
        "C_LAYOUT": exponents.form.layout.name,
        "C_WORDS": exponents.dtype.words,
        "LANES": 1,
        "PTX": hardware.ptx,
        "TEAM": WARP,
        "GROUP": _group(hardware),
        "MOST_REGISTERS": ROOM[shape.groups][0],
    }


def _group(hardware: Hardware) -> int:
    """Without PTX, a whole work-group imitates one warp."""
    return GROUP if hardware.ptx else WARP


def _compare(
    result: Storage, bases: Storage, exponents: Storage, size: int, method: Method
) -> Iterator[Comparison]:
    for run in sample(bases.size):
        read = (elements_of(storage, run) for storage in (result, bases, exponents))
        for (got, mark), (x, x_mark), (e, e_mark) in zip(*read, strict=True):
            right = mark == x_mark and bool(mark or e_mark or got % size == powmod(x, e, size))
            yield Comparison([hash((x, e, size))], right)


@checked(_compare)
def powers(bases: Storage, exponents: Storage, size: int, method: Method) -> Storage:
    """For the two arrays of `prepared`, and the magnitude of the modulus. It may raise Refused or
    WrongResults.
    """
    runtime, bits = bases.runtime, in_words(size.bit_length())
    hardware, group, result = runtime.hardware, _group(runtime.hardware), clone(bases)
    built = kernels(runtime, "power/one_modulus.cl", **macros(hardware, bits, method, bases, exponents))
    matrix = runtime.upload(matrix_for(size, method.limbs), "the matrix of a modulus")
    cost = power_cost(method.limbs, WORD_BITS * exponents.dtype.words) // 2
    table_bytes = 8 * method.limbs * 2**method.window
    room = max(group, most_scratch_bytes(hardware, powers=True) // table_bytes // group * group)
    groups = shape_for(bits, method.limbs).groups
    full = min(room, groups * hardware.units * group)  # fewer would take as long
    ranges = pieces(bases.size, min(room, int(SLICE_SECONDS * hardware.rate / cost)), full)
    tables = runtime.allocate(table_bytes * round_up(ranges[0][1], group), "working memory")
    arrays = result.buffer, bases.form.pitch, exponents.buffer, exponents.form.pitch
    for first, last in ranges:
        built["raise_in_place"](last - first, first, *arrays, matrix, tables, group=group, item_cost=cost)
    return result
