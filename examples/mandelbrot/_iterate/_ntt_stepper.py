"""Steps a GPU reference orbit with the NTT kernels of kernels/orbit_ntt.cl.

A step is two launches that each fill the device, which pays for the very longest numbers.
"""

import numpy as np
from gmpy2 import mpz

from .._support import _opencl
from ._formula import FORMULA
from ._gpu_stepper import GpuStepper
from ._ntt_operands import DIGIT_BITS, LIFT, digits_of, lifted, number_of, roots

BLOCK_BITS = 4 * DIGIT_BITS  # the fraction has a multiple of these
GROUP = 64  # work-items in a group of the kernel `combine`
MOST_SHORT_ROWS = 4  # with more NTTs of 2^8 blocks than this, NTTs of 2^10 are faster
LAUNCH_SECONDS = 1e-5


class NttStepper(GpuStepper):
    """Queues both kernels for each step, and reads back only the last Z. All parts must be below 2^10."""

    def fraction_bits(self, needed: int, full: int) -> int:
        return -(-needed // BLOCK_BITS) * BLOCK_BITS

    def iterate(self, z: list[mpz], c: list[mpz], fraction: int, steps: int) -> list[mpz]:
        device, blocks = _opencl.runtime(), fraction // BLOCK_BITS + 1
        hardware, length = device.hardware, 2 * blocks - 1
        long_rows_fit = hardware.local_memory >= 32 << 10 and hardware.largest_group >= 256
        levels = 10 if length > MOST_SHORT_ROWS << 8 and long_rows_fit else 8
        rows, row_group = -(-length >> levels), 1 << levels - 2 if hardware.gpu else 1
        macros = {"DIGIT_BITS": DIGIT_BITS, "LIFT": LIFT, "GROUP": GROUP, "LEVELS": levels, "TEAM": row_group}
        kernels = _opencl.kernels(device, "orbit_ntt.cl", LANES=1, BLOCK=4, PTX=hardware.ptx, **macros)

        def stepped(z: list[mpz], steps: int) -> list[mpz]:
            x, y, *addends = (digits_of(part, 4 * blocks) for part in z + c)
            factors = device.upload(lifted(np.array([x + y, x - y, 2 * x, y])), "an orbit")
            # Two products modulo three primes, in blocks of 16 bytes, and as much again for a CPU's scratch.
            products = device.allocate(16 * 6 * (rows << levels) * (1 + (row_group == 1)), "an orbit")
            shared = factors, products, roots(device, rows, levels), rows, blocks
            constant = device.upload(np.array(addends, np.int32), "an orbit")
            combiners, cost = -(-blocks // (GROUP // 2 - 1)) * GROUP, LAUNCH_SECONDS * hardware.rate
            launches = [
                kernels["multiply"].call(6 * rows * row_group, *shared, group=row_group, cost=cost),
                kernels["combine"].call(combiners, *shared, constant, group=GROUP, cost=cost),
            ]
            device.launch_rounds(launches, steps)
            twice_x, y = map(number_of, device.download(factors, (4, 3, 4 * blocks), np.uint32)[2:, 0])
            return [twice_x >> 1, y]

        def agrees_with_gmp() -> bool:
            x, y = small = [part >> 10 for part in z]
            for _ in range(2):
                x, y = FORMULA.step_fixed(x, y, c[0], c[1], fraction)
            return all(abs(ours - host) < 256 for ours, host in zip(stepped(small, 2), (x, y), strict=True))

        _opencl.self_test(kernels.values(), agrees_with_gmp)
        return stepped(z, steps)
