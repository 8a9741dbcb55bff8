"""Values that are never rounded: each sum and product is as wide as it has to be."""

from bigfix._numbers import _operands
from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._types import Format
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _arithmetic, _division
from ._scaled import compare, product_within, resized, sum_in, whole_bits


def exact_product(a: Traced, b: Traced) -> Traced:
    return product_within(a, b, whole_bits(a) + whole_bits(b))


def exact_sum(a: Traced, b: Traced, subtract: bool = False) -> Traced:
    fmt = narrowest_format(max(whole_bits(a), whole_bits(b)) + 1, -min(a.exponent, b.exponent))
    return sum_in(a, b, fmt, subtract)


def _times(a: Traced, b: Traced | None) -> Traced:
    return a if b is None else exact_product(a, b)


class Exact:
    """A numerator over a positive integer, for which None stands if it is 1."""

    def __init__(self, numerator: Traced, denominator: Traced | None = None) -> None:
        self.numerator, self.denominator = numerator, denominator

    @classmethod
    def of(cls, term: Term, fmt: Format, clamp: bool = True) -> "Exact":
        """Beside numbers of format `fmt`. `clamp` is as for `_arithmetic.operand`."""
        if not isinstance(term, Hosted) or term.sort.int_bits:
            return cls(_arithmetic.operand(term, fmt, clamp))
        widths = term.assume(lambda values: _operands.ratio_bits(values, fmt, clamp))
        return cls(
            *(
                term.as_number(integer_format(bits), _operands.term_beside, fmt, clamp, which)
                for which, bits in enumerate(widths)
                if bits
            )
        )

    @classmethod
    def operand(cls, term: Term, fmt: Format, clamp: bool = True) -> "Exact":
        """What a term counts as in arithmetic: itself beside integers, and else rounded to the format."""
        return cls(_arithmetic.operand(term, fmt, clamp)) if fmt.frac_bits else cls.of(term, fmt, clamp)

    def common_denominator(self, other: "Exact") -> Traced | None:
        return other.denominator if self.denominator is None else _times(self.denominator, other.denominator)

    def numerators(self, other: "Exact") -> tuple[Traced, Traced]:
        """Those of both, over the common denominator."""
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
        """The quotient, rounded once."""
        return _division.quotient(*self.numerators(other), fmt)

    def rounded(self, fmt: Format) -> Traced:
        if self.denominator is None:
            return resized(self.numerator, fmt, nearest=True)
        return _division.quotient(self.numerator, self.denominator, fmt)
