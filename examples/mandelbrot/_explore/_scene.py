"""Renders the explorer's view progressively, from a quick coarse picture to a supersampled one."""

import io
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from .._iterate import _flat, _limit
from .._model import _counts
from .._model._counts import Counts
from .._model._recipe import TOLERANCE, Recipe, Style
from .._model._view import Grid, View
from .._picture import _colour
from .._support._progress import Report
from ._orbit_cache import DeviceOrbit, OrbitCache

COARSENESS = 2, 4, 8, 16  # pixels of the view to a side of a coarse picture's pixel
FIRST_SECONDS = 0.08  # that the first picture should take to iterate
SKIP_SECONDS = 0.5  # if the full picture will take less, none is made between the first and that
FIRST_RATE = 200_000  # samples a second, until it has been measured
SUPERSAMPLE, MOST_SAMPLES = 2, 2**23  # of the last picture, which is left out if it would have more
ONE_LAUNCH = 2**18  # samples that are iterated together, since a band of them would leave a GPU idle
SLOW_CHOICE = 0.05  # seconds of choosing a limit, after which a picture is shown meanwhile
SLOW_PAINT = 0.06  # seconds, from which new colours are first shown on a coarser picture


class Frame(NamedTuple):
    """Holds one picture for the page."""

    jpeg: bytes  # it covers the height of the plane that the screen shows, and at least its width
    limit: str  # as text, since it may be past JavaScript's whole numbers
    scale: str  # of its colours, as in Style
    sharp: bool  # it has all the pixels of the screen
    advice: str | None


@dataclass
class Layer:
    """Holds the counts of a view at one resolution."""

    grid: Grid
    tiles: list[Counts] = field(default_factory=list)
    paint_seconds: float = 0.0

    @property
    def size(self) -> int:
        return self.grid.width * self.grid.height


def _coarser(view: View, factor: int) -> View:
    height = math.ceil(view.height / factor)
    return replace(view, width=math.ceil(view.width * height / view.height), height=height)


def _painted(layer: Layer, style: Style, finest: Grid, report: Report) -> Frame:
    """Colours a layer, and encodes it as a JPEG. `finest` is the grid of the view's last layer."""
    grid, started, bands = layer.grid, time.perf_counter(), []
    survey = _counts.survey(grid, layer.tiles)
    recipe = _colour.with_scale(Recipe(grid.view, grid.supersample, style=style), survey)
    locked = replace(recipe, style=replace(recipe.style, lock_scale=True))  # so that it is fitted once
    for band in _colour.coloured(locked, layer.tiles, survey):
        bands.append(band)
        report("Colouring", 0, None)
    final = grid.height == finest.height  # the others are shown only for a moment
    Image.fromarray(np.concatenate(bands)).save(
        file := io.BytesIO(), "JPEG", quality=92 if final else 82, subsampling=0
    )
    layer.paint_seconds = time.perf_counter() - started
    sharp = grid.height >= finest.view.height
    advice = (_limit.advice(survey, grid.limit) or _flat.advice(grid, layer.tiles)) if sharp else None
    return Frame(file.getvalue(), str(grid.limit), recipe.style.scale, sharp, advice)


class Scene:
    """Keeps what has been computed for the view on one page, so that interrupted work carries on from it."""

    def __init__(self) -> None:
        self._cache, self._rate = OrbitCache(), float(FIRST_RATE)
        self._view: View | None = None
        self._style: Style | None = None
        self._finished: list[Layer] = []
        self._begun: Layer | None = None

    def draw(
        self, view: View, style: Style, origin: complex, report: Report, show: Callable[[Frame], None]
    ) -> None:
        """Shows ever sharper pictures. `origin` is the point being zoomed into, in pixels from the centre."""
        if view != self._view:
            self._view, self._finished, self._begun = view, [], None
        finest = Grid(view, SUPERSAMPLE if SUPERSAMPLE**2 * view.width * view.height <= MOST_SAMPLES else 1)

        def paint(layer: Layer) -> None:
            show(_painted(layer, style, finest, report))

        recoloured, self._style = style != self._style, style
        if self._finished:
            best, quick = self._finished[-1], [x for x in self._finished if x.paint_seconds < SLOW_PAINT]
            if recoloured and quick and quick[-1] is not best:
                paint(quick[-1])
            paint(best)
        if begun := self._begun or self.shown(view):
            view = replace(view, limit=begun.grid.limit)
        elif view.julia and view.limit is None:
            view = replace(view, limit=_limit.for_julia(finest, TOLERANCE, report))
        finest = Grid(view, finest.supersample) if view.julia else finest
        table = self._cache.table(finest, origin * finest.supersample, report)
        if view.limit is None:
            view = replace(
                view, limit=self._chosen_limit(table, finest, report, paint) if table else _limit.LEAST
            )
        while layer := self._begun or self._next_layer(view, finest):
            self._begun = layer
            self._fill(layer, table, report)
            self._finished.append(layer)
            self._begun = None
            paint(layer)

    def _chosen_limit(
        self, table: DeviceOrbit, finest: Grid, report: Report, paint: Callable[[Layer], None]
    ) -> int:
        """Chooses the limit. If that is slow, a coarse picture with too low a limit is shown meanwhile."""
        due = time.perf_counter() + SLOW_CHOICE

        def too_low(limit: int) -> None:
            nonlocal due
            if time.perf_counter() >= due:
                due = math.inf
                layer = Layer(Grid(_coarser(replace(finest.view, limit=limit), COARSENESS[-1])))
                self._fill(layer, table, report)
                paint(layer)

        return table.chosen_limit(finest, report, too_low)

    def shown(self, view: View) -> Layer | None:
        """Returns the sharpest finished layer of that view, or None."""
        return self._finished[-1] if self._finished and view == self._view else None

    def _next_layer(self, view: View, finest: Grid) -> Layer | None:
        """Chooses the next resolution from the measured rate, or returns None when the view is finished."""
        full_seconds = view.width * view.height / self._rate
        if not self._finished:
            quick = (factor for factor in COARSENESS if full_seconds / factor**2 < FIRST_SECONDS)
            return Layer(Grid(_coarser(view, next(quick, COARSENESS[-1]))))
        last = self._finished[-1].grid
        if last.height >= view.height:
            return Layer(Grid(view, finest.supersample)) if last.height < finest.height else None
        factor = 1 if full_seconds < SKIP_SECONDS else max(1, round(view.height / last.height) // 2)
        return Layer(Grid(_coarser(view, factor)))

    def _fill(self, layer: Layer, table: DeviceOrbit | None, report: Report) -> None:
        """Iterates the tiles that the layer still lacks."""
        if table and not table.grazes:
            rows = table.rows
        else:
            from .._iterate._direct import render as rows  # which imports all of bigfix
        grid, bands = layer.grid, _counts.bands(layer.grid)
        phase = "Smoothing" if grid.supersample > 1 else "Sharpening" if self._finished else "Iterating"
        finished = before = sum(tile.iterations.size for tile in layer.tiles)

        def done(samples: int) -> None:
            nonlocal finished
            finished += samples
            report(phase, finished, layer.size)

        done(0)
        started = time.perf_counter()
        if layer.size <= ONE_LAUNCH:
            whole = rows(grid, range(grid.height), done)
            layer.tiles = [whole.part(slice(band.start, band.stop)) for band in bands]
        for band in bands[len(layer.tiles) :]:
            layer.tiles.append(rows(grid, band, done))
        self._rate = (layer.size - before) / (time.perf_counter() - started)
