"""From counts to colours, on a scale that is fitted to the view."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model import _counts, _palettes
from .._model._counts import Counts
from .._model._fit import RANKS, Fit
from .._model._kalles import PLACES, Kalles
from .._model._recipe import SHADINGS, Recipe, Style
from .._model._view import Grid
from .._support import _opencl
from . import _trials

TURNS = 1.5  # of the palette, from a picture's lowest counts to its highest
SHADES = {
    "relief": (0.8, 0.45),
    "distance": (0.92, 0.0),
    "slopes": (0.0, 1.0),
}  # shadow, and the light's strength
KALLES_WIDTH = 640
LOOK = np.dtype("2i8, u8, 12f4, 4i4")  # as in kernels/colour.cl


class Scale(NamedTuple):
    knots: NDArray[np.int64]  # rising counts
    turns: NDArray[np.float32]  # of the palette at each


def _percentiles(values: NDArray[Any], percents: Any) -> Any:
    """As np.percentile. That and np.unique import masked arrays, which takes as long as colouring."""
    ordered, place = np.sort(values), (len(values) - 1) * (np.asarray(percents) / 100)
    index, part = place.astype(int), (place % 1).astype(np.result_type(values, np.float32))
    low, high = ordered[index], ordered[np.minimum(index + 1, len(values) - 1)]
    return np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))


def near_for(survey: Counts, supersample: int) -> float:
    """The distance from the set at which shadow sets in: under a pixel, and less where all is near to it."""
    distances = abs(survey.distance[survey.iterations >= 0]) / supersample
    return float(np.clip(_percentiles(distances, 35), 1e-6, 0.7)) if len(distances) else 1.0


def fit_for(recipe: Recipe, survey: Counts) -> Fit:
    if recipe.style.lock_scale and recipe.style.scale:
        return Fit.of(recipe.style.scale)
    escaped = survey.iterations >= 0
    whole = survey.iterations[escaped] if escaped.any() else np.ones(1, np.int64)
    above = whole - whole.min()
    middle, high, *typical = _percentiles(above, [50, 99, *range(1, 2 * RANKS, 2)]).tolist()
    shadow = near_for(survey, recipe.supersample), Grid(recipe.view).log_pitch, recipe.view.height
    return Fit(int(whole.min()), int(above.max()), middle, high, tuple(typical), *shadow)


def with_scale(recipe: Recipe, survey: Counts) -> Recipe:
    """With the scale that its picture gets."""
    return replace(recipe, style=replace(recipe.style, scale=fit_for(recipe, survey).text()))


def scale_of(fit: Fit, density: float) -> Scale:
    """Half of the palette's turning follows the logarithm of the count, and half its rank in the picture.

    Counts are taken from the lowest one, since depth adds the same large number to all of them. Another
    picture on this scale can have lower ones, for which it is mirrored.
    """
    middle, high = fit.middle + 1, fit.high + 1
    knots = np.array(sorted({0, *np.geomspace(1, 2.0**62, 62 * 8).astype(np.int64).tolist()}))
    level = np.log1p(knots / middle)
    logarithm = level / np.log1p(max(high / middle, 4))
    # The rank is blurred, so that a count which many pixels share makes no sharp edge.
    typical = np.log1p((np.array(fit.typical) + 0.5) / middle)
    rank = np.mean(np.tanh((level[:, None] - typical) / 0.25), axis=1) / 2
    turns = TURNS * density * (logarithm + rank - rank[0]) / 2
    return Scale(fit.least + np.r_[-knots[:0:-1], knots], np.r_[-turns[:0:-1], turns].astype(np.float32))


def _look(style: Style, counts: tuple[int, int], width: int, deep: bool) -> NDArray[Any]:
    kalles, (shadow, strength) = Kalles.of(style.kalles), SHADES.get(style.shading, (0, 0))
    rate = Fraction(style.density) / Fraction(kalles.IterDiv) / PLACES
    offset, turn = (style.offset + kalles.ColorOffset / PLACES) % 1, math.radians(style.light_angle - 135)
    floats = float(rate), offset, kalles.IterDiv, width / KALLES_WIDTH, kalles.SlopePower, shadow
    light = strength * style.light_strength, math.cos(turn), math.sin(turn)
    interior = (part / 255 for part in _palettes.stops_of(style.interior)[0])
    method, blends = (kalles.ColorMethod, kalles.Smooth != 0) if style.kalles else (-1, deep)
    switches = method, SHADINGS.index(style.shading), kalles.Flat != 0, blends
    return np.array([(counts, int(rate % 1 * 2**64), (*floats, *light, *interior), switches)], LOOK)


class Painter:
    """For a picture of this width, whose lowest count and span of counts are `counts`. `deep`: in 16 bits."""

    def __init__(
        self, scale: Scale, style: Style, counts: tuple[int, int], width: int, deep: bool = False
    ) -> None:
        self._device = device = _opencl.runtime()
        self._kernel = _opencl.kernels(device, "colour.cl", STEPS=_palettes.STEPS, DEEP=deep)["colour"]
        self._channel = np.dtype(np.uint16 if deep else np.uint8)
        _opencl.try_out([self._kernel], lambda: _trials.paints_right(self._paint_trial, *SHADES["relief"]))
        self._load(
            scale, _palettes.table(style.palette, bool(style.kalles)), _look(style, counts, width, deep)
        )

    def _load(self, scale: Scale, palette: NDArray[Any], look: NDArray[Any]) -> None:
        tables: tuple[Any, ...] = *scale, palette, look
        self._tables = len(scale.knots), *(self._device.upload(table, "a palette") for table in tables)

    def _paint_trial(self, tile: Counts) -> NDArray[Any]:
        scale, side = Scale(np.arange(0, 1001, 125), np.linspace(0, 1, 9, dtype=np.float32)), _trials.SIDE
        self._load(scale, _trials.ramp(), _look(Style(), (0, 1000), side, self._channel == np.uint16))
        return self.paint(self.uploaded(tile), side, side, 2, (1, 1))

    def uploaded(self, tile: Counts) -> Any:
        return self._device.upload(np.frombuffer(_counts.to_bytes(tile), np.uint8), "a tile")

    def paint(self, counts: Any, height: int, width: int, supersample: int, near: Any) -> NDArray[Any]:
        """Pixels from a buffer with the planes of a Counts. `near` is a pair, for the top and the bottom."""
        rgb = self._device.allocate(3 * width * height * self._channel.itemsize, "a picture")
        self._kernel(
            width * height, width, supersample, counts, *self._tables, np.array(near, np.float32), rgb
        )
        return self._device.download(rgb, (height, width, 3), self._channel)


def coloured(
    recipe: Recipe, tiles: Iterable[Counts], survey: Counts, deep: bool = False
) -> Iterator[NDArray[Any]]:
    """The RGB pixels of each tile."""
    view, factor, fit = recipe.view, recipe.supersample, fit_for(recipe, survey)
    painter = Painter(scale_of(fit, recipe.style.density), recipe.style, fit[:2], view.width, deep)
    near = fit.near_in(Grid(view).log_pitch, view.height)
    for tile in tiles:
        counts = painter.uploaded(tile)
        yield painter.paint(counts, len(tile.iterations) // factor, view.width, factor, (near, near))
