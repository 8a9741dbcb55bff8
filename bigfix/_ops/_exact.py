"""Exact rational arithmetic inside a program: each sum and product is as wide as it has to be.

A formula of several steps is computed in these terms and rounded once, at the end.
"""

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._marks import FRACTION
from bigfix._numbers._operands import Reach, Reading
from bigfix._numbers._types import Format
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _arithmetic, _division
from ._scaled import compare, marked, product_within, resized, sum_in, unmarked, whole_bits


def exact_product(a: Traced, b: Traced) -> Traced:
    return product_within(a, b, whole_bits(a) + whole_bits(b))


def exact_sum(a: Traced, b: Traced, subtract: bool = False) -> Traced:
    fmt = narrowest_format(max(whole_bits(a), whole_bits(b)) + 1, -min(a.exponent, b.exponent))
    return sum_in(a, b, fmt, subtract)


def _times(a: Traced, b: Traced | None) -> Traced:
    return a if b is None else exact_product(a, b)


class Exact:
    """A ratio of two traced values. The denominator is a positive integer, or None for 1."""

    def __init__(self, numerator: Traced, denominator: Traced | None = None) -> None:
        self.numerator, self.denominator = numerator, denominator

    @classmethod
    def of(cls, term: Term, fmt: Format, reach: Reach = Reach.NEAR) -> "Exact":
        """Returns a term exactly, as far as an operation on numbers of `fmt` with this reach can tell."""
        if not isinstance(term, Hosted) or term.sort.int_bits:
            return cls(_arithmetic.operand(term, fmt, reach))
        reading = Reading(fmt, reach)
        if own := term.assume(reading.exact_format):
            return cls(term.as_number(own, reading.rounded))
        widths = enumerate(term.assume(reading.ratio_bits))
        return cls(*(term.as_number(integer_format(bits), reading.term, which) for which, bits in widths))

    def common_denominator(self, other: "Exact") -> Traced | None:
        return other.denominator if self.denominator is None else _times(self.denominator, other.denominator)

    def numerators(self, other: "Exact") -> tuple[Traced, Traced]:
        """Returns the numerators of both values over their common denominator."""
        return _times(self.numerator, other.denominator), _times(other.numerator, self.denominator)

    def __add__(self, other: "Exact") -> "Exact":
        return Exact(exact_sum(*self.numerators(other)), self.common_denominator(other))

    def __sub__(self, other: "Exact") -> "Exact":
        return Exact(exact_sum(*self.numerators(other), subtract=True), self.common_denominator(other))

    def __mul__(self, other: "Exact") -> "Exact":
        return Exact(exact_product(self.numerator, other.numerator), self.common_denominator(other))

    def __abs__(self) -> "Exact":
        zero, value = self.numerator.trace.constant(0), self.numerator
        plus, minus = exact_sum(zero, value), exact_sum(zero, value, subtract=True)
        return Exact(
            value.trace.record("select", plus.type, (compare(value, zero), minus, plus)), self.denominator
        )

    def __le__(self, other: "Exact") -> Traced:
        return _arithmetic.invert(compare(*other.numerators(self)))

    def over(self, other: "Exact", fmt: Format) -> Traced:
        """Records the quotient of the two values, rounded once to `fmt`."""
        return _division.quotient(*self.numerators(other), fmt)

    def rounded(self, fmt: Format) -> Traced:
        if self.denominator is None:
            return resized(self.numerator, fmt, nearest=True)
        return _division.quotient(self.numerator, self.denominator, fmt)

    def as_result(self, fmt: Format) -> Traced:
        """Rounds once to `fmt`. In a format of integers, the call raises unless the value is whole."""
        result, trace = self.rounded(fmt), self.numerator.trace
        if not fmt.holds_only_integers or (self.denominator is None and self.numerator.exponent >= 0):
            return result
        is_whole = compare(*self.numerators(Exact(result)), equal=True)
        trace.may_have_fractions = True
        return sum_in(result, marked(trace.constant(0), ~is_whole & unmarked(result), FRACTION), fmt)
