"""Turns a Style into the fields of the struct of that name in kernels/colour.cl, and packs them."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model import _palettes
from .._model._kalles import ANALYTIC, PLACES, Kalles
from .._model._recipe import SHADINGS, Style

SHADES = {"relief": (0.8, 0.45), "distance": (0.92, 0.0), "slopes": (0.0, 1.0)}  # the shadow and the light
KALLES_WIDTH = 640
STYLE, CYCLE = (
    np.dtype(",".join(["i8"] * 2 + ["f4"] * 9 + ["3f4"] + ["i4"] * 8)),
    np.dtype("u8, f4, f4, f4, i4"),
)


class Cycle(NamedTuple):
    """Holds the kernel's struct Cycle, for the palette or a wave. The kernel explains the fields."""

    exact_rate: int
    rate: float
    offset: float
    place: float
    kind: int


class Fields(NamedTuple):
    """Holds the kernel's struct Style, but for its cycles. The kernel explains the fields."""

    least: int
    span: int
    divisor: float
    widening: float
    shift: float
    gain: float
    slope_power: float
    shadow: float
    strength: float
    light_cos: float
    light_sin: float
    interior: list[float]
    method: int
    shading: int
    flat: bool
    blends: bool
    inverts: bool
    differences: int
    waves: int
    blends_waves: bool


def _cycle(style: Style, kalles: Kalles, places: int, kind: int = 0) -> Cycle:
    """Returns the cycle whose period is `places` entries of the palette."""
    rate = Fraction(style.density) / Fraction(kalles.IterDiv) / places
    offset = (style.offset * PLACES + kalles.ColorOffset) / places % 1
    return Cycle(int(rate % 1 * 2**64), float(rate), offset, 1 / places, kind)


def unpacked(style: Style, counts: tuple[int, int], width: int, deep: bool) -> tuple[Fields, list[Cycle]]:
    """Returns the style for a picture of this width, whose lowest count and span of counts are `counts`.

    The cycles are the palette's, and then those of the waves.
    """
    kalles, (shadow, strength) = Kalles.of(style.kalles), SHADES.get(style.shading, (0, 0))
    turn = math.radians(style.light_angle - 135)
    fields = Fields(
        *counts,
        divisor=kalles.IterDiv,
        widening=width / KALLES_WIDTH,
        shift=kalles.shift,
        gain=kalles.gain,
        slope_power=kalles.SlopePower,
        shadow=shadow,
        strength=strength * style.light_strength,
        light_cos=math.cos(turn),
        light_sin=math.sin(turn),
        interior=[part / 255 for part in _palettes.stops_of(style.interior)[0]],
        method=int(kalles.ColorMethod) if style.kalles else -1,
        shading=SHADINGS.index(style.shading),
        flat=kalles.Flat != 0,
        blends=kalles.Smooth != 0 if style.kalles else deep,
        inverts=kalles.InvTransition != 0,
        differences=int(kalles.Differences) if needs_neighbours(style) else ANALYTIC,
        waves=len(kalles.waves),
        blends_waves=kalles.BlendMC != 0,
    )
    waves = [
        _cycle(style, kalles, 2 * period, kind) if period > 0 else Cycle(0, 0, -period / 100, 0, kind)
        for period, kind in kalles.waves
    ]
    return fields, [_cycle(style, kalles, PLACES), *waves]


def packed(style: Style, counts: tuple[int, int], width: int, deep: bool) -> NDArray[np.uint8]:
    """Returns the bytes of the kernel's struct, for the arguments of `unpacked`."""
    fields, cycles = unpacked(style, counts, width, deep)
    return np.concatenate([np.array([fields], STYLE).view(np.uint8), np.array(cycles, CYCLE).view(np.uint8)])


def needs_neighbours(style: Style) -> bool:
    """Tells whether the style takes slopes from neighbouring counts, and not from the distance estimate."""
    kalles = Kalles.of(style.kalles)
    return kalles.Differences != ANALYTIC and (style.shading == "slopes" or 5 <= kalles.ColorMethod <= 8)
