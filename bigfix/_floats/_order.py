"""Records the comparisons of floats, and the choices that rest on them."""

from bigfix._numbers._types import INT64
from bigfix._ops._arithmetic import invert, where
from bigfix._ops._complex_arithmetic import RealOrComplex, parts_of
from bigfix._ops._float_conversion import comparable, to_float
from bigfix._ops._scaled import compare
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced, TracedComplex

from . import _on_host
from ._arithmetic import float_of, ratios
from ._ziv import record


def _operands(x: Term, y: Term) -> tuple[Traced, Traced]:
    fmt = float_of(x, y)
    return comparable(x, fmt), comparable(y, fmt)


def less(x: Term, y: Term) -> Traced:
    return compare(*_operands(x, y))


def less_equal(x: Term, y: Term) -> Traced:
    return invert(less(y, x))


def equal(x: Term, y: Term) -> Traced:
    return compare(*_operands(x, y), equal=True)


def not_equal(x: Term, y: Term) -> Traced:
    return invert(equal(x, y))


def _extreme(x: Term, y: Term, largest: bool) -> Traced:
    """An infinite host value is out of range, so it marks only where it wins."""
    fmt, (a, b) = float_of(x, y), _operands(x, y)
    return where(compare(a, b) if largest else compare(b, a), to_float(b, fmt), to_float(a, fmt))


def minimum(x: Term, y: Term) -> Traced:
    return _extreme(x, y, largest=False)


def maximum(x: Term, y: Term) -> Traced:
    return _extreme(x, y, largest=True)


def clip(x: Term, low: Term, high: Term) -> Traced:
    fmt = float_of(x, low, high)
    return minimum(maximum(to_float(x, fmt), low), high)


def sign(x: Traced) -> Traced:
    zero = x.trace.constant(0)
    return to_float(where(compare(x, zero), x.trace.constant(-1), compare(zero, x)), float_of(x))


def within(x: RealOrComplex, y: RealOrComplex, rtol: Term, atol: Term) -> Traced:
    """Decides |x - y| <= atol + rtol * |y| exactly."""
    if isinstance(x, TracedComplex) or isinstance(y, TracedComplex):
        function, operands = _on_host.complex_isclose, ratios(*parts_of(x), *parts_of(y), rtol, atol)
    else:
        function, operands = _on_host.isclose, ratios(x, y, rtol, atol)  # type: ignore[assignment]
    close: Traced = record(None, [function], *operands, INT64)[0] != 0
    return close
