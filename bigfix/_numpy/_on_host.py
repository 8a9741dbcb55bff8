"""Runs a function of NumPy on host copies of bools and int64s, and raises where its integers would wrap."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._arrays._array import Array
from bigfix._tracing import _tree
from bigfix._tracing._operators import Function

from ._moves import Args, Kwargs, on_host

# The functions and ufuncs that do integer arithmetic whose result can outgrow their operands.
_ARITHMETIC = {
    *("add", "subtract", "multiply", "negative", "absolute", "square", "power", "floor_divide", "lcm"),
    *("left_shift", "round", "around", "diff", "ediff1d", "ptp", "trace", "vander", "matrix_power"),
    *(prefix + name for prefix in ("", "nan", "cum", "nancum", "cumulative_") for name in ("sum", "prod")),
    *("dot", "vdot", "inner", "outer", "kron", "cross", "tensordot", "einsum", "convolve", "correlate"),
    *("matmul", "vecdot", "matvec", "vecmat", "multi_dot"),
    *("polyval", "polyadd", "polysub", "polymul", "polyder"),
}
_TRUSTED = 2.0**31  # with smaller operands, floats cannot cancel their way to a wrong verdict


def _shadow(function: Function, args: Args, kwargs: Kwargs, dtype: type) -> NDArray[Any] | None:
    """Returns the result with the arrays as floats or as Python's ints, or None if NumPy refuses those."""

    def converted(x: object) -> object:
        return x.to_numpy().astype(np.int64).astype(dtype) if isinstance(x, Array) else x

    given = {key: value for key, value in kwargs.items() if key not in ("out", "dtype")}
    mask = on_host(given.pop("where", True)) if function.__name__ == "__call__" else True
    given = {key: on_host(x) if key == "where" else _tree.mapped(converted, x) for key, x in given.items()}
    with suppress(TypeError, ValueError, IndexError, ArithmeticError), np.errstate(all="ignore"):
        return np.where(mask, np.asarray(function(*_tree.mapped(converted, args), **given), dtype), 0)
    return None


def _wraps(function: Function, args: Args, kwargs: Kwargs, result: NDArray[Any] | np.integer[Any]) -> bool:
    """Returns whether NumPy's integers wrapped. Floats settle most cases, and Python's ints the rest."""
    if function is np.ptp:  # its last step is in int64 even for Python's ints
        return bool(np.any(result < 0))
    info, rough = np.iinfo(result.dtype), _shadow(function, args, kwargs, float)
    if rough is not None:
        rough = np.where(np.isnan(rough) & (result == 0), 0, rough)  # an infinity times zero
        if not (size := np.abs(rough).max(initial=0)) < 2.0**200:
            return True
        arrays = [x.to_numpy() for x in _tree.leaves((args, kwargs)) if isinstance(x, Array)]
        small = all(np.abs(x, dtype=float).max(initial=0) < _TRUSTED for x in arrays)
        if small and size < info.max / 2 and (info.min < 0 or rough.min(initial=0) >= 0):
            return False
    exact = _shadow(function, args, kwargs, object)
    exact = rough if exact is None else exact
    return exact is not None and bool(np.any((exact < info.min) | (exact > info.max)))


def call(function: Function, name: str, args: Args, kwargs: Kwargs) -> object:
    """Calls a function of NumPy on host copies. `name` is its full name, with any ufunc's method."""
    host_args, host_kwargs = _tree.mapped(on_host, args), _tree.mapped(on_host, kwargs)
    if _ARITHMETIC.isdisjoint(name.split(".")[1:]):
        return function(*host_args, **host_kwargs)
    # An `out` is written only once the result is known to be right.
    spare = {"out": _tree.mapped(np.copy, kwargs["out"])} if kwargs.get("out") is not None else {}
    result = function(*host_args, **host_kwargs | spare)
    integers = isinstance(result, np.ndarray | np.integer) and result.dtype.kind in "iu"
    if integers and _wraps(function, args, kwargs, result):
        raise OverflowError(
            f"the result of {name} does not fit {result.dtype}; "
            "convert the counters with .astype(bits=..., int_bits=...), which takes any width"
        )
    return function(*host_args, **host_kwargs) if spare else result
