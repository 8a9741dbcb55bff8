"""Chooses the shape of a product by number-theoretic transforms (NTTs), and computes its tables of roots.

cl/transform/ has the method: three primes, and for each of them several rows, which are NTTs modulo one
x^L - z.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The primes rise, 42 p is below 2**32, and 2**17 divides p - 1. Their product is above 49,152 * 2**64.
PRIMES = 99_483_649, 100_139_009, 101_711_873
MOST_BLOCKS = 1 << 17  # in all rows; the primes have roots of unity for no more
MOST_ROWS = 256  # the tables grow with the square of this
FEWEST_LEVELS = 4
WORD = 1 << 32


class Shape(NamedTuple):
    """An NTT of `rows` rows for each prime. A row has 2**levels blocks of `block` residues."""

    rows: int
    levels: int
    block: int

    @property
    def blocks(self) -> int:
        return self.rows << self.levels

    @property
    def cost(self) -> int:
        """The work of a product, in limb products.

        Each residue takes the sums over the pieces and over the rows, the levels of three NTTs, and a fixed
        part. A GPU, with its short blocks, waits for memory in those sums.
        """
        per_row = 9 if self.block == 4 else 3
        return len(PRIMES) * self.blocks * self.block * (per_row * self.rows + 8 * self.levels + 40) // 2


def cheapest_shape(words: int, block: int, levels: range) -> Shape | None:
    """Returns the cheapest shape for a product of so many words, or None if none is long enough."""
    shapes = [Shape(-(-words // (block << each)), each, block) for each in levels]
    possible = [shape for shape in shapes if shape.blocks <= MOST_BLOCKS and shape.rows <= MOST_ROWS]
    return min(possible, key=lambda shape: shape.cost, default=None)


def _roots(count: int, p: int, sign: int) -> NDArray[np.int64]:
    """Returns the roots of unity root[k] of cl/transform/rows.cl, to the power `sign`.

    root[2**n] has the order 2**(n + 2), and any other is the product of those for the bits of its index.
    """
    no_square = next(x for x in range(2, p) if pow(x, p // 2, p) == p - 1)
    roots = np.ones(1, np.int64)
    while len(roots) < count:
        roots = np.r_[roots, roots * pow(no_square, sign * (p - 1) // (4 * len(roots)), p) % p]
    return roots[:count]


def _shoup_pairs(factors: NDArray[np.int64], p: int) -> NDArray[np.int64]:
    """Interleaves each factor with floor(factor * 2**32 / p), for Shoup's multiplication."""
    return np.stack([factors, factors * WORD // p], axis=1).ravel()


def _interpolation(points: NDArray[np.int64], p: int) -> NDArray[np.int64]:
    """Returns the Lagrange basis: [j, r] is coefficient j of the polynomial that is 1 only at point r."""
    count, whole = len(points), np.ones(1, np.int64)  # the product of x - z over all points z
    for z in points:
        whole = (np.r_[0, whole] - z * np.r_[whole, 0]) % p
    # Each column is that product divided by one x - z, from the top down, and then by its value at z.
    columns, quotient, value = np.empty((count, count), np.int64), 0 * points, 0 * points
    for j in reversed(range(count)):
        columns[j] = quotient = (quotient * points + whole[j + 1]) % p
        value = (value * points + quotient) % p
    inverses = np.array([pow(int(x), -1, p) for x in value], np.int64)
    return np.asarray(columns * inverses % p)


def _table(shape: Shape, p: int) -> NDArray[np.int64]:
    """Returns one prime's table, as the macros at the end of cl/transform/residues.cl read it."""
    roots = _roots(shape.blocks // 2, p, 1)
    points = roots[: shape.rows] ** 2 % p
    powers = np.ones((shape.rows, shape.rows), np.int64)
    for j in range(1, shape.rows):
        powers[:, j] = powers[:, j - 1] * points % p
    # The steps leave 2**(levels - 96) in a row, and the sum over the rows is divided by 2**32.
    weights = _interpolation(points, p) * pow(2, 128 - shape.levels, p) % p
    over_primes = np.array([pow(other, -1, p) if other < p else 0 for other in PRIMES[:2]])
    parts = (
        [p, pow(p, -1, WORD), WORD // p, WORD % p],
        _shoup_pairs(over_primes, p),
        _shoup_pairs(roots, p),
        _shoup_pairs(_roots(len(roots), p, -1), p),
        powers.ravel(),
        weights.ravel(),
        np.zeros(shape.rows % 2 * 2, np.int64),  # so that the next table starts at a multiple of four words
    )
    return np.concatenate(parts)


@lru_cache(32)
def tables(shape: Shape) -> NDArray[np.uint32]:
    return np.concatenate([_table(shape, p) for p in PRIMES]).astype(np.uint32)
