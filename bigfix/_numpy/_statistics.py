"""NumPy's averages, variances, medians and sets. Most run in wider floats."""

import math

import numpy as np

from bigfix._api._functions import abs2
from bigfix._api._join import concatenate
from bigfix._api._powers import sqrt
from bigfix._api._reductions import reduced_axes, with_three_axes, without_axes
from bigfix._api._sorting import argsort, sort
from bigfix._arrays._methods import Axis
from bigfix._arrays._widening import widened
from bigfix._tracing._tree import Tree


def _variance(a: Tree, axis: Axis, ddof: Tree, keepdims: bool) -> Tree:
    count = math.prod(a.shape[k] for k in reduced_axes(a, axis, "var"))
    return abs2(a - a.mean(axis, keepdims=True)).sum(axis, keepdims=keepdims) / max(count - ddof, 0)


def var(a: Tree, axis: Axis = None, *, ddof: Tree = 0, keepdims: bool = False, correction: Tree = 0) -> Tree:
    (a,), rounded = widened(a)
    return rounded(_variance(a, axis, ddof or correction, keepdims))


def std(a: Tree, axis: Axis = None, *, ddof: Tree = 0, keepdims: bool = False, correction: Tree = 0) -> Tree:
    (a,), rounded = widened(a)
    return rounded(sqrt(_variance(a, axis, ddof or correction, keepdims)))


def average(a: Tree, axis: int | None = None, weights: Tree = None, *, keepdims: bool = False) -> Tree:
    (a, weights), rounded = widened(a, 1 if weights is None else weights)
    if weights.ndim and weights.shape != a.shape:
        if axis is None or weights.shape != (a.shape[axis],):
            raise ValueError(f"weights of shape {weights.shape} suit neither shape {a.shape} nor its axis")
        weights = np.moveaxis(weights.reshape(-1, *[1] * (a.ndim - 1)), 0, axis)
    weights = np.broadcast_to(weights, a.shape)
    return rounded((a * weights).sum(axis, keepdims=keepdims) / weights.sum(axis, keepdims=keepdims))


def median(a: Tree, axis: Axis = None, *, keepdims: bool = False) -> Tree:
    """A marked element is sorted last, and marks the median as a NaN would."""
    axes = reduced_axes(a, axis, "median")
    ordered: Tree = sort(with_three_axes(a, axes), 1)
    count = ordered.shape[1]
    middle = ordered[:, (count - 1) // 2 : count // 2 + 1].mean(1) + (ordered[:, -1:] * 0).sum(1)
    return without_axes(
        middle.reshape([1 if k in axes else n for k, n in enumerate(a.shape)]), axes, keepdims
    )


def unique(
    ar: Tree, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False
) -> Tree:
    """The indices and the counts are NumPy's arrays."""
    order = np.asarray(argsort(ar, None))
    ordered = ar.ravel()[order]
    is_first = np.asarray(concatenate([ordered[:1] == ordered[:1], ordered[1:] != ordered[:-1]]))
    starts, inverse = np.flatnonzero(is_first), np.empty_like(order)
    inverse[order] = np.cumsum(is_first) - 1
    extras = order[starts], inverse.reshape(ar.shape), np.diff(starts, append=ar.size)
    wanted = [
        x for x, asked in zip(extras, (return_index, return_inverse, return_counts), strict=True) if asked
    ]
    return (ordered[starts], *wanted) if wanted else ordered[starts]
