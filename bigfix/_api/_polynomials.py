"""Polynomials, by Horner's rule on the device."""

from functools import partial
from typing import Any

from bigfix._arrays._exactly import working_format
from bigfix._arrays._fuse import Fused, as_result, conversion
from bigfix._arrays._lists import array_as, device_among, dtype_among, has_complex, packed
from bigfix._arrays._shaped import require_array
from bigfix._numbers._types import Dtype
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import lift_all
from bigfix._tracing._operand import Operand
from bigfix._tracing._trace import Symbolic, Trace, active_trace

from ._join import filled_like
from ._loops import fori_loop


def _unrolled(trace: Trace, p: Any, x: Any, dtype: Dtype) -> Any:
    """For coefficients that are known only when the fused function runs."""
    if isinstance(p, Hosted):
        p = [p.mapped(lambda values, k=k: values[k]) for k in range(p.assume(len))]  # type: ignore[misc]
    terms, work = lift_all(trace, list(p) or [0]), dtype
    for term in _tree.leaves(terms):
        if (fmt := dtype.fixed) and isinstance(term, Hosted):
            work = max(work, term.assume(partial(working_format, fmt)), key=lambda each: each.words)
    result = conversion(work)(terms[0])
    for term in terms[1:]:
        result = result * x + term
    return result if work is dtype else as_result(dtype)(result)


def polyval(p: Any, x: Any) -> Any:
    """r = p[0], and then r = r * x + c for each further coefficient c, in the format that both promote to.

    If that cannot hold the host values among the coefficients, the steps have over twice as many bits.
    """
    x = packed(list(x) if isinstance(x, tuple) else x, beside=p)
    if (dtype := dtype_among(p, x)) is None:
        raise TypeError("bigfix.polyval takes at least one bigfix array; bigfix.array makes one")
    dtype, trace = dtype.of_sums, active_trace.get()
    listed = isinstance(p, list | tuple) and any(isinstance(c, Symbolic) for c in _tree.leaves(p))
    if trace and (listed or (isinstance(p, Hosted) and not p.sort.single)):
        return _unrolled(trace, p, x, dtype)
    if isinstance(p, Operand):
        require_array(p, "polyval")
    work = working_format(dtype.fixed, p) if dtype.fixed else dtype
    table = array_as(p, work, device_among(p, x), complex=has_complex(x))
    if not table.ndim:
        raise ValueError("bigfix.polyval takes a sequence of coefficients, not a single number")
    table = table if len(table) else filled_like(table, False, shape=(1, *table.shape[1:]))

    def horner(x: Any) -> Any:
        result = fori_loop(1, len(table), lambda i, r: r * x + table[i], table[0])
        return result if work is dtype else as_result(dtype)(result)

    return Fused(horner, kept=False).run_or_inline((x,), {})
