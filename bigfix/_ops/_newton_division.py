"""Divides by multiplying: long division with a few very long digits and a reciprocal from Newton's method.

Each digit is the head of the remainder times the reciprocal of the divisor, and may be negative. The high
bits of a remainder cancel, and its low bits cannot reach the last digit, so only the middle of a product is
needed. That gives an estimate. An exact remainder then takes the low half of one more product, which a
rounded quotient needs only where the estimate is a tie.
"""

from functools import partial

from bigfix._ir._operations import LONGEST_FACTOR_BITS
from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._tracing._trace import Traced

from . import _newton
from ._arithmetic import as_int64, masked, where
from ._long_division import Sizes
from ._scaled import (
    compare,
    less_product,
    low_bits,
    product_within,
    resized,
    scaled,
    shifted,
    sum_in,
    whole_bits,
    width,
)
from ._steps import is_negative, rarely

GUARD = 3  # guard bits of a digit
REST_GUARD = 8  # and those of a remainder, below the last digit
FRACTION = 16  # bits in the estimate of a rounded quotient, so one in 2**16 needs the exact remainder
NARROW_DIGIT = 86  # the longest digit whose reciprocal fits the narrowest number
THREE_DIGITS_UP_TO = 2112  # bits of quotient. More digits take fewer word products, but more operations.


def _digit_count(bits: int) -> int:
    if bits <= THREE_DIGITS_UP_TO:
        return min(3, -(-bits // NARROW_DIGIT))
    return max(2, -(-bits // (LONGEST_FACTOR_BITS - GROUP_BITS)))


def _estimate(a: Traced, b: Traced, sizes: Sizes, frac_bits: int) -> tuple[Traced, Traced]:
    """Estimates a / b, for a `b` with the exponent 0, to within less than 2**-frac_bits.

    Returns the sum of all digits but the last, which is an even integer, and the last digit.
    """
    top, kept = sizes.top, frac_bits + REST_GUARD
    step, down = -(-(top + frac_bits) // _digit_count(top + frac_bits)), 1 - sizes.of_divisor
    reciprocal = _newton.reciprocal(partial(shifted, b, down), width(b), step + GUARD)
    down = 1 - sizes.checked()  # only now, so that the stage before the reciprocal need not read `a`

    # With |rest / divisor| <= 2**(place + step), a digit is off by less than 0.9 * 2**place: an eighth from
    # the reciprocal, just over a quarter from cutting `rest`, and a half from rounding. Each remainder is off
    # by under 2.5 * 2**-kept more than the one before, and all of those cost the quotient under 0.1 of its
    # last bit.
    head, rest = a.trace.constant(0), None
    for place in reversed(range(-frac_bits, top, step)):
        leading = narrowest_format(whole := place + step + 2, GUARD - place)
        cut = (
            shifted(a, down, leading)
            if rest is None
            else rest
            if place == -frac_bits
            else resized(rest, leading)
        )
        digit = product_within(cut, reciprocal, whole, -place)
        if place > -frac_bits:
            divisor = shifted(b, down, narrowest_format(1, min(width(b) - 1, top + step + 2 + kept)))
            head = digit if rest is None else sum_in(head, digit, narrowest_format(top + 2, -place))
            rest = shifted(a, down, narrowest_format(place + 2, kept)) if rest is None else rest
            rest = less_product(rest, digit, divisor, place + 2, kept)
    return head, digit


def _left(a: Traced, b: Traced, estimate: Traced) -> Traced:
    """Records a - estimate * b exactly, for an estimate that is within 1 of a / b."""
    return less_product(a, estimate, b, width(b), -min(a.exponent, estimate.exponent))


def faithful_quotient(a: Traced, b: Traced, sizes: Sizes, fmt: Format) -> Traced:
    """Records a number of `fmt` whose raw integer is less than 1 from a / b."""
    head, digit = _estimate(a, b, sizes, 0)
    return sum_in(scaled(head, -fmt.frac_bits), scaled(digit, -fmt.frac_bits), fmt, wraps=True)


def nearest_quotient(a: Traced, b: Traced, sizes: Sizes, fmt: Format) -> Traced:
    """Records the number of `fmt` whose raw integer is nearest to a / b."""
    head, digit = _estimate(a, b, sizes, FRACTION)
    bits, half, zero = low_bits(digit), 1 << FRACTION - 1, a.trace.constant(0)

    def exactly_up() -> Traced:
        left = _left(a, b, sum_in(head, digit, narrowest_format(sizes.top + 2, FRACTION)))
        return where(
            compare(left, zero, equal=True), bits & 2 * half != 0, is_negative(left) == is_negative(b)
        )

    up = as_int64(rarely(bits & 2 * half - 1 == half, exactly_up, bits & half != 0))
    last = sum_in(digit, up, integer_format(whole_bits(digit)))
    return sum_in(scaled(head, -fmt.frac_bits), scaled(last, -fmt.frac_bits), fmt)


def floor_and_remainder(a: Traced, b: Traced, sizes: Sizes, fmt: Format, unit: int) -> tuple[Traced, Traced]:
    """Records floor(a / b), and the remainder times 2**unit."""
    estimate = sum_in(*_estimate(a, b, sizes, 0), integer_format(sizes.top + 2))
    left = _left(a, b, estimate)
    over = (is_negative(left) != is_negative(b)) & ~compare(left, a.trace.constant(0), equal=True)
    floor = sum_in(estimate, as_int64(over), fmt, subtract=True)
    return floor, sum_in(scaled(left, unit), scaled(masked(b, over), unit), fmt)
