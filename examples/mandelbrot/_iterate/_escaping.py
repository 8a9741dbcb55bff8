"""The end of an escape, in doubles: the steps to a large radius, and the count's fraction."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model._view import ESCAPE_RADIUS, View
from ._formula import FORMULA


def finished(counts: NDArray[np.int64], z: Any, c: Any, view: View) -> tuple[NDArray[np.int64], Any]:
    """The counts and their fractions, from the counts and the values at the inner radius.

    kernels/pixels.cl does the same.
    """
    (radius, smoothing), escaped = view._escape, counts >= 0
    z = np.where(escaped, np.where(counts == 1, c, z), 2 * radius)  # a point that is far out was clamped
    while radius > ESCAPE_RADIUS and (inside := abs(z) <= radius).any():
        z, counts = np.where(inside, FORMULA.step(np.where(inside, z, 0), c), z), counts + inside
    size, escaped = np.maximum(abs(z), radius), escaped & (counts <= (view.limit or 0))
    if smoothing == "linear":
        with np.errstate(all="ignore"):
            fractions = np.nan_to_num(1 - (size - radius) / (size - FORMULA.previous_size(z, c))).clip(0)
    else:
        fractions = (1 - np.log2(np.log(size) / np.log(radius))).clip(-2 * (radius < ESCAPE_RADIUS))
    return np.where(escaped, counts, -1), np.where(escaped, np.minimum(fractions, 1 - 2.0**-24), 0)
