"""Whether |x - y| <= atol + rtol * |y|, with nothing rounded."""

from typing import Any

from bigfix._numbers._format import integer_format
from bigfix._tracing._trace import Traced, TracedComplex

from ._arithmetic import format_of
from ._complex_arithmetic import parts_of
from ._exact import Exact


def isclose(x: Any, y: Any, rtol: Any, atol: Any) -> Traced:
    if isinstance(rtol, TracedComplex) or isinstance(atol, TracedComplex):
        raise TypeError("rtol and atol must be real")
    fmt = format_of(*parts_of(x), *parts_of(y), rtol, atol) or integer_format(64)

    def exact(*terms: Any) -> list[Exact]:
        return [Exact.of(term, fmt, clamp=False) for term in terms]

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
