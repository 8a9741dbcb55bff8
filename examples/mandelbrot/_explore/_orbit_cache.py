"""Keeps a reference orbit and its BLA table for as long as they are right for the explorer's next view.

They are right for a view while three things hold, each of which a fresh render has by construction:

- The orbit has at least the view's precision.
- No pixel is further from the orbit's point, in pixels, than the table's error bound allows for.
- The orbit ends harmlessly for a view of this size (see Orbit), or not before the iteration limit.
"""

import math
from collections.abc import Callable

import numpy as np

from .._iterate import _choice, _limit
from .._iterate._orbit import Orbit, log_reach
from .._iterate._perturb import perturber_for
from .._iterate._reference import Reference
from .._iterate._samples import Samples, grid_samples
from .._jobs._still import grazes
from .._model._counts import Counts
from .._model._recipe import TOLERANCE
from .._model._view import FAR, Grid
from .._support._progress import Report
from .._support._types import Done, ExactPoint

SPARE_BITS = 24  # an orbit serves views up to this many doublings deeper than its first, or shallower
SPAN = 4  # a table serves pixels up to this many view radii from its orbit's point
SHORT = _choice.RECONSIDER_AT[0]  # steps. A longer orbit is chosen and ended as `render` does it.


class _PreciserGrid(Grid):
    """Has the points of an ordinary grid, but asks for SPARE_BITS more precision."""

    @property
    def fraction_bits(self) -> int:
        return super().fraction_bits + SPARE_BITS


def _offset(grid: Grid, point: ExactPoint) -> complex:
    """Returns a point's offset from the centre in samples, as right + down * 1j, or infinity if it is far
    off.
    """
    parts = [(part - centre) / grid.pitch for part, centre in zip(point, grid.centre, strict=True)]
    if max(map(abs, parts)) > 2**64:
        return complex(math.inf)
    return complex(*np.linalg.solve(grid.axes, [float(part) for part in parts]))


def _spread(grid: Grid, point: ExactPoint) -> float:
    """Returns how many pixels a relative error of 1 in an offset from that point can move a pixel by."""
    return (abs(_offset(grid, point)) * grid.elongation + grid.radius) * grid.elongation


class CachedOrbit:
    """Holds the orbit of one point, and extends it as deeper views need more of it."""

    def __init__(self, grid: Grid, origin: complex) -> None:
        self._deeper = _PreciserGrid(grid.view, grid.supersample)
        self._orbit = Orbit(self._deeper, origin, 2.0**-SPARE_BITS, often=True)
        self.point = grid.point(origin)

    def suits(self, grid: Grid) -> bool:
        """Tells whether the orbit is near enough to the grid, and precise enough but not wastefully so."""
        spare = self._deeper.fraction_bits - grid.fraction_bits
        if grid.view._fractal() != self._deeper.view._fractal():
            return False
        return 0 <= spare <= 2 * SPARE_BITS and _spread(grid, self.point) <= SPAN * _spread(grid, grid.centre)

    def table(self, grid: Grid, limit: int, report: Report) -> "DeviceOrbit | None":
        """Extends the orbit for the grid, and uploads it. Returns None where it will not do."""
        orbit, reach = self._orbit, log_reach(grid)
        if not grid.view._is_mandelbrot:
            return None

        def may_end() -> list[tuple[int, float]]:
            return [(step, log_distance) for step, log_distance in orbit.approaches if log_distance < reach]

        # The last stretch mostly goes well past what this view needs, and so serves deeper ones too.
        while not (orbit.complete or may_end() or orbit.steps >= min(limit, SHORT)):
            stretch = min(orbit.steps + max(256, orbit.steps // 4), SHORT)
            orbit.extend(stretch, lambda phase, steps, _: report(f"{phase}, step {steps:,}", steps, None))
        reference, ends = orbit.reference, may_end()
        needed = ends[0][0] if ends else orbit.steps
        if orbit.complete and orbit.log_end < reach:
            return DeviceOrbit(reference, self.point, grid, orbit.log_end, needed)
        if ends:
            step, log_distance = ends[-1]
            cut = reference._replace(points=reference.points[: step + 1])
            return DeviceOrbit(cut, self.point, grid, log_distance, needed)
        unfinished = not orbit.complete and orbit.steps >= limit
        return DeviceOrbit(reference, self.point, grid, math.inf, needed) if unfinished else None


class DeviceOrbit:
    """Holds an orbit and its BLA table on the device. `log_end` is as in Orbit, or infinite if it goes on."""

    def __init__(
        self, reference: Reference, point: ExactPoint, grid: Grid, log_end: float, needed: int
    ) -> None:
        self.grazes, self._escape = grazes(reference, grid), grid.view._escape
        self._perturber = perturber_for(reference._replace(origin=0j), grid, TOLERANCE / SPAN)
        self._point, self._log_end, self._steps = point, log_end, reference.steps
        self._needed, self._near_parabolic = needed, reference.parabolic_factor > 1
        self._most_spread = SPAN * _spread(grid, grid.centre)

    def serves(self, grid: Grid, limit: int) -> bool:
        """Tells whether the table is right for the grid and the limit, given that its orbit is precise
        enough.
        """
        long_enough = self._log_end < log_reach(grid) or self._steps >= limit
        alike = grid.view._escape == self._escape
        return alike and long_enough and _spread(grid, self._point) <= self._most_spread

    def _counts(self, grid: Grid, samples: Samples, limit: int, done: Done) -> Counts:
        moved = samples._replace(shifts=samples.shifts - _offset(grid, self._point))
        return self._perturber.counts(moved, limit, done)

    def rows(self, grid: Grid, rows: range, done: Done) -> Counts:
        return self._counts(grid, grid_samples(grid, range(grid.width), rows), grid.limit, done)

    def chosen_limit(
        self, grid: Grid, report: Report, too_low: Callable[[int], None] = lambda limit: None
    ) -> int:
        """Chooses an iteration limit as `render` does.

        `too_low` is called with each limit on the way at which some probes escape, so that a picture can be
        shown meanwhile.
        """
        if self._log_end >= log_reach(grid):  # every pixel is still following the orbit
            return _limit.LONGEST_ORBIT
        last = 0

        def tick(*_: object) -> None:
            report("Choosing a limit", 0, None)

        def counts_at(limit: int) -> Counts:
            nonlocal last
            if last:
                too_low(last)
            counts = self._counts(grid, _choice.probes(grid), limit, tick)
            last = limit if counts.iterations.max() > 0 else 0
            return counts

        return _limit.probed(grid, counts_at, self._needed, self._near_parabolic, tick)


class OrbitCache:
    """Keeps the orbit and the BLA table of the latest view."""

    def __init__(self) -> None:
        self._orbit: CachedOrbit | None = None
        self._table: DeviceOrbit | None = None

    def table(self, grid: Grid, origin: complex, report: Report) -> DeviceOrbit | None:
        """Returns the table for that grid and for coarser ones, or None if the view is too far out to
        perturb.

        A new orbit starts at `origin`, in samples from the centre. The best is the point being zoomed into.
        """
        if max(map(abs, grid.centre)) > FAR:
            return None
        limit = grid.view.limit or _limit.LONGEST_ORBIT
        if not (self._orbit and self._orbit.suits(grid)):
            near = max(map(abs, grid.point(origin))) < 2
            self._orbit, self._table = CachedOrbit(grid, origin if near else 0j), None
        if not (self._table and self._table.serves(grid, limit)):
            self._table = None  # which frees the device's memory for the next
            self._table = self._orbit.table(grid, limit, report) or self._as_render(grid, limit, report)
        return self._table

    def _as_render(self, grid: Grid, limit: int, report: Report) -> DeviceOrbit:
        """Computes an orbit as `render` does, which may choose another reference point than the centre."""
        orbit = _choice.reference_orbit(
            _PreciserGrid(grid.view, grid.supersample), limit, TOLERANCE, report, None
        )
        self._orbit = CachedOrbit(
            grid, 0j
        )  # it has this orbit's precision, and so can say how long that serves
        reference, log_end = orbit.reference, orbit.log_end if orbit.complete else math.inf
        return DeviceOrbit(reference, grid.point(reference.origin), grid, log_end, orbit.steps)
