"""Steps a GPU reference orbit as a fused loop of bigfix, which multiplies on tensor cores."""

from gmpy2 import mpz

import bigfix as bf

from ._formula import FORMULA
from ._gpu_stepper import GpuStepper

WHOLE_BITS = 24
HALVINGS = 2  # of the width, as the orbit comes to need fewer bits. Each width compiles a kernel.


@bf.fuse
def _loop(x: bf.Array, y: bf.Array, cx: bf.Array, cy: bf.Array, steps: int) -> tuple[bf.Array, bf.Array]:
    x, y = bf.fori_loop(0, steps, lambda i, z: FORMULA.step_parts(z[0], z[1], cx, cy), (x, y))
    return x, y


class FusedStepper(GpuStepper):
    """Runs all the steps of a call in one kernel, at one of a few widths."""

    def fraction_bits(self, needed: int, full: int) -> int:
        widths = (-(-(full + 1 + WHOLE_BITS) // (96 << k)) * 96 for k in range(HALVINGS + 1))
        return min(bits - WHOLE_BITS for bits in widths if bits - WHOLE_BITS >= needed)

    def iterate(self, z: list[mpz], c: list[mpz], fraction: int, steps: int) -> list[mpz]:
        x, y, cx, cy = (bf.from_raw(part, bits=fraction + WHOLE_BITS) for part in z + c)
        return [mpz(part.to_raw()) for part in _loop(x, y, cx, cy, steps)]
