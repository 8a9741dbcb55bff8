"""Records sums, products, quotients and roots of floats, each the exact value rounded once.

The mantissas give a fixed-point result with at least 32 more bits than a float's fraction. Rounding that
again is wrong only if it looks like a tie. An exact remainder then says on which side the true value lies.
"""

from collections.abc import Callable

from bigfix._ir._on_host import Direct
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import BOOL, INT64, Float, Format
from bigfix._ops import _division, _sqrt
from bigfix._ops._arithmetic import as_int64, type_of
from bigfix._ops._float_conversion import Ratio, holding, pack, precision_of, ratio_of, retyped, unpack
from bigfix._ops._scaled import compare, less_product, marked, multiple, product_in
from bigfix._ops._steps import (
    is_negative,
    negated_if,
    own_format,
    rarely,
    scaled_floor,
    sign_from,
    wrapping_product,
    wrapping_sum,
)
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _on_host

WHOLE = 4  # bits above the point of a result before it is rounded, with the sign


def float_of(*terms: Term) -> Float:
    """Returns the float that the terms promote to."""
    fmt = type_of(*terms)
    assert isinstance(fmt, Float)
    return fmt


def ratios(*terms: Term) -> tuple[Float, tuple[Ratio, ...]]:
    """Returns the type of a result, and the terms with nothing rounded."""
    fmt = float_of(*terms)
    return fmt, tuple(ratio_of(term, fmt) for term in terms)


def _working(fmt: Float) -> Format:
    return Format(32 * fmt.words, WHOLE)


def _rounded(estimate: Traced, exponent: Traced, fmt: Float, excess: Callable[[], Traced]) -> Traced:
    """Rounds an estimate that is off by under its own ulp. `excess` is positive where it is too low."""
    trace, zero = estimate.trace, estimate.trace.constant(0)

    def side() -> Traced:
        found = excess()
        sign: Traced = as_int64(compare(zero, found)) - as_int64(is_negative(found))
        return sign

    is_tie = trace.record("is_tie", BOOL, (estimate, precision_of(estimate, fmt)))
    return pack(estimate, exponent, fmt, rarely(is_tie, side, zero))


def _remainder(c: Traced, a: Traced, b: Traced, work: Format) -> Traced:
    """Records c - a * b exactly, which is within a few ulps of `work`."""
    return less_product(c, a, b, 4 - work.frac_bits, -min(c.exponent, a.exponent + b.exponent))


def _aligned_sum(a: Traced, b: Traced, bits: int, subtract: bool) -> tuple[Traced, Traced]:
    """Records a mantissa and an exponent that compare with all numbers of so many bits as the sum does."""
    wide = holding(max(a.bits, b.bits, bits))
    operands = retyped(a, wide), retyped(b, wide)
    exponent, total = a.trace.record_all("aligned_sum", (INT64, _working(wide)), operands, subtract=subtract)
    return total, exponent


def sum_in(a: Traced, b: Traced, fmt: Float, subtract: bool = False, wraps: bool = False) -> Traced:
    """Records the sum or the difference of any two floats, rounded to `fmt`."""
    by_steps = pack(*_aligned_sum(a, b, fmt.bits, subtract), fmt, wraps=wraps)
    host = Direct(_on_host.add, (fmt, a.type, b.type, -1 if subtract else 1), 0)
    return by_steps if wraps else a.trace.direct(by_steps, host, a, b)


def _mantissa_product(x: Traced, y: Traced, fmt: Float) -> Traced:
    """Records x * y with its point between two words, so that no word is shifted. It cannot overflow."""
    return product_in(x, y, Format(32 * fmt.words, 32), wraps=True)


def product(a: Traced, b: Traced, fmt: Float) -> Traced:
    (x, p), (y, q) = unpack(a), unpack(b)
    estimate = _mantissa_product(x, y, fmt)

    def excess() -> Traced:
        return multiple(_remainder(estimate, x, y, own_format(estimate)), a.trace.constant(-1))

    by_steps = _rounded(estimate, wrapping_sum(p, q), fmt, excess)
    return a.trace.direct(by_steps, Direct(_on_host.multiply, (fmt, a.type, b.type), 1), a, b)


def exact_product(a: Traced, b: Traced | None) -> Traced:
    """Records a product with nothing rounded, which may pass the range of floats. None stands for 1."""
    if b is None:
        return a
    (x, p), (y, q), fmt = unpack(a), unpack(b), holding(a.bits + b.bits)
    return pack(_mantissa_product(x, y, fmt), wrapping_sum(p, q), fmt, wraps=True)


def quotient(a: Traced, b: Traced, fmt: Float) -> Traced:
    (x, p), (y, q), work = unpack(a), unpack(b), _working(fmt)
    estimate = _division.of_mantissas(x, y, work)
    exponent = marked(
        wrapping_sum(p, wrapping_product(q, -1)), scaled_floor(y, 0) == 0, Mark.DIVISION_BY_ZERO
    )

    def excess() -> Traced:
        return multiple(_remainder(x, estimate, y, work), sign_from(is_negative(y)))

    by_steps = _rounded(estimate, exponent, fmt, excess)
    return a.trace.direct(by_steps, Direct(_on_host.divide, (fmt, a.type, b.type), 3), a, b)


def root(a: Traced, fmt: Float) -> Traced:
    """Records the square root of a float that is no wider than `fmt`."""
    (mantissa, exponent), work = unpack(retyped(a, fmt)), _working(fmt)
    estimate = _sqrt.of_mantissa(mantissa, factor := (exponent & 1) + 1, work)
    by_steps = _rounded(
        estimate,
        marked(exponent >> 1, scaled_floor(mantissa, 0) < 0, Mark.DOMAIN),
        fmt,
        lambda: _remainder(multiple(mantissa, factor), estimate, estimate, work),
    )
    return a.trace.direct(by_steps, Direct(_on_host.sqrt, (fmt,), 3), retyped(a, fmt))


def _add(x: Term, y: Term, subtract: bool) -> Traced:
    fmt, (a, b) = ratios(x, y)
    if (below := a.denominator if b.denominator is None else b.denominator) is None:
        return sum_in(a.numerator, b.numerator, fmt, subtract)
    terms = exact_product(a.numerator, b.denominator), exact_product(b.numerator, a.denominator)
    total, exponent = _aligned_sum(
        *terms, fmt.bits + below.bits + 2, subtract
    )  # as long as a tie times `below`
    return quotient(pack(total, exponent, holding(total.bits), wraps=True), below, fmt)


def add(x: Term, y: Term) -> Traced:
    return _add(x, y, subtract=False)


def subtract(x: Term, y: Term) -> Traced:
    return _add(x, y, subtract=True)


def multiply(x: Term, y: Term) -> Traced:
    fmt, (a, b) = ratios(x, y)
    if (below := a.denominator if b.denominator is None else b.denominator) is None:
        return product(a.numerator, b.numerator, fmt)
    return quotient(exact_product(a.numerator, b.numerator), below, fmt)


def square(x: Term) -> Traced:
    return multiply(x, x)


def divide(x: Term, y: Term) -> Traced:
    fmt, (a, b) = ratios(x, y)
    return quotient(exact_product(a.numerator, b.denominator), exact_product(b.numerator, a.denominator), fmt)


def sqrt(x: Traced) -> Traced:
    return root(x, float_of(x))


def negative(x: Traced) -> Traced:
    return multiple(x, x.trace.constant(-1))


def absolute(x: Traced) -> Traced:
    return negated_if(is_negative(x), x)
