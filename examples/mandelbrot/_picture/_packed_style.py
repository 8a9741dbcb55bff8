"""Packs a Style into the bytes of the struct of that name in kernels/colour.cl."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from .._model import _palettes
from .._model._kalles import ANALYTIC, PLACES, Kalles
from .._model._recipe import SHADINGS, Style

SHADES = {"relief": (0.8, 0.45), "distance": (0.92, 0.0), "slopes": (0.0, 1.0)}  # the shadow and the light
KALLES_WIDTH = 640
STYLE, CYCLE = np.dtype("2i8, 12f4, 8i4"), np.dtype("u8, f4, f4, f4, i4")


def _cycle(style: Style, kalles: Kalles, places: int, kind: int = 0) -> tuple[int, float, float, float, int]:
    """Returns the fields of the kernel's Cycle, for one whose period is `places` entries of the palette."""
    rate = Fraction(style.density) / Fraction(kalles.IterDiv) / places
    offset = (style.offset * PLACES + kalles.ColorOffset) / places % 1
    return int(rate % 1 * 2**64), float(rate), offset, 1 / places, kind


def packed(style: Style, counts: tuple[int, int], width: int, deep: bool) -> NDArray[np.uint8]:
    """Packs the style for a picture of this width, whose lowest count and span of counts are `counts`."""
    kalles, (shadow, strength) = Kalles.of(style.kalles), SHADES.get(style.shading, (0, 0))
    turn = math.radians(style.light_angle - 135)
    floats = (
        *(kalles.IterDiv, width / KALLES_WIDTH, kalles.shift, kalles.gain, kalles.SlopePower, shadow),
        *(strength * style.light_strength, math.cos(turn), math.sin(turn)),
        *(part / 255 for part in _palettes.stops_of(style.interior)[0]),
    )
    method, blends = (kalles.ColorMethod, kalles.Smooth != 0) if style.kalles else (-1, deep)
    switches = (
        *(method, SHADINGS.index(style.shading), kalles.Flat != 0, blends, kalles.InvTransition != 0),
        *(
            kalles.Differences if needs_neighbours(style) else ANALYTIC,
            len(kalles.waves),
            kalles.BlendMC != 0,
        ),
    )
    waves = [
        _cycle(style, kalles, 2 * period, kind) if period > 0 else (0, 0, -period / 100, 0, kind)
        for period, kind in kalles.waves
    ]
    parts = (
        np.array([(counts, floats, switches)], STYLE),
        np.array([_cycle(style, kalles, PLACES), *waves], CYCLE),
    )
    return np.concatenate([part.view(np.uint8) for part in parts])


def needs_neighbours(style: Style) -> bool:
    """Tells whether the style takes slopes from neighbouring counts, and not from the distance estimate."""
    kalles = Kalles.of(style.kalles)
    return kalles.Differences != ANALYTIC and (style.shading == "slopes" or 5 <= kalles.ColorMethod <= 8)
