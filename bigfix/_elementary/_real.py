"""The correctly rounded elementary functions of real numbers.

Each comes as a pair. The private function, such as `_exp`, takes a ZivAttempt: it approximates the value to
the accuracy that the attempt asks for, and has the attempt round it. The public one, such as `exp`, checks
the operands' format and records the private one as a step of Ziv's iteration (see _attempt.py).

That iteration cannot decide an exact tie. But each value here is an integer or irrational, and so no tie,
except in `exp2` and `hypot`.
"""

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._operands import Reach, with_fraction
from bigfix._numbers._types import Format
from bigfix._ops._arithmetic import cast, format_of
from bigfix._ops._division import quotient
from bigfix._ops._exact import Exact, exact_product, exact_sum
from bigfix._ops._scaled import compare, marked, multiple, product_within, scaled, whole_bits
from bigfix._ops._sqrt import root
from bigfix._ops._steps import State, chosen, is_negative, is_zero, magnitude, negated_if
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _logarithm, _on_host
from ._attempt import Steps, ZivAttempt, record
from ._exponential import Floating, cosine_and_sine, exponential
from ._logarithm import LOG_INT_BITS, logarithm
from ._on_host import Exactly
from ._tables import constant
from ._working import Working, size


def result_format(name: str, *terms: Term) -> Format:
    """Returns the operands' common format, and raises TypeError if it is not fixed-point with a fraction."""
    return with_fraction(f"the result of {name}", format_of(*terms))


def _record_unary(name: str, steps: Steps, x: Term, *on_host: Exactly) -> list[Traced]:
    """Records `steps` on x as a Ziv step whose results have the format of x."""
    fmt = result_format(name, x)
    return record(steps, on_host, fmt, cast(x, fmt))


def _exp(attempt: ZivAttempt, x: Traced) -> Traced:
    return attempt.rounded_floating(exponential(x, attempt.mantissa_accuracy), attempt.mantissa_accuracy)


def exp(x: Term) -> Traced:
    """Returns e ** x."""
    return _record_unary("exp", _exp, x, _on_host.exp)[0]


def _exp2(attempt: ZivAttempt, x: Traced) -> Traced:
    """Computes 2 ** x as exp(x ln 2).

    The product is off by under 2**-(accuracy + 3), which moves the mantissa by 2.5 times that.
    """
    accuracy, whole = attempt.mantissa_accuracy, whole_bits(x)
    product = product_within(x, constant(x.trace, "ln2", accuracy + whole + 3), whole, accuracy + 3)
    mantissa, exponent = exponential(product, accuracy + 1)
    # The only tie is half an ulp. It rounds to 0, so a quarter of an ulp can stand in for it.
    tie = compare(x, x.trace.constant(-attempt.fmt.frac_bits - 1), equal=True)
    return attempt.rounded_floating(Floating(mantissa, exponent - tie), accuracy)


def exp2(x: Term) -> Traced:
    """Returns 2 ** x."""
    return _record_unary("exp2", _exp2, x, _on_host.exp2)[0]


def positive_or_marked(x: Traced) -> Traced:
    """Returns x where it is positive, and elsewhere 1 with the mark that log(x) should get."""
    zero, negative = is_zero(x), is_negative(x)
    outside = marked(marked(zero | negative, zero, Mark.DIVISION_BY_ZERO), negative, Mark.DOMAIN)
    return chosen(outside, x.trace.constant(1), x)


def _log(attempt: ZivAttempt, x: Traced) -> Traced:
    return attempt.rounded(logarithm(positive_or_marked(x), attempt.accuracy))


def log(x: Term) -> Traced:
    """Returns the natural logarithm. Zero and negative numbers give marked results."""
    return _record_unary("log", _log, x, _on_host.log)[0]


def _log_times(attempt: ZivAttempt, x: Traced, name: str) -> Traced:
    """Computes log(x) times the named constant, which is below 2.

    The logarithm takes half of the allowed error, and the constant and the product an eighth each.
    """
    accuracy = attempt.accuracy + 2
    factor = constant(x.trace, name, accuracy + LOG_INT_BITS)
    return attempt.rounded(
        product_within(logarithm(positive_or_marked(x), accuracy), factor, LOG_INT_BITS, accuracy)
    )


def _log2(attempt: ZivAttempt, x: Traced) -> Traced:
    return _log_times(attempt, x, "1/ln2")


def log2(x: Term) -> Traced:
    """Returns the logarithm to base 2."""
    return _record_unary("log2", _log2, x, _on_host.log2)[0]


def _log10(attempt: ZivAttempt, x: Traced) -> Traced:
    return _log_times(attempt, x, "1/ln10")


def log10(x: Term) -> Traced:
    """Returns the logarithm to base 10."""
    return _record_unary("log10", _log10, x, _on_host.log10)[0]


def _cos_and_sin(attempt: ZivAttempt, x: Traced) -> State:
    return tuple(map(attempt.rounded, cosine_and_sine(x, attempt.accuracy)))


def cos(x: Term) -> Traced:
    """Returns the cosine. In a fused function it shares its work with `sin(x)`."""
    return _record_unary("cos", _cos_and_sin, x, _on_host.cos, _on_host.sin)[0]


def sin(x: Term) -> Traced:
    """Returns the sine. In a fused function it shares its work with `cos(x)`."""
    return _record_unary("sin", _cos_and_sin, x, _on_host.cos, _on_host.sin)[1]


def _tan(attempt: ZivAttempt, x: Traced) -> Traced:
    """Computes sin(x) / cos(x).

    Unless that overflows, |cos x| >= 2**-int_bits. So the division magnifies errors by at most 2**(2
    int_bits + 1).
    """
    int_bits = attempt.fmt.int_bits
    cosine, sine = cosine_and_sine(x, attempt.accuracy + 2 * int_bits + 2)
    overflows = size(cosine) <= 1 - int_bits
    divisor = chosen(marked(overflows, overflows, Mark.OVERFLOW), x.trace.constant(1), cosine)
    return attempt.rounded(quotient(sine, divisor, narrowest_format(int_bits + 2, attempt.accuracy + 1)))


def tan(x: Term) -> Traced:
    """Returns the tangent."""
    return _record_unary("tan", _tan, x, _on_host.tan)[0]


def _arctan2(attempt: ZivAttempt, y: Traced, x: Traced) -> Traced:
    return attempt.rounded(_logarithm.angle(y, x, attempt.accuracy))


def arctan2(y: Term, x: Term) -> Traced:
    """Returns the angle of the point (x, y), in [-pi, pi]. The origin has the angle 0."""
    fmt = result_format("arctan2", y, x)
    up, across = (Exact.of(term, fmt, Reach.LARGE) for term in (y, x))
    return record(_arctan2, [_on_host.arctan2], fmt, *up.numerators(across))[0]


def arctan(x: Term) -> Traced:
    """Returns the inverse tangent, in [-pi / 2, pi / 2]."""
    fmt = result_format("arctan", x)
    return record(_arctan2, [_on_host.arctan2], fmt, cast(x, fmt), x.trace.constant(1))[0]


def angle(z: Term) -> Traced:
    """Returns the angle of a complex number, in [-pi, pi]. A real number has the angle 0 or pi."""
    fmt = result_format("angle", z)
    return record(_arctan2, [_on_host.arctan2], fmt, z.trace.constant(0), cast(z, fmt))[0]


def sqrt_one_minus_square(x: Traced, accuracy: int) -> Traced:
    """Approximates sqrt(1 - x**2), and marks it if |x| > 1.

    With x it makes a point on the unit circle, so its error moves that point's angle by no more.
    """
    one = x.trace.constant(1)
    outside = compare(one, x) | compare(x, x.trace.constant(-1))
    x = chosen(marked(outside, outside, Mark.DOMAIN), one, x)
    square = exact_sum(one, product_within(x, x, 2), subtract=True)
    return root(square, narrowest_format(2, accuracy))


def _arcsin(attempt: ZivAttempt, x: Traced) -> Traced:
    return attempt.rounded(
        _logarithm.angle(x, sqrt_one_minus_square(x, attempt.accuracy + 1), attempt.accuracy + 1)
    )


def arcsin(x: Term) -> Traced:
    """Returns the inverse sine, in [-pi / 2, pi / 2]. An x outside [-1, 1] gives a marked result."""
    return _record_unary("arcsin", _arcsin, x, _on_host.arcsin)[0]


def _arccos(attempt: ZivAttempt, x: Traced) -> Traced:
    return attempt.rounded(
        _logarithm.angle(sqrt_one_minus_square(x, attempt.accuracy + 1), x, attempt.accuracy + 1)
    )


def arccos(x: Term) -> Traced:
    """Returns the inverse cosine, in [0, pi]. An x outside [-1, 1] gives a marked result."""
    return _record_unary("arccos", _arccos, x, _on_host.arccos)[0]


def cosh_and_sinh(x: Traced, accuracy: int) -> tuple[Floating, Floating]:
    """Approximates cosh(x) and sinh(x), with one exponent and mantissas below 4 that have this accuracy.

    The exponent of exp(|x|) is at least -1, so exp(-|x|) has at most 4 times the error of its mantissa.
    """
    work = Working.of(accuracy + 2)
    large, exponent = exponential(magnitude(x), work.accuracy)
    small = work.shifted(quotient(x.trace.constant(1), large, work.fmt), -2 * exponent)
    twice = work.plus(large, small), negated_if(is_negative(x), work.minus(large, small))
    return Floating(scaled(twice[0], -1), exponent), Floating(scaled(twice[1], -1), exponent)


def _cosh_and_sinh(attempt: ZivAttempt, x: Traced) -> State:
    accuracy = attempt.mantissa_accuracy
    return tuple(attempt.rounded_floating(value, accuracy) for value in cosh_and_sinh(x, accuracy))


def cosh(x: Term) -> Traced:
    """Returns the hyperbolic cosine."""
    return _record_unary("cosh", _cosh_and_sinh, x, _on_host.cosh, _on_host.sinh)[0]


def sinh(x: Term) -> Traced:
    """Returns the hyperbolic sine."""
    return _record_unary("sinh", _cosh_and_sinh, x, _on_host.cosh, _on_host.sinh)[1]


def approximate_tanh(x: Traced, accuracy: int) -> Traced:
    """Computes (1 - e) / (1 + e) for e = exp(-2 |x|), which at most doubles the error of e."""
    work, one = Working.of(accuracy + 2), x.trace.constant(1)
    e = work.shifted(*exponential(scaled(multiple(magnitude(x), x.trace.constant(-1)), 1), work.accuracy))
    return negated_if(is_negative(x), quotient(work.minus(one, e), work.plus(one, e), work.fmt))


def _tanh(attempt: ZivAttempt, x: Traced) -> Traced:
    return attempt.rounded(approximate_tanh(x, attempt.accuracy))


def tanh(x: Term) -> Traced:
    """Returns the hyperbolic tangent."""
    return _record_unary("tanh", _tanh, x, _on_host.tanh)[0]


def _root_of_ratio(attempt: ZivAttempt, numerator: Traced, denominator: Traced) -> Traced:
    """Computes sqrt(numerator / denominator), which can be a tie, as in hypot(2, 3/2) at an ulp of 1.

    An error d in the ratio is at most sqrt(d) in its root.
    """
    frac_bits = attempt.accuracy + 1
    ratio = quotient(numerator, denominator, narrowest_format(whole_bits(numerator), 2 * frac_bits))

    def is_tie(halfway: Traced) -> Traced:
        return compare(exact_product(exact_product(halfway, halfway), denominator), numerator, equal=True)

    return attempt.rounded(root(ratio, narrowest_format(whole_bits(numerator) // 2 + 2, frac_bits)), is_tie)


def hypot(x: Term, y: Term) -> Traced:
    """Returns sqrt(x**2 + y**2), with no rounding or overflow on the way."""
    fmt = result_format("hypot", x, y)
    a, b = Exact.of(x, fmt), Exact.of(y, fmt)
    square = a * a + b * b
    if square.denominator is None and square.numerator.exponent >= -2 * fmt.frac_bits:
        return root(square.numerator, fmt)
    denominator = x.trace.constant(1) if square.denominator is None else square.denominator
    return record(_root_of_ratio, [_on_host.root_of_ratio], fmt, square.numerator, denominator)[0]
