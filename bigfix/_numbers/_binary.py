"""Exact arithmetic on the host with binary exponents of any size, and the raw integers of floats.

A float's raw integer has a header of 64 bits above its fraction. The header is the exponent plus BIAS, and
the leading 1 is not stored. A negative number has the negated raw integer, and zero has 0. So raw integers
are in the order of their values. The fraction fills whole words, and its bits below the precision are zero.
"""

from collections.abc import Callable, Iterable
from functools import partial
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeVar

from gmpy2 import bit_scan1, mpz, t_divmod_2exp

from ._marks import OVERFLOWED, Element
from ._values import Integer

HEADER_BITS, BIAS = 64, 1 << 62
MAX_EXPONENT = 1 << 60  # a float's magnitude lies in [2**-MAX_EXPONENT, 2**(MAX_EXPONENT + 1))
MAX_EXACT_BITS = 1 << 26  # the longest integer that a float is converted to or from
NEAR_BITS = 1 << 14  # terms whose exponents differ by less are added as one integer

T = TypeVar("T")
Scaled = tuple[Integer, int]  # a mantissa and an exponent, which stand for mantissa * 2**exponent


class Floating(Protocol):
    """The sizes of a floating-point type. `Float` has them, and is built on this module."""

    bits: int
    frac_bits: int
    bias: int  # a header less this is the exponent of the mantissa as an integer
    ones: tuple[Integer, Integer]  # the mantissas of 1 and -1


class Scientific(NamedTuple):
    """The number numerator / denominator * 2**twos * 5**fives. The denominator is positive."""

    numerator: Integer
    denominator: Integer = 1
    twos: int = 0
    fives: int = 0


def unpacked(raw: Integer, fmt: Floating) -> Scaled:
    if not raw:
        return mpz(0), 0
    header, fraction = t_divmod_2exp(raw, fmt.frac_bits)
    return fraction + fmt.ones[raw < 0], abs(int(header)) - fmt.bias


def packed(
    fmt: Floating, mantissa: Integer, exponent: int, denominator: Integer = 1, checks: bool = True
) -> Element:
    """Returns the raw integer nearest to mantissa / denominator * 2**exponent.

    If it `checks` the range, it returns the mark of an overflow for a number beyond that.
    """
    if not mantissa:
        return mpz(0)
    size, bits = abs(mantissa), fmt.bits
    if denominator != 1:  # a quotient with two bits more, and a last one that says whether it is inexact
        up = max(0, bits + 2 + denominator.bit_length() - size.bit_length())
        size, rest = divmod(mpz(size) << up, denominator)
        size, exponent = 2 * size + (rest != 0), exponent - up - 1
    length = size.bit_length()
    if (drop := length - bits) > 0:
        halves = (size >> drop - 1) + 1
        size = (halves >> 1 & -2 if bit_scan1(size) == drop - 1 else halves >> 1) << fmt.frac_bits + 1 - bits
    else:
        size <<= fmt.frac_bits + 1 - length
    exponent += length - 1
    if not -MAX_EXPONENT <= exponent < MAX_EXPONENT:
        if checks and abs(exponent + (size >> fmt.frac_bits + 1)) > MAX_EXPONENT:
            return OVERFLOWED
        exponent = max(1 - BIAS, min(exponent, BIAS - 2))
    raw = (exponent + BIAS - 1) * fmt.ones[0] + size  # the leading 1, or a carry above it, adds to the header
    return -raw if mantissa < 0 else raw


packed_in_any_range = partial(packed, checks=False)


def size_of(x: Scaled) -> int:
    """Returns the least s with |x| < 2**s, for an x that is not zero."""
    return int(x[0].bit_length()) + x[1]


def with_odd_mantissa(x: Scaled) -> Scaled:
    """Returns the same number, which is not zero, with its factors of two in the exponent."""
    twos = bit_scan1(x[0])
    return x[0] >> twos, x[1] + twos


def times(x: Scaled, y: Scaled, factor: int = 1) -> Scaled:
    return x[0] * y[0] * factor, x[1] + y[1]


def _joined(terms: list[Scaled]) -> Scaled:
    lowest = min(map(itemgetter(1), terms))
    return sum([mantissa << exponent - lowest for mantissa, exponent in terms]), lowest


def clusters(terms: Iterable[Scaled], gap: int) -> list[Scaled]:
    """Returns terms with the same exact sum, largest first, of which none is zero.

    All the terms after one come to less than 2**-gap of its lowest bit.
    """
    terms = [term for term in terms if term[0]]
    exponents = list(map(itemgetter(1), terms))
    if terms and max(exponents) - min(exponents) < NEAR_BITS:
        terms = [_joined(terms)]
    groups: list[list[Scaled]] = []
    floor, gap = 0, gap + len(terms).bit_length()
    for term in sorted(terms, key=size_of, reverse=True):
        if not groups or size_of(term) < floor - gap:
            groups.append([])
            floor = term[1]
        groups[-1].append(term)
        floor = min(floor, term[1])
    return [total for total in map(_joined, groups) if total[0]]


def sticky_sum(terms: Iterable[Scaled], bits: int) -> Scaled:
    """Returns the sum of terms, or one that compares with any number of so many bits as the sum does."""
    found = clusters(terms, bits + 2)
    if len(found) < 2:
        return found[0] if found else (mpz(0), 0)
    (mantissa, exponent), (rest, _) = found[:2]
    return (mantissa << bits + 2) + (1 if rest > 0 else -1), exponent - bits - 2


def sign_of_sum(*terms: Scaled) -> int:
    total = sticky_sum(terms, 0)[0]
    return int(total > 0) - int(total < 0)


def _power_of_five(count: int, bits: int) -> tuple[Integer, Integer, int]:
    """Returns bounds below and above 5**count as two mantissas of so many bits, and their exponent."""
    low, high, exponent = mpz(1), mpz(1), 0
    for digit in f"{count:b}":
        factor = 5 if digit == "1" else 1
        low, high = low * low * factor, high * high * factor
        drop = max(0, high.bit_length() - bits)
        low, high, exponent = low >> drop, -(-high >> drop), 2 * exponent + drop
    return low, high, exponent


def settled(rounding: Callable[[Integer, int, Integer], T], x: Scientific, bits: int) -> T:
    """Returns `rounding(mantissa, exponent, denominator)` of x, for a rounding to about so many bits.

    It takes bounds on the power of five until both round alike, so a huge power costs no more than a small
    one.
    """
    if not x.fives:
        return rounding(x.numerator, x.twos, x.denominator)
    bits += abs(x.fives).bit_length() + 64
    while True:
        *bounds, exponent = _power_of_five(abs(x.fives), bits)
        results = [
            rounding(x.numerator * power, x.twos + exponent, x.denominator)
            if x.fives > 0
            else rounding(x.numerator, x.twos - exponent, x.denominator * power)
            for power in set(bounds)
        ]
        if results[0] is results[-1] or (type(results[0]) is type(results[-1]) and results[0] == results[-1]):
            return results[0]
        bits *= 2
