"""Chooses the point whose orbit is the reference: the centre, unless that takes far longer than others."""

import math

import numpy as np

from .._model._view import Grid
from .._support._progress import Report
from ._orbit import REACH, CheckpointStore, Orbit
from ._perturb import Perturber, Samples, grid_samples

PROBE_SIDE = 40
RECONSIDER_AT = 2**23, 2**26, 2**28  # lengths of the centre's orbit


def probes(grid: Grid) -> Samples:
    """A few points all over the view."""
    columns, rows = (np.linspace(0, side - 1, min(side, PROBE_SIDE)) for side in (grid.width, grid.height))
    return grid_samples(grid, columns, rows)


def _better_origin(grid: Grid, orbit: Orbit, tolerance: float) -> complex | None:
    """A probe whose orbit has ended by now. The slowest to escape has the most jumps to offer."""
    # Even where they squeeze past a parabolic point, others leave at most `steps` times sooner than it seems.
    if orbit.approaches[-1][1] > grid.log_pitch + math.log2(REACH * grid.radius * orbit.steps):
        return None
    samples = probes(grid)
    counts = Perturber(orbit.reference, grid, tolerance).counts(samples, orbit.steps)
    places = samples.places()
    if counts.iterations.max() > 0:
        return complex(places.flat[counts.iterations.argmax()])
    return complex(places.flat[(abs(places) * counts.interior).argmax()]) if counts.interior.any() else None


def reference_orbit(
    grid: Grid, limit: int, tolerance: float, report: Report, checkpoints: CheckpointStore | None
) -> Orbit:
    """An orbit that is complete, or as long as the limit."""
    orbit = Orbit(grid, checkpoints=checkpoints)
    for length in (length for length in RECONSIDER_AT if length < limit):
        orbit.extend(length, report)
        if not orbit.complete and (origin := _better_origin(grid, orbit, tolerance)):
            orbit = Orbit(grid, origin, checkpoints=checkpoints)
            break
    orbit.extend(limit, report)
    return orbit
