"""Steps a reference orbit with kernels/orbit_simd.cl, a loop on the vectors of the CPU's OpenCL device."""

from functools import reduce

import gmpy2
import numpy as np
from gmpy2 import mpz

from bigfix._runtime._device import Runtime

from .._model._view import ESCAPE_RADIUS
from .._support import _opencl
from ._compiled_stepper import agrees_with_gmp
from ._stepper import POINT, SEED, OrbitState, Stepper, Steps

DIGIT_BITS, MAX_DIGITS = 22, 992
LANES = 8  # of the kernel's vectors
MAX_BITS = DIGIT_BITS * (MAX_DIGITS - 4)
MACROS = {"DIGIT_BITS": DIGIT_BITS, "MAX_DIGITS": MAX_DIGITS, "ESCAPE_RADIUS": ESCAPE_RADIUS}


def balanced_digits(number: mpz, count: int) -> list[int]:
    """Splits a number into `count` signed digits, highest first."""
    half = 1 << DIGIT_BITS - 1
    raised = number + gmpy2.pack([half] * count, DIGIT_BITS)
    return [int(digit) - half for digit in gmpy2.unpack(raised | 1 << DIGIT_BITS * count, DIGIT_BITS)[-2::-1]]


def digits_for(bits: int) -> tuple[int, int]:
    """Returns how many digits hold so many bits of fraction, and how many more bits those have."""
    count = -(-(bits // DIGIT_BITS + 4) // LANES) * LANES
    return count, DIGIT_BITS * (count - 1) - bits


def read_z(device: Runtime, numbers: _opencl.Buffer, bits: int) -> list[mpz]:
    """Returns the two numbers at the start of a kernel's buffer, with so many bits of fraction."""
    count, spare = digits_for(bits)
    return [
        reduce(lambda total, digit: (total << DIGIT_BITS) + digit, part, mpz(0)) >> spare
        for part in device.download(numbers, (2, count), np.float64).astype(np.int64).tolist()
    ]


class SimdStepper(Stepper):
    """Runs the loop as one work-item, for at most MAX_BITS bits. It gives no seeds."""

    def __init__(self, device: Runtime) -> None:
        self._device = device

    def advance(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        assert not seeded
        kernel = _opencl.kernels(self._device, "orbit_simd.cl", **MACROS)["step_orbit"]
        _opencl.self_test(
            [kernel], lambda: agrees_with_gmp(lambda state, steps: self._launch(kernel, state, steps), 3000)
        )
        most = 1_200_000_000 // (state.limbs**2 + 1000)  # about a quarter of a second
        return self._launch(kernel, state, min(steps, most))

    def _launch(self, kernel: _opencl.Kernel, state: OrbitState, steps: int) -> Steps:
        device, (count, spare) = self._device, digits_for(state.bits)
        digits = [balanced_digits(part << spare, count) for part in state.z + state.c]
        numbers, gain = (
            device.upload(np.array(x, np.float64), "an orbit") for x in (digits, [state.log_gain])
        )
        points, written = (device.allocate(size, "an orbit") for size in (steps * POINT.itemsize, 4))
        kernel(1, count, state.bits, steps, numbers, gain, points, written, group=1)
        state.log_gain = device.download(gain, 1, np.float64).item()
        state.z = read_z(device, numbers, state.bits)
        return Steps(
            device.download(points, device.download(written, 1, np.int32).item(), POINT), np.empty(0, SEED)
        )
