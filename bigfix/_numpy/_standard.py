"""The functions of the Array API standard that are other forms of NumPy's older ones."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import bigfix.fft as fft
import bigfix.linalg as linalg
from bigfix._api import _dot, _fourier, _more_functions, _powers
from bigfix._api._comparisons import maximum
from bigfix._api._join import concatenate, filled_like
from bigfix._api._reductions import sliced, with_three_axes, without_axes
from bigfix._arrays._lists import has_complex
from bigfix._arrays._methods import Axis
from bigfix._arrays._widening import widened
from bigfix._tracing._operators import Function
from bigfix._tracing._tree import Tree

from ._contractions import as_array
from ._statistics import unique

Lengths = Sequence[int] | None


def cumulative(function: Function, initial: bool) -> Function:
    def call(x: Tree, *, axis: int | None = None, include_initial: bool = False) -> Tree:
        if axis is None and x.ndim > 1:
            raise ValueError(f"shape {x.shape} has several axes, so it needs the argument axis")
        result, axis = function(x, axis), axis or 0
        first = filled_like(
            result, initial, [1 if k == axis % result.ndim else n for k, n in enumerate(result.shape)]
        )
        return concatenate([first, result], axis) if include_initial else result

    return call


def unique_with(function: Function, *extras: bool) -> Function:
    """Stands for one of NumPy's `unique_...`, with the named tuple that it gives."""
    return lambda x: function([0])._make(unique(x, *extras))


def isin(element: Tree, test_elements: Tree, assume_unique: bool = False, invert: bool = False) -> Tree:
    element, known = map(as_array, (element, test_elements))
    if not known.size:
        return np.full(element.shape, invert)
    ordered: Tree = np.sort(known.ravel())
    return (
        np.asarray(np.searchsorted(ordered, element) < np.searchsorted(ordered, element, "right")) != invert
    )


def logaddexp(x: Tree, y: Tree) -> Tree:
    (x, y), rounded = widened(x, y)
    return rounded(maximum(x, y) + _more_functions.log1p(_powers.exp(maximum(-abs(x - y), -(2**50)))))


def vector_norm(x: Tree, *, axis: Axis = None, keepdims: bool = False, ord: float = 2) -> Tree:
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    norms = linalg.norm(with_three_axes(x, axes), ord, 1)
    return without_axes(norms.reshape([1 if k in axes else n for k, n in enumerate(x.shape)]), axes, keepdims)


def multi_dot(arrays: Tree) -> Tree:
    wide, rounded = widened(*arrays)
    return rounded(functools.reduce(np.dot, wide))


def rfftn(a: Tree, s: Lengths = None, axes: Lengths = None, norm: str | None = None) -> Tree:
    if has_complex(a):
        raise TypeError("rfftn takes real numbers; fftn takes complex ones")
    full, axis = fft.fftn(a, s, axes, norm), _fourier.chosen_axes(a.ndim, s, axes)[-1]
    return full[sliced(axis, full.shape[axis] // 2 + 1)].copy()


def irfftn(a: Tree, s: Lengths = None, axes: Lengths = None, norm: str | None = None) -> Tree:
    """The missing terms are the conjugates of others, so doubling those gives the same real part."""
    *others, axis = axes = _fourier.chosen_axes(a.ndim, s, axes)
    s = [*(a.shape[k] for k in others), 2 * (a.shape[axis] - 1)] if s is None else s
    half = _fourier.fitted(a, s[-1] // 2 + 1, axis)
    twice = np.where(2 * np.arange(half.shape[axis]) % max(s[-1], 1), 2, 1)
    (half,), rounded = widened(half)
    return rounded(fft.ifftn(half * twice.reshape(-1, *[1] * (a.ndim - 1 - axis)), s, axes, norm).real)


_OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward"}

STANDARD: dict[Function, Function] = {
    np.unique_all: unique_with(np.unique_all, True, True, True),
    np.unique_counts: unique_with(np.unique_counts, False, False, True),
    np.unique_inverse: unique_with(np.unique_inverse, False, True),
    np.unique_values: lambda x: unique(x),
    np.isin: isin,
    np.logaddexp: logaddexp,
    np.linalg.cross: lambda x1, x2, *, axis=-1: np.cross(x1, x2, axis=axis),
    np.linalg.diagonal: lambda x, *, offset=0: np.diagonal(x, offset, -2, -1),
    np.linalg.matmul: lambda x1, x2: np.matmul(x1, x2),
    np.linalg.matrix_norm: lambda x, *, keepdims=False, ord="fro": linalg.norm(x, ord, (-2, -1), keepdims),
    np.linalg.matrix_transpose: lambda x: x.mT,
    np.linalg.multi_dot: multi_dot,
    np.linalg.outer: lambda x1, x2: np.outer(x1, x2),
    np.linalg.tensordot: lambda x1, x2, *, axes=2: np.tensordot(x1, x2, axes),
    np.linalg.trace: lambda x, *, offset=0: np.trace(x, offset, -2, -1),
    np.linalg.vecdot: lambda x1, x2, *, axis=-1: _dot.conjugate_dot(x1, x2, axis),
    np.linalg.vector_norm: vector_norm,
    np.fft.rfftn: rfftn,
    np.fft.irfftn: irfftn,
    np.fft.rfft2: lambda a, s=None, axes=(-2, -1), norm=None: rfftn(a, s, axes, norm),
    np.fft.irfft2: lambda a, s=None, axes=(-2, -1), norm=None: irfftn(a, s, axes, norm),
    np.fft.hfft: lambda a, n=None, axis=-1, norm=None: fft.irfft(
        a.conj(), n, axis, _OPPOSITE.get(norm, norm)
    ),
    np.fft.ihfft: lambda a, n=None, axis=-1, norm=None: fft.rfft(
        a, n, axis, _OPPOSITE.get(norm, norm)
    ).conj(),
}
if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
    STANDARD[np.cumulative_sum] = cumulative(np.cumsum, False)
    STANDARD[np.cumulative_prod] = cumulative(np.cumprod, True)
    STANDARD[np.unstack] = lambda x, *, axis=0: tuple(np.moveaxis(x, axis, 0))
