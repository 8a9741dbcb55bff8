"""The working precision of an approximation, and the error budget that fixes it.

An accuracy of p bits means an absolute error below 2**-p. The error bounds in this folder count working ulps,
each 2**-Working.frac_bits, which is at most 2**-p / (16 p).

An approximation has at most p / 4 levels of argument reduction that add under 8 working ulps each, p / 12
series terms that add under 12 each, and under 64 besides. So all its roundings come to less than a quarter of
the error that it may have. Truncating its series takes another half.
"""

from typing import NamedTuple

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._types import Format
from bigfix._ops._arithmetic import where
from bigfix._ops._scaled import length, product_in, shifted, sum_in
from bigfix._ops._steps import Index, as_traced, is_zero
from bigfix._tracing._trace import Traced

WORKING_INT_BITS = 12  # enough for a value below 4 times a digit below 2**9
LEAST_ACCURACY = 64
HUGE_EXPONENT = 1 << 40  # beyond the range of every format


class Working(NamedTuple):
    """A fixed-point format for intermediate values, with arithmetic whose results have that format."""

    accuracy: int
    frac_bits: int  # of the working ulp; `fmt` may have more
    fmt: Format

    @classmethod
    def of(cls, accuracy: int) -> "Working":
        """Returns the working precision for an approximation with this accuracy."""
        accuracy = max(accuracy, LEAST_ACCURACY)
        frac_bits = accuracy + accuracy.bit_length() + 4
        return cls(
            accuracy, frac_bits, Format(narrowest_format(WORKING_INT_BITS, frac_bits).bits, WORKING_INT_BITS)
        )

    def times(self, a: Traced, b: Traced) -> Traced:
        return product_in(a, b, self.fmt)

    def plus(self, a: Traced, b: Traced) -> Traced:
        return sum_in(a, b, self.fmt)

    def minus(self, a: Traced, b: Traced) -> Traced:
        return sum_in(a, b, self.fmt, subtract=True)

    def shifted(self, a: Traced, count: Index) -> Traced:
        return shifted(a, as_traced(a.trace, count), self.fmt)


def size(a: Traced) -> Traced:
    """Returns an int64 s with 2**(s - 2) <= |a| <= 2**(s - 1), or -HUGE_EXPONENT for zero."""
    return where(is_zero(a), a.trace.constant(-HUGE_EXPONENT), length(a) + a.exponent)
