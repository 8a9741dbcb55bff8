"""Sums, means, extremes and their positions. None depends on the order of its terms."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import conversion, elementwise
from bigfix._arrays._shaped import require_array
from bigfix._arrays._vetting import vetted
from bigfix._memory import _reduce
from bigfix._memory._storage import Storage
from bigfix._numbers._format import with_headroom, with_whole_part
from bigfix._numbers._operands import with_fraction
from bigfix._numbers._types import INT64, Dtype, Format
from bigfix._ops import _division
from bigfix._ops._arithmetic import as_int64
from bigfix._tracing import _tree

Axis = int | Sequence[int] | None


def reduced_axes(a: Any, axis: Axis, name: str) -> tuple[int, ...]:
    require_array(a, name)
    return tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)


def _runs(axes: tuple[int, ...]) -> list[range]:
    """The axes in groups of neighbours, of which there is at least one."""
    groups = [[axis for _, axis in run] for _, run in groupby(enumerate(sorted(axes)), lambda x: x[1] - x[0])]
    return [range(group[0], group[-1] + 1) for group in groups] or [range(0)]


def without_axes(a: Any, axes: tuple[int, ...], keepdims: bool) -> Any:
    """Drops the reduced axes, which have length 1, unless `keepdims`."""
    return a if keepdims else a._viewed([n for axis, n in enumerate(a.shape) if axis not in axes])


def exact_sums(a: Any, axes: tuple[int, ...], dtype: Dtype) -> Any:
    """`dtype` has the fraction of `a`."""
    *earlier, last = _runs(axes)

    def add_up(storage: Storage) -> Storage:
        for run in earlier:
            storage = _reduce.sums(storage, run, with_headroom(a._dtype))
        return _reduce.sums(storage, last, dtype)

    return a._mapped(add_up)


def to_int64(a: Any) -> Any:
    """An array of integers as int64s, with a mark where they do not fit: each is a sum of one term."""
    return exact_sums(a, (), INT64)


@vetted
def sum(a: Any, axis: Axis = None, *, keepdims: bool = False, int_bits: int | None = None) -> Any:
    """The exact sum, in the format of `a` or with `int_bits` for its whole part. Bools count as int64.

    Only a total that does not fit is marked: the sums on the way cannot overflow.
    """
    axes = reduced_axes(a, axis, "sum")
    if int_bits is None:
        result = exact_sums(a, axes, a._dtype.of_sums)
    else:
        result = conversion(with_whole_part(a._dtype, int_bits))(exact_sums(a, axes, with_headroom(a._dtype)))
    return without_axes(result, axes, keepdims)


@functools.lru_cache(maxsize=64)
def _quotient(fmt: Format) -> Callable[..., Any]:
    return elementwise(lambda x, n: _tree.mapped(lambda part: _division.quotient(part, as_int64(n), fmt), x))


@vetted
def mean(a: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The exact mean, rounded once."""
    axes = reduced_axes(a, axis, "mean")
    with_fraction("a mean", a._dtype.fixed)
    count = math.prod(a.shape[axis] for axis in axes)
    return without_axes(
        _quotient(a._dtype)(exact_sums(a, axes, with_headroom(a._dtype)), count), axes, keepdims
    )


def require_real(a: Any, name: str) -> None:
    require_array(a, name)
    if isinstance(a, Complex):
        raise TypeError(f"bigfix.{name} is not defined for complex numbers")


def _searched_axes(a: Any, axis: Axis, name: str) -> tuple[int, ...]:
    require_real(a, name)
    axes = reduced_axes(a, axis, name)
    if not all(a.shape[axis] for axis in axes):
        raise ValueError(f"there is no {name} of an axis without elements, as in shape {a.shape}")
    return axes


def _extreme(a: Any, axis: Axis, keepdims: bool, name: str) -> Any:
    axes = _searched_axes(a, axis, name)
    for run in _runs(axes):
        a = a._mapped(lambda storage, run=run: _reduce.extreme(storage, run, name == "max"))
    return without_axes(a, axes, keepdims)


def min(a: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The least element. It is marked if any element is."""
    return _extreme(a, axis, keepdims, "min")


def max(a: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The greatest element. It is marked if any element is."""
    return _extreme(a, axis, keepdims, "max")


def _position(a: Any, axis: int | None, keepdims: bool, name: str) -> Any:
    axes = _searched_axes(a, axis if axis is None else operator.index(axis), name)
    (run,) = _runs(axes)
    found = a._mapped(lambda storage: _reduce.extreme_positions(storage, run, name == "argmax"))
    return without_axes(found, axes, keepdims)


def argmin(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The index of the first least element, as int64. It is marked if any element is."""
    return _position(a, axis, keepdims, "argmin")


def argmax(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """The index of the first greatest element, as int64. It is marked if any element is."""
    return _position(a, axis, keepdims, "argmax")


def along(a: Any, axis: int | None, name: str) -> tuple[Any, int]:
    """For a function that works along one axis, or along the flat array for None."""
    require_array(a, name)
    if axis is None or not a.ndim:
        a = a._viewed((a.size,))
    return a, normalize_axis_index(0 if axis is None else axis, a.ndim)


def sliced(axis: int, *bounds: int | None) -> tuple[slice, ...]:
    """The key that slices one axis."""
    return *[slice(None)] * axis, slice(*bounds)
