"""Iterates every pixel in full precision."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import bigfix as bf

from ._view import ESCAPE_RADIUS, View

GUARD_BITS = 64  # below the size of a pixel, for the rounding errors of the iteration to pile up in
FAR = 1000  # a coordinate beyond this escapes at once, and is clamped so that |c|^2 does not overflow
BAND_SECONDS = 0.5


class Counts(NamedTuple):
    iterations: NDArray[np.int64]  # the least n with |z_n| > 25, or -1
    smooth: NDArray[np.float32]  # in [0, 1]; iterations + smooth varies smoothly across the image


@bf.fuse
def escape(cx: Any, cy: Any, limit: Any) -> tuple[Any, Any]:
    """The escape count of c = cx + cy i, or -1, and |z|^2 at that step."""

    def norm(x: Any, y: Any) -> Any:
        return x * x + y * y

    def inside(state: tuple[Any, Any, Any]) -> Any:
        x, y, n = state
        return (norm(x, y) <= ESCAPE_RADIUS**2) & (n < limit)

    def step(state: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
        x, y, n = state
        xy = x * y
        return x * x - y * y + cx, xy + xy + cy, n + 1  # the two squares are shared with `inside`

    x, y, n = bf.while_loop(inside, step, (cx, cy, 1))
    last = norm(x, y)
    return bf.where(last > ESCAPE_RADIUS**2, n, -1), last.astype(bits=96)


def _smooth(norms: bf.Array) -> NDArray[np.float32]:
    words = norms.to_words()
    norm = np.maximum(words[..., 2] * 2.0**-8 + words[..., 1] * 2.0**-40, ESCAPE_RADIUS**2)
    return np.asarray(np.clip(1 - np.log2(np.log(norm) / np.log(ESCAPE_RADIUS**2)), 0, 1), np.float32)


def precision(view: View) -> int:
    return 24 + view.pixel_bits + GUARD_BITS


def render(view: View, rows_done: Callable[[int], None] = lambda rows: None) -> Counts:
    """Works in bands of rows that are large enough to fill the device, and reports each."""
    cx, cy = (
        bf.array([max(-FAR, min(FAR, value)) for value in values], bits=precision(view))
        for values in (view.columns(), view.rows())
    )
    shape = view.height, view.width
    counts = Counts(np.empty(shape, np.int64), np.empty(shape, np.float32))
    fewest = -(-(2**19 if cx.device.kind == "gpu" else 2**10) // view.width)
    top, rows = 0, fewest
    while top < view.height:
        started, band = time.perf_counter(), slice(top, min(top + rows, view.height))
        iterations, norms = escape(cx, cy[band, None], view.limit)
        counts.iterations[band], counts.smooth[band] = np.asarray(iterations), _smooth(norms)
        rows_done(band.stop - top)
        quick = time.perf_counter() - started < BAND_SECONDS
        top, rows = band.stop, min(2 * rows, 8 * fewest) if quick else max(rows // 2, fewest)
    return counts
