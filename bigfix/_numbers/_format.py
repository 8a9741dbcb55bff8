"""Makes formats from the sizes that users give, and from those that an intermediate result needs."""

import math

from ._sizes import GROUP_BITS, LIMB_BITS, MAX_BITS, round_up, whole_number, within_limit
from ._types import Dtype, Format


def _whole_part(int_bits: int) -> int:
    return round_up(whole_number("int_bits", int_bits, 1), LIMB_BITS)


def requested_format(
    bits: int | None, digits: int | None, int_bits: int | None, like: Dtype | None
) -> Format:
    """Returns the format that a constructor's keywords ask for. Any that is None is taken from `like`."""
    defaults = like.sizes if like else {}
    int_bits = _whole_part(defaults.get("int_bits", LIMB_BITS) if int_bits is None else int_bits)
    if bits is not None and digits is not None:
        raise TypeError("give bits= or digits=, not both")
    if digits is not None:
        capped = min(whole_number("digits", digits, 0), MAX_BITS)
        bits = within_limit(int_bits + math.ceil(capped * math.log2(10)), f"digits={digits}")
    elif bits is not None:
        bits = within_limit(whole_number("bits", bits, 1), f"bits={bits}")
    elif "bits" in defaults:
        bits = defaults["bits"]
    else:
        raise TypeError("give a precision: bits= or digits=")
    return Format.checked(round_up(bits, GROUP_BITS), int_bits)


def narrowest_format(whole: int, frac_bits: int) -> Format:
    """Returns the narrowest format with this fraction that holds [-2**(whole - 1), 2**(whole - 1)).

    Either size may be negative, which only the values inside a program can have.
    """
    bits = round_up(max(whole + frac_bits, 1), GROUP_BITS)
    return Format(bits, bits - frac_bits)


def integer_format(bits: int) -> Format:
    """Returns the narrowest format without a fraction that has at least `bits` bits."""
    return narrowest_format(bits, 0)


def with_headroom(dtype: Dtype) -> Format:
    """Returns a format with the same fraction and 96 more whole bits, which no array's sum can overflow."""
    fmt = dtype.as_number
    return Format(fmt.bits + GROUP_BITS, fmt.int_bits + GROUP_BITS)


def with_whole_part(dtype: Dtype, int_bits: int) -> Format:
    """Returns a format with the whole part that a user asked for, and at least the same fraction."""
    int_bits = _whole_part(int_bits)
    return Format.checked(round_up(int_bits + dtype.frac_bits, GROUP_BITS), int_bits)
