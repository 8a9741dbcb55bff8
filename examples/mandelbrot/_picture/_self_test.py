"""Defines small made-up pictures, to catch a miscompiled kernels/colour.cl or kernels/film.cl."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._model import _palettes
from .._model._counts import Counts
from .._support._types import Floats
from ._exponential_map import LEVELS

SIDE, FRAME_SIDE = 16, 64  # pixels
COLUMNS, ROWS, SLOTS = 16 << LEVELS - 1, 1 << LEVELS - 1, 4  # of a map for kernels/film.cl


def ramp() -> NDArray[np.float32]:
    """Returns a palette that goes evenly from black to yellow."""
    return np.outer(np.arange(_palettes.STEPS) / _palettes.STEPS, [1, 1, 0, 0]).astype(np.float32)


def tile() -> Counts:
    """Makes up four samples for each pixel, with counts below 1000 and distances in all directions."""
    n = np.arange(4 * SIDE * SIDE).reshape(2 * SIDE, 2 * SIDE)
    counts, away = np.where(n % 7, n * 37 % 990, -1), np.exp(n % 5 - 2 + 1j * n)
    return Counts(counts, away.astype(np.complex64), np.full(n.shape, 0.5, np.float32), counts < 0)


def _waves(turn: Floats, depth: Floats) -> Floats:
    """Returns colours that change slowly around a map and along it."""
    phases = np.stack(np.broadcast_arrays(turn, depth / SLOTS, turn + 0.25), axis=-1)
    return np.asarray(150 + 80 * np.cos(2 * np.pi * phases))


def resamples_right(frame: Callable[[list[NDArray[np.uint8]], float], NDArray[np.uint8]]) -> bool:
    """Tells whether `frame` resamples a made-up map to the colours that it should have.

    `frame` takes the map's strips, and the depth of the ring that is one pixel from the centre.
    """
    turns, depths = (np.arange(COLUMNS) + 0.5) / COLUMNS, (np.arange(SLOTS * ROWS)[:, None] + 0.5) / ROWS
    strips = np.pad(_waves(turns, depths).round().astype(np.uint8), [(0, 0), (0, 0), (0, 1)])
    places = (axis := np.arange(FRAME_SIDE) - (FRAME_SIDE - 1) / 2) + 1j * axis[:, None]
    expected = _waves(np.angle(places) / (2 * np.pi), SLOTS - np.log2(abs(places)))
    errors = abs(frame(np.split(strips, SLOTS), SLOTS) - expected)
    return bool(errors[abs(places) > 20].max() < 8)  # the levels nearer the centre are too coarse
