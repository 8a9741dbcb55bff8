"""The functions of real numbers. Each public one records the steps of the private one before it.

None of these values is ever a tie, except where a comment says so: each is an integer or irrational.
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

from . import _logarithm
from ._exponential import Floating, cosine_and_sine, exponential
from ._goal import Goal, Steps, record
from ._logarithm import LOG_WHOLE, logarithm
from ._tables import constant
from ._working import Working, size


def result_format(name: str, *terms: Term) -> Format:
    return with_fraction(f"the result of {name}", format_of(*terms))


def _of_one(name: str, steps: Steps, x: Term, results: int = 1) -> list[Traced]:
    fmt = result_format(name, x)
    return record(steps, fmt, cast(x, fmt), results=results)


def _exp(goal: Goal, x: Traced) -> Traced:
    return goal.rounded_floating(exponential(x, goal.mantissa_accuracy), goal.mantissa_accuracy)


def exp(x: Term) -> Traced:
    """e ** x."""
    return _of_one("exp", _exp, x)[0]


def _exp2(goal: Goal, x: Traced) -> Traced:
    """x ln 2 is off by under 2**-(accuracy + 3), and the mantissa by 2.5 times that."""
    accuracy, whole = goal.mantissa_accuracy, whole_bits(x)
    product = product_within(x, constant(x.trace, "ln2", accuracy + whole + 3), whole, accuracy + 3)
    mantissa, exponent = exponential(product, accuracy + 1)
    # The only tie is half a last place. It rounds to 0, as a quarter of one does.
    tie = compare(x, x.trace.constant(-goal.fmt.frac_bits - 1), equal=True)
    return goal.rounded_floating(Floating(mantissa, exponent - tie), accuracy)


def exp2(x: Term) -> Traced:
    """2 ** x."""
    return _of_one("exp2", _exp2, x)[0]


def positive_or_marked(x: Traced) -> Traced:
    """x, or 1 with the mark that its logarithm gets."""
    zero, negative = is_zero(x), is_negative(x)
    outside = marked(marked(zero | negative, zero, Mark.DIVISION_BY_ZERO), negative, Mark.DOMAIN)
    return chosen(outside, x.trace.constant(1), x)


def _log(goal: Goal, x: Traced) -> Traced:
    return goal.rounded(logarithm(positive_or_marked(x), goal.accuracy))


def log(x: Term) -> Traced:
    """The natural logarithm. That of 0 gets mark 2, and that of a negative number mark 3."""
    return _of_one("log", _log, x)[0]


def _log_times(goal: Goal, x: Traced, name: str) -> Traced:
    """The factor is below 2, so the logarithm brings half the error, and the other two an eighth each."""
    accuracy = goal.accuracy + 2
    factor = constant(x.trace, name, accuracy + LOG_WHOLE)
    return goal.rounded(
        product_within(logarithm(positive_or_marked(x), accuracy), factor, LOG_WHOLE, accuracy)
    )


def _log2(goal: Goal, x: Traced) -> Traced:
    return _log_times(goal, x, "1/ln2")


def log2(x: Term) -> Traced:
    """The logarithm to base 2."""
    return _of_one("log2", _log2, x)[0]


def _log10(goal: Goal, x: Traced) -> Traced:
    return _log_times(goal, x, "1/ln10")


def log10(x: Term) -> Traced:
    """The logarithm to base 10."""
    return _of_one("log10", _log10, x)[0]


def _cos_and_sin(goal: Goal, x: Traced) -> State:
    return tuple(map(goal.rounded, cosine_and_sine(x, goal.accuracy)))


def cos(x: Term) -> Traced:
    """The cosine. In a fused function it shares its work with `sin(x)`."""
    return _of_one("cos", _cos_and_sin, x, results=2)[0]


def sin(x: Term) -> Traced:
    """The sine. In a fused function it shares its work with `cos(x)`."""
    return _of_one("sin", _cos_and_sin, x, results=2)[1]


def _tan(goal: Goal, x: Traced) -> Traced:
    """Unless it overflows, |cos x| >= 2**-int_bits. So errors grow by at most 2**(2 int_bits + 1)."""
    int_bits = goal.fmt.int_bits
    cosine, sine = cosine_and_sine(x, goal.accuracy + 2 * int_bits + 2)
    overflows = size(cosine) <= 1 - int_bits
    divisor = chosen(marked(overflows, overflows, Mark.OVERFLOW), x.trace.constant(1), cosine)
    return goal.rounded(quotient(sine, divisor, narrowest_format(int_bits + 2, goal.accuracy + 1)))


def tan(x: Term) -> Traced:
    """The tangent."""
    return _of_one("tan", _tan, x)[0]


def _arctan2(goal: Goal, y: Traced, x: Traced) -> Traced:
    return goal.rounded(_logarithm.angle(y, x, goal.accuracy))


def arctan2(y: Term, x: Term) -> Traced:
    """The angle of the point (x, y), in [-pi, pi]. That of the origin is 0."""
    fmt = result_format("arctan2", y, x)
    up, across = (Exact.of(term, fmt, Reach.LARGE) for term in (y, x))
    return record(_arctan2, fmt, *up.numerators(across))[0]


def arctan(x: Term) -> Traced:
    """The inverse of the tangent, in [-pi / 2, pi / 2]."""
    fmt = result_format("arctan", x)
    return record(_arctan2, fmt, cast(x, fmt), x.trace.constant(1))[0]


def angle(z: Term) -> Traced:
    """The angle of a complex number, in [-pi, pi]; for a real one, 0 or pi."""
    fmt = result_format("angle", z)
    return record(_arctan2, fmt, z.trace.constant(0), cast(z, fmt))[0]


def _other_leg(goal: Goal, x: Traced) -> Traced:
    """sqrt(1 - x**2), marked if |x| > 1. On the unit circle, its error moves an angle by no more."""
    one = x.trace.constant(1)
    outside = compare(one, x) | compare(x, x.trace.constant(-1))
    x = chosen(marked(outside, outside, Mark.DOMAIN), one, x)
    square = exact_sum(one, product_within(x, x, 2), subtract=True)
    return root(square, narrowest_format(2, goal.accuracy + 1))


def _arcsin(goal: Goal, x: Traced) -> Traced:
    return goal.rounded(_logarithm.angle(x, _other_leg(goal, x), goal.accuracy + 1))


def arcsin(x: Term) -> Traced:
    """The inverse of the sine, in [-pi / 2, pi / 2]. Outside [-1, 1] it gets mark 3."""
    return _of_one("arcsin", _arcsin, x)[0]


def _arccos(goal: Goal, x: Traced) -> Traced:
    return goal.rounded(_logarithm.angle(_other_leg(goal, x), x, goal.accuracy + 1))


def arccos(x: Term) -> Traced:
    """The inverse of the cosine, in [0, pi]. Outside [-1, 1] it gets mark 3."""
    return _of_one("arccos", _arccos, x)[0]


def cosh_and_sinh(x: Traced, accuracy: int) -> tuple[Floating, Floating]:
    """With one exponent, and mantissas of this accuracy that are below 4.

    The exponent of exp(|x|) is at least -1, so exp(-|x|) brings at most 4 times the error of that.
    """
    work = Working.of(accuracy + 2)
    large, exponent = exponential(magnitude(x), work.accuracy)
    small = work.shifted(quotient(x.trace.constant(1), large, work.fmt), -2 * exponent)
    twice = work.plus(large, small), negated_if(is_negative(x), work.minus(large, small))
    return Floating(scaled(twice[0], -1), exponent), Floating(scaled(twice[1], -1), exponent)


def _cosh_and_sinh(goal: Goal, x: Traced) -> State:
    accuracy = goal.mantissa_accuracy
    return tuple(goal.rounded_floating(value, accuracy) for value in cosh_and_sinh(x, accuracy))


def cosh(x: Term) -> Traced:
    """The hyperbolic cosine."""
    return _of_one("cosh", _cosh_and_sinh, x, results=2)[0]


def sinh(x: Term) -> Traced:
    """The hyperbolic sine."""
    return _of_one("sinh", _cosh_and_sinh, x, results=2)[1]


def _tanh(goal: Goal, x: Traced) -> Traced:
    """(1 - e) / (1 + e) for e = exp(-2 |x|), which at most doubles the error of e."""
    work, one = Working.of(goal.accuracy + 2), x.trace.constant(1)
    e = work.shifted(*exponential(scaled(multiple(magnitude(x), x.trace.constant(-1)), 1), work.accuracy))
    return goal.rounded(negated_if(is_negative(x), quotient(work.minus(one, e), work.plus(one, e), work.fmt)))


def tanh(x: Term) -> Traced:
    """The hyperbolic tangent."""
    return _of_one("tanh", _tanh, x)[0]


def _root_of_ratio(goal: Goal, above: Traced, below: Traced) -> Traced:
    """An error d in the ratio is at most sqrt(d) in its root. That can be a tie, as for hypot(2, 3/2)."""
    frac_bits = goal.accuracy + 1
    ratio = quotient(above, below, narrowest_format(whole_bits(above), 2 * frac_bits))

    def is_tie(halfway: Traced) -> Traced:
        return compare(exact_product(exact_product(halfway, halfway), below), above, equal=True)

    return goal.rounded(root(ratio, narrowest_format(whole_bits(above) // 2 + 2, frac_bits)), is_tie)


def hypot(x: Term, y: Term) -> Traced:
    """sqrt(x**2 + y**2), with nothing rounded or out of range on the way."""
    fmt = result_format("hypot", x, y)
    a, b = Exact.of(x, fmt), Exact.of(y, fmt)
    square = a * a + b * b
    if square.denominator is None and square.numerator.exponent >= -2 * fmt.frac_bits:
        return root(square.numerator, fmt)
    below = x.trace.constant(1) if square.denominator is None else square.denominator
    return record(_root_of_ratio, fmt, square.numerator, below)[0]
