"""Fixed-point approximations of exp(x), and of cos(x) with sin(x), with proven error bounds.

Both take three steps:

1. Write x = n c + r, where c is a small fraction of ln 2 or of pi. A table has the function's value at n c.
2. Shrink r by the levels of _levels.py. Each takes the leading bits f of r, multiplies the value by 1 + f or
   by 1 + i f, and subtracts log(1 + f) or arctan(f) from r. Neither exceeds f, so r never becomes negative.
3. Multiply by a Taylor series in the r that is left.

An accuracy of p bits means an absolute error below 2**-p. _working.py defines the working ulp.
"""

from collections.abc import Iterator
from itertools import accumulate, repeat
from operator import mul
from typing import NamedTuple

import gmpy2
from gmpy2 import mpc, mpfr

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._ops._arithmetic import where
from bigfix._ops._division import quotient
from bigfix._ops._scaled import low_bits, product_in, product_within, scaled, sum_in, whole_bits
from bigfix._ops._steps import State, chosen, is_negative, power_of_two, sign_from
from bigfix._tracing._trace import Traced

from . import _series
from ._levels import Level, Levels
from ._tables import Table, constant
from ._working import HUGE_EXPONENT, Working, size

EXP_INT_BITS = 28  # with the sign; exp of a larger |x| overflows every format, or rounds to 0


def _reduced(x: Traced, whole: int, names: tuple[str, str], levels: Levels) -> State:
    """Reduces x to r = x - n c 2**-levels.start, and returns the low 64 bits of n, and r.

    x has `whole` integer bits, and `names` names the constants c and 1 / c. With c in [0.69, 0.79], n is
    within 0.51 of (x 2**start - 1/2) / c. So r 2**start lies in [0.09, 0.91]. r is off by under 3 working
    ulps.
    """
    trace, work, whole = x.trace, levels.work, max(whole + levels.start, 1) + 2
    centred = sum_in(scaled(x, levels.start), power_of_two(x, -1), narrowest_format(whole, 8), subtract=True)
    n = product_in(centred, constant(trace, names[1], whole + 8), integer_format(whole))
    frac_bits = work.frac_bits - levels.start
    taken = product_within(n, constant(trace, names[0], frac_bits + whole), whole, frac_bits + 1)
    return low_bits(n), work.minus(x, scaled(taken, -levels.start))


def _powers(base: mpfr | mpc, count: int) -> Iterator[mpfr | mpc]:
    return accumulate(repeat(base, count - 1), mul, initial=base**0)


def _roots_of_two(steps: int) -> Iterator[mpfr]:
    """Yields 2**(k / steps) for each k below `steps`."""
    return _powers(gmpy2.exp2(gmpy2.mpfr(1) / steps), steps)


class Floating(NamedTuple):
    """The number mantissa * 2**exponent, whose range no fixed-point format has to hold."""

    mantissa: Traced
    exponent: Traced  # an int64


def _exponential(x: Traced, whole: int, work: Working) -> Floating:
    """Approximates exp(x) for an x of `whole` integer bits.

    The running product is at least 1, so a level adds a relative error of under 2 working ulps, and an
    absolute error of under 5 in the end.

    A level leaves in r less than the weight of its digit, plus f**2 / 2. The first level starts late enough
    for the second part to be under a quarter of the first.
    """
    levels = Levels.fitted(x.trace.hardware, work, rotates=False)
    levels = levels._replace(start=levels.digit_bits + 1)
    n, r = _reduced(x, whole, ("ln2", "1/ln2"), levels)

    def by_level(level: Level, r: Traced, product: Traced) -> State:
        digit = level.leading_bits(r)
        return work.minus(r, level.entry(digit)), work.plus(product, level.times_digit(product, digit))

    steps = 1 << levels.start
    r, product = levels.apply(
        by_level, r, Table(_roots_of_two, (steps,), work.fmt).at(x.trace, n & steps - 1)
    )
    last = _series.evaluate(_series.EXPONENTIAL, r, levels.small, work)
    return Floating(work.times(product, last), n >> levels.start)


def exponential(x: Traced, accuracy: int) -> Floating:
    """Approximates exp(x) for any x. The mantissa lies in [1, 2.5], and has the given accuracy."""
    work = Working.of(accuracy)
    if whole_bits(x) <= EXP_INT_BITS:
        return _exponential(x, whole_bits(x), work)
    far = size(x) > EXP_INT_BITS
    mantissa, exponent = _exponential(chosen(far, x.trace.constant(0), x), EXP_INT_BITS, work)
    return Floating(mantissa, where(far, sign_from(is_negative(x)) * HUGE_EXPONENT, exponent))


def _half_circle(steps: int) -> Iterator[mpfr]:
    """Yields cos(pi k / steps) and then sin(pi k / steps), for each k below `steps`."""
    for point in _powers(gmpy2.root_of_unity(2 * steps, 1), steps):
        yield from (point.real, point.imag)


def _rotated(a: Traced, b: Traced, r: Traced, small: int, work: Working) -> State:
    """Rotates the point a + bi by an angle r below 2**-small. Its modulus may change slightly."""
    square = work.times(r, r)
    if _series.is_tabled(work):
        tangent = work.times(r, _series.evaluate(_series.TANGENT, square, 2 * small, work))
        return work.minus(a, work.times(b, tangent)), work.plus(b, work.times(a, tangent))
    z = work.minus(r.trace.constant(0), square)
    c, ratio = (_series.evaluate(series, z, 2 * small, work) for series in (_series.COSINE, _series.SINE))
    d = work.times(r, ratio)
    return work.minus(work.times(a, c), work.times(b, d)), work.plus(work.times(a, d), work.times(b, c))


def cosine_and_sine(x: Traced, accuracy: int) -> State:
    """Approximates cos(x) and sin(x) to the given accuracy, however large x is.

    The levels build a point p at the angle x / 2, but each also stretches it a little. p**2 / |p|**2 has the
    angle x, and lies on the unit circle.

    A level adds under 2.5 working ulps to the angle of p, and so under 5 to the results. It leaves in r less
    than the weight of its digit, plus f**3 / 3, which is under a quarter of that weight.
    """
    trace, work, half = x.trace, Working.of(accuracy), scaled(x, -1)
    levels = Levels.fitted(x.trace.hardware, work, rotates=True)
    levels = levels._replace(start=max(2, levels.digit_bits - 2))
    n, r = _reduced(half, whole_bits(half), ("pi/4", "4/pi"), levels)

    def by_level(level: Level, r: Traced, a: Traced, b: Traced) -> State:
        digit = level.leading_bits(r)
        fa, fb = (level.times_digit(part, digit) for part in (a, b))
        return work.minus(r, level.entry(digit)), work.minus(a, fb), work.plus(b, fa)

    steps = 4 << levels.start  # in half a turn; squaring the point cancels any half turns
    table, position = Table(_half_circle, (steps,), work.fmt), (n & steps - 1) << 1
    r, a, b = levels.apply(by_level, r, table.at(trace, position), table.at(trace, position | 1))
    a, b = _rotated(a, b, r, levels.small, work)
    aa, bb, ab = work.times(a, a), work.times(b, b), work.times(a, b)
    return tuple(
        quotient(part, work.plus(aa, bb), work.fmt) for part in (work.minus(aa, bb), work.plus(ab, ab))
    )
