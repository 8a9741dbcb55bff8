"""The steps that the refinements of Hermitian and of general eigenvectors have in common.

As in _dyadic.py, a result with some `accuracy` is within 2**-accuracy of exact.
"""

from collections.abc import Callable
from typing import NamedTuple

import gmpy2
import numpy as np
from numpy.typing import NDArray

from ._dyadic import LOG_ZERO, Dyadic, Exponents, Floats, ldexp
from ._rounding import rounded_if_decided

Floating = tuple[Floats, Exponents]  # mantissas and exponents, from `Dyadic.frexp`
Indices = NDArray[np.intp]

PERTURBATION_BITS = 128
PIVOT_BITS = 40


def components(linked: NDArray[np.bool_]) -> Indices:
    """Labels each vertex of some undirected graphs with the first vertex of its connected component."""
    labels = np.broadcast_to(np.arange(n := linked.shape[-1]), linked.shape[:-1])
    while True:
        nearby = np.broadcast_to(labels[..., None, :], linked.shape).min(axis=-1, where=linked, initial=n)
        lower = np.take_along_axis(labels, np.minimum(labels, nearby), -1)
        if (lower == labels).all():
            return lower
        labels = lower


def reciprocals(gaps: Dyadic, floating: Floating, apart: NDArray[np.bool_], scale: int, bits: int) -> Dyadic:
    """Returns 1 / gaps to about `bits` bits where the values are `apart`, and 0 elsewhere."""
    guess = apart / np.where(apart, floating[0], 1)
    result, reached = Dyadic.from_floats(gaps.device, guess, 64 + scale, np.where(apart, -floating[1], 0)), 50
    ones = Dyadic.from_floats(gaps.device, apart.astype(float), 0)
    while reached < bits:
        reached = min(2 * reached - 2, bits)
        result += result.entrywise(ones - gaps.entrywise(result, reached + 2), reached + 2 + scale)
    return result


class Diagonalised(NamedTuple):
    """The eigenvectors of the clusters' blocks, and their eigenvalues relative to each one's first member."""

    vectors: Floats  # the matrices to multiply X by
    firsts: Indices
    distances: Floating

    def values(self, corrected: Dyadic, accuracy: int) -> Dyadic:
        """Returns the new values, from the old ones plus the diagonal of T."""
        mantissas, exponents = self.distances
        return corrected.columns(self.firsts) + Dyadic.from_floats(
            corrected.device, mantissas, accuracy, exponents
        )


def _real_if_it_is(x: Floats) -> Floats:
    return x if x.imag.any() else x.real


def diagonalised(
    labels: Indices, t: Floating, gaps: Floating, least: int, eig: Callable[[Floats], tuple[Floats, Floats]]
) -> Diagonalised | None:
    """Applies `eig` to each cluster in which T has an entry of over 2**least off the diagonal, if any has.

    `labels` has the number of each value's cluster, which no other matrix of the stack uses.
    """
    count, n = labels.shape
    vectors, firsts = np.tile(np.eye(n, dtype=complex), (count, 1, 1)), np.tile(np.arange(n), (count, 1))
    distances, scales = np.zeros((count, n), complex), np.zeros((count, n), np.int32)
    by_cluster, sizes = np.argsort(labels, axis=None, kind="stable"), np.bincount(labels.ravel())
    found = False
    for size in np.unique(sizes[sizes > 1]):
        members = by_cluster[np.repeat(sizes == size, sizes)].reshape(-1, size)
        diagonal = np.eye(size, dtype=bool)
        block: tuple[Indices, ...] = (
            members[:, :1, None] // n,
            members[:, :, None] % n,
            members[:, None, :] % n,
        )
        wanted = np.where(diagonal, LOG_ZERO, t[1][block]).max(axis=(1, 2)) > least
        matrix, rows, columns = block = tuple(index[wanted] for index in block)
        from_first = matrix, rows[:, :1], columns
        scale = np.maximum(t[1][block], gaps[1][from_first]).max(axis=(1, 2), keepdims=True)
        floats = ldexp(t[0][block], t[1][block] - scale)
        values, vectors[block] = eig(
            floats + diagonal * (ldexp(gaps[0][from_first], gaps[1][from_first] - scale) - floats[:, :1, :1])
        )
        places = matrix[:, 0], columns[:, 0]
        distances[places], scales[places], firsts[places] = values, scale[:, 0], rows[:, 0]
        found |= wanted.any()
    if not found:
        return None
    return Diagonalised(
        _real_if_it_is(vectors), firsts, (_real_if_it_is(distances)[:, None], scales[:, None])
    )


def squared_lengths(x: Dyadic, accuracy: int) -> Dyadic:
    """Returns the squared length of each column, as a row."""
    ones = Dyadic.from_floats(x.device, np.ones((x.shape[0], 1, x.shape[1])), 0)
    return ones.times(x.entrywise(x.conjugate(), accuracy + 2 + ones.log_norm).real)


def with_positive_pivots(x: Dyadic, accuracy: int) -> Dyadic | None:
    """Fixes each column's phase, so that the first of its largest entries is positive.

    Each column must be within 2**-accuracy of a unit vector. Squared magnitudes are compared after rounding
    to PIVOT_BITS, and the result is None if the accuracy does not decide that rounding.
    """
    sizes = rounded_if_decided(x.entrywise(x.conjugate(), accuracy).real, PIVOT_BITS, accuracy - 3)
    if not sizes:
        return None
    count, n, _ = x.shape
    pivots = x.take(
        (np.arange(count)[:, None, None], sizes.floats().argmax(axis=1, keepdims=True), np.arange(n))
    )
    parts = pivots.integers()
    lengths = np.frompyfunc(gmpy2.isqrt, 1, 1)(sum(part * part for part in parts) << 2 * accuracy)
    phases = [sign * (part << 2 * accuracy) // lengths for sign, part in zip((1, -1), parts, strict=False)]
    return x.entrywise(Dyadic.from_integers(x.device, phases, -accuracy), accuracy)
