"""Special functions of real numbers, as in `scipy.special`. The host computes them."""

from __future__ import annotations

from bigfix._api._defining import real_only
from bigfix._arrays._array import Array
from bigfix._floats import _special
from bigfix._tracing._operand_types import RealLike

__all__ = ["erf", "erfc", "gamma", "gammaln"]


_gamma = real_only(_special.gamma)


def gamma(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the gamma function, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`. Those at its poles are marked.

    Examples
    --------
    >>> f"{bf.special.gamma(bf.array('0.5', digits=30)):.20f}"
    '1.77245385090551602730'
    """
    return _gamma(x, out=out)


_gammaln = real_only(_special.gammaln)


def gammaln(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the logarithm of the gamma function's magnitude, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        Real numbers with a precision.
    out : Array, optional
        The array that gets the result.

    Returns
    -------
    Array
        The values, in the format of `x`. Those at its poles are marked.

    Examples
    --------
    >>> f"{bf.special.gammaln(bf.array('0.5', digits=30)):.20f}"
    '0.57236494292470008707'
    """
    return _gammaln(x, out=out)


_erf = real_only(_special.erf)


def erf(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the error function, elementwise, rounded once.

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
    >>> f"{bf.special.erf(bf.array('0.5', digits=30)):.20f}"
    '0.52049987781304653768'
    """
    return _erf(x, out=out)


_erfc = real_only(_special.erfc)


def erfc(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns 1 - erf(x), elementwise, rounded once.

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
    >>> f"{bf.special.erfc(bf.array('0.5', digits=30)):.20f}"
    '0.47950012218695346232'
    """
    return _erfc(x, out=out)
