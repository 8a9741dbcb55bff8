"""Chooses an iteration limit by iterating a few probes, and warns when a given limit looks too low."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .._model._counts import Counts
from .._model._view import Grid
from .._support._progress import Report
from ._choice import probes
from ._orbit import Orbit
from ._orbits import FormulaOrbits
from ._perturb import perturber_for

LEAST = 1000
LONGEST_ORBIT = 2**24  # steps of the reference orbit that are computed in search of a limit
MOST_ORBITS = 1024  # the highest limit that is tried, in lengths of the orbit
UNSETTLED = 0.002  # the share of pixels that the chosen limit may leave undecided
NOTICED = 0.01  # and the share at which a limit looks too low


def _open_share(counts: Counts) -> float:
    """Returns the share of the samples that have neither escaped nor proved to be interior."""
    return float(np.mean((counts.iterations < 0) & ~counts.interior))


def rounded_up(number: int) -> int:
    """Rounds a number up to two significant digits."""
    unit: int = 10 ** max(0, len(str(number)) - 2)
    return -(-number // unit) * unit


def choose(grid: Grid, orbit: Orbit | FormulaOrbits, tolerance: float, report: Report) -> int:
    """Returns an iteration limit that suits the grid, whose reference orbit is `orbit`."""
    if not orbit.complete:  # every pixel is still following it
        return LONGEST_ORBIT
    perturber = perturber_for(orbit.reference, grid, tolerance)
    return probed(grid, partial(perturber.counts, probes(grid)), orbit.steps, orbit.near_parabolic, report)


def for_julia(grid: Grid, tolerance: float, report: Report) -> int:
    """Returns a limit for a Julia set, whose orbits may never be complete, and so grow with the limit."""

    def counts_at(limit: int) -> Counts:
        reference = FormulaOrbits(grid, limit, report).reference
        return perturber_for(reference, grid, tolerance).counts(probes(grid), limit)

    return probed(grid, counts_at, 0, False, report)


def probed(
    grid: Grid, counts_at: Callable[[int], Counts], steps: int, near_parabolic: bool, report: Report
) -> int:
    """Raises a limit until nearly all probes have escaped or proved interior, and returns one for the view.

    `counts_at` iterates the probes up to a limit. `steps` and `near_parabolic` describe the reference orbit.
    """
    # Other points may end long before an orbit that passes near a parabolic point.
    limit = LEAST if near_parabolic else max(LEAST, 4 * steps)
    most, before = MOST_ORBITS * max(LEAST, steps), 1.0
    while (share := _open_share(counts := counts_at(limit))) > UNSETTLED and limit < most:
        # Near a parabolic point the last probes take very long to prove interior, and none of them escapes.
        if share < before / 2 and counts.interior.mean() > 0.5 and counts.iterations.max() <= limit // 4:
            break
        # Other formulas have regions of chaos, which neither escape nor prove to be interior.
        if not grid.view._is_mandelbrot and before - share < NOTICED and share < 1:
            break
        report("Choosing a limit", limit, most)
        limit, before = 4 * limit, share
    report("Choosing a limit", most, most)
    if (slow := np.quantile(counts.iterations, 1 - UNSETTLED)) < 0:
        return rounded_up(limit)
    return rounded_up(max(LEAST, math.ceil(3 * slow)))  # a margin for slower pixels between the probes


def advice(survey: Counts, limit: int) -> str | None:
    """Returns a warning if the limit looks too low for the samples in `survey`, or else None.

    It assumes that about as many samples would escape after the limit as did in the second half of the way
    there.
    """
    unsettled, escaped = _open_share(survey), survey.iterations[survey.iterations >= 0]
    late = (
        np.sum(escaped >= (escaped.min() + limit) / 2) / survey.iterations.size
        if len(escaped)
        else unsettled > 0.5
    )
    if min(unsettled, late) < NOTICED and not (unsettled > 0.5 and late > NOTICED / 10):
        return None
    return f"the iteration limit of {limit:,} looks too low: {unsettled:.0%} of the pixels reached it"
