"""Finishes the escapes of the direct method in doubles, which is all the precision that they need.

It takes the last steps to a large escape radius, and computes the fraction of the smooth count.
kernels/pixels.cl does the same for perturbation, and _host_pixels.py takes its fractions from here.
"""

import numpy as np
from numpy.typing import NDArray

from .._model._view import ESCAPE_RADIUS, View
from .._support._types import Complexes, Floats
from ._steps import applied


def fractions(z: Complexes, c: Complexes, counts: NDArray[np.int64], view: View) -> Floats:
    """Returns the fractions of those counts, from the first values `z` to escape."""
    radius, smoothing = view._escape
    size, degree = (
        np.maximum(abs(z), radius),
        np.take(view._formula.degrees, (counts - 1) % len(view._formula.phases)),
    )
    if smoothing == "linear":
        with np.errstate(all="ignore"):
            parts = np.nan_to_num(1 - (size - radius) / (size - abs(z - c) ** (1 / degree))).clip(0)
    else:
        parts = (1 - np.log2(np.log(size) / np.log(radius)) / np.log2(degree)).clip(
            -2 * (radius < ESCAPE_RADIUS)
        )
    return np.asarray(np.minimum(parts, 1 - 2.0**-24))


def smooth_counts(
    counts: NDArray[np.int64], z: Complexes, points: Complexes, view: View
) -> tuple[NDArray[np.int64], Floats]:
    """Returns the counts and their fractions at the view's radius, from counts and z at the inner radius."""
    radius, escaped, phases = view.escape_radius, counts >= 0, view._formula.phases
    c = np.full_like(points, complex(*view._julia)) if view._julia else points
    z = np.where(
        escaped, np.where(counts == (not view.julia), points, z), 2 * radius
    )  # a far one was clamped
    while radius > ESCAPE_RADIUS and (inside := abs(z) <= radius).any():
        for k, phase in enumerate(phases):
            now = inside & (counts % len(phases) == k)
            x, y = applied(phase, z[now].real, z[now].imag)
            z[now] = x + 1j * y + c[now]
        counts = counts + inside
    escaped &= counts <= (view.limit or 0)
    return np.where(escaped, counts, -1), np.where(escaped, fractions(z, c, counts, view), 0)
