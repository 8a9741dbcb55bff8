"""The cube root, the inverse hyperbolic functions, log1p and expm1, which the host computes."""

from __future__ import annotations

from bigfix._arrays._array import Array
from bigfix._floats import _special
from bigfix._tracing._operand_types import RealLike

from ._defining import real_only

_log1p = real_only(_special.log1p)


def log1p(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns log(1 + x), elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`. They are marked for -1 and below.

    Examples
    --------
    >>> f"{bf.log1p(bf.array('0.5', digits=30)):.20f}"
    '0.40546510810816438198'
    """
    return _log1p(x, out=out)


_expm1 = real_only(_special.expm1)


def expm1(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns exp(x) - 1, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`.

    Examples
    --------
    >>> f"{bf.expm1(bf.array('0.5', digits=30)):.20f}"
    '0.64872127070012814685'
    """
    return _expm1(x, out=out)


_cbrt = real_only(_special.cbrt)


def cbrt(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the real cube root, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`.

    Examples
    --------
    >>> f"{bf.cbrt(bf.array('0.5', digits=30)):.20f}"
    '0.79370052598409973738'
    """
    return _cbrt(x, out=out)


_arcsinh = real_only(_special.arcsinh)


def arcsinh(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the inverse of the hyperbolic sine, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`.

    Examples
    --------
    >>> f"{bf.arcsinh(bf.array('0.5', digits=30)):.20f}"
    '0.48121182505960344750'
    """
    return _arcsinh(x, out=out)


_arccosh = real_only(_special.arccosh)


def arccosh(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the inverse of the hyperbolic cosine, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`. They are marked below 1.

    Examples
    --------
    >>> f"{bf.arccosh(bf.array('1.5', digits=30)):.20f}"
    '0.96242365011920689500'
    """
    return _arccosh(x, out=out)


_arctanh = real_only(_special.arctanh)


def arctanh(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the inverse of the hyperbolic tangent, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`. They are marked outside (-1, 1).

    Examples
    --------
    >>> f"{bf.arctanh(bf.array('0.5', digits=30)):.20f}"
    '0.54930614433405484570'
    """
    return _arctanh(x, out=out)
