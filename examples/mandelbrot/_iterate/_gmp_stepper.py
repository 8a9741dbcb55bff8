"""Steps a reference orbit in Python, on GMP's integers.

It needs no device and no compiler, so it starts every orbit, and takes over if another stepper fails.
"""

import math

import numpy as np

from ._formula import FORMULA
from ._stepper import LIMB_BITS, LOG_RADIUS, POINT, SEED, OrbitState, Stepper, Steps, seed_of


class GmpStepper(Stepper):
    """Takes each step with gmpy2, at the lowest precision that the gain allows."""

    def advance(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        # A quick command spends much of its time in this loop. So it looks up no names outside itself, and
        # has `min`, `max`, `point_of` and the formula's `log_derivative` written out.
        step, log2, fewest, log_radius = FORMULA.step_fixed, math.log2, 2 * LIMB_BITS, LOG_RADIUS
        (x, y), (cx, cy), gain, points, seeds = state.z, state.c, state.log_gain, [], []
        full = bits = state.bits
        for _ in range(min(steps, 1 + int(2e7 / (state.limbs**1.5 + 500)))):  # about a quarter of a second
            kept, doubled = full - int(gain), bits + bits
            bits = fewest if kept < fewest else kept if kept < doubled else doubled - 1
            spare = full - bits
            x, y = step(x, y, cx >> spare, cy >> spare, doubled - bits)
            cut = (abs(x) | abs(y)).bit_length() - 64
            cut = 0 if cut < 0 else cut
            a, b, exponent = float(x >> cut), float(y >> cut), cut - bits
            points.append((a, b, exponent, 0.0))
            if seeded:
                seeds.append(seed_of(x, y, bits))
            log_size = log2(a * a + b * b or 1.0) * 0.5 + exponent
            gain = gain + 1.0 + log_size
            gain = 0.0 if gain < 0.0 else gain
            if log_size > log_radius:
                break
        state.z, state.log_gain = [x << full - bits, y << full - bits], gain
        return Steps(np.array(points, POINT), np.array(seeds, SEED))
