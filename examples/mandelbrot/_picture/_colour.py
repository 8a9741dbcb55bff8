"""Colours counts with kernels/colour.cl, on a scale that is fitted to the picture.

Counts grow with depth and bunch up, so no fixed mapping to the palette suits every view.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._model import _counts, _palettes
from .._model._counts import Counts, Edges
from .._model._fit import RANKS, Fit, Scale
from .._model._kalles import MOST_WAVES
from .._model._recipe import Recipe, Style
from .._model._view import Grid
from .._support import _opencl
from .._support._opencl import Arguments, Buffer
from .._support._types import DeepPixels, Floats
from . import _packed_style, _self_test

if TYPE_CHECKING:
    from ._host_colour import HostPainter

TURNS = 1.5  # of the palette, from a picture's lowest counts to its highest


def _percentiles(values: NDArray[np.integer | np.floating], percents: ArrayLike) -> Floats:
    """Returns what np.percentile would. That imports masked arrays, which takes as long as colouring."""
    ordered, place = np.sort(values), (len(values) - 1) * (np.asarray(percents) / 100)
    index, part = place.astype(int), (place % 1).astype(np.result_type(values, np.float32))
    low, high = ordered[index], ordered[np.minimum(index + 1, len(values) - 1)]
    return np.asarray(np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part)))


def near_for(survey: Counts, supersample: int) -> float:
    """Returns the distance from the set at which shadow sets in: under a pixel, and less in a dense view."""
    distances = abs(survey.distance[survey.iterations >= 0]) / supersample
    return float(np.clip(_percentiles(distances, 35), 1e-6, 0.7)) if len(distances) else 1.0


def fit_for(recipe: Recipe, survey: Counts) -> Fit:
    """Returns the recipe's locked statistics if it has any, and otherwise those of the survey."""
    if recipe.style.lock_scale and recipe.style.scale:
        return Fit.of(recipe.style.scale)
    escaped = survey.iterations >= 0
    whole = survey.iterations[escaped] if escaped.any() else np.ones(1, np.int64)
    above = whole - whole.min()
    middle, high, *typical = _percentiles(above, [50, 99, *range(1, 2 * RANKS, 2)]).tolist()
    shadow = near_for(survey, recipe.supersample), Grid(recipe.view).log_pitch, recipe.view.height
    return Fit(int(whole.min()), int(above.max()), middle, high, tuple(typical), *shadow)


def with_scale(recipe: Recipe, survey: Counts) -> Recipe:
    """Returns the recipe with the colour scale that its picture gets, so that a file can store it."""
    return replace(recipe, style=replace(recipe.style, scale=fit_for(recipe, survey).text()))


def scale_of(fit: Fit, density: float) -> Scale:
    """Builds a scale that follows half the logarithm of the count, and half its rank in the picture.

    Counts are taken relative to the lowest one, since depth adds the same large number to all of them.
    Another picture on this scale can have lower ones, for which it is mirrored.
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


class Painter:
    """Holds a scale and a style on the device, and colours tiles with them.

    `counts` is the picture's lowest count and its span of counts, and `width` is its width in pixels. `deep`
    gives 16 bits a channel.
    """

    _tables: Arguments

    def __init__(
        self, scale: Scale, style: Style, counts: tuple[int, int], width: int, deep: bool = False
    ) -> None:
        self._device = device = _opencl.runtime()
        macros: dict[str, object] = {"STEPS": _palettes.STEPS, "MOST_WAVES": MOST_WAVES, "DEEP": deep}
        self._kernel = _opencl.kernels(device, "colour.cl", **macros)["colour"]
        self._channel = np.dtype(np.uint16 if deep else np.uint8)
        _opencl.self_test([self._kernel], self._passes_self_test)
        self._style, self._packed = (
            style,
            partial(_packed_style.packed, counts=counts, width=width, deep=deep),
        )
        self._load(scale, _palettes.table(style.palette, bool(style.kalles)), self._packed(style))

    def turn(self, turns: float) -> None:
        """Sets the palette's offset to `turns` more than the style has."""
        packed = self._packed(replace(self._style, offset=self._style.offset + turns))
        self._tables = *self._tables[:-1], self._device.upload(packed, "a palette")

    def _load(self, scale: Scale, palette: NDArray[np.float32], packed: NDArray[np.uint8]) -> None:
        tables: tuple[NDArray[np.generic], ...] = *scale, palette, packed
        self._tables = (
            len(scale.knots),
            *(self._device.upload(table, "a palette") for table in tables),
        )

    def _passes_self_test(self) -> bool:
        """Tells whether the kernel colours a made-up tile as NumPy does, with the default style."""
        from ._host_colour import HostPainter

        scale, side = Scale(np.arange(0, 1001, 125), np.linspace(0, 1, 9, dtype=np.float32)), _self_test.SIDE
        style, ramp = (Style(), (0, 1000), side, self._channel == np.uint16), _self_test.ramp()
        self._load(scale, ramp, _packed_style.packed(*style))
        ours, expected = (
            painter.paint(painter.uploaded(_self_test.tile()), side, side, 2, (1, 1)).astype(int)
            for painter in (self, HostPainter(scale, *style, ramp))
        )
        return bool(abs(ours - expected).max() < 0.01 * 256**self._channel.itemsize)

    def uploaded(self, tile: Counts) -> Buffer:
        return self._device.upload(np.frombuffer(_counts.to_bytes(tile), np.uint8), "a tile")

    def _edge_arguments(self, edges: Edges | None) -> Arguments:
        if edges is None:
            return None, 0, 0, 0
        above, below, limit = edges
        rows = [row or above or below or _counts.empty(1) for row in (above, below)]
        planes = [row.iterations for row in rows] + [row.smooth for row in rows]
        data = np.concatenate([np.ascontiguousarray(plane).view(np.uint8) for plane in planes])
        return self._device.upload(data, "a tile"), above is not None, below is not None, limit

    def paint(
        self,
        counts: Buffer,
        height: int,
        width: int,
        supersample: int,
        near: ArrayLike,
        edges: Edges | None = None,
    ) -> DeepPixels:
        """Colours a buffer that has the planes of a Counts, and returns its RGB pixels.

        `near` has the distance at which shadow sets in, for the top row and for the bottom one.
        """
        rgb = self._device.allocate(3 * width * height * self._channel.itemsize, "a picture")
        samples = width, supersample, counts, *self._edge_arguments(edges)
        self._kernel(width * height, *samples, *self._tables, np.array(near, np.float32), rgb)
        return self._device.download(rgb, (height, width, 3), self._channel)


def painter_for(
    scale: Scale, style: Style, counts: tuple[int, int], width: int, deep: bool = False
) -> "Painter | HostPainter":
    """Returns a Painter, or its counterpart in NumPy if the work has to stay on the host."""
    if not _opencl.on_host():
        return Painter(scale, style, counts, width, deep)
    from ._host_colour import HostPainter

    return HostPainter(scale, style, counts, width, deep, _palettes.table(style.palette, bool(style.kalles)))


def coloured(
    recipe: Recipe, tiles: Iterable[Counts], survey: Counts, deep: bool = False
) -> Iterator[DeepPixels]:
    """Yields the RGB pixels of each tile."""
    view, factor, fit = recipe.view, recipe.supersample, fit_for(recipe, survey)
    painter = painter_for(scale_of(fit, recipe.style.density), recipe.style, fit[:2], view.width, deep)
    near = fit.near_in(Grid(view).log_pitch, view.height)
    above, following = None, iter(tiles)
    tile = next(following, None)
    while tile:
        later = next(following, None)
        edges = (
            Edges(above, later and later.part(0), view.limit or 0)
            if _packed_style.needs_neighbours(recipe.style)
            else None
        )
        yield painter.paint(
            painter.uploaded(tile), len(tile.iterations) // factor, view.width, factor, (near, near), edges
        )
        above, tile = tile.part(-1), later
