"""Converts between host values, raw integers and rows of 32-bit words, and rounds nothing more than once.

A number's raw integer is its value times 2**frac_bits.
"""

import math
import numbers
import operator
import pickle
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import numpy as np
from gmpy2 import mpfr, mpz
from numpy.typing import NDArray

from ._sizes import signed_length
from ._values import (
    HostValue,
    Integer,
    Objects,
    Ratio,
    brief,
    each,
    integer,
    ratio,
    ratio_or_infinity,
)

Words = NDArray[np.uint32]

CACHED_BYTES = 1 << 17  # numbers pass through bytes objects in pieces of this size, which fit the CPU's cache


class FixedPoint(Protocol):
    """The sizes of a fixed-point format. `Format` has them, and is built on this module."""

    bits: int
    int_bits: int
    frac_bits: int


def nearest(numerator: Integer, denominator: Integer) -> int:
    """Returns the quotient rounded to nearest, with ties to even."""
    quotient, remainder = divmod(mpz(numerator), denominator)
    return int(quotient + (2 * remainder + (quotient & 1) > denominator))


def nearest_raw(value: Ratio, fmt: FixedPoint) -> int:
    """Returns the raw integer nearest to a ratio, even if that is outside the range of `fmt`."""
    scaled = value[0] << fmt.frac_bits
    return int(scaled) if value[1] == 1 else nearest(scaled, value[1])


def rounded(value: HostValue, fmt: FixedPoint) -> int:
    """Returns the raw integer nearest to `value`, or raises OverflowError if `fmt` cannot hold it."""
    raw = nearest_raw(ratio(value, fmt.bits + 2), fmt)
    if signed_length(raw) > fmt.bits:
        edge = f"2**{fmt.int_bits - 1}"
        raise OverflowError(
            f"{brief(value)} is outside [-{edge}, {edge}), the range of int_bits={fmt.int_bits}; "
            "it needs a larger int_bits, or floating=True"
        )
    return raw


def _clamped(raw: int, fmt: FixedPoint) -> int:
    edge = 1 << fmt.bits - 1
    return max(-edge, min(edge - 1, raw))


def saturated(value: HostValue, fmt: FixedPoint) -> int:
    """Returns the raw integer of `fmt` nearest to `value`, which may be out of range or infinite."""
    return _clamped(nearest_raw(ratio_or_infinity(value, fmt.bits + 2), fmt), fmt)


def bounded(value: HostValue, fmt: FixedPoint, upward: bool = False) -> int:
    """Returns the raw integer of `value` rounded down or up, and clamped to the range of `fmt`."""
    numerator, denominator = ratio_or_infinity(value, fmt.bits + 2)
    quotient, remainder = divmod(mpz(numerator) << fmt.frac_bits, denominator)
    return _clamped(int(quotient) + (upward and remainder != 0), fmt)


def raw_words(raws: Objects, bits: int) -> Words:
    """Returns raw integers as rows of words, low word first."""
    size = bits // 8

    def check(raw: HostValue) -> None:
        if signed_length(integer(raw)) > bits:
            raise OverflowError(f"{brief(raw)} does not fit {bits} bits with its sign")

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


def word_raws(words: Words) -> list[int]:
    """Returns rows of words as raw integers, in C order.

    Only pickle makes many ints in one call. So each row gets the opcode and the length of a pickled int.
    """
    size = 4 * words.shape[-1]
    rows, step = words.reshape(-1, words.shape[-1]).view(f"V{size}").ravel(), 1 + CACHED_BYTES // size
    records = np.empty(min(step, rows.size), [("opcode", "S1"), ("size", "<i4"), ("row", rows.dtype)])
    records["opcode"], records["size"] = pickle.LONG4, size
    raws: list[int] = []
    for first in range(0, rows.size, step):
        piece = records[: rows.size - first]
        piece["row"] = rows[first : first + step]
        raws += pickle.loads(pickle.MARK + piece.tobytes() + pickle.LIST + pickle.STOP)
    return raws


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    """A ratio that Fraction takes as it is. Fraction's own gcd of two very long numbers takes seconds."""

    numerator: int
    denominator: int


def to_ratio(raw: int, fmt: FixedPoint) -> tuple[int, int]:
    """Returns the value as a numerator and a denominator in lowest terms."""
    zeros = min((raw & -raw).bit_length() - 1, fmt.frac_bits) if raw else fmt.frac_bits
    return raw >> zeros, 1 << fmt.frac_bits - zeros


def to_fraction(raw: int, fmt: FixedPoint) -> Fraction:
    return Fraction(_LowestTerms(*to_ratio(raw, fmt)))  # type: ignore[call-overload, no-any-return]


def to_float(raw: int, fmt: FixedPoint) -> float:
    try:
        return raw / (1 << fmt.frac_bits)  # Python rounds a quotient of ints correctly
    except OverflowError:
        raise OverflowError("it is too large for a float64; numpy.asarray gives exact Fractions") from None


def to_numpy_float(raw: int, fmt: FixedPoint, dtype: np.dtype[Any]) -> HostValue:
    """Returns the nearest value of one of NumPy's float types.

    It is rounded here, to the bits that `dtype` has at this magnitude, so NumPy has nothing left to round. As
    in NumPy, a type that is narrower than float64 overflows to infinity, with a warning.
    """
    info = np.finfo(dtype)
    size = abs(raw).bit_length() - fmt.frac_bits  # the magnitude is below 2**size
    ulp_exponent = max(max(size - 1, info.minexp) - info.nmant, -fmt.frac_bits)
    mantissa = nearest(raw, 1 << ulp_exponent + fmt.frac_bits)
    if abs(mantissa).bit_length() + ulp_exponent > max(info.maxexp, np.finfo(float).maxexp):
        raise OverflowError(f"it is too large for a {dtype}")
    return np.copysign(np.ldexp(dtype.type(mantissa), ulp_exponent), dtype.type(-1 if raw < 0 else 1))


def truncated(raw: int, fmt: FixedPoint) -> int:
    return raw >> fmt.frac_bits if raw >= 0 else -(-raw >> fmt.frac_bits)


def to_numpy_int(raw: int, fmt: FixedPoint, dtype: np.dtype[Any]) -> int:
    """Returns the value without its fraction, as NumPy converts a float, or raises if it does not fit."""
    whole, info = truncated(raw, fmt), np.iinfo(dtype)
    if not info.min <= whole <= info.max:
        raise OverflowError(f"{brief(whole)} does not fit {dtype}; .to_ints() gives Python's ints")
    return whole


def to_mpfr(raw: int, fmt: FixedPoint) -> HostValue:
    # Through text, because arithmetic on an mpfr would round to the precision of the current context.
    return mpfr(f"{raw:x}p-{fmt.frac_bits}", fmt.bits, 16)


def to_text(raw: int, fmt: FixedPoint) -> str:
    """Returns decimal text that reads back as `raw`. A short decimal such as "0.1" comes back as itself."""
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


def to_int(raw: int, fmt: FixedPoint) -> int:
    if raw & (1 << fmt.frac_bits) - 1:
        raise ValueError("it is not a whole number")
    return raw >> fmt.frac_bits


def complex_text(real: str, imag: str) -> str:
    return f"{real}{'' if imag.startswith('-') else '+'}{imag}j"
