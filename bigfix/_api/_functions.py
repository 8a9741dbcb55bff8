"""The elementwise sums, products and signs, which also stand behind `+`, `-`, `*` and `abs`."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from typing import overload

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._ops import _arithmetic, _complex_arithmetic, _host_fractions
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._defining import real_only, real_or_complex, real_valued

_add = real_or_complex(_host_fractions.add, _complex_arithmetic.add)


@overload
def add(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def add(x: ComplexLike, y: ArrayLike, *, out: Complex | None = None) -> Complex: ...
@overload
def add(x: ArrayLike, y: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def add(x: ArrayLike, y: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns x + y, elementwise.

    The sum of two arrays is exact, and is marked where it does not fit. A host operand counts at its exact
    value, and the sum is rounded once.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The sums, in the format that the operands promote to.

    Examples
    --------
    >>> bf.add(bf.array([1, 2], bits=96), "0.25")
    Array([1.25, 2.25], bits=96, int_bits=24)
    """
    return _add(x, y, out=out)


_subtract = real_or_complex(_host_fractions.subtract, _complex_arithmetic.subtract)


@overload
def subtract(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def subtract(x: ComplexLike, y: ArrayLike, *, out: Complex | None = None) -> Complex: ...
@overload
def subtract(x: ArrayLike, y: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def subtract(x: ArrayLike, y: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns x - y, elementwise.

    The difference of two arrays is exact, and is marked where it does not fit. A host operand counts at its
    exact value, and the difference is rounded once.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The differences, in the format that the operands promote to.

    Examples
    --------
    >>> bf.subtract(bf.array([1, 2], bits=96), "0.25")
    Array([0.75, 1.75], bits=96, int_bits=24)
    """
    return _subtract(x, y, out=out)


_multiply = real_or_complex(_host_fractions.multiply, _complex_arithmetic.multiply)


@overload
def multiply(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def multiply(x: ComplexLike, y: ArrayLike, *, out: Complex | None = None) -> Complex: ...
@overload
def multiply(x: ArrayLike, y: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def multiply(x: ArrayLike, y: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns x * y, elementwise, rounded to nearest with ties to even.

    A real product is rounded once, and is marked where it does not fit. A product of two complex numbers
    consists of four such products.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The products, in the format that the operands promote to.

    Examples
    --------
    >>> bf.multiply(bf.array(["1.5", 4000], bits=96), [3, 4000])
    Array([4.5, overflow], bits=96, int_bits=24)
    """
    return _multiply(x, y, out=out)


_square = real_or_complex(_arithmetic.square, _complex_arithmetic.square)


@overload
def square(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def square(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def square(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns x * x, elementwise, with the same bits as that product but with less work.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The squares, in the format of `x`. Those that do not fit are marked.

    Examples
    --------
    >>> bf.square(bf.array(["1.5", -3], bits=96))
    Array([2.25, 9.0], bits=96, int_bits=24)
    """
    return _square(x, out=out)


_multiply_wide = real_only(_arithmetic.multiply_wide)


def multiply_wide(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns the exact product of two real arrays, elementwise.

    Parameters
    ----------
    x, y : Array
        Fixed-point arrays, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The products. The widths of the whole parts add, and so do those of the fractions.

    Raises
    ------
    TypeError
        If an operand is not a real fixed-point array.
    ValueError
        If the product would be wider than the limit of 1,572,864 bits.

    Examples
    --------
    >>> a = bf.array(["0.5", 4000], bits=96)
    >>> bf.multiply_wide(a, a)
    Array([0.25, 16000000.0], bits=192, int_bits=48)
    """
    return _multiply_wide(x, y, out=out)


_negative = real_or_complex(_arithmetic.negative, _complex_arithmetic.negative)


@overload
def negative(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def negative(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def negative(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns -x, elementwise.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The negated values. The most negative number of a format has no negative, and is marked.

    Raises
    ------
    TypeError
        If `x` is an array of bool, for which `~` is the negation.

    Examples
    --------
    >>> bf.negative(bf.array(["1.5", -3], bits=96))
    Array([-1.5, 3.0], bits=96, int_bits=24)
    """
    return _negative(x, out=out)


_conjugate = real_or_complex(_arithmetic.conjugate, _complex_arithmetic.conjugate)


@overload
def conjugate(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def conjugate(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def conjugate(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns the complex conjugate, elementwise.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The values with their imaginary parts negated. A real array gives a copy.

    Examples
    --------
    >>> bf.conjugate(bf.complex_array(["3+4j"], bits=96))
    Complex([3.0-4.0j], bits=96, int_bits=24)
    """
    return _conjugate(x, out=out)


_absolute = real_valued(_arithmetic.absolute, _complex_arithmetic.absolute)


def absolute(x: ArrayLike, *, out: Array | None = None) -> Array:
    """Returns |x|, elementwise. For a complex number it is the exact magnitude, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The magnitudes, in the format of `x`. Those that do not fit are marked.

    Examples
    --------
    >>> bf.absolute(bf.complex_array(["3+4j", -2], bits=96))
    Array([5.0, 2.0], bits=96, int_bits=24)
    """
    return _absolute(x, out=out)


_abs2 = real_valued(_arithmetic.abs2, _complex_arithmetic.abs2)


def abs2(x: ArrayLike, *, out: Array | None = None) -> Array:
    """Returns the squared magnitude, `x.real * x.real + x.imag * x.imag`, which needs no root.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The sums of the two rounded squares, in the format of `x`.

    Examples
    --------
    >>> bf.abs2(bf.complex_array(["3+4j", -2], bits=96))
    Array([25.0, 4.0], bits=96, int_bits=24)
    """
    return _abs2(x, out=out)


_sign = real_only(_arithmetic.sign)


def sign(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns -1, 0 or 1 for each negative, zero or positive element.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The signs, in the format of `x`.

    Raises
    ------
    TypeError
        If an operand is complex.

    Examples
    --------
    >>> bf.sign(bf.array(["-0.1", 0, 7], bits=96))
    Array([-1.0, 0.0, 1.0], bits=96, int_bits=24)
    """
    return _sign(x, out=out)
