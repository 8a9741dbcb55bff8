"""Finds ranks and repeated eigenvalues by arithmetic modulo random primes, on the host.

Refinement cannot show that a number is zero, however wide it works. A minor that is zero is zero modulo every
prime, so these tests miss none. They can err only the other way, by a chance of about 2**-CERTAINTY.
"""

import random
from collections.abc import Iterator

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


def _reduced(a: Dyadic) -> Iterator[tuple[Floats, int]]:
    """Yields the integers of square matrices modulo some random primes, each time with the prime."""
    order = a.shape[1].bit_length()
    bits = (52 - order) // 2  # so that sums of products are exact in floats
    primes: list[int] = []
    while len(primes) * max(bits - 2 - order, 1) < CERTAINTY:
        p = int(gmpy2.prev_prime(random.SystemRandom().randrange(1 << bits - 1, 1 << bits)))
        primes += [p] * (p % 4 == 1 and p not in primes)  # then -1 has a root, which stands for i
    for p, *parts in zip(primes, *(_residues(part, primes) for part in a.plain().parts), strict=True):
        i = next(pow(x, p // 4, p) for x in range(2, p) if gmpy2.legendre(x, p) < 0)
        yield (parts[0] + i * sum(parts[1:])) % p, p


def _inverse(m: Floats, p: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Inverts matrices modulo p by Schur complements, without pivoting, and says which pivots are not zero.

    The row and the column of a zero pivot are left out.
    """
    if m.shape[-1] == 1:
        return np.array([pow(int(x), p - 2, p) for x in m.flat], float).reshape(m.shape), m[:, 0] != 0
    half = m.shape[-1] // 2
    first, first_pivots = _inverse(m[:, :half, :half], p)
    right, below = first @ m[:, :half, half:] % p, m[:, half:, :half] @ first % p
    last, last_pivots = _inverse((m[:, half:, half:] - below @ m[:, :half, half:]) % p, p)
    corner = last @ below % p
    inverse = np.block([[first + right @ corner, -right @ last], [-corner, last]])
    return inverse % p, np.hstack([first_pivots, last_pivots])


def independent_columns(gram: Dyadic) -> NDArray[np.bool_]:
    """Tells from A^H A, for each column of each A, whether it lies outside the span of those before it."""
    best, stack = np.zeros(gram.shape[:2], bool), np.arange(gram.shape[0])
    for residues, p in _reduced(gram):
        found = _inverse(residues, p)[1]
        better = found[stack, (found != best).argmax(axis=1)]  # an unlucky prime first errs by missing one
        best[better] = found[better]
        if best.all():
            break
    return best


def have_a_zero_minor(gram: Dyadic) -> NDArray[np.bool_]:
    """Tells for each Hermitian matrix whether a leading minor is zero, which no definite matrix has."""
    return np.asarray(~independent_columns(gram).all(axis=1))


def _recurrence_lengths(terms: NDArray[np.int64], p: int) -> NDArray[np.int64]:
    """Returns the length of the shortest linear recurrence of each row, by Berlekamp and Massey's method."""
    count, size = terms.shape
    current, earlier = np.zeros((2, count, size // 2 + 2), np.int64)
    current[:, 0] = earlier[:, 0] = 1
    lengths, earlier_miss = np.zeros((count, 1), np.int64), np.ones((count, 1), np.int64)
    for k in range(size):
        recent = terms[:, k::-1][:, : current.shape[1]]
        miss = (current[:, : recent.shape[1]] * recent).sum(axis=1, keepdims=True) % p
        earlier, grows = np.hstack([0 * miss, earlier[:, :-1]]), (miss != 0) & (2 * lengths <= k)
        current, earlier = (earlier_miss * current - miss * earlier) % p, np.where(grows, current, earlier)
        lengths, earlier_miss = np.where(grows, k + 1 - lengths, lengths), np.where(grows, miss, earlier_miss)
    return lengths[:, 0]


def minimal_polynomials(a: Dyadic) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns the degree of each matrix's minimal polynomial, and the number of its distinct roots.

    For random u and v, that polynomial is the shortest recurrence of u^T A^k v (Wiedemann, 1986). Multiplying
    term k by k raises the multiplicity of each root by one, once A is shifted so that none is zero.
    """
    (count, n, _), rng = a.shape, np.random.default_rng()
    found = np.zeros((2, count), np.int64)
    for residues, p in _reduced(a):
        shifted = (residues + rng.integers(p) * np.eye(n)) % p
        u, v = rng.integers(p, size=(2, count, n, 1)).astype(float)
        terms = np.concatenate([u.mT @ (v := shifted @ v % p) % p for _ in range(4 * n)], axis=2)[:, 0]
        both = np.vstack([terms, terms * np.arange(4 * n) % p]).astype(np.int64)
        found = np.maximum(found, _recurrence_lengths(both, p).reshape(2, count))
        if (found[1] == 2 * n).all():
            break
    return found[0], found[1] - found[0]
