"""Steps one very long point with the transforms of kernels/orbit_ntt.cl."""

from functools import lru_cache
from typing import Any

import gmpy2
import numpy as np
from numpy.typing import NDArray

from bigfix._backend._transform import PRIMES, Shape, tables
from bigfix._runtime._device import Runtime

from .._support import _opencl

DIGIT_BITS = 29
BLOCK_BITS = 4 * DIGIT_BITS  # the fraction has a multiple of these
HALF = 1 << DIGIT_BITS - 1
LIFT = 42  # times a prime, which is added to a negative digit. That fits a word, and is twice any digit.
GROUP = 64
MOST_SHORT_ROWS = 4  # with more, rows four times as long are faster
LAUNCH_SECONDS = 1e-5


@lru_cache(maxsize=2)
def _halves(count: int) -> Any:
    """The number whose digits are all HALF."""
    return (gmpy2.bit_mask(count * DIGIT_BITS) // (2 * HALF - 1)) * HALF


def _windows(data: bytearray) -> NDArray[np.int64]:
    """The eight bytes from each byte on."""
    return np.ndarray(len(data) - 7, "<i8", data, strides=1)


def _digits(number: Any, count: int) -> NDArray[np.int64]:
    data = bytearray(int(number + _halves(count)).to_bytes(4 * count + 8, "little"))
    places = DIGIT_BITS * np.arange(count)
    return np.asarray((_windows(data)[places >> 3] >> (places & 7) & 2 * HALF - 1) - HALF)


def _number(digits: NDArray[np.int64]) -> Any:
    """From digits that are at most 7 HALF in size. The windows of every third one do not overlap."""
    total, places = -7 * _halves(len(digits)), DIGIT_BITS * np.arange(len(digits))
    for third in (slice(first, None, 3) for first in range(3)):
        data = bytearray(4 * len(digits) + 8)
        _windows(data)[places[third] >> 3] = digits[third] + 7 * HALF << (places[third] & 7)
        total += int.from_bytes(data, "little")
    return total


@lru_cache(maxsize=2)
def _tables(device: Runtime, shape: Shape) -> Any:
    return device.upload(tables(shape), "a table of roots")


def leap(z: list[Any], c: list[Any], fraction: int, steps: int) -> list[Any]:
    """The parts of z, so many steps later. All have that many bits of fraction, and stay below 2**10."""
    device, blocks = _opencl.runtime(), fraction // BLOCK_BITS + 1
    hardware, length = device.hardware, 2 * blocks - 1
    has_room = hardware.local_memory >= 32 << 10 and hardware.largest_group >= 256
    levels = 10 if length > MOST_SHORT_ROWS << 8 and has_room else 8
    shape, team = Shape(-(-length >> levels), levels, 4), 1 << levels - 2 if hardware.gpu else 1
    macros = {"DIGIT_BITS": DIGIT_BITS, "LIFT": LIFT, "GROUP": GROUP, "LEVELS": levels, "TEAM": team}
    kernels = _opencl.kernels(device, "orbit_ntt.cl", LANES=1, BLOCK=4, PTX=hardware.ptx, **macros)

    def stepped(z: list[Any], steps: int) -> list[Any]:
        x, y, *addends = (_digits(part, 4 * blocks) for part in z + c)
        lifts = LIFT * np.array(PRIMES)[:, None]
        factors = device.upload(
            (np.array([x + y, x - y, 2 * x, y])[:, None] % lifts).astype(np.uint32), "an orbit"
        )
        products = device.allocate(16 * 6 * shape.blocks * (1 + (team == 1)), "an orbit")
        shared = factors, products, _tables(device, shape), shape.rows, blocks
        constant, cost = (
            device.upload(np.array(addends, np.int32), "an orbit"),
            LAUNCH_SECONDS * hardware.rate,
        )
        launches = [
            kernels["multiply"].call(6 * shape.rows * team, *shared, group=team, cost=cost),
            kernels["combine"].call(
                -(-blocks // (GROUP // 2 - 1)) * GROUP, *shared, constant, group=GROUP, cost=cost
            ),
        ]
        device.launch_rounds(launches, steps)

        words, lift = device.download(factors, (4, 3, 4 * blocks), np.uint32)[2:, 0], LIFT * PRIMES[0]
        twice_x, y = map(_number, (words.astype(np.int64) + lift // 2) % lift - lift // 2)
        return [twice_x >> 1, y]

    def steps_right() -> bool:
        x, y = small = [part >> 10 for part in z]
        for _ in range(2):
            x, y = (x * x - y * y >> fraction) + c[0], (x * y >> fraction - 1) + c[1]
        return all(abs(ours - host) < 256 for ours, host in zip(stepped(small, 2), (x, y), strict=True))

    _opencl.self_test(kernels.values(), steps_right)
    return stepped(z, steps)
