"""What an element is: a fixed-point format, an int64 or a bool, and the marks it can carry."""

import math
import operator
from enum import Enum, IntEnum
from typing import Any, NamedTuple

LIMB_BITS = 24
GROUP_BITS = 96  # four limbs in three words
MAX_BITS = 65_536 * LIMB_BITS  # as many limb products as a 64-bit column holds


class Format(NamedTuple):
    """A two's complement number of `bits` bits, of which `int_bits` are the whole part and the sign."""

    bits: int
    int_bits: int

    @property
    def frac_bits(self) -> int:
        return self.bits - self.int_bits

    @property
    def words(self) -> int:
        return self.bits // 32

    def __str__(self) -> str:
        return f"bits={self.bits}, int_bits={self.int_bits}"


class Small(Enum):
    """The element types of counters and comparisons. The value is the words that one takes in an array."""

    BOOL = 1
    INT64 = 2

    @property
    def words(self) -> int:
        return self.value

    def __str__(self) -> str:
        return self.name.lower()


BOOL, INT64 = Small.BOOL, Small.INT64
Dtype = Format | Small


class Mark(IntEnum):
    """The status byte of an element without a value. Of two marks the higher wins."""

    OVERFLOW = 1
    DIVISION_BY_ZERO = 2
    DOMAIN = 3


MARK_ERRORS: dict[int, tuple[type[Exception], str]] = {
    Mark.OVERFLOW: (OverflowError, "overflowed"),
    Mark.DIVISION_BY_ZERO: (ZeroDivisionError, "comes from a division by zero"),
    Mark.DOMAIN: (
        ValueError,
        "comes from a negative shift count or int64 power, or the root of a negative number",
    ),
}


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def whole_number(name: str, value: Any, least: int) -> int:
    """The value of the option `name`, checked."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def within_limit(bits: int, what: str) -> int:
    if bits > MAX_BITS:
        raise ValueError(f"{what} is over the limit of {MAX_BITS:,} bits")
    return bits


def exact_format(bits: int, int_bits: int) -> Format:
    """The format of a raw constructor, which takes exact sizes only."""
    bits, int_bits = whole_number("bits", bits, 1), whole_number("int_bits", int_bits, 1)
    within_limit(bits, f"bits={bits}")
    if bits % GROUP_BITS:
        nearest = round_up(bits, GROUP_BITS)
        raise ValueError(f"bits must be a multiple of {GROUP_BITS} here, such as {nearest}, not {bits}")
    if int_bits % LIMB_BITS or int_bits > bits:
        raise ValueError(f"int_bits must be a multiple of {LIMB_BITS} up to bits={bits}, not {int_bits}")
    return Format(bits, int_bits)


def requested_format(
    bits: int | None, digits: int | None, int_bits: int | None, like: Dtype | None
) -> Format:
    """The format of a value constructor. What is not given is taken from `like`."""
    like = like if isinstance(like, Format) else None
    if int_bits is None:
        int_bits = like.int_bits if like else LIMB_BITS
    int_bits = whole_number("int_bits", int_bits, 1)
    if bits is not None and digits is not None:
        raise TypeError("give bits= or digits=, not both")
    if digits is not None:
        capped = min(whole_number("digits", digits, 0), MAX_BITS)
        bits = within_limit(int_bits + math.ceil(capped * math.log2(10)), f"digits={digits}")
    elif bits is not None:
        bits = within_limit(whole_number("bits", bits, 1), f"bits={bits}")
    elif like:
        bits = like.bits
    else:
        raise TypeError("give a precision: bits= or digits=")
    return exact_format(round_up(bits, GROUP_BITS), int_bits)


def integer_format(bits: int) -> Format:
    """The narrowest format without a fraction that has `bits` bits."""
    bits = round_up(bits, GROUP_BITS)
    return Format(bits, bits)


def promote(a: Format, b: Format) -> Format:
    """The larger whole part and the larger fraction. Padding goes to the fraction."""
    int_bits = max(a.int_bits, b.int_bits)
    bits = round_up(int_bits + max(a.frac_bits, b.frac_bits), GROUP_BITS)
    return Format(within_limit(bits, f"a format that holds both ({a}) and ({b})"), int_bits)


def signed_length(value: int) -> int:
    """The fewest bits that hold `value` in two's complement."""
    return (~value if value < 0 else value).bit_length() + 1
