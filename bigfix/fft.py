"""Discrete Fourier transforms of any length, as in `numpy.fft`.

A fixed-point result is within one ulp, and a float within one ulp of the largest result of its transform. No
step overflows unless a result does.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ._api import _fourier
from ._api._join import concatenate
from ._api._reductions import sliced
from ._arrays._array import Array
from ._arrays._complex import Complex
from ._arrays._lists import packed
from ._arrays._shaped import ArrayT, require_array
from ._arrays._vetting import vetted
from ._numbers._sizes import whole_number
from ._tracing._tree import Tree

__all__ = ["fft", "fft2", "fftn", "fftshift", "ifft", "ifft2", "ifftn", "ifftshift", "irfft", "rfft"]

_HALVES = {
    None: 0,
    "backward": 0,
    "ortho": 1,
    "forward": 2,
}  # of the power of n that divides a forward transform


def _operand(a: Tree) -> Tree:
    require_array(a := packed(a), "fft")
    if not a._dtype.has_precision:
        raise TypeError("a Fourier transform takes an array with a precision, which .astype(bits=...) gives")
    return a


@vetted
def _transform(
    a: Tree, s: Sequence[int | None] | None, axes: Sequence[int] | None, norm: str | None, inverse: bool
) -> Complex:
    a = _operand(a)
    if norm not in _HALVES:
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    chosen = _fourier.chosen_axes(a.ndim, s, axes)
    if s is not None and len(s) != len(chosen):
        raise ValueError(f"s has {len(s)} lengths for {len(chosen)} axes")
    for axis, n in zip(chosen, [None] * len(chosen) if s is None else s, strict=True):
        a = _fourier.fitted(
            a, whole_number("the number of points", a.shape[axis] if n is None else n, 1), axis
        )
    result: Complex = _fourier.transformed(
        a, chosen, inverse, 2 - _HALVES[norm] if inverse else _HALVES[norm]
    )
    return result


def fft(a: Array | Complex, n: int | None = None, axis: int = -1, norm: str | None = None) -> Complex:
    """Returns the discrete Fourier transform along an axis.

    Parameters
    ----------
    a : Array or Complex
        Numbers with a precision.
    n : int, optional
        The number of points, to which the axis is cut or padded with zeros.
    axis : int, default -1
        The axis to transform.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Complex
        The transform, in the format of `a`.

    Examples
    --------
    >>> bf.fft.fft(bf.array([1, 2, 3, 6], bits=96))
    Complex([12.0+0.0j, -2.0+4.0j, -4.0+0.0j, -2.0-4.0j], bits=96, int_bits=24)
    """
    return _transform(a, [n], [axis], norm, inverse=False)


def ifft(a: Array | Complex, n: int | None = None, axis: int = -1, norm: str | None = None) -> Complex:
    """Returns the inverse of `fft`.

    Parameters
    ----------
    a : Array or Complex
        Numbers with a precision.
    n : int, optional
        The number of points, to which the axis is cut or padded with zeros.
    axis : int, default -1
        The axis to transform.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Complex
        The transform, in the format of `a`.

    Examples
    --------
    >>> bf.fft.ifft(bf.array([1, 2, 3, 6], bits=96))
    Complex([3.0+0.0j, -0.5-1.0j, -1.0+0.0j, -0.5+1.0j], bits=96, int_bits=24)
    """
    return _transform(a, [n], [axis], norm, inverse=True)


def rfft(a: Array, n: int | None = None, axis: int = -1, norm: str | None = None) -> Complex:
    """Returns the first half of the transform of real numbers, whose second half is its conjugate.

    Parameters
    ----------
    a : Array
        Numbers with a precision.
    n : int, optional
        The number of points, to which the axis is cut or padded with zeros.
    axis : int, default -1
        The axis to transform.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Complex
        The n // 2 + 1 terms, in the format of `a`.

    Examples
    --------
    >>> bf.fft.rfft(bf.array([1, 2, 3, 6], bits=96))
    Complex([12.0+0.0j, -2.0+4.0j, -4.0+0.0j], bits=96, int_bits=24)
    """
    if isinstance(a := _operand(a), Complex):
        raise TypeError("rfft takes real numbers; take .real, or use fft")
    full, axis = fft(a, n, axis, norm), normalize_axis_index(axis, a.ndim)
    return full[sliced(axis, full.shape[axis] // 2 + 1)].copy()


def irfft(a: Array | Complex, n: int | None = None, axis: int = -1, norm: str | None = None) -> Array:
    """Returns the inverse of `rfft`.

    Parameters
    ----------
    a : Array or Complex
        Numbers with a precision.
    n : int, optional
        The number of points in the result, by default 2 * (m - 1) for m terms.
    axis : int, default -1
        The axis to transform.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Array
        The real numbers, in the format of `a`.

    Examples
    --------
    >>> bf.fft.irfft(bf.fft.rfft(bf.array([1, 2, 3, 6], bits=96)))
    Array([1.0, 2.0, 3.0, 6.0], bits=96, int_bits=24)
    """
    axis = normalize_axis_index(axis, (a := _operand(a)).ndim)
    n = whole_number("the number of points", 2 * (a.shape[axis] - 1) if n is None else n, 1)
    half = _fourier.as_complex(_fourier.fitted(a, n // 2 + 1, axis)).copy()
    half.imag[sliced(axis, 0, None, n if n % 2 else n // 2)] = 0  # as NumPy ignores them
    result: Array = ifft(
        concatenate([half, half[sliced(axis, (n - 1) // 2, 0, -1)].conj()], axis), n, axis, norm
    ).real
    return result.copy()


def fft2(
    a: Array | Complex,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
) -> Complex:
    """Returns the discrete Fourier transform along two axes.

    Parameters
    ----------
    a : Array or Complex
        Numbers with a precision.
    s : sequence of int, optional
        The number of points along each axis, to which it is cut or padded with zeros.
    axes : sequence of int, optional
        The axes to transform, by default the last two.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Complex
        The transform, in the format of `a`.

    Examples
    --------
    >>> bf.fft.fft2(bf.array([[1, 2], [3, 6]], bits=96)).real.to_ints()
    [[12, -4], [-6, 2]]
    """
    return _transform(a, s, axes, norm, inverse=False)


def ifft2(
    a: Array | Complex,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: str | None = None,
) -> Complex:
    """Returns the inverse of `fft2`.

    Parameters
    ----------
    a : Array or Complex
        Numbers with a precision.
    s : sequence of int, optional
        The number of points along each axis, to which it is cut or padded with zeros.
    axes : sequence of int, optional
        The axes to transform, by default the last two.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Complex
        The transform, in the format of `a`.

    Examples
    --------
    >>> bf.fft.ifft2(4 * bf.array([[1, 2], [3, 6]], bits=96)).real.to_ints()
    [[12, -4], [-6, 2]]
    """
    return _transform(a, s, axes, norm, inverse=True)


def fftn(
    a: Array | Complex,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
) -> Complex:
    """Returns the discrete Fourier transform along several axes.

    Parameters
    ----------
    a : Array or Complex
        Numbers with a precision.
    s : sequence of int, optional
        The number of points along each axis, to which it is cut or padded with zeros.
    axes : sequence of int, optional
        The axes to transform, by default all, or the last ones that `s` has lengths for.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Complex
        The transform, in the format of `a`.

    Examples
    --------
    >>> bf.fft.fftn(bf.array([[1, 2], [3, 6]], bits=96)).real.to_ints()
    [[12, -4], [-6, 2]]
    """
    return _transform(a, s, axes, norm, inverse=False)


def ifftn(
    a: Array | Complex,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
) -> Complex:
    """Returns the inverse of `fftn`.

    Parameters
    ----------
    a : Array or Complex
        Numbers with a precision.
    s : sequence of int, optional
        The number of points along each axis, to which it is cut or padded with zeros.
    axes : sequence of int, optional
        The axes to transform, by default all, or the last ones that `s` has lengths for.
    norm : {"backward", "ortho", "forward"}, optional
        Which direction is divided by the number of points: by default the inverse, or each by its root.

    Returns
    -------
    Complex
        The transform, in the format of `a`.

    Examples
    --------
    >>> bf.fft.ifftn(4 * bf.array([[1, 2], [3, 6]], bits=96)).real.to_ints()
    [[12, -4], [-6, 2]]
    """
    return _transform(a, s, axes, norm, inverse=True)


def _rolled(x: Tree, axes: int | Sequence[int] | None, sign: int) -> Tree:
    require_array(x, "fftshift")
    chosen = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim)
    return np.roll(x, [sign * (x.shape[axis] // 2) for axis in chosen], chosen) if chosen else x.copy()


def fftshift(x: ArrayT, axes: int | Sequence[int] | None = None) -> ArrayT:
    """Moves the term of frequency zero to the middle.

    Parameters
    ----------
    x : Array or Complex
        The terms.
    axes : int or sequence of int, optional
        The axes to shift, by default all.

    Returns
    -------
    Array or Complex
        A copy with the axes rolled.

    Examples
    --------
    >>> bf.fft.fftshift(bf.array([1, 2, 3], bits=96)).to_ints()
    [3, 1, 2]
    """
    result: ArrayT = _rolled(x, axes, 1)
    return result


def ifftshift(x: ArrayT, axes: int | Sequence[int] | None = None) -> ArrayT:
    """Undoes `fftshift`.

    Parameters
    ----------
    x : Array or Complex
        The terms.
    axes : int or sequence of int, optional
        The axes to shift, by default all.

    Returns
    -------
    Array or Complex
        A copy with the axes rolled.

    Examples
    --------
    >>> bf.fft.ifftshift(bf.array([1, 2, 3], bits=96)).to_ints()
    [2, 3, 1]
    """
    result: ArrayT = _rolled(x, axes, -1)
    return result
