"""The attempts that a device makes at the elementary functions of floats.

Each converts its argument to fixed point, and approximates the function there with an absolute error. That
decides the rounding unless the argument is very large, or the result is very small beside that error.
"""

from collections.abc import Callable

from bigfix._elementary import _logarithm
from bigfix._elementary._exponential import EXP_INT_BITS, cosine_and_sine, exponential
from bigfix._elementary._real import (
    approximate_tanh,
    cosh_and_sinh,
    positive_or_marked,
    sqrt_one_minus_square,
)
from bigfix._elementary._tables import constant
from bigfix._elementary._working import size
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._types import Float
from bigfix._ops import _division, _power
from bigfix._ops._arithmetic import maximum, where
from bigfix._ops._exact import exact_sum
from bigfix._ops._float_conversion import Ratio, holding, ratio_of, retyped, to_float, unpack
from bigfix._ops._scaled import compare, multiple, product_within, shifted
from bigfix._ops._steps import State, chosen, is_negative, is_zero
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _arithmetic, _functions_on_host, _on_host
from ._arithmetic import ratios
from ._on_host import OfRationals
from ._ziv import Steps, accuracy_of, decided, decided_float, record, small_integer, undecided_if, working

ANGLE_INT_BITS = 40  # of the arguments of sines that a device reduces
LOG_INT_BITS = 64


def _fixed(a: Traced, whole: int, accuracy: int) -> Traced:
    """Records a float to a quarter of this accuracy's error. One too large for `whole` bits is undecided."""
    mantissa, exponent = unpack(a)
    return shifted(
        mantissa, undecided_if(exponent > whole - 4, exponent), narrowest_format(whole, accuracy + 2)
    )


def _near(x: Ratio, fmt: Float) -> Traced:
    """Returns an operand as one float, whose relative error is far below that of an attempt."""
    if x.denominator is None:
        return x.numerator
    return _arithmetic.quotient(x.numerator, x.denominator, holding(accuracy_of(fmt) + LOG_INT_BITS))


def _itself_if_small(fmt: Float, x: Ratio, result: Traced) -> Traced:
    """Chooses x where it is so small that it is the rounded value of a function x + O(x**3)."""
    return where(unpack(x.numerator)[1] < -fmt.frac_bits // 2 - 4, x.numerator, result)


def _exp(fmt: Float, x: Ratio) -> Traced:
    accuracy = accuracy_of(fmt)
    mantissa, exponent = exponential(_fixed(x.numerator, EXP_INT_BITS, accuracy), accuracy)
    return decided(fmt, mantissa, accuracy - 2, exponent)


def _exp_of_product(fmt: Float, y: Traced, factor: Traced, accuracy: int) -> Traced:
    """Rounds exp(y * factor), where that product is known to this accuracy."""
    product = product_within(y, factor, EXP_INT_BITS + LOG_INT_BITS, accuracy + 2)
    count = undecided_if(size(product) > EXP_INT_BITS - 2, y.trace.constant(0))
    mantissa, exponent = exponential(
        shifted(product, count, narrowest_format(EXP_INT_BITS, accuracy + 2)), accuracy
    )
    return decided(fmt, mantissa, accuracy - 3, exponent)


def _exp2(fmt: Float, x: Ratio) -> Traced:
    accuracy = accuracy_of(fmt)
    ln2 = constant(x.numerator.trace, "ln2", accuracy + EXP_INT_BITS)
    return _exp_of_product(fmt, _fixed(x.numerator, EXP_INT_BITS, accuracy), ln2, accuracy)


def _approximate_log(a: Traced, accuracy: int) -> Traced:
    """Approximates the logarithm of a float, with at most twice this accuracy's error."""
    mantissa, exponent = unpack(a)
    ln2 = constant(a.trace, "ln2", accuracy + LOG_INT_BITS, LOG_INT_BITS)
    return exact_sum(_logarithm.logarithm(positive_or_marked(mantissa), accuracy), multiple(ln2, exponent))


def _log_times(name: str | None) -> Steps:
    def steps(fmt: Float, x: Ratio) -> Traced:
        a, accuracy = x.numerator, accuracy_of(fmt)
        log = _approximate_log(a, accuracy)
        if name:
            log = product_within(
                log, constant(a.trace, name, accuracy + LOG_INT_BITS), LOG_INT_BITS, accuracy
            )
        zero, one = (to_float(a.trace.constant(n), fmt) for n in (0, 1))
        return where(compare(a, one, equal=True), zero, decided(fmt, log, accuracy - 3))

    return steps


def _cos_and_sin(fmt: Float, x: Ratio) -> State:
    accuracy = accuracy_of(fmt)
    pair = cosine_and_sine(_fixed(x.numerator, ANGLE_INT_BITS, accuracy), accuracy)
    cosine, sine = (decided(fmt, part, accuracy - 1) for part in pair)
    return cosine, _itself_if_small(fmt, x, sine)


def _tan(fmt: Float, x: Ratio) -> Traced:
    """A cosine of at least 2**-20 magnifies the errors by under 2**42."""
    accuracy = accuracy_of(fmt)
    cosine, sine = cosine_and_sine(_fixed(x.numerator, ANGLE_INT_BITS, accuracy), accuracy)
    small = size(cosine) < -18
    divisor = chosen(undecided_if(small, small), sine.trace.constant(1), cosine)
    estimate = _division.quotient(sine, divisor, narrowest_format(24, accuracy))
    return _itself_if_small(fmt, x, decided(fmt, estimate, accuracy - 44))


def _angle(fmt: Float, y: Traced, x: Traced) -> Traced:
    accuracy, (up, p), (across, q) = accuracy_of(fmt), unpack(y), unpack(x)
    top, wide = maximum(p, q), narrowest_format(3, accuracy + 2)
    estimate = _logarithm.angle(shifted(up, p - top, wide), shifted(across, q - top, wide), accuracy)
    zero = to_float(y.trace.constant(0), fmt)
    return where(is_zero(y) & ~is_negative(x), zero, decided(fmt, estimate, accuracy - 2))


def _arctan2(fmt: Float, y: Ratio, x: Ratio) -> Traced:
    return _angle(fmt, _near(y, fmt), _near(x, fmt))


def _arctan(fmt: Float, x: Ratio) -> Traced:
    return _itself_if_small(fmt, x, _angle(fmt, x.numerator, to_float(x.numerator.trace.constant(1), fmt)))


def _arccos_and_arcsin(fmt: Float, x: Ratio) -> State:
    """The conversion is exact unless x is small, and there both functions are flat."""
    accuracy = accuracy_of(fmt)
    a = _fixed(x.numerator, 4, accuracy)
    b = sqrt_one_minus_square(a, accuracy + 1)
    arccos, arcsin = (
        decided(fmt, _logarithm.angle(*point, accuracy), accuracy - 2) for point in ((b, a), (a, b))
    )
    return arccos, _itself_if_small(fmt, x, arcsin)


def _cosh_and_sinh(fmt: Float, x: Ratio) -> State:
    accuracy = accuracy_of(fmt)
    pair = cosh_and_sinh(_fixed(x.numerator, EXP_INT_BITS - 2, accuracy), accuracy)
    cosh, sinh = (decided(fmt, mantissa, accuracy - 2, exponent) for mantissa, exponent in pair)
    return cosh, _itself_if_small(fmt, x, sinh)


def _tanh(fmt: Float, x: Ratio) -> Traced:
    accuracy = accuracy_of(fmt)
    estimate = approximate_tanh(_fixed(x.numerator, ANGLE_INT_BITS, accuracy), accuracy)
    return _itself_if_small(fmt, x, decided(fmt, estimate, accuracy - 1))


def _unary(steps: Steps, *on_host: OfRationals, index: int = 0) -> Callable[[Term], Traced]:
    return lambda x: record(steps, on_host, *ratios(x))[index]


host = _functions_on_host
exp, exp2, tan, tanh = (
    _unary(_exp, host.exp),
    _unary(_exp2, host.exp2),
    _unary(_tan, host.tan),
    _unary(_tanh, host.tanh),
)
log, log2 = _unary(_log_times(None), host.log), _unary(_log_times("1/ln2"), host.log2)
log10, arctan = _unary(_log_times("1/ln10"), host.log10), _unary(_arctan, host.arctan)
cos, sin = (_unary(_cos_and_sin, host.cos, host.sin, index=k) for k in (0, 1))
cosh, sinh = (_unary(_cosh_and_sinh, host.cosh, host.sinh, index=k) for k in (0, 1))
arccos, arcsin = (_unary(_arccos_and_arcsin, host.arccos, host.arcsin, index=k) for k in (0, 1))


def arctan2(y: Term, x: Term) -> Traced:
    return record(_arctan2, [host.arctan2], *ratios(y, x))[0]


def angle(x: Traced) -> Traced:
    return arctan2(x.trace.constant(0), x)


def _hypot(fmt: Float, x: Ratio, y: Ratio) -> Traced:
    wide, (a, b) = working(fmt), (_near(z, fmt) for z in (x, y))
    squares = _arithmetic.sum_in(
        _arithmetic.exact_product(a, a), _arithmetic.exact_product(b, b), wide, wraps=True
    )
    return decided_float(fmt, _arithmetic.root(squares, wide), wide.bits - 2)


def hypot(x: Term, y: Term) -> Traced:
    return record(_hypot, [_on_host.hypot], *ratios(x, y))[0]


def _real_power(fmt: Float, x: Ratio, y: Ratio) -> Traced:
    """With |y| under 2**24, and a product under 2**26, the errors of both factors grow by under 2**26.

    That holds while |log x| is under 2**24 too. A larger one, and a base that is not positive, are undecided.
    """
    accuracy, base = accuracy_of(fmt), _near(x, fmt)
    exponent = unpack(base)[1]
    outside = is_negative(base) | (exponent < -(1 << 23)) | (exponent > 1 << 23)
    base = where(undecided_if(outside, outside), base.trace.constant(1), base)
    return _exp_of_product(
        fmt,
        _fixed(_near(y, fmt), EXP_INT_BITS - 1, accuracy),
        _approximate_log(base, accuracy),
        accuracy - 27,
    )


def _integer_power(fmt: Float, x: Ratio, n: Ratio) -> Traced:
    """Takes the power by squaring in wider floats. The error of each step grows at most |n| times."""
    wide, count = working(fmt), small_integer(n.numerator)
    return decided_float(fmt, _power.varying_power(retyped(x.numerator, wide), count), wide.bits - 34)


def power(x: Term, y: Term, is_integer: bool) -> Traced:
    """Records x ** y, for a `y` that may be known to be an integer."""
    fmt = _arithmetic.float_of(x, y)
    steps = _integer_power if is_integer and isinstance(x, Traced) else _real_power
    return record(steps, [host.power], fmt, (ratio_of(x, fmt), ratio_of(y, fmt)))[0]
