"""The bit length, the population count and the square root of integers."""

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
    """Returns the number of bits of |x| without leading zeros, as an int64."""
    return maximum(length(magnitude(*integers("bit_length", x))) - 1, x.trace.constant(0))


def bitwise_count(x: Term) -> Traced:
    """Returns the number of set bits of |x|, as an int64."""
    return x.trace.record("count_ones", INT64, (magnitude(*integers("bitwise_count", x)),))


def isqrt(x: Term) -> Traced:
    """Returns the greatest integer whose square is at most x. A negative x gives a marked result."""
    (n,) = integers("isqrt", x)
    nearest = nearest_root(n)
    return sum_in(
        nearest, as_int64(compare(n, exact_product(nearest, nearest))), format_for(n), subtract=True
    )


def nearest_root(n: Traced) -> Traced:
    """Returns the integer that is nearest to the square root of n."""
    return root(n, integer_format(width(n) // 2 + 2))
