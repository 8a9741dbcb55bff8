"""The primes of a matrix product, and the numbers that lead to its residues and back.

Both factors are reduced modulo each prime p, and multiplied as matrices of small integers. So the work for
each term grows with the width, and not with its square. With M the product of all primes, and M / p the
cofactor of one, the Chinese remainder theorem gives a sum x back:

    x = (the sum of y * M / p) - q * M,    where y = x / (M / p) modulo p.

The division by the cofactor is done on the left factor. M is over four times any |x|, so q is the integer
nearest to the sum of y / p, and a few bits of that sum settle it.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import gmpy2
import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

MOST_PRIMES = 4096  # for the error bounds in cl/matrix/rounder.cl and portable.cl
SMALLEST_PRIME = 1024


@cache
def _primes(prime_bits: int) -> tuple[Integers, NDArray[np.float64]]:
    """From the largest down, and a little less than the bits of each product of the first ones."""
    primes = [int(gmpy2.prev_prime(1 << prime_bits))]
    while len(primes) < MOST_PRIMES and primes[-1] > SMALLEST_PRIME:
        primes.append(int(gmpy2.prev_prime(primes[-1])))
    return np.array(primes), np.cumsum(np.log2(primes)) - 0.001


class Moduli(NamedTuple):
    prime_bits: int
    length: int

    @classmethod
    def holding(cls, bits: int, prime_bits: int) -> "Moduli | None":
        """For sums of up to 2**bits in size, if there are enough primes."""
        sizes = _primes(prime_bits)[1]
        length = int(np.searchsorted(sizes, bits + 2)) + 1
        return cls(prime_bits, length) if length <= len(sizes) else None

    @property
    def primes(self) -> Integers:
        return _primes(self.prime_bits)[0][: self.length]

    @property
    def product(self) -> int:
        return _product(self)

    def over_cofactors(self, divisor: int = 1) -> Integers:
        """1 / (divisor * M / p) modulo each prime."""
        return np.array([pow(divisor * int(self.product // p % p), -1, p) for p in self.primes.tolist()])

    def powers(self, scales: Integers, digit_bits: int, digits: int) -> tuple[Integers, Integers]:
        """What each digit stands for, times `scales`, as [digit, prime]; and minus the number's top bit."""
        primes, table = self.primes, np.empty((digits, self.length), np.int64)
        table[0] = scales % primes
        for digit in range(1, digits):
            table[digit] = (table[digit - 1] << digit_bits) % primes
        return table, -(table[-1] << digit_bits - 1) % primes

    def cofactors(self, up: int, words: int) -> NDArray[np.uint8]:
        """The bytes of each cofactor, and last those of -M, times 2**up and modulo 2**(32 words)."""
        product = self.product << up
        numbers = [*(product // p for p in self.primes.tolist()), -product]
        rows = (int(gmpy2.f_mod_2exp(x, 32 * words)).to_bytes(4 * words, "little") for x in numbers)
        return np.frombuffer(b"".join(rows), np.uint8).reshape(len(numbers), -1)


@lru_cache(maxsize=64)
def _product(moduli: Moduli) -> int:
    product: int = math.prod(moduli.primes.tolist(), start=gmpy2.mpz(1))
    return product


class Rounding(NamedTuple):
    """A sum times 2**up takes `total` words; its result starts at word `low`. See cl/matrix/rounder.cl."""

    up: int
    low: int
    total: int

    @classmethod
    def of(cls, bits: int, shift: int, result_words: int) -> "Rounding":
        """For sums of up to 2**bits in size, which are divided by 2**shift."""
        up = max(-shift, -shift % 32)
        low = (shift + up) // 32
        return cls(up, low, max((bits + up + 34) // 32, low + result_words))

    @property
    def first_try(self) -> int:
        return max(self.low - 2, 0)


def centred(values: Integers, primes: Integers) -> Integers:
    """The residues that are nearest to zero."""
    return (values + primes // 2) % primes - primes // 2
