"""The format in which an estimate is made.

An **accuracy** of p bits means an absolute error below 2**-p. The error bounds in this folder count
**units**, of which 16 p or more make 2**-p. An estimate has at most p / 4 levels, which add under 8 units
each, p / 12 terms, which add under 12, and under 64 units besides. So all its roundings come to less than a
quarter of the error that it may have. The terms that its series leave out take another half.
"""

from typing import NamedTuple

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._types import Format
from bigfix._ops._arithmetic import where
from bigfix._ops._scaled import (
    length,
    product_in,
    shifted,
    sum_in,
)
from bigfix._ops._steps import Index, as_traced, is_zero
from bigfix._tracing._trace import Traced

WHOLE = 12  # bits, for a value below 4 times a digit below 2**9
LEAST_ACCURACY = 64
FAR = 1 << 40  # an exponent beyond those of all formats


class Working(NamedTuple):
    accuracy: int
    frac_bits: int  # of a unit; the format may have more
    fmt: Format

    @classmethod
    def of(cls, accuracy: int) -> "Working":
        accuracy = max(accuracy, LEAST_ACCURACY)
        frac_bits = accuracy + accuracy.bit_length() + 4
        return cls(accuracy, frac_bits, Format(narrowest_format(WHOLE, frac_bits).bits, WHOLE))

    def times(self, a: Traced, b: Traced) -> Traced:
        return product_in(a, b, self.fmt)

    def plus(self, a: Traced, b: Traced) -> Traced:
        return sum_in(a, b, self.fmt)

    def minus(self, a: Traced, b: Traced) -> Traced:
        return sum_in(a, b, self.fmt, subtract=True)

    def shifted(self, a: Traced, count: Index) -> Traced:
        return shifted(a, as_traced(a.trace, count), self.fmt)


def size(a: Traced) -> Traced:
    """The s with 2**(s - 2) <= |a| <= 2**(s - 1), or -FAR for zero."""
    return where(is_zero(a), a.trace.constant(-FAR), length(a) + a.exponent)
