"""Holds what the two steppers of a GPU reference orbit share: the low-precision lookahead.

A loop on the GPU returns only its last value, while perturbation needs every point. But it needs each to only
60 bits, and the leading bits of Z decide those for thousands of steps. So the CPU looks ahead with just the
leading bits, and supplies the points for as long as their error bound allows. The GPU then takes the same
steps in full precision, to give the state from which the next lookahead starts.
"""

from abc import abstractmethod

import numpy as np
from gmpy2 import mpq, mpz

from .._support._types import Floats
from ._formula import FORMULA
from ._stepper import (
    LIMB_BITS,
    LOG_RADIUS,
    POINT,
    SEED,
    OrbitState,
    Stepper,
    Steps,
    log_sizes,
    point_of,
    seed_of,
)

LOOKAHEAD_BITS, LOOKAHEAD_STEPS = 2400, 4096
# Each step of the lookahead adds at most 2^7 ulp to the error of a later point, times the gain between them.
LOG_ERROR_ULPS = 7 + LOOKAHEAD_STEPS.bit_length()


def _log_gains(start: float, sizes: Floats) -> Floats:
    """Returns log2 of the gain (see OrbitState) before each point and after the last, from their log2 |Z|."""
    # Any size below this takes all gain away, and a far smaller one would only cost the sum its precision.
    logs = start + np.append(0, np.cumsum(FORMULA.log_derivative(np.maximum(sizes, -(2.0**22)))))
    return np.asarray(logs - np.minimum(np.minimum.accumulate(logs), 0))


def _rescaled(parts: list[mpz], bits: int, to: int) -> list[mpz]:
    return [mpz(part) << to >> bits for part in parts]


class GpuStepper(Stepper):
    """Takes the points from the stepper `lookahead`, and the full-precision state from a subclass's loop."""

    def __init__(self, lookahead: Stepper) -> None:
        self._lookahead = lookahead

    @abstractmethod
    def fraction_bits(self, needed: int, full: int) -> int:
        """Rounds `needed` bits of fraction up to what `iterate` takes, for an orbit that has `full` bits."""

    @abstractmethod
    def iterate(self, z: list[mpz], c: list[mpz], fraction: int, steps: int) -> list[mpz]:
        """Returns the two parts of z after `steps` steps. All parts have `fraction` bits of fraction."""

    def _look_ahead(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        """Returns up to `steps` points, and stops before one that is near escape or not accurate enough."""
        short = OrbitState((mpq(0), mpq(0)), LOOKAHEAD_BITS)
        short.z, short.c = (_rescaled(parts, state.bits, short.bits) for parts in (state.z, state.c))
        points, seeds = self._lookahead.advance(short, steps, seeded)
        sizes = log_sizes(points)
        errors = _log_gains(0, sizes)[:-1] + LOG_ERROR_ULPS - short.bits
        accurate = (errors < np.minimum(sizes - LIMB_BITS, -2 * LIMB_BITS)) & (sizes < LOG_RADIUS - 1)
        count = int(np.append(accurate, False).argmin())
        return Steps(points[:count], seeds[:count])

    def advance(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        """Returns the lookahead's points, and from the GPU one more, which may be very near zero."""
        points, seeds = self._look_ahead(state, min(steps, LOOKAHEAD_STEPS), seeded)
        points, seeds = points[: steps - 1], seeds[: steps - 1]
        gains = _log_gains(state.log_gain, log_sizes(points))
        fraction = self.fraction_bits(int(max(state.bits - gains.min(), 2 * LIMB_BITS)) + 1, state.bits)
        z, c = (_rescaled(parts, state.bits, fraction) for parts in (state.z, state.c))
        x, y = self.iterate(z, c, fraction, len(points) + 1)
        last = np.array([point_of(x, y, fraction)], POINT)
        state.z = _rescaled([x, y], fraction, state.bits)
        state.log_gain = float(_log_gains(gains[-1], log_sizes(last))[-1])
        last_seed = np.array([seed_of(x, y, fraction)] if seeded else [], SEED)
        return Steps(np.concatenate([points, last]), np.concatenate([seeds, last_seed]))
