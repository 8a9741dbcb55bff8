"""The functions that split floats into mantissas and exponents, or step between neighbouring ones."""

from __future__ import annotations

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import Elementwise, elementwise
from bigfix._floats import _parts
from bigfix._tracing._operand_types import RealLike

_frexp: Elementwise[tuple[Array, Array]] = elementwise(_parts.frexp)


def frexp(x: RealLike) -> tuple[Array, Array]:
    """Splits floats into mantissas and exponents, with x == mantissa * 2**exponent.

    Parameters
    ----------
    x : Array
        Floats.

    Returns
    -------
    mantissa : Array
        Floats of the same precision, which are 0 or have a size in [1/2, 1).
    exponent : Array
        int64s, with 0 for zero.

    Raises
    ------
    TypeError
        If `x` is not a real array of floats.

    Examples
    --------
    >>> bf.frexp(bf.array([-12, "1e1000"], bits=10, floating=True))
    (Array([-0.75, 0.951], bits=10, floating=True), Array([4, 3322], dtype=int64))
    """
    return _frexp(x)


_ldexp: Elementwise[Array] = elementwise(_parts.ldexp)


def ldexp(x: RealLike, exponent: RealLike, *, out: Array | None = None) -> Array:
    """Returns x * 2**exponent, elementwise and exactly.

    Parameters
    ----------
    x : Array
        Floats.
    exponent : int or array_like
        Integers of either sign that fit int64.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        Floats of the same precision. A result out of range is marked.

    Raises
    ------
    TypeError
        If `x` is not a real array of floats, or `exponent` is not integers.

    Examples
    --------
    >>> bf.ldexp(bf.array(3, bits=53, floating=True), [-1, 10**9])
    Array([1.5, 1.3838928003507208e+301029996], bits=53, floating=True)
    """
    return _ldexp(x, exponent, out=out)


_nextafter: Elementwise[Array] = elementwise(_parts.nextafter)


def nextafter(x: RealLike, toward: RealLike, *, out: Array | None = None) -> Array:
    """Returns the float next to x in the direction of another number, elementwise.

    Parameters
    ----------
    x : Array
        Floats.
    toward : array_like
        Real numbers. A host value may be infinite.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        Floats of the precision of `x`. Where the two are equal, it has x.

    Raises
    ------
    TypeError
        If `x` is not a real array of floats.

    Examples
    --------
    >>> bf.nextafter(bf.array(1, bits=53, floating=True), [0, 1, np.inf])
    Array([0.9999999999999999, 1.0, 1.0000000000000002], bits=53, floating=True)
    """
    return _nextafter(x, toward, out=out)


_spacing: Elementwise[Array] = elementwise(_parts.spacing)


def spacing(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the step from each float to its neighbour away from zero, which is one ulp with its sign.

    Parameters
    ----------
    x : Array
        Floats.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        Floats of the same precision. Zero gives the least positive float.

    Raises
    ------
    TypeError
        If `x` is not a real array of floats.

    Examples
    --------
    >>> bf.spacing(bf.array([8, -100], bits=4, floating=True))
    Array([1.0, -8.0], bits=4, floating=True)
    """
    return _spacing(x, out=out)
