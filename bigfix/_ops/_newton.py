"""Records 1 / v and 1 / sqrt(v) by Newton's method, each step with twice the precision of the one before.

For x near v**(-1 / degree), a step is x + x * (1 - v * x**degree) / degree. An accuracy of p bits means a
relative error of at most 2**-p. A step that keeps f fraction bits turns an error e into less than 1.55 e**2 +
3.5 * 2**-f. So f = p + 3, and (p + 3) // 2 bits of accuracy before, give p bits after.
"""

import math
from typing import NamedTuple

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._tracing._trace import Traced

from ._arithmetic import as_int64, where
from ._scaled import compare, either, long_division, product_within, resized, scaled, sum_in, width

WHOLE = 4  # whole bits, enough for the largest value, x**2, which is about 4
GUARD = 3  # guard bits
NARROW = narrowest_format(WHOLE, GROUP_BITS - WHOLE)

# The first guess at 1 / sqrt(v), in units of 2**-12: 2.134 - 1.22 v is within 8.7% of it on [1/4, 1].
# After k steps it has 2**k times DOUBLING bits of accuracy.
ROOT_OFFSET, ROOT_SLOPE = 8741, 4997
DOUBLING = 2.9


def precision(accuracy: int) -> int:
    """Returns the fraction bits that `v` needs for this accuracy."""
    return max(accuracy + GUARD, NARROW.frac_bits)


class Inverse(NamedTuple):
    """An inverse square root, with the test of its argument's sign."""

    value: Traced
    positive: Traced  # whether v > 0


def _cut(v: Traced, frac_bits: int) -> Traced:
    """Truncates `v` to the fewest words that keep this much of its fraction."""
    fmt = narrowest_format(WHOLE, frac_bits)
    return resized(v, fmt) if fmt.bits < width(v) else v


def _near_one(v: Traced, x: Traced, degree: int, frac_bits: int) -> Traced:
    """Records v * x**degree."""
    return product_within(v, x if degree == 1 else product_within(x, x, WHOLE, frac_bits), WHOLE, frac_bits)


def _step(v: Traced, x: Traced, one: Traced, degree: int, accuracy: int) -> Traced:
    """Records one Newton step, which takes `x` from half of `accuracy` to all of it."""
    frac_bits, small = precision(accuracy), WHOLE - _half(accuracy)  # the residual's leading bits cancel
    near_one = _near_one(v, x, degree, frac_bits)
    residual = sum_in(one, near_one, narrowest_format(small, -near_one.exponent), subtract=True)
    step = product_within(x, scaled(residual, 1 - degree), small, frac_bits)
    return sum_in(x, step, narrowest_format(WHOLE, frac_bits))


def _half(accuracy: int) -> int:
    return (accuracy + 3) // 2


def reciprocal(v: Traced, accuracy: int) -> Traced:
    """Records 1 / v, for v in [1/2, 1) or [-1, -1/2).

    Newton's method starts from a long division, at as many bits as the engine prefers. That is off by at most
    3 * 2**-frac_bits: two parts from truncating v, and one from truncating the quotient.
    """
    frac_bits, constant = precision(accuracy), v.trace.constant
    v = _cut(v, frac_bits)
    divisor = resized(v, Format(width(v), 1))
    count = constant(frac_bits - divisor.exponent)
    by_words = long_division(constant(1), divisor, count, narrowest_format(WHOLE, frac_bits))[0]
    if frac_bits == NARROW.frac_bits:
        return by_words
    by_products = _step(v, reciprocal(v, _half(accuracy)), constant(1), 1, accuracy)
    return either(by_words, by_products, divisor.value.words)


def _narrow_inverse_root(v: Traced, accuracy: int) -> Inverse:
    """Records the steps that fit 96 bits. Here the form x * (3 - v * x**2) / 2 saves an addition."""
    constant, frac_bits = v.trace.constant, NARROW.frac_bits
    positive = compare(constant(0), v)
    offset = where(positive, constant(ROOT_OFFSET), constant(0))
    slope = product_within(v, scaled(constant(ROOT_SLOPE), -12), WHOLE, frac_bits)
    x = sum_in(scaled(offset, -12), slope, NARROW, subtract=True)
    for _ in range(math.ceil(math.log2((accuracy + 1) / DOUBLING))):
        factor = sum_in(constant(3), _near_one(v, x, 2, frac_bits), NARROW, subtract=True)
        x = product_within(x, scaled(factor, -1), WHOLE, frac_bits)
    return Inverse(x, positive)


def inverse_root(v: Traced, accuracy: int) -> Inverse:
    """Records 1 / sqrt(v) for v in [1/4, 1], or 0 for 0."""
    v = _cut(v, precision(accuracy))
    if precision(accuracy) == NARROW.frac_bits:
        return _narrow_inverse_root(v, accuracy)
    x, positive = inverse_root(v, _half(accuracy))
    return Inverse(_step(v, x, as_int64(positive), 2, accuracy), positive)  # so x stays 0 for the root of 0
