"""Answers NumPy's `__array_function__` and `__array_ufunc__` (NEP 18 and 13) from the tables in _table.py.

A function that bigfix lacks is refused for fixed-point arrays, so that none drops to float64. Bools and
int64s have no precision to lose, so NumPy gets host copies of them wherever bigfix refuses with a TypeError.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import suppress

import numpy as np

from bigfix._api import _internal
from bigfix._arrays._array import Array
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._operand import Operand
from bigfix._tracing._operand_types import is_operand
from bigfix._tracing._operators import Function

from . import _on_host
from ._moves import WRITERS, Args, Kwargs
from ._table import (
    CONSTRUCTORS,
    ELEMENTWISE,
    FUNCTIONS,
    OF_LONG_NUMBERS,
    OPERATORS,
    REDUCTIONS,
    UFUNCS,
    into,
    reduction,
)

# Values of NumPy's keywords that ask for nothing but what bigfix does anyway.
_NEUTRAL: dict[str, tuple[object, ...]] = {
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


def _operands(args: Args, kwargs: Kwargs) -> list[Operand]:
    return [leaf for leaf in _tree.leaves((args, kwargs)) if isinstance(leaf, Operand)]


def _is_for_the_host(function: Function, args: Args, kwargs: Kwargs) -> bool:
    """Returns whether NumPy may work on host copies: it has all their types, and writes to none."""
    operands, writes = _operands(args, kwargs), function in WRITERS or function.__name__ == "at"
    exact = all(isinstance(x, Array) and x._dtype.host_dtype for x in operands)
    return bool(operands) and exact and not _operands((kwargs.get("out"), args[:1] if writes else ()), {})


def _refusal(name: str, has_it: bool) -> TypeError:
    return TypeError(
        f"bigfix has no {name}{' with these arguments' * has_it}. numpy.asarray(a) gives the exact values, "
        "as Fractions or mpcs, and a.to_numpy() the nearest float64s"
    )


@functools.lru_cache(maxsize=1024)
def _binds(function: Function, count: int, *keywords: str) -> bool:
    try:
        inspect.signature(function).bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _takes(function: Function, args: Args, kwargs: Kwargs) -> bool:
    return _binds(function, len(args), *kwargs)


def _is_among(value: object, choices: tuple[object, ...]) -> bool:
    return any(
        value is x or (type(value) is type(x) and type(x) in (str, int) and value == x) for x in choices
    )


def _is_neutral(key: str, value: object, array: object) -> bool:
    if key == "dtype" and isinstance(value, np.dtype) and isinstance(array, Operand):
        with suppress(AttributeError):
            return bool(value == array.dtype) and value.kind != "b"  # NumPy's sum in bool is a logical or
    return _is_among(value, _NEUTRAL.get(key, ()))


def _without_defaults(function: Function, args: Args, kwargs: Kwargs, array: object) -> tuple[Args, Kwargs]:
    """Drops the arguments that only spell out NumPy's defaults."""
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
def _positional_names(function: Function) -> list[str]:
    """Returns the names of a function's positional arguments, or none if it is in C and has no signature."""
    with suppress(TypeError, ValueError):
        return [key for key, p in inspect.signature(function).parameters.items() if p.kind < p.VAR_POSITIONAL]
    return []


def _with_out_by_name(function: Function, args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
    names = _positional_names(function)[: len(args)]
    at = names.index("out") if "out" in names else len(args)
    return args[:at], kwargs | dict(zip(names[at:], args[at:], strict=True))


def _of_long_numbers(function: Function, args: Args, kwargs: Kwargs) -> Function | None:
    precise = (not isinstance(x, Hosted) and x._dtype.has_precision for x in _operands(args, kwargs))
    return OF_LONG_NUMBERS[function] if function in OF_LONG_NUMBERS and any(precise) else None


def _our_function(function: Function, name: str, args: Args, kwargs: Kwargs, array: Operand) -> object:
    """Calls bigfix's counterpart, and raises TypeError if there is none for these arguments."""
    ours = FUNCTIONS.get(function) or _of_long_numbers(function, args, kwargs)
    given = {key: value for key, value in kwargs.items() if value is not None or key not in ("dtype", "out")}
    if ours and "out" not in given and _takes(ours, args, given):
        return ours(*args, **given)

    args, given = _without_defaults(function, args, kwargs, array)
    out = given.pop("out", None)
    if function in WRITERS and args and isinstance(args[0], Shaped):
        ours = WRITERS[function]
    if function in CONSTRUCTORS and isinstance(array, Array):
        ours, given = CONSTRUCTORS[function], given | array._dtype.sizes | {"device": array.device}
    if not (ours and isinstance(out, Shaped | None) and _takes(ours, args, given)):
        raise _refusal(name, bool(ours))
    result = ours(*args, **given)
    return (
        _internal.positive(result, out=out) if out is not None and function is np.clip else into(out, result)
    )


def call_function(
    function: Function, types: Collection[type], args: Args, kwargs: Kwargs, array: Operand
) -> object:
    """Answers `array.__array_function__`."""
    if not all(issubclass(kind, Operand | np.ndarray) for kind in types):
        return NotImplemented
    name = f"{function.__module__}.{function.__name__}"
    args, kwargs = _with_out_by_name(function, args, kwargs)
    if (function in FUNCTIONS or function in OF_LONG_NUMBERS) and function not in ELEMENTWISE:
        for operand in _operands(args, kwargs):
            require_array(operand, name)
    try:
        return _our_function(function, name, args, kwargs, array)
    except TypeError:
        if not _is_for_the_host(function, args, kwargs):
            raise
    return _on_host.call(function, name, args, kwargs)


def _full_name(ufunc: np.ufunc) -> str:
    """Returns a ufunc's name with the first public module that has it, since it may not know its own."""
    name = ufunc.__name__
    for path, module in [("numpy", np), *sys.modules.items()]:
        if "._" not in f".{path}" and getattr(module, "__dict__", {}).get(name) is ufunc:
            return f"{path}.{name}"
    return str(name)


def _is_foreign(out: object) -> bool:
    """Returns whether an `out` is another library's array, which NumPy then asks in turn."""
    handler = getattr(type(out), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return not isinstance(out, Operand) and handler is not np.ndarray.__array_ufunc__


def _our_ufunc(ufunc: np.ufunc, method: str, inputs: Args, kwargs: Kwargs) -> Callable[[], object] | None:
    """Returns the call of bigfix's counterpart, or None if there is none for these arguments."""
    if not kwargs and method == "__call__" and ufunc in UFUNCS:
        return functools.partial(UFUNCS[ufunc], *inputs)
    given = {key: value for key, value in kwargs.items() if value is not None or key == "axis"}
    if len(given.get("out", ())) == 1:
        (given["out"],) = given["out"]
    given = {key: value for key, value in given.items() if not _is_neutral(key, value, inputs[0])}
    ours = UFUNCS.get(ufunc) or _of_long_numbers(ufunc, inputs, {}) if method == "__call__" else None
    if method == "reduce" and ufunc in REDUCTIONS:
        ours, given = reduction(REDUCTIONS[ufunc]), {"axis": 0, **given}
    known = given.keys() <= {"out", "axis", "keepdims"} and isinstance(given.get("out"), Shaped | None)
    return (
        functools.partial(ours, *inputs, **given) if ours and known and _takes(ours, inputs, given) else None
    )


def call_ufunc(ufunc: np.ufunc, method: str, inputs: Args, kwargs: Kwargs) -> object:
    """Answers `__array_ufunc__`."""
    if not all(map(is_operand, inputs)) or any(map(_is_foreign, kwargs.get("out", ()))):
        return NotImplemented
    numpys = getattr(ufunc, method)
    if ours := _our_ufunc(ufunc, method, inputs, kwargs):
        try:
            return ours()
        except TypeError:
            if ufunc in OPERATORS or not _is_for_the_host(numpys, inputs, kwargs):
                raise
    name = _full_name(ufunc) + f".{method}" * (method != "__call__")
    if not _is_for_the_host(numpys, inputs, kwargs):
        raise _refusal(name, ufunc in {"__call__": UFUNCS, "reduce": REDUCTIONS}.get(method, ()))
    return _on_host.call(numpys, name, inputs, kwargs)
