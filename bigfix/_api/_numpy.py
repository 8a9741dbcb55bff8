"""NumPy's functions on bigfix arrays. One that bigfix lacks is refused, so none drops to float64."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import conversion
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._memory import _selection, _storage
from bigfix._tracing import _tree
from bigfix._tracing._operand import FUNCTIONS, Operand, is_operand

from . import _dot, _functions, _join, _reductions


def _logical(name: str) -> Callable[..., Any]:
    return lambda *operands, **out: FUNCTIONS[name](*(np.not_equal(x, 0) for x in operands), **out)


UFUNCS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, name): f for name, f in FUNCTIONS.items() if isinstance(vars(np).get(name), np.ufunc)},
    np.greater: lambda x, y, **out: FUNCTIONS["less"](y, x, **out),
    np.greater_equal: lambda x, y, **out: FUNCTIONS["less_equal"](y, x, **out),
    np.reciprocal: lambda x, **out: FUNCTIONS["divide"](1, x, **out),
    np.fabs: _functions.absolute,
    np.logical_and: _logical("bitwise_and"),
    np.logical_or: _logical("bitwise_or"),
    np.logical_xor: _logical("bitwise_xor"),
    np.logical_not: _logical("invert"),
    np.matmul: lambda a, b: _dot.matmul(a, b),
    np.vecdot: lambda a, b, axis=-1: _dot.dot(np.conjugate(a), b, axis),
}
REDUCTIONS: dict[Any, Callable[..., Any]] = {
    np.add: _reductions.sum,
    np.minimum: _reductions.min,
    np.maximum: _reductions.max,
}


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, axis=None, *, keepdims=False: function(a, axis, keepdims=keepdims)


def _by_view(function: Callable[..., Any], a: Any, args: Any, kwargs: Any) -> _selection.Selection:
    return _selection.by_view(a.shape, lambda model: function(model, *args, **kwargs))


def _by_indices(function: Callable[..., Any], a: Any, args: Any, kwargs: Any) -> _selection.Selection:
    indices = np.arange(a.size, dtype=np.uint32).reshape(a.shape)
    return _selection.Listed(np.asarray(function(indices, *args, **kwargs)))


def _rearranging(
    function: Callable[..., Any], select: Callable[..., _selection.Selection]
) -> Callable[..., Any]:
    """For a function of NumPy that only moves elements."""

    def rearrange(a: Any, /, *args: Any, **kwargs: Any) -> Any:
        require_array(a, f"numpy.{function.__name__}")
        return a._selected(select(function, a, _tree.mapped(_on_host, args), _tree.mapped(_on_host, kwargs)))

    return rearrange


_VIEWS = (
    np.transpose,
    np.swapaxes,
    np.moveaxis,
    np.squeeze,
    np.expand_dims,
    np.broadcast_to,
    np.flip,
    np.diagonal,
)


def _filled_like(a: Shaped, fill_value: Any) -> Any:
    values = a._of(*a._stored(fill_value))
    return conversion(a._dtype)(values, out=a._mapped(lambda s: _storage.empty(s.device, s.shape, s.dtype)))


def _array_equal(a1: Any, a2: Any) -> bool:
    return np.shape(a1) == np.shape(a2) and bool(FUNCTIONS["equal"](a1, a2).all())


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    raised = +a if low is None else FUNCTIONS["maximum"](a, low)
    return raised if high is None else FUNCTIONS["minimum"](raised, high)


def _padded(arrays: Any, ndim: int) -> list[Any]:
    return [
        np.reshape(a, (1,) * (ndim - np.ndim(a)) + np.shape(a)) if np.ndim(a) < ndim else a for a in arrays
    ]


ARRAY_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: _reduction(_reductions.sum),
    np.mean: _reduction(_reductions.mean),
    **dict.fromkeys((np.min, np.amin), _reduction(_reductions.min)),
    **dict.fromkeys((np.max, np.amax), _reduction(_reductions.max)),
    np.any: _reduction(lambda a, *args, **kwargs: (a != 0).any(*args, **kwargs)),
    np.all: _reduction(lambda a, *args, **kwargs: (a != 0).all(*args, **kwargs)),
    np.dot: lambda a, b: _dot.dot(a, b),
    np.vdot: lambda a, b: _dot.dot(np.conjugate(np.ravel(a)), np.ravel(b)),
    np.outer: lambda a, b: np.reshape(a, (-1, 1)) * np.ravel(b),
    np.concatenate: _join.concatenate,
    np.stack: _join.stack,
    np.vstack: lambda tup: _join.concatenate(_padded(tup, 2)),
    np.hstack: lambda tup: _join.concatenate(_padded(tup, 1), int(np.ndim(tup[0]) > 1)),
    np.where: lambda condition, x, y: FUNCTIONS["where"](condition, x, y),
    np.clip: _clip,
    **dict.fromkeys((np.round, np.around), lambda a: FUNCTIONS["rint"](a)),
    np.array_equal: _array_equal,
    np.real: lambda val: val.real,
    np.imag: lambda val: val.imag,
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: np.size(_storage.skeleton(a.shape), axis),
    np.copy: lambda a: a.copy(),
    np.ravel: lambda a: a.ravel(),
    np.reshape: lambda a, shape: a.reshape(shape),
    np.zeros_like: lambda a: _filled_like(a, False),
    np.ones_like: lambda a: _filled_like(a, True),
    np.full_like: _filled_like,
    **{function: _rearranging(function, _by_view) for function in _VIEWS},
    **{function: _rearranging(function, _by_indices) for function in (np.roll, np.repeat, np.tile, np.take)},
}


def _on_host(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Array) else value


def _unsupported(function: Any, name: str, args: Any, kwargs: Any, why: str = "") -> Any:
    """Bools and counters have nothing to lose, so NumPy may have copies of them."""
    operands = [leaf for leaf in _tree.leaves((args, kwargs)) if isinstance(leaf, Operand)]
    exact = all(isinstance(x, Array) and not x._dtype.fixed for x in operands)
    writes = function in _WRITERS or name.endswith(".at")
    targets = _tree.leaves((kwargs.get("out"), args[:1] if writes else ()))
    if operands and exact and not any(isinstance(target, Operand) for target in targets):
        return function(*_tree.mapped(_on_host, args), **_tree.mapped(_on_host, kwargs))
    raise TypeError(
        f"bigfix has no numpy.{name}{why}. To work in float64 instead, convert the array with .to_numpy()"
    )


_WRITERS = (np.copyto, np.put, np.place, np.putmask, np.put_along_axis, np.fill_diagonal)


def _takes(function: Callable[..., Any], args: Any, kwargs: Any) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def call_function(function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if not all(issubclass(kind, Operand | np.ndarray) for kind in types):
        return NotImplemented
    ours, name = ARRAY_FUNCTIONS.get(function), function.__name__
    given = {key: value for key, value in kwargs.items() if value is not None or key not in ("dtype", "out")}
    if ours and _takes(ours, args, given):
        return ours(*args, **given)
    return _unsupported(function, name, args, kwargs, " with these arguments" if ours else "")


def call_ufunc(ufunc: Any, method: str, inputs: Any, kwargs: Any) -> Any:
    if not all(map(is_operand, inputs)):
        return NotImplemented
    given = {key: value for key, value in kwargs.items() if value is not None or key == "axis"}
    if len(given.get("out", ())) == 1:
        (given["out"],) = given["out"]
    ours = UFUNCS.get(ufunc) if method == "__call__" else None
    if method == "reduce" and ufunc in REDUCTIONS:
        ours, given = _reduction(REDUCTIONS[ufunc]), {"axis": 0, **given}
    known = given.keys() <= {"out", "axis", "keepdims"} and isinstance(given.get("out"), Shaped | None)
    if ours and known and _takes(ours, inputs, given):
        return ours(*inputs, **given)
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    return _unsupported(getattr(ufunc, method), name, inputs, kwargs, " with these arguments" if ours else "")
