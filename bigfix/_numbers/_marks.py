"""Defines the marks, which say why an element has no value, and the error that reading each one raises."""

from enum import IntEnum
from typing import Any, TypeAlias


class Mark(IntEnum):
    """The status byte of an element without a value. Of two marks the higher wins."""

    OVERFLOW = 1
    DIVISION_BY_ZERO = 2
    DOMAIN = 3


# Two status bytes never reach a user's array. FRACTION flags an element of an integer result whose exact
# value is not whole, and makes the call raise. UNDECIDED flags one that Ziv's iteration has to compute again.
FRACTION, UNDECIDED = 4, 5


class Marked:
    """Stands in a list of raw integers for an element that has a mark. There is one for each status byte.

    Like a NaN it absorbs sums, products, shifts and masks, so most code on the host needs no
    test for it. Of two, the higher mark wins.
    """

    __slots__ = ("mark",)

    def __init__(self, mark: int) -> None:
        self.mark = mark

    def _absorb(self, other: object = None) -> "Marked":
        return other if type(other) is Marked and other.mark > self.mark else self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __invert__ = _absorb
    __and__ = __lshift__ = __rshift__ = _absorb  # as their left operand only; an mpz raises for the right

    def bit_length(self) -> int:
        """Returns 0, so that it passes every test for overflow."""
        return 0

    def __hash__(self) -> int:
        return self.mark

    def __repr__(self) -> str:
        return f"Marked({self.mark})"


Element: TypeAlias = Any  # a raw integer, as an int or an mpz, or else a Marked
MARKED = {mark: Marked(int(mark)) for mark in (*map(int, Mark), FRACTION, UNDECIDED)}
OVERFLOWED, DIVIDED_BY_ZERO, OUTSIDE_DOMAIN = (MARKED[mark] for mark in Mark)


def mark_of(element: Element) -> int:
    return element.mark if type(element) is Marked else 0


def fitted(element: Element, bits: int) -> Element:
    """Returns the element, or the mark of an overflow if it needs over `bits` bits with its sign."""
    return OVERFLOWED if element.bit_length() >= bits and element != -1 << bits - 1 else element


MARK_ERRORS: dict[int, tuple[type[Exception], str]] = {
    Mark.OVERFLOW: (OverflowError, "overflowed"),
    Mark.DIVISION_BY_ZERO: (ZeroDivisionError, "comes from a division by zero, or the logarithm of zero"),
    Mark.DOMAIN: (
        ValueError,
        "comes from a negative shift count or power of an integer, an index out of range, "
        "or an argument outside a function's domain, as in the root of a negative number",
    ),
}
