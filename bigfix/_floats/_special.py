"""The functions that only the host computes, for floats and for fixed point. See _functions_on_host.py."""

from collections.abc import Callable
from functools import partial

from gmpy2 import fac, mpz

from bigfix._elementary import _attempt
from bigfix._elementary._on_host import Context, Real, context_of, correctly_rounded, exact
from bigfix._elementary._real import result_format
from bigfix._numbers._binary import packed, size_of
from bigfix._numbers._marks import DIVIDED_BY_ZERO, OUTSIDE_DOMAIN, Element, Marked
from bigfix._numbers._types import BOOL, Float
from bigfix._ops._arithmetic import cast
from bigfix._ops._scaled import resized
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._arithmetic import ratios
from ._functions_on_host import (
    FAR,
    ONE,
    Approximation,
    Estimate,
    approximate_exp,
    approximate_log,
    as_rational,
    by_name,
    rounded,
    split,
    within_reach,
)
from ._on_host import OfRationals
from ._rational import Rational
from ._ziv import record, undecided_if

Operation = Callable[[Term], Traced]


def _size(x: Rational) -> int:
    return size_of(x.terms[0]) if x.sign else 0


def _times(context: Context, estimate: Estimate, factor: Real) -> Estimate:
    return context.mul(estimate[0], factor), estimate[1]


def _log1p(context: Context, x: Rational) -> Estimate:
    return approximate_log(context, x + ONE)


def _expm1(context: Context, x: Rational) -> Estimate:
    return (approximate_exp if x.sign > 0 and _size(x) >= 27 else by_name("expm1", like_x=True))(context, x)


def _cbrt(context: Context, x: Rational) -> Estimate:
    mantissa, size = split(x.terms[0])
    return context.cbrt(context.mul_2exp(mantissa, size % 3)), size // 3


def _arcsinh(context: Context, x: Rational) -> Estimate:
    if _size(x) > FAR:
        return _times(context, approximate_log(context, abs(x + x)), x.sign)
    return by_name("asinh", like_x=True)(context, x)


def _arccosh(context: Context, x: Rational) -> Estimate:
    if not x >= ONE:
        return OUTSIDE_DOMAIN
    return approximate_log(context, x + x) if _size(x) > FAR else by_name("acosh")(context, x)


def _arctanh(context: Context, x: Rational) -> Estimate:
    if (excess := (abs(x) - ONE).sign) >= 0:
        return OUTSIDE_DOMAIN if excess else DIVIDED_BY_ZERO
    return by_name("atanh", like_x=True)(context, x)


def _is_whole(x: Rational) -> bool:
    mantissa, exponent = x.terms[0]
    return bool(not mantissa or mantissa.bit_scan1() + exponent >= 0)


def _gammaln(context: Context, x: Rational) -> Estimate:
    if x.sign <= 0 and _is_whole(x):
        return DIVIDED_BY_ZERO
    if abs(size := _size(x)) <= FAR:
        return context.lgamma(exact(*x.terms[0]))[0], 0
    log = approximate_log(context, abs(x))[0]
    return (context.minus(log), 0) if size < 0 else _times(context, split(x.terms[0]), context.sub(log, 1))


def _gamma(context: Context, x: Rational) -> Estimate:
    if x.sign <= 0 and _is_whole(x):
        return DIVIDED_BY_ZERO
    if -FAR <= _size(x) <= 20:
        return context.gamma(exact(*x.terms[0])), 0
    magnitude = approximate_exp(context, as_rational(_gammaln(context_of(context.precision + 70), x)))
    mantissa, exponent = x.terms[0]
    return _times(context, magnitude, -1 if x.sign < 0 and mantissa >> -exponent & 1 else 1)


def _gamma_of_float(fmt: Float, x: Rational) -> Element:
    """A short factorial may be a tie."""
    mantissa, exponent = x.terms[0]
    if x.sign > 0 and _is_whole(x) and _size(x) <= 20 and (n := mantissa >> -exponent) <= fmt.bits + 8:
        return packed(fmt, fac(n - 1), 0)
    return rounded(_gamma, fmt, x)


def _erf(context: Context, x: Rational) -> Estimate:
    if _size(x) < -FAR:
        return _times(context, split(x.terms[0]), context.div(2, context.sqrt(context.const_pi())))
    return context.erf(within_reach(x.terms[0])), 0


def _erfc(context: Context, x: Rational) -> Estimate:
    """Beyond MPFR's range it takes the asymptotic series, whose error is under its next term."""
    if x.sign <= 0 or _size(x) <= 14:
        return context.erfc(within_reach(x.terms[0])), 0
    wider, value = context_of(context.precision + 32), within_reach(x.terms[0])
    ratio, count = wider.div(-0.5, wider.square(value)), context.precision // 12 + 1
    total = wider.plus(1)
    for k in range(count, 0, -1):
        total = wider.fma(wider.mul(total, 2 * k - 1), ratio, 1)
    return _times(
        context,
        approximate_exp(context, -(x * x)),
        wider.div(total, wider.mul(value, wider.sqrt(wider.const_pi()))),
    )


def _in_fixed_point(approximate: Approximation, context: Context, x: Real) -> Real:
    mantissa, exponent = x.as_mantissa_exp()
    found = approximate(context_of(context.precision + 8), Rational([(mpz(mantissa), int(exponent))]))
    return found if type(found) is Marked else within_reach(as_rational(found).terms[0])


def _left_to_host(attempt: _attempt.ZivAttempt, x: Traced) -> Traced:
    return resized(undecided_if(x.trace.constant(True, BOOL), x.trace.constant(0)), attempt.fmt)


def _operation(name: str, approximate: Approximation, of_float: OfRationals | None = None) -> Operation:
    for_floats = of_float or partial(rounded, approximate)
    for_fixed = correctly_rounded(partial(_in_fixed_point, approximate))

    def operation(x: Term) -> Traced:
        if isinstance(x, Traced) and x.type.floating:
            return record(None, [for_floats], *ratios(x))[0]
        fmt, x.trace.retries_on_host = result_format(name, x), True
        return _attempt.record(_left_to_host, [for_fixed], fmt, cast(x, fmt))[0]

    operation.__name__ = name
    return operation


log1p: Operation = _operation("log1p", _log1p)
expm1: Operation = _operation("expm1", _expm1)
cbrt: Operation = _operation("cbrt", _cbrt)
arcsinh: Operation = _operation("arcsinh", _arcsinh)
arccosh: Operation = _operation("arccosh", _arccosh)
arctanh: Operation = _operation("arctanh", _arctanh)
gamma: Operation = _operation("gamma", _gamma, _gamma_of_float)
gammaln: Operation = _operation("gammaln", _gammaln)
erf: Operation = _operation("erf", _erf)
erfc: Operation = _operation("erfc", _erfc)
