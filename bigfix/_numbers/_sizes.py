"""The units and the limit of a number's width, and checks of the sizes that users give."""

import operator
from typing import Any

LIMB_BITS = 24
GROUP_BITS = 96  # four limbs in three words
MAX_BITS = 1_572_864  # of a format that users can have


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def signed_length(value: int) -> int:
    """The fewest bits that hold `value` in two's complement."""
    return (~value if value < 0 else value).bit_length() + 1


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
