"""Joining arrays, and bringing several to one format."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex, split
from bigfix._arrays._fuse import common_device
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._memory import _host, _move, _storage
from bigfix._memory._storage import Storage
from bigfix._numbers._format import BOOL, INT64, Dtype, Format, promote
from bigfix._tracing._operand import Operand

from ._create import from_ints, stored_as


def as_arrays(values: Sequence[Any], function: str) -> tuple[list[Shaped], Dtype]:
    """The values as arrays, and the type that they promote to. Host values count as they do in `a + b`."""
    if not values:
        raise ValueError(f"{function} needs at least one array")
    arrays = [value for value in values if isinstance(value, Operand)]
    for array in arrays or values:
        require_array(array, function)
    device = common_device([array._storages[0] for array in values if isinstance(array, Shaped)])
    formats = [array._dtype for array in arrays if isinstance(array._dtype, Format)]
    fmt = functools.reduce(promote, formats) if formats else None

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
    return arrays_only, fmt or (BOOL if all(array._dtype is BOOL for array in arrays_only) else INT64)


def _joined(arrays: list[Shaped], dtype: Dtype, axis: int) -> Any:
    first = arrays[0]
    axis = normalize_axis_index(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for array in arrays:
        if (array.ndim, array.shape[:axis], array.shape[axis + 1 :]) != (first.ndim, before, after):
            raise ValueError(f"shapes {first.shape} and {array.shape} cannot be joined along axis {axis}")
    kind = Complex if any(isinstance(array, Complex) for array in arrays) else Array
    shape = (*before, sum(array.shape[axis] for array in arrays), *after)
    result = kind._of(*(Storage(first.device, shape, dtype) for _ in range(1 + (kind is Complex))))
    rows, start = math.prod(before), 0
    for array in (array for array in arrays if array.size):
        stop = start + array.size // rows
        index = (
            None if rows == 1 else np.arange(rows)[:, None] * (result.size // rows) + np.arange(start, stop)
        )
        for target, source in zip(result._storages, result._stored(array), strict=True):
            _move.move(target.runtime, array.size, source.side(), target.side(start, index))
        start = stop
    return result


def concatenate(arrays: Iterable[Any], axis: int | None = 0) -> Any:
    """The arrays joined along an axis that they have, or flat for None. Their formats are promoted."""
    parts, dtype = as_arrays(list(arrays), "concatenate")
    if axis is None:
        parts, axis = [part._viewed((part.size,)) for part in parts], 0
    return _joined(parts, dtype, axis)


def stack(arrays: Iterable[Any], axis: int = 0) -> Any:
    """Arrays of one shape joined along a new axis. Their formats are promoted."""
    parts, dtype = as_arrays(list(arrays), "stack")
    shapes = list(dict.fromkeys(part.shape for part in parts))
    if len(shapes) > 1:
        raise ValueError(f"shapes {shapes[0]} and {shapes[1]} differ, so the arrays cannot be stacked")
    shape = np.expand_dims(_storage.skeleton(shapes[0]), axis).shape
    return _joined([part._viewed(shape) for part in parts], dtype, axis)
