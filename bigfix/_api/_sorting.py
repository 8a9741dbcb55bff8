"""Sorts arrays, and searches sorted ones by bisection."""

from __future__ import annotations

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import Fused
from bigfix._arrays._lists import device_among, dtype_among, has_complex, packed
from bigfix._memory import _host, _sort
from bigfix._numbers import _convert
from bigfix._numbers._float_values import rounded_to_odd
from bigfix._numbers._format import with_headroom
from bigfix._numbers._types import Float
from bigfix._ops._float_conversion import holding
from bigfix._tracing._operand import Operand
from bigfix._tracing._operand_types import RealLike
from bigfix._tracing._tree import Tree

from ._comparisons import where
from ._join import filled_like
from ._loops import while_loop
from ._reductions import along, require_real

_KINDS = None, "quicksort", "mergesort", "heapsort", "stable"  # NumPy's; a stable sort serves for each


def _along(a: Array, axis: int | None, kind: str | None, name: str) -> tuple[Array, int]:
    require_real(a, name)
    if kind not in _KINDS:
        raise ValueError(f"kind must be one of {_KINDS}, not {kind!r}")
    return along(a, axis, name)


def sort(a: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Array:
    """Returns a sorted copy of an array.

    Parameters
    ----------
    a : Array
        The real array.
    axis : int or None, default -1
        The axis to sort along. None flattens the array first.
    kind, stable : optional
        They are accepted as in NumPy, but the sort is always stable.

    Returns
    -------
    Array
        The elements in ascending order, with the marked ones last.

    Raises
    ------
    TypeError
        If `a` is not a real bigfix array.

    Examples
    --------
    >>> bf.sort(bf.array([3, -1, 2], bits=96))
    Array([-1.0, 2.0, 3.0], bits=96, int_bits=24)
    """
    flat, axis = _along(a, axis, kind, "sort")
    return Array._of(_sort.sort(flat._storage, range(axis, axis + 1)))


def argsort(a: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Array:
    """Returns the indices that sort an array.

    Parameters
    ----------
    a : Array
        The real array.
    axis : int or None, default -1
        The axis to sort along. None flattens the array first.
    kind, stable : optional
        They are accepted as in NumPy, but the sort is always stable.

    Returns
    -------
    Array
        The indices, as int64. Equal elements keep their order, and marked ones come last.

    Raises
    ------
    TypeError
        If `a` is not a real bigfix array.

    Examples
    --------
    >>> bf.argsort(bf.array([3, -1, 2], bits=96))
    Array([1, 2, 0], dtype=int64)
    """
    flat, axis = _along(a, axis, kind, "argsort")
    return Array._of(_sort.argsort(flat._storage, range(axis, axis + 1)))


def _as_table(a: Tree, v: Tree, right: bool) -> Tree:
    """Rounds host values to the format of `v`, in the direction in which each compares as it did."""
    if isinstance(a, Operand) or (dtype := dtype_among(v)) is None:
        return a
    if isinstance(dtype, Float):
        wide = holding(dtype.bits + 2)
        return Array._of(_host.number_storage(device_among(v), a, wide, lambda x: rounded_to_odd(x, wide)))
    fmt = with_headroom(dtype)
    return Array._of(_host.number_storage(device_among(v), a, fmt, lambda x: _convert.bounded(x, fmt, right)))


def searchsorted(a: RealLike, v: RealLike, side: str = "left", sorter: RealLike | None = None) -> Array:
    """Returns the indices at which values would go into a sorted array. It works in a fused function.

    Parameters
    ----------
    a : array_like
        The sorted values, with one axis.
    v : array_like
        The values to place.
    side : {"left", "right"}, default "left"
        The side of its equals on which a value goes.
    sorter : array_like of int, optional
        The indices that sort the array, if it is not sorted itself.

    Returns
    -------
    Array
        The indices, as int64, in the shape of `v`.

    Raises
    ------
    TypeError
        If an operand is complex.
    ValueError
        If the sorted array does not have one axis, or `side` is unknown.

    Examples
    --------
    >>> bf.searchsorted(bf.array([1, 2, 3], bits=96), [2, "2.5"])
    Array([1, 2], dtype=int64)
    """
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    v = packed(list(v) if isinstance(v, tuple) else v, beside=a)
    if has_complex(v):
        raise TypeError("bigfix.searchsorted is not defined for complex numbers")
    table: Array = _as_table(packed(a, beside=v), v, side == "right")
    require_real(table, "searchsorted")
    if table.ndim != 1:
        raise ValueError(f"bigfix.searchsorted searches a 1-d array, not one of shape {table.shape}")
    table = table if sorter is None else table[sorter]
    size = len(table)
    table = table if size else filled_like(table, False, shape=1)  # which no search reads

    def search(v: Array) -> Array:
        def halved(bounds: tuple[Array, Array]) -> tuple[Array, Array]:
            low, high = bounds
            middle = (low + high) >> 1
            beyond = table[middle] <= v if side == "right" else table[middle] < v
            return where(beyond, middle + 1, low), where(beyond, high, middle)

        low: Array = while_loop(lambda bounds: bounds[0] < bounds[1], halved, (0, size))[0]
        return low

    indices: Array = Fused(search, kept=False).run_or_inline((v,), {})
    return indices
