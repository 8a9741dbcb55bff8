"""Computes x ** n for an integer n by left-to-right binary exponentiation, on 1 / x if n is negative."""

import numpy as np

from bigfix._numbers import _values
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import NEEDS_A_FRACTION
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._operand import Operand
from bigfix._tracing._operators import Function
from bigfix._tracing._trace import Traced, TracedComplex
from bigfix._tracing._tree import Tree

from . import _arithmetic, _complex_arithmetic
from ._complex_arithmetic import RealOrComplex
from ._loops import record_fori_loop
from ._scaled import length, marked
from ._steps import wrapping_product


def _has_fraction(x: Operand) -> bool:
    return not isinstance(x, Hosted) and not x._dtype.holds_only_integers


def fixed_power(x: Tree, n: int) -> Tree:
    """Returns x ** n for an array or a traced value, as straight code for an exponent that is known."""
    if n == 0:
        return x * 0 + 1  # which keeps the marks
    if n < 0 and not _has_fraction(x):
        raise ValueError(f"a negative power has a fraction; {NEEDS_A_FRACTION}")
    result = base = 1 / x if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = result * result
        result = result * base if bit == "1" else result
    return result * 1 if result is x else result


def may_be_negative(n: Term) -> bool:
    return not isinstance(n, Hosted) or n.assume(lambda value: bool(np.any(_values.objects(value) < 0)))


def _where_for(x: RealOrComplex) -> Function:
    return _complex_arithmetic.where if isinstance(x, TracedComplex) else _arithmetic.where


def by_squaring(base: Tree, size: Traced) -> Tree:
    """Records base ** size as a loop, where `size` has 64 bits and no sign."""
    count = _arithmetic.maximum(length(size) - (size >= 0), size.trace.constant(0))

    def step(i: Traced, result: Tree) -> Tree:
        result = result * result
        return _where_for(base)((size >> count - 1 - i) & 1 == 1, result * base, result)

    return record_fori_loop(size.trace, 0, count, step, base * 0 + 1)


def varying_power(x: RealOrComplex, n: Term) -> Tree:
    """Records x ** n as a loop, for an exponent that is not known.

    It gives the bits of `fixed_power`, since the steps before the highest bit of n multiply by 1 exactly.
    """
    exponent = _arithmetic.as_int64(n, "an exponent")
    if isinstance(x, TracedComplex) and isinstance(x.real, Hosted):
        raise TypeError(
            "a Python complex has no precision; make one with bigfix.complex_array(value, bits=...)"
        )
    base = x = x if isinstance(x, TracedComplex) else _arithmetic.small(x)
    if not _has_fraction(x):
        exponent = marked(exponent, exponent < 0, Mark.DOMAIN)
    elif may_be_negative(n):
        base = _where_for(x)(exponent < 0, 1 / x, x)
    # |n| as 64 bits without a sign, since that of -2**63 is no int64.
    size = _arithmetic.where(exponent < 0, wrapping_product(exponent, -1), exponent)
    return by_squaring(base, size)
