"""Products of many factors. They are formed in a tree, with exponents, so only a result can overflow."""

import functools
import math
from collections.abc import Callable
from typing import Any

from bigfix._arrays._fuse import elementwise
from bigfix._arrays._vetting import vetted
from bigfix._numbers._format import with_whole_part
from bigfix._numbers._types import Dtype, Format
from bigfix._ops import _floating

from ._join import concatenate, filled_like
from ._reductions import Axis, along, reduced_axes, sliced, to_int64, without_axes

Floating = tuple[Any, ...]  # an array of mantissas, and one of exponents

_split, _multiply = elementwise(_floating.split), elementwise(_floating.multiply)


@functools.lru_cache(maxsize=64)
def _rounding(fmt: Format) -> Callable[..., Any]:
    return elementwise(lambda mantissa, exponent: _floating.rounded(mantissa, exponent, fmt))


def _format(dtype: Dtype, int_bits: int | None) -> Format:
    return dtype.as_number if int_bits is None else with_whole_part(dtype, int_bits)


def _finished(products: Floating, dtype: Dtype, int_bits: int | None) -> Any:
    result = _rounding(_format(dtype, int_bits))(*products)
    return result if dtype.fixed or int_bits else to_int64(result)


def _part(x: Floating, axis: int, *bounds: int | None) -> Floating:
    return tuple(array[sliced(axis, *bounds)] for array in x)


def _pairs(x: Floating, axis: int) -> Floating:
    """The products of elements 0 and 1, 2 and 3, and so on."""
    products: Floating = _multiply(*_part(x, axis, 0, -1, 2), *_part(x, axis, 1, None, 2))
    return products


@vetted
def prod(a: Any, axis: Axis = None, *, keepdims: bool = False, int_bits: int | None = None) -> Any:
    """The product, in the format of `a` or with `int_bits` for its whole part. Counters give int64."""
    axes = sorted(reduced_axes(a, axis, "prod"))
    kept = [axis for axis in range(a.ndim) if axis not in axes]
    rows = a.transpose(*kept, *axes) if kept + axes != sorted(kept + axes) else a
    rows = rows._viewed((math.prod(a.shape[k] for k in kept), math.prod(a.shape[k] for k in axes)))
    x = _split(rows if rows.shape[1] else filled_like(rows, True, shape=(len(rows), 1)))
    while (length := x[0].shape[1]) > 1:
        pairs = _pairs(x, 1)
        with_last = zip(pairs, _part(x, 1, -1, None), strict=True)
        x = tuple(concatenate(both, 1) for both in with_last) if length % 2 else pairs
    result = _finished(x, a._dtype, int_bits)._viewed([1 if k in axes else n for k, n in enumerate(a.shape)])
    return without_axes(result, tuple(axes), keepdims)


def _products_so_far(x: Floating, axis: int) -> Floating:
    """Those of the pairs are the ones at odd indices. Each of them, times the next factor, gives the rest."""
    if (length := x[0].shape[axis]) < 2:
        return x
    odd = _products_so_far(_pairs(x, axis), axis)
    even = _multiply(*_part(odd, axis, (length - 1) // 2), *_part(x, axis, 2, None, 2))
    for target, at_odd, at_even in zip(x, odd, even, strict=True):
        target[sliced(axis, 1, None, 2)], target[sliced(axis, 2, None, 2)] = at_odd, at_even
    return x


@vetted
def cumprod(a: Any, axis: int | None = None, *, int_bits: int | None = None) -> Any:
    """The products so far. One that does not fit is marked, but not those after it."""
    a, axis = along(a, axis, "cumprod")
    return _finished(_products_so_far(_split(a), axis), a._dtype, int_bits)
