"""Multiplies many factors in a tree. Partial products are floating-point, so only a result can overflow."""

from __future__ import annotations

import functools
import math

from bigfix._arrays._fuse import Conversion, conversion, elementwise
from bigfix._arrays._methods import Axis
from bigfix._arrays._shaped import ArrayT
from bigfix._arrays._vetting import vetted
from bigfix._floats._ziv import working
from bigfix._numbers._format import with_whole_part
from bigfix._numbers._reading_out import precise
from bigfix._numbers._types import INT64, Dtype, Float, Precise
from bigfix._ops import _floating
from bigfix._tracing._tree import Tree

from ._join import concatenate, filled_like
from ._reductions import along, reduced_axes, sliced, to_int64, without_axes

# An array of mantissas, real or complex, and one of exponents; or else one array of wide floats.
Floating = tuple[Tree, ...]

_split_fixed, _multiply_fixed = elementwise(_floating.split), elementwise(_floating.multiply)


def _split(a: Tree) -> Floating:
    if a._dtype.floating:
        return (conversion(working(a._dtype))(a),)
    parts: Floating = _split_fixed(a)
    return parts


def _multiply(*parts: Tree) -> Floating:
    product: Floating = (parts[0] * parts[1],) if len(parts) == 2 else _multiply_fixed(*parts)
    return product


@functools.lru_cache(maxsize=64)
def _rounding(fmt: Precise) -> Conversion:
    if isinstance(fmt, Float):
        return conversion(fmt)
    return elementwise(lambda mantissa, exponent: _floating.rounded(mantissa, exponent, fmt))


def _finished(products: Floating, dtype: Dtype, int_bits: int | None) -> Tree:
    result = _rounding(precise(dtype) if int_bits is None else with_whole_part(dtype, int_bits))(*products)
    return to_int64(result) if dtype.of_sums is INT64 and not int_bits else result


def _part(x: Floating, axis: int, *bounds: int | None) -> Floating:
    return tuple(array[sliced(axis, *bounds)] for array in x)


def _pairs(x: Floating, axis: int) -> Floating:
    """Returns the products of elements 0 and 1, 2 and 3, and so on."""
    products: Floating = _multiply(*_part(x, axis, 0, -1, 2), *_part(x, axis, 1, None, 2))
    return products


@vetted
def prod(a: ArrayT, axis: Axis = None, *, keepdims: bool = False, int_bits: int | None = None) -> ArrayT:
    """Returns the product of the elements over some axes.

    The partial products are floating-point numbers with 96 more bits, so only the result can overflow. It is
    off by at most 1/2 + 2**-32 ulp, and a product of integers is exact.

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
        The products. Those that do not fit are marked. Bools and int64s give int64.

    Raises
    ------
    TypeError
        If `a` is not a bigfix array.

    Examples
    --------
    >>> bf.prod(bf.array([3000, 4000, "1/1024"], bits=96))
    Array(11718.75, bits=96, int_bits=24)
    """
    axes = sorted(reduced_axes(a, axis, "prod"))
    kept = [axis for axis in range(a.ndim) if axis not in axes]
    rows = a.transpose(*kept, *axes) if kept + axes != sorted(kept + axes) else a
    rows = rows._viewed((math.prod(a.shape[k] for k in kept), math.prod(a.shape[k] for k in axes)))
    x = _split(rows if rows.shape[1] else filled_like(rows, True, shape=(len(rows), 1)))
    while (length := x[0].shape[1]) > 1:
        pairs = _pairs(x, 1)
        with_last = zip(pairs, _part(x, 1, -1, None), strict=True)
        x = tuple(concatenate(both, 1) for both in with_last) if length % 2 else pairs
    result: ArrayT = _finished(x, a._dtype, int_bits)
    result = result._viewed([1 if k in axes else n for k, n in enumerate(a.shape)])
    return without_axes(result, tuple(axes), keepdims)


def _products_so_far(x: Floating, axis: int) -> Floating:
    """Returns the prefix products by a work-efficient scan.

    The prefix products of the pairs are those at odd indices. Each, times the next factor, gives an even one.
    """
    if (length := x[0].shape[axis]) < 2:
        return x
    odd = _products_so_far(_pairs(x, axis), axis)
    even = _multiply(*_part(odd, axis, (length - 1) // 2), *_part(x, axis, 2, None, 2))
    for target, at_odd, at_even in zip(x, odd, even, strict=True):
        target[sliced(axis, 1, None, 2)], target[sliced(axis, 2, None, 2)] = at_odd, at_even
    return x


@vetted
def cumprod(a: ArrayT, axis: int | None = None, *, int_bits: int | None = None) -> ArrayT:
    """Returns the cumulative products along an axis, each as accurate as `prod`.

    Parameters
    ----------
    a : Array or Complex
        The array.
    axis : int, optional
        The axis to work along. By default the array is flattened.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The products so far. One that does not fit is marked, but not those after it.

    Raises
    ------
    TypeError
        If `a` is not a bigfix array.

    Examples
    --------
    >>> bf.cumprod(bf.array([3000, 4000, "1/1024"], bits=96))
    Array([3000.0, overflow, 11718.75], bits=96, int_bits=24)
    """
    a, axis = along(a, axis, "cumprod")
    result: ArrayT = _finished(_products_so_far(_split(a), axis), a._dtype, int_bits)
    return result
