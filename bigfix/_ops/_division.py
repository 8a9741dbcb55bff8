"""Division, as long division with a few very long digits.

Each digit is the head of the remainder times a reciprocal of the divisor, and may be negative. Remainders
are exact, so comparing the last one with the last digit's multiple of the divisor settles the rounding.
"""

from typing import NamedTuple

from bigfix._numbers._format import GROUP_BITS, INT64, MAX_BITS, Format, Mark
from bigfix._tracing._trace import Traced

from . import _arithmetic, _newton
from ._arithmetic import Term, as_int64, format_of, operand, where
from ._scaled import compare, length, marked, resized, room, scaled, shifted, times, total, whole_bits, width

GUARD = 3
NARROW_DIGIT = 86  # the longest digit whose reciprocal fits the narrowest number
THREE_DIGITS_UP_TO = 2112  # bits of quotient. More digits take fewer limb products, but more operations.


def _digit_count(top: int) -> int:
    if top <= THREE_DIGITS_UP_TO:
        return min(3, -(-top // NARROW_DIGIT))
    return max(2, -(-top // (MAX_BITS - GROUP_BITS)))


class _Division(NamedTuple):
    """a / b = head + rest / b, and rest / b is less than 1 away from the integer `digit`."""

    head: Traced
    rest: Traced
    digit: Traced
    taken: Traced  # digit * b
    exact: Traced  # rest / b == digit
    below: Traced  # rest / b < digit, where it is not exact


def _long_division(a: Traced, b: Traced, bits: int | None) -> _Division:
    """`b` has the exponent 0. A quotient far outside the range of `bits` bits is marked, and not computed."""
    size_of_b = length(b)
    size_of_b = marked(size_of_b, size_of_b == 0, Mark.DIVISION_BY_ZERO)
    most = max(whole_bits(a) - 1, 2)
    top = most if bits is None else min(most, bits + 1)  # |a / b| <= 2**top, or else it is marked
    step, down = -(-top // _digit_count(top)), 1 - size_of_b
    divisor = shifted(b, down, room(_newton.WHOLE, min(_newton.precision(step + GUARD), width(b))))
    reciprocal, positive = _newton.inverse_root(divisor, 1, step + GUARD)
    if top < most:
        size = length(a) + (a.exponent - 1) + down  # |a / b| lies within a factor of 2 of 2**size
        down = marked(down, (size >= top) & (length(a) > 0), Mark.OVERFLOW)

    # With |rest / b| <= 2**(place + step), a digit is off by less than 0.9 * 2**place: an eighth from the
    # reciprocal, just over a quarter from cutting `rest`, and a half from rounding.
    head, rest = a.trace.constant(0), a
    for index, place in enumerate(reversed(range(0, top, step))):
        whole = place + step + 2
        digit = times(shifted(rest, down, room(whole, GUARD - place)), reciprocal, whole, -place)
        taken = times(digit, b, whole + width(b) - 1)
        if place:
            rest = total(rest, taken, room(place + width(b), -min(rest.exponent, place)), subtract=True)
            head = total(head, digit, room(top + 2, -place)) if index else digit
    below = compare(rest, taken) == positive
    return _Division(head, rest, digit, taken, compare(rest, taken, equal=True), below)


def quotient(a: Traced, b: Traced, fmt: Format) -> Traced:
    """a / b, rounded once to `fmt`."""
    halves = fmt.frac_bits + 1
    division = _long_division(scaled(a, halves - b.exponent), scaled(b, -b.exponent), fmt.bits + 1)
    # The digit counts half units. An even one is the answer either way, and an odd one is the midpoint.
    digit = division.digit
    up = where(division.exact, a.trace.record("rounds_up", INT64, (digit,), 1), ~division.below)
    last = total(digit, up, room(whole_bits(digit), 0))
    return total(scaled(division.head, -halves), scaled(last, -halves), fmt)


def _operands(x: Term, y: Term, fmt: Format) -> tuple[Traced, Traced]:
    return operand(x, fmt, clamp=False), operand(y, fmt)


def divide(x: Term, y: Term) -> Traced:
    """x / y, rounded to nearest with ties to even."""
    if (fmt := format_of(x, y)) is None:
        raise TypeError(
            "a quotient of integers has no precision; write //, or convert one with .astype(bits=...)"
        )
    a, b = _operands(x, y, fmt)
    if (n := _arithmetic.positive_literal(y)) and n.bit_count() == 1:
        return resized(scaled(a, 1 - n.bit_length()), fmt, nearest=True)
    return quotient(a, b, fmt)


def _integer_divmod(x: Term, y: Term) -> tuple[Traced, Traced]:
    a, b = as_int64(x), as_int64(y)
    b = marked(b, b == 0, Mark.DIVISION_BY_ZERO)
    return a.trace.record("int_floor_divide", INT64, (a, b)), a.trace.record("int_remainder", INT64, (a, b))


def _divmod(x: Term, y: Term, any_quotient: bool) -> tuple[Traced, Traced]:
    """The remainder is right even where the quotient overflows if `any_quotient`, which takes longer."""
    if (fmt := format_of(x, y)) is None:
        return _integer_divmod(x, y)
    a, b = _operands(x, y, fmt)
    a, b, unit = scaled(a, -b.exponent), scaled(b, -b.exponent), b.exponent
    division = _long_division(a, b, None if any_quotient else fmt.int_bits)
    over = as_int64(division.below & ~division.exact)
    last = total(division.digit, over, room(whole_bits(division.digit), 0), subtract=True)
    left = total(division.rest, division.taken, room(width(b), -min(a.exponent, 0)), subtract=True)
    back = _arithmetic.masked(b, over != 0)
    return total(division.head, last, fmt), total(scaled(left, unit), scaled(back, unit), fmt)


def floor_divide(x: Term, y: Term) -> Traced:
    """The greatest whole number that is at most x / y."""
    return _divmod(x, y, any_quotient=False)[0]


def remainder(x: Term, y: Term) -> Traced:
    """x - y * (x // y), exactly. It has the sign of y, and is right even where x // y overflows."""
    return _divmod(x, y, any_quotient=True)[1]


def divmod(x: Term, y: Term) -> tuple[Traced, Traced]:
    """x // y and x % y."""
    return _divmod(x, y, any_quotient=True)
