"""Scales uniform random fractions to uniform random integers in a range."""

from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Format
from bigfix._ops._exact import exact_product, exact_sum
from bigfix._ops._scaled import compare, marked, sum_in
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._basics import integers

SPARE_BITS = 192  # by which the fraction is longer than the result, so the bias is below 2**-192


def between(fmt: Format, low: Term, high: Term, fraction: Traced) -> Traced:
    """Returns low + floor((high - low) * fraction) in the format `fmt`, marked unless low < high."""
    first, stop = integers("randint", low, high)
    empty = marked(low.trace.constant(0), ~compare(first, stop), Mark.DOMAIN)
    span = exact_sum(exact_sum(stop, first, subtract=True), empty)
    return sum_in(first, exact_product(span, fraction), fmt)
