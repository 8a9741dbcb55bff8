"""Solves Z_period(c) = 0 by Newton's method, for the nucleus of a minibrot or of a disc.

Only Z itself is iterated in full precision, by the steppers of a reference orbit. Its derivatives come from
the rounded points, to about 25 bits, and a secant makes up for that.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpc, mpq

from .._model._view import GUARD_BITS
from .._support._progress import Report
from .._support._types import ExactPoint, Floats
from ._auto_stepper import AutoStepper
from ._derivatives import DerivativeTracker
from ._stepper import LOG_RADIUS, OrbitState, log_sizes

NEWTON_STEPS = 40
PHASE = "Newton's method"

low_precision = gmpy2.context(precision=64)


class Nucleus(NamedTuple):
    """The nucleus of a hyperbolic component is its point whose orbit returns exactly to zero."""

    c: mpc
    period: int
    size: mpc  # the size estimate, relative to the whole set
    shape: mpc  # the shape estimate, which is about 0 for a cardioid and about 1 for a disc
    derivative: Floats | None = None  # for another formula, a matrix with the shear of that by c

    def is_cardioid(self) -> bool:
        """Tells whether the component is the cardioid of a minibrot, and not a disc."""
        return bool(abs(self.shape) < abs(self.shape - 1))


class _Period(NamedTuple):
    """Holds Z and its derivatives at the end of one period of an orbit."""

    z: mpc
    dc: mpc  # dZ / dc
    dz: mpc  # dZ / dZ_1
    divisors: list[tuple[int, float]]  # of the period, each with log2 of its own Newton step
    shape: mpc


def log2(value: mpc) -> float:
    """Returns log2 of the magnitude of a number, which may be far outside a double's range."""
    return float(low_precision.log2(low_precision.abs(value)))


def _scaled(log_size: float, factor: complex) -> mpc:
    return low_precision.mul(low_precision.exp2(log_size), mpc(factor))


def _one_period(c: mpc, period: int, stepper: AutoStepper, report: Report) -> _Period | None:
    """Iterates c for one period, or returns None if it escapes: Newton's method would only creep back.

    The shape estimate needs second derivatives. With D and S as in `Derivatives`, each step adds
    w = D S f''(Z) / f'(Z) = D S / Z to `mixed`, which is (d2Z / dc dZ_1) / D, and w S to `pure`, which is
    (d2Z / dc2) / D.
    """
    state, tracker = OrbitState((mpq(c.real), mpq(c.imag)), c.precision[0]), DerivativeTracker()
    taken, mixed, pure, divisors = 0, mpc(0), mpc(0), []
    while taken < period:
        points = stepper.advance(state, min(period - taken, max(256, taken), 2**20), False).points
        sizes, steps = log_sizes(points), np.arange(taken + 1, taken + len(points) + 1)
        if (taken := taken + len(points)) < period and sizes[-1] > LOG_RADIUS:
            return None
        at = tracker.take(points, sizes)
        before, sums = steps < period, at.sums[at.which]
        log_w = at.logs[:-1] + at.log_sums - sizes
        divisors += [
            (int(steps[k]), -float(log_w[k])) for k in np.flatnonzero(before & (period % steps == 0))
        ]
        top = float(log_w[before].max(initial=0))
        angles = at.angles[:-1] + np.angle(sums) - np.arctan2(points["y"], points["x"])
        w = np.exp2(log_w[before] - top) * np.exp(1j * angles[before])
        mixed, pure = mixed + _scaled(top, w.sum()), pure + _scaled(top, w @ sums[before])
        report(PHASE, taken, period)
    dz = _scaled(at.logs[-2], np.exp(1j * at.angles[-2]))
    dc, total = dz * mpc(sums[-1]), mpc(sums[-1])
    shape = -(pure / (2 * total) + mixed) / (dc * dz)
    return _Period(mpc(*state.exact_z), dc, dz, divisors, shape) if dc else None


def solve(
    start: ExactPoint, period: int, bits: int, is_wanted: Callable[[mpc], bool], report: Report
) -> Nucleus | None:
    """Finds a nucleus near `start` with that period or a divisor of it, or returns None.

    The precision begins at `bits`, and rises to what the component's size turns out to need. It gives
    up at a point that is not wanted.
    """
    c, earlier = mpc(*start, precision=bits), None
    for passes in range(1, NEWTON_STEPS + 1):
        with gmpy2.context(precision=bits):
            if not (end := _one_period(mpc(c), period, AutoStepper(passes * period), report)):
                return None
            slope = end.dc
            # That derivative would gain only its own 25 bits in each step. A secant that agrees is better.
            if earlier and earlier[0] != c:
                secant = (end.z - earlier[1]) / (c - earlier[0])
                slope = secant if log2(secant / slope - 1) < -16 else slope
            earlier, move = (c, end.z), end.z / slope
            c -= move
        if not is_wanted(c):
            return None
        # A nucleus whose period divides this one is a root too. If we are heading for one, take its period.
        if shorter := [step for step, distance in end.divisors if distance <= log2(move) + 1]:
            period = shorter[0]
            continue
        size = low_precision.div(1, low_precision.mul(end.dc, end.dz))
        needed = GUARD_BITS + 16 - math.floor(log2(size))
        if log2(move) < log2(size) - 30 and bits >= needed:
            return Nucleus(c, period, size, end.shape)
        bits = max(bits, min(needed + 32, 2 * bits))
    return None
