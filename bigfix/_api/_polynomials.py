"""Polynomials, by Horner's rule in a loop on the device."""

from typing import Any

from bigfix._arrays._complex import split
from bigfix._arrays._fuse import Fused
from bigfix._arrays._lists import array_as, device_among, dtype_among, has_complex, packed
from bigfix._arrays._shaped import require_array
from bigfix._numbers import _operands
from bigfix._numbers._types import Format
from bigfix._tracing._operand import Operand

from ._join import filled_like
from ._loops import fori_loop


def _are_whole(values: Any, fmt: Format) -> bool:
    return not any(_operands.ratio_bits(part, fmt, clamp=True)[1] for part in split(values))


def polyval(p: Any, x: Any) -> Any:
    """r = p[0], and then r = r * x + c for each further coefficient c, in the format that both promote to."""
    p, x = packed(p, beside=x), packed(list(x) if isinstance(x, tuple) else x, beside=p)
    if (dtype := dtype_among(p, x)) is None:
        raise TypeError("bigfix.polyval takes at least one bigfix array; bigfix.array makes one")
    if isinstance(p, Operand):
        require_array(p, "polyval")
    elif (fmt := dtype.fixed) and not fmt.frac_bits and not _are_whole(p, fmt):
        raise TypeError(
            "an array of integers would round these coefficients to whole numbers; "
            "give it a fraction with .astype(bits=..., int_bits=...)"
        )
    table = array_as(p, dtype.of_sums, device_among(p, x), complex=has_complex(x))
    if not table.ndim:
        raise ValueError("bigfix.polyval takes a sequence of coefficients, not a single number")
    table = table if len(table) else filled_like(table, False, shape=(1, *table.shape[1:]))

    def horner(x: Any) -> Any:
        return fori_loop(1, len(table), lambda i, r: r * x + table[i], table[0])

    return Fused(horner, kept=False).run_or_inline((x,), {})
