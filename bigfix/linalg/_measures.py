"""Determinants, norms, condition numbers and ranks."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from bigfix._api._comparisons import where
from bigfix._api._join import as_arrays
from bigfix._api._powers import log
from bigfix._api._reductions import without_axes
from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._vetting import vetted
from bigfix._arrays._widening import widened
from bigfix._linalg import _floats, _norms, _rank
from bigfix._linalg._determinant import determinants
from bigfix._linalg._operands import Call, dyadic
from bigfix._numbers._format import with_whole_part
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._factors import svdvals
from ._results import SlogdetResult, real, real_or_complex


@overload
def det(a: RealLike, *, int_bits: int | None = None) -> Array: ...
@overload
def det(a: ComplexLike, *, int_bits: int | None = None) -> Complex: ...
@vetted
@_floats.also_for_floats((_floats.ORDER,))
def det(a: ArrayLike, *, int_bits: int | None = None) -> Array | Complex:
    """Returns the determinant of a matrix, which is 0 for a singular one.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact determinant, rounded to nearest. It is marked if it does not fit.

    Raises
    ------
    LinAlgError
        If `a` is not square.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.det(bf.array([[1, 2], [3, 4]], bits=96))
    Array(-2.0, bits=96, int_bits=24)
    """
    call = Call("det", [a], int_bits)
    if not (stack := call.matrices()).size:
        return real_or_complex(call.zeros(stack.shape[:-2]) + 1)
    if not call.is_whole:
        call.widen(stack.shape[-1])
    (found,) = call.for_stacks(lambda a: [call.result(determinants(dyadic(a), call.fmt), (len(a),))], stack)
    return real_or_complex(call.finished(found, -stack.shape[-1]))


@vetted
def cond(a: ArrayLike) -> Array:
    """Returns the condition number: the largest singular value over the least.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.

    Returns
    -------
    Array
        The ratios. One over 2**(2 * bits) counts as that of a singular matrix, and is marked.

    Raises
    ------
    LinAlgError
        If `a` is not a matrix with elements, or a stack of them.

    Examples
    --------
    >>> bf.linalg.cond(bf.array([[0, 2], [-8, 0]], bits=96)).to_ints()
    4
    """
    (wide,), rounded = widened(a)
    values = svdvals(wide)
    largest, least = values[..., 0], values[..., -1]
    result: Array = rounded(largest / where(least << wide.bits - GROUP_BITS < largest, 0, least))
    return result


@vetted
def slogdet(a: ArrayLike) -> SlogdetResult:
    """Returns the sign of the determinant and the logarithm of its magnitude, which do not overflow.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.

    Returns
    -------
    SlogdetResult
        For a singular matrix the sign is 0, and the logarithm is marked.

    Raises
    ------
    LinAlgError
        If the matrix is not square.

    Examples
    --------
    >>> bf.linalg.slogdet(bf.array([[0, 2], [-8, 0]], bits=96)).logabsdet.to_numpy().round(3).item()
    2.773
    """
    (wide,), rounded = widened(a)
    size = abs(determinant := det(wide))
    return SlogdetResult(rounded(determinant / where(size == 0, 1, size)), rounded(log(size)))


@vetted
def norm(
    x: ArrayLike,
    ord: float | str | None = None,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    *,
    int_bits: int | None = None,
) -> Array:
    """Returns the norm of a vector or a matrix, exact and then rounded once.

    Parameters
    ----------
    x : array_like
        The array.
    ord : {1, 2, inf, "fro"}, optional
        The order: 1, 2 or inf, or for matrices also "fro". By default it is the root of the
        sum of all squared magnitudes.
    axis : int or pair of int, optional
        The axis of the vectors, or the two of the matrices. By default they are all axes.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array
        The norms. Those that do not fit are marked.

    Raises
    ------
    ValueError
        If there is no such order for this number of axes.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.norm(bf.array([3, 4], bits=96))
    Array(5.0, bits=96, int_bits=24)
    """
    name, fmt = "bigfix.linalg.norm", _floats.float_among([x], stays_whole=int_bits is not None)
    if fmt:
        (array,), call = as_arrays([x], name)[0], None
        wanted: Any = fmt if int_bits is None else with_whole_part(fmt, int_bits)
    else:
        call = Call("norm", [x], int_bits)
        call.widen(1)
        (array,), wanted = call.arrays, call.fmt
    method: Any = _norms if call else _floats
    axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
    if len(axes) not in (1, 2) and (ord, axis) != (None, None):
        raise ValueError(f"{name} takes one axis for vectors or two for matrices, not {len(axes)}")
    if ord is None or ord == (2 if len(axes) == 1 else "fro"):
        result = method.euclidean(array, axes, wanted)
    elif ord == 2:
        moveaxis: Any = np.moveaxis  # whose stubs do not know bigfix arrays
        moved = moveaxis(as_arrays([x], name)[0][0], axes, (-2, -1))
        largest = svdvals(moved, int_bits=int_bits)[..., 0]
        return without_axes(
            largest._viewed([1 if k in axes else n for k, n in enumerate(array.shape)]).copy(), axes, keepdims
        )
    elif ord in (1, math.inf):
        summed, compared = (axes[:1], axes[1:]) if ord == 1 else (axes[1:], axes[:1])
        result = method.largest_sum(array, summed, compared, wanted)
    else:
        orders = "vectors: 1, 2 and inf" if len(axes) == 1 else "matrices: 1, 2, 'fro' and inf"
        raise ValueError(f"{name} has no order {ord!r}; it has these for {orders}")
    return without_axes(real(call.finished(result, -1) if call else result), axes, keepdims)


@_floats.also_for_floats(None, name="matrix_rank")
def _exact_ranks(a: ArrayLike, *, int_bits: int | None = None) -> NDArray[np.intp]:
    return _rank.ranks(Call("matrix_rank", [a], int_bits).arrays[0])


@vetted
def matrix_rank(
    A: ArrayLike, tol: RealLike | None = None, *, rtol: RealLike | None = None
) -> np.intp | NDArray[np.intp]:
    """Returns the rank of a matrix. It is exact, so rounding errors in the matrix count unless cut off.

    Parameters
    ----------
    A : array_like
        A matrix, or a stack of them.
    tol : array_like, optional
        Singular values up to this count as zero.
    rtol : array_like, optional
        The same, as a multiple of the largest.

    Returns
    -------
    numpy.intp or numpy.ndarray
        The rank of each matrix.

    Raises
    ------
    ValueError
        If both cutoffs are given.

    Examples
    --------
    >>> a = bf.array([[1, "0.1"], [10, 1]], bits=96)
    >>> print(bf.linalg.matrix_rank(a), bf.linalg.matrix_rank(a, "1e-20"))
    2 1
    """
    if (cutoff := _rank.one_of(tol=tol, rtol=rtol)) is None:
        return _exact_ranks(A)[()]
    kept = _rank.above(svdvals(widened(A)[0][0]), cutoff, relative=tol is None)
    counts: NDArray[np.intp] = kept.to_numpy().sum(axis=-1)
    return counts
