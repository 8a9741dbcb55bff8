"""Chooses the reference point, and computes its orbit.

The reference is the view's centre, unless that orbit runs far longer than its neighbours'. Then a grid of
probes is iterated against what there is of it, and one that has ended takes its place.
"""

import math

import numpy as np

from .._model._view import Grid
from .._support._progress import Report
from ._orbit import REACH, CheckpointStore, Orbit
from ._orbits import FormulaOrbits
from ._perturb import perturber_for
from ._samples import Samples, grid_samples

PROBE_SIDE = 40
RECONSIDER_AT = 2**23, 2**26, 2**28  # lengths of the centre's orbit at which the probes are tried


def probes(grid: Grid) -> Samples:
    """Returns a coarse grid of samples that covers the view."""
    columns, rows = (np.linspace(0, side - 1, min(side, PROBE_SIDE)) for side in (grid.width, grid.height))
    return grid_samples(grid, columns, rows)


def _better_origin(grid: Grid, orbit: Orbit, tolerance: float) -> complex | None:
    """Returns a probe whose orbit has ended by now, if any. The slowest to escape gives the longest BLAs."""
    # Even near a parabolic point, probes leave the orbit at most `steps` times sooner than dZ / dc suggests.
    if orbit.approaches[-1][1] > grid.log_pitch + math.log2(REACH * grid.radius * orbit.steps):
        return None
    samples = probes(grid)
    counts = perturber_for(orbit.reference, grid, tolerance).counts(samples, orbit.steps)
    places = samples.places()
    if counts.iterations.max() > 0:
        return complex(places.flat[counts.iterations.argmax()])
    return complex(places.flat[(abs(places) * counts.interior).argmax()]) if counts.interior.any() else None


def reference_orbit(
    grid: Grid, limit: int, tolerance: float, report: Report, checkpoints: CheckpointStore | None
) -> Orbit | FormulaOrbits:
    """Computes a reference orbit for the grid, until it is complete or has `limit` steps."""
    if not grid.view._is_mandelbrot:
        return FormulaOrbits(grid, limit, report)
    orbit = Orbit(grid, checkpoints=checkpoints)
    for length in (length for length in RECONSIDER_AT if length < limit):
        orbit.extend(length, report)
        if not orbit.complete and (origin := _better_origin(grid, orbit, tolerance)):
            orbit = Orbit(grid, origin, checkpoints=checkpoints)
            break
    orbit.extend(limit, report)
    return orbit
