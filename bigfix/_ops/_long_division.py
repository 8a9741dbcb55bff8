"""Divides by the primitive `divide`, which is schoolbook long division in 32-bit words.

Its time is the quotient's length times the divisor's, and one work-item takes each digit in turn.
"""

from typing import NamedTuple

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import INT64, Format
from bigfix._tracing._trace import Traced

from ._arithmetic import as_int64, less, masked, where
from ._scaled import (
    compare,
    length,
    long_division,
    low_bits,
    marked,
    multiple,
    resized,
    scaled,
    shifted,
    sum_in,
    whole_bits,
    width,
)
from ._steps import is_negative, is_odd, wrapping_product, wrapping_sum


class Sizes(NamedTuple):
    """The bounds that are known before a is divided by an integer b."""

    of_divisor: Traced  # the bit length of b, marked if b is zero
    top: int  # without the mark of `checked`, |a / b| <= 2**top
    dividend: Traced | None  # if it can be too large for that

    @classmethod
    def of(cls, a: Traced, b: Traced, bits: int | None) -> "Sizes":
        """A quotient far outside the range of `bits` bits is not computed. None allows any size."""
        size, most = length(b), max(whole_bits(a) - 1, 2)
        top = most if bits is None else min(most, bits + 1)
        return cls(marked(size, size == 0, Mark.DIVISION_BY_ZERO), top, a if top < most else None)

    def checked(self) -> Traced:
        """Records the bit length of b, also marked if the quotient is too large."""
        if (a := self.dividend) is None:
            return self.of_divisor
        size = length(a) + a.exponent - self.of_divisor  # |a / b| lies within a factor of 2 of 2**size
        return marked(self.of_divisor, (size >= self.top) & (length(a) > 0), Mark.OVERFLOW)


class _Division(NamedTuple):
    quotient: Traced  # floor(a / |b|), with its bits flipped if b is negative
    divisor: Traced  # b * 2**raised_by, which is normalised: it needs all bits of its width
    remainder: Traced  # also scaled by 2**raised_by
    raised_by: Traced
    negative: Traced  # b < 0


def _divided(a: Traced, b: Traced, sizes: Sizes) -> _Division:
    """Divides two integers: `b` has the exponent 0, and the exponent of `a` is not negative."""
    fmt = integer_format(width(b))
    raised_by = fmt.bits - sizes.checked()
    divisor = shifted(b, raised_by, fmt)
    quotient, remainder = long_division(a, divisor, raised_by + a.exponent, integer_format(sizes.top + 2))
    return _Division(
        quotient,
        divisor,
        remainder,
        raised_by,
        less(b, a.trace.constant(0)) if b.type is INT64 else is_negative(divisor),
    )


def faithful_quotient(a: Traced, b: Traced, sizes: Sizes, fmt: Format) -> Traced:
    """Records a number of `fmt` whose raw integer is less than 1 from a / b."""
    division = _divided(a, b, sizes)
    up = as_int64(division.negative)
    return sum_in(scaled(division.quotient, -fmt.frac_bits), scaled(up, -fmt.frac_bits), fmt, wraps=True)


def nearest_quotient(a: Traced, b: Traced, sizes: Sizes, fmt: Format) -> Traced:
    """Records the number of `fmt` whose raw integer is nearest to a / b.

    With f = remainder / |divisor|, a / b is the quotient plus f, or plus 1 - f if b is negative.
    """
    constant, division = a.trace.constant, _divided(a, b, sizes)
    # `excess` has the sign of f - 1/2. Unlike the divisor's magnitude, its negative always fits.
    if b.type is INT64:  # which a team computes with much faster than with a short number
        rest = low_bits(shifted(division.remainder, -division.raised_by, integer_format(GROUP_BITS)))
        excess = wrapping_sum(wrapping_sum(rest, rest), where(division.negative, b, wrapping_product(b, -1)))
        tie, above = excess == 0, excess > 0
    else:
        minus = multiple(division.divisor, where(division.negative, constant(1), constant(-1)))
        excess = sum_in(scaled(division.remainder, 1), minus, integer_format(width(b)))
        tie, above = compare(excess, constant(0), equal=True), compare(constant(0), excess)
    up = as_int64(where(tie, is_odd(division.quotient), above ^ division.negative))
    return sum_in(scaled(division.quotient, -fmt.frac_bits), scaled(up, -fmt.frac_bits), fmt)


def floor_and_remainder(a: Traced, b: Traced, sizes: Sizes, fmt: Format, unit: int) -> tuple[Traced, Traced]:
    """Records floor(a / b), and the remainder times 2**unit. Only the whole part of `a` is divided."""
    zero, frac_bits = a.trace.constant(0), max(0, -a.exponent)
    whole = resized(a, integer_format(whole_bits(a))) if frac_bits else a
    division = _divided(whole, b, sizes)
    rest = shifted(division.remainder, -division.raised_by, integer_format(width(b)))  # a mod |b|
    exact = compare(division.remainder, zero, equal=True)
    if frac_bits:
        fraction = sum_in(a, whole, narrowest_format(1, frac_bits), subtract=True)
        exact &= compare(fraction, zero, equal=True)
        rest = sum_in(rest, fraction, narrowest_format(width(b), frac_bits))
    # For a negative b, the flipped quotient is one too low if nothing remains, and else the remainder is.
    floor = sum_in(division.quotient, as_int64(division.negative & exact), fmt)
    return floor, sum_in(scaled(rest, unit), scaled(masked(b, division.negative & ~exact), unit), fmt)
