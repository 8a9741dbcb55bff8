"""Solves Z_period(c) = 0 for any formula but the Mandelbrot set's, as _newton.py does for that one.

The derivative by c is a real linear map, whose unevenness shears the minibrot. Broyden's updates make up for
its having only about 25 bits.
"""

import math
from collections.abc import Callable

import gmpy2
import numpy as np
from gmpy2 import mpc, mpq

from .._model._formulas import Formula
from .._model._view import GUARD_BITS
from .._support._progress import Report
from .._support._types import ExactPoint, Floats
from ._newton import NEWTON_STEPS, PHASE, Nucleus, log2, low_precision
from ._orbits import Chunk, Walk


def approaches(
    formula: Formula, c: ExactPoint, bits: int, limit: int, log_reach: float, report: Report
) -> list[tuple[int, float]]:
    """Returns the like of `Orbit.approaches`, at whole rounds of the phases, up to one within reach."""
    found, best, phases = [], math.inf, len(formula.phases)
    for chunk in Walk(formula, c, bits).chunks(limit):
        first = -chunk.before % phases
        records = np.minimum.accumulate(np.append(best, chunk.log_distances[first::phases]))
        for k in np.flatnonzero(np.diff(records) < 0):
            found.append((chunk.before + first + phases * int(k), best := float(records[k + 1])))
            if best < log_reach:
                return found
        report("Reference orbit", chunk.before, limit)
        if chunk.logs[-1] < -bits:  # it is interior
            break
    return found


def _log_sizes(chunk: Chunk, degree: int) -> Floats:
    """Returns the size estimate of a component whose period ends at each point."""
    areas = abs(abs(chunk.sums[0]) ** 2 - abs(chunk.sums[1]) ** 2)
    return np.asarray(-chunk.logs * degree / (degree - 1) - np.log2(np.maximum(areas, 1e-300)) / 2)


def _inverse(chunk: Chunk) -> tuple[mpc, mpc]:
    """Returns the inverse of the derivative by c at the last point, as w -> h[0] w + h[1] conj(w)."""
    (a, b), turn = chunk.sums[:, -1], np.exp(-1j * chunk.angles[-1])
    pair = (
        (a.conjugate() * turn, -b * turn.conjugate())
        if chunk.flips[-1] > 0
        else (-b * turn, (a * turn).conjugate())
    )
    scale = low_precision.exp2(-chunk.logs[-1]) / (abs(a) ** 2 - abs(b) ** 2)
    return scale * mpc(pair[0]), scale * mpc(pair[1])


def solve(
    formula: Formula,
    start: ExactPoint,
    period: int,
    bits: int,
    is_wanted: Callable[[mpc], bool],
    report: Report,
) -> Nucleus | None:
    """Finds a nucleus near `start` with that period or a divisor of it, or returns None."""
    c, earlier, degree = mpc(*start, precision=bits), None, formula.degrees[0]
    for done in range(2 * NEWTON_STEPS):
        walk, divisors = (
            Walk(formula, (mpq(c.real), mpq(c.imag)), bits, taken=done * period),
            list[tuple[int, float, float]](),
        )
        for chunk in walk.chunks(period):
            steps, sizes = chunk.before + np.arange(len(chunk.sizes)), _log_sizes(chunk, degree)
            wanted = (period % steps == 0) & (steps % len(formula.phases) == 0) & (steps < period)
            divisors += zip(steps[wanted].tolist(), chunk.log_distances[wanted], sizes[wanted], strict=True)
            report(PHASE, walk.steps, period)
        with gmpy2.context(precision=bits):
            z, h = mpc(*walk.state.exact_z), _inverse(chunk)
            if walk.steps < period or not gmpy2.is_finite(h[0] + h[1]):
                return None
            if earlier and (change := z - earlier[1]) != 0:
                miss = c - earlier[0] - earlier[2][0] * change - earlier[2][1] * change.conjugate()
                if log2(miss) < log2(c - earlier[0]) - 16:
                    h = earlier[2][0] + miss / (2 * change), earlier[2][1] + miss / (2 * change.conjugate())
            earlier, move = (c, z, h), h[0] * z + h[1] * z.conjugate()
            c -= move
        if not is_wanted(c):
            return None
        if shorter := [step for step, distance, _ in divisors if distance <= log2(move) + 1]:
            period, earlier = shorter[0], None
            continue
        needed = GUARD_BITS + 32 - math.floor(size := sizes[-1])
        if log2(move) < size - 40 and bits >= needed:
            # A disc of m times its parent's period lies near that, and is over 1 / m^3 of its size.
            is_disc = any(
                near < own + 1.6 and size > own - 3 * math.log2(period / step) for step, near, own in divisors
            )
            return Nucleus(c, period, mpc(low_precision.exp2(size)), mpc(is_disc), chunk.matrix(-1))
        if (wider := min(needed + 32, 2 * bits)) > bits:
            bits, earlier = wider, None
    return None
