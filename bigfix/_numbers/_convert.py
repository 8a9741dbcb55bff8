"""Between host values, raw (scaled) integers and rows of words. Nothing is rounded more than once."""

import math
import numbers
import operator
import pickle
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpfr, mpz
from numpy.typing import NDArray

from ._sizes import signed_length
from ._types import Format
from ._values import (
    Objects,
    Ratio,
    brief,
    each,
    integer,
    objects,
    ratio,
    ratio_or_infinity,
    shaped,
)

Words = NDArray[np.uint32]

CACHED_BYTES = 1 << 17  # numbers pass through bytes objects in pieces that stay in the cache


def nearest(numerator: Any, denominator: Any) -> int:
    """The quotient rounded to nearest, ties to even."""
    quotient, remainder = divmod(mpz(numerator), denominator)
    return int(quotient + (2 * remainder + (quotient & 1) > denominator))


def nearest_raw(value: Ratio, fmt: Format) -> int:
    """Whether it is in the range of `fmt` or not."""
    return nearest(value[0] << fmt.frac_bits, value[1])


def rounded(value: Any, fmt: Format) -> int:
    """The raw integer nearest to `value`."""
    raw = nearest_raw(ratio(value, fmt.bits + 2), fmt)
    if signed_length(raw) > fmt.bits:
        edge = f"2**{fmt.int_bits - 1}"
        raise OverflowError(
            f"{brief(value)} is outside [-{edge}, {edge}), the range of int_bits={fmt.int_bits}; "
            "it needs a larger int_bits"
        )
    return raw


def _clamped(raw: int, fmt: Format) -> int:
    edge = 1 << fmt.bits - 1
    return max(-edge, min(edge - 1, raw))


def saturated(value: Any, fmt: Format) -> int:
    """The raw integer of `fmt` that is nearest to `value`, which may be out of range or infinite."""
    return _clamped(nearest_raw(ratio_or_infinity(value, fmt.bits + 2), fmt), fmt)


def bounded(value: Any, fmt: Format, upward: bool = False) -> int:
    """Like `saturated`, but rounded down or up."""
    numerator, denominator = ratio_or_infinity(value, fmt.bits + 2)
    quotient, remainder = divmod(mpz(numerator) << fmt.frac_bits, denominator)
    return _clamped(int(quotient) + (upward and remainder != 0), fmt)


def raw_words(raws: Objects, bits: int) -> Words:
    """Raw integers as rows of words, low word first."""
    size = bits // 8

    def check(raw: Any) -> None:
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


def value_words(values: Any, bits: int, convert: Callable[[Any], int]) -> Words:
    """Any values as rows of words, through `convert`, which gives the raw integer of one."""
    values = objects(values)
    return raw_words(shaped(each(convert, values), values.shape), bits)


def word_raws(words: Words) -> list[int]:
    """Rows of words as raw integers, in C order.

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
    """Fraction takes these as they are. Its own gcd of two very long numbers takes seconds."""

    numerator: int
    denominator: int


def to_ratio(raw: int, fmt: Format) -> tuple[int, int]:
    """In lowest terms."""
    zeros = min((raw & -raw).bit_length() - 1, fmt.frac_bits) if raw else fmt.frac_bits
    return raw >> zeros, 1 << fmt.frac_bits - zeros


def to_fraction(raw: int, fmt: Format) -> Fraction:
    return Fraction(_LowestTerms(*to_ratio(raw, fmt)))  # type: ignore[call-overload, no-any-return]


def to_float(raw: int, fmt: Format) -> float:
    try:
        return raw / (1 << fmt.frac_bits)  # Python rounds a quotient of ints correctly
    except OverflowError:
        raise OverflowError("it is too large for a float64; numpy.asarray gives exact Fractions") from None


def to_numpy_float(raw: int, fmt: Format, dtype: np.dtype[Any]) -> Any:
    """Rounded here, to the bits that `dtype` has at this size, so that NumPy has nothing left to round.

    As in NumPy, a type that is narrower than float64 overflows to infinity, with a warning.
    """
    info = np.finfo(dtype)
    size = abs(raw).bit_length() - fmt.frac_bits  # the magnitude is below 2**size
    last_place = max(max(size - 1, info.minexp) - info.nmant, -fmt.frac_bits)
    mantissa = nearest(raw, 1 << last_place + fmt.frac_bits)
    if abs(mantissa).bit_length() + last_place > max(info.maxexp, np.finfo(float).maxexp):
        raise OverflowError(f"it is too large for a {dtype}")
    return np.copysign(np.ldexp(dtype.type(mantissa), last_place), dtype.type(-1 if raw < 0 else 1))


def truncated(raw: int, fmt: Format) -> int:
    return raw >> fmt.frac_bits if raw >= 0 else -(-raw >> fmt.frac_bits)


def to_numpy_int(raw: int, fmt: Format, dtype: np.dtype[Any]) -> int:
    """Without its fraction, as NumPy converts a float."""
    whole, info = truncated(raw, fmt), np.iinfo(dtype)
    if not info.min <= whole <= info.max:
        raise OverflowError(f"{brief(whole)} does not fit {dtype}; .to_ints() gives Python's ints")
    return whole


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
