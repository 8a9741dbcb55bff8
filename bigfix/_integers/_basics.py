"""Turns the operands of an integer function into traced integers, and has small operations on those."""

from bigfix._numbers import _convert, _values
from bigfix._numbers._format import integer_format
from bigfix._numbers._sizes import round_up, within_limit
from bigfix._numbers._types import Format
from bigfix._ops._arithmetic import AND, as_int64, require_integers
from bigfix._ops._division import floor_and_remainder
from bigfix._ops._scaled import bitwise, compare, length, resized, sum_in, width
from bigfix._ops._steps import Index, as_traced, chosen, is_zero
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Trace, Traced

WORD_BITS = 32


def _integer(term: Term) -> Traced:
    if isinstance(term, Traced) and term.type.has_precision:
        return term
    if isinstance(term, Traced) or term.sort.small:
        return resized(as_int64(term), integer_format(64))
    bits = within_limit(term.sort.int_bits, "an integer operand")
    return term.as_number(integer_format(bits), _convert.bounded)


def integers(name: str, *terms: Term) -> list[Traced]:
    """Returns the operands of the function `name` as fixed-point numbers without a fraction.

    A Python int gets a format that holds it. An operand that is not an integer raises TypeError.
    """
    require_integers(name, *terms)
    return list(map(_integer, terms))


def literal(trace: Trace, number: int) -> Traced:
    """Returns a Python int of any length as a traced integer."""
    return _integer(Hosted.fixed(trace, number))


def format_for(*values: Traced) -> Format:
    """Returns the integer format that is as wide as the widest of the values."""
    return integer_format(max(map(width, values)))


def in_words(bits: int) -> int:
    """Rounds a number of bits up to a positive multiple of 32."""
    return round_up(max(bits, 1), WORD_BITS)


def _longest(values: object) -> int:
    return in_words(max((int(n).bit_length() for n in _values.objects(values).flat), default=0))


def magnitude_bits(term: Term, measured: int | None) -> int:
    """Returns a multiple of 32 that bounds the bit length of |term|.

    A host value is measured here. For an array the bound is `measured`, if the caller has found its longest
    element, and otherwise the width of its format.
    """
    return term.assume(_longest) if isinstance(term, Hosted) else measured or in_words(width(term))


def plus(a: Traced, b: Index, fmt: Format | None = None) -> Traced:
    """Returns a + b, by default in the format of `a`."""
    return sum_in(a, as_traced(a.trace, b), fmt or format_for(a))


def equals(a: Traced, b: Index) -> Traced:
    return compare(a, as_traced(a.trace, b), equal=True)


def or_one(divisor: Traced) -> Traced:
    """Replaces a divisor of 0 by 1, so that dividing by it gives no mark."""
    return chosen(is_zero(divisor), divisor.trace.constant(1), divisor)


def modulo(a: Traced, m: Traced) -> Traced:
    """Returns a % m, in the format of `m`."""
    return floor_and_remainder(a, m, format_for(m), None)[1]


def trailing_zeros(a: Traced) -> Traced:
    """Counts the zeros below the lowest set bit, which is a & -a. The count for zero is -2."""
    minus = sum_in(a.trace.constant(0), a, integer_format(width(a) + 1), subtract=True)
    lowest = bitwise(AND, a, minus)
    count: Traced = length(lowest) - 2
    return count
