"""Records rounding to whole numbers and to decimals. The result keeps the operand's format."""

import math

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._types import INT64
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._arithmetic import cast, format_of, less, small, where
from ._exact import Exact
from ._scaled import resized, scaled, sum_in, whole_bits


def _whole(x: Term, nearest: bool = False, upward: Traced | None = None) -> Traced:
    """Rounds down, or to the nearest, or up in the elements where the int64 `upward` is 1."""
    if (fmt := format_of(x)) is None or fmt.holds_only_integers:
        return small(x)
    a = cast(x, fmt)
    if upward is not None:  # the ceiling is one more than the floor of the number just below
        lowered = sum_in(
            a, scaled(upward, a.exponent), narrowest_format(fmt.int_bits + 1, fmt.frac_bits), subtract=True
        )
        return sum_in(resized(lowered, narrowest_format(fmt.int_bits + 1, 0)), upward, fmt)
    return resized(resized(a, narrowest_format(fmt.int_bits + 1, 0), nearest), fmt)


def floor(x: Term) -> Traced:
    """Records the greatest whole number that is at most x."""
    return _whole(x)


def ceil(x: Term) -> Traced:
    """Records the least whole number that is at least x."""
    return _whole(x, upward=x.trace.constant(1))


def trunc(x: Term) -> Traced:
    """Records x rounded toward zero."""
    zero = x.trace.constant(0)
    return _whole(x, upward=where(less(x, zero), x.trace.constant(1), zero))


def to_decimals(x: Term, decimals: int) -> Traced:
    """Records the multiple of 10**-decimals nearest to x, with ties to even, rounded to the format."""
    if decimals == 0:
        return rint(x)
    fmt = format_of(x) or INT64.as_number
    # With very many decimals the result rounds back to x, and with very few only the multiple 0 is in range.
    if decimals > fmt.frac_bits * math.log10(2) + 1 or (decimals >= 0 and not fmt.frac_bits):
        return small(x)
    decimals = max(decimals, -math.ceil(fmt.int_bits * math.log10(2)) - 1)
    if format_of(x) is None:
        raise TypeError("rounding to tens takes a fixed-point array; convert it with .astype(bits=...)")
    value, power = Exact.of(x, fmt), Exact.of(Hosted.fixed(x.trace, 10 ** abs(decimals)), fmt)
    if decimals < 0:
        return (Exact(value.over(power, integer_format(fmt.int_bits))) * power).rounded(fmt)
    scaled_up = value * power
    return Exact(scaled_up.rounded(integer_format(whole_bits(scaled_up.numerator)))).over(power, fmt)


def rint(x: Term) -> Traced:
    """Records the nearest whole number, with ties to even."""
    return _whole(x, nearest=True)
