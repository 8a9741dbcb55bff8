"""Resamples a film's frames from its strips, on the device."""

import io
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._support import _opencl
from .._support._threads import in_threads
from ._rings import LEVELS, Rings


def frames(
    rings: Rings, count: int, stored: Callable[[int], bytes | memoryview]
) -> Iterator[NDArray[np.uint8]]:
    """The RGB pixels of each frame. `stored` gives a strip's JPEG."""
    device, width, height = _opencl.runtime(), rings.grid.width, rings.grid.height
    kernels, pixels = _opencl.kernels(device, "film.cl", LEVELS=LEVELS), rings.rows * rings.columns
    shape = rings.columns, rings.rows, rings.slots
    ring = device.allocate(4 * pixels * rings.slots * 4 // 3, "the strips of a frame")
    rgb = device.allocate(3 * width * height, "a frame")

    def decoded(index: int) -> tuple[int, NDArray[np.uint8]]:
        return index, np.frombuffer(Image.open(io.BytesIO(stored(index))).tobytes("raw", "RGBX"), np.uint8)

    strips, loaded = in_threads(decoded, range(rings.strips)), -1
    for depth in rings.depths(count).tolist():
        while loaded < math.floor(depth) + rings.slots - 1:
            loaded, strip = next(strips)
            device.write(ring, strip, loaded % rings.slots * strip.nbytes)
            for level in range(1, LEVELS):
                kernels["halve"](pixels >> 2 * level, level, loaded % rings.slots, *shape, ring)
        centre = depth % rings.slots + math.log2(rings.radius)
        kernels["frame"](width * height, width, height, centre, *shape, ring, rgb)
        yield device.download(rgb, (height, width, 3), np.uint8)
