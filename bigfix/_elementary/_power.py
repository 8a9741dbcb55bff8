"""The correctly rounded x ** y for a real y, computed as exp(y log |x|).

Either operand can be a fraction from the host, which counts exactly. Unlike most elementary functions, a
power can be exactly halfway between two results. Ziv's iteration would never end on such a tie, so much of
this file is an exact test for one.
"""

from functools import partial

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._operands import Reach, with_fraction
from bigfix._ops._arithmetic import format_of, masked, operand, where
from bigfix._ops._division import quotient
from bigfix._ops._exact import Exact, exact_product, exact_sum
from bigfix._ops._scaled import (
    compare,
    length,
    low_bits,
    marked,
    product_within,
    resized,
    shifted,
    whole_bits,
    width,
)
from bigfix._ops._sqrt import root
from bigfix._ops._steps import (
    State,
    chosen,
    is_negative,
    is_odd,
    is_zero,
    looped,
    magnitude,
    negated_if,
    own_format,
)
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _on_host
from ._attempt import ZivAttempt, record
from ._exponential import Floating, exponential
from ._logarithm import LOG_INT_BITS, logarithm
from ._working import HUGE_EXPONENT


def _equal(a: Exact, b: Exact) -> Traced:
    return compare(*a.numerators(b), equal=True)


def _logarithm_times(x: Exact, y: Exact, accuracy: int) -> Traced:
    """Approximates y log x. Each logarithm and each rounding takes a quarter of the allowed error."""
    whole = max(whole_bits(y.numerator), 1)
    log = logarithm(x.numerator, accuracy + whole + 1)
    if x.denominator is not None:
        log = exact_sum(log, logarithm(x.denominator, accuracy + whole + 1), subtract=True)
    product = product_within(y.numerator, log, whole + LOG_INT_BITS, accuracy + 1)
    return product if y.denominator is None else quotient(product, y.denominator, own_format(product))


def _is_tie_of_dyadic(frac_bits: int, x: Traced, y: Exact, halfway: Traced) -> Traced:
    """Tests whether x ** y is exactly a tie, for a fixed-point x whose power a retry has left undecided.

    Write x = m * 2**e with an odd m. A tie needs e y = -(frac_bits + 1), and m**y to be an odd integer. So
    either m is 1, or y is positive.

    In the second case, as frac_bits + 1 is odd, the denominator of y has every factor 2 of e, and m has to be
    a square that many times over. The loop tests that. For the odd part of the denominator, the estimate
    alone shows that m is such a power: it agrees with the tie in over twice the format's bits.
    """
    trace, integers = x.trace, integer_format(width(x))
    target, zero = Exact(trace.constant(-frac_bits - 1)), is_zero(y.numerator)
    nonzero = Exact(chosen(zero, trace.constant(1), y.numerator), y.denominator)
    whole = 64 + (-y.numerator.exponent if y.denominator is None else width(y.denominator))
    wide_e = target.over(nonzero, integer_format(whole))
    fits = ~zero & _equal(Exact(wide_e) * y, target) & (length(wide_e) <= 32)
    e = where(fits, low_bits(wide_e), trace.constant(1))
    m = shifted(x, -e, integers)
    fits &= is_odd(m) & compare(shifted(m, e, own_format(x)), x, equal=True) & ~is_negative(m)
    is_one = compare(m, trace.constant(1), equal=True)

    def take_root(m: Traced, e: Traced, fits: Traced) -> State:
        nearest = root(m, integers)
        return nearest, e >> 1, compare(exact_product(nearest, nearest), m, equal=True)

    state = m, e, fits & ~is_negative(y.numerator)
    is_tie: Traced = (fits & is_one) | looped(lambda m, e, fits: fits & (e & 1 == 0), take_root, state)[2]
    return is_tie


def _is_tie_of_fraction(frac_bits: int, x: Exact, y: Exact, halfway: Traced) -> Traced:
    """Tests whether x ** y is exactly a tie, for an x with a denominator.

    A tie is a dyadic rational. So x must be one too if y is positive, and 1 / x if y is negative.
    """
    assert x.denominator is not None
    bits, inverts = max(width(x.numerator), width(x.denominator)), is_negative(y.numerator)
    p, q = (resized(part, integer_format(bits)) for part in (x.numerator, x.denominator))
    base = Exact(chosen(inverts, q, p), chosen(inverts, p, q))
    dyadic = base.rounded(narrowest_format(bits, bits))
    is_tie: Traced = _equal(Exact(dyadic), base) & _is_tie_of_dyadic(frac_bits, dyadic, abs(y), halfway)
    return is_tie


def _power(attempt: ZivAttempt, x: Exact, y: Exact) -> Traced:
    """Records one attempt at x ** y, with the marks for a negative or zero base.

    y log |x| is off by under 2**-(accuracy + 3), which moves the mantissa by 2.5 times that.
    """
    trace, accuracy = x.numerator.trace, attempt.mantissa_accuracy
    zero, negative = is_zero(x.numerator), is_negative(x.numerator)
    nearest = y.rounded(integer_format(max(whole_bits(y.numerator), 1) + 1))
    base = Exact(chosen(zero, trace.constant(1), magnitude(x.numerator)), x.denominator)

    mantissa, exponent = exponential(_logarithm_times(base, y, accuracy + 3), accuracy + 1)
    exponent = where(zero & ~is_zero(y.numerator), trace.constant(-HUGE_EXPONENT), exponent)
    flips = marked(negative & is_odd(nearest), negative & ~_equal(Exact(nearest), y), Mark.DOMAIN)
    flips = marked(flips, zero & is_negative(y.numerator), Mark.DIVISION_BY_ZERO)
    if x.denominator is None:
        is_tie = partial(_is_tie_of_dyadic, attempt.fmt.frac_bits, base.numerator, y)
    else:
        is_tie = partial(_is_tie_of_fraction, attempt.fmt.frac_bits, base, y)
    # Ties are rare and their test is long, so the first attempt leaves them undecided.
    value = Floating(negated_if(flips, mantissa), exponent)
    return attempt.rounded_floating(value, accuracy, is_tie if attempt.retries else None)


def _of_numbers(attempt: ZivAttempt, x: Traced, y: Traced) -> Traced:
    return _power(attempt, Exact(x), Exact(y))


def _of_fraction(attempt: ZivAttempt, numerator: Traced, y: Traced, denominator: Traced) -> Traced:
    return _power(attempt, Exact(numerator, denominator), Exact(y))


def _to_fraction(attempt: ZivAttempt, x: Traced, numerator: Traced, denominator: Traced) -> Traced:
    return _power(attempt, Exact(x), Exact(numerator, denominator))


def real_power(x: Term, y: Term) -> Traced:
    """Records x ** y for a real exponent, correctly rounded to the operands' common format."""
    fmt = format_of(x, y)
    if fmt and not fmt.frac_bits and all(isinstance(t, Traced) or t.sort.int_bits for t in (x, y)):
        y = operand(y, fmt, Reach.LARGE)
        y = masked(y, marked(~is_negative(y), is_negative(y), Mark.DOMAIN))  # as for int64s
    else:
        fmt = with_fraction("a power with a real exponent", fmt)
    a, b = (Exact.of(term, fmt, Reach.ALL) for term in (x, y))
    if a.denominator is not None:
        return record(
            _of_fraction, [_on_host.power_of_fraction], fmt, a.numerator, b.numerator, a.denominator
        )[0]
    if b.denominator is not None:
        return record(_to_fraction, [_on_host.power], fmt, a.numerator, b.numerator, b.denominator)[0]
    return record(_of_numbers, [_on_host.power], fmt, a.numerator, b.numerator)[0]
