"""The residue number system (RNS) of a matrix product: its primes and its conversion constants.

Both factors are reduced modulo each prime p, and multiplied as matrices of small integers. So the work for
each term grows with the width, and not with its square. Let M be the product of all the primes, and call
M / p the cofactor of p. The Chinese remainder theorem (CRT) gives a sum x back:

    x = (the sum of y * M / p) - q * M,    where y = x / (M / p) modulo p.

The division by the cofactor is applied to the left factor's residues, so the product yields y directly. M is
over four times any |x|, so q is the integer nearest to the sum of y / p, and a few bits of that sum decide
it.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import gmpy2
import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Table = NDArray[np.integer | np.floating]  # of constants for a kernel

MOST_PRIMES = 4096  # for the error bounds in cl/matrix/rounder.cl and portable.cl
SMALLEST_PRIME = 1024


@cache
def _primes(prime_bits: int) -> tuple[Integers, NDArray[np.float64]]:
    """Lists primes downwards from 2**prime_bits, with a lower bound on log2 of the product of each prefix."""
    primes = [int(gmpy2.prev_prime(1 << prime_bits))]
    while len(primes) < MOST_PRIMES and primes[-1] > SMALLEST_PRIME:
        primes.append(int(gmpy2.prev_prime(primes[-1])))
    return np.array(primes), np.cumsum(np.log2(primes)) - 0.001


class Moduli(NamedTuple):
    """The base of an RNS: the `length` largest primes below 2**prime_bits."""

    prime_bits: int
    length: int

    @classmethod
    def holding(cls, bits: int, prime_bits: int) -> "Moduli | None":
        """Returns the smallest base for sums of up to 2**bits in size, or None if the primes run out."""
        sizes = _primes(prime_bits)[1]
        length = int(np.searchsorted(sizes, bits + 2)) + 1
        return cls(prime_bits, length) if length <= len(sizes) else None

    @property
    def primes(self) -> Integers:
        return _primes(self.prime_bits)[0][: self.length]

    @property
    def product(self) -> int:
        return _product(self)

    def inverse_cofactors(self) -> Integers:
        """Returns 1 / (M / p) modulo each prime p."""
        return np.array([pow(int(self.product // p % p), -1, p) for p in self.primes.tolist()])

    def powers(self, scales: Integers, digit_bits: int, digits: int) -> tuple[Integers, Integers]:
        """Returns the weights that convert a number's digits to its residues, each times `scales`.

        The first array has the weight of each digit, as [digit, prime]. The kernels make a number unsigned by
        adding the weight of its top bit, so the second array has minus that weight.
        """
        primes, table = self.primes, np.empty((digits, self.length), np.int64)
        table[0] = scales % primes
        for digit in range(1, digits):
            table[digit] = (table[digit - 1] << digit_bits) % primes
        return table, -(table[-1] << digit_bits - 1) % primes

    def cofactors(self, up: int, words: int) -> NDArray[np.uint8]:
        """Returns rows with the bytes of each cofactor and of -M, all times 2**up modulo 2**(32 words)."""
        product = self.product << up
        numbers = [*(product // p for p in self.primes.tolist()), -product]
        rows = (int(gmpy2.f_mod_2exp(x, 32 * words)).to_bytes(4 * words, "little") for x in numbers)
        return np.frombuffer(b"".join(rows), np.uint8).reshape(len(numbers), -1)


@lru_cache(maxsize=64)
def _product(moduli: Moduli) -> int:
    product: int = math.prod(moduli.primes.tolist(), start=gmpy2.mpz(1))
    return product


class Rounding(NamedTuple):
    """Where the result lies within the words that the CRT gives, as cl/matrix/rounder.cl needs to know.

    The sum is scaled by 2**up, so that the result starts on a word boundary, at word `low` of `total`.
    """

    up: int
    low: int
    total: int

    @classmethod
    def of(cls, bits: int, shift: int, result_words: int) -> "Rounding":
        """Aligns sums of up to 2**bits in size, which are to be divided by 2**shift."""
        up = max(-shift, -shift % 32)
        low = (shift + up) // 32
        return cls(up, low, max((bits + up + 34) // 32, low + result_words))

    @property
    def first_try(self) -> int:
        """The lowest word that the CRT computes at first. It does the others only if the rounding is open."""
        return max(self.low - 2, 0)


def centred(values: Integers, primes: Integers) -> Integers:
    """Returns the residues of least magnitude."""
    return (values + primes // 2) % primes - primes // 2
