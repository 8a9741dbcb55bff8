"""Converts between floats and the values of other libraries, or text, whatever their exponents are."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

import gmpy2
from gmpy2 import mpfr, mpz

from . import _binary, _convert, _values
from ._binary import MAX_EXACT_BITS, MAX_EXPONENT, Floating, Scientific, packed, settled, size_of, unpacked
from ._convert import nearest
from ._marks import Marked
from ._sizes import MAX_BITS
from ._values import HostValue, Integer

MPFR_MAX_EXPONENT = (1 << 30) - 1  # gmpy2's own limit
BEYOND_NUMPY = 1 << 15  # an exponent that none of NumPy's types reaches


@dataclass
class FixedPoint:
    """The format in which one float is a fixed-point number."""

    bits: int
    int_bits: int
    frac_bits: int


def scientific(value: HostValue, bits: int) -> Scientific:
    """Reads a real number exactly. A constant such as pi is evaluated to more than so many bits."""
    if isinstance(value, str | Decimal) and (decimal := _values.decimal(str(value))):
        return Scientific(decimal[0], 1, int(decimal[1]), int(decimal[1]))
    if hasattr(value, "_only_scaled"):  # one of bigfix's own arrays
        mantissa, exponent = value._only_scaled()
    elif scaled := _values.binary(value, bits):
        mantissa, exponent = scaled
    else:
        return Scientific(*_values.ratio(value, bits))
    return Scientific(mantissa, 1, int(exponent))


def rounded(value: HostValue, fmt: Floating) -> int:
    """Returns the raw integer of the float nearest to a value, or raises OverflowError."""
    raw = settled(partial(packed, fmt), scientific(value, fmt.bits), fmt.bits)
    if type(raw) is Marked:
        raise OverflowError(
            f"{_values.brief(value)} has an exponent beyond 2**{MAX_EXPONENT.bit_length() - 1}"
        )
    return int(raw)


def rounded_to_odd(value: HostValue, fmt: Floating) -> int:
    """Returns the raw integer of the value itself, or else of its neighbour whose last bit is set.

    That compares with any shorter float as the value does. An infinity becomes a number out of range.
    """

    def to_odd(mantissa: Integer, exponent: int, denominator: Integer) -> int:
        up = max(0, fmt.bits + denominator.bit_length() - mantissa.bit_length())
        size, rest = divmod(abs(mpz(mantissa)) << up, denominator)
        drop = max(0, size.bit_length() - fmt.bits)
        size = size >> drop | bool(rest or size >> drop << drop != size)
        return int(_binary.packed_in_any_range(fmt, size if mantissa > 0 else -size, exponent - up + drop))

    if _values.is_infinite(value):
        return to_odd(_values.ratio_or_infinity(value, 2)[0], 2 * MAX_EXPONENT, 1)
    return settled(to_odd, scientific(value, fmt.bits), fmt.bits)


def exactly(value: HostValue, bits: int) -> Scientific:
    """Reads a real number as odd integers in lowest terms and a power of two, or raises if those are long."""
    numerator, denominator, twos, fives = scientific(value, bits)
    if not numerator:
        return Scientific(0)
    if abs(fives) * math.log2(5) > MAX_BITS or abs(twos) > MAX_EXPONENT // 2:
        raise ValueError(
            f"{_values.brief(value)} is too long to count exactly; round it first, "
            "with bigfix.array(value, bits=..., floating=True)"
        )
    ratio = gmpy2.mpq(numerator, denominator) * gmpy2.mpq(5) ** fives
    above, below = ratio.numerator.bit_scan1(), ratio.denominator.bit_scan1()
    return Scientific(ratio.numerator >> above, ratio.denominator >> below, twos + above - below)


def as_fixed_point(raw: int, fmt: Floating, least: int | None = None) -> tuple[int, FixedPoint]:
    """Returns a float as a fixed-point number. One under 2**least in size may become another such one."""
    mantissa, exponent = unpacked(raw, fmt)
    exponent = exponent if least is None else max(exponent, least - fmt.frac_bits - 1)
    if abs(exponent) > MAX_EXACT_BITS:
        raise OverflowError(
            f"{to_text(raw, fmt, 6)} would take over {MAX_EXACT_BITS:,} bits; "
            "to_strings and mpmath.mpf take it"
        )
    return int(mantissa << max(0, exponent)), FixedPoint(fmt.bits, 0, max(0, -exponent))


def within_numpy(raw: int, fmt: Floating) -> tuple[int, FixedPoint]:
    """Returns a fixed-point number that NumPy's types round, or fail to hold, as they do the float."""
    mantissa, exponent = unpacked(raw, fmt)
    return as_fixed_point(packed(fmt, mantissa, min(exponent, BEYOND_NUMPY)), fmt, -BEYOND_NUMPY)


def to_float(raw: int, fmt: Floating) -> float:
    mantissa, exponent = unpacked(raw, fmt)
    if abs(exponent := exponent + fmt.frac_bits) < 1000:  # so the scaling is exact
        return math.ldexp(int(mantissa) / (1 << fmt.frac_bits), exponent)
    return _convert.to_float(*within_numpy(raw, fmt))


def to_mpfr(raw: int, fmt: Floating) -> HostValue:
    mantissa, exponent = x = unpacked(raw, fmt)
    if abs(size_of(x)) >= MPFR_MAX_EXPONENT:
        raise OverflowError(f"{to_text(raw, fmt, 6)} is beyond gmpy2's exponents; mpmath.mpf takes it")
    return mpfr(f"{mantissa:x}p{exponent}", fmt.bits, 16, gmpy2.context())


def _nearest_integer(mantissa: Integer, exponent: int, denominator: Integer) -> int:
    exponent = max(exponent, -mantissa.bit_length() - 2)
    return nearest(mantissa << max(0, exponent), denominator << max(0, -exponent))


def decimal_size(raw: int, fmt: Floating) -> int:
    """Returns the decimal exponent of a float that is not zero, or one or two less."""
    with gmpy2.context(precision=128):
        return int(gmpy2.floor((size_of(unpacked(raw, fmt)) - 1) * gmpy2.log10(2) - mpfr(2) ** -30))


def scaled_digits(raw: int, fmt: Floating, places: int) -> str:
    """Returns the digits of the magnitude times 10**places, rounded once."""
    mantissa, exponent = unpacked(abs(raw), fmt)
    bits = 4 * max(0, decimal_size(raw, fmt) + places + 3) if raw else 0
    if bits > MAX_EXACT_BITS:
        raise OverflowError(f"{to_text(raw, fmt, 6)} has too many digits for this format; use 'e' or 'g'")
    return str(mpz(settled(_nearest_integer, Scientific(mantissa, 1, exponent + places, places), bits)))


def significant_digits(raw: int, fmt: Floating, count: int) -> tuple[str, int]:
    """Returns so many leading digits of the magnitude, rounded once, and the exponent of the first."""
    exponent = decimal_size(raw, fmt) if raw else 0
    while len(digits := scaled_digits(raw, fmt, count - 1 - exponent).zfill(count)) > count:
        exponent += 1
    return digits, exponent


def shortest_digits(raw: int, fmt: Floating) -> tuple[str, int]:
    """Returns digits that read back as the magnitude, and the exponent of the first.

    A short decimal such as 0.1 comes back as itself.
    """
    count = max(1, int((fmt.bits - 1) * math.log10(2)))
    while True:
        digits, exponent = significant_digits(raw, fmt, count)
        power = exponent + 1 - count
        read = settled(
            partial(_binary.packed_in_any_range, fmt), Scientific(mpz(digits), 1, power, power), fmt.bits
        )
        if read == abs(raw):
            return digits.rstrip("0") or "0", exponent
        count += 1


def positional(digits: str, exponent: int) -> tuple[str, str]:
    """Returns the digits before and after the point."""
    padded = "0" * -exponent + digits.ljust(exponent + 1, "0")
    return padded[: max(1, exponent + 1)], padded[max(1, exponent + 1) :] or "0"


def to_text(raw: int, fmt: Floating, count: int = 0) -> str:
    """Returns decimal text that reads back as the same float, or else has `count` digits."""
    digits, exponent = significant_digits(raw, fmt, count) if count else shortest_digits(raw, fmt)
    if -4 <= exponent < max(16, len(digits)):
        return "-" * (raw < 0) + ".".join(positional(digits, exponent))
    return f"{'-' * (raw < 0)}{digits[0]}{'.' * bool(digits[1:])}{digits[1:]}e{exponent:+03}"
