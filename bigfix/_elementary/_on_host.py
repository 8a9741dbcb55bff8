"""The elementary functions as the host computes them: by MPFR, with Ziv's iteration around it.

An approximation takes a context of precision p and the exact operands. It returns a mark, or a value whose
error is below 2**(4 - p) times the larger of 1 and its size. So a few rounded steps are good enough.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import gmpy2
from gmpy2 import mpq, mpz

from bigfix._ir._on_host import Direct, Integer
from bigfix._numbers._convert import nearest
from bigfix._numbers._marks import DIVIDED_BY_ZERO, OUTSIDE_DOMAIN, OVERFLOWED, Element, Marked
from bigfix._numbers._types import Format

Context: TypeAlias = Any  # gmpy2's. Its methods round to its own precision, whatever the user's context has.
Real: TypeAlias = Any  # an mpfr, or as a result a Marked
Approximation = Callable[..., Real]
Exactly = Callable[..., Element]  # takes the format, the operands' exponents, and then their raw integers

FIRST_GUARD = 48  # bits
PRODUCTS = 40  # a function takes about as long as so many products


@lru_cache(maxsize=256)
def context_of(precision: int) -> Context:
    return gmpy2.context(precision=precision)


def _rounded(approximate: Approximation, fmt: Format, *operands: object) -> Element:
    """Returns the raw integer nearest to a value that is not a tie."""
    guard = FIRST_GUARD
    while True:
        context = context_of(fmt.bits + guard + 8)
        value = approximate(context, *operands)
        if type(value) is Marked:
            return value
        if gmpy2.is_infinite(value) or gmpy2.get_exp(value) > fmt.int_bits:
            return OVERFLOWED
        # In units of the guard's lowest bit, the value is off by 1/16, and its conversion by under 1.
        raised = mpz(context.mul_2exp(value, fmt.frac_bits + guard)) + (1 << guard - 1)
        if (result := raised - 2 >> guard) == raised + 2 >> guard:
            return result
        guard = 2 * guard + fmt.bits


def exact(raw: Integer, exponent: int) -> Real:
    context = context_of(raw.bit_length() // 64 * 64 + 64)
    return context.mul_2exp(raw, exponent) if exponent >= 0 else context.div_2exp(raw, -exponent)


def _ratio(raw: Integer, exponent: int, denominator: Integer = 1) -> mpq:
    return mpq(raw << max(exponent, 0), denominator << max(-exponent, 0))


def correctly_rounded(approximate: Approximation) -> Exactly:
    return lambda fmt, exponents, *raws: _rounded(approximate, fmt, *map(exact, raws, exponents))


def direct(function: Exactly, fmt: Format, exponents: tuple[int, ...]) -> Direct:
    return Direct(function, (fmt, exponents), PRODUCTS)


def _by_name(name: str) -> Exactly:
    return correctly_rounded(lambda context, *operands: getattr(context, name)(*operands))


def _logarithm(name: str) -> Exactly:
    return correctly_rounded(
        lambda context, x: getattr(context, name)(x) if x > 0 else OUTSIDE_DOMAIN if x else DIVIDED_BY_ZERO
    )


def _inverse(name: str) -> Exactly:
    return correctly_rounded(lambda context, x: getattr(context, name)(x) if -1 <= x <= 1 else OUTSIDE_DOMAIN)


exp, cos, sin, tan, cosh, sinh, tanh = map(_by_name, ("exp", "cos", "sin", "tan", "cosh", "sinh", "tanh"))
log, log2, log10 = map(_logarithm, ("log", "log2", "log10"))
arcsin, arccos, arctan2 = _inverse("asin"), _inverse("acos"), _by_name("atan2")


def rational_power(x: mpq, y: mpq, bits: int) -> mpq | None:
    """Returns x ** y for a positive x, if that is a ratio of integers with at most about `bits` bits."""
    if x == 1:
        return x
    if y.denominator > max(x.numerator, x.denominator).bit_length():
        return None
    (p, p_is_exact), (q, q_is_exact) = (gmpy2.iroot(n, y.denominator) for n in (x.numerator, x.denominator))
    short = abs(y.numerator) * (max(p, q).bit_length() - 1) <= bits
    return mpq(p, q) ** int(y.numerator) if p_is_exact and q_is_exact and short else None


def _approximate_power(context: Context, x: mpq, y: mpq) -> Real:
    """The error of x is magnified |y| times, and that of y |y log x| times, which is under 2**21."""
    wider = context_of(context.precision + int(abs(y)).bit_length() + 32)
    return context.pow(*(wider.div(exact(z.numerator, 0), exact(z.denominator, 0)) for z in (x, y)))


def _power(fmt: Format, x: mpq, y: mpq) -> Element:
    if not x:
        return DIVIDED_BY_ZERO if y < 0 else mpz(not y) << fmt.frac_bits
    if x < 0:
        return OUTSIDE_DOMAIN if y.denominator > 1 else _power(fmt, -x, y) * (-1 if y.numerator & 1 else 1)
    # A tie is a ratio of two such integers, so the iteration never meets one.
    if (ratio := rational_power(x, y, fmt.bits + 1)) is not None:
        return mpz(nearest(ratio.numerator << fmt.frac_bits, ratio.denominator))
    return _rounded(_approximate_power, fmt, x, y)


def exp2(fmt: Format, exponents: tuple[int, ...], x: Integer) -> Element:
    return _power(fmt, mpq(2), _ratio(x, exponents[0]))


def power(fmt: Format, exponents: tuple[int, ...], x: Integer, y: Integer, *denominator: Integer) -> Element:
    """Returns x ** (y / denominator)."""
    return _power(fmt, _ratio(x, exponents[0]), _ratio(y, exponents[1], *denominator))


def power_of_fraction(
    fmt: Format, exponents: tuple[int, ...], x: Integer, y: Integer, over: Integer
) -> Element:
    """Returns (x / over) ** y."""
    return _power(fmt, _ratio(x, exponents[0], over), _ratio(y, exponents[1]))


def root_of_ratio(fmt: Format, exponents: tuple[int, ...], x: Integer, over: Integer) -> Element:
    return _power(fmt, _ratio(x, exponents[0], over), mpq(1, 2))


def _product(of_real: str, of_imaginary: str, sign: int = 1) -> Exactly:
    """Returns the function sign * f(a) * g(b) of a + bi. One factor may be infinite, and the other zero."""

    def approximate(context: Context, a: Real, b: Real) -> Real:
        x, y = getattr(context, of_real)(a), getattr(context, of_imaginary)(b)
        return context.mul(context.mul(x, sign), y) if x and y else exact(0, 0)

    return correctly_rounded(approximate)


def _log_modulus(context: Context, a: Real, b: Real) -> Real:
    return context.log(context.hypot(a, b)) if a or b else DIVIDED_BY_ZERO


def _root(context: Context, a: Real, b: Real) -> tuple[Real, Real]:
    """Returns the principal root, whose parts have the sizes t = sqrt((|z| + |a|) / 2) and |b| / 2t."""
    larger = context.sqrt(context.div_2exp(context.add(context.hypot(a, b), context.abs(a)), 1))
    smaller = context.div_2exp(context.div(context.abs(b), larger or 1), 1)
    real, imag = (smaller, larger) if a < 0 else (larger, smaller)
    return real, context.minus(imag) if b < 0 else imag


# The real and the imaginary part of each function of a + bi.
complex_exp = _product("exp", "cos"), _product("exp", "sin")
complex_sin = _product("sin", "cosh"), _product("cos", "sinh")
complex_cos = _product("cos", "cosh"), _product("sin", "sinh", -1)
complex_log = correctly_rounded(_log_modulus), correctly_rounded(lambda context, a, b: context.atan2(b, a))
complex_sqrt = (
    correctly_rounded(lambda *arguments: _root(*arguments)[0]),
    correctly_rounded(lambda *arguments: _root(*arguments)[1]),
)
