"""The elementary functions of floats as the host computes them: by MPFR, with Ziv's iteration around it.

gmpy2 keeps exponents under 2**30, so an estimate here is an mpfr with an exponent of its own. An
approximation takes a context of precision p and the exact operands. It returns a mark, or an estimate whose
relative error is under 2**(5 - p).
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from gmpy2 import mpq, mpz

from bigfix._elementary._on_host import FIRST_GUARD, Context, Real, context_of, exact, rational_power
from bigfix._numbers._binary import (
    MAX_EXPONENT,
    Scaled,
    packed,
    packed_in_any_range,
    size_of,
    with_odd_mantissa,
)
from bigfix._numbers._marks import DIVIDED_BY_ZERO, OUTSIDE_DOMAIN, Element, Marked
from bigfix._numbers._types import Float

from ._on_host import OfRationals
from ._rational import Rational

Estimate: TypeAlias = Any  # an mpfr and an exponent, or a Marked
Approximation = Callable[..., Estimate]

FAR = 1 << 27  # bits; no precision here tells a number so much smaller than another from zero
MAX_ANGLE_EXPONENT = 1 << 20  # the argument of a sine is under 2**this, or gets a mark
MAX_GUARD = 1 << 22  # a result that so many more bits cannot round gets a mark
ONE = Rational([(mpz(1), 0)])


def rounded(approximate: Approximation, fmt: Float, *operands: Rational) -> Element:
    guard = FIRST_GUARD
    while guard < MAX_GUARD:
        found = approximate(context := context_of(fmt.bits + guard), *operands)
        if type(found) is Marked:
            return found
        if not found[0]:
            return mpz(0)
        mantissa, exponent = found[0].as_mantissa_exp()
        exponent, error = int(exponent) + found[1], (abs(mantissa) >> context.precision - 6) + 1
        low, high = (packed_in_any_range(fmt, mantissa + step, exponent) for step in (-error, error))
        if low == high:
            return packed(fmt, mantissa, exponent)
        guard = 2 * guard + fmt.bits
    return OUTSIDE_DOMAIN


def _function(approximate: Approximation) -> OfRationals:
    return partial(rounded, approximate)


def split(x: Scaled) -> tuple[Real, int]:
    """Returns x as an mpfr that is 0 or in [1/2, 1) in size, and an exponent."""
    return exact(x[0], -x[0].bit_length()), size_of(x) if x[0] else 0


def within_reach(x: Scaled) -> Real:
    """Returns x, or for one that is very small or very large, a less extreme such number."""
    size = size_of(x)
    return exact(x[0], x[1] + max(-FAR, min(size, FAR)) - size)


def approximate_exp(context: Context, x: Rational) -> Estimate:
    value = x.estimate(context.precision + 64)
    if not value[0] or size_of(value) < 27:
        return context.exp(within_reach(value)), 0
    if size_of(value) > 62:
        return context.plus(1.5), x.sign << 63  # which is as far out of range as matters
    wider = context_of(context.precision + 70)
    count = int(mpz(wider.div(exact(*value), wider.const_log2())))
    return context.exp(wider.sub(exact(*value), wider.mul(wider.const_log2(), count))), count


def by_name(name: str, like_x: bool = False) -> Approximation:
    """Returns one of MPFR's functions. One that is `like_x` is x + O(x**2) near zero."""

    def approximate(context: Context, x: Rational) -> Estimate:
        value = x.estimate(context.precision) if x.denominator > 1 or len(x.terms) != 1 else x.terms[0]
        size = size_of(value) if value[0] else 0
        if like_x and size < -FAR:
            return context.plus((parts := split(value))[0]), parts[1]
        if name in ("sinh", "cosh") and size >= 27:
            large = approximate_exp(context, abs(x))
            sign = x.sign if like_x else 1
            return context.mul(large[0], sign), large[1] - 1
        if name in ("sin", "cos", "tan") and size > MAX_ANGLE_EXPONENT:
            return OUTSIDE_DOMAIN
        if name in ("asin", "acos") and not abs(x) <= ONE:
            return OUTSIDE_DOMAIN
        return getattr(context, name)(within_reach(value)), 0

    return approximate


_sin, _tan, _sinh, _tanh, _asin, _atan, _log1p = (
    by_name(name, like_x=True) for name in ("sin", "tan", "sinh", "tanh", "asin", "atan", "log1p")
)
_cos, _cosh, _acos = map(by_name, ("cos", "cosh", "acos"))


def approximate_log(context: Context, x: Rational) -> Estimate:
    if (sign := x.sign) <= 0:
        return OUTSIDE_DOMAIN if sign else DIVIDED_BY_ZERO
    mantissa, size = split(x.estimate(context.precision))
    if size in (0, 1):  # near 1, where the logarithm is small
        return _log1p(context, x - ONE)
    return context.fma(context.const_log2(), size, context.log(mantissa)), 0


def _log_to_base(base: int, context: Context, x: Rational) -> Estimate:
    """An exact result is an integer, which may be a tie. `_integer_log` finds those."""
    found = approximate_log(context, x)
    return found if type(found) is Marked else (context.div(found[0], context.log(base)), found[1])


def _odd_parts(x: Rational) -> tuple[mpq, int]:
    """Returns an operand that is not zero as a ratio of odd integers, and an exponent."""
    ((mantissa, exponent),) = map(with_odd_mantissa, x.terms)
    return mpq(mantissa, x.denominator), exponent


def _integer_log(base: int, fmt: Float, x: Rational) -> Element:
    if x.sign > 0:
        odd, count = _odd_parts(x)
        if odd == 1 if base == 2 else 0 <= count <= fmt.bits and odd == 5**count:
            return packed(fmt, mpz(count), 0)
    return rounded(partial(_log_to_base, base), fmt, x)


def _atan2(context: Context, y: Rational, x: Rational) -> Estimate:
    (up, above), (across, below) = (split(z.estimate(context.precision)) for z in (y, x))
    if above - below < -FAR and across > 0:
        return context.div(up, across), above - below
    (mantissa, exponent), gap = up.as_mantissa_exp(), max(-FAR, min(above - below, FAR))
    return context.atan2(exact(mantissa, int(exponent) + gap), across), 0


def as_rational(estimate: Estimate) -> Rational:
    mantissa, exponent = estimate[0].as_mantissa_exp()
    return Rational([(mantissa, int(exponent) + estimate[1])])


def _power(context: Context, x: Rational, y: Rational) -> Estimate:
    """Unless it overflows, y log x is under 2**62, so 70 more bits of the logarithm are enough."""
    return approximate_exp(context, y * as_rational(approximate_log(context_of(context.precision + 70), x)))


def power(fmt: Float, x: Rational, y: Rational) -> Element:
    if not x.sign or not y.sign:
        return DIVIDED_BY_ZERO if y.sign < 0 else packed(fmt, mpz(not y.sign), 0)
    (base, twos), (odd, scale) = _odd_parts(x), _odd_parts(y)
    if base < 0:
        is_whole = scale >= 0 and odd.denominator == 1
        return power(fmt, -x, y) * (1 if scale else -1) if is_whole else OUTSIDE_DOMAIN
    # A tie is a power of two times a short integer, so the iteration never meets one.
    if abs(scale) <= MAX_EXPONENT.bit_length():
        exponent = odd * mpq(2) ** scale
        found = rational_power(base, exponent, fmt.bits + 1) if (twos * exponent).denominator == 1 else None
        if found is not None:
            return packed(fmt, found.numerator, int(twos * exponent), found.denominator)
    return rounded(_power, fmt, x, y)


def exp2(fmt: Float, x: Rational) -> Element:
    return power(fmt, Rational([(mpz(2), 0)]), x)


exp, sin, cos, tan, sinh, cosh, tanh = map(
    _function, (approximate_exp, _sin, _cos, _tan, _sinh, _cosh, _tanh)
)
arcsin, arccos, arctan = map(_function, (_asin, _acos, _atan))
arctan2, log = _function(_atan2), _function(approximate_log)
log2, log10 = partial(_integer_log, 2), partial(_integer_log, 10)


def _product(of_real: Approximation, of_imaginary: Approximation, sign: int = 1) -> OfRationals:
    """Returns the function sign * f(a) * g(b) of a + bi. One factor may be marked, and the other zero."""

    def approximate(context: Context, a: Rational, b: Rational) -> Estimate:
        factors = of_real(context, a), of_imaginary(context, b)
        if zeros := [x for x in factors if type(x) is not Marked and not x[0]]:
            return zeros[0]
        if marks := [x for x in factors if type(x) is Marked]:
            return sum(marks)
        (x, p), (y, q) = factors
        return context.mul(context.mul(x, sign), y), p + q

    return _function(approximate)


def _log_modulus(context: Context, a: Rational, b: Rational) -> Estimate:
    found = approximate_log(context, a * a + b * b)
    return found if type(found) is Marked else (found[0], found[1] - 1)


def _square_root(context: Context, x: Rational) -> Estimate:
    mantissa, size = split(x.estimate(context.precision))
    return context.sqrt(context.mul_2exp(mantissa, size % 2)), size // 2


def _root(part: int, context: Context, a: Rational, b: Rational) -> Estimate:
    """Returns a part of the principal root. Their sizes are t = sqrt((|z| + |a|) / 2) and |b| / 2t."""
    twice = as_rational(_square_root(context, a * a + b * b)) + abs(a)
    value, exponent = _square_root(context, twice * Rational([(mpz(1), -1)]))
    if part == (a.sign >= 0):
        mantissa, size = split(abs(b).terms[0])
        value, exponent = context.div(mantissa, value or 1), size - exponent - 1
    return context.minus(value) if part and b.sign < 0 else value, exponent


# The real and the imaginary part of each function of a + bi.
complex_exp = _product(approximate_exp, _cos), _product(approximate_exp, _sin)
complex_sin = _product(_sin, _cosh), _product(_cos, _sinh)
complex_cos = _product(_cos, _cosh), _product(_sin, _sinh, -1)
complex_log = _function(_log_modulus), _function(lambda context, a, b: _atan2(context, b, a))
complex_sqrt = _function(partial(_root, 0)), _function(partial(_root, 1))
