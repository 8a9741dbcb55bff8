"""Chooses the fastest stepper for a reference orbit, by its precision, its length so far and the hardware."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from bigfix._runtime._checks import WrongResults
from bigfix._runtime._device import Runtime

from .._support import _opencl
from ._gmp_stepper import GmpStepper
from ._simd_stepper import FftStepper, SimdStepper
from ._stepper import OrbitState, Stepper, Steps

FFT_BITS = 10_000  # from this many bits that a step keeps, an FFT is faster than schoolbook squares
FUSED_BITS = 20_000  # from this precision, a fused loop on tensor cores is faster than the CPU
NTT_BITS = 60_000  # from this one, the NTT kernels on any GPU are faster than either
LONG_ORBIT = 2**30  # steps, which justify building any kernel


@cache
def cpu_with_doubles() -> Runtime | None:
    """Opens the CPU's OpenCL device, if there is one with doubles."""
    try:
        device = _opencl.runtime("cpu")
    except RuntimeError:  # a machine may have a GPU's driver and no other that works
        _opencl.on_host()  # which warns if it has none at all
        return None
    return device if device.hardware.doubles else None


class AutoStepper(Stepper):
    """Delegates to the best stepper that passes its self-test, for a job of at least `taken` steps.

    The start of an orbit is left to GMP, since the orbit may end before a kernel would be compiled.
    """

    def __init__(self, taken: int) -> None:
        self.taken = taken

    def _faster_than_gmp(self, state: OrbitState) -> Iterator[Stepper]:
        """Yields the candidates. The GPU's are imported late, to keep a shallow render's start short."""
        if _opencl.host_is_forced():
            return
        slow = self.taken * state.limbs**1.5 > 1e8  # after about a second
        if state.bits >= FUSED_BITS and slow and not _opencl.on_host():
            hardware = _opencl.runtime().hardware
            if state.bits >= NTT_BITS and hardware.gpu:
                from ._ntt_stepper import NttStepper

                yield NttStepper(lookahead=AutoStepper(LONG_ORBIT))
            elif state.bits < NTT_BITS and hardware.tensor_cores:
                from ._fused_stepper import FusedStepper

                yield FusedStepper(lookahead=AutoStepper(LONG_ORBIT))
        worth_it = self.taken * (state.limbs**2 + 2000) > 30_000_000
        if worth_it and state.bits <= FftStepper.digits.max_bits and (cpu := cpu_with_doubles()):
            narrow = state.bits - state.log_gain < FFT_BITS and state.bits <= SimdStepper.digits.max_bits
            yield SimdStepper(cpu) if narrow else FftStepper(cpu)

    def advance(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        for stepper in self._faster_than_gmp(state):
            with suppress(WrongResults):
                return stepper.advance(state, steps, seeded)
        return GmpStepper().advance(state, steps, seeded)
