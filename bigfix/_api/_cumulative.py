"""Computes cumulative sums, and their inverse, the differences of neighbours."""

from __future__ import annotations

from numpy.lib.array_utils import normalize_axis_index

from bigfix._arrays._array import Array
from bigfix._arrays._exactly import working_format
from bigfix._arrays._fuse import as_result, conversion
from bigfix._arrays._lists import format_among
from bigfix._arrays._shaped import ArrayT, require_array
from bigfix._arrays._vetting import vetted
from bigfix._memory import _reduce, _selection
from bigfix._numbers._format import with_headroom, with_whole_part
from bigfix._numbers._sizes import whole_number
from bigfix._numbers._types import BOOL
from bigfix._tracing._operand_types import ArrayLike
from bigfix._tracing._tree import Tree

from . import _float_sums
from ._join import as_arrays, joined
from ._reductions import along, sliced, with_three_axes


def _exactly(a: Array) -> Array:
    return Array._of(_reduce.cumulative_sums(a._storage, range(1, 2), with_headroom(a._dtype)))


@vetted
def cumsum(a: ArrayT, axis: int | None = None, *, int_bits: int | None = None) -> ArrayT:
    """Returns the exact cumulative sums along an axis.

    Parameters
    ----------
    a : Array or Complex
        The array.
    axis : int, optional
        The axis to work along. By default the array is flattened.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The sums so far. One that does not fit is marked, but not those after it. Bools give int64.

    Raises
    ------
    TypeError
        If `a` is not a bigfix array.

    Examples
    --------
    >>> bf.cumsum(bf.array([1, 2, "0.5"], bits=96))
    Array([1.0, 3.0, 3.5], bits=96, int_bits=24)
    """
    a, axis = along(a, axis, "cumsum")
    wanted = None if int_bits is None else with_whole_part(a._dtype, int_bits)
    if a._dtype.floating:
        lines = with_three_axes(a, (axis,))
        return lines._mapped(lambda part: _float_sums.cumulative_sums(Array._of(part), _exactly))._viewed(
            a.shape
        )
    dtype = a._dtype.of_sums if int_bits is None else with_headroom(a._dtype)
    sums = a._mapped(lambda storage: _reduce.cumulative_sums(storage, range(axis, axis + 1), dtype))
    return conversion(wanted)(sums) if wanted else sums


def diff(
    a: ArrayT, n: int = 1, axis: int = -1, prepend: ArrayLike | None = None, append: ArrayLike | None = None
) -> ArrayT:
    """Returns each element less the one before it. For bools it returns whether the two differ.

    Parameters
    ----------
    a : Array or Complex
        The array.
    n : int, default 1
        How many times to take differences.
    axis : int, default -1
        The axis to work along.
    prepend, append : array_like, optional
        Values to put before and after `a` along that axis first.

    Returns
    -------
    Array or Complex
        The exact differences. Those that do not fit the format, in any round, are marked.

    Raises
    ------
    TypeError
        If `a` is not a bigfix array.

    Examples
    --------
    >>> bf.diff(bf.array([1, 4, 9], bits=96))
    Array([3.0, 5.0], bits=96, int_bits=24)
    """
    require_array(a, "diff")
    n, axis = whole_number("n", n, 0), normalize_axis_index(axis, a.ndim)
    if n == 0:
        return a.copy()
    fmt = None
    if prepend is not None or append is not None:
        if fmt := format_among(given := [piece for piece in (prepend, a, append) if piece is not None]):
            work = working_format(fmt, given)
            given[prepend is not None] = a if work is fmt else conversion(work)(a)
        edge = _selection.broadcast(_selection.whole(()), (*a.shape[:axis], 1, *a.shape[axis + 1 :]))
        pieces, kind = as_arrays(given, "diff")
        result: Tree = joined([p if p.ndim else p._viewed(())._gathered(edge) for p in pieces], kind, axis)
    else:
        result = a
    for _ in range(min(n, max(1, result.shape[axis]))):
        later, earlier = result[sliced(axis, 1, None)], result[sliced(axis, -1)]
        result = later != earlier if result._dtype is BOOL else later - earlier
    differences: ArrayT = as_result(fmt)(result) if fmt and fmt is not result._dtype else result
    return differences
