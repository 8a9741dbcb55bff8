"""Joining and repeating arrays, and bringing several to one format."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex, array_of, split
from bigfix._arrays._fuse import conversion
from bigfix._arrays._lists import packed
from bigfix._arrays._recording import common_device
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._arrays._storing import stored_as
from bigfix._memory import _host, _storage
from bigfix._numbers._types import INT64, ElementType, promote
from bigfix._tracing._operand import Operand

from ._create import checked_shape, from_ints


def as_arrays(values: Sequence[Any], function: str) -> tuple[list[Shaped], ElementType]:
    """The values as arrays, and the type that they promote to. Host values count as they do in `a + b`."""
    if not values:
        raise ValueError(f"{function} needs at least one array")
    values = [packed(value, beside=list(values)) for value in values]
    arrays = [value for value in values if isinstance(value, Operand)]
    for array in arrays or values:
        require_array(array, function)
    device = common_device([array._views[0] for array in values if isinstance(array, Shaped)])
    kind = promote(*(array._type for array in values if isinstance(array, Shaped)))
    fmt = kind.parts[0].fixed

    def converted(value: Any) -> Shaped:
        if isinstance(value, Shaped):
            return value
        sort = _host.sort_of(value)
        if fmt and sort.complex:
            return Complex._of(*(stored_as(part, fmt, device) for part in split(value)))
        if fmt and sort.int_bits and not sort.small:
            return from_ints(value, device=device)
        return Array._of(stored_as(value, sort.small or fmt or INT64, device))

    arrays_only = list(map(converted, values))
    # A host value can make the result complex, or int64 and not bool, but it never widens a format.
    return arrays_only, promote(kind, *(array._type for array in arrays_only if array._type.rank > kind.rank))


def joined(arrays: list[Shaped], kind: ElementType, axis: int) -> Any:
    first = arrays[0]
    axis = normalize_axis_index(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for array in arrays:
        if (array.ndim, array.shape[:axis], array.shape[axis + 1 :]) != (first.ndim, before, after):
            raise ValueError(f"shapes {first.shape} and {array.shape} cannot be joined along axis {axis}")
    shape = (*before, sum(array.shape[axis] for array in arrays), *after)
    result = array_of(kind, (_storage.empty(first.device, shape, dtype) for dtype in kind.parts))
    start = 0
    for array in (array for array in arrays if array.size):
        result[*[slice(None)] * axis, start : start + array.shape[axis]] = array
        start += array.shape[axis]
    return result


def concatenate(arrays: Iterable[Any], axis: int | None = 0) -> Any:
    """The arrays joined along an axis that they have, or flat for None. Their formats are promoted."""
    parts, kind = as_arrays(list(arrays), "concatenate")
    if axis is None:
        parts, axis = [part._viewed((part.size,)) for part in parts], 0
    return joined(parts, kind, axis)


def stack(arrays: Iterable[Any], axis: int = 0) -> Any:
    """Arrays of one shape joined along a new axis. Their formats are promoted."""
    parts, kind = as_arrays(list(arrays), "stack")
    shapes = list(dict.fromkeys(part.shape for part in parts))
    if len(shapes) > 1:
        raise ValueError(f"shapes {shapes[0]} and {shapes[1]} differ, so the arrays cannot be stacked")
    shape = np.expand_dims(_storage.skeleton(shapes[0]), axis).shape
    return joined([part._viewed(shape) for part in parts], kind, axis)


def append(arr: Any, values: Any, axis: int | None = None) -> Any:
    """`concatenate` of the two, which by default are flattened."""
    return concatenate([arr, values], axis)


def meshgrid(*xi: Any, indexing: str = "xy", sparse: bool = False) -> tuple[Any, ...]:
    """Each vector repeated along the axes of the others, in its own format. "xy" swaps the first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    vectors, axes = as_arrays(xi, "meshgrid")[0], list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines: list[Any] = [
        vector._viewed([vector.size if k == axis else 1 for k in range(len(axes))])
        for vector, axis in zip(vectors, axes, strict=True)
    ]
    shape = np.broadcast_shapes(*(line.shape for line in lines))
    return tuple((line if sparse else np.broadcast_to(line, shape)).copy() for line in lines)


def filled_like(a: Shaped, fill_value: Any, shape: Any = None) -> Any:
    """An array of the type of `a`, and by default of its shape."""
    values, shape = a._of(*a._stored(fill_value)), a.shape if shape is None else checked_shape(shape)
    return conversion(a._dtype)(
        values, out=a._of(*(_storage.empty(s.device, shape, s.dtype) for s in a._views))
    )
