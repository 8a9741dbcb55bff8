"""Defines a zoom film as a job, whose pieces are the coloured strips of its exponential map.

Every point of the plane is coloured once for the whole film, by rules that vary smoothly with depth. So
nothing can flicker, and strips meet without a seam.
"""

import json
import math
from collections.abc import Callable, Container
from dataclasses import dataclass

import numpy as np

from .._formats import _strips
from .._formats._strips import Strip
from .._iterate import _flat, _limit
from .._iterate._perturb import perturber_for
from .._iterate._reference import Reference
from .._model import _counts
from .._model._counts import Counts
from .._model._fit import Fit, Scale
from .._model._recipe import Recipe
from .._picture import _colour
from .._picture._colour import Painter
from .._picture._exponential_map import ExponentialMap
from .._picture._host_colour import HostPainter
from .._support._opencl import Buffer
from .._support._progress import Report
from .._support._types import Bytes, DeepPixels, Done, Floats

PROBE_ROWS, PROBE_COLUMNS, PROBE_STRIPS = 6, 54, 16  # samples of a strip, and strips in one go
TURNS = 0.22  # of the palette in an octave


def survey(recipe: Recipe, exp_map: ExponentialMap, orbit: Reference, report: Report) -> bytes:
    """Iterates a coarse map of the whole zoom, to which the colours are fitted, and returns its planes."""
    grid = exp_map.grid
    perturber, parts = perturber_for(orbit, grid, recipe.tolerance), []
    for first in range(0, exp_map.strips, PROBE_STRIPS):
        last = min(first + PROBE_STRIPS, exp_map.strips)
        depths = (np.arange((last - first) * PROBE_ROWS) + 0.5) / PROBE_ROWS
        parts.append(perturber.counts(exp_map.samples(first, depths, PROBE_COLUMNS), grid.limit))
        report("Surveying", last, exp_map.strips)
    return bytes(_counts.to_bytes(Counts(*map(np.concatenate, zip(*parts, strict=True)))))


def _scale(probe: Counts, density: float) -> Scale:
    """Builds a scale by a count's rank in the whole map, so that the palette cycles alike in every octave."""
    counts = (
        np.sort(probe.iterations[probe.iterations >= 0]) if probe.iterations.max() > 0 else np.ones(1, int)
    )
    per_strip = PROBE_ROWS * PROBE_COLUMNS
    knots = np.unique(np.concatenate([[0], counts[:: per_strip // 3], counts[-1:] + 1]))
    turns = TURNS * np.searchsorted(counts, knots) / per_strip
    doublings = np.arange(1, 63 - int(knots[-1]).bit_length())  # for counts above any in the survey
    knots, turns = np.append(knots, knots[-1] << doublings), np.append(turns, turns[-1] + TURNS * doublings)
    return Scale(knots, (turns * density).astype(np.float32))


def _ending_in(fit: Fit, scale: Scale, density: float) -> Scale:
    """Joins a film's scale to that of a still, which takes over from the still's lowest count."""
    still, earlier = _colour.scale_of(fit, density), scale.knots < fit.least
    later, turns = still.knots >= fit.least, scale.turns[earlier] - np.interp(fit.least, *scale)
    return Scale(
        np.r_[scale.knots[earlier], still.knots[later]], np.r_[turns, still.turns[later]].astype(np.float32)
    )


def _shadows(probe: Counts) -> Floats:
    """Returns the distance at which shadow sets in at each edge of a strip, blurred over a few strips."""
    strips = range(0, len(probe.iterations), PROBE_ROWS)
    levels = np.log([_colour.near_for(probe.part(slice(top, top + PROBE_ROWS)), 1) for top in strips])
    blurred = np.convolve(np.pad(levels, 3, "edge"), np.array([1, 2, 3, 3, 2, 1]) / 12, "valid")
    return np.asarray(np.exp(blurred))


@dataclass(frozen=True)
class Film:
    """Makes the strips of a film, as a Job. With `keeps_counts`, a strip can be coloured again later."""

    recipe: Recipe  # with its limit
    orbit: Reference
    surveyed: bytes
    exp_map: ExponentialMap
    keeps_counts: bool

    @property
    def _probe(self) -> Counts:
        return _counts.from_bytes(self.surveyed, PROBE_COLUMNS)

    def advice(self) -> tuple[str | None, str | None]:
        """Returns any warnings about the last frame: of too low a limit, and of a flat picture."""
        exp_map, probe = self.exp_map, self._probe
        top = exp_map.octaves * PROBE_ROWS
        outer = probe.part(slice(round(top), round(top) + 3 * PROBE_ROWS))
        flat = _flat.advice(exp_map.grid, [probe.part(slice(math.floor(top), None))])
        return _limit.advice(outer, exp_map.grid.limit), flat and f"at the end of the film {flat}"

    def sizes(self) -> list[int]:
        return [self.exp_map.rows * self.exp_map.columns * self.recipe.supersample**2] * self.exp_map.strips

    @property
    def _style_key(self) -> str:
        return json.dumps(self.recipe.style.settings())

    def _painter(self) -> Painter | HostPainter:
        style, probe = self.recipe.style, self._probe
        scale, fit = _scale(probe, style.density), _colour.fit_for(self.recipe, probe)
        scale = _ending_in(fit, scale, style.density) if style.lock_scale and style.scale else scale
        return _colour.painter_for(scale, style, fit[:2], self.exp_map.grid.width)

    def _painting(self, painter: Painter | HostPainter) -> Callable[[int, range, Buffer], DeepPixels]:
        """Returns a function that colours some rows of a strip, from a buffer of their counts."""
        exp_map, shadows = self.exp_map, _shadows(self._probe)

        def paint(index: int, rows: range, counts: Buffer) -> DeepPixels:
            near = np.interp([rows.start, rows.stop], [0, exp_map.rows], shadows[index : index + 2])
            return painter.paint(counts, len(rows), exp_map.columns, self.recipe.supersample, near)

        return paint

    def repainting(self, stored: Callable[[int], Bytes]) -> Callable[[int, int, float], DeepPixels]:
        """Returns the function with which `_frames.cycling_frames` colours a strip anew for each frame.

        The counts of the strips in use stay on the device.
        """
        exp_map, factor = self.exp_map, self.recipe.supersample
        shadows, painter = _shadows(self._probe), self._painter()
        held: dict[int, tuple[int, int, Buffer]] = {}  # for each slot: its strip, the level and the counts

        def subsampled(index: int, step: int) -> Counts:
            planes = map(
                np.concatenate, zip(*_strips.bands(stored(index), exp_map.columns * factor), strict=True)
            )
            pixels = (plane.reshape(exp_map.rows, factor, -1, factor) for plane in planes)
            return Counts(*(plane[step // 2 :: step, :, step // 2 :: step].copy() for plane in pixels))

        def painted(index: int, level: int, offset: float) -> DeepPixels:
            if held.get(slot := index % exp_map.slots, ())[:2] != (index, level):
                held[slot] = index, level, painter.uploaded(subsampled(index, 1 << level))
            painter.turn(offset)
            size = exp_map.rows >> level, exp_map.columns >> level
            return painter.paint(held[slot][2], *size, factor, shadows[index : index + 2])

        return painted

    def start(self, wanted: Container[int] = ()) -> Callable[[int, Done], Strip]:
        exp_map, factor, paint = self.exp_map, self.recipe.supersample, self._painting(self._painter())
        perturber, bands = (
            perturber_for(self.orbit, self.recipe.grid(), self.recipe.tolerance),
            exp_map.bands(factor),
        )

        def strip(index: int, done: Done) -> Strip:
            pixels, kept = [], []
            for rows in bands:
                samples = exp_map.band(index, rows, factor)
                counts = perturber.held_counts(samples, exp_map.grid.limit, done)
                pixels.append(paint(index, rows, counts))
                if self.keeps_counts:
                    kept.append(perturber.fetched(counts, samples))
            return Strip(np.concatenate(pixels), self._style_key, kept)

        return strip

    pack = staticmethod(_strips.pack)

    def pictures(self, stored: Callable[[int], Bytes]) -> Callable[[int], Bytes]:
        """Returns a function that gives a strip's JPEG, coloured anew if it was stored in other colours."""
        exp_map, factor, painter = self.exp_map, self.recipe.supersample, self._painter()
        paint = self._painting(painter)

        def picture(index: int) -> Bytes:
            if jpeg := _strips.picture(piece := stored(index), self._style_key):
                return jpeg
            pairs = zip(exp_map.bands(factor), _strips.bands(piece, exp_map.columns * factor), strict=True)
            return _strips.jpeg(
                np.concatenate([paint(index, rows, painter.uploaded(band)) for rows, band in pairs])
            )

        return picture
