"""Implements NumPy's functions that only move elements. NumPy works out which, on a model of the array."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._memory import _selection, _views
from bigfix._tracing import _tree
from bigfix._tracing._operators import Function
from bigfix._tracing._tree import Tree

Args = tuple[Tree, ...]
Kwargs = dict[str, Tree]

_VIEWS: list[Function] = [
    *(np.transpose, np.swapaxes, np.moveaxis, np.rollaxis, np.matrix_transpose, np.squeeze, np.expand_dims),
    *(np.flip, np.flipud, np.fliplr, np.rot90),
]
_READ_ONLY_VIEWS: list[Function] = [np.broadcast_to, np.diagonal, sliding_window_view]
_SPLITS: list[Function] = [np.split, np.array_split, np.hsplit, np.vsplit, np.dsplit]
_COPIES: list[Function] = [np.roll, np.repeat, np.tile, np.take]


def on_host(value: Tree) -> Tree:
    """Returns an array as a read-only host copy, so that NumPy raises where it would have written to it."""
    if not isinstance(value, Array):
        return value
    copy = np.asarray(value)
    copy.flags.writeable = False
    return copy


def _moving(function: Function) -> Function:
    def move(a: Shaped, /, *args: Tree, **kwargs: Tree) -> Tree:
        require_array(a, f"numpy.{function.__name__}")
        args, kwargs = _tree.mapped(on_host, (args, kwargs))

        def call(model: Tree) -> Tree:
            return function(model, *args, **kwargs)

        if function in _COPIES:
            return a._gathered(_selection.Listed(np.asarray(call(a._selection.indices()))))
        if function in _SPLITS:
            return list(map(a._through, _selection.by_views(a._selection, call)))
        return a._through(_selection.by_view(a._selection, call), function not in _READ_ONLY_VIEWS)

    return move


def _at_least(function: Function) -> Function:
    def widen(*arrays: Tree) -> Tree:
        found = [_moving(function)(a) if isinstance(a, Shaped) else function(a) for a in arrays]
        return found[0] if len(found) == 1 else tuple(found)

    return widen


def _broadcast_arrays(*arrays: Tree) -> tuple[Tree, ...]:
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    return tuple(
        a if isinstance(a, Shaped) and a.shape == shape else np.broadcast_to(a, shape) for a in arrays
    )


def _write(a: Array | Complex, values: object, put: Callable[[Tree, Tree], None]) -> None:
    """Assigns values as a NumPy function would.

    `put(target, values)` is that function. It runs on the values' positions, to show which goes where.
    """
    a._require_writeable()
    given = a._of(*a._stored(values))
    taken = np.full(a.shape, -1)
    put(taken, given._selection.indices())
    a[taken >= 0] = given.flat[taken[taken >= 0]]


def _copy_to(dst: Tree, src: Tree, where: Tree = True) -> None:
    if where is True:
        dst[...] = src
    else:
        _write(dst, src, lambda to, values: np.copyto(to, values, where=on_host(where)))


def _shares_memory(a: object, b: object, max_work: int = -1) -> bool:
    parts = (x._views if isinstance(x, Shaped) else () for x in (a, b))
    return any(_views.overlap(x, y, max_work) for x, y in itertools.product(*parts))


MOVES: dict[Function, Function] = {
    **{function: _moving(function) for function in _VIEWS + _READ_ONLY_VIEWS + _SPLITS + _COPIES},
    **{function: _at_least(function) for function in (np.atleast_1d, np.atleast_2d, np.atleast_3d)},
}
MOVES[np.broadcast_arrays], MOVES[np.shares_memory] = _broadcast_arrays, _shares_memory
MOVES[np.may_share_memory] = lambda a, b, max_work=0: _shares_memory(a, b, max_work)
# These write to their first argument.
WRITERS: dict[Function, Function] = {
    np.copyto: _copy_to,
    np.fill_diagonal: lambda a, val, wrap=False: _write(a, val, lambda to, v: np.fill_diagonal(to, v, wrap)),
    np.put: lambda a, ind, v, mode="raise": _write(a, v, lambda to, v: np.put(to, on_host(ind), v, mode)),
    np.place: lambda arr, mask, vals: _write(arr, vals, lambda to, v: np.place(to, on_host(mask), v)),
    np.putmask: lambda a, mask, values: _write(a, values, lambda to, v: np.putmask(to, on_host(mask), v)),
    np.put_along_axis: lambda arr, indices, values, axis: _write(
        arr, values, lambda to, v: np.put_along_axis(to, on_host(indices), v, axis)
    ),
}
