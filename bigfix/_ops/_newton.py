"""Records 1 / v and 1 / sqrt(v) by Newton's method, each step with twice the precision of the one before.

For x near v**(-1 / degree), a step is x + x * (1 - v * x**degree) / degree. An accuracy of p bits means a
relative error of at most 2**-p. A step that keeps f fraction bits turns an error e into less than 1.55 e**2 +
3.5 * 2**-f. So f = p + 3, and (p + 3) // 2 bits of accuracy before, give p bits after.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._sizes import GROUP_BITS, round_up
from bigfix._numbers._types import Format
from bigfix._tracing._trace import Traced

from ._arithmetic import as_int64, where
from ._scaled import (
    compare,
    either,
    less_product,
    long_division,
    product_within,
    resized,
    scaled,
    sum_in,
    width,
)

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


def _raised(x: Traced, degree: int, frac_bits: int) -> Traced:
    return x if degree == 1 else product_within(x, x, WHOLE, frac_bits)


def _step(v: Traced, x: Traced, one: Traced, degree: int, accuracy: int) -> Traced:
    """Records one Newton step, which takes `x` from half of `accuracy` to all of it."""
    frac_bits, small = precision(accuracy), WHOLE - _half(accuracy)  # the residual's leading bits cancel
    residual = less_product(one, v, _raised(x, degree, frac_bits), small, frac_bits)
    step = product_within(x, scaled(residual, 1 - degree), small, frac_bits)
    return sum_in(x, step, narrowest_format(WHOLE, frac_bits))


def _half(accuracy: int) -> int:
    return (accuracy + 3) // 2


def reciprocal(head: Callable[[Format], Traced], most_bits: int, accuracy: int) -> Traced:
    """Records 1 / v, for v in [1/2, 1) or [-1, -1/2). `head` floors v to a format, and v has `most_bits`.

    Newton's method starts from a long division, at as many bits as the engine prefers. That is off by at most
    3 * 2**-frac_bits: two parts from truncating v, and one from truncating the quotient. Each step takes its
    own head of v, so that none has to be kept from one stage to the next.
    """
    frac_bits = precision(accuracy)
    coarse = reciprocal(head, most_bits, _half(accuracy)) if frac_bits > NARROW.frac_bits else None
    v = head(Format(round_up(min(frac_bits + 1, most_bits), GROUP_BITS), 1))
    one = v.trace.constant(1)
    count = v.trace.constant(frac_bits - v.exponent)
    by_words = long_division(one, v, count, narrowest_format(WHOLE, frac_bits))[0]
    return (
        either(by_words, _step(v, coarse, one, 1, accuracy), v.value.words)
        if coarse is not None
        else by_words
    )


def _narrow_inverse_root(v: Traced, accuracy: int) -> Inverse:
    """Records the steps that fit 96 bits. Here the form x * (3 - v * x**2) / 2 saves an addition."""
    constant, frac_bits = v.trace.constant, NARROW.frac_bits
    positive = compare(constant(0), v)
    offset = where(positive, constant(ROOT_OFFSET), constant(0))
    slope = product_within(v, scaled(constant(ROOT_SLOPE), -12), WHOLE, frac_bits)
    x = sum_in(scaled(offset, -12), slope, NARROW, subtract=True)
    for _ in range(math.ceil(math.log2((accuracy + 1) / DOUBLING))):
        near_one = product_within(v, _raised(x, 2, frac_bits), WHOLE, frac_bits)
        factor = sum_in(constant(3), near_one, NARROW, subtract=True)
        x = product_within(x, scaled(factor, -1), WHOLE, frac_bits)
    return Inverse(x, positive)


def inverse_root(v: Traced, accuracy: int) -> Inverse:
    """Records 1 / sqrt(v) for v in [1/4, 1], or 0 for 0."""
    v = _cut(v, precision(accuracy))
    if precision(accuracy) == NARROW.frac_bits:
        return _narrow_inverse_root(v, accuracy)
    x, positive = inverse_root(v, _half(accuracy))
    return Inverse(_step(v, x, as_int64(positive), 2, accuracy), positive)  # so x stays 0 for the root of 0
