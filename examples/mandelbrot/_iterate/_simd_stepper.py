"""Steps a reference orbit with kernels/orbit_simd.cl, a loop on the vectors of the CPU's OpenCL device."""

from functools import partial, reduce

import numpy as np
from gmpy2 import mpz

from bigfix._runtime._device import Runtime

from .._model._view import ESCAPE_RADIUS
from .._support import _opencl
from ._compiled_stepper import agrees_with_gmp
from ._stepper import POINT, SEED, OrbitState, Stepper, Steps, balanced_digits

DIGIT_BITS, MAX_DIGITS = 22, 992
LANES = 8  # of the kernel's vectors
MAX_BITS = DIGIT_BITS * (MAX_DIGITS - 4)
MACROS = {"DIGIT_BITS": DIGIT_BITS, "MAX_DIGITS": MAX_DIGITS, "ESCAPE_RADIUS": ESCAPE_RADIUS}


def digits_for(bits: int) -> tuple[int, int]:
    """Returns how many digits hold so many bits of fraction, and how many more bits those have."""
    count = -(-(bits // DIGIT_BITS + 4) // LANES) * LANES
    return count, DIGIT_BITS * (count - 1) - bits


def uploaded(device: Runtime, numbers: list[mpz], bits: int) -> _opencl.Buffer:
    """Returns a kernel's buffer with the digits of some numbers, which have so many bits of fraction."""
    count, spare = digits_for(bits)
    digits = [balanced_digits(number << spare, count, DIGIT_BITS) for number in numbers]
    return device.upload(np.array(digits, np.float64), "an orbit")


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
        _opencl.self_test([kernel], lambda: agrees_with_gmp(partial(self._launch, kernel), 3000))
        most = 1_200_000_000 // (state.limbs**2 + 1000)  # about a quarter of a second
        return self._launch(kernel, state, min(steps, most))

    def _launch(self, kernel: _opencl.Kernel, state: OrbitState, steps: int) -> Steps:
        device, (count, _) = self._device, digits_for(state.bits)
        numbers = uploaded(device, state.z + state.c, state.bits)
        gain = device.upload(np.array([state.log_gain], np.float64), "an orbit")
        points, written = (device.allocate(size, "an orbit") for size in (steps * POINT.itemsize, 4))
        kernel(1, count, state.bits, steps, numbers, gain, points, written, group=1)
        state.log_gain = device.download(gain, 1, np.float64).item()
        state.z = read_z(device, numbers, state.bits)
        return Steps(
            device.download(points, device.download(written, 1, np.int32).item(), POINT), np.empty(0, SEED)
        )
