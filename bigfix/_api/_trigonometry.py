"""The trigonometric functions, their inverses, and the hyperbolic functions."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from typing import overload

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._elementary import _complex, _real
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._defining import real_only, real_or_complex, real_valued

_sin = real_or_complex(_real.sin, _complex.sin)


@overload
def sin(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def sin(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def sin(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns the sine, elementwise, rounded once. In a fused function it shares its work with `cos(x)`.

    Parameters
    ----------
    x : array_like
        The angles in radians, of any size.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The sines, in the format of `x`.

    Raises
    ------
    TypeError
        If the operand has no precision.

    Examples
    --------
    >>> bf.sin(bf.array([0, 1], bits=96))
    Array([0.0, 0.84147098480789650665...], bits=96, int_bits=24)
    """
    return _sin(x, out=out)


_cos = real_or_complex(_real.cos, _complex.cos)


@overload
def cos(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def cos(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def cos(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns the cosine, elementwise, rounded once. In a fused function it shares its work with `sin(x)`.

    Parameters
    ----------
    x : array_like
        The angles in radians, of any size.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The cosines, in the format of `x`.

    Raises
    ------
    TypeError
        If the operand has no precision.

    Examples
    --------
    >>> bf.cos(bf.array([0, 1], bits=96))
    Array([1.0, 0.54030230586813971740...], bits=96, int_bits=24)
    """
    return _cos(x, out=out)


_tan = real_only(_real.tan)


def tan(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the tangent, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The angles in radians, of any size.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The tangents, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.tan(bf.array([0, 1], bits=96))
    Array([0.0, 1.5574077246549022305...], bits=96, int_bits=24)
    """
    return _tan(x, out=out)


_arcsin = real_only(_real.arcsin)


def arcsin(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the inverse of the sine, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The angles in [-pi / 2, pi / 2], which are marked where `x` is outside [-1, 1].

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.arcsin(bf.array([1, 2], bits=96))
    Array([1.5707963267948966192..., domain], bits=96, int_bits=24)
    """
    return _arcsin(x, out=out)


_arccos = real_only(_real.arccos)


def arccos(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the inverse of the cosine, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The angles in [0, pi], which are marked where `x` is outside [-1, 1].

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.arccos(bf.array([-1, 1], bits=96))
    Array([3.1415926535897932384..., 0.0], bits=96, int_bits=24)
    """
    return _arccos(x, out=out)


_arctan = real_only(_real.arctan)


def arctan(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the inverse of the tangent, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The angles in [-pi / 2, pi / 2], in the format of `x`.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.arctan(bf.array([0, 1], bits=96))
    Array([0.0, 0.78539816339744830961...], bits=96, int_bits=24)
    """
    return _arctan(x, out=out)


_arctan2 = real_only(_real.arctan2)


def arctan2(y: RealLike, x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the angle of the point (x, y), elementwise, rounded once.

    Parameters
    ----------
    y, x : array_like
        The coordinates, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The angles in [-pi, pi]. The negative real axis has +pi, and the origin 0.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.arctan2(bf.array([1, 0], bits=96), [0, -1])
    Array([1.5707963267948966192..., 3.1415926535897932384...], bits=96, int_bits=24)
    """
    return _arctan2(y, x, out=out)


_angle = real_valued(_real.angle, _complex.angle)


def angle(z: ArrayLike, *, out: Array | None = None) -> Array:
    """Returns the angle of a complex number, elementwise, rounded once.

    Parameters
    ----------
    z : array_like
        The numbers. A real one has the angle 0 or pi.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The angles in [-pi, pi]. The negative real axis has +pi, and the origin 0.

    Raises
    ------
    TypeError
        If the operand has no precision.

    Examples
    --------
    >>> bf.angle(bf.complex_array(["1j", -1], bits=96))
    Array([1.5707963267948966192..., 3.1415926535897932384...], bits=96, int_bits=24)
    """
    return _angle(z, out=out)


_sinh = real_only(_real.sinh)


def sinh(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the hyperbolic sine, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The values, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.sinh(bf.array([0, 1], bits=96))
    Array([0.0, 1.1752011936438014568...], bits=96, int_bits=24)
    """
    return _sinh(x, out=out)


_cosh = real_only(_real.cosh)


def cosh(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the hyperbolic cosine, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The values, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.cosh(bf.array([0, 1], bits=96))
    Array([1.0, 1.5430806348152437784...], bits=96, int_bits=24)
    """
    return _cosh(x, out=out)


_tanh = real_only(_real.tanh)


def tanh(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the hyperbolic tangent, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The values, in the format of `x`.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.tanh(bf.array([0, 1], bits=96))
    Array([0.0, 0.76159415595576488811...], bits=96, int_bits=24)
    """
    return _tanh(x, out=out)
