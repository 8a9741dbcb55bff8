"""Decides whether pixels are iterated in doubles or in float-floats (see kernels/real.cl).

On most GPUs doubles run at 1/16 to 1/64 of the rate of floats, so both are timed, once for each device.
"""

import time
from functools import cache

from bigfix._runtime import _cache
from bigfix._runtime._device import Runtime

from .._support import _opencl

# Float-floats keep about 46 bits, so they serve only where a step may be off by a few times more.
FLOAT_FLOAT_EPSILON = 2.0**-44
CLEARLY_FASTER = 1.5  # so that noise does not decide between two that are about as fast
TIMED_SECONDS = 0.002
TIMED_ITEMS = 1024  # for each compute unit


def steps_a_second(device: Runtime, doubles: bool) -> float:
    """Measures one number type's rate: the best of three launches that are long enough to time."""
    benchmark, items = (
        _opencl.kernels(device, "benchmark.cl", DOUBLES=doubles)["benchmark"],
        device.hardware.units * TIMED_ITEMS,
    )
    results, steps, rates = device.allocate(4 * items, "a benchmark"), 16, list[float]()
    benchmark(items, 1, results)  # a kernel's first launch also loads it
    while len(rates) < 3:
        device.finish()
        started = time.perf_counter()
        benchmark(items, steps, results)
        device.finish()
        if (seconds := time.perf_counter() - started) < TIMED_SECONDS:
            steps *= 4
        else:
            rates.append(items * steps / seconds)
    return max(rates)


@cache
def float_float_is_faster(device: Runtime) -> bool:
    """Tells whether float-floats clearly beat doubles on this device.

    The answer is cached on the disk, which saves the timing, and gives the same pixels in every run.
    """
    key = _cache.key("pairs are faster", device.hardware.identity)
    if (answer := _cache.load(key)) is None:
        answer = bytes([steps_a_second(device, False) > CLEARLY_FASTER * steps_a_second(device, True)])
        _cache.store(key, answer)
    return answer == b"\1"


def use_doubles(device: Runtime, epsilon: float) -> bool:
    """Tells whether to iterate in doubles, if one step may have a relative error of `epsilon`."""
    hardware = device.hardware
    return hardware.doubles and not (
        hardware.gpu and epsilon >= FLOAT_FLOAT_EPSILON and float_float_is_faster(device)
    )
