"""Divides by the primitive `divide`, which is schoolbook long division in 32-bit words.

Its time is the quotient's length times the divisor's, so it suits a short divisor or a short quotient.
"""

from typing import NamedTuple

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import Format
from bigfix._tracing._trace import Traced

from ._arithmetic import as_int64, masked, where
from ._scaled import compare, long_division, multiple, resized, scaled, shifted, sum_in, whole_bits, width


class Sizes(NamedTuple):
    """The bounds that are known before a is divided by an integer b."""

    of_divisor: Traced  # the bit length of b, marked if b is zero or the quotient is far out of range
    top: int  # without that mark, |a / b| <= 2**top

    def words(self, b: Traced) -> int:
        """Returns the length in words of the quotient or of the divisor, whichever is shorter."""
        return min(integer_format(self.top + 2).words, b.value.words)


class _Division(NamedTuple):
    quotient: Traced  # floor(a / |b|), with its bits flipped if b is negative
    divisor: Traced  # b * 2**raised_by, which is normalised: it needs all bits of its width
    remainder: Traced  # also scaled by 2**raised_by
    raised_by: Traced
    negative: Traced  # b < 0


def _divided(a: Traced, b: Traced, sizes: Sizes) -> _Division:
    """Divides two integers: `b` has the exponent 0, and the exponent of `a` is not negative."""
    fmt = integer_format(width(b))
    raised_by = fmt.bits - sizes.of_divisor
    divisor = shifted(b, raised_by, fmt)
    quotient, remainder = long_division(a, divisor, raised_by + a.exponent, integer_format(sizes.top + 2))
    return _Division(quotient, divisor, remainder, raised_by, compare(divisor, a.trace.constant(0)))


def nearest_quotient(a: Traced, b: Traced, sizes: Sizes, fmt: Format) -> Traced:
    """Records the number of `fmt` whose raw integer is nearest to a / b.

    With f = remainder / |divisor|, a / b is the quotient plus f, or plus 1 - f if b is negative.
    """
    constant, division = a.trace.constant, _divided(a, b, sizes)
    minus = multiple(division.divisor, where(division.negative, constant(1), constant(-1)))  # -|divisor| fits
    excess = sum_in(scaled(division.remainder, 1), minus, integer_format(width(b)))  # has the sign of f - 1/2
    lowest_bit = shifted(division.quotient, constant(GROUP_BITS - 1), integer_format(GROUP_BITS))
    tie, odd = compare(excess, constant(0), equal=True), compare(lowest_bit, constant(0))
    up = as_int64(where(tie, odd, compare(constant(0), excess) ^ division.negative))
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
