"""Defines two tiny views with their exact pixels, on which a new build of kernels/pixels.cl is tested.

Drivers do miscompile kernels, and a wrong fractal looks as plausible as a right one.
"""

import math
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpc, mpq

from .._model._counts import Counts
from ._formula import FORMULA
from ._gmp_stepper import GmpStepper
from ._reference import Reference, compressed
from ._stepper import POINT, OrbitState, log_sizes

LOG_EPSILON = -40
COLUMNS, ROWS = np.arange(-3.5, 4) + 0j, np.arange(-1.5, 2) * 1j


class KnownView(NamedTuple):
    """A known view has 8 x 4 pixels, few enough to iterate on the host in full precision."""

    centre: complex
    depth: int  # a pixel is 2**-depth wide
    limit: int

    @property
    def pitch(self) -> mpq:
        return mpq(1, 2**self.depth)

    def reference(self, with_tail: bool) -> Reference:
        """Returns the orbit of the centre. `with_tail` compresses most of it, as a long orbit would be."""
        state, stepper = OrbitState((mpq(self.centre.real), mpq(self.centre.imag)), 240), GmpStepper()
        head = stepper.advance(state, self.limit // 4 if with_tail else self.limit, False)
        points = np.concatenate([np.zeros(1, POINT), head.points])
        if not with_tail:
            return Reference(points)
        steps = stepper.advance(state, self.limit, True)
        tail = compressed(steps, log_sizes(steps.points), 0)
        return Reference(np.concatenate([points, tail.points]), np.concatenate([state.seed_of_c, tail.seeds]))

    def _exact(self, place: complex, radius: float) -> tuple[float, complex] | None:
        """Returns a pixel's smooth count and its distance estimate, or None if it does not escape."""
        with gmpy2.context(precision=self.depth + 64):
            z = c = mpc(self.centre) + mpc(place) * self.pitch
            double, dzdc = complex(z), 2.0**-self.depth + 0j
            for n in range(1, self.limit + 1):
                if (size := abs(double)) > radius:
                    return n + 1 - math.log2(math.log(size, radius)), double / dzdc * math.log(size)
                z, dzdc = FORMULA.step(z, c), FORMULA.step_derivative(double, dzdc, 2.0**-self.depth)
                double = complex(z)
        return None

    def agrees(self, counts: Counts, radius: float) -> bool:
        """Tells whether the kernel's counts and distances are the exact ones, to within 0.01 and 1%."""
        for place, n, away, fraction in zip(
            (COLUMNS + ROWS[:, None]).flat, *(x.flat for x in counts[:3]), strict=True
        ):
            smooth, distance = self._exact(place, radius) or (-1, 0)
            if not (abs(n + fraction - smooth) <= 0.01 and abs(away - distance) <= 0.01 * abs(distance)):
                return False
        return True


# The first has pixels inside the set. The second takes BLA steps, and has offsets that need floatexp.
KNOWN_VIEWS = KnownView(-0.5 + 0.25j, 1, 40), KnownView(1j, 160, 160)
