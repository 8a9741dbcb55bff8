"""Records the operations on complex floats that do not go part by part. Each part is rounded once."""

from collections.abc import Callable, Sequence

from bigfix._numbers._types import Float
from bigfix._ops import _complex_arithmetic
from bigfix._ops._complex_arithmetic import RealOrComplex, parts_of
from bigfix._ops._float_conversion import Ratio
from bigfix._ops._steps import State
from bigfix._tracing._trace import Traced, TracedComplex

from . import _functions, _functions_on_host, _on_host
from ._arithmetic import exact_product, quotient, ratios, sum_in
from ._on_host import OfRationals
from ._ziv import decided_float, record, working


def _sum_of_products(
    a: Ratio, b: Ratio, c: Ratio, d: Ratio, fmt: Float, subtract: bool = False, wraps: bool = False
) -> Traced:
    return sum_in(
        exact_product(a.numerator, b.numerator), exact_product(c.numerator, d.numerator), fmt, subtract, wraps
    )


def _are_floats(operands: Sequence[Ratio]) -> bool:
    return all(x.denominator is None for x in operands)


def multiply(z: RealOrComplex, w: RealOrComplex) -> TracedComplex:
    if not (isinstance(z, TracedComplex) and isinstance(w, TracedComplex)):
        return _complex_arithmetic.multiply(z, w)
    fmt, operands = ratios(*z._parts, *w._parts)
    if not _are_floats(operands):
        return TracedComplex._from_parts(
            *record(None, [_on_host.real_of_product, _on_host.imag_of_product], fmt, operands)
        )
    a, b, c, d = operands
    return TracedComplex._from_parts(
        _sum_of_products(a, c, b, d, fmt, subtract=True), _sum_of_products(a, d, b, c, fmt)
    )


def square(z: TracedComplex) -> TracedComplex:
    return multiply(z, z)


def abs2(z: TracedComplex) -> Traced:
    fmt, (a, b) = ratios(*z._parts)
    return _sum_of_products(a, a, b, b, fmt)


def _quotient(fmt: Float, a: Ratio, b: Ratio, c: Ratio, d: Ratio) -> State:
    wide = working(fmt)
    norm = _sum_of_products(c, c, d, d, wide, wraps=True)
    parts = (
        _sum_of_products(a, c, b, d, wide, wraps=True),
        _sum_of_products(b, c, a, d, wide, True, wraps=True),
    )
    return tuple(decided_float(fmt, quotient(part, norm, wide), wide.bits - 2) for part in parts)


def divide(z: RealOrComplex, w: RealOrComplex) -> TracedComplex:
    if not isinstance(w, TracedComplex):
        return _complex_arithmetic.divide(z, w)
    fmt, operands = ratios(*parts_of(z), *w._parts)
    on_host = _on_host.real_of_quotient, _on_host.imag_of_quotient
    return TracedComplex._from_parts(
        *record(_quotient if _are_floats(operands) else None, on_host, fmt, operands)
    )


def absolute(z: TracedComplex) -> Traced:
    return _functions.hypot(*z._parts)


def angle(z: TracedComplex) -> Traced:
    return _functions.arctan2(z.imag, z.real)


def _by_host(parts: Sequence[OfRationals]) -> Callable[[TracedComplex], TracedComplex]:
    return lambda z: TracedComplex._from_parts(*record(None, parts, *ratios(*z._parts)))


exp, log = _by_host(_functions_on_host.complex_exp), _by_host(_functions_on_host.complex_log)
sin, cos = _by_host(_functions_on_host.complex_sin), _by_host(_functions_on_host.complex_cos)
sqrt = _by_host(_functions_on_host.complex_sqrt)
