"""Evaluates polynomials by Horner's rule, as a loop on the device."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from functools import partial
from operator import itemgetter
from typing import overload

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._exactly import working_format
from bigfix._arrays._fuse import Fused, as_result, conversion
from bigfix._arrays._lists import array_as, device_among, dtype_among, format_among, has_complex, packed
from bigfix._arrays._shaped import require_array
from bigfix._numbers._reading_out import precise
from bigfix._numbers._types import Dtype
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import lift_all
from bigfix._tracing._operand import Operand
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike
from bigfix._tracing._trace import Symbolic, Trace, active_trace
from bigfix._tracing._tree import Tree

from ._join import filled_like
from ._loops import fori_loop


def _unrolled(trace: Trace, p: Tree, x: Tree, dtype: Dtype) -> Tree:
    """Records Horner's rule as straight code, for coefficients that are known only when the program runs."""
    if isinstance(p, Hosted):
        p = [p.mapped(itemgetter(k)) for k in range(p.assume(len))]
    terms, work = lift_all(trace, list(p) or [0]), dtype
    for term in _tree.leaves(terms):
        if dtype.has_precision and isinstance(term, Hosted):
            work = max(
                work, term.assume(partial(working_format, precise(dtype))), key=lambda each: each.words
            )
    result = conversion(work)(terms[0])
    for term in terms[1:]:
        result = result * x + term
    return result if work is dtype else as_result(dtype)(result)


def _evaluated(p: Tree, x: Tree) -> Tree:
    x = packed(list(x) if isinstance(x, tuple) else x, beside=p)
    if (dtype := format_among(p, x) or dtype_among(p, x)) is None:
        raise TypeError("bigfix.polyval takes at least one bigfix array; bigfix.array makes one")
    dtype, trace = dtype.of_sums, active_trace.get()
    listed = isinstance(p, list | tuple) and any(isinstance(c, Symbolic) for c in _tree.leaves(p))
    if trace and (listed or (isinstance(p, Hosted) and not p.sort.single)):
        return _unrolled(trace, p, x, dtype)
    if isinstance(p, Operand):
        require_array(p, "polyval")
    work = working_format(precise(dtype), p) if dtype.has_precision else dtype
    table = array_as(p, work, device_among(p, x), complex=has_complex(x))
    if not table.ndim:
        raise ValueError("bigfix.polyval takes a sequence of coefficients, not a single number")
    table = table if len(table) else filled_like(table, False, shape=(1, *table.shape[1:]))

    def horner(x: Tree) -> Tree:
        result = fori_loop(1, len(table), lambda i, r: r * x + table[i], table[0])
        return result if work is dtype else as_result(dtype)(result)

    return Fused(horner, kept=False).run_or_inline((x,), {})


@overload
def polyval(p: RealLike, x: RealLike) -> Array: ...
@overload
def polyval(p: ComplexLike, x: ArrayLike) -> Complex: ...
@overload
def polyval(p: ArrayLike, x: ComplexLike) -> Complex: ...
def polyval(p: ArrayLike, x: ArrayLike) -> Array | Complex:
    """Evaluates a polynomial by Horner's rule: `r = p[0]`, and then `r = r * x + c` for each further `c`.

    Each product is rounded. If the format cannot hold the host values among the coefficients, the steps have
    over twice as many bits.

    Parameters
    ----------
    p : array_like
        The coefficients, highest power first. In a fused function it can be a list of traced values.
    x : array_like
        The points.

    Returns
    -------
    Array or Complex
        The values, in the format that `p` and `x` promote to.

    Raises
    ------
    TypeError
        If neither operand is or holds a bigfix array.
    ValueError
        If `p` is a single number.

    Examples
    --------
    >>> bf.polyval([1, 0, -2], bf.array([2, "1.5"], bits=96))
    Array([2.0, 0.25], bits=96, int_bits=24)
    """
    result: Array | Complex = _evaluated(p, x)
    return result
