"""The functions of a complex number a + bi, with NumPy's branch cuts. No part of a value is ever a tie."""

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._operands import with_fraction
from bigfix._ops._arithmetic import cast, where
from bigfix._ops._complex_arithmetic import common_format
from bigfix._ops._division import quotient
from bigfix._ops._exact import exact_product, exact_sum
from bigfix._ops._scaled import scaled
from bigfix._ops._sqrt import root
from bigfix._ops._steps import State, chosen, is_negative, is_zero, magnitude, negated_if
from bigfix._tracing._trace import Traced, TracedComplex

from . import _logarithm, _real
from ._exponential import Floating, cosine_and_sine, exponential
from ._goal import Goal, Steps, record
from ._working import Working


def _of_one(steps: Steps, z: TracedComplex) -> TracedComplex:
    fmt = with_fraction("the result", common_format(z))
    return TracedComplex._from_parts(*record(steps, fmt, cast(z.real, fmt), cast(z.imag, fmt), results=2))


def _factor_accuracy(goal: Goal) -> int:
    """A huge factor times a tiny one can fit. The later attempts have the bits to find out."""
    return goal.mantissa_accuracy + (goal.guard if goal.retries else 0) + 3


def _product(goal: Goal, large: Floating, small: Traced, vanishes: Traced | None = None) -> Traced:
    """Of a mantissa below 4 and a cosine or a sine. Where that is exactly 0, the exponent must not count."""
    accuracy, exponent = _factor_accuracy(goal), large.exponent
    if vanishes is not None:
        exponent = where(vanishes, small.trace.constant(0), exponent)
    product = Working.of(accuracy).times(large.mantissa, small)
    return goal.rounded_floating(Floating(product, exponent), accuracy - 3)


def _exp(goal: Goal, a: Traced, b: Traced) -> State:
    large, (cosine, sine) = exponential(a, _factor_accuracy(goal)), cosine_and_sine(b, _factor_accuracy(goal))
    return _product(goal, large, cosine), _product(goal, large, sine, is_zero(b))


def exp(z: TracedComplex) -> TracedComplex:
    return _of_one(_exp, z)


def _sin(goal: Goal, a: Traced, b: Traced) -> State:
    cosine, sine = cosine_and_sine(a, _factor_accuracy(goal))
    cosh, sinh = _real.cosh_and_sinh(b, _factor_accuracy(goal))
    return _product(goal, cosh, sine, is_zero(a)), _product(goal, sinh, cosine)


def sin(z: TracedComplex) -> TracedComplex:
    return _of_one(_sin, z)


def _cos(goal: Goal, a: Traced, b: Traced) -> State:
    cosine, sine = cosine_and_sine(a, _factor_accuracy(goal))
    cosh, sinh = _real.cosh_and_sinh(b, _factor_accuracy(goal))
    minus_sine = Working.of(_factor_accuracy(goal)).minus(a.trace.constant(0), sine)
    return _product(goal, cosh, cosine), _product(goal, sinh, minus_sine, is_zero(a))


def cos(z: TracedComplex) -> TracedComplex:
    return _of_one(_cos, z)


def _norm(a: Traced, b: Traced) -> Traced:
    return exact_sum(exact_product(a, a), exact_product(b, b))


def _log(goal: Goal, a: Traced, b: Traced) -> State:
    twice = _logarithm.logarithm(_real.positive_or_marked(_norm(a, b)), goal.accuracy)
    return goal.rounded(scaled(twice, -1)), goal.rounded(_logarithm.angle(b, a, goal.accuracy))


def log(z: TracedComplex) -> TracedComplex:
    return _of_one(_log, z)


def angle(z: TracedComplex) -> Traced:
    return _real.arctan2(*(cast(part, common_format(z)) for part in (z.imag, z.real)))


def _sqrt(goal: Goal, a: Traced, b: Traced) -> State:
    """The larger part is t = sqrt((|z| + |a|) / 2), and the smaller one |b| / 2t.

    Unless z is 0, t > 2**-(frac_bits / 2 + 1), and |z| needs that many more bits. As t**2 >= |b| / 2, the
    smaller part has no more error from t than t has.
    """
    whole, frac_bits = goal.fmt.int_bits + 2, goal.accuracy + 2
    modulus = root(_norm(a, b), narrowest_format(whole, (frac_bits + goal.fmt.frac_bits // 2) | 1))
    fmt = narrowest_format(whole // 2 + 2, frac_bits)
    larger = root(scaled(exact_sum(modulus, magnitude(a)), -1), fmt)
    smaller = quotient(magnitude(b), scaled(chosen(is_zero(larger), a.trace.constant(1), larger), 1), fmt)
    real, imag = chosen(is_negative(a), smaller, larger), chosen(is_negative(a), larger, smaller)
    return goal.rounded(real), goal.rounded(negated_if(is_negative(b), imag))


def sqrt(z: TracedComplex) -> TracedComplex:
    return _of_one(_sqrt, z)
