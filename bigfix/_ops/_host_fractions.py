"""Arithmetic of an integer array with a host value that is not whole, which counts at its exact value.

Each function is that of the same name in _arithmetic.py or _division.py for all other operands.
"""

import functools
from collections.abc import Callable
from typing import Any

from bigfix._numbers._format import integer_format
from bigfix._numbers._types import Format
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _arithmetic, _division
from ._exact import Exact
from ._scaled import width


def _with_fractions(
    usual: Callable[[Term, Term], Any], exact: Callable[[Exact, Exact, Format], Any], divides: bool = False
) -> Callable[[Term, Term], Any]:
    @functools.wraps(usual)
    def function(x: Term, y: Term) -> Any:
        fmt = _arithmetic.format_of(x, y)
        if fmt and not fmt.frac_bits and not all(isinstance(t, Traced) or t.sort.int_bits for t in (x, y)):
            a, b = Exact.of(x, fmt, clamp=not divides), Exact.of(y, fmt)
            if a.denominator is not None or b.denominator is not None:
                return exact(a, b, fmt)
        return usual(x, y)

    return function


def _floor(a: Exact, b: Exact, fmt: Format) -> Traced:
    return _division.floor_and_remainder(*a.numerators(b), fmt, fmt.int_bits)[0]


def _remainder(a: Exact, b: Exact, fmt: Format) -> Traced:
    dividend, divisor = a.numerators(b)
    rest = _division.floor_and_remainder(dividend, divisor, integer_format(width(divisor)), None)[1]
    return Exact(rest, a.common_denominator(b)).rounded(fmt)


add = _with_fractions(_arithmetic.add, lambda a, b, fmt: (a + b).rounded(fmt))
subtract = _with_fractions(_arithmetic.subtract, lambda a, b, fmt: (a - b).rounded(fmt))
multiply = _with_fractions(_arithmetic.multiply, lambda a, b, fmt: (a * b).rounded(fmt))
divide = _with_fractions(_division.divide, Exact.over, divides=True)
floor_divide = _with_fractions(_division.floor_divide, _floor, divides=True)
remainder = _with_fractions(_division.remainder, _remainder, divides=True)
divmod = _with_fractions(_division.divmod, lambda *both: (_floor(*both), _remainder(*both)), divides=True)
