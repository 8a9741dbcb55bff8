"""Cumulative sums, and their inverse: differences."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from bigfix._arrays._exactly import working_format
from bigfix._arrays._fuse import as_result, conversion
from bigfix._arrays._lists import dtype_among
from bigfix._arrays._shaped import require_array
from bigfix._arrays._vetting import vetted
from bigfix._memory import _reduce, _selection
from bigfix._numbers._format import with_headroom, with_whole_part
from bigfix._numbers._sizes import whole_number
from bigfix._numbers._types import BOOL

from ._join import as_arrays, joined
from ._reductions import along, sliced


@vetted
def cumsum(a: Any, axis: int | None = None, *, int_bits: int | None = None) -> Any:
    """The exact sums so far. One that does not fit is marked, but not those after it."""
    a, axis = along(a, axis, "cumsum")
    dtype = a._dtype.of_sums if int_bits is None else with_headroom(a._dtype)
    sums = a._mapped(lambda storage: _reduce.cumulative_sums(storage, range(axis, axis + 1), dtype))
    return sums if int_bits is None else conversion(with_whole_part(a._dtype, int_bits))(sums)


def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    """Each element less the one before it, `n` times over. For bools, whether the two differ."""
    require_array(a, "diff")
    n, axis = whole_number("n", n, 0), normalize_axis_index(axis, a.ndim)
    if n == 0:
        return a.copy()
    if prepend is not None or append is not None:
        given = [piece for piece in (prepend, a, append) if piece is not None]
        if (
            (dtype := dtype_among(*given))
            and (fmt := dtype.fixed)
            and (work := working_format(fmt, given)) is not fmt
        ):
            return as_result(fmt)(diff(conversion(work)(a), n, axis, prepend, append))
        edge = _selection.broadcast(_selection.whole(()), (*a.shape[:axis], 1, *a.shape[axis + 1 :]))
        pieces, kind = as_arrays(given, "diff")
        a = joined([p if p.ndim else p._viewed(())._gathered(edge) for p in pieces], kind, axis)
    for _ in range(min(n, max(1, a.shape[axis]))):
        later, earlier = a[sliced(axis, 1, None)], a[sliced(axis, -1)]
        a = later != earlier if a._dtype is BOOL else later - earlier
    return a
