"""Undoes the shear of a folded set, whose deep views are stretched as its derivative by c is uneven."""

import math
from dataclasses import replace

import numpy as np

from .._model._view import MAX_STRETCH, Grid, View
from .._support._progress import Report
from .._support._types import Floats
from ._limit import LONGEST_ORBIT
from ._orbit import log_reach
from ._orbits import Walk
from ._stepper import LOG_RADIUS


def undoing(view: View, derivative: Floats) -> View:
    """Returns the view with the stretch, up to MAX_STRETCH, that makes this derivative conformal."""
    if not view._formula.mirrors:
        return view
    _, (strong, weak), directions = np.linalg.svd(derivative)
    stretch = float(f"{math.sqrt(strong / max(weak, strong / MAX_STRETCH**2)):.9g}")
    angle = math.degrees(math.atan2(*directions[1, ::-1])) - view.rotate
    return replace(view, stretch=stretch, stretch_angle=round(angle % 180, 9) * (stretch > 1))


def unsheared(view: View, report: Report) -> View:
    """Undoes the shear at the centre, by the derivative where its orbit escapes or parts from the others."""
    if view.julia or not view._formula.mirrors:  # then the derivative is conformal
        return replace(view, stretch=1, stretch_angle=0)
    grid, limit = Grid(view), view.limit or LONGEST_ORBIT
    for chunk in Walk(view._formula, grid.centre, grid.fraction_bits).chunks(limit):
        report("Reference orbit", chunk.before, limit)
        spreads = chunk.logs + chunk.log_sums + log_reach(grid, 1)
        ends = (spreads > chunk.sizes) | (chunk.sizes > LOG_RADIUS) | (chunk.logs < -60)
        if ends.any():
            return undoing(view, chunk.matrix(int(ends.argmax())))
    return undoing(view, chunk.matrix(-1))
