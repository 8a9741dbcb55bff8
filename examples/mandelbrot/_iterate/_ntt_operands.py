"""Converts numbers to and from the operands of kernels/orbit_ntt.cl, and uploads the tables of its NTT.

The kernel borrows bigfix's NTT, which works modulo three primes on unsigned words. Its own numbers are signed
29-bit digits, so a negative digit is lifted by a multiple of each prime.
"""

from functools import lru_cache

import gmpy2
import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from bigfix._backend._transform import PRIMES, Shape, tables
from bigfix._runtime._device import Runtime

from .._support._opencl import Buffer

DIGIT_BITS = 29
HALF = 1 << DIGIT_BITS - 1
LIFT = 42  # times a prime is added to a negative digit. That fits a word, and is twice any digit.


@lru_cache(maxsize=2)
def _halves(count: int) -> mpz:
    """Returns the number whose `count` digits are all HALF."""
    return (gmpy2.bit_mask(count * DIGIT_BITS) // (2 * HALF - 1)) * HALF


def _windows(data: bytearray) -> NDArray[np.int64]:
    """Views the bytes as overlapping int64s, one beginning at each byte."""
    return np.ndarray(len(data) - 7, "<i8", data, strides=1)


def digits_of(number: mpz, count: int) -> NDArray[np.int64]:
    """Splits a number into `count` balanced digits, lowest first."""
    data = bytearray(int(number + _halves(count)).to_bytes(4 * count + 8, "little"))
    places = DIGIT_BITS * np.arange(count)
    return np.asarray((_windows(data)[places >> 3] >> (places & 7) & 2 * HALF - 1) - HALF)


def lifted(digits: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Turns signed digits[number, digit] into unsigned words[number, prime, digit] with the same residues."""
    return np.asarray(digits[:, None] % (LIFT * np.array(PRIMES)[:, None]), np.uint32)


def number_of(words: NDArray[np.uint32]) -> mpz:
    """Adds up digits that are lifted for the first prime, and that were at most 7 HALF in size before."""
    lift = LIFT * PRIMES[0]
    digits = (words.astype(np.int64) + lift // 2) % lift - lift // 2
    total, places = -7 * _halves(len(digits)), DIGIT_BITS * np.arange(len(digits))
    for third in (slice(first, None, 3) for first in range(3)):  # whose windows do not overlap
        data = bytearray(4 * len(digits) + 8)
        _windows(data)[places[third] >> 3] = digits[third] + 7 * HALF << (places[third] & 7)
        total += int.from_bytes(data, "little")
    return total


@lru_cache(maxsize=2)
def roots(device: Runtime, rows: int, levels: int) -> Buffer:
    """Uploads the roots of unity for a product of `rows` NTTs, each of 2^levels blocks of four digits."""
    return device.upload(tables(Shape(rows, levels, 4)), "a table of roots")
