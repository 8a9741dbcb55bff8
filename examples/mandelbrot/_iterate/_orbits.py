"""Computes the reference orbits of any formula but the Mandelbrot set's.

A pixel is rebased to an orbit that starts from zero in the pixel's own phase, so there is one for each phase.
The pixels of a Julia set start on one more, that of the view's centre. Each ends as _orbit.py describes.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._model._formulas import Formula
from .._model._parsing import MAX_ITERATIONS
from .._model._view import Grid, View
from .._support._progress import Report
from .._support._types import Complexes, ExactPoint, Floats, Records
from ._formula_steppers import ZERO, FormulaState, advance
from ._orbit import SHORT_ORBIT, USUAL_TERMS, log_interior_threshold, log_reach
from ._reference import Orbits, Reference
from ._stepper import LOG_RADIUS, POINT, log_sizes
from ._steps import slopes

MAX_STEPS = 2**26  # of one orbit, since none is compressed
NO_INTERIOR = 2.0**29  # a margin that no derivative falls by
LEAST_LOG = -(2.0**20)  # stands for log2 of zero among derivatives, and leaves their sums accurate


def interior_dips(view: View) -> int:
    """Returns how often the interior derivative must fall below its threshold, starting anew each time.

    The threshold holds for an orbit from zero to zero in the same phase. In a hybrid or a Julia set, the
    first falls may be single passes near zero in the other phases.
    """
    phases = len(view._formula.phases)
    return phases + 1 if view.julia or phases > 1 else 1


class Chunk(NamedTuple):
    """Holds consecutive points Z_n of an orbit from n = 1 on, with D = dZ_n / dZ_1 and dZ_n / dc = D S.

    S is the real linear map u -> sums[0] u + sums[1] conj(u).
    """

    before: int  # the number of earlier points, Z_0 among them
    points: Records
    folds: Records  # as in Orbits, of the steps that lead to the points
    sizes: Floats  # log2 |Z|
    logs: Floats  # log2 |D|
    angles: Floats
    flips: Floats  # -1 where D multiplies the conjugate, and else 1
    sums: Complexes
    largest: Floats  # log2 of the largest term of S so far

    @property
    def log_distances(self) -> Floats:
        """Bounds log2 of the move of c that would take each point to zero, in S's weakest direction."""
        weakest = abs(abs(self.sums[0]) - abs(self.sums[1]))
        return np.asarray(self.sizes - self.logs - np.log2(np.maximum(weakest, 1e-300)))

    @property
    def log_sums(self) -> Floats:
        """Returns log2 |S| in its strongest direction."""
        return np.asarray(np.log2(abs(self.sums).sum(axis=0) + 1e-300))

    def matrix(self, k: int) -> Floats:
        """Returns S at point k as a real matrix."""
        columns = np.array([self.sums[0, k] + self.sums[1, k], 1j * (self.sums[0, k] - self.sums[1, k])])
        return np.array([columns.real, columns.imag])


class Walk:
    """Iterates one point, with its derivatives. `taken` counts the steps of the same job's earlier walks."""

    def __init__(
        self,
        formula: Formula,
        c: ExactPoint,
        bits: int,
        phase: int = 0,
        start: ExactPoint = ZERO,
        taken: int = 0,
    ) -> None:
        self._formula, self._phase, self._taken, self.steps = formula, phase, taken, 0
        self.state = FormulaState(formula, c, bits, phase, start)

    def chunks(self, limit: int) -> Iterator[Chunk]:
        """Yields the points up to Z_limit, or up to one that has escaped."""
        last, log, angle, flip, least, total = self.state.first, 0.0, 0.0, 1.0, 0.0, np.zeros((2, 1), complex)
        while (before := self.steps) < limit and not (before and self.state.escaped):
            points, folds = advance(
                self.state, min(limit - before, max(256, before // 4)), self._taken + before
            )
            self.steps += len(points)
            sizes = log_sizes(both := np.concatenate([last, points]))
            phases = (self._phase + before + np.arange(len(points))) % len(self._formula.phases)
            each = slopes(self._formula, phases, both[:-1], sizes[:-1], folds)
            if not before:
                each.logs[0] = each.angles[0] = each.flips[0] = 0
            # A step that flips reverses the angle so far.
            flips = np.asarray(flip * np.cumprod(np.where(each.flips, -1.0, 1.0)))
            angles = flips * (
                flip * angle + np.cumsum(flips * np.remainder(each.angles + np.pi, 2 * np.pi) - flips * np.pi)
            )
            logs = log + np.cumsum(np.maximum(each.logs, LEAST_LOG))
            terms = np.exp2(np.minimum(-logs, 500) - 1j / math.log(2) * flips * angles)
            sums = total + np.cumsum(terms * np.array([flips > 0, flips < 0]), axis=1)
            largest = -np.minimum(np.minimum.accumulate(logs), least)
            yield Chunk(before + 1, points, folds, sizes[1:], logs, angles, flips, sums, largest)
            last, log, angle, flip = points[-1:], logs[-1], angles[-1] % (2 * np.pi), flips[-1]
            least, total = -largest[-1], sums[:, -1:]


class _Finished(NamedTuple):
    points: Records
    folds: Records
    log_end: float  # the least `log_reach` of a view for which it may end there
    log_gain: float | None  # if it is interior, log2 of its largest derivative
    excess: float  # log2 of S over its largest term, at most


class FormulaOrbits:
    """Holds the orbits for a grid, each of which is complete or has `limit` steps."""

    def __init__(self, grid: Grid, limit: int, report: Report) -> None:
        self._grid, self._limit, self._report = grid, limit, report
        formula, julia, bits = grid.view._formula, grid.view._julia, grid.fraction_bits
        orbits: list[_Finished] = []

        def finish(phase: int, start: ExactPoint, is_centre: bool) -> None:
            taken = sum(len(orbit.points) for orbit in orbits)
            orbits.append(
                self._finished(Walk(formula, julia or grid.centre, bits, phase, start, taken), is_centre)
            )

        for phase in range(len(formula.phases)):
            finish(phase, ZERO, is_centre=not julia)
        gains = [orbit.log_gain for orbit in orbits if orbit.log_gain is not None]
        # A Julia set's pixels are found to be interior only near an attracting orbit from zero. One that
        # passes just outside the basin of that makes its derivative dip by up to the orbit's own gain, times
        # the degree.
        margin = 0 if not julia else max(formula.degrees) * max(gains) if gains else NO_INTERIOR
        if julia:
            finish(0, grid.centre, is_centre=True)
        self.log_end = max(orbit.log_end for orbit in orbits)
        self.complete = self.log_end < math.inf
        self.steps = max(len(orbit.points) - 1 for orbit in orbits)
        factor = max(1.0, 2 ** max(orbit.excess for orbit in orbits) / USUAL_TERMS)
        self.near_parabolic = factor > 1
        lasts = np.cumsum([len(orbit.points) for orbit in orbits]) - 1
        points, folds = (
            np.concatenate(arrays) for arrays in zip(*(orbit[:2] for orbit in orbits), strict=True)
        )
        self.reference = Reference(points, parabolic_factor=factor, orbits=Orbits(lasts, folds, margin))

    def _log_distances(self, chunk: Chunk, walk: Walk, is_centre: bool) -> Floats:
        """Returns log2 of the size of view whose pixels would differ from each point by its own size.

        A Julia set's pixels come to an orbit from zero with any offset, down to the last bit of the
        precision.
        """
        view = self._grid.view
        if not view.julia:
            return chunk.log_distances
        gain = self._grid.fraction_bits + log_reach(self._grid)  # takes the last bit to the view's size
        if is_centre:
            degree = view._formula.degrees[0]
            gain = min(gain, -math.log2(degree) - (degree - 1) * log_sizes(walk.state.first)[0])
        return np.asarray(chunk.sizes - chunk.logs + gain)

    def _finished(self, walk: Walk, is_centre: bool) -> _Finished:
        points, folds, log_end, excess, peak = [walk.state.first], [], math.inf, 0.0, 0.0
        dips, level, reach = interior_dips(self._grid.view), 0.0, log_reach(self._grid)
        fall = log_interior_threshold(MAX_ITERATIONS) - 8
        for chunk in walk.chunks(min(self._limit, MAX_STEPS + 1)):
            distances = self._log_distances(chunk, walk, is_centre)
            ends, at = (distances < reach) | (chunk.sizes > LOG_RADIUS), 0
            while dips and (below := np.flatnonzero(chunk.logs[at:] < level + fall)).size:
                level, dips = chunk.logs[at := at + below[0]], dips - 1
                ends[at] |= not dips
            count = int(ends.argmax()) + 1 if ends.any() else len(ends)
            points.append(chunk.points[:count])
            folds.append(chunk.folds[:count])
            peak, start = max(peak, chunk.logs[:count].max()), max(0, SHORT_ORBIT - chunk.before)
            excess = max(excess, (chunk.log_sums - chunk.largest)[start:count].max(initial=0))
            self._report("Reference orbit", walk.steps, walk.steps if ends.any() else self._limit)
            if ends.any():
                log_end = distances[count - 1] if is_centre and distances[count - 1] < reach else -math.inf
                break
        if walk.steps > MAX_STEPS:
            raise ValueError(
                f"this location needs a reference orbit of more than {MAX_STEPS:,} steps, which is the "
                "limit for its formula; lower --iterations to that, or use --method direct"
            )
        folds.append(np.zeros((1, folds[0].shape[1]), POINT))
        return _Finished(
            np.concatenate(points), np.concatenate(folds), log_end, None if dips else peak, excess
        )
