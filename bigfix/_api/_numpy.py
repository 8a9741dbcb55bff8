"""NumPy's calls to bigfix arrays. A function that bigfix lacks is refused, so none drops to float64."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from bigfix._arrays._array import Array
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._tracing import _tree
from bigfix._tracing._operand import FUNCTIONS, Operand, is_operand

from . import _numpy_host
from ._numpy_moves import WRITERS
from ._numpy_table import (
    CONSTRUCTORS,
    ELEMENTWISE,
    FOR_ALL,
    FOR_FIXED_POINT,
    REDUCTIONS,
    UFUNCS,
    UFUNCS_FOR_FIXED_POINT,
    into,
    reduction,
)

# Values of NumPy's keywords that ask for nothing but what bigfix does anyway.
_NEUTRAL: dict[str, tuple[Any, ...]] = {
    "dtype": (None,),
    "out": (None,),
    "device": (None,),
    "where": (True,),
    "order": ("C", "K", "A", None),
    "subok": (True, False),
    "copy": (None, True),
    "casting": ("same_kind", "safe", "unsafe"),
    "equal_nan": (False,),
}


def _operands(args: Any, kwargs: Any) -> list[Operand]:
    return [leaf for leaf in _tree.leaves((args, kwargs)) if isinstance(leaf, Operand)]


def _is_for_the_host(function: Any, args: Any, kwargs: Any) -> bool:
    """Bools and counters have nothing to lose, so NumPy may have copies of them, unless it would write."""
    operands, writes = _operands(args, kwargs), function in WRITERS or function.__name__ == "at"
    exact = all(isinstance(x, Array) and not x._dtype.fixed for x in operands)
    return bool(operands) and exact and not _operands(kwargs.get("out"), args[:1] if writes else ())


def _refusal(name: str, has_it: bool) -> TypeError:
    return TypeError(
        f"bigfix has no {name}{' with these arguments' * has_it}. numpy.asarray(a) gives the exact values, "
        "as Fractions or mpcs, and a.to_numpy() the nearest float64s"
    )


def _takes(function: Callable[..., Any], args: Any, kwargs: Any) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _is_among(value: Any, choices: tuple[Any, ...]) -> bool:
    return any(
        value is x or (type(value) is type(x) and type(x) in (str, int) and value == x) for x in choices
    )


def _is_neutral(key: str, value: Any, array: Any) -> bool:
    if key == "dtype" and isinstance(value, np.dtype) and isinstance(array, Operand):
        with suppress(AttributeError):
            return bool(value == array.dtype)
    return _is_among(value, _NEUTRAL.get(key, ()))


def _without_defaults(function: Any, args: Any, kwargs: Any, array: Any) -> tuple[Any, dict[str, Any]]:
    """Drops what NumPy takes for granted. Its functions that are written in C may have no signature."""
    with suppress(TypeError, ValueError):
        bound = inspect.signature(function).bind(*args, **kwargs)
        for key, value in list(bound.arguments.items()):
            default = bound.signature.parameters[key].default
            if _is_among(value, (default,)) or _is_neutral(key, value, array) or key == "out":
                del bound.arguments[key]
                kwargs = kwargs | {"out": value} if key == "out" else kwargs
        args, kwargs = bound.args, bound.kwargs | {"out": kwargs.get("out")}
    return args, {key: value for key, value in kwargs.items() if not _is_neutral(key, value, array)}


@functools.cache
def _positional_names(function: Any) -> list[str]:
    """NumPy's functions that are written in C may have no signature."""
    with suppress(TypeError, ValueError):
        return [key for key, p in inspect.signature(function).parameters.items() if p.kind < p.VAR_POSITIONAL]
    return []


def _with_out_by_name(function: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    names = _positional_names(function)[: len(args)]
    at = names.index("out") if "out" in names else len(args)
    return args[:at], kwargs | dict(zip(names[at:], args[at:], strict=True))


def call_function(function: Any, types: Any, args: Any, kwargs: Any, array: Any) -> Any:
    """`array` is the one that NumPy asked."""
    if not all(issubclass(kind, Operand | np.ndarray) for kind in types):
        return NotImplemented
    name = f"{function.__module__}.{function.__name__}"
    args, kwargs = _with_out_by_name(function, args, kwargs)
    if function in FOR_FIXED_POINT and function not in ELEMENTWISE:
        for operand in _operands(args, kwargs):
            require_array(operand, name)
    given = {key: value for key, value in kwargs.items() if value is not None or key not in ("dtype", "out")}
    if (ours := FOR_ALL.get(function)) and "out" not in given and _takes(ours, args, given):
        return ours(*args, **given)
    if _is_for_the_host(function, args, kwargs):
        return _numpy_host.call(function, name, args, kwargs)

    args, given = _without_defaults(function, args, kwargs, array)
    ours, out = FOR_FIXED_POINT.get(function), given.pop("out", None)
    if function in WRITERS and args and isinstance(args[0], Shaped):
        ours = WRITERS[function]
    if function in CONSTRUCTORS and isinstance(array, Array) and (fmt := array._dtype.fixed):
        ours = CONSTRUCTORS[function]
        given |= {"bits": fmt.bits, "int_bits": fmt.int_bits, "device": array.device}
    if ours and isinstance(out, Shaped | None) and _takes(ours, args, given):
        result = ours(*args, **given)
        return (
            FUNCTIONS["positive"](result, out=out)
            if out is not None and function is np.clip
            else into(out, result)
        )
    raise _refusal(name, bool(ours))


def _full_name(ufunc: Any) -> str:
    """A ufunc need not know its module, so this finds the first public one that has it."""
    name = ufunc.__name__
    for path, module in [("numpy", np), *sys.modules.items()]:
        if "._" not in f".{path}" and getattr(module, "__dict__", {}).get(name) is ufunc:
            return f"{path}.{name}"
    return str(name)


def _is_foreign(out: Any) -> bool:
    """Whether it is another library's array, which NumPy then asks in turn (NEP 13)."""
    handler = getattr(type(out), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return not isinstance(out, Operand) and handler is not np.ndarray.__array_ufunc__


def call_ufunc(ufunc: Any, method: str, inputs: Any, kwargs: Any) -> Any:
    if not all(map(is_operand, inputs)) or any(map(_is_foreign, kwargs.get("out", ()))):
        return NotImplemented
    given = {key: value for key, value in kwargs.items() if value is not None or key == "axis"}
    if len(given.get("out", ())) == 1:
        (given["out"],) = given["out"]
    ours = UFUNCS.get(ufunc) if method == "__call__" else None
    if ufunc in UFUNCS_FOR_FIXED_POINT and _is_for_the_host(ufunc, inputs, kwargs):
        ours = None
    if method == "reduce" and ufunc in REDUCTIONS:
        ours, given = reduction(REDUCTIONS[ufunc]), {"axis": 0, **given}

    def fits(given: dict[str, Any]) -> bool:
        known = given.keys() <= {"out", "axis", "keepdims"} and isinstance(given.get("out"), Shaped | None)
        return bool(ours and known and _takes(ours, inputs, given))

    if ours and fits(given):
        return ours(*inputs, **given)
    name = _full_name(ufunc) + f".{method}" * (method != "__call__")
    if _is_for_the_host(getattr(ufunc, method), inputs, kwargs):
        return _numpy_host.call(getattr(ufunc, method), name, inputs, kwargs)
    given = {key: value for key, value in given.items() if not _is_neutral(key, value, inputs[0])}
    if ours and fits(given):
        return ours(*inputs, **given)
    raise _refusal(name, bool(ours))
