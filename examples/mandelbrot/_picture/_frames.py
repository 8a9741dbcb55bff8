"""Resamples a film's frames from its strips, on the device."""

import io
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._support import _opencl
from .._support._threads import in_threads
from . import _trials
from ._rings import LEVELS, Rings


class _Map:
    """The strips of kernels/film.cl, on the device."""

    def __init__(self, columns: int, rows: int, slots: int) -> None:
        self._device, self._shape = _opencl.runtime(), (columns, rows, slots)
        self.kernels = _opencl.kernels(self._device, "film.cl", LEVELS=LEVELS)
        self._ring = self._device.allocate(4 * columns * rows * slots * 4 // 3, "the strips of a frame")

    def load(self, slot: int, strip: NDArray[np.uint8]) -> None:
        self._device.write(self._ring, strip, slot * strip.nbytes)
        for level in range(1, LEVELS):
            self.kernels["halve"](strip.nbytes // 4 >> 2 * level, level, slot, *self._shape, self._ring)

    def frame(self, width: int, height: int, centre: float) -> NDArray[np.uint8]:
        rgb = self._device.allocate(3 * width * height, "a frame")
        self.kernels["frame"](width * height, width, height, centre, *self._shape, self._ring, rgb)
        return self._device.download(rgb, (height, width, 3), np.uint8)


def _trial_frame(strips: list[NDArray[np.uint8]], centre: float) -> NDArray[np.uint8]:
    small = _Map(_trials.COLUMNS, _trials.ROWS, _trials.SLOTS)
    for slot, strip in enumerate(strips):
        small.load(slot, strip)
    return small.frame(_trials.FRAME_SIDE, _trials.FRAME_SIDE, centre)


def frames(
    rings: Rings, count: int, stored: Callable[[int], bytes | memoryview]
) -> Iterator[NDArray[np.uint8]]:
    """The RGB pixels of each frame. `stored` gives a strip's JPEG."""
    held = _Map(rings.columns, rings.rows, rings.slots)
    _opencl.try_out(held.kernels.values(), lambda: _trials.resamples_right(_trial_frame))

    def decoded(index: int) -> tuple[int, NDArray[np.uint8]]:
        return index, np.frombuffer(Image.open(io.BytesIO(stored(index))).tobytes("raw", "RGBX"), np.uint8)

    strips, loaded = in_threads(decoded, range(rings.strips)), -1
    for depth in rings.depths(count).tolist():
        while loaded < math.floor(depth) + rings.slots - 1:
            loaded, strip = next(strips)
            held.load(loaded % rings.slots, strip)
        yield held.frame(rings.grid.width, rings.grid.height, depth % rings.slots + math.log2(rings.radius))
