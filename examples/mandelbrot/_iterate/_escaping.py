"""Finishes the escapes of the direct method in doubles, which is all the precision that they need.

It takes the last steps to a large escape radius, and computes the fraction of the smooth count.
kernels/pixels.cl does the same for perturbation, and _host_pixels.py takes its fractions from here.
"""

import numpy as np
from numpy.typing import NDArray

from .._model._view import ESCAPE_RADIUS, Escape, View
from .._support._types import Complexes, Floats
from ._formula import FORMULA


def fractions(z: Complexes, c: Complexes, escape: Escape) -> Floats:
    """Returns the fractions of the smooth counts of the points `c`, whose first values to escape are `z`."""
    size, (radius, smoothing) = np.maximum(abs(z), escape.radius), escape
    if smoothing == "linear":
        with np.errstate(all="ignore"):
            parts = np.nan_to_num(1 - (size - radius) / (size - FORMULA.previous_size(z, c))).clip(0)
    else:
        parts = (1 - np.log2(np.log(size) / np.log(radius))).clip(-2 * (radius < ESCAPE_RADIUS))
    return np.asarray(np.minimum(parts, 1 - 2.0**-24))


def smooth_counts(
    counts: NDArray[np.int64], z: Complexes, c: Complexes, view: View
) -> tuple[NDArray[np.int64], Floats]:
    """Returns the counts and their fractions at the view's radius, from counts and z at the inner radius."""
    radius, escaped = view.escape_radius, counts >= 0
    z = np.where(escaped, np.where(counts == 1, c, z), 2 * radius)  # a point that is far out was clamped
    while radius > ESCAPE_RADIUS and (inside := abs(z) <= radius).any():
        z, counts = np.where(inside, FORMULA.step(np.where(inside, z, 0), c), z), counts + inside
    escaped &= counts <= (view.limit or 0)
    return np.where(escaped, counts, -1), np.where(escaped, fractions(z, c, view._escape), 0)
