"""NumPy's functions that arrange the elements of several arrays. NumPy works on their positions."""

from collections.abc import Callable

import numpy as np

from bigfix._api._join import as_arrays, concatenate
from bigfix._tracing._operators import Function
from bigfix._tracing._tree import Tree

from ._contractions import as_array
from ._moves import on_host

_COPYING_MODES = "constant", "edge", "wrap", "reflect", "symmetric"


def arranged(arrange: Callable[..., Tree], *operands: Tree) -> Tree:
    arrays = as_arrays([as_array(x) if isinstance(x, tuple) else x for x in operands], "this function")[0]
    ends = np.cumsum([x.size for x in arrays])
    positions = (np.arange(end - x.size, end).reshape(x.shape) for x, end in zip(arrays, ends, strict=True))
    elements: Tree = concatenate([x._operand for x in arrays], None)
    return elements[arrange(*positions)]


def joining(function: Function) -> Function:
    return lambda tup: arranged(lambda *parts: function(parts), *tup)


def insert(arr: Tree, obj: Tree, values: Tree, axis: int | None = None) -> Tree:
    return arranged(lambda a, v: np.insert(a, on_host(obj), v, axis), arr, values)


def pad(array: Tree, pad_width: Tree, mode: str = "constant", *, constant_values: Tree = 0) -> Tree:
    if mode not in _COPYING_MODES:
        raise TypeError(f"bigfix's pad has the modes {', '.join(_COPYING_MODES)}, and not {mode!r}")
    padded: Function = np.pad
    return arranged(
        lambda a, v: padded(a, pad_width, mode, **{"constant_values": v} if mode == "constant" else {}),
        array,
        constant_values,
    )


def block(arrays: Tree) -> Tree:
    def leaves(x: Tree) -> list[Tree]:
        return [leaf for item in x for leaf in leaves(item)] if isinstance(x, list) else [x]

    def arrange(*positions: Tree) -> Tree:
        rest = iter(positions)

        def nested(x: Tree) -> Tree:
            return list(map(nested, x)) if isinstance(x, list) else next(rest)

        return np.block(nested(arrays))

    return arranged(arrange, *leaves(arrays))
