"""The length of an integer, the count of its ones, and its root."""

from bigfix._numbers._format import integer_format
from bigfix._numbers._types import INT64
from bigfix._ops._arithmetic import as_int64, maximum
from bigfix._ops._exact import exact_product
from bigfix._ops._scaled import compare, length, sum_in, width
from bigfix._ops._sqrt import root
from bigfix._ops._steps import magnitude
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._basics import format_for, integers


def bit_length(x: Term) -> Traced:
    """The bits of |x| without leading zeros, as an int64."""
    return maximum(length(magnitude(*integers("bit_length", x))) - 1, x.trace.constant(0))


def bitwise_count(x: Term) -> Traced:
    """How many bits of |x| are set, as an int64."""
    return x.trace.record("count_ones", INT64, (magnitude(*integers("bitwise_count", x)),))


def isqrt(x: Term) -> Traced:
    """The greatest integer whose square is at most x. That of a negative number is marked."""
    (n,) = integers("isqrt", x)
    nearest = nearest_root(n)
    return sum_in(
        nearest, as_int64(compare(n, exact_product(nearest, nearest))), format_for(n), subtract=True
    )


def nearest_root(n: Traced) -> Traced:
    return root(n, integer_format(width(n) // 2 + 2))
