"""Solves z_period(c) = 0 for the nucleus of a minibrot or a disc."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpc, mpq

from .._model._view import GUARD_BITS
from .._support._progress import Report
from ._auto_stepper import AutoStepper
from ._derivatives import DerivativeTracker
from ._stepper import LOG_RADIUS, OrbitState, log_sizes

NEWTON_STEPS = 40
PHASE = "Newton's method"
LONG = 10**8  # the period times (bits + 1000), from which a lap goes as a reference orbit does

low_precision = gmpy2.context(precision=64)


class Nucleus(NamedTuple):
    c: Any
    period: int
    size: Any  # beside the whole set's
    shape: Callable[[], Any]  # the second derivatives of z_period, scaled to that size

    def is_cardioid(self) -> bool:
        """Whether it is a minibrot's. The shape is about 0 for a cardioid, and about 1 for a disc."""
        return bool(abs(shape := self.shape()) < abs(shape - 1))


class _Lap(NamedTuple):
    """One period of an orbit."""

    z: Any
    dc: Any  # dz / dc
    dz: Any  # dz / dz_1
    divisors: list[tuple[int, float]]  # of the period, each with log2 of its own Newton step
    shape: Callable[[], Any]


def log2(value: Any) -> float:
    return float(low_precision.log2(low_precision.abs(value)))


def _shape(c: Any, period: int) -> Any:
    exact = gmpy2.context(precision=c.precision[0])
    with gmpy2.context(precision=64):
        full, dc, dz, dcdc, dcdz = mpc(0), mpc(1), mpc(1), mpc(0), mpc(0)
        for _ in range(period - 1):
            full = exact.add(exact.square(full), c)
            z = mpc(full)
            dcdc, dcdz = 2 * (z * dcdc + dc * dc), 2 * (z * dcdz + dc * dz)
            dc, dz = 2 * z * dc + 1, 2 * z * dz
        return -(dcdc / (2 * dc) + dcdz / dz) / (dc * dz)


def _short_lap(c: Any, period: int, report: Report) -> _Lap | None:
    """None if it has strayed from the set, from where it would only creep back."""
    z, dc, dz, divisors = c, mpc(1), mpc(1), []
    for step in range(1, period):
        if step % 1024 == 0:
            report(PHASE, step, period)
        if period % step == 0:
            divisors.append((step, log2(z) - log2(dc)))
        twice = z + z
        z, dc, dz = z * z + c, twice * dc + 1, low_precision.mul(dz, twice)
    return _Lap(z, dc, dz, divisors, partial(_shape, c, period)) if log2(z) < 16 and dc else None


def _polar(log_size: float, factor: complex) -> Any:
    return low_precision.mul(low_precision.exp2(log_size), mpc(factor))


def _long_lap(c: Any, period: int, report: Report) -> _Lap | None:
    """The same, but with rough derivatives.

    With D and S as in `Derivatives`, a step adds w = D S / z to `mixed`, which is (d2z / dc dz) / D. It adds
    w S to `pure`, which is (d2z / dc2) / D.
    """
    state, slopes = OrbitState((mpq(c.real), mpq(c.imag)), c.precision[0]), DerivativeTracker()
    taken, mixed, pure, divisors = 0, mpc(0), mpc(0), []
    while taken < period:
        points = AutoStepper(taken).advance(state, min(period - taken, max(256, taken), 2**20), False).points
        sizes = log_sizes(points)
        at, steps = slopes.take(points, sizes), np.arange(taken + 1, taken + len(points) + 1)
        if (taken := taken + len(points)) < period and sizes[-1] > LOG_RADIUS:
            return None
        before, sums = steps < period, at.sums[at.which]
        log_w = at.logs[:-1] + at.log_sums - sizes
        divisors += [
            (int(steps[k]), -float(log_w[k])) for k in np.flatnonzero(before & (period % steps == 0))
        ]
        top = float(log_w[before].max(initial=0))
        angles = at.angles[:-1] + np.angle(sums) - np.arctan2(points["y"], points["x"])
        w = np.exp2(log_w[before] - top) * np.exp(1j * angles[before])
        mixed, pure = mixed + _polar(top, w.sum()), pure + _polar(top, w @ sums[before])
        report(PHASE, taken, period)
    dz = _polar(at.logs[-2], np.exp(1j * at.angles[-2]))
    dc, total = dz * mpc(sums[-1]), mpc(sums[-1])
    shape = -(pure / (2 * total) + mixed) / (dc * dz)
    return _Lap(mpc(*state.exact_z), dc, dz, divisors, lambda: shape) if dc else None


def solve(start: tuple[Any, Any], period: int, bits: int, report: Report) -> Nucleus | None:
    """Raises the precision to what the size turns out to need."""
    c, earlier = mpc(*start, precision=bits), None
    for _ in range(NEWTON_STEPS):
        long = period * (bits + 1000) >= LONG
        with gmpy2.context(precision=bits):
            if not (lap := (_long_lap if long else _short_lap)(mpc(c), period, report)):
                return None
            slope = lap.dc
            # A rough derivative would gain only its own 25 bits in each step. A secant that agrees is better.
            if long and earlier and earlier[0] != c:
                secant = (lap.z - earlier[1]) / (c - earlier[0])
                slope = secant if log2(secant / slope - 1) < -16 else slope
            earlier, move = (c, lap.z), lap.z / slope
            c -= move
        report(PHASE, period, period)
        # A nucleus whose period divides this one is a root too. If we are heading for one, take its period.
        if shorter := [step for step, distance in lap.divisors if distance <= log2(move) + 1]:
            period = shorter[0]
            continue
        size = low_precision.div(1, low_precision.mul(lap.dc, lap.dz))
        needed = GUARD_BITS + 16 - math.floor(log2(size))
        if log2(move) < log2(size) - 30 and bits >= needed:
            return Nucleus(c, period, size, lap.shape)
        bits = max(bits, min(needed + 32, 2 * bits))
    return None
