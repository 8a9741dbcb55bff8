"""Estimates of exp(x), and of cos(x) and sin(x).

Both take a multiple of a constant off x. The leading bits of what remains are digits, each of which picks a
factor from the table of its level. A series gives the last factor.
"""

from collections.abc import Iterator
from itertools import accumulate, repeat
from operator import mul
from typing import Any, NamedTuple

import gmpy2

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._ops._arithmetic import bitwise_and, where
from bigfix._ops._scaled import low_bits, product_in, product_within, resized, scaled, sum_in, whole_bits
from bigfix._tracing._trace import Traced

from . import _series
from ._levels import Levels
from ._tables import Index, Table, constant
from ._working import FAR, State, Working, chosen, floor_bits, is_negative, power_of_two, sign_from, size

# What a term of the series costs, as a part of what a level does.
EXP_TERM_COST, TRIG_TERM_COST = 0.45, 0.13
EXP_WHOLE = 28  # bits, with the sign. The exp of a longer argument is beyond every format, or as good as 0.
WINDOW = 56  # bits that are read at once for several digits


def _reduced(x: Traced, whole: int, names: tuple[str, str], work: Working) -> tuple[Traced, Traced]:
    """n and x - n c, for x of `whole` bits and a constant c in [0.69, 0.79]. `names` has c and 1 / c.

    n is within 0.51 of (x - 1/2) / c, so the rest lies in [0.09, 0.91]. That is off by under 2 units.
    """
    trace, whole = x.trace, whole + 2
    centred = sum_in(x, power_of_two(x, -1), narrowest_format(whole, 8), subtract=True)
    n = product_in(centred, constant(trace, names[1], whole + 8), integer_format(whole))
    taken = product_within(n, constant(trace, names[0], work.frac_bits + whole), whole, work.frac_bits + 1)
    return n, work.minus(x, taken)


def _digit(r: Traced, level: Index, bits: int) -> Traced:
    """Digit `level` of the fraction of r, where level 0 has its first `bits` bits."""
    end = (level + 1) * bits
    window = end + -end % WINDOW if isinstance(end, int) else end
    return bitwise_and(floor_bits(r, window) >> window - end, r.trace.constant((1 << bits) - 1))


def _after_digits(r: Traced, bits: int, work: Working) -> Traced:
    """r without the first `bits` bits of its fraction."""
    return work.minus(r, resized(r, narrowest_format(2, bits)))


def _powers(base: Any, levels: Levels) -> Iterator[Any]:
    return accumulate(repeat(base, (1 << levels.digit_bits) - 1), mul, initial=base**0)


def _exponentials(levels: Levels) -> Iterator[Any]:
    for level in range(levels.depth):
        yield from _powers(gmpy2.exp(gmpy2.exp2(-(level + 1) * levels.digit_bits)), levels)


class Floating(NamedTuple):
    """mantissa * 2**exponent"""

    mantissa: Traced
    exponent: Traced  # an int64


def exponential(x: Traced, accuracy: int) -> Floating:
    """The mantissa lies in [1, 2.5], and has this accuracy.

    All factors are at least 1, so each level adds a relative error of under 1.5 units.
    """
    trace, work = x.trace, Working.of(accuracy)
    if whole_bits(x) > EXP_WHOLE:
        far = size(x) > EXP_WHOLE
        near = chosen(far, trace.constant(0), x)
        mantissa, exponent = _exponential(near, EXP_WHOLE, work)
        return Floating(mantissa, where(far, sign_from(is_negative(x)) * FAR, exponent))
    return _exponential(x, whole_bits(x), work)


def _exponential(x: Traced, whole: int, work: Working) -> Floating:
    levels = Levels.fitted(work.fmt, EXP_TERM_COST)
    table, bits = Table(_exponentials, (levels,), work.fmt), levels.digit_bits
    n, r = _reduced(x, max(whole, 1), ("ln2", "1/ln2"), work)

    def times_factor(level: Index, product: Traced) -> State:
        return (work.times(product, table.at(x.trace, _digit(r, level, bits) + (level << bits))),)

    last = _series.total(_series.EXPONENTIAL, _after_digits(r, levels.bits, work), levels.bits, work)
    return Floating(levels.each(times_factor, (last,))[0], low_bits(n))


def _rotations(levels: Levels) -> Iterator[Any]:
    """Cosines and sines in turn. Level 0 goes round the circle, in steps just under 2**(3 - bits)."""
    bits = levels.digit_bits
    for level in range(levels.depth):
        angle = gmpy2.exp2(3 - (level + 1) * bits) if level else gmpy2.const_pi() * gmpy2.exp2(1 - bits)
        for power in _powers(gmpy2.mpc(*reversed(gmpy2.sin_cos(angle))), levels):
            yield from (power.real, power.imag)


def cosine_and_sine(x: Traced, accuracy: int) -> State:
    """Both have this accuracy, however large x is.

    A rotation keeps the size of the error so far, and adds under 2.5 units to each part, or 4 in all.
    """
    trace, work = x.trace, Working.of(accuracy)
    levels = Levels.fitted(work.fmt, TRIG_TERM_COST, parts=2)
    table, bits = Table(_rotations, (levels,), work.fmt), levels.digit_bits
    # x = (n pi / 4 + r) * 2**(3 - bits), and so n counts the steps of level 0.
    steps = scaled(x, bits - 3)
    n, r = _reduced(steps, max(whole_bits(steps), 1), ("pi/4", "4/pi"), work)

    def entry(position: Traced) -> State:
        return table.at(trace, position << 1), table.at(trace, position << 1 | 1)

    def rotated(a: Traced, b: Traced, c: Traced, d: Traced) -> State:
        return work.minus(work.times(a, c), work.times(b, d)), work.plus(work.times(a, d), work.times(b, c))

    def by_level(level: Index, cosine: Traced, sine: Traced) -> State:
        return rotated(cosine, sine, *entry(_digit(r, level - 1, bits) + (level << bits)))

    small = levels.bits - 3
    rest = work.shifted(_after_digits(r, levels.bits - bits, work), 3 - bits)
    z = work.minus(trace.constant(0), work.times(rest, rest))
    cosine, ratio = (_series.total(series, z, 2 * small, work) for series in (_series.COSINE, _series.SINE))
    near = levels.each(by_level, (cosine, work.times(rest, ratio)), first=1)
    return rotated(*near, *entry(low_bits(n) & (1 << bits) - 1))
