"""The elementary functions of a complex number a + bi, with NumPy's branch cuts.

Each part of a result is correctly rounded. As in _real.py, a private function approximates the value for one
attempt of Ziv's iteration, and the public one records it. No part is ever an exact tie, so the iteration
ends.
"""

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

from . import _logarithm, _on_host, _real
from ._attempt import Steps, ZivAttempt, record
from ._exponential import Floating, cosine_and_sine, exponential
from ._on_host import Exactly
from ._working import Working


def _record_unary(steps: Steps, on_host: tuple[Exactly, Exactly], z: TracedComplex) -> TracedComplex:
    """Records `steps` on the two parts of z as a Ziv step, whose two results have the format of z."""
    fmt = with_fraction("the result", common_format(z))
    return TracedComplex._from_parts(*record(steps, on_host, fmt, cast(z.real, fmt), cast(z.imag, fmt)))


def _factor_accuracy(attempt: ZivAttempt) -> int:
    """Returns the accuracy for the two factors of `_product`.

    A huge exponential times a tiny sine can fit the format. Retries add the bits that are needed to find out.
    """
    return attempt.mantissa_accuracy + (attempt.guard if attempt.retries else 0) + 3


def _product(attempt: ZivAttempt, large: Floating, small: Traced, vanishes: Traced | None = None) -> Traced:
    """Rounds `large`, whose mantissa is below 4, times `small`, which is a cosine or a sine.

    `vanishes` says where `small` is exactly 0. A huge exponent would leave that product undecided for ever,
    so it is dropped there.
    """
    accuracy, exponent = _factor_accuracy(attempt), large.exponent
    if vanishes is not None:
        exponent = where(vanishes, small.trace.constant(0), exponent)
    product = Working.of(accuracy).times(large.mantissa, small)
    return attempt.rounded_floating(Floating(product, exponent), accuracy - 3)


def _exp(attempt: ZivAttempt, a: Traced, b: Traced) -> State:
    large, (cosine, sine) = (
        exponential(a, _factor_accuracy(attempt)),
        cosine_and_sine(b, _factor_accuracy(attempt)),
    )
    return _product(attempt, large, cosine), _product(attempt, large, sine, is_zero(b))


def exp(z: TracedComplex) -> TracedComplex:
    return _record_unary(_exp, _on_host.complex_exp, z)


def _sin(attempt: ZivAttempt, a: Traced, b: Traced) -> State:
    cosine, sine = cosine_and_sine(a, _factor_accuracy(attempt))
    cosh, sinh = _real.cosh_and_sinh(b, _factor_accuracy(attempt))
    return _product(attempt, cosh, sine, is_zero(a)), _product(attempt, sinh, cosine)


def sin(z: TracedComplex) -> TracedComplex:
    return _record_unary(_sin, _on_host.complex_sin, z)


def _cos(attempt: ZivAttempt, a: Traced, b: Traced) -> State:
    cosine, sine = cosine_and_sine(a, _factor_accuracy(attempt))
    cosh, sinh = _real.cosh_and_sinh(b, _factor_accuracy(attempt))
    minus_sine = Working.of(_factor_accuracy(attempt)).minus(a.trace.constant(0), sine)
    return _product(attempt, cosh, cosine), _product(attempt, sinh, minus_sine, is_zero(a))


def cos(z: TracedComplex) -> TracedComplex:
    return _record_unary(_cos, _on_host.complex_cos, z)


def _norm(a: Traced, b: Traced) -> Traced:
    """Returns a**2 + b**2 exactly."""
    return exact_sum(exact_product(a, a), exact_product(b, b))


def _log(attempt: ZivAttempt, a: Traced, b: Traced) -> State:
    twice = _logarithm.logarithm(_real.positive_or_marked(_norm(a, b)), attempt.accuracy)
    return attempt.rounded(scaled(twice, -1)), attempt.rounded(_logarithm.angle(b, a, attempt.accuracy))


def log(z: TracedComplex) -> TracedComplex:
    return _record_unary(_log, _on_host.complex_log, z)


def angle(z: TracedComplex) -> Traced:
    return _real.arctan2(*(cast(part, common_format(z)) for part in (z.imag, z.real)))


def _sqrt(attempt: ZivAttempt, a: Traced, b: Traced) -> State:
    """Computes the principal root, whose larger part is t = sqrt((|z| + |a|) / 2) and smaller part |b| / 2t.

    Unless z is 0, t > 2**-(frac_bits / 2 + 1), so |z| needs that many more bits. As t**2 >= |b| / 2, the
    error of t is not magnified in the smaller part.
    """
    whole, frac_bits = attempt.fmt.int_bits + 2, attempt.accuracy + 2
    modulus = root(_norm(a, b), narrowest_format(whole, (frac_bits + attempt.fmt.frac_bits // 2) | 1))
    fmt = narrowest_format(whole // 2 + 2, frac_bits)
    larger = root(scaled(exact_sum(modulus, magnitude(a)), -1), fmt)
    smaller = quotient(magnitude(b), scaled(chosen(is_zero(larger), a.trace.constant(1), larger), 1), fmt)
    real, imag = chosen(is_negative(a), smaller, larger), chosen(is_negative(a), larger, smaller)
    return attempt.rounded(real), attempt.rounded(negated_if(is_negative(b), imag))


def sqrt(z: TracedComplex) -> TracedComplex:
    return _record_unary(_sqrt, _on_host.complex_sqrt, z)
