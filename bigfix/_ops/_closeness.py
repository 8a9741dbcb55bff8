"""Whether |x - y| <= atol + rtol * |y|, with nothing rounded."""

from typing import Any

import numpy as np

from bigfix._numbers import _values
from bigfix._numbers._format import integer_format
from bigfix._numbers._operands import Reach
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._trace import Traced, TracedComplex

from ._arithmetic import format_of
from ._complex_arithmetic import parts_of
from ._exact import Exact


def _infinities(values: Any) -> Any:
    array = _values.objects(values)
    return np.array(_values.each(_values.is_infinite, array), bool).reshape(array.shape)[()]


def _finite(term: Any) -> tuple[Any, list[Traced]]:
    """The term with zeros for its infinities, and masks of where those are. Only host values have any."""
    if isinstance(term, TracedComplex):
        (real, first), (imag, second) = map(_finite, term._parts)
        return TracedComplex._from_parts(real, imag), first + second
    if not isinstance(term, Hosted) or not term.assume(lambda values: bool(_infinities(values).any())):
        return term, []
    zeroed = term.mapped(lambda values: np.where(_infinities(values), 0, _values.objects(values))[()])
    return zeroed, [term.mapped(_infinities).as_small()]


def isclose(x: Any, y: Any, rtol: Any, atol: Any) -> Traced:
    if isinstance(rtol, TracedComplex) or isinstance(atol, TracedComplex):
        raise TypeError("rtol and atol must be real")
    (x, x_infinite), (y, y_infinite), (atol, boundless) = map(_finite, (x, y, atol))
    close = _within(x, y, rtol, atol)
    for mask in boundless:
        close = close | mask
    for mask in x_infinite + y_infinite:
        close = close & ~mask
    return close


def _within(x: Any, y: Any, rtol: Any, atol: Any) -> Traced:
    fmt = format_of(*parts_of(x), *parts_of(y), rtol, atol) or integer_format(64)

    def exact(*terms: Any) -> list[Exact]:
        return [Exact.of(term, fmt, Reach.LARGE) for term in terms]

    r, t = exact(rtol, atol)
    if not isinstance(x, TracedComplex) and not isinstance(y, TracedComplex):
        a, c = exact(x, y)
        return abs(a - c) <= t + r * abs(c)
    # With D = |x - y|**2 and Y = |y|**2, squaring both sides gives D - t**2 - r**2 Y <= 2 t r sqrt(Y).
    # That holds if its left side is not positive, and else it can be squared again.
    a, b, c, d = exact(*parts_of(x), *parts_of(y))
    across, up, absolute, relative = a - c, b - d, t * t, r * r * (c * c + d * d)
    excess = across * across + up * up - absolute - relative
    close: Traced = (excess <= Exact(t.numerator.trace.constant(0))) | (
        excess * excess <= (absolute + absolute) * (relative + relative)
    )
    return close
