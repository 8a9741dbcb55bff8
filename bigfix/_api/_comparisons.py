"""Functions that compare elements, or choose between them."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from typing import overload

import numpy as np
from numpy.typing import NDArray

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Elementwise, elementwise
from bigfix._arrays._shaped import require_array
from bigfix._floats import _order
from bigfix._memory import _transfer
from bigfix._ops import _arithmetic, _closeness, _complex_arithmetic
from bigfix._ops._complex_arithmetic import RealOrComplex
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike
from bigfix._tracing._trace import Traced

from ._defining import any_floating, real_only, real_or_complex

_where = real_or_complex(_arithmetic.where, _complex_arithmetic.where)


@overload
def where(condition: RealLike, x: RealLike, y: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def where(condition: RealLike, x: ComplexLike, y: ArrayLike, *, out: Complex | None = None) -> Complex: ...
@overload
def where(condition: RealLike, x: ArrayLike, y: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def where(
    condition: RealLike, x: ArrayLike, y: ArrayLike, *, out: Array | Complex | None = None
) -> Array | Complex:
    """Returns `x` where a condition holds, and `y` elsewhere. It stands for `if` in a fused function.

    Parameters
    ----------
    condition : array_like of bool
        The mask, such as `a < b`.
    x, y : array_like
        The values to choose from. All three operands broadcast together.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The chosen values, in the format that `x` and `y` promote to. The marks of the side not chosen are
        dropped.

    Raises
    ------
    TypeError
        If the condition is not boolean.

    Examples
    --------
    >>> a = bf.array([4, 0], bits=96)
    >>> bf.where(a != 0, 1 / a, -1)
    Array([0.25, -1.0], bits=96, int_bits=24)
    """
    return _where(condition, x, y, out=out)


_minimum = real_only(_arithmetic.minimum)


def minimum(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns the lesser of x and y, elementwise. A host operand may be infinite.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The lesser values, in the format that the operands promote to.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.minimum(bf.array([1, 5], bits=96), 3)
    Array([1.0, 3.0], bits=96, int_bits=24)
    """
    return _minimum(x, y, out=out)


_maximum = real_only(_arithmetic.maximum)


def maximum(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns the greater of x and y, elementwise. A host operand may be infinite.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The greater values, in the format that the operands promote to.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.maximum(bf.array([1, 5], bits=96), 3)
    Array([3.0, 5.0], bits=96, int_bits=24)
    """
    return _maximum(x, y, out=out)


_clip = real_only(_arithmetic.clip)


def clip(x: RealLike, low: RealLike, high: RealLike, *, out: Array | None = None) -> Array:
    """Limits each element to a range, as `minimum(maximum(x, low), high)` does.

    Parameters
    ----------
    x : array_like
        The operand.
    low, high : array_like
        The bounds, which broadcast with `x`. A host value may be infinite.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The limited values, in the format that the operands promote to.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.clip(bf.array([-2, "0.5", 9], bits=96), 0, 1)
    Array([0.0, 0.5, 1.0], bits=96, int_bits=24)
    """
    return _clip(x, low, high, out=out)


def _record_isclose(*terms: RealOrComplex) -> Traced:
    return _closeness.isclose(_order.within if any_floating(terms) else _closeness.fixed_within, *terms)


_isclose: Elementwise[Array] = elementwise(_record_isclose)


def isclose(a: ArrayLike, b: ArrayLike, rtol: RealLike = 1e-05, atol: RealLike = 1e-08) -> Array:
    """Returns whether |a - b| <= atol + rtol * |b|, elementwise, with nothing rounded.

    Parameters
    ----------
    a, b : array_like
        The values to compare, real or complex, which broadcast together.
    rtol, atol : array_like, default 1e-05 and 1e-08
        The relative and the absolute tolerance. Each can be text, such as "1e-500".

    Returns
    -------
    Array
        An array of bool. No element is close to an infinite host value.

    Raises
    ------
    TypeError
        If a tolerance is complex.

    Examples
    --------
    >>> a = bf.array(["1e-15", "1e-21"], bits=96)
    >>> bf.isclose(a, 0, atol="1e-20")
    Array([False, True], dtype=bool)
    """
    return _isclose(a, b, rtol, atol)


def allclose(a: ArrayLike, b: ArrayLike, rtol: RealLike = 1e-05, atol: RealLike = 1e-08) -> bool:
    """Returns whether `isclose` holds for all elements.

    Parameters
    ----------
    a, b : array_like
        The values to compare, real or complex, which broadcast together.
    rtol, atol : array_like, default 1e-05 and 1e-08
        The relative and the absolute tolerance. Each can be text, such as "1e-500".

    Returns
    -------
    bool
        The answer, for which the call waits.

    Raises
    ------
    TypeError
        If it is called inside a fused function.
    OverflowError, ZeroDivisionError, ValueError
        If an element that is read is marked.

    Examples
    --------
    >>> bf.allclose(bf.array(["1/3"], bits=96), "0.333333")
    True
    """
    close = isclose(a, b, rtol, atol)
    require_array(close, "allclose")
    return bool(close.all())


def isvalid(a: Array | Complex) -> NDArray[np.bool_]:
    """Returns a mask of the elements that carry no mark, and so can be read.

    Parameters
    ----------
    a : Array or Complex
        The array. A complex element is valid if both of its parts are.

    Returns
    -------
    numpy.ndarray of bool
        The mask, on the host.

    Raises
    ------
    TypeError
        If `a` is not a bigfix array.

    Examples
    --------
    >>> bf.isvalid(1 / bf.array([4, 0], bits=96))
    array([ True, False])
    """
    require_array(a, "isvalid")
    return np.asarray(~np.any([_transfer.read_marks(part) for part in a._storages], axis=0))
