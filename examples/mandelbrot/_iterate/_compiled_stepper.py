"""Steps a reference orbit with kernels/orbit.cl, a compiled loop on the CPU's OpenCL device.

Up to a few thousand bits, a step in Python is mostly the interpreter's overhead, which this avoids.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from gmpy2 import mpq, mpz

from bigfix._runtime._device import Runtime

from .._model._view import ESCAPE_RADIUS
from .._support import _opencl
from ._gmp_stepper import GmpStepper
from ._stepper import LIMB_BITS, POINT, SEED, OrbitState, Stepper, Steps, balanced_digits

MAX_LIMBS = 126  # the products of 60-bit limbs that the kernel's 128-bit column sums can hold


class CompiledStepper(Stepper):
    """Runs the loop as one work-item, for at most MAX_LIMBS limbs. `portable` does without __int128."""

    def __init__(self, device: Runtime, portable: bool = False) -> None:
        self._device, self._portable = device, portable

    def advance(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        macros = {"LIMB_BITS": LIMB_BITS, "MAX_LIMBS": MAX_LIMBS, "ESCAPE_RADIUS": ESCAPE_RADIUS}
        kernel = _opencl.kernels(self._device, "orbit.cl", **macros, PORTABLE=self._portable)["step_orbit"]
        _opencl.self_test([kernel], lambda: agrees_with_gmp(partial(self._launch, kernel, seeded=True), 600))
        most = 400_000_000 // (state.limbs**2 + 1000)  # about a quarter of a second
        return self._launch(kernel, state, min(steps, most), seeded)

    def _launch(self, kernel: _opencl.Kernel, state: OrbitState, steps: int, seeded: bool) -> Steps:
        device = self._device
        limbs = [[*balanced_digits(part, state.limbs, LIMB_BITS), 0] for part in state.z + state.c]
        numbers = device.upload(np.array(limbs, np.int64), "an orbit")
        points, written = (device.allocate(size, "an orbit") for size in (steps * POINT.itemsize, 4))
        gain = device.upload(np.array([state.log_gain], np.float64), "an orbit")
        seeds = device.allocate(steps * SEED.itemsize, "an orbit") if seeded else None
        kernel(1, state.limbs, steps, numbers, gain, points, seeds, written, group=1)
        state.log_gain = device.download(gain, 1, np.float64).item()
        state.z = [
            sum(mpz(limb) << LIMB_BITS * place for place, limb in enumerate(part[-2::-1]))
            for part in device.download(numbers, (2, state.limbs + 1), np.int64).tolist()
        ]
        count = device.download(written, 1, np.int32).item()
        return Steps(
            device.download(points, count, POINT),
            device.download(seeds, count, SEED) if seeds else np.empty(0, SEED),
        )


def agrees_with_gmp(advance: Callable[[OrbitState, int], Steps], bits: int) -> bool:
    """Tests a kernel on a point beside i, which escapes after some 80 steps with a gain near 2^100."""
    ours, host = (OrbitState((mpq(1, 3 << 100), 1 + mpq(1, 7 << 100)), bits) for _ in range(2))
    found = advance(ours, 200)
    both = found, GmpStepper().advance(host, 200, bool(len(found.seeds)))
    if len(both[0].points) != len(both[1].points):
        return False
    points = ((x.points["x"] + 1j * x.points["y"]) * 2.0 ** x.points["exponent"] for x in both)
    seeds = (np.array([x.seeds["x"][:-4], x.seeds["y"][:-4]], object) @ [1 << LIMB_BITS, 1] for x in both)
    last = max(abs(a - b) for a, b in zip(ours.exact_z, host.exact_z, strict=True))
    return bool(
        np.allclose(next(points), next(points), 1e-14, 0)
        and np.ptp([*seeds], 0).max(initial=0) < 256
        and last * 2 ** (bits - 150) < 1
    )
