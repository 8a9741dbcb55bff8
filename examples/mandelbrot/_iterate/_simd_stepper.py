"""Steps a reference orbit with kernels/orbit.cl, a loop on the vectors of the CPU's OpenCL device."""

from collections.abc import Callable
from functools import cache, partial
from typing import ClassVar, NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpq, mpz

from bigfix._runtime._device import Runtime

from .._model._view import ESCAPE_RADIUS
from .._support import _opencl
from .._support._types import Floats
from ._gmp_stepper import GmpStepper
from ._stepper import LIMB_BITS, POINT, SEED, OrbitState, Stepper, Steps, balanced_digits

LANES, PADDING = 4, 8  # of the kernel's vectors, and the zeros on each side of a number
ROOM = 12  # numbers, for any of the kernels


class Digits(NamedTuple):
    """The signed digits of kernels/digits.cl: their bits, and how many a kernel has room for."""

    bits: int
    most: int

    @property
    def max_bits(self) -> int:
        return self.bits * (self.most - 4)

    @property
    def macros(self) -> dict[str, int]:
        return {"DIGIT_BITS": self.bits, "MAX_DIGITS": self.most, "ESCAPE_RADIUS": ESCAPE_RADIUS}

    def count(self, bits: int) -> int:
        """Returns how many digits hold so many bits of fraction."""
        return -(-(bits // self.bits + 4) // LANES) * LANES

    def _spare(self, bits: int) -> int:
        return self.bits * (self.count(bits) - 1) - bits

    def uploaded(self, device: Runtime, numbers: list[mpz], bits: int) -> _opencl.Buffer:
        """Returns a kernel's `room`, which begins with some numbers that have so many bits of fraction."""
        room, count = np.zeros((ROOM, self.most + 2 * PADDING), np.int64), self.count(bits)
        for row, number in zip(room, numbers, strict=False):
            row[PADDING : PADDING + count] = balanced_digits(number << self._spare(bits), count, self.bits)
        return device.upload(room, "an orbit")

    def read_z(self, device: Runtime, room: _opencl.Buffer, bits: int) -> list[mpz]:
        """Returns the first two numbers of a kernel's `room`, with so many bits of fraction."""
        rows = device.download(room, (2, self.most + 2 * PADDING), np.int64)
        parts = rows[:, PADDING : PADDING + self.count(bits)][:, ::-1]
        above, below = ([gmpy2.pack(x, self.bits) for x in y.clip(0).tolist()] for y in (parts, -parts))
        return [x - y >> self._spare(bits) for x, y in zip(above, below, strict=True)]


def _agrees_with_gmp(advance: Callable[[OrbitState, int, bool], Steps]) -> bool:
    """Tests a kernel on a point beside i, which escapes after some 80 steps with a gain near 2^100."""
    bits = 3000
    ours, host = (OrbitState((mpq(1, 3 << 100), 1 + mpq(1, 7 << 100)), bits) for _ in range(2))
    both = advance(ours, 200, True), GmpStepper().advance(host, 200, True)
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


class SimdStepper(Stepper):
    """Runs the loop as one work-item, with the squares of kernels/schoolbook.cl."""

    digits: ClassVar[Digits] = Digits(27, 960)

    def __init__(self, device: Runtime) -> None:
        self._device = device

    def _roots(self) -> Floats | None:
        return None

    def _steps_a_launch(self, limbs: int) -> int:
        """Returns as many as take about a quarter of a second."""
        return 1_000_000_000 // (limbs**2 + 1000)

    def advance(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        macros = self.digits.macros | {"BY_FFT": self._roots() is not None, "LIMB_BITS": LIMB_BITS}
        kernel = _opencl.kernels(self._device, "orbit.cl", **macros)["step_orbit"]
        _opencl.self_test([kernel], lambda: _agrees_with_gmp(partial(self._launch, kernel)))
        return self._launch(kernel, state, min(steps, self._steps_a_launch(state.limbs)), seeded)

    def _launch(self, kernel: _opencl.Kernel, state: OrbitState, steps: int, seeded: bool) -> Steps:
        device, digits, table = self._device, self.digits, self._roots()
        numbers = digits.uploaded(device, state.z + state.c, state.bits)
        gain = device.upload(np.array([state.log_gain], np.float64), "an orbit")
        roots = None if table is None else device.upload(table, "an orbit")
        points, written = (device.allocate(size, "an orbit") for size in (steps * POINT.itemsize, 4))
        seeds = device.allocate(steps * SEED.itemsize, "an orbit") if seeded else None
        sizes = digits.count(state.bits), state.bits, steps
        kernel(1, *sizes, numbers, gain, roots, points, seeds, written, group=1)
        state.log_gain = device.download(gain, 1, np.float64).item()
        state.z = digits.read_z(device, numbers, state.bits)
        taken = device.download(written, 1, np.int32).item()
        return Steps(
            device.download(points, taken, POINT),
            device.download(seeds, taken, SEED) if seeds else np.empty(0, SEED),
        )


@cache
def _heaps(nodes: int) -> Floats:
    """Returns the roots of unity of kernels/fft.cl. Angles of at most half a turn keep them within 8 ulps."""
    heaps: list[Floats] = []
    for rows in range(4, 8):
        levels = [np.arange(rows)]  # in turns, times the level's length
        while 2 * len(level := levels[-1]) < nodes:
            levels.append(np.column_stack([level, level + len(level)]).ravel())
        turns = [(x - len(x) * (2 * x > len(x))) / len(x) for x in (levels[0], *levels)]
        angles = 2 * np.pi * np.resize(np.concatenate(turns), nodes)
        heaps += np.cos(angles), np.sin(angles)
    return np.array(heaps)


class FftStepper(SimdStepper):
    """The same loop, with the squares of kernels/fft.cl."""

    digits = Digits(15, 12_288)

    def _roots(self) -> Floats:
        return _heaps(self.digits.most + 8)

    def _steps_a_launch(self, limbs: int) -> int:
        return 6_000_000 // (limbs + 20)
