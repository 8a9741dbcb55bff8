"""Decides |x - y| <= atol + rtol * |y| exactly, for real and complex operands."""

from collections.abc import Callable
from typing import Any, TypeAlias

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

Number: TypeAlias = Any  # an Exact, or its like on the host
Within = Callable[[RealOrComplex, RealOrComplex, Term, Term], Traced]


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


def isclose(
    within: Within, x: RealOrComplex, y: RealOrComplex, rtol: RealOrComplex, atol: RealOrComplex
) -> Traced:
    """Records the test by `within`, which takes only finite operands."""
    if isinstance(rtol, TracedComplex) or isinstance(atol, TracedComplex):
        raise TypeError("rtol and atol must be real")
    (x, x_infinite), (y, y_infinite), (atol, boundless) = _finite(x), _finite(y), _finite_real(atol)
    close = within(x, y, rtol, atol)
    for mask in boundless:
        close = close | mask
    for mask in x_infinite + y_infinite:
        close = close & ~mask
    return close


def fixed_within(x: RealOrComplex, y: RealOrComplex, rtol: Term, atol: Term) -> Traced:
    fmt = format_of(*parts_of(x), *parts_of(y), rtol, atol) or integer_format(64)

    def exact(*terms: Term) -> list[Exact]:
        return [Exact.of(term, fmt, Reach.LARGE) for term in terms]

    if not isinstance(x, TracedComplex) and not isinstance(y, TracedComplex):
        a, c, r, t = exact(x, y, rtol, atol)
        return abs(a - c) <= t + r * abs(c)
    close: Traced = complex_within(
        Exact(rtol.trace.constant(0)), *exact(*parts_of(x), *parts_of(y), rtol, atol)
    )
    return close


def complex_within(zero: Number, a: Number, b: Number, c: Number, d: Number, r: Number, t: Number) -> Any:
    """Decides |x - y| <= t + r |y| for x = a + bi and y = c + di, in any exact arithmetic.

    With D = |x - y|**2 and Y = |y|**2, squaring both sides gives D - t**2 - r**2 Y <= 2 t r sqrt(Y).
    That holds if its left side is not positive, and else it can be squared again.
    """
    across, up, absolute, relative = a - c, b - d, t * t, r * r * (c * c + d * d)
    excess = across * across + up * up - absolute - relative
    return (excess <= zero) | (excess * excess <= (absolute + absolute) * (relative + relative))
