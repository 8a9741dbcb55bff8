"""x ** n for a whole n: square and multiply, from the highest bit of |n| down, on 1 / x if n is negative."""

from typing import Any

import numpy as np

from bigfix._numbers import _values
from bigfix._numbers._marks import Mark
from bigfix._numbers._operands import NEEDS_A_FRACTION
from bigfix._numbers._types import INT64
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._operand import FUNCTIONS
from bigfix._tracing._trace import TracedComplex

from . import _arithmetic
from ._loops import record_fori_loop
from ._scaled import length, marked


def _has_fraction(x: Any) -> bool:
    return not isinstance(x, Hosted) and bool(x._dtype.frac_bits)


def fixed_power(x: Any, n: int) -> Any:
    """For an array or a traced value, and an exponent that is known."""
    if n == 0:
        return x * 0 + 1  # which keeps the marks
    if n < 0 and not _has_fraction(x):
        raise ValueError(f"a negative power has a fraction; {NEEDS_A_FRACTION}")
    result = base = 1 / x if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = result * result
        result = result * base if bit == "1" else result
    return result * 1 if result is x else result


def varying_power(x: Any, n: Any) -> Any:
    """The same steps as a loop. Those before the highest bit of n are exact, as they multiply by 1."""
    exponent = _arithmetic.as_int64(n, "an exponent")
    if isinstance(x, TracedComplex) and isinstance(x.real, Hosted):
        raise TypeError(
            "a Python complex has no precision; make one with bigfix.complex_array(value, bits=...)"
        )
    where = FUNCTIONS["where"]  # which also takes complex values
    base = x = x if isinstance(x, TracedComplex) else _arithmetic.small(x)
    if not _has_fraction(x):
        exponent = marked(exponent, exponent < 0, Mark.DOMAIN)
    elif not isinstance(n, Hosted) or n.assume(lambda value: bool(np.any(_values.objects(value) < 0))):
        base = where(exponent < 0, 1 / x, x)
    # |n| as 64 bits without a sign, since that of -2**63 is no int64.
    size = where(exponent < 0, exponent.trace.record("int_next", INT64, (~exponent,)), exponent)
    count = _arithmetic.maximum(length(size) - (size >= 0), size.trace.constant(0))

    def step(i: Any, result: Any) -> Any:
        result = result * result
        return where((size >> count - 1 - i) & 1 == 1, result * base, result)

    return record_fori_loop(size.trace, 0, count, step, x * 0 + 1)
