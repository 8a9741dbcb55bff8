"""Defines some tiny views with their exact pixels, on which a new build of kernels/pixels.cl is tested.

Drivers do miscompile kernels, and a wrong fractal looks as plausible as a right one.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpc, mpq

from .._model._counts import Counts
from .._model._view import Grid, View, decimal_of
from .._support._progress import silent
from ._gmp_stepper import GmpStepper
from ._orbits import FormulaOrbits
from ._reference import Reference, compressed
from ._stepper import POINT, OrbitState, log_sizes
from ._steps import applied

COLUMNS, ROWS = np.arange(-3.5, 4) + 0j, np.arange(-1.5, 2) * 1j
NEARBY = 2.0**-40  # of a pixel
BISECTIONS = 150
JULIA = 0.1, 0.05  # a c for which zero is interior, whatever the formula
DEEP_LIMIT = 60


def _stepped(view: View, n: int, z: mpc, c: mpc) -> mpc:
    phases = view._formula.phases
    return mpc(*applied(phases[n % len(phases)], z.real, z.imag)) + c


def _escape(view: View, point: mpc, limit: int, radius: float) -> tuple[int, mpc] | None:
    """Returns a point's count and its last z, or None. It takes the precision of gmpy2's context."""
    z, c = (point, mpc(*JULIA)) if view.julia else (mpc(0), point)
    for n in range(limit + 1):
        if abs(z) > radius:
            return n, z
        z = _stepped(view, n, z, c)
    return None


class KnownView(NamedTuple):
    """A known view has 8 x 4 pixels, few enough to iterate on the host in full precision."""

    centre: mpc
    depth: int  # a pixel is 2**-depth wide
    limit: int
    fractal: View = View()
    log_epsilon: float = -40  # of a BLA step
    distance_error: float = 0.01  # relative; with mixed terms, a derivative is right only to sqrt(epsilon)

    @property
    def pitch(self) -> mpq:
        return mpq(1, 2**self.depth)

    def reference(self, with_tail: bool) -> Reference:
        """Returns the orbit of the centre. `with_tail` compresses most of it, as a long orbit would be."""
        if not self.fractal._is_mandelbrot:
            re, im = (decimal_of(mpq(part), self.depth + 30) for part in (self.centre.real, self.centre.imag))
            view = replace(self.fractal, re=re, im=im, zoom=2**self.depth, width=8, height=4, stretch=1)
            return FormulaOrbits(
                Grid(replace(view, julia=view.julia and JULIA)), self.limit, silent
            ).reference
        state, stepper = OrbitState((mpq(self.centre.real), mpq(self.centre.imag)), 240), GmpStepper()
        head = stepper.advance(state, self.limit // 4 if with_tail else self.limit, False)
        points = np.concatenate([np.zeros(1, POINT), head.points])
        if not with_tail:
            return Reference(points)
        steps = stepper.advance(state, self.limit, True)
        tail = compressed(steps, log_sizes(steps.points), 0)
        return Reference(np.concatenate([points, tail.points]), np.concatenate([state.seed_of_c, tail.seeds]))

    def exact(self, place: complex, radius: float) -> tuple[float, complex] | None:
        """Returns a pixel's smooth count and its distance estimate, or None if it does not escape.

        The estimate is 1 over the gradient of log log |z|, which comes from two points close by.
        """
        with gmpy2.context(precision=self.depth + 128):
            points = (self.centre + (mpc(place) + move) * self.pitch for move in (0, NEARBY, NEARBY * 1j))
            ends = [end for point in points if (end := _escape(self.fractal, point, self.limit, radius))]
            if len(ends) < 3:
                return None
            level, right, down = (gmpy2.log(gmpy2.log(abs(z))) for _, z in ends)
            gradient, count = complex(right - level, down - level) / NEARBY, ends[0][0]
        degrees = self.fractal._formula.degrees
        fraction = 1 - (float(level) - math.log(math.log(radius))) / math.log(
            degrees[(count - 1) % len(degrees)]
        )
        return count + fraction, 1 / gradient.conjugate()

    def agrees(self, counts: Counts, radius: float) -> bool:
        """Tells whether the kernel's counts and distances are the exact ones, to within 0.01 and about 1%.

        A pixel of another formula is passed over if it lies so near the set that rounding could change them.
        """
        for place, n, away, fraction in zip(
            (COLUMNS + ROWS[:, None]).flat, *(x.flat for x in counts[:3]), strict=True
        ):
            smooth, distance = self.exact(place, radius) or (-1, 0)
            if 0 < abs(distance) < 2**-20 and not self.fractal._is_mandelbrot:
                continue
            if not (
                abs(n + fraction - smooth) <= 0.01
                and abs(away - distance) <= self.distance_error * abs(distance)
            ):
                return False
        return True


def known_views(view: View, mixed: bool) -> list[KnownView]:
    """Returns a view with pixels inside the set, and one so deep that it takes BLA steps.

    That of the Mandelbrot set has offsets that need floatexp. For another formula, bisection finds a point
    that only just escapes, and it has one view as large as its distance from the set, and one far smaller.
    """
    if view._is_mandelbrot:
        # The first needs the mixed terms. The second has no valid BLA, so its pixels look for nearer points.
        cusp = (
            KnownView(mpc(0.25 + 2**-13), 20, 320, view, -20, 0.03),
            KnownView(mpc(0.25 + 7 * 2**-18), 24, 700, view, -90),
        )
        return [KnownView(mpc(-0.5, 0.25), 1, 40), KnownView(mpc(0, 1), 160, 160), *cusp * mixed]
    with gmpy2.context(precision=BISECTIONS + 64):
        inside, outside = mpc(0), mpc(-1.7, 1.9)
        for _ in range(BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (
                (inside, middle) if _escape(view, middle, DEEP_LIMIT // 2, 25) else (middle, outside)
            )
    found = KnownView(outside, BISECTIONS, DEEP_LIMIT, view).exact(0, 25)
    depth = BISECTIONS + 3 - round(math.log2(abs(found[1]))) if found else 1
    deep = (KnownView(outside, max(depth, 1) + more, DEEP_LIMIT, view, -20) for more in (0, 28))
    return [KnownView(mpc(-0.53, 0.29), 1, 12, view), *deep]
