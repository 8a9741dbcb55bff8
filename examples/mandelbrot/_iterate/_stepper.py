"""Iterates one point in full precision, and rounds each step to doubles with an exponent of their own."""

import math
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq, mpz
from numpy.typing import NDArray

from bigfix._runtime._checks import WrongResults
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel

from .._model._view import ESCAPE_RADIUS
from .._support import _opencl

# (x + y i) * 2**exponent. The kernels have the same layout, and use the last field.
POINT = np.dtype([("x", "<f8"), ("y", "<f8"), ("exponent", "<i4"), ("unused", "<f4")])
SEED = np.dtype([("x", "<i8", 2), ("y", "<i8", 2), ("run", "<i8")])  # see kernels/sums.cl
LIMB_BITS = 60
MAX_LIMBS = 126  # what a column of kernels/orbit.cl can hold
LOG_RADIUS = math.log2(ESCAPE_RADIUS)


class Steps(NamedTuple):
    points: NDArray[Any]
    seeds: NDArray[Any]  # one for each point, or none


def log_sizes(points: NDArray[Any]) -> NDArray[np.float64]:
    """log2 |Z|, with a very small number for zero."""
    norm = points["x"] ** 2 + points["y"] ** 2
    return np.where(norm > 0, np.log2(np.maximum(norm, 1e-300)) / 2 + points["exponent"], -(2.0**28))


def rounded(x: Any, y: Any, bits: int) -> tuple[float, float, int, float]:
    """The POINT of a number with that many bits of fraction."""
    cut = max(x.bit_length(), y.bit_length(), 64) - 64
    return float(x >> cut), float(y >> cut), cut - bits, 0


def seed_of(x: Any, y: Any, bits: int) -> tuple[Any, ...]:
    """Of a point with that many bits of fraction."""
    half = 1 << LIMB_BITS - 1
    limbs = [divmod(int(part >> bits - 2 * LIMB_BITS) + half, 2 * half) for part in (x, y)]
    return *((high if abs(high) < 2**63 else 0, low - half) for high, low in limbs), 0


@cache
def _cpu() -> Runtime | None:
    try:
        device = _opencl.runtime("cpu")
    except RuntimeError:  # a machine may have a GPU's driver and no other that works
        return None
    return device if device.hardware.doubles else None


class Stepper:
    """z -> z^2 + c from zero, in fixed point. Both ways of stepping stop after a point that has escaped.

    The gain is the largest of the derivatives dZ_n / dZ_k, and about dZ_n / dc. A rounding error in Z_n
    does as much harm as one in c that is smaller by the gain. So each step leaves out log2 of the gain of its
    lowest bits, and an orbit needs all of its precision only at the start and after it passes close to zero.
    """

    def __init__(self, centre: tuple[Any, Any], fraction_bits: int) -> None:
        self._limbs = max(3, 1 - (-fraction_bits // LIMB_BITS))
        self._bits = (self._limbs - 1) * LIMB_BITS
        self._c = [mpz(round(part * (mpz(1) << self._bits))) for part in centre]
        self._z = [mpz(0), mpz(0)]
        self._log_gain = 0.0

    @property
    def z(self) -> tuple[Any, Any]:
        """The last point, as rationals."""
        x, y = (mpq(part, mpz(1) << self._bits) for part in self._z)
        return x, y

    @property
    def seed_of_c(self) -> NDArray[Any]:
        return np.array([seed_of(self._c[0], self._c[1], self._bits)], SEED)

    @property
    def state(self) -> list[Any]:
        """All that changes, as JSON takes it."""
        return [*map(hex, self._z), self._log_gain]

    @state.setter
    def state(self, state: list[Any]) -> None:
        self._z, self._log_gain = [mpz(part, 16) for part in state[:2]], state[2]

    def advance(self, steps: int, taken: int, seeded: bool) -> Steps:
        """At most `steps` more points after `taken`: no more than about a quarter of a second's worth."""
        products = self._limbs**2
        # An orbit that ends soon is not worth opening a device and building a kernel for.
        if self._limbs <= MAX_LIMBS and taken * (products + 2000) > 30_000_000 and (device := _cpu()):
            with suppress(WrongResults):
                return self.compiled(min(steps, 400_000_000 // (products + 1000)), device, seeded)
        return self.interpreted(min(steps, 1 + int(2e7 / (self._limbs**1.5 + 500))), seeded)

    def interpreted(self, steps: int, seeded: bool) -> Steps:
        """A quick command spends much time here, so this does without `min`, `max` and `rounded`."""
        (x, y), (cx, cy), gain, points, seeds = self._z, self._c, self._log_gain, [], []
        full = bits = self._bits
        for _ in range(steps):
            kept = full - int(gain)
            kept = 2 * LIMB_BITS if kept < 2 * LIMB_BITS else kept if kept < 2 * bits else 2 * bits - 1
            extra, spare, bits = 2 * bits - kept, full - kept, kept
            x, y = ((x + y) * (x - y) >> extra) + (cx >> spare), (x * y >> extra - 1) + (cy >> spare)
            cut = (abs(x) | abs(y)).bit_length() - 64
            cut = 0 if cut < 0 else cut
            a, b = float(x >> cut), float(y >> cut)
            points.append((a, b, cut - bits, 0))
            if seeded:
                seeds.append(seed_of(x, y, bits))
            log_size = math.log2(a * a + b * b or 1) / 2 + (cut - bits)
            gain = gain + 1 + log_size
            gain = 0 if gain < 0 else gain
            if log_size > LOG_RADIUS:
                break
        self._z, self._log_gain = [x << full - bits, y << full - bits], gain
        return Steps(np.array(points, POINT), np.array(seeds, SEED))

    def _to_limbs(self, number: Any) -> list[int]:
        limbs, half = [0], 1 << LIMB_BITS - 1
        for _ in range(self._limbs):
            number, limb = divmod(number + half, 2 * half)
            limbs.append(int(limb) - half)
        return limbs[::-1]

    def compiled(self, steps: int, device: Runtime, seeded: bool, portable: bool = False) -> Steps:
        macros = {"LIMB_BITS": LIMB_BITS, "MAX_LIMBS": MAX_LIMBS, "ESCAPE_RADIUS": ESCAPE_RADIUS}
        trace = _opencl.kernels(device, "orbit.cl", **macros, PORTABLE=portable)["step_orbit"]
        _opencl.self_test([trace], lambda: _traces_right(device, trace))
        return self._traced(steps, device, trace, seeded)

    def _traced(self, steps: int, device: Runtime, trace: Kernel, seeded: bool) -> Steps:
        numbers = device.upload(
            np.array([self._to_limbs(part) for part in self._z + self._c], np.int64), "an orbit"
        )
        points, written = (device.allocate(size, "an orbit") for size in (steps * POINT.itemsize, 4))
        gain = device.upload(np.array([self._log_gain], np.float64), "an orbit")
        seeds = device.allocate(steps * SEED.itemsize, "an orbit") if seeded else None
        trace(1, self._limbs, steps, numbers, gain, points, seeds, written, group=1)
        self._log_gain = device.download(gain, 1, np.float64).item()
        self._z = [
            sum(mpz(limb) << LIMB_BITS * place for place, limb in enumerate(limbs[-2::-1]))
            for limbs in device.download(numbers, (2, self._limbs + 1), np.int64).tolist()
        ]
        count = device.download(written, 1, np.int32)
        return Steps(
            device.download(points, count, POINT),
            device.download(seeds, count, SEED) if seeds else np.empty(0, SEED),
        )


def _traces_right(device: Runtime, trace: Kernel) -> bool:
    """For a point beside i. Its orbit escapes after some 80 steps, with a gain of about 2^100."""
    ours, host = (Stepper((mpq(1, 3 << 100), 1 + mpq(1, 7 << 100)), 600) for _ in range(2))
    both = ours._traced(200, device, trace, True), host.interpreted(200, True)
    if len(both[0].points) != len(both[1].points):
        return False
    points = ((x.points["x"] + 1j * x.points["y"]) * 2.0 ** x.points["exponent"] for x in both)
    seeds = (np.array([x.seeds["x"][:-4], x.seeds["y"][:-4]], object) @ [1 << LIMB_BITS, 1] for x in both)
    last = max(abs(a - b) for a, b in zip(ours.z, host.z, strict=True))
    return bool(
        np.allclose(next(points), next(points), 1e-14, 0)
        and np.ptp([*seeds], 0).max() < 256
        and last < 2.0**-450
    )
