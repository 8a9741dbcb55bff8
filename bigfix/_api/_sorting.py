"""Sorting, and searching what is sorted."""

from typing import Any

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import Fused
from bigfix._arrays._lists import device_among, dtype_among, has_complex, packed
from bigfix._memory import _host, _sort
from bigfix._numbers import _convert
from bigfix._numbers._format import with_headroom
from bigfix._tracing._operand import FUNCTIONS, Operand

from ._join import filled_like
from ._loops import while_loop
from ._reductions import along, require_real

_KINDS = None, "quicksort", "mergesort", "heapsort", "stable"  # NumPy's; a stable sort serves for each


def _along(a: Any, axis: int | None, kind: str | None, name: str) -> tuple[Any, int]:
    require_real(a, name)
    if kind not in _KINDS:
        raise ValueError(f"kind must be one of {_KINDS}, not {kind!r}")
    return along(a, axis, name)


def sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Any:
    """A sorted copy, with the marked elements last."""
    flat, axis = _along(a, axis, kind, "sort")
    return Array._of(_sort.sort(flat._storage, range(axis, axis + 1)))


def argsort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Any:
    """The indices that sort `a`, as int64. Equal elements keep their order, and marked ones come last."""
    flat, axis = _along(a, axis, kind, "argsort")
    return Array._of(_sort.argsort(flat._storage, range(axis, axis + 1)))


def _as_table(a: Any, v: Any, right: bool) -> Any:
    """A host value becomes its neighbour in the format of `v`, on the side where it compares the same."""
    if isinstance(a, Operand) or (dtype := dtype_among(v)) is None:
        return a
    fmt = with_headroom(dtype)
    return Array._of(_host.number_storage(device_among(v), a, fmt, lambda x: _convert.bounded(x, fmt, right)))


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    """Where each of `v` would go into the sorted 1-d `a`, as int64. `side` is that of its equals."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    v = packed(list(v) if isinstance(v, tuple) else v, beside=a)
    if has_complex(v):
        raise TypeError("bigfix.searchsorted is not defined for complex numbers")
    table = _as_table(packed(a, beside=v), v, side == "right")
    require_real(table, "searchsorted")
    if table.ndim != 1:
        raise ValueError(f"bigfix.searchsorted searches a 1-d array, not one of shape {table.shape}")
    table = table if sorter is None else table[sorter]
    size, where = len(table), FUNCTIONS["where"]
    table = table if size else filled_like(table, False, shape=1)  # which no search reads

    def search(v: Any) -> Any:
        def halved(bounds: tuple[Any, Any]) -> tuple[Any, Any]:
            low, high = bounds
            middle = (low + high) >> 1
            beyond = table[middle] <= v if side == "right" else table[middle] < v
            return where(beyond, middle + 1, low), where(beyond, high, middle)

        return while_loop(lambda bounds: bounds[0] < bounds[1], halved, (0, size))[0]

    return Fused(search, kept=False).run_or_inline((v,), {})
