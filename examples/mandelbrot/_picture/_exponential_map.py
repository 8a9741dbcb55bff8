"""Lays out the exponential map of a zoom film: rings around the centre, from the whole set to below a pixel.

Every frame is resampled from this one map, so the iterating does not grow with the number of frames.
"""

import math
from decimal import Context, Decimal

import numpy as np
from gmpy2 import mpq

from .._iterate._samples import Samples
from .._model._view import MAX_REACH, Grid
from .._support._types import Floats

LEVELS = 6  # of a strip's mipmap
FINER = 0.5  # the mipmap's bias, in levels
MAX_SIDE = 4096
WHOLE_SET = [(-2.2, -1.3), (-2.2, 1.3), (0.7, -1.3), (0.7, 1.3)]  # the corners of a box around it
ANY_SET = [(-2.0, -2.0), (-2.0, 2.0), (2.0, -2.0), (2.0, 2.0)]  # and around that of any other formula


class ExponentialMap:
    """Divides the map into strips, each of `rows` rings with `columns` samples.

    Strip s spans the octave of radii from `radius` * 2^-s inwards, in pixels of the first frame. Samples are
    nearly square, and at the corners of a frame no larger than its pixels.
    """

    def __init__(self, grid: Grid, start_zoom: Decimal | None = None) -> None:
        if max(grid.width, grid.height) > MAX_SIDE or grid.width % 2 or grid.height % 2:
            raise ValueError(f"the width and height of a film must be even, and at most {MAX_SIDE:,}")
        self.grid = grid
        self.radius = 1.05 * math.hypot(grid.width, grid.height) / 2  # with a margin for interpolation
        block = 2 ** (LEVELS - 1)
        self.rows = block * math.ceil(self.radius / 1.05 * math.log(2) / block)
        self.columns = 9 * self.rows  # 2 pi / ln 2 is 9.06
        box = WHOLE_SET if grid.view._is_mandelbrot else ANY_SET
        corners = (box - np.array(grid.centre, float)) @ np.linalg.inv(grid.axes).T
        first_pitch = float((2 * abs(corners) / (grid.width, grid.height)).max())
        self.octaves = max(0.0, math.log2(first_pitch) - grid.log_pitch)  # from the first frame to the last
        if start_zoom is not None:
            if not 0 < start_zoom <= Decimal(grid.view.zoom) or start_zoom.adjusted() < -MAX_REACH:
                raise ValueError(
                    f"the start zoom must be at least 1e-{MAX_REACH}, and at most the location's zoom"
                )
            self.octaves = float(Decimal(grid.view.zoom).ln() - start_zoom.ln()) / math.log(2)
        self.slots = math.ceil(math.log2(self.radius)) + 2  # the strips that one frame can touch
        self.strips = math.floor(self.octaves) + self.slots

    def samples(self, strip: int, depths: Floats, columns: int, finer: int = 1) -> Samples:
        """Returns rings of `columns` samples at those depths, in octaves from the start of a strip."""
        around = np.exp(2j * np.pi * (np.arange(columns) + 0.5) / columns)
        spacing = 2 * np.pi / (finer * self.columns)  # of the map's samples, as a share of the radius
        whole, part = divmod(self.octaves - strip, 1)
        unit = self.grid.pitch * mpq(2) ** int(whole) * mpq(2**part * self.radius * spacing)
        return Samples(around / spacing, 2.0**-depths, np.zeros(len(depths), complex), unit, self.grid.axes)

    def bands(self, supersample: int) -> list[range]:
        """Divides a strip's rows into bands, each with about as many samples as the strip has pixels."""
        height = max(1, self.rows // supersample**2)
        return [range(top, min(top + height, self.rows)) for top in range(0, self.rows, height)]

    def band(self, strip: int, rows: range, supersample: int) -> Samples:
        depths = (np.arange(rows.start * supersample, rows.stop * supersample) + 0.5) / (
            self.rows * supersample
        )
        return self.samples(strip, depths, self.columns * supersample, supersample)

    def zoom_at(self, depth: float) -> Decimal:
        return Decimal(self.grid.view.zoom) * Context(12).power(2, Decimal(depth - self.octaves))

    def finest_level(self, depth: float) -> int:
        """Returns the finest mipmap level that a frame takes from a strip `depth` octaves further in."""
        size = math.log2(self.columns / (2 * math.pi * self.radius)) + depth - FINER
        return min(max(math.floor(size - 0.25), 0), LEVELS - 2)  # interpolation reaches a little further
