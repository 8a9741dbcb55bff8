"""Exact conversion between Python values and raw (scaled) integers, on the host."""

import math
import numbers
import operator
import re
import reprlib
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from gmpy2 import mpfr, mpz
from numpy.typing import NDArray

from ._sizes import signed_length
from ._types import Format

T = TypeVar("T")
Objects = NDArray[np.object_]
Words = NDArray[np.uint32]

CACHED_BYTES = 1 << 17  # numbers pass through bytes objects in pieces that stay in the cache

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_DECIMAL = re.compile(rf"([+-]?)(?=\.?[0-9])({_DIGITS})?(?:\.({_DIGITS})?)?(?:[eE]([+-]?{_DIGITS}))?")
_QUOTIENT = re.compile(rf"([+-]?{_DIGITS})\s*/\s*({_DIGITS})")
_IMAGINARY = re.compile(r"(?:(.*?[^eE\s+-])\s*(?=[+-]))?([+-]?)\s*([0-9._]+(?:[eE][+-]?[0-9_]+)?)?[jJi]")


def _brief(value: object) -> str:
    """A value for a message: short, and past Python's limit on the digits of an int."""
    if isinstance(value, numbers.Rational):
        size = max(int(value.numerator).bit_length(), int(value.denominator).bit_length())
        return str(value) if size < 128 else f"a number of {size:,} bits"
    return reprlib.repr(str(value) if isinstance(value, str) else value)


def _scaled(mantissa: Any, base: int, exponent: Any, reach: int) -> tuple[Any, Any]:
    """mantissa * base**exponent as a ratio, without building a power far beyond 2**reach."""
    if mantissa == 0 or exponent > reach:
        return mantissa << reach, 1
    if -exponent > reach + mantissa.bit_length():
        return (1 if mantissa > 0 else -1), mpz(1) << reach
    power = mpz(base) ** abs(exponent)
    return (mantissa * power, 1) if exponent >= 0 else (mantissa, power)


def _parse(text: str, reach: int) -> tuple[Any, Any]:
    if match := _DECIMAL.fullmatch(text.strip()):
        sign, whole, fraction, exponent = (part.replace("_", "") for part in match.groups(""))
        return _scaled(mpz(sign + whole + fraction), 10, mpz(exponent or 0) - len(fraction), reach)
    if (match := _QUOTIENT.fullmatch(text.strip())) and mpz(match[2]):
        return mpz(match[1]), mpz(match[2])
    raise ValueError(f"{_brief(text)} is not a finite number")


def _from_mpmath(value: Any, reach: int) -> tuple[Any, Any]:
    # A constant such as mpmath.pi has no precision until it is called.
    negative, mantissa, exponent, _ = (value(prec=reach + 64) if callable(value) else value)._mpf_
    if exponent and not mantissa:
        raise ValueError(f"{value} is not a finite number")
    return _scaled(-mpz(mantissa) if negative else mpz(mantissa), 2, exponent, reach)


def is_complex(value: Any) -> bool:
    return isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real)


def _parts(value: Any) -> tuple[Any, Any]:
    if not isinstance(value, str):
        return (value.real, value.imag) if is_complex(value) else (value, 0)
    text = value.strip()
    match = _IMAGINARY.fullmatch(text[1:-1].strip() if text[:1] + text[-1:] == "()" else text)
    return (match[1] or 0, match[2] + (match[3] or "1")) if match else (value, 0)


def part(values: Any, imaginary: bool) -> Any:
    """The real or the imaginary part of a value, or of each in an array, with nothing rounded."""
    array = objects(values)
    return shaped((_parts(value)[imaginary] for value in array.flat), array.shape)[()]


def ratio(value: Any, reach: int) -> tuple[Any, Any]:
    """A numerator and a positive denominator of `value`.

    They are exact for magnitudes between 2**-reach and 2**reach. Outside, they keep the sign and the side.
    """
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, str | Decimal):
        return _parse(str(value), reach)
    if isinstance(value, numbers.Integral | np.bool_):
        return int(value), 1
    if hasattr(value, "_mpf_") and not isinstance(value, mpfr):
        return _from_mpmath(value, reach)
    if not hasattr(value, "as_integer_ratio"):
        hint = "; bigfix.complex_array takes complex ones" if is_complex(value) else ""
        raise TypeError(f"{_brief(value)}, of type {type(value).__name__}, is not a real number{hint}")
    try:
        if isinstance(value, mpfr):
            mantissa, exponent = value.as_mantissa_exp()
            return _scaled(mantissa, 2, exponent, reach)
        numerator, denominator = value.as_integer_ratio()
    except (OverflowError, ValueError):
        raise ValueError(f"{value} is not a finite number") from None
    return numerator, denominator


def nearest(numerator: Any, denominator: Any) -> int:
    """The quotient rounded to nearest, ties to even."""
    quotient, remainder = divmod(mpz(numerator), denominator)
    return int(quotient + (2 * remainder + (quotient & 1) > denominator))


def _in_range(raw: int, value: object, fmt: Format) -> int:
    if signed_length(raw) > fmt.bits:
        edge = f"2**{fmt.int_bits - 1}"
        raise OverflowError(
            f"{_brief(value)} is outside [-{edge}, {edge}), the range of int_bits={fmt.int_bits}"
        )
    return raw


def rounded(value: Any, fmt: Format) -> int:
    """The raw integer nearest to `value`."""
    numerator, denominator = ratio(value, fmt.bits + 2)
    return _in_range(nearest(numerator << fmt.frac_bits, denominator), value, fmt)


def bounded(value: Any, fmt: Format, upward: bool = False) -> int:
    """The raw integer of `value`, rounded down or up, and clamped to the range of `fmt`."""
    numerator, denominator = ratio(value, fmt.bits + 2)
    quotient, remainder = divmod(mpz(numerator) << fmt.frac_bits, denominator)
    edge = 1 << fmt.bits - 1
    return max(-edge, min(edge - 1, int(quotient) + (upward and remainder != 0)))


def integer(value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{_brief(value)}, of type {type(value).__name__}, is not an integer") from None


def objects(values: Any) -> Objects:
    """Nested sequences or an array as an array of Python objects, with no value changed."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError("masked elements have no value; fill them first")
    if hasattr(values, "ctx") and hasattr(values, "tolist"):  # mpmath's matrix iterates as if it were flat
        values = values.tolist()
    return np.array(values, dtype=object)


def element_name(flat_index: int, shape: tuple[int, ...]) -> str:
    index = ", ".join(map(str, np.unravel_index(flat_index, shape)))
    return f"element [{index}]" if shape else "the value"


def each(convert: Callable[[Any], T], values: Objects) -> list[T]:
    """Converts every element, in C order. An error names the element."""
    results: list[T] = []
    try:
        for value in values.flat:
            results.append(convert(value))
    except (OverflowError, TypeError, ValueError) as error:
        if not values.shape:
            raise
        where = element_name(len(results), values.shape)
        if isinstance(value, list | tuple | np.ndarray):
            raise ValueError(f"{where} is a sequence: the nested sequences differ in length") from None
        raise type(error)(f"{where}: {error}") from None
    return results


def raw_words(raws: Objects, bits: int) -> Words:
    """Raw integers as rows of words, low word first."""
    size = bits // 8

    def check(raw: Any) -> None:
        if signed_length(integer(raw)) > bits:
            raise OverflowError(f"{_brief(raw)} does not fit {bits} bits with its sign")

    words = np.empty((raws.size, bits // 32), "<u4")
    flat, step, index = raws.reshape(-1), 1 + CACHED_BYTES // size, operator.index
    try:
        for first in range(0, raws.size, step):
            rows = [
                index(raw).to_bytes(size, "little", signed=True)
                for raw in flat[first : first + step].tolist()
            ]
            words[first : first + step] = np.frombuffer(b"".join(rows), "<u4").reshape(len(rows), -1)
    except (OverflowError, TypeError):
        each(check, raws)  # slower, but says which element it is
        raise
    return words.reshape(*raws.shape, bits // 32)


def value_words(values: Any, bits: int, convert: Callable[[Any], int]) -> Words:
    """Any values as rows of words, through `convert`, which gives the raw integer of one."""
    values = objects(values)
    return raw_words(shaped(each(convert, values), values.shape), bits)


def word_raws(words: Words) -> list[int]:
    """Rows of words as raw integers, in C order."""
    rows = words.reshape(-1, words.shape[-1]).view(f"V{4 * words.shape[-1]}").ravel()
    from_bytes, step = int.from_bytes, 1 + CACHED_BYTES // rows.itemsize
    pieces = (rows[first : first + step].tolist() for first in range(0, rows.size, step))
    return [from_bytes(row, "little", signed=True) for piece in pieces for row in piece]


def shaped(items: Iterable[Any], shape: tuple[int, ...]) -> Objects:
    return np.fromiter(items, object, math.prod(shape)).reshape(shape)


def to_fraction(raw: int, fmt: Format) -> Fraction:
    return Fraction(raw, 1 << fmt.frac_bits)


def to_float(raw: int, fmt: Format) -> float:
    try:
        return raw / (1 << fmt.frac_bits)  # Python rounds a quotient of ints correctly
    except OverflowError:
        raise OverflowError("it is too large for a float64") from None


def to_mpfr(raw: int, fmt: Format) -> Any:
    # Through text, because arithmetic on an mpfr would round to the precision of the current context.
    return mpfr(f"{raw:x}p-{fmt.frac_bits}", fmt.bits, 16)


def to_text(raw: int, fmt: Format) -> str:
    """Decimal text that reads back as `raw`. A decimal with fewer places than `fmt` resolves stays itself."""
    places = int(fmt.frac_bits * math.log10(2))
    while True:
        scale = mpz(10) ** places
        scaled = nearest(raw * scale, 1 << fmt.frac_bits)
        if nearest(scaled << fmt.frac_bits, scale) == raw:
            break
        places += 1
    whole, fraction = divmod(abs(scaled), scale)
    tail = "." + (str(fraction).zfill(places).rstrip("0") or "0") if fmt.frac_bits else ""
    return f"{'-' * (raw < 0)}{whole}{tail}"


def to_int(raw: int, fmt: Format) -> int:
    if raw & (1 << fmt.frac_bits) - 1:
        raise ValueError("it is not a whole number")
    return raw >> fmt.frac_bits


def complex_text(real: str, imag: str) -> str:
    return f"{real}{'' if imag.startswith('-') else '+'}{imag}j"
