"""Formats exact values by Python's format specs, as a float of unlimited precision would be formatted."""

import math
import re
from typing import NamedTuple

from gmpy2 import mpz

from . import _float_values
from ._convert import nearest, to_int, to_text
from ._types import Float, Precise

MOST_PLACES = 10**7  # the widest fraction ends after 1.6 million

_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>=^]))?(?P<sign>[-+ ])?(?P<no_minus_zero>z)?(?P<alternate>#)?(?P<zeros>0)?"
    r"(?P<width>[0-9]+)?(?P<separator>[,_])?(?:\.(?P<precision>[0-9]+))?(?P<kind>[deEfFgG%])?",
    re.DOTALL,
)


class Digits(NamedTuple):
    """A magnitude in decimal: the digits before and after the point, and an exponent or a percent sign."""

    whole: str
    fraction: str
    suffix: str = ""


def text_of(raw: int, fmt: Precise) -> str:
    """Returns decimal text that reads back as the same number."""
    return _float_values.to_text(raw, fmt) if isinstance(fmt, Float) else to_text(raw, fmt)


def _whole(raw: int, fmt: Precise) -> int:
    return to_int(*_float_values.as_fixed_point(raw, fmt, -2)) if isinstance(fmt, Float) else to_int(raw, fmt)


def _scaled(raw: int, fmt: Precise, places: int) -> str:
    """Returns the digits of the magnitude times 10**places, rounded once."""
    if isinstance(fmt, Float):
        return _float_values.scaled_digits(raw, fmt, places)
    power, unit = mpz(10) ** abs(places), 1 << fmt.frac_bits
    return str(mpz(nearest(abs(raw) * power, unit) if places >= 0 else nearest(abs(raw), unit * power)))


def fixed(raw: int, fmt: Precise, places: int) -> Digits:
    """Returns the magnitude with this many decimal places, as the spec "f" gives it."""
    digits = _scaled(raw, fmt, places).zfill(places + 1)
    return Digits(digits[: len(digits) - places], digits[len(digits) - places :])


def scientific(raw: int, fmt: Precise, places: int) -> Digits:
    """Returns the magnitude with one whole digit and an exponent, as the spec "e" gives it."""
    # This guess is never too high, and each one that is too low gives a digit too many.
    exponent = math.floor((abs(raw).bit_length() - 1 - fmt.frac_bits) * math.log10(2) - 1e-6) if raw else 0
    exponent = _float_values.decimal_size(raw, fmt) if raw and isinstance(fmt, Float) else exponent
    while len(digits := _scaled(raw, fmt, places - exponent).zfill(places + 1)) > places + 1:
        exponent += 1
    return Digits(digits[0], digits[1:], f"e{exponent:+03}")


def _general(raw: int, fmt: Precise, significant: int, keep_zeros: bool, keep_point: bool) -> Digits:
    digits = scientific(raw, fmt, significant - 1)
    if -4 <= (exponent := int(digits.suffix[1:])) < significant - keep_point:
        digits = fixed(raw, fmt, significant - 1 - exponent)
    fraction = digits.fraction if keep_zeros else digits.fraction.rstrip("0")
    return digits._replace(fraction=fraction or "0" * (keep_point and not digits.suffix))


def _digits(raw: int, fmt: Precise, spec: dict[str, str]) -> Digits:
    kind, precision = spec["kind"].lower(), int(spec["precision"] or 6)
    if precision > MOST_PLACES:
        raise ValueError(f"a precision of {precision:,} is over the limit of {MOST_PLACES:,}")
    if kind == "d":
        return Digits(str(mpz(abs(_whole(raw, fmt)))), "")
    if kind == "%":
        digits = _scaled(raw, fmt, precision + 2).zfill(precision + 1)
        return Digits(digits[: len(digits) - precision], digits[len(digits) - precision :], "%")
    if kind in ("e", "f"):
        return (fixed if kind == "f" else scientific)(raw, fmt, precision)
    if kind or spec["precision"]:
        return _general(raw, fmt, max(precision, 1), bool(spec["alternate"]), keep_point=not kind)
    digits, e, exponent = text_of(abs(raw), fmt).partition("e")
    whole, _, fraction = digits.partition(".")
    return Digits(whole, fraction, e + exponent)


def _grouped(whole: str, separator: str, width: int) -> str:
    """Returns the digits in groups of three, with zeros in front to fill at least `width` characters."""
    whole = whole.zfill(width - (width - 1) // 4 * len(separator))
    first = (len(whole) - 1) % 3 + 1
    return separator.join([whole[:first], *(whole[i : i + 3] for i in range(first, len(whole), 3))])


def _signed(raw: int, fmt: Precise, spec: dict[str, str], zeros_to: int = 0) -> tuple[str, str]:
    """Returns the sign of a formatted value, and the text that follows the sign."""
    whole, fraction, suffix = _digits(raw, fmt, spec)
    negative = raw < 0 and not (spec["no_minus_zero"] and not (whole + fraction).strip("0"))
    sign = "-" if negative else spec["sign"].strip("-")
    point = "." * bool(fraction or (spec["alternate"] and spec["kind"] != "d"))
    tail = point + fraction + (suffix.upper() if spec["kind"].isupper() else suffix)
    return sign, _grouped(whole, spec["separator"], zeros_to - len(sign + tail)) + tail


def formatted(raws: list[int], fmt: Precise, text: str) -> str:
    """Formats a real value, or the two parts of a complex one, by the format spec in `text`."""
    if text.endswith(("b", "o", "x", "X")) and len(raws) == 1:
        return format(_whole(raws[0], fmt), text)
    if not (match := _SPEC.fullmatch(text)) or (match["kind"] == "d" and match["precision"]):
        raise ValueError(f"{text!r} is not a format spec for a number, such as '.30f' or '.5e'")
    spec = match.groupdict("")
    width, fill = int(spec["width"] or 0), spec["fill"] or spec["zeros"] or " "
    align = spec["align"] or ("=" if spec["zeros"] else ">")
    sign, rest = _signed(raws[0], fmt, spec, zeros_to=width * (fill + align == "0=" and len(raws) == 1))
    for imaginary in raws[1:]:
        rest += "".join(_signed(imaginary, fmt, spec | {"sign": "+"})) + "j"
    if align == "=":
        return sign + rest.rjust(width - len(sign), fill)
    return format(sign + rest, f"{fill}{align}{width or ''}")
