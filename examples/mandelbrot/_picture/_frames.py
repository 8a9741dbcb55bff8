"""Resamples a film's frames from the strips of its exponential map, with kernels/film.cl.

Only the strips that one frame can touch are on the device at a time.
"""

import io
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from .._support import _opencl
from .._support._threads import in_threads
from .._support._types import Bytes, DeepPixels, Pixels
from . import _self_test
from ._exponential_map import FINER, LEVELS, ExponentialMap
from ._host_frames import HostMap


class Shot(NamedTuple):
    """Says what one frame shows."""

    depth: float  # in octaves of zoom from the first frame
    spin: float = 0.0  # the turns by which the picture is turned clockwise
    offset: float = 0.0  # the turns that are added to the palette's offset


class _Map:
    """Holds a ring buffer of `slots` strips on the device, with their mipmaps."""

    def __init__(self, columns: int, rows: int, slots: int) -> None:
        self._device, self._shape = _opencl.runtime(), (columns, rows, slots)
        self.kernels = _opencl.kernels(self._device, "film.cl", LEVELS=LEVELS, FINER=f"{FINER}f")
        self._ring = self._device.allocate(4 * columns * rows * slots * 4 // 3, "the strips of a frame")

    def load(self, slot: int, strip: Pixels, level: int = 0) -> None:
        """Puts a strip's RGBX pixels in a slot at one mipmap level, and fills the coarser levels."""
        first = math.prod(self._shape)
        before = (first - (first >> 2 * level)) // 3 * 4
        self._device.write(self._ring, strip, 4 * before + slot * strip.nbytes)
        for coarser in range(level + 1, LEVELS):
            pixels = strip.nbytes // 4 >> 2 * (coarser - level)
            self.kernels["halve"](pixels, coarser, slot, *self._shape, self._ring)

    def frame(self, width: int, height: int, centre: float, spin: float) -> Pixels:
        soft, rgb = (self._device.allocate(size * width * height, "a frame") for size in (4, 3))
        self.kernels["frame"](width * height, width, height, centre, spin % 1, *self._shape, self._ring, soft)
        self.kernels["sharpen"](width * height, width, soft, rgb)
        return self._device.download(rgb, (height, width, 3), np.uint8)


def _self_test_frame(strips: list[Pixels], centre: float) -> Pixels:
    small = _Map(_self_test.COLUMNS, _self_test.ROWS, _self_test.SLOTS)
    for slot, strip in enumerate(strips):
        small.load(slot, strip)
    return small.frame(_self_test.FRAME_SIDE, _self_test.FRAME_SIDE, centre, 0)


def _resampled(
    exp_map: ExponentialMap, shots: Iterable[Shot], load: Callable[[_Map | HostMap, Shot], None]
) -> Iterator[Pixels]:
    """Yields each shot's frame, after `load` has put the strips that it needs on the device."""
    shape, previous = (exp_map.columns, exp_map.rows, exp_map.slots), None
    held = HostMap(*shape) if _opencl.on_host() else _Map(*shape)
    if isinstance(held, _Map):
        _opencl.self_test(held.kernels.values(), lambda: _self_test.resamples_right(_self_test_frame))
    for shot in shots:
        if shot != previous:
            load(held, previous := shot)
            centre = shot.depth % exp_map.slots + math.log2(exp_map.radius)
            frame = held.frame(exp_map.grid.width, exp_map.grid.height, centre, shot.spin)
        yield frame


def frames(
    exp_map: ExponentialMap, shots: Iterable[Shot], stored: Callable[[int], Bytes]
) -> Iterator[Pixels]:
    """Yields the RGB pixels of each frame. `stored` returns the JPEG of a strip."""

    def decoded(index: int) -> tuple[int, Pixels]:
        return index, np.frombuffer(Image.open(io.BytesIO(stored(index))).tobytes("raw", "RGBX"), np.uint8)

    strips, loaded = in_threads(decoded, range(exp_map.strips)), -1

    def load(held: _Map | HostMap, shot: Shot) -> None:
        nonlocal loaded
        while loaded < math.floor(shot.depth) + exp_map.slots - 1:
            loaded, strip = next(strips)
            held.load(loaded % exp_map.slots, strip)

    return _resampled(exp_map, shots, load)


def cycling_frames(
    exp_map: ExponentialMap, shots: Iterable[Shot], painted: Callable[[int, int, float], DeepPixels]
) -> Iterator[Pixels]:
    """Yields the frames of a film whose palette cycles, so that each frame needs its strips coloured anew.

    `painted` takes a strip's index, a mipmap level and the palette's offset.
    """

    def load(held: _Map | HostMap, shot: Shot) -> None:
        for index in range(math.floor(shot.depth), math.floor(shot.depth) + exp_map.slots):
            level = max(0, exp_map.finest_level(index - shot.depth) - 1)  # which the next is averaged from
            rgb = Image.fromarray(painted(index, level, shot.offset))
            held.load(index % exp_map.slots, np.frombuffer(rgb.tobytes("raw", "RGBX"), np.uint8), level)

    return _resampled(exp_map, shots, load)
