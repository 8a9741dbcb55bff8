"""Fixed-point approximations of log(x) and of atan2(y, x), with proven error bounds.

Both hold two numbers u and v, with u / v in [0, 1], and drive u towards zero by the levels of _levels.py.
Each level takes the leading bits f of u / v, and updates the pair so that u / v falls below the lowest of
those bits. The levels' table entries add up to most of the result, and a Taylor series gives the rest.

An accuracy of p bits means an absolute error below 2**-p. _working.py defines the working ulp.
"""

from bigfix._numbers._format import narrowest_format
from bigfix._ops._arithmetic import as_int64, maximum, where
from bigfix._ops._division import quotient
from bigfix._ops._scaled import compare, length, multiple, resized, sum_in
from bigfix._ops._steps import State, chosen, is_negative, is_zero, negated_if, scaled_floor
from bigfix._tracing._trace import Traced

from . import _series
from ._levels import WORD_MASK, Level, Levels
from ._tables import constant
from ._working import Working, size

HEAD_BITS = 20  # of v, by which u is divided to find a digit
LOG_INT_BITS = 26  # enough for the logarithm of any number


def _reduced(u: Traced, v: Traced, levels: Levels) -> State:
    """Runs the levels on u and v, and returns the new u and v with the sum of the table entries.

    v starts in [1/2, 1], and never shrinks. A level with the digit f replaces u by u - f v. It replaces v by
    v + f u if it rotates the point (v, u) by arctan(f), and otherwise by v + f v.

    The digit is never too large, so u never becomes negative. It falls short by less than 1 + 2**-9 times its
    weight, so the next digit is at most 2**digit_bits. A level's roundings change the result by under 4
    working ulps, and its table entry by 1.
    """
    work = levels.work

    def by_level(level: Level, u: Traced, v: Traced, total: Traced) -> State:
        digit = level.leading_bits(u, HEAD_BITS) // ((scaled_floor(v, HEAD_BITS) & WORD_MASK) + 1)
        fu, fv = (level.times_digit(x, digit) for x in (u, v))
        total = work.plus(total, level.entry(digit))
        return work.minus(u, fv), work.plus(v, fu if levels.rotates else fv), total

    return levels.apply(by_level, u, v, resized(u.trace.constant(0), work.fmt))


def logarithm(x: Traced, accuracy: int) -> Traced:
    """Approximates log(x) to the given accuracy, for a positive x.

    With x = v * 2**n and u = 1 - v, the levels bring v close to 1.
    """
    trace, work = x.trace, Working.of(accuracy)
    levels = Levels.fitted(trace.hardware, work, rotates=False)
    n = length(x) + (x.exponent - 1)
    v = work.shifted(x, -n)
    u, _, total = _reduced(work.minus(trace.constant(1), v), v, levels)
    total = work.plus(total, work.times(u, _series.evaluate(_series.LOGARITHM, u, levels.small, work)))
    ln2 = constant(trace, "ln2", work.frac_bits + LOG_INT_BITS, LOG_INT_BITS)
    return sum_in(multiple(ln2, n), total, narrowest_format(LOG_INT_BITS, work.frac_bits), subtract=True)


def angle(y: Traced, x: Traced, accuracy: int) -> Traced:
    """Approximates atan2(y, x) to the given accuracy. It lies in [-pi, pi], and is 0 for the origin.

    The point is reflected into the first octant, and the levels rotate it from there towards the x axis.
    """
    trace, work = x.trace, Working.of(accuracy)
    levels = Levels.fitted(trace.hardware, work, rotates=True)
    count = 1 - maximum(size(x), size(y))  # which brings the larger part into [1/2, 1]
    left, below = is_negative(x), is_negative(y)
    across, up = negated_if(left, work.shifted(x, count)), negated_if(below, work.shifted(y, count))
    across = work.plus(across, as_int64(is_zero(x) & is_zero(y)))
    steep = compare(across, up)
    u, v, total = _reduced(chosen(steep, across, up), chosen(steep, up, across), levels)

    r = quotient(u, v, work.fmt)
    z = work.minus(trace.constant(0), work.times(r, r))
    total = work.plus(total, work.times(r, _series.evaluate(_series.ARCTANGENT, z, 2 * levels.small, work)))
    quarters = where(steep, trace.constant(1), 2 * as_int64(left))  # of a turn
    eighth = constant(trace, "pi/4", work.fmt.frac_bits, work.fmt.int_bits)
    start = multiple(eighth, where(below, -2 * quarters, 2 * quarters))
    return work.plus(start, negated_if(steep ^ left ^ below, total))
