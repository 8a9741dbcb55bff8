"""Joins and repeats arrays, and brings several to one type."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex, array_of, split
from bigfix._arrays._fuse import conversion
from bigfix._arrays._lists import format_among, packed
from bigfix._arrays._recording import common_device
from bigfix._arrays._shaped import ArrayT, Shaped, require_array
from bigfix._arrays._storing import stored_as
from bigfix._memory import _host, _storage
from bigfix._numbers._types import INT64, ElementType, promote
from bigfix._numbers._values import HostValue
from bigfix._tracing._operand import Operand
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike
from bigfix._tracing._tree import Tree

from ._create import ShapeLike, checked_shape, from_ints


def as_arrays(values: Sequence[Tree], function: str) -> tuple[list[Shaped], ElementType]:
    """Returns the values as arrays, and the type that they promote to. Host values count as in `a + b`."""
    if not values:
        raise ValueError(f"{function} needs at least one array")
    values = [packed(value, beside=list(values)) for value in values]
    arrays = [value for value in values if isinstance(value, Operand)]
    for array in arrays or values:
        require_array(array, function)
    device = common_device([array._views[0] for array in values if isinstance(array, Shaped)])
    kind = promote(*(array._type for array in values if isinstance(array, Shaped)))
    fmt = format_among(*values)
    kind = promote(kind, fmt or kind)

    def converted(value: HostValue) -> Shaped:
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


def joined(arrays: list[Shaped], kind: ElementType, axis: int) -> Array | Complex:
    first = arrays[0]
    axis = normalize_axis_index(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for array in arrays:
        if (array.ndim, array.shape[:axis], array.shape[axis + 1 :]) != (first.ndim, before, after):
            raise ValueError(f"shapes {first.shape} and {array.shape} cannot be joined along axis {axis}")
    shape = (*before, sum(array.shape[axis] for array in arrays), *after)
    result = array_of(kind, (_storage.blank(first.device, shape, dtype) for dtype in kind.parts))
    start = 0
    for array in (array for array in arrays if array.size):
        result[*[slice(None)] * axis, start : start + array.shape[axis]] = array._operand
        start += array.shape[axis]
    return result


@overload
def concatenate(arrays: Iterable[RealLike], axis: int | None = 0) -> Array: ...
@overload
def concatenate(arrays: Iterable[ArrayLike], axis: int | None = 0) -> Complex: ...
def concatenate(arrays: Iterable[ArrayLike], axis: int | None = 0) -> Array | Complex:
    """Joins arrays along an axis that they have.

    Parameters
    ----------
    arrays : iterable of array_like
        The arrays, whose other axes are equal. At least one is a bigfix array.
    axis : int or None, default 0
        The axis to join along. None flattens the arrays first.

    Returns
    -------
    Array or Complex
        A new array, in the type that all parts promote to, with their marks.

    Raises
    ------
    ValueError
        If there are no arrays, or their shapes or devices do not match.

    Examples
    --------
    >>> bf.concatenate([bf.array([1, 2], bits=96), ["0.5"]])
    Array([1.0, 2.0, 0.5], bits=96, int_bits=24)
    """
    parts, kind = as_arrays(list(arrays), "concatenate")
    if axis is None:
        parts, axis = [part._viewed((part.size,)) for part in parts], 0
    return joined(parts, kind, axis)


@overload
def stack(arrays: Iterable[RealLike], axis: int = 0) -> Array: ...
@overload
def stack(arrays: Iterable[ArrayLike], axis: int = 0) -> Complex: ...
def stack(arrays: Iterable[ArrayLike], axis: int = 0) -> Array | Complex:
    """Joins arrays of one shape along a new axis.

    Parameters
    ----------
    arrays : iterable of array_like
        The arrays. At least one is a bigfix array.
    axis : int, default 0
        The place of the new axis in the result.

    Returns
    -------
    Array or Complex
        A new array, in the type that all parts promote to, with their marks.

    Raises
    ------
    ValueError
        If there are no arrays, or their shapes or devices differ.

    Examples
    --------
    >>> a = bf.array([1, 2], bits=96)
    >>> bf.stack([a, -a]).to_ints()
    [[1, 2], [-1, -2]]
    """
    parts, kind = as_arrays(list(arrays), "stack")
    shapes = list(dict.fromkeys(part.shape for part in parts))
    if len(shapes) > 1:
        raise ValueError(f"shapes {shapes[0]} and {shapes[1]} differ, so the arrays cannot be stacked")
    shape = np.expand_dims(_storage.skeleton(shapes[0]), axis).shape
    return joined([part._viewed(shape) for part in parts], kind, axis)


@overload
def append(arr: RealLike, values: RealLike, axis: int | None = None) -> Array: ...
@overload
def append(arr: ComplexLike, values: ArrayLike, axis: int | None = None) -> Complex: ...
@overload
def append(arr: ArrayLike, values: ComplexLike, axis: int | None = None) -> Complex: ...
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array | Complex:
    """Returns an array with more values at its end.

    Parameters
    ----------
    arr, values : array_like
        The two parts. At least one is a bigfix array.
    axis : int, optional
        The axis to join along. By default both are flattened.

    Returns
    -------
    Array or Complex
        A new array, in the type that all parts promote to, with their marks.

    Raises
    ------
    ValueError
        If the shapes or the devices do not match.

    Examples
    --------
    >>> bf.append(bf.array([1, 2], bits=96), "0.5")
    Array([1.0, 2.0, 0.5], bits=96, int_bits=24)
    """
    return concatenate([arr, values], axis)


@overload
def meshgrid(*xi: RealLike, indexing: str = "xy", sparse: bool = False) -> tuple[Array, ...]: ...
@overload
def meshgrid(*xi: ArrayLike, indexing: str = "xy", sparse: bool = False) -> tuple[Array | Complex, ...]: ...
def meshgrid(*xi: ArrayLike, indexing: str = "xy", sparse: bool = False) -> tuple[Array | Complex, ...]:
    """Returns the coordinates of a grid: each vector repeated along the axes of the others.

    Parameters
    ----------
    *xi : array_like
        The coordinates along each axis. At least one is a bigfix array.
    indexing : {"xy", "ij"}, default "xy"
        The order of the axes. "xy" swaps the first two, as for an image.
    sparse : bool, default False
        Whether to leave the other axes with length 1, to be broadcast.

    Returns
    -------
    tuple of Array or Complex
        A new array for each vector, in that vector's format.

    Raises
    ------
    ValueError
        If `indexing` is unknown.

    Examples
    --------
    >>> x, y = bf.meshgrid(bf.array([1, 2], bits=96), bf.array([5, 6], bits=96))
    >>> x.to_ints(), y.to_ints()
    ([[1, 2], [1, 2]], [[5, 5], [6, 6]])
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    vectors, axes = as_arrays(xi, "meshgrid")[0], list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines: list[Tree] = [
        vector._viewed([vector.size if k == axis else 1 for k in range(len(axes))])
        for vector, axis in zip(vectors, axes, strict=True)
    ]
    shape = np.broadcast_shapes(*(line.shape for line in lines))
    grids: list[Tree] = lines if sparse else [np.broadcast_to(line, shape) for line in lines]
    return tuple(grid.copy() for grid in grids)


def filled_like(a: ArrayT, fill_value: object, shape: ShapeLike | None = None) -> ArrayT:
    """Returns a filled array with the type of `a`, and by default with its shape."""
    values, shape = a._of(*a._stored(fill_value)), a.shape if shape is None else checked_shape(shape)
    return conversion(a._dtype)(
        values, out=a._of(*(_storage.blank(s.device, shape, s.dtype) for s in a._views))
    )
