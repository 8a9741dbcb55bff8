"""The algebraic operations on floats, as the host computes them. Each returns a raw integer or a mark."""

from collections.abc import Callable
from itertools import islice

from gmpy2 import isqrt_rem, mpz, powmod

from bigfix._ir._on_host import Direct
from bigfix._numbers._binary import NEAR_BITS, Scientific, packed, settled, size_of, sticky_sum, unpacked
from bigfix._numbers._convert import nearest
from bigfix._numbers._marks import DIVIDED_BY_ZERO, OUTSIDE_DOMAIN, Element
from bigfix._numbers._types import Float
from bigfix._numbers._values import Integer
from bigfix._ops._closeness import complex_within
from bigfix._ops._float_conversion import Ratio

from ._rational import Rational

OfRationals = Callable[..., Element]  # takes the type of the result, and a Rational for each operand
Types = tuple[tuple[Float, ...], ...]  # of each operand's numerator, and of any denominator


def add(fmt: Float, first: Float, second: Float, sign: int, a: Integer, b: Integer) -> Element:
    (x, p), (y, q) = unpacked(a, first), unpacked(b * sign, second)
    if abs(p - q) > NEAR_BITS:
        return packed(fmt, *sticky_sum([(x, p), (y, q)], fmt.bits + 2))
    return packed(fmt, (x << p - q) + y, q) if p > q else packed(fmt, x + (y << q - p), p)


def multiply(fmt: Float, first: Float, second: Float, a: Integer, b: Integer) -> Element:
    (x, p), (y, q) = unpacked(a, first), unpacked(b, second)
    return packed(fmt, x * y, p + q)


def divide(fmt: Float, first: Float, second: Float, a: Integer, b: Integer) -> Element:
    (x, p), (y, q) = unpacked(a, first), unpacked(b, second)
    return packed(fmt, -x if y < 0 else x, p - q, abs(y)) if y else DIVIDED_BY_ZERO


def sqrt(fmt: Float, a: Integer) -> Element:
    if a < 0:
        return OUTSIDE_DOMAIN
    mantissa, exponent = unpacked(a, fmt)
    up = fmt.frac_bits + 4 + exponent % 2
    root, rest = isqrt_rem(mantissa << up)
    return packed(fmt, 2 * root + (rest != 0), (exponent - up) // 2 - 1)


def _rational(types: tuple[Float, ...], raws: list[Integer]) -> Rational:
    numerator, *below = map(unpacked, raws, types)
    return Rational([numerator], below[0][0] >> -below[0][1] if below else 1)


def _of_raws(function: OfRationals, fmt: Float, types: Types, *raws: Integer) -> Element:
    rest = iter(raws)
    return function(fmt, *[_rational(own, list(islice(rest, len(own)))) for own in types])


def direct(function: OfRationals, fmt: Float, operands: tuple[Ratio, ...], products: float) -> Direct:
    types = tuple(tuple(x.type for x in ratio.floats) for ratio in operands)
    return Direct(_of_raws, (function, fmt, types), products)


def hypot(fmt: Float, x: Rational, y: Rational) -> Element:
    return (x * x + y * y).root(fmt)


def real_of_product(fmt: Float, a: Rational, b: Rational, c: Rational, d: Rational) -> Element:
    return (a * c - b * d).rounded(fmt)


def imag_of_product(fmt: Float, a: Rational, b: Rational, c: Rational, d: Rational) -> Element:
    return (a * d + b * c).rounded(fmt)


def real_of_quotient(fmt: Float, a: Rational, b: Rational, c: Rational, d: Rational) -> Element:
    return (a * c + b * d).over(c * c + d * d, fmt)


def imag_of_quotient(fmt: Float, a: Rational, b: Rational, c: Rational, d: Rational) -> Element:
    return (b * c - a * d).over(c * c + d * d, fmt)


def remainder(fmt: Float, x: Rational, y: Rational) -> Element:
    """Returns x - y * floor(x / y). A large power of two in x is reduced by a modular power."""
    ((a, p),), ((b, q),) = (z.terms for z in x.numerators(y))
    if not b:
        return DIVIDED_BY_ZERO
    if not a or size_of((a, p)) < size_of((b, q)):
        return (x + y if a * b < 0 else x).rounded(fmt)
    rest = a * powmod(2, p - q, abs(b)) % b if p > q else a % (b << q - p)
    return Rational([(rest, min(p, q))], x.denominator * y.denominator).rounded(fmt)


def floor_divide(fmt: Float, x: Rational, y: Rational) -> Element:
    """Returns floor(x / y), rounded once.

    A quotient far longer than the operands and `fmt` together is a tie or over 1 away from any. So it rounds
    as its floor does.
    """
    ((a, p),), ((b, q),) = (z.terms for z in x.numerators(y))
    if not b or p - q > 2 * (b.bit_length() + fmt.bits + 2):
        return x.over(y, fmt)
    return packed(fmt, (a << max(0, p - q)) // (b << min(max(0, q - p), a.bit_length() + 1)), 0)


def to_decimals(fmt: Float, x: Rational, decimals: Rational) -> Element:
    """Returns the float nearest to the multiple of 10**-decimals that is nearest to x."""
    ((mantissa, exponent),), ((count, scale),) = x.terms, decimals.terms
    places = int(count >> -scale)
    size = (
        size_of((mantissa, exponent)) + places * 3321928094887362347870319 // 10**24
    )  # that of x * 10**places
    if size > fmt.bits + 4 or size < -4:
        return packed(fmt, mantissa * (size > 0), exponent)

    def whole(numerator: Integer, twos: int, denominator: Integer) -> int:
        return nearest(numerator << max(0, twos), denominator << max(0, -twos))

    multiple = settled(whole, Scientific(mantissa, 1, exponent + places, places), fmt.bits + 8)
    return settled(lambda *z: packed(fmt, *z), Scientific(mpz(multiple), 1, -places, -places), fmt.bits)


def isclose(fmt: Float, x: Rational, y: Rational, rtol: Rational, atol: Rational) -> Element:
    return mpz(abs(x - y) <= atol + rtol * abs(y))


def complex_isclose(fmt: Float, *operands: Rational) -> Element:
    return mpz(complex_within(Rational([]), *operands))
