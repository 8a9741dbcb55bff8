"""Recognises singular matrices by elimination modulo random primes, on the host.

Refinement would never succeed on a singular matrix, however wide it worked. A minor that is zero is zero
modulo every prime, so this test misses none. It can err only the other way, by a chance of about
2**-CERTAINTY.
"""

import random

import gmpy2
import numpy as np
from numpy.typing import NDArray

from bigfix._memory import _transfer
from bigfix._memory._storage import Storage

from ._dyadic import Dyadic, Floats

CERTAINTY = 64  # bits, for a matrix whose minors behave like random numbers
NUMBERS_AT_ONCE = 1 << 14


def _residues(storage: Storage, primes: list[int]) -> Floats:
    """Downloads integers and reduces them modulo each prime. The prime is the result's first axis."""
    digits = _transfer.download(storage).view(np.uint16).reshape(storage.size, -1)
    powers = np.array([[pow(2, 16 * k, p) for p in primes] for k in range(digits.shape[1] + 1)])
    sums = [
        part.astype(np.int64) @ powers[:-1]
        for part in np.array_split(digits, 1 + len(digits) // NUMBERS_AT_ONCE)
    ]
    signed = np.concatenate(sums) - (digits[:, -1:] >> 15) * powers[-1]
    return np.asarray((signed % primes).T.reshape(len(primes), *storage.shape), float)


def _inverse(m: Floats, p: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Inverts matrices modulo p by Schur complements, without pivoting.

    It also returns which of them met a zero pivot, as happens exactly if a leading minor is zero modulo p.
    """
    if m.shape[-1] == 1:
        return np.array([pow(int(x), p - 2, p) for x in m.flat], float).reshape(m.shape), m[:, 0, 0] == 0
    half = m.shape[-1] // 2
    first, first_failed = _inverse(m[:, :half, :half], p)
    right, below = first @ m[:, :half, half:] % p, m[:, half:, :half] @ first % p
    last, last_failed = _inverse((m[:, half:, half:] - below @ m[:, :half, half:]) % p, p)
    corner = last @ below % p
    return np.block(
        [[first + right @ corner, -right @ last], [-corner, last]]
    ) % p, first_failed | last_failed


def have_a_zero_minor(gram: Dyadic) -> NDArray[np.bool_]:
    """Tells for each Hermitian matrix whether a leading minor is zero, which no definite matrix has."""
    order = gram.shape[1].bit_length()
    bits = (52 - order) // 2  # so that sums of products are exact in floats
    primes: list[int] = []
    while len(primes) * max(bits - 2 - order, 1) < CERTAINTY:
        p = int(gmpy2.prev_prime(random.SystemRandom().randrange(1 << bits - 1, 1 << bits)))
        primes += [p] * (p % 4 == 1 and p not in primes)  # then -1 has a root, which stands for i
    found = np.ones(gram.shape[0], bool)
    for p, *parts in zip(primes, *(_residues(part, primes) for part in gram.plain().parts), strict=True):
        i = next(pow(x, p // 4, p) for x in range(2, p) if gmpy2.legendre(x, p) < 0)
        found &= _inverse((parts[0] + i * sum(parts[1:])) % p, p)[1]
        if not found.any():
            break
    return found
