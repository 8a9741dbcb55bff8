"""Resamples a film's frames with NumPy, as kernels/film.cl does on a device."""

import numpy as np
from numpy.typing import NDArray

from .._support._types import Floats, Pixels
from ._exponential_map import FINER, LEVELS

SHARPEN, OVERSHOOT = 0.6, 24


def _light(pixels: Pixels) -> NDArray[np.float32]:
    return np.square(pixels, dtype=np.float32)


class HostMap:
    """Holds a ring buffer of `slots` strips on the host, with their mipmaps."""

    def __init__(self, columns: int, rows: int, slots: int) -> None:
        self._levels = [np.zeros((slots, rows >> k, columns >> k, 3), np.uint8) for k in range(LEVELS)]

    def load(self, slot: int, strip: Pixels, level: int = 0) -> None:
        """Puts a strip's RGBX pixels in a slot at one mipmap level, and fills the coarser levels."""
        finer = self._levels[level][slot]
        finer[:] = strip.reshape(len(finer), -1, 4)[..., :3]
        for coarser in self._levels[level + 1 :]:
            coarser[slot] = np.sqrt(_light(finer).reshape(len(finer) // 2, 2, -1, 2, 3).mean((1, 3))) + 0.5
            finer = coarser[slot]

    def _sampled(self, level: int, turn: Floats, depth: Floats) -> Floats:
        """Samples a level bilinearly, at the angle `turn` and `depth` octaves in. Both wrap around."""
        slots, rows, columns, _ = (texels := self._levels[level]).shape
        (left, x), (top, y) = np.divmod(turn * columns - 0.5, 1), np.divmod(depth * rows - 0.5, 1)
        total = np.zeros((len(turn), 3))
        for row, height in (top, 1 - y), (top + 1, y):
            for column, width in (left, 1 - x), (left + 1, x):
                index = row.astype(int) % (slots * rows) * columns + column.astype(int) % columns
                total += _light(texels.reshape(-1, 3).take(index, axis=0)) * (width * height)[:, None]
        return total

    def frame(self, width: int, height: int, centre: float, spin: float) -> Pixels:
        """Returns a frame, filtered trilinearly and sharpened. `centre` is the depth one pixel out."""
        places = np.arange(width) - (width - 1) / 2 + 1j * (np.arange(height)[:, None] - (height - 1) / 2)
        out, turn = np.log2(abs(places)), np.angle(places) / (2 * np.pi) - spin
        size = (np.log2(self._levels[0].shape[2] / (2 * np.pi)) - out - FINER).clip(0, LEVELS - 1.001)
        light = np.zeros((height, width, 3))
        for level in range(LEVELS):
            near = (share := 1 - abs(size - level)) > 0
            light[near] += share[near, None] * self._sampled(level, turn[near], centre - out[near])
        soft = np.floor(np.sqrt(light) + 0.5).astype(np.float32)
        wider = np.pad(soft, [(1, 1), (1, 1), (0, 0)], "edge")
        around = np.array([wider[1:-1, :-2], wider[1:-1, 2:], wider[:-2, 1:-1], wider[2:, 1:-1]])
        low, high = np.minimum(around.min(0), soft), np.maximum(around.max(0), soft)
        sharp = (soft + SHARPEN * (soft - around.mean(0))).clip(low - OVERSHOOT, high + OVERSHOOT)
        return np.asarray((sharp + 0.5).clip(0, 255), np.uint8)
