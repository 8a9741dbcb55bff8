"""Arithmetic with a host value that is no multiple of the last place, and counts at its exact value.

Each function is that of the same name in _arithmetic.py or _division.py for all other operands.
"""

import functools
from collections.abc import Callable
from typing import Any

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._operands import Reach, Reading, with_fraction
from bigfix._numbers._types import Format
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _arithmetic, _division
from ._exact import Exact
from ._scaled import whole_bits


def _with_fractions(
    usual: Callable[[Term, Term], Any],
    exact: Callable[[Exact, Exact, Format], Any],
    first: Reach = Reach.NEAR,
    adds: bool = False,
) -> Callable[[Term, Term], Any]:
    """`first` is the reach of the first operand. Where it `adds`, a rounded term gives the same
    result, unless it is a tie.
    """

    def can_be_rounded(term: Term, reading: Reading) -> bool:
        if isinstance(term, Traced) or term.sort.int_bits:
            return True
        return term.assume(reading.have_no_tie if adds and reading.fmt.frac_bits else reading.are_multiples)

    @functools.wraps(usual)
    def function(x: Term, y: Term) -> Any:
        fmt = _arithmetic.format_of(x, y)
        if fmt and not (can_be_rounded(x, Reading(fmt, first)) and can_be_rounded(y, Reading(fmt))):
            return exact(Exact.of(x, fmt, first), Exact.of(y, fmt), fmt)
        return usual(x, y)

    return function


def _quotient(a: Exact, b: Exact, fmt: Format) -> Traced:
    return a.over(b, with_fraction("a quotient", fmt))


def _floor(a: Exact, b: Exact, fmt: Format) -> Traced:
    return _division.floor_and_remainder(*a.numerators(b), fmt, fmt.int_bits)[0]


def _remainder(a: Exact, b: Exact, fmt: Format) -> Traced:
    dividend, divisor = a.numerators(b)
    holding = narrowest_format(whole_bits(divisor), -min(dividend.exponent, divisor.exponent))
    rest = _division.floor_and_remainder(dividend, divisor, holding, None)[1]
    return Exact(rest, a.common_denominator(b)).as_result(fmt)


add = _with_fractions(_arithmetic.add, lambda a, b, fmt: (a + b).as_result(fmt), adds=True)
subtract = _with_fractions(_arithmetic.subtract, lambda a, b, fmt: (a - b).as_result(fmt), adds=True)
multiply = _with_fractions(_arithmetic.multiply, lambda a, b, fmt: (a * b).as_result(fmt))
divide = _with_fractions(_division.divide, _quotient, Reach.LARGE)
floor_divide = _with_fractions(_division.floor_divide, _floor, Reach.LARGE)
remainder = _with_fractions(_division.remainder, _remainder, Reach.LARGE)
divmod = _with_fractions(_division.divmod, lambda *both: (_floor(*both), _remainder(*both)), Reach.LARGE)
