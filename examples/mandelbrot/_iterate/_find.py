"""Finds a minibrot in a view.

The steps at which a point's orbit comes closer to zero than before are candidate periods. Newton's method
turns each into a nucleus, and the shape estimate tells cardioids from discs. The search starts at the centre,
and then tries other points of the view.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpc, mpfr, mpq

from .._model._counts import Counts
from .._model._recipe import TOLERANCE
from .._model._view import FAR, GUARD_BITS, Grid, View
from .._support._progress import Report, silent
from . import _limit, _nuclei, _shear
from ._choice import probes, reference_orbit
from ._newton import Nucleus, log2, low_precision, solve
from ._orbit import SHORT_ORBIT, Orbit, log_reach
from ._perturb import perturber_for
from ._reference import HEAD
from ._samples import Samples

MAX_PERIOD = 2**26
WHOLE_SET = 2  # the zoom up to which the whole set counts as a minibrot
ENOUGH = 5000  # the sum of the periods of the minibrots among which the largest is taken
EDGE_STARTS = 40  # probes beside the edge of the set, which are tried after STARTS
CANDIDATES = 6  # periods that are tried from one starting point
FAR_OFF = 1  # log2 of view radii, beyond which a period leads to the same nucleus from every start
ECHO = 0.25  # in log2 of a distance; see `_echoes`
MARGIN = 0.5  # view radii around the view, to which Newton's method may stray
LONG_PERIOD = 20_000  # from which the search looks for a node of the pattern, in place of further STARTS
NODE_DROP = 2  # log2 of how much nearer a point at a node is to its nucleus than to the one before
PERIODS = 1000  # the iteration limit for a minibrot's picture, in periods
FILL = 0.7  # scales a minibrot's zoom; 1 would show it as zoom 1 shows the whole set
# Where the search starts, in half widths and half heights from the centre, for as long as it finds nothing.
STARTS = [(0, 0), *((x * r, y * r) for r in (0.3, 0.7) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y)]


class Minibrot(NamedTuple):
    """Describes a small copy of the set, as `find` returns it.

    Attributes
    ----------
    view : View
        A view that is centred on its nucleus, with a zoom and a limit that show it whole. If `find` went only
        part of the way, the zoom is lower and the limit is None. Its stretch undoes the shear of a folded
        set.
    period : int
        The number of steps after which the orbit of its nucleus returns to zero.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> view, period = mb.find(mb.View("-1.75", 0, zoom=50))
    >>> period, view.limit
    (3, 3000)
    """

    view: View
    period: int


def _peak(samples: Samples, counts: Counts) -> complex:
    """Returns the probe whose count stands out most from the slope around it."""
    levels = np.pad(counts.iterations.astype(float), 2, constant_values=np.inf)  # which rules out the border
    around = np.lib.stride_tricks.sliding_window_view(levels, (5, 5)).mean(axis=(2, 3))
    return complex(samples.places().flat[(counts.iterations - around).argmax()])


class _Search:
    """Holds one search for a minibrot. Its starting points are in pixels from the view's centre."""

    def __init__(self, view: View, report: Report) -> None:
        self.grid, self.report = Grid(view), report
        self.most = min(view.limit or MAX_PERIOD, MAX_PERIOD)
        self._tried: set[int] = set()

    def _periods(self, start: complex, reach: float) -> list[tuple[int, float]]:
        """Returns a point's candidate periods, each with log2 of its nucleus's distance in view radii."""
        grid, unit = self.grid, log_reach(self.grid, 1)
        approaches = (
            self._approaches(start, reach)
            if grid.view._is_mandelbrot
            else _nuclei.approaches(
                grid.view._formula,
                grid.point(start),
                grid.fraction_bits,
                self.most,
                log_reach(grid, reach),
                self.report,
            )
        )
        found = [(0, math.inf), *((step, near - unit) for step, near in approaches)]
        kept = [now for before, now in pairwise(found[:-1]) if now[1] < before[1] - 0.5] + found[1:][-1:]
        return [now for now in kept if not any(self._echoes(now, other) for other in kept)]

    def _echoes(self, candidate: tuple[int, float], other: tuple[int, float]) -> bool:
        """Tells whether a candidate is only the nucleus of a shorter period again.

        Each further period makes that seem nearer by the degree, and Newton's method would creep toward it.
        """
        multiple, rest = divmod(candidate[0], other[0])
        nearer = (multiple - 1) * math.log2(self.grid.view._formula.degrees[0])
        return multiple > 1 and not rest and abs(other[1] - nearer - candidate[1]) < ECHO

    def _approaches(self, start: complex, reach: float) -> list[tuple[int, float]]:
        orbit = Orbit(self.grid, start, reach)
        orbit.extend(self.most, self.report)
        # Near a parabolic point the late approaches are spurious, and Newton's method would be slow to fail.
        most = (
            max(SHORT_ORBIT, 2 * orbit.closest)
            if orbit.near_parabolic and orbit.steps <= HEAD
            else orbit.steps
        )
        return [approach for approach in orbit.approaches if approach[0] <= most]

    def _solved(self, start: complex, periods: Iterable[tuple[int, float]]) -> Iterator[Nucleus]:
        view, point, bits = self.grid.view, self.grid.point(start), self.grid.fraction_bits + GUARD_BITS
        solver = solve if view._is_mandelbrot else partial(_nuclei.solve, view._formula)
        for period, log_distance in periods:
            if log_distance > FAR_OFF and period in self._tried:
                continue
            self._tried.add(period)
            # A nucleus that seemed to be in view is not worth following far out of it.
            is_wanted = partial(self._in_view, margin=MARGIN) if log_distance < 0 else lambda c: True
            nucleus = solver(point, period, bits, is_wanted, self.report)
            if nucleus and (nucleus.period > len(view._formula.phases) or Decimal(view.zoom) <= WHOLE_SET):
                yield nucleus

    def _offset(self, c: mpc) -> mpc:
        with gmpy2.context(precision=c.precision[0]):
            return c - mpc(*self.grid.centre)

    def _in_view(self, c: mpc, margin: float = 0) -> bool:
        """Tells whether a point is in the view, or within `margin` view radii of it."""
        offset = complex(low_precision.div(self._offset(c), self.grid.pitch))
        outside = abs(np.linalg.solve(self.grid.axes, [offset.real, offset.imag])) - margin * self.grid.radius
        return bool(outside[0] <= self.grid.width / 2 and outside[1] <= self.grid.height / 2)

    def _minibrots(self, nuclei: Iterable[Nucleus]) -> Iterator[Nucleus]:
        return (nucleus for nucleus in nuclei if nucleus.is_cardioid())

    def _from_the_edge(self, starts: Iterable[complex]) -> Iterator[Nucleus]:
        """Yields nuclei near each start, lowest periods first, and looks past the discs in view."""
        for start in starts:
            near = [step for step in self._periods(start, 0.01 / self.grid.radius) if step[1] < 1]
            yield from self._solved(start, near[:CANDIDATES] + near[CANDIDATES:][-2:])

    def _at_a_node(self, starts: Iterable[complex]) -> Iterator[Nucleus]:
        """Yields the nucleus of each start that is far nearer to one than to those of the periods before."""
        for start in starts:
            periods = pairwise(self._periods(start, 0.01 / self.grid.radius))
            drops = ((before[1] - now[1], now) for before, now in periods if now[1] < 0)
            drop, period = max(drops, default=(0, (0, 0)))
            yield from self._solved(start, [period] if drop > NODE_DROP else [])

    def _surrounds(self, nucleus: Nucleus) -> bool:
        """Tells whether the view's centre is in or on that nucleus's minibrot, which is 2 sizes long."""
        return log2(self._offset(nucleus.c)) < log2(nucleus.size) + 1.5

    def _on_its_edge(self, periods: list[tuple[int, float]]) -> Nucleus | None:
        """Returns the minibrot on whose edge the view lies, if the periods in view are past all search.

        Those are multiples of its own.
        """
        if not periods or periods[-1][0] < MAX_PERIOD // 2 or periods[-1][1] < 0:
            return None
        divisors = [each for each in periods[:-1] if periods[-1][0] % each[0] == 0]
        return next(filter(self._surrounds, self._minibrots(self._solved(0j, divisors))), None)

    def minibrot(self) -> Nucleus | None:
        """Returns the nucleus of a minibrot in the view, or of the one that the view lies inside, or None."""
        grid, outside = self.grid, list[Nucleus]()
        for x, y in takewhile(lambda _: max(self._tried, default=0) < LONG_PERIOD, STARTS):
            start = complex(x * grid.width / 2, y * grid.height / 2)
            periods = self._periods(start, 1)
            if not start and (around := self._on_its_edge(periods)):
                return around
            for nucleus in self._solved(start, periods[::-1][:CANDIDATES]):
                if not self._in_view(nucleus.c):
                    outside.append(nucleus)
                elif nucleus.is_cardioid():
                    return nucleus
        orbit = reference_orbit(grid, _limit.LONGEST_ORBIT, TOLERANCE, self.report, None)
        limit, samples = _limit.choose(grid, orbit, TOLERANCE, self.report), probes(grid)
        self.most = min(limit, self.most)
        counts = perturber_for(orbit.reference, grid, TOLERANCE).counts(samples, limit)
        if counts.interior.all():  # the view is inside a minibrot
            inner_first = sorted(filter(self._surrounds, outside), key=lambda n: log2(n.size))
            return next(self._minibrots(inner_first), None)
        if max(self._tried, default=0) >= LONG_PERIOD:
            nodes = self._at_a_node([0j, _peak(samples, counts)])
            if at_a_node := next(self._minibrots(n for n in nodes if self._in_view(n.c)), None):
                return at_a_node
        places = samples.places()[counts.iterations > 0]
        distances = abs(counts.distance[counts.iterations > 0])
        # The probes that are nearest to the set and to the centre. Far ones would only lead out of the view.
        order = np.argsort(distances + abs(places) / 20, kind="stable")
        starts = places[order][distances[order] < grid.radius][:EDGE_STARTS].tolist()
        found = []
        for nucleus in self._minibrots(n for n in self._from_the_edge([0j, *starts]) if self._in_view(n.c)):
            found.append(nucleus)
            if sum(each.period for each in found) > ENOUGH:
                break
        return max(found, key=lambda each: log2(each.size), default=None)


def _decimal(value: mpfr, places: int) -> Decimal:
    return Decimal(f"{round(mpq(value) * gmpy2.mpz(10) ** places)!s}e-{places}")


def find(view: View, report: Report = silent, depth: float = 1.0) -> Minibrot:
    """Returns a minibrot in the view. `depth` is the share of the way to zoom, in the zoom's logarithm."""
    if not 0 <= depth <= 1:
        raise ValueError("depth must be between 0 and 1")
    if view.julia:
        raise ValueError("a Julia set has no minibrots; search the set of all c instead")
    search = _Search(view, report)
    if max(map(abs, search.grid.centre)) >= FAR or not (nucleus := search.minibrot()):
        raise ValueError("found no minibrot in this view; move it to the edge of the set, or raise its limit")
    zoom = Decimal(f"{low_precision.div(mpfr(FILL), low_precision.abs(nucleus.size)):.3e}")
    places = max(0, zoom.adjusted()) + 12 + 3 * view._formula.mirrors
    re, im = _decimal(nucleus.c.real, places), _decimal(nucleus.c.imag, places)
    limit: int | None = _limit.rounded_up(PERIODS * nucleus.period)
    if depth < 1:
        whole, part = divmod(float(Decimal(view.zoom).log10()) * (1 - depth) + float(zoom.log10()) * depth, 1)
        zoom, limit = Decimal(f"{10**part:.3f}e{whole:.0f}"), None
        re, im = (_decimal(each, max(places, int(whole) + 12)) for each in (nucleus.c.real, nucleus.c.imag))
    view = view if nucleus.derivative is None else _shear.undoing(view, nucleus.derivative)
    return Minibrot(replace(view, re=re or 0, im=im or 0, zoom=zoom, limit=limit), nucleus.period)
