"""Defines one image as a job, whose pieces are tiles that are iterated by perturbation or directly."""

import math
from collections.abc import Callable, Container
from dataclasses import dataclass

from .._iterate import _choice, _limit
from .._iterate._orbit import CheckpointStore
from .._iterate._perturb import perturber_for
from .._iterate._reference import Reference
from .._iterate._samples import band_samples
from .._iterate._stepper import log_sizes
from .._model import _counts
from .._model._counts import Counts
from .._model._recipe import Recipe
from .._model._view import ESCAPE_RADIUS, FAR, Grid
from .._support._progress import Report
from .._support._types import Done


def grazes(orbit: Reference, grid: Grid) -> bool:
    """Tells whether the orbit comes too near the escape circle for doubles to tell a pixel's side of it."""
    radius = grid.view._escape.inner_radius
    near = (
        orbit.points if radius < ESCAPE_RADIUS or orbit.orbits else orbit.points[-2:]
    )  # an orbit ends at that radius
    return bool((abs(log_sizes(near) - math.log2(radius)) < 2.0**-24).any())


def reference(
    recipe: Recipe, report: Report, checkpoints: CheckpointStore | None = None
) -> tuple[Recipe, Reference | None]:
    """Returns the recipe with a limit, and its reference orbit, or None if it is to be iterated directly."""
    grid, limit, direct = recipe.grid(), recipe.view.limit, recipe.method == "direct"
    if max(map(abs, grid.centre)) > FAR or (limit and direct):
        return recipe.with_limit(limit or _limit.LEAST), None
    if grid.view.julia and not limit:
        limit = _limit.for_julia(grid, recipe.tolerance, report)
    orbit = _choice.reference_orbit(
        grid, limit or _limit.LONGEST_ORBIT, recipe.tolerance, report, checkpoints
    )
    limit = limit or _limit.choose(grid, orbit, recipe.tolerance, report)
    return recipe.with_limit(limit), None if direct else orbit.reference


@dataclass(frozen=True)
class Still:
    """Makes the tiles of one image, as a Job."""

    recipe: Recipe  # with its limit
    orbit: Reference | None

    @property
    def grid(self) -> Grid:
        return self.recipe.grid()

    def sizes(self) -> list[int]:
        grid = self.grid
        return [len(rows) * grid.width for rows in _counts.bands(grid)]

    def start(self, wanted: Container[int] = ()) -> Callable[[int, Done], Counts]:
        grid = self.grid
        bands = _counts.bands(grid)
        if self.orbit is None or grazes(self.orbit, grid):
            from .._iterate import _direct  # which imports all of bigfix

            return lambda index, done: _direct.render(grid, bands[index], done)
        perturber = perturber_for(self.orbit, grid, self.recipe.tolerance)
        at_once = perturber.at_once // (len(bands[0]) * grid.width)
        ahead: dict[int, Counts] = {}

        def tile(index: int, done: Done) -> Counts:
            if index not in ahead:
                end = index + 1
                while end in wanted and end < index + at_once:
                    end += 1
                group = bands[index:end]
                top = group[0].start
                counts = perturber.counts(band_samples(grid, range(top, group[-1].stop)), grid.limit, done)
                ahead.update(
                    (k, counts.part(slice(rows.start - top, rows.stop - top)))
                    for k, rows in enumerate(group, index)
                )
            return ahead.pop(index)

        return tile

    pack = staticmethod(_counts.to_bytes)
