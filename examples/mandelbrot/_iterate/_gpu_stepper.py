"""Steps a very deep orbit with bigfix, on a GPU.

A loop there gives only its last value, and the reference needs every point. But a point is needed to only 60
bits, and the leading bits of Z decide those for thousands of steps. So a scout goes ahead on the host with
just them, and yields points for as long as they are sure. The device then leaps that far in full precision.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from bigfix._runtime._checks import WrongResults

from .._support import _opencl
from ._stepper import LIMB_BITS, LOG_RADIUS, POINT, SEED, Stepper, Steps, log_sizes, rounded, seed_of

LEAST_BITS = 20_000  # of an orbit that a GPU takes
SCOUT_BITS, SCOUT_STEPS = 2400, 4096
# Each of the scout's steps adds at most 2^7 of its last units, times the gain since, to the error of a point.
PILED_UP = 7 + SCOUT_STEPS.bit_length()
# From these, kernels/leap.cl is faster than a fused loop on tensor cores, or than the host without those.
TRANSFORMED_BITS = 60_000
NARROWER = 2  # halvings of a fused loop's width as the gain grows. Each compiles a kernel.


def _gains(start: float, sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    """log2 of the gain before each of those points, and after the last."""
    # Any size below this takes all gain away, and a far smaller one would only cost the sum its precision.
    logs = start + np.append(0, np.cumsum(np.maximum(sizes, -(2.0**22)) + 1))
    return np.asarray(logs - np.minimum(np.minimum.accumulate(logs), 0))


def _rescaled(parts: list[Any], bits: int, to: int) -> list[Any]:
    return [mpz(part) << to >> bits for part in parts]


class Leaper(Stepper):
    def advance(self, steps: int, taken: int, seeded: bool) -> Steps:
        # The first second or so is left to the host, since the orbit may end before a kernel is compiled.
        if self._bits >= LEAST_BITS and taken * self._limbs**1.5 > 1e8:
            hardware = _opencl.runtime().hardware
            if hardware.gpu if self._bits >= TRANSFORMED_BITS else hardware.tensor_cores:
                with suppress(WrongResults):
                    return self.leap(steps, seeded)
        return super().advance(steps, taken, seeded)

    def _scouted(self, steps: int, seeded: bool) -> Steps:
        """Up to that many points, but none that has escaped or is not sure."""
        scout = Stepper((0, 0), SCOUT_BITS)
        scout._z, scout._c = (_rescaled(parts, self._bits, scout._bits) for parts in (self._z, self._c))
        points, seeds = scout.advance(steps, 2**30, seeded)
        sizes = log_sizes(points)
        errors = _gains(0, sizes)[:-1] + PILED_UP - scout._bits
        sure = (errors < np.minimum(sizes - LIMB_BITS, -2 * LIMB_BITS)) & (sizes < LOG_RADIUS - 1)
        count = int(np.append(sure, False).argmin())
        return Steps(points[:count], seeds[:count])

    def _way(self, gain: float) -> tuple[Callable[..., list[Any]], int]:
        """What leaps, and its shortest fraction that leaves out no more low bits than that."""
        from . import _fused_stepper, _transformed  # which a shallow render need not import

        needed = int(max(self._bits - gain, 2 * LIMB_BITS)) + 1
        if self._bits >= TRANSFORMED_BITS:
            return _transformed.leap, -(-needed // _transformed.BLOCK_BITS) * _transformed.BLOCK_BITS
        widths = (-(-(self._bits + 1 + _fused_stepper.WHOLE_BITS) // (96 << k)) * 96 for k in range(NARROWER + 1))
        return _fused_stepper.leap, min(
            bits - _fused_stepper.WHOLE_BITS for bits in widths if bits - _fused_stepper.WHOLE_BITS >= needed
        )

    def leap(self, steps: int, seeded: bool) -> Steps:
        """The scout's points, and from the device one more, which may be too near zero for the scout."""
        points, seeds = self._scouted(min(steps, SCOUT_STEPS), seeded)
        points, seeds = points[: steps - 1], seeds[: steps - 1]
        gains = _gains(self._log_gain, log_sizes(points))
        leap, fraction = self._way(gains.min())
        z, c = (_rescaled(parts, self._bits, fraction) for parts in (self._z, self._c))
        x, y = leap(z, c, fraction, len(points) + 1)
        last = np.array([rounded(x, y, fraction)], POINT)
        self._z = _rescaled([x, y], fraction, self._bits)
        self._log_gain = float(_gains(gains[-1], log_sizes(last))[-1])
        last_seed = np.array([seed_of(x, y, fraction)] if seeded else [], SEED)
        return Steps(np.concatenate([points, last]), np.concatenate([seeds, last_seed]))
