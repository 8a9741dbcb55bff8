"""Rounding to whole numbers. The result keeps the format, and integers stay as they are."""

from bigfix._numbers._format import narrowest_format
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._arithmetic import cast, format_of, less, small, where
from ._scaled import resized, scaled, sum_in


def _whole(x: Term, nearest: bool = False, upward: Traced | None = None) -> Traced:
    if (fmt := format_of(x)) is None or not fmt.frac_bits:
        return small(x)
    a = cast(x, fmt)
    if upward is not None:  # the ceiling is one more than the floor of the number just below
        lowered = sum_in(
            a, scaled(upward, a.exponent), narrowest_format(fmt.int_bits + 1, fmt.frac_bits), subtract=True
        )
        return sum_in(resized(lowered, narrowest_format(fmt.int_bits + 1, 0)), upward, fmt)
    return resized(resized(a, narrowest_format(fmt.int_bits + 1, 0), nearest), fmt)


def floor(x: Term) -> Traced:
    """The greatest whole number that is at most x."""
    return _whole(x)


def ceil(x: Term) -> Traced:
    """The least whole number that is at least x."""
    return _whole(x, upward=x.trace.constant(1))


def trunc(x: Term) -> Traced:
    """x without its fraction: rounded toward zero."""
    zero = x.trace.constant(0)
    return _whole(x, upward=where(less(x, zero), x.trace.constant(1), zero))


def rint(x: Term) -> Traced:
    """The nearest whole number, with ties to even."""
    return _whole(x, nearest=True)
