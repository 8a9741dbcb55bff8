"""Decides |x - y| <= atol + rtol * |y| exactly, for real and complex operands."""

import numpy as np

from bigfix._numbers import _values
from bigfix._numbers._format import integer_format
from bigfix._numbers._operands import Reach
from bigfix._numbers._values import HostValue
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced, TracedComplex

from ._arithmetic import format_of
from ._complex_arithmetic import RealOrComplex, parts_of
from ._exact import Exact


def _infinities(values: HostValue) -> HostValue:
    array = _values.objects(values)
    return np.array(_values.each(_values.is_infinite, array), bool).reshape(array.shape)[()]


def _finite_real(term: Term) -> tuple[Term, list[Traced]]:
    """Returns the term with zeros for its infinities, which only host values have, and masks of those."""
    if not isinstance(term, Hosted) or not term.assume(lambda values: bool(_infinities(values).any())):
        return term, []
    zeroed = term.mapped(lambda values: np.where(_infinities(values), 0, _values.objects(values))[()])
    return zeroed, [term.mapped(_infinities).as_small()]


def _finite(term: RealOrComplex) -> tuple[RealOrComplex, list[Traced]]:
    if not isinstance(term, TracedComplex):
        return _finite_real(term)
    (real, first), (imag, second) = map(_finite_real, term._parts)
    return TracedComplex._from_parts(real, imag), first + second


def isclose(x: RealOrComplex, y: RealOrComplex, rtol: RealOrComplex, atol: RealOrComplex) -> Traced:
    if isinstance(rtol, TracedComplex) or isinstance(atol, TracedComplex):
        raise TypeError("rtol and atol must be real")
    (x, x_infinite), (y, y_infinite), (atol, boundless) = _finite(x), _finite(y), _finite_real(atol)
    close = _within(x, y, rtol, atol)
    for mask in boundless:
        close = close | mask
    for mask in x_infinite + y_infinite:
        close = close & ~mask
    return close


def _within(x: RealOrComplex, y: RealOrComplex, rtol: Term, atol: Term) -> Traced:
    fmt = format_of(*parts_of(x), *parts_of(y), rtol, atol) or integer_format(64)

    def exact(*terms: Term) -> list[Exact]:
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
    zero = Exact(t.numerator.trace.constant(0))
    return (excess <= zero) | (excess * excess <= (absolute + absolute) * (relative + relative))
