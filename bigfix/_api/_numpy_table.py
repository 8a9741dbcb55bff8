"""Which of NumPy's functions bigfix has, and what stands for each."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bigfix._arrays._lists import has_complex, packed
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._arrays._storing import NOT_REAL
from bigfix._memory import _storage
from bigfix._numbers import _values
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import lift
from bigfix._tracing._operand import FUNCTIONS, Operand, Pair
from bigfix._tracing._trace import active_trace

from . import (
    _cumulative,
    _dot,
    _elementary,
    _functions,
    _integers,
    _join,
    _matrices,
    _polynomials,
    _products,
    _ranges,
    _reductions,
    _sorting,
)
from ._numpy_moves import MOVES

Table = dict[Any, Callable[..., Any]]


def into(out: Any, result: Any) -> Any:
    """For the `out` of a function that is not elementwise, to which the result does not broadcast."""
    if out is None:
        return result
    if result.shape != out.shape:
        raise ValueError(f"the result has shape {result.shape}, but it is to be stored in shape {out.shape}")
    return FUNCTIONS["positive"](result, out=out)


def _as_array(values: Any) -> Any:
    """NumPy would make floats of a list such as [2**60 + 1, 0.5]."""
    values = packed(values)
    return values if isinstance(values, Operand | np.ndarray) else _values.objects(values)


def _logical(name: str) -> Callable[..., Any]:
    return lambda *operands, **out: FUNCTIONS[name](*(np.not_equal(x, 0) for x in operands), **out)


UFUNCS: Table = {
    **{getattr(np, name): f for name, f in FUNCTIONS.items() if isinstance(vars(np).get(name), np.ufunc)},
    np.greater: lambda x, y, **out: FUNCTIONS["less"](y, x, **out),
    np.greater_equal: lambda x, y, **out: FUNCTIONS["less_equal"](y, x, **out),
    np.reciprocal: lambda x, **out: FUNCTIONS["divide"](1, x, **out),
    np.fabs: _functions.absolute,
    np.logical_and: _logical("bitwise_and"),
    np.logical_or: _logical("bitwise_or"),
    np.logical_xor: _logical("bitwise_xor"),
    np.logical_not: _logical("invert"),
    np.matmul: lambda a, b, out=None: into(out, _dot.matmul(a, b)),
    np.vecdot: lambda a, b, axis=-1, out=None: into(out, _dot.conjugate_dot(a, b, axis)),
}
# Where all arrays are of bool or int64, these are left to NumPy too.
UFUNCS_FOR_FIXED_POINT = {getattr(np, name) for name in (*_elementary.NAMES, *_integers.NUMPY_NAMES)}
REDUCTIONS: Table = {
    np.add: _reductions.sum,
    np.minimum: _reductions.min,
    np.maximum: _reductions.max,
}


def reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, axis=None, *, keepdims=False, out=None: into(out, function(a, axis, keepdims=keepdims))


def _full_like(a: Any, fill_value: Any) -> Any:
    if isinstance(a, Shaped):
        return _join.filled_like(a, fill_value)
    if isinstance(a, Hosted):
        return a.mapped(lambda values: np.full_like(values, fill_value))
    if has_complex(fill_value) and not isinstance(a, Pair):
        raise TypeError(NOT_REAL)
    trace = active_trace.get() or _tree.leaves(a)[0].trace
    value = FUNCTIONS["convert"](_tree.mapped(lambda part: lift(trace, part), fill_value), a._dtype)
    return FUNCTIONS["complex"](value.real, value.imag) if isinstance(a, Pair) else value


def _resized_like(a: Any, fill_value: Any, shape: Any = None) -> Any:
    if shape is None:
        return _full_like(a, fill_value)
    require_array(a, "numpy.full_like with a shape")
    return _join.filled_like(a, fill_value, shape)


def _array_equal(a1: Any, a2: Any) -> bool:
    return np.shape(_as_array(a1)) == np.shape(_as_array(a2)) and bool(FUNCTIONS["equal"](a1, a2).all())


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    raised = +a if low is None else FUNCTIONS["maximum"](a, low)
    return raised if high is None else FUNCTIONS["minimum"](raised, high)


def _padded(arrays: Any, ndim: int) -> list[Any]:
    return [
        a.reshape((1,) * (ndim - a.ndim) + a.shape) if a.ndim < ndim else a for a in map(_as_array, arrays)
    ]


# These stay on the device for arrays of bool and int64 too.
FOR_ALL: Table = {
    np.sum: reduction(_reductions.sum),
    np.mean: reduction(_reductions.mean),
    **dict.fromkeys((np.min, np.amin), reduction(_reductions.min)),
    **dict.fromkeys((np.max, np.amax), reduction(_reductions.max)),
    np.any: reduction(lambda a, *args, **kwargs: (a != 0).any(*args, **kwargs)),
    np.all: reduction(lambda a, *args, **kwargs: (a != 0).all(*args, **kwargs)),
    np.dot: lambda a, b: _dot.dot(a, b),
    np.vdot: lambda a, b: _dot.conjugate_dot(a, b, None),
    np.outer: lambda a, b: _as_array(a).reshape(-1, 1) * _as_array(b).ravel(),
    np.concatenate: _join.concatenate,
    np.stack: _join.stack,
    np.vstack: lambda tup: _join.concatenate(_padded(tup, 2)),
    np.hstack: lambda tup: _join.concatenate(_padded(tup, 1), int(_as_array(tup[0]).ndim > 1)),
    np.where: lambda condition, x, y: FUNCTIONS["where"](condition, x, y),
    np.clip: _clip,
    **dict.fromkeys((np.round, np.around), lambda a: _functions.round_to_decimals(a)),
    np.array_equal: _array_equal,
    np.real: lambda val: val.real,
    np.imag: lambda val: val.imag,
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: np.size(_storage.skeleton(a.shape), axis),
    np.copy: lambda a: a.copy() if isinstance(a, Shaped) else +a,
    np.ravel: lambda a, order="C": a.ravel(order),
    np.reshape: lambda a, shape, order="C": a.reshape(shape, order=order),
    np.zeros_like: lambda a: _full_like(a, False),
    np.ones_like: lambda a: _full_like(a, True),
    np.full_like: _full_like,
    **MOVES,
}

_SAME_NAMES = {
    _cumulative: ("cumsum", "diff"),
    _functions: ("allclose", "isclose"),
    _join: ("append",),
    _matrices: ("diag", "trace", "tril", "triu"),
    _polynomials: ("polyval",),
    _products: ("cumprod", "prod"),
    _reductions: ("argmax", "argmin"),
    _sorting: ("argsort", "searchsorted", "sort"),
}
# Where all arrays are of bool or int64, these calls are left to NumPy, and give its own arrays.
FOR_FIXED_POINT: Table = {
    **FOR_ALL,
    **{getattr(np, name): getattr(module, name) for module, names in _SAME_NAMES.items() for name in names},
    **dict.fromkeys((np.round, np.around), _functions.round_to_decimals),
    np.angle: lambda z: _elementary.angle(z),
    np.linspace: lambda start, stop, num=50, endpoint=True: _ranges.linspace(
        start, stop, num, endpoint=endpoint
    ),
    np.meshgrid: lambda *xi, indexing="xy", sparse=False, copy=True: _join.meshgrid(
        *xi, indexing=indexing, sparse=sparse
    ),
    np.zeros_like: lambda a, shape=None: _resized_like(a, False, shape),
    np.ones_like: lambda a, shape=None: _resized_like(a, True, shape),
    np.full_like: _resized_like,
}
# These have no array among their arguments, so NumPy sends them here only with `like=`.
CONSTRUCTORS: Table = {np.arange: _ranges.arange, np.eye: _matrices.eye}
# These also take the values inside a fused function.
ELEMENTWISE = {
    *(np.where, np.clip, np.round, np.around, np.real, np.imag, np.copy, np.isclose),
    *(np.zeros_like, np.ones_like, np.full_like, np.polyval, np.searchsorted, np.angle),
}
