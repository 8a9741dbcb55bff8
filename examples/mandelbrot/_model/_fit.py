"""Holds the statistics of a picture's counts to which its colour scale is fitted.

Images store them as text, so that another picture can be given the same colours.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RANKS = 50


class Scale(NamedTuple):
    """Maps a count to a position in the palette, piecewise linearly."""

    knots: NDArray[np.int64]  # rising counts
    turns: NDArray[np.float32]  # of the palette at each


class Fit(NamedTuple):
    """Summarises the counts of the samples that escape, and their distances from the set."""

    least: int  # the lowest count. The next four fields are relative to it.
    span: int  # the highest count
    middle: float  # the median
    high: float  # the 99th percentile
    typical: tuple[float, ...]  # the RANKS odd percentiles
    near: float  # the distance from the set at which shadow sets in, in pixels
    log_pixel: float  # log2 of the size of those pixels
    height: int  # of the picture

    def text(self) -> str:
        numbers = *self[:4], *self[5:], *self.typical
        return " ".join(str(number).removesuffix(".0") for number in numbers)

    @classmethod
    def of(cls, text: str) -> "Fit":
        """Parses what `text` has written, and raises ValueError if it is damaged."""
        try:
            least, span, middle, high, near, log_pixel, height, *typical = text.split()
            fit = cls(
                int(least), int(span), float(middle), float(high), tuple(map(float, typical)),
                float(near), float(log_pixel), int(height),
            )  # fmt: skip
            counts = fit.least, fit.span, fit.middle, fit.high, *fit.typical
            sound = all(0 <= count <= 2**62 for count in counts) and 0 < fit.near <= 1 <= fit.height <= 2**16
            if sound and len(typical) == RANKS and math.isfinite(fit.log_pixel):
                return fit
        except ValueError:
            pass
        raise ValueError(f"the stored colour scale is damaged: {text[:40]!r}")

    def near_in(self, log_pixel: float, height: int) -> float:
        """Returns `near` for another picture.

        A crop keeps the shadow's size, and a larger print enlarges it.
        """
        finer, larger = self.log_pixel - log_pixel, math.log2(height / self.height)
        return self.near * math.exp2(min(max(finer, min(0, larger)), max(0, larger)))
