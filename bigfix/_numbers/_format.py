"""Makes formats from the sizes that users give, and from those that an intermediate result needs."""

import math

from ._sizes import GROUP_BITS, LIMB_BITS, MAX_BITS, round_up, whole_number, within_limit
from ._types import Dtype, Float, Format, Precise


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


def requested_type(
    bits: int | None, digits: int | None, int_bits: int | None, floating: bool | None, like: Dtype | None
) -> Precise:
    """Returns the format or the float that a constructor's keywords ask for."""
    if not (bool(like and like.floating) if floating is None else floating):
        return requested_format(bits, digits, int_bits, like)
    if int_bits is not None:
        raise TypeError("a float has no int_bits; bits= or digits= is its precision")
    if bits is not None and digits is not None:
        raise TypeError("give bits= or digits=, not both")
    if digits is not None:  # as mpmath has for `dps`
        capped = min(whole_number("digits", digits, 0), MAX_BITS)
        return Float(within_limit(round((capped + 1) * math.log2(10)), f"digits={digits}"))
    if bits is None and (bits := like.sizes.get("bits") if like else None) is None:
        raise TypeError("give a precision: bits= or digits=")
    return Float.checked(bits)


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
    if dtype.floating:
        raise TypeError("floats take no int_bits, since their range is not fixed")
    int_bits = _whole_part(int_bits)
    return Format.checked(round_up(int_bits + dtype.frac_bits, GROUP_BITS), int_bits)
