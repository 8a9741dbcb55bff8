"""Defines the marks, which say why an element has no value, and the error that reading each one raises."""

from enum import IntEnum


class Mark(IntEnum):
    """The status byte of an element without a value. Of two marks the higher wins."""

    OVERFLOW = 1
    DIVISION_BY_ZERO = 2
    DOMAIN = 3


Element = tuple[int, int]  # a raw integer and its status byte. A marked one has the raw integer 0.

# Two status bytes never reach a user's array. FRACTION flags an element of an integer result whose exact
# value is not whole, and makes the call raise. UNDECIDED flags one that Ziv's iteration has to compute again.
FRACTION, UNDECIDED = 4, 5

MARK_ERRORS: dict[int, tuple[type[Exception], str]] = {
    Mark.OVERFLOW: (OverflowError, "overflowed"),
    Mark.DIVISION_BY_ZERO: (ZeroDivisionError, "comes from a division by zero, or the logarithm of zero"),
    Mark.DOMAIN: (
        ValueError,
        "comes from a negative shift count or power of an integer, an index out of range, "
        "or an argument outside a function's domain, as in the root of a negative number",
    ),
}
