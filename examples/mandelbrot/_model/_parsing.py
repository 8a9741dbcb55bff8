"""Parses numbers as people type them, with every digit kept, and suggests a spelling for those it refuses."""

import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation

from gmpy2 import mpz

MAX_EXPONENT = 470_000  # a deeper zoom needs more bits than bigfix has
MAX_ITERATIONS = 2**62
DECIMAL, COUNT = "a finite decimal number, such as -1.5e-3", "a whole number between 1 and 2**62"
TIMES = "\N{MULTIPLICATION SIGN}"
# Other ways to write a number, each with what to write in its place.
SPELLINGS: dict[str, Callable[[re.Match[str]], str]] = {
    rf"([-+]?[\d.]+) *[x*{TIMES}] *10 *(?:\^|\*\*) *([-+]?\d+)": lambda m: f"{m[1]}e{m[2]}",
    r"(-?)10 *(?:\^|\*\*) *([-+]?\d+)": lambda m: f"{m[1]}1e{m[2]}",
    r"2 *(?:\^|\*\*) *(\d{1,6})": lambda m: f"{Decimal(2) ** int(m[1]):.19g}".replace("+", ""),
    r"[1-9]\d{0,2}(?:[, ']\d{3})+": lambda m: re.sub(r"\D", "", m[0]),
    r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?": lambda m: m[0].replace(",", "."),
    "\N{MINUS SIGN}.*": lambda m: m[0].replace("\N{MINUS SIGN}", "-"),
}


def as_text(value: object) -> str:
    """Returns `str(value)`, but without Python's limit on the digits of an int."""
    return str(mpz(value) if type(value) is int else value)


def _hint(text: str, whole: bool) -> str:
    """Returns the end of an error message that says how to write the number, or "" if there is no guess."""
    meant = [spell(found) for form, spell in SPELLINGS.items() if (found := re.fullmatch(form, text))]
    meant = meant[:1] if whole else meant
    return (
        "; write " + " or ".join(way if len(way) <= 40 else way[:40] + "..." for way in meant)
        if meant
        else ""
    )


def parse_number(name: str, value: object, kind: str = DECIMAL) -> Decimal:
    """Parses a finite number with all its digits. Text may have spaces around it and be broken over lines."""
    too_large = ValueError(f"{name} must be less than 1e{MAX_EXPONENT} in size")
    if isinstance(value, int) and value.bit_length() > 4 * MAX_EXPONENT:
        raise too_large
    text = "".join(line.strip() for line in as_text(value).splitlines())
    try:
        number = Decimal(value if isinstance(value, float) else text)
    except InvalidOperation:
        number = Decimal("nan")
    if not number.is_finite():
        raise ValueError(f"{name} must be {kind}, not {text[:40]!r}{_hint(text, kind == COUNT)}")
    if number and number.adjusted() >= MAX_EXPONENT:
        raise too_large
    # What is too small for any zoom to show is zero.
    return number if number and number.adjusted() > -2 * MAX_EXPONENT else Decimal(0)


def parse_count(name: str, value: object) -> int:
    """Parses a positive whole number, which may be written as 1e6 or 1000.0."""
    number = parse_number(name, value, COUNT)
    if not 1 <= number <= MAX_ITERATIONS or number != int(number):
        raise ValueError(f"{name} must be {COUNT}, not {as_text(value)[:40]!r}")
    return int(number)


def parse_point(name: str, value: object) -> tuple[Decimal, Decimal] | None:
    """Parses a complex number, a pair or the text "RE,IM". None, "" and "none" stand for no point."""
    if value is None or (isinstance(value, str) and value.strip().lower() in ("", "none")):
        return None
    if isinstance(value, int | float | complex):
        value = value.real, value.imag
    parts = value.strip("() ").split(",") if isinstance(value, str) else value
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise ValueError(f"{name} must be RE,IM, such as -0.8,0.156, not {as_text(value)[:40]!r}")
    return parse_number(name, parts[0]), parse_number(name, parts[1])


def parse_size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().replace(TIMES, "x").split("x"))
    except ValueError:
        raise ValueError(f"--size must be WIDTHxHEIGHT, such as 1920x1080, not {text[:40]!r}") from None
    return width, height


def parse_pixel(text: str) -> tuple[float, float]:
    try:
        column, row = map(float, text.strip("() ").replace(",", " ").split())
    except ValueError:
        raise ValueError(f"--at must be COLUMN,ROW, such as 400,120, not {text[:40]!r}") from None
    return column, row
