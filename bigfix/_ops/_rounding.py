"""Rounding to whole numbers. The result keeps the format, and integers stay as they are."""

from bigfix._tracing._trace import Traced

from ._arithmetic import Term, cast, format_of, less, small, where
from ._scaled import resized, room, scaled, total


def _whole(x: Term, nearest: bool = False, upward: Traced | None = None) -> Traced:
    if (fmt := format_of(x)) is None or not fmt.frac_bits:
        return small(x)
    a = cast(x, fmt)
    if upward is not None:  # the ceiling is one more than the floor of the number just below
        lowered = total(a, scaled(upward, a.exponent), room(fmt.int_bits + 1, fmt.frac_bits), subtract=True)
        return total(resized(lowered, room(fmt.int_bits + 1, 0)), upward, fmt)
    return resized(resized(a, room(fmt.int_bits + 1, 0), nearest), fmt)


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
