"""The granularity and the limit of a number's width, and checks of the sizes that users give."""

import operator
from typing import SupportsIndex

LIMB_BITS = 24  # the limb of the storage format; a whole part is a multiple of it
GROUP_BITS = 96  # four such limbs in three 32-bit words; a width is a multiple of it
MAX_BITS = 1_572_864  # the widest public format: a 64-bit column sum holds 65,536 products of 24-bit limbs


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def signed_length(value: int) -> int:
    """Returns the fewest bits that hold `value` in two's complement."""
    return (~value if value < 0 else value).bit_length() + 1


def whole_number(name: str, value: SupportsIndex, least: int) -> int:
    """Returns the argument `name` as an int, or raises if it is no integer or is below `least`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def within_limit(bits: int, what: str) -> int:
    """Returns `bits`, or raises a ValueError that names `what` if no public format is so wide."""
    if bits > MAX_BITS:
        raise ValueError(f"{what} is over the limit of {MAX_BITS:,} bits")
    return bits
