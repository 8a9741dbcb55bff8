"""1 / v and 1 / sqrt(v) by Newton's method, each step with twice the precision of the one before.

For x near v**(-1 / degree), a step is x + x * (1 - v * x**degree) / degree. An accuracy of p bits means a
relative error of at most 2**-p. A step that keeps f fraction bits turns an error e into less than
1.55 e**2 + 3.5 * 2**-f. So f = p + 3, and (p + 3) // 2 bits of accuracy before, give p bits after.
"""

import math
from typing import NamedTuple

from bigfix._numbers._format import GROUP_BITS
from bigfix._tracing._trace import Traced

from ._arithmetic import as_int64, where
from ._scaled import compare, resized, room, scaled, times, total, width

WHOLE = 4  # bits for the largest value, x**2, which is about 4
GUARD = 3
NARROW = room(WHOLE, GROUP_BITS - WHOLE)

# First guesses, in units of 2**-12. 2.9143 - 2 v is within 8.6% of 1 / v on [1/2, 1], and 2.134 - 1.22 v
# is within 8.7% of 1 / sqrt(v) on [1/4, 1]. After k steps they have 2**k times DOUBLING bits of accuracy.
RECIPROCAL_OFFSET, ROOT_OFFSET, ROOT_SLOPE = 11937, 8741, 4997
DOUBLING = {1: 3.5, 2: 2.9}


def precision(accuracy: int) -> int:
    """The fraction bits that `v` needs for this accuracy."""
    return max(accuracy + GUARD, NARROW.frac_bits)


class Inverse(NamedTuple):
    value: Traced
    positive: Traced  # whether v > 0


def _cut(v: Traced, frac_bits: int) -> Traced:
    """`v` with at least this much of its fraction, in as few words as may be."""
    fmt = room(WHOLE, frac_bits)
    return resized(v, fmt) if fmt.bits < width(v) else v


def _guess(v: Traced, degree: int, positive: Traced) -> Traced:
    constant = v.trace.constant
    if degree == 1:
        offset, slope = (
            where(positive, constant(RECIPROCAL_OFFSET), constant(-RECIPROCAL_OFFSET)),
            scaled(v, 1),
        )
    else:
        offset = where(positive, constant(ROOT_OFFSET), constant(0))
        slope = times(v, scaled(constant(ROOT_SLOPE), -12), WHOLE, NARROW.frac_bits)
    return total(scaled(offset, -12), slope, NARROW, subtract=True)


def _near_one(v: Traced, x: Traced, degree: int, frac_bits: int) -> Traced:
    return times(v, x if degree == 1 else times(x, x, WHOLE, frac_bits), WHOLE, frac_bits)


def _narrow(v: Traced, degree: int, accuracy: int) -> Inverse:
    """The steps that fit the narrowest number. Here x * (degree + 1 - v * x**degree) saves an addition."""
    positive, frac_bits = compare(v.trace.constant(0), v), NARROW.frac_bits
    x = _guess(v, degree, positive)
    for _ in range(math.ceil(math.log2((accuracy + 1) / DOUBLING[degree]))):
        factor = total(
            v.trace.constant(degree + 1), _near_one(v, x, degree, frac_bits), NARROW, subtract=True
        )
        x = times(x, scaled(factor, 1 - degree), WHOLE, frac_bits)
    return Inverse(x, positive)


def inverse_root(v: Traced, degree: int, accuracy: int) -> Inverse:
    """1 / v for |v| in [1/2, 1] if `degree` is 1. 1 / sqrt(v) for v in [1/4, 1], or 0 for 0, if it is 2."""
    frac_bits, before = precision(accuracy), (accuracy + 3) // 2
    v = _cut(v, frac_bits)
    if frac_bits == NARROW.frac_bits:
        return _narrow(v, degree, accuracy)
    x, positive = inverse_root(v, degree, before)
    near_one, small = _near_one(v, x, degree, frac_bits), WHOLE - before  # the leading bits cancel
    one = as_int64(positive) if degree == 2 else v.trace.constant(1)  # so that x stays 0 for the root of 0
    residual = total(one, near_one, room(small, -near_one.exponent), subtract=True)
    step = times(x, scaled(residual, 1 - degree), small, frac_bits)
    return Inverse(total(x, step, room(WHOLE, frac_bits)), positive)
