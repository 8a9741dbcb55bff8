"""Computes sums, means, extremes and their positions. None depends on the order of its terms."""

from __future__ import annotations

import builtins
import functools
import math
import operator
from collections.abc import Sequence
from itertools import groupby

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Conversion, conversion, elementwise
from bigfix._arrays._lists import as_floats
from bigfix._arrays._methods import Axis
from bigfix._arrays._shaped import ArrayT, Shaped, require_array
from bigfix._arrays._vetting import vetted
from bigfix._memory import _reduce
from bigfix._memory._storage import Storage
from bigfix._numbers._format import with_headroom, with_whole_part
from bigfix._numbers._types import INT64, Dtype, Format
from bigfix._ops import _division
from bigfix._ops._arithmetic import as_int64
from bigfix._tracing import _tree

from . import _float_sums


def reduced_axes(a: Shaped, axis: Axis, name: str) -> tuple[int, ...]:
    require_array(a, name)
    return tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)


@functools.lru_cache(maxsize=256)
def _runs(axes: tuple[int, ...]) -> list[range]:
    """Returns the axes in runs of neighbours, each of which one kernel reduces. There is at least one run."""
    groups = [[axis for _, axis in run] for _, run in groupby(enumerate(sorted(axes)), lambda x: x[1] - x[0])]
    return [range(group[0], group[-1] + 1) for group in groups] or [range(0)]


def without_axes(a: ArrayT, axes: tuple[int, ...], keepdims: bool) -> ArrayT:
    """Drops the reduced axes, which have length 1, unless `keepdims`."""
    return a if keepdims else a._viewed([n for axis, n in enumerate(a.shape) if axis not in axes])


def exact_sums(a: ArrayT, axes: tuple[int, ...], dtype: Dtype) -> ArrayT:
    """Returns the exact sums over some axes, which stay with length 1. `dtype` has the fraction of `a`."""
    *earlier, last = _runs(axes)

    def add_up(storage: Storage) -> Storage:
        for run in earlier:
            storage = _reduce.sums(storage, run, with_headroom(a._dtype))
        return _reduce.sums(storage, last, dtype)

    return a._mapped(add_up)


def to_int64(a: ArrayT) -> ArrayT:
    """Returns integers as int64s, marked where they do not fit. It takes each as a sum of one term."""
    return exact_sums(a, (), INT64)


def with_three_axes(a: ArrayT, axes: Sequence[int]) -> ArrayT:
    """Returns the elements with the given axes merged into the middle one of three."""
    first, ordered = builtins.min(axes, default=0), sorted(axes)
    after = [k for k in range(first, a.ndim) if k not in axes]
    moved = a if ordered + after == [*range(first, a.ndim)] else a.transpose(*range(first), *ordered, *after)
    return moved._viewed([math.prod(a.shape[k] for k in group) for group in (range(first), axes, after)])


def _sums_of_floats(a: ArrayT, axes: tuple[int, ...], keepdims: bool, denominator: int = 1) -> ArrayT:
    def add_up(x: Array) -> Array:
        return exact_sums(x, (1,), with_headroom(x._dtype))

    result = with_three_axes(a, axes)._mapped(
        lambda part: _float_sums.sums(Array._of(part), add_up, denominator)
    )
    return without_axes(
        result._viewed([1 if k in axes else n for k, n in enumerate(a.shape)]), axes, keepdims
    )


@vetted
def sum(a: ArrayT, axis: Axis = None, *, keepdims: bool = False, int_bits: int | None = None) -> ArrayT:
    """Returns the exact sum of the elements over some axes.

    Parameters
    ----------
    a : Array or Complex
        The array.
    axis : int or tuple of int, optional
        The axes to reduce, by default all.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The sums. Only a total that does not fit is marked, since partial sums cannot overflow. Bools give
        int64.

    Raises
    ------
    TypeError
        If `a` is not a bigfix array.

    Examples
    --------
    >>> bf.sum(bf.array([[1, 2], [3, 4]], bits=96), axis=0)
    Array([4.0, 6.0], bits=96, int_bits=24)
    """
    axes = reduced_axes(a, axis, "sum")
    if int_bits is None and a._dtype.floating:
        return _sums_of_floats(a, axes, keepdims)
    if int_bits is None:
        result = exact_sums(a, axes, a._dtype.of_sums)
    else:
        result = conversion(with_whole_part(a._dtype, int_bits))(exact_sums(a, axes, with_headroom(a._dtype)))
    return without_axes(result, axes, keepdims)


@functools.lru_cache(maxsize=64)
def _quotient(fmt: Format) -> Conversion:
    return elementwise(lambda x, n: _tree.mapped(lambda part: _division.quotient(part, as_int64(n), fmt), x))


@vetted
def mean(a: ArrayT, axis: Axis = None, *, keepdims: bool = False) -> ArrayT:
    """Returns the exact mean of the elements over some axes, rounded once.

    Parameters
    ----------
    a : Array or Complex
        The array.
    axis : int or tuple of int, optional
        The axes to reduce, by default all.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.

    Returns
    -------
    Array or Complex
        The means, in the array's format. The mean of no elements is marked.

    Raises
    ------
    TypeError
        If the array holds bools or int64s.

    Examples
    --------
    >>> bf.mean(bf.array([1, 2], bits=96))
    Array(1.5, bits=96, int_bits=24)
    """
    axes = reduced_axes(a, axis, "mean")
    count = math.prod(a.shape[axis] for axis in axes)
    if (dtype := as_floats(a._dtype)).floating:
        a = a if dtype is a._dtype else conversion(dtype)(a)
        return _sums_of_floats(a, axes, keepdims, count) if count else _sums_of_floats(a, axes, keepdims) / 0
    fmt = a._dtype.of_fractions("a mean")
    return without_axes(_quotient(fmt)(exact_sums(a, axes, with_headroom(a._dtype)), count), axes, keepdims)


def require_real(a: Shaped, name: str) -> None:
    require_array(a, name)
    if isinstance(a, Complex):
        raise TypeError(f"bigfix.{name} is not defined for complex numbers")


def _searched_axes(a: Shaped, axis: Axis, name: str) -> tuple[int, ...]:
    require_real(a, name)
    axes = reduced_axes(a, axis, name)
    if not all(a.shape[axis] for axis in axes):
        raise ValueError(f"there is no {name} of an axis without elements, as in shape {a.shape}")
    return axes


def _extreme(a: Array, axis: Axis, keepdims: bool, name: str) -> Array:
    axes = _searched_axes(a, axis, name)
    for run in _runs(axes):
        a = Array._of(_reduce.extreme(a._storage, run, name == "max"))
    return without_axes(a, axes, keepdims)


def min(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """Returns the least element over some axes.

    Parameters
    ----------
    a : Array
        The real array.
    axis : int or tuple of int, optional
        The axes to reduce, by default all.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.

    Returns
    -------
    Array
        The least elements. Each is marked if any element that it was chosen from is.

    Raises
    ------
    TypeError
        If `a` is not a real bigfix array.
    ValueError
        If a reduced axis has no elements.

    Examples
    --------
    >>> bf.min(bf.array([3, -1, 2], bits=96))
    Array(-1.0, bits=96, int_bits=24)
    """
    return _extreme(a, axis, keepdims, "min")


def max(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """Returns the greatest element over some axes.

    Parameters
    ----------
    a : Array
        The real array.
    axis : int or tuple of int, optional
        The axes to reduce, by default all.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.

    Returns
    -------
    Array
        The greatest elements. Each is marked if any element that it was chosen from is.

    Raises
    ------
    TypeError
        If `a` is not a real bigfix array.
    ValueError
        If a reduced axis has no elements.

    Examples
    --------
    >>> bf.max(bf.array([3, -1, 2], bits=96))
    Array(3.0, bits=96, int_bits=24)
    """
    return _extreme(a, axis, keepdims, "max")


def _position(a: Array, axis: int | None, keepdims: bool, name: str) -> Array:
    axes = _searched_axes(a, axis if axis is None else operator.index(axis), name)
    (run,) = _runs(axes)
    found = a._mapped(lambda storage: _reduce.extreme_positions(storage, run, name == "argmax"))
    return without_axes(found, axes, keepdims)


def argmin(a: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Returns the index of the first least element along an axis.

    Parameters
    ----------
    a : Array
        The real array.
    axis : int, optional
        The axis to work along. By default the array is flattened.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.

    Returns
    -------
    Array
        The indices, as int64. Each is marked if any element that it was chosen from is.

    Raises
    ------
    TypeError
        If `a` is not a real bigfix array.
    ValueError
        If a reduced axis has no elements.

    Examples
    --------
    >>> bf.argmin(bf.array([3, -1, 2], bits=96))
    Array(1, dtype=int64)
    """
    return _position(a, axis, keepdims, "argmin")


def argmax(a: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Returns the index of the first greatest element along an axis.

    Parameters
    ----------
    a : Array
        The real array.
    axis : int, optional
        The axis to work along. By default the array is flattened.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.

    Returns
    -------
    Array
        The indices, as int64. Each is marked if any element that it was chosen from is.

    Raises
    ------
    TypeError
        If `a` is not a real bigfix array.
    ValueError
        If a reduced axis has no elements.

    Examples
    --------
    >>> bf.argmax(bf.array([3, -1, 2], bits=96))
    Array(0, dtype=int64)
    """
    return _position(a, axis, keepdims, "argmax")


def along(a: ArrayT, axis: int | None, name: str) -> tuple[ArrayT, int]:
    """Returns the array and the axis that a function works along, which for None is the flat array's."""
    require_array(a, name)
    if axis is None or not a.ndim:
        a = a._viewed((a.size,))
    return a, normalize_axis_index(0 if axis is None else axis, a.ndim)


def sliced(axis: int, *bounds: int | None) -> tuple[slice, ...]:
    """Returns the key that slices one axis."""
    return *[slice(None)] * axis, slice(*bounds)
