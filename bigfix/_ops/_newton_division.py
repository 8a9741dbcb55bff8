"""Divides by multiplying: long division with a few very long digits and a reciprocal from Newton's method.

Each digit is the head of the remainder times the reciprocal of the divisor, and may be negative. Remainders
are exact, so comparing the last one with the last digit's multiple of the divisor settles the rounding.
"""

from typing import NamedTuple

from bigfix._ir._operations import LONGEST_FACTOR_BITS
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import INT64, Format
from bigfix._tracing._trace import Traced

from . import _newton
from ._arithmetic import as_int64, masked, where
from ._long_division import Sizes
from ._scaled import compare, product_within, scaled, shifted, sum_in, whole_bits, width

GUARD = 3  # guard bits
NARROW_DIGIT = 86  # the longest digit whose reciprocal fits the narrowest number
THREE_DIGITS_UP_TO = 2112  # bits of quotient. More digits take fewer word products, but more operations.


def _digit_count(top: int) -> int:
    if top <= THREE_DIGITS_UP_TO:
        return min(3, -(-top // NARROW_DIGIT))
    return max(2, -(-top // (LONGEST_FACTOR_BITS - GROUP_BITS)))


class _Division(NamedTuple):
    """The state at the last digit: a / b = head + rest / b, and |rest / b - digit| < 1."""

    head: Traced
    rest: Traced
    digit: Traced
    taken: Traced  # digit * b
    exact: Traced  # rest / b == digit
    below: Traced  # rest / b < digit, where it is not exact


def _divided(a: Traced, b: Traced, top: int, size_of_b: Traced) -> _Division:
    """Divides down to the last digit, given that `b` has the exponent 0 and |a / b| <= 2**top."""
    step, down = -(-top // _digit_count(top)), 1 - size_of_b
    divisor = shifted(
        b, down, narrowest_format(_newton.WHOLE, min(_newton.precision(step + GUARD), width(b)))
    )
    reciprocal, positive = _newton.reciprocal(divisor, step + GUARD), compare(a.trace.constant(0), divisor)

    # With |rest / b| <= 2**(place + step), a digit is off by less than 0.9 * 2**place: an eighth from the
    # reciprocal, just over a quarter from cutting `rest`, and a half from rounding.
    head, rest = a.trace.constant(0), a
    for index, place in enumerate(reversed(range(0, top, step))):
        whole = place + step + 2
        digit = product_within(
            shifted(rest, down, narrowest_format(whole, GUARD - place)), reciprocal, whole, -place
        )
        taken = product_within(digit, b, whole + width(b) - 1)
        if place:
            rest = sum_in(
                rest, taken, narrowest_format(place + width(b), -min(rest.exponent, place)), subtract=True
            )
            head = sum_in(head, digit, narrowest_format(top + 2, -place)) if index else digit
    below = compare(rest, taken) == positive
    return _Division(head, rest, digit, taken, compare(rest, taken, equal=True), below)


def nearest_quotient(a: Traced, b: Traced, sizes: Sizes, fmt: Format) -> Traced:
    """Records the number of `fmt` whose raw integer is nearest to a / b."""
    halves, division = fmt.frac_bits + 1, _divided(scaled(a, 1), b, sizes.top + 1, sizes.of_divisor)
    # The digit counts half ulps. An even one is the answer either way, and an odd one is the midpoint.
    digit = division.digit
    up = where(division.exact, a.trace.record("rounds_up", INT64, (digit,), shift=1), ~division.below)
    last = sum_in(digit, up, narrowest_format(whole_bits(digit), 0))
    return sum_in(scaled(division.head, -halves), scaled(last, -halves), fmt)


def floor_and_remainder(a: Traced, b: Traced, sizes: Sizes, fmt: Format, unit: int) -> tuple[Traced, Traced]:
    """Records floor(a / b), and the remainder times 2**unit."""
    division = _divided(a, b, sizes.top, sizes.of_divisor)
    over = as_int64(division.below & ~division.exact)
    last = sum_in(division.digit, over, narrowest_format(whole_bits(division.digit), 0), subtract=True)
    left = sum_in(
        division.rest, division.taken, narrowest_format(width(b), -min(a.exponent, 0)), subtract=True
    )
    back = masked(b, over != 0)
    return sum_in(division.head, last, fmt), sum_in(scaled(left, unit), scaled(back, unit), fmt)
