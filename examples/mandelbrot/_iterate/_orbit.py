"""The reference orbit, and where it may end."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model._parsing import MAX_ITERATIONS
from .._model._view import ESCAPE_RADIUS, Grid
from .._support._progress import Report, silent
from ._stepper import POINT, Stepper

MAX_STEPS = 2**26
REACH = 16  # view radii; the orbit ends when a point this near to the centre would have come back to zero


def log_attraction(limit: int) -> float:
    """A point counts as interior once log2 |dz_n / dz_1| is below this.

    The derivative of an escaping point dips lowest where it squeezes past a parabolic point, and one that
    needs n steps to escape dips to about 1 / n^2. So what is a thousand times below 1 / limit^2 does not
    escape within the limit.
    """
    return -10 - 2 * math.log2(limit)


def log_sizes(points: NDArray[Any]) -> NDArray[np.float64]:
    """log2 |Z|, with a very small number for zero."""
    norm = points["x"] ** 2 + points["y"] ** 2
    return np.where(norm > 0, np.log2(np.maximum(norm, 1e-300)) / 2 + points["exponent"], -(2.0**28))


class Orbit:
    """The orbit Z of a grid's centre, computed as far as it is needed.

    A pixel that reaches the end adds the last Z to its offset and starts the orbit again. That rounds Z to a
    double, which does no harm where Z has escaped, where the centre has proved to be interior, or where
    moving c by a few view radii would move Z by its own size. Near a minibrot, that is after one period.
    """

    def __init__(self, grid: Grid, reach: float = REACH) -> None:
        self._stepper = Stepper(grid.centre, grid.fraction_bits)
        self._log_reach = grid.log_pitch + math.log2(grid.radius * reach)
        self._chunks: list[NDArray[Any]] = [np.zeros(1, POINT)]
        self._log_slope = self._least_log_slope = 0.0  # of dZ_n / dZ_1
        self.steps = 0
        self.complete = False
        # Each step at which a zero of Z_n(c) seems nearer to the centre than before, with log2 of how near.
        self.approaches: list[tuple[int, float]] = []

    def extend(self, limit: int, report: Report = silent) -> None:
        while not self.complete and self.steps < limit:
            if self.steps >= MAX_STEPS:
                raise ValueError(
                    f"this location needs a reference orbit of more than {MAX_STEPS:,} steps, which is the "
                    "limit; lower --iterations to that, or use --method direct"
                )
            wanted = min(limit - self.steps, MAX_STEPS - self.steps, max(256, self.steps // 4))
            self._take(self._stepper.advance(wanted, self.steps))
            report("Reference orbit", self.steps, self.steps if self.complete else min(limit, MAX_STEPS))

    def _take(self, points: NDArray[Any]) -> None:
        sizes = log_sizes(points)
        after = self._log_slope + np.cumsum(sizes + 1)
        slopes = np.concatenate([[self._log_slope], after[:-1]])
        # dZ_n / dc is the sum of dZ_n / dZ_k over k. Its largest term stands for it here.
        least = np.minimum(np.minimum.accumulate(slopes), self._least_log_slope)
        nearness = sizes - (slopes - least)
        ends = (nearness < self._log_reach) | (after < log_attraction(MAX_ITERATIONS) - 8)
        ends |= sizes > math.log2(ESCAPE_RADIUS)
        self.complete = bool(ends.any())
        count = int(ends.argmax()) + 1 if self.complete else len(points)
        best = self.approaches[-1][1] if self.approaches else math.inf
        records = np.minimum.accumulate(np.concatenate([[best], nearness[:count]]))
        closer = np.flatnonzero(np.diff(records) < 0)[-64:]
        self.approaches += [(self.steps + 1 + int(step), float(nearness[step])) for step in closer]
        self._chunks.append(points[:count])
        self._log_slope, self._least_log_slope = float(after[-1]), float(least[-1])
        self.steps += count

    @property
    def points(self) -> NDArray[Any]:
        """Z_0 to Z_steps."""
        if len(self._chunks) > 1:
            self._chunks = [np.concatenate(self._chunks)]
        return self._chunks[0]
