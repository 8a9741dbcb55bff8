"""Exact rational arithmetic on the host, in time and memory that do not grow with the exponents."""

from dataclasses import dataclass

from gmpy2 import isqrt, mpz

from bigfix._numbers._binary import Scaled, clusters, packed, sign_of_sum, size_of, sticky_sum, times
from bigfix._numbers._marks import DIVIDED_BY_ZERO, Element
from bigfix._numbers._types import Float
from bigfix._numbers._values import Integer

GUARD = 64  # bits by which an estimate is more precise than the result


@dataclass(frozen=True, slots=True)
class Rational:
    """A sum of terms over a positive integer. Terms of very different sizes stay apart."""

    terms: list[Scaled]
    denominator: Integer = 1

    @property
    def sign(self) -> int:
        return sign_of_sum(*self.terms)

    def _scaled(self, factor: Integer) -> list[Scaled]:
        return [(mantissa * factor, exponent) for mantissa, exponent in self.terms]

    def numerators(self, other: "Rational") -> tuple["Rational", "Rational"]:
        """Returns the numerators of both values over their common denominator."""
        return Rational(self._scaled(other.denominator)), Rational(other._scaled(self.denominator))

    def __add__(self, other: "Rational") -> "Rational":
        x, y = self.numerators(other)
        return Rational(x.terms + y.terms, self.denominator * other.denominator)

    def __neg__(self) -> "Rational":
        return Rational(self._scaled(-1), self.denominator)

    def __sub__(self, other: "Rational") -> "Rational":
        return self + -other

    def __mul__(self, other: "Rational") -> "Rational":
        terms = clusters([times(x, y) for x in self.terms for y in other.terms], 0)
        return Rational(terms, self.denominator * other.denominator)

    def __abs__(self) -> "Rational":
        return -self if self.sign < 0 else self

    def __le__(self, other: "Rational") -> bool:
        return (self - other).sign <= 0

    def estimate(self, bits: int) -> Scaled:
        """Returns the value with a relative error of under 2**-bits."""
        mantissa, exponent = sticky_sum(self.terms, bits)
        up = max(0, bits + 2 + self.denominator.bit_length() - mantissa.bit_length())
        return (mantissa << up) // self.denominator, exponent - up

    def rounded(self, fmt: Float) -> Element:
        bits = fmt.bits + 2 + self.denominator.bit_length()  # of a tie times the denominator
        return packed(fmt, *sticky_sum(self.terms, bits), mpz(self.denominator))

    def over(self, other: "Rational", fmt: Float) -> Element:
        """Returns the quotient of the two values, rounded once."""
        if not (sign := other.sign):
            return DIVIDED_BY_ZERO
        bits = fmt.bits + GUARD
        (a, above), (b, below) = self.estimate(bits), other.estimate(bits)
        near = _shortened(Rational([(a * sign, above - below)], abs(b)).estimate(bits), fmt)
        return _beside(near, (self - Rational([near]) * other).sign * sign, fmt)

    def root(self, fmt: Float) -> Element:
        """Returns the square root of a value that is not negative, rounded once."""
        mantissa, exponent = self.estimate(2 * (fmt.bits + GUARD))
        near = _shortened((isqrt(mantissa << exponent % 2), exponent // 2), fmt)
        return _beside(near, (self - Rational([times(near, near)])).sign, fmt)


def _shortened(estimate: Scaled, fmt: Float) -> Scaled:
    """Rounds a long estimate to 4 bits more than `fmt`. No tie lies between that and the exact value."""
    drop = max(1, size_of(estimate) - estimate[1] - fmt.bits - 4)
    return (estimate[0] >> drop - 1) + 1 >> 1, estimate[1] + drop


def _beside(near: Scaled, side: int, fmt: Float) -> Element:
    return packed(fmt, 4 * near[0] + side, near[1] - 2)
