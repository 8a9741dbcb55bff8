"""Elementwise quotients and remainders, and rounding to whole numbers."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from typing import overload

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Elementwise
from bigfix._ops import _complex_arithmetic, _host_fractions, _rounding
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._defining import dispatching, real_only, real_or_complex

_divide = real_or_complex(_host_fractions.divide, _complex_arithmetic.divide)


@overload
def divide(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def divide(x: ComplexLike, y: ArrayLike, *, out: Complex | None = None) -> Complex: ...
@overload
def divide(x: ArrayLike, y: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def divide(x: ArrayLike, y: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns x / y, elementwise, rounded once to nearest with ties to even.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The quotients, in the format that the operands promote to. A division by zero and a quotient that does
        not fit are marked.

    Raises
    ------
    TypeError
        If no operand has a precision.

    Examples
    --------
    >>> bf.divide(1, bf.array([4, 3, 0], bits=96))
    Array([0.25, 0.33333333333333333333..., division_by_zero], bits=96, int_bits=24)
    """
    return _divide(x, y, out=out)


_floor_divide = real_only(_host_fractions.floor_divide)


def floor_divide(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns x // y, the greatest whole number that is at most x / y, elementwise.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The quotients, in the format that the operands promote to. A division by zero and a quotient that does
        not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.floor_divide(bf.array(["7.5", "-7.5"], bits=96), 2)
    Array([3.0, -4.0], bits=96, int_bits=24)
    """
    return _floor_divide(x, y, out=out)


_remainder = real_only(_host_fractions.remainder)


def remainder(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns x % y, which is x - y * (x // y), elementwise.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The remainders, with the sign of `y`. They are right even where x // y overflows, and are marked where
        `y` is zero.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.remainder(bf.array(["7.5", "-7.5"], bits=96), 2)
    Array([1.5, 0.5], bits=96, int_bits=24)
    """
    return _remainder(x, y, out=out)


_divmod: Elementwise[tuple[Array, Array]] = dispatching(_host_fractions.divmod)


def divmod(x: RealLike, y: RealLike) -> tuple[Array, Array]:
    """Returns x // y and x % y, elementwise, from one division.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.

    Returns
    -------
    tuple of Array
        The results of `floor_divide` and of `remainder`.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> quotient, rest = bf.divmod(bf.array(["7.5", "-7.5"], bits=96), 2)
    >>> quotient.to_strings(), rest.to_strings()
    (['3.0', '-4.0'], ['1.5', '0.5'])
    """
    return _divmod(x, y)


_floor = real_only(_rounding.floor)


def floor(x: RealLike, *, out: Array | None = None) -> Array:
    """Rounds each element down to a whole number.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The whole numbers, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.floor(bf.array(["2.5", "-2.5"], bits=96))
    Array([2.0, -3.0], bits=96, int_bits=24)
    """
    return _floor(x, out=out)


_ceil = real_only(_rounding.ceil)


def ceil(x: RealLike, *, out: Array | None = None) -> Array:
    """Rounds each element up to a whole number.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The whole numbers, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.ceil(bf.array(["2.5", "-2.5"], bits=96))
    Array([3.0, -2.0], bits=96, int_bits=24)
    """
    return _ceil(x, out=out)


_trunc = real_only(_rounding.trunc)


def trunc(x: RealLike, *, out: Array | None = None) -> Array:
    """Rounds each element toward zero, which drops its fraction.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The whole numbers, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.trunc(bf.array(["2.5", "-2.5"], bits=96))
    Array([2.0, -2.0], bits=96, int_bits=24)
    """
    return _trunc(x, out=out)


_rint = real_only(_rounding.rint)


def rint(x: RealLike, *, out: Array | None = None) -> Array:
    """Rounds each element to the nearest whole number, with ties to even.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The whole numbers, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.rint(bf.array(["2.5", "3.5", "-0.7"], bits=96))
    Array([2.0, 4.0, -1.0], bits=96, int_bits=24)
    """
    return _rint(x, out=out)
