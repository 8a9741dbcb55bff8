"""The four basic operations, where a host operand such as 1/3 need not be a multiple of the ulp.

Rounding such an operand first would round the result twice, so it counts as an exact ratio instead. For all
other operands, each function here hands over to its namesake in _arithmetic.py or _division.py.
"""

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._operands import Reach, Reading
from bigfix._numbers._types import Format
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _arithmetic, _division
from ._exact import Exact
from ._scaled import whole_bits


def _as_ratios(
    x: Term, y: Term, first: Reach = Reach.NEAR, adds: bool = False
) -> tuple[Exact, Exact, Format] | None:
    """Returns both operands as exact ratios with the result's format, or None if rounding them is harmless.

    `first` is the reach of `x`. If the operation `adds`, a rounded operand gives the same result unless it
    is a tie.
    """

    def can_be_rounded(term: Term, reading: Reading) -> bool:
        if isinstance(term, Traced) or term.sort.int_bits:
            return True
        return term.assume(reading.have_no_tie if adds else reading.are_multiples)

    fmt = _arithmetic.format_of(x, y)
    if not fmt or (can_be_rounded(x, Reading(fmt, first)) and can_be_rounded(y, Reading(fmt))):
        return None
    return Exact.of(x, fmt, first), Exact.of(y, fmt), fmt


def add(x: Term, y: Term) -> Traced:
    if not (ratios := _as_ratios(x, y, adds=True)):
        return _arithmetic.add(x, y)
    a, b, fmt = ratios
    return (a + b).rounded(fmt)


def subtract(x: Term, y: Term) -> Traced:
    if not (ratios := _as_ratios(x, y, adds=True)):
        return _arithmetic.subtract(x, y)
    a, b, fmt = ratios
    return (a - b).rounded(fmt)


def multiply(x: Term, y: Term) -> Traced:
    if not (ratios := _as_ratios(x, y)):
        return _arithmetic.multiply(x, y)
    a, b, fmt = ratios
    return (a * b).rounded(fmt)


def divide(x: Term, y: Term) -> Traced:
    if not (ratios := _as_ratios(x, y, Reach.LARGE)):
        return _division.divide(x, y)
    a, b, fmt = ratios
    return a.over(b, fmt)


def _floor(a: Exact, b: Exact, fmt: Format) -> Traced:
    return _division.floor_and_remainder(*a.numerators(b), fmt, fmt.int_bits)[0]


def _remainder(a: Exact, b: Exact, fmt: Format) -> Traced:
    dividend, divisor = a.numerators(b)
    holding = narrowest_format(whole_bits(divisor), -min(dividend.exponent, divisor.exponent))
    rest = _division.floor_and_remainder(dividend, divisor, holding, None)[1]
    return Exact(rest, a.common_denominator(b)).rounded(fmt)


def floor_divide(x: Term, y: Term) -> Traced:
    ratios = _as_ratios(x, y, Reach.LARGE)
    return _floor(*ratios) if ratios else _division.floor_divide(x, y)


def remainder(x: Term, y: Term) -> Traced:
    ratios = _as_ratios(x, y, Reach.LARGE)
    return _remainder(*ratios) if ratios else _division.remainder(x, y)


def divmod(x: Term, y: Term) -> tuple[Traced, Traced]:
    ratios = _as_ratios(x, y, Reach.LARGE)
    return (_floor(*ratios), _remainder(*ratios)) if ratios else _division.divmod(x, y)
