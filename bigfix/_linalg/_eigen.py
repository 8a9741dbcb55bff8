"""Eigenvalues and eigenvectors of Hermitian matrices, by iterative refinement of all of them at once.

A round takes approximate vectors X and values, and forms T = X^H (A X - X diag(values)). Where T[i, j] is
small beside the gap between values i and j, their ratio corrects X to first order, which doubles the correct
bits (Ogita and Aishima, 2018). Values that are too close for that form clusters. A cluster's vectors are
rotated by the eigenvectors of its own small block, which are found in float64 at that block's scale. At the
start X is the identity, and as a rule the whole matrix is one cluster.

As in _dyadic.py, a result with some `accuracy` is within 2**-accuracy of exact.
"""

from collections.abc import Callable

import gmpy2
import numpy as np
from numpy.typing import NDArray

from ._dyadic import LOG_ZERO, SLACK, Dyadic, Exponents, Floats, ldexp
from ._progress import report
from ._rounding import nearest, pi, rounded_if_decided

Floating = tuple[Floats, Exponents]  # mantissas and exponents, from `Dyadic.frexp`
Indices = NDArray[np.intp]

PERTURBATION_BITS = 128
PIVOT_BITS = 40


def _clusters(order: Indices, linked: NDArray[np.bool_]) -> Indices:
    """Numbers the clusters, and returns the number of each value's.

    `order` sorts each matrix's values. Two `linked` values share a cluster with all that lie between them.
    """
    stack, places = np.arange(len(order))[:, None], np.argsort(order)
    reach = np.where(linked, places[:, None, :], 0).max(axis=2)[stack, order]
    ends = np.maximum.accumulate(reach, axis=1) <= np.arange(order.shape[1])
    return np.asarray((np.cumsum(ends) - ends.ravel()).reshape(order.shape)[stack, places])


def _reciprocals(gaps: Dyadic, floating: Floating, apart: NDArray[np.bool_], scale: int, bits: int) -> Dyadic:
    """Returns 1 / gaps to about `bits` bits where the values are `apart`, and 0 elsewhere."""
    guess = apart / np.where(apart, floating[0], 1)
    result, reached = Dyadic.from_floats(gaps.device, guess, 64 + scale, np.where(apart, -floating[1], 0)), 50
    ones = Dyadic.from_floats(gaps.device, apart.astype(float), 0)
    while reached < bits:
        reached = min(2 * reached - 2, bits)
        result += result.entrywise(ones - gaps.entrywise(result, reached + 2), reached + 2 + scale)
    return result


def _cluster_rotations(
    labels: Indices, t: Floating, gaps: Floating, least: int
) -> tuple[Floats, Indices, Floating] | None:
    """Diagonalises, in floats, each cluster in which T has an entry of over 2**least off the diagonal.

    It returns None if there is no such cluster. Otherwise it returns the matrices to multiply X by, and the
    new values in two parts: the index of the first member of each one's cluster, and its distance from that
    member's corrected value.
    """
    count, n = labels.shape
    rotations, firsts = np.tile(np.eye(n, dtype=t[0].dtype), (count, 1, 1)), np.tile(np.arange(n), (count, 1))
    distances, scales = np.zeros((count, n)), np.zeros((count, n), np.int32)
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
        floats += diagonal * (ldexp(gaps[0][from_first], gaps[1][from_first] - scale) - floats[:, :1, :1])
        values, rotations[block] = np.linalg.eigh((floats + floats.conj().mT) / 2)
        places = matrix[:, 0], columns[:, 0]
        distances[places], scales[places], firsts[places] = values, scale[:, 0], rows[:, 0]
        found |= wanted.any()
    return (rotations, firsts, (distances[:, None], scales[:, None])) if found else None


def _refined(matrices: Callable[[int], Dyadic], accuracy: int, with_vectors: bool) -> tuple[Dyadic, Dyadic]:
    """Returns the eigenvalues as ascending rows, and vectors that are right up to a phase if `with_vectors`.

    `matrices(accuracy)` gives the matrices to that accuracy. For the vectors, no eigenvalue may be repeated.
    """
    a = matrices(accuracy + SLACK)
    (count, n, _), device, scale, bits = a.shape, a.device, max(a.log_norm, -accuracy), 64
    x, values = a.weighted((0, 0, 0)).floor(0).identity_minus(), a.diagonal().real
    stack = np.arange(count)[:, None, None]
    for _ in range(100 + (2 * accuracy + scale) // 4):
        noise = scale - bits  # log2 of the error with which the residual is computed
        residual = matrices(3 + max(x.log_norm, 0) - noise).times(x, 2 - noise) - x.entrywise(
            values, 2 - noise
        )
        defect, gaps = x.H.times(x, bits).identity_minus(), values - values.H
        floating = gaps.frexp()
        order = np.argsort((floating[0] > 0).sum(axis=1), kind="stable")
        least_gap = int(floating[1].min(where=~np.eye(n, dtype=bool), initial=scale + 2)) - 1

        # Each value is within the residual's norm, over X's least singular value, of its own eigenvalue
        # (Kahan, 1967). The angle of a vector to its eigenvector is within the residual over the gap (Davis
        # and Kahan, 1970).
        error, goal = max(residual.log_norm, noise) + 1, accuracy + 2
        if with_vectors:
            goal += 2 - min(max(least_gap, noise), 0)
        orthonormal = max(defect.log_norm, -bits) <= (-accuracy - 3 if with_vectors else -3)
        if error <= -goal and orthonormal and (not with_vectors or error + accuracy + 4 <= least_gap):
            columns = order[:, None, :]
            return values.take((stack, 0, columns)), x.take((stack, np.arange(n)[:, None], columns))
        report("refining", (scale - error) / max(scale + goal, 1))

        t = x.H.times(residual, 2 - noise)
        t_floating = t.frexp()
        strength = np.maximum(np.maximum(t_floating[1], t_floating[1].mT), noise)
        labels = _clusters(order, strength + (n.bit_length() + 8) > floating[1])
        apart = labels[:, :, None] != labels[:, None, :]
        # Within a cluster, the step only makes the vectors orthonormal.
        step = defect.entrywise(Dyadic.from_floats(device, ~apart / 2, 1), bits)
        if apart.any():
            step += t.entrywise(_reciprocals(gaps, floating, apart, scale, bits // 2), bits)
        x, values = x + x.times(step, bits), values + t.diagonal().real
        # A cluster that is far from being the worst part of the residual can wait.
        if rotating := _cluster_rotations(labels, t_floating, floating, max(noise, residual.log_max - SLACK)):
            rotations, firsts, distances = rotating
            x = x.times(Dyadic.from_floats(device, rotations, 64), bits)
            values = values.take((stack, 0, firsts[:, None])) + Dyadic.from_floats(
                device, distances[0], 2 - noise, distances[1]
            )
        x, values = x.truncated(bits), values.truncated(2 - noise)
        bits = min(2 * bits, max(scale + goal, accuracy * with_vectors) + 2 * SLACK)
    raise np.linalg.LinAlgError("the eigenvalues do not converge")


def approximate_eigenvalues(a: Dyadic, accuracy: int) -> Dyadic:
    """Returns the eigenvalues of each matrix as an ascending row, to the given accuracy."""
    return _refined(lambda _: a, accuracy, with_vectors=False)[0]


def _with_positive_pivots(x: Dyadic, accuracy: int) -> Dyadic | None:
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


def eigenpairs(a: Dyadic, frac_bits: int) -> tuple[Dyadic, Dyadic]:
    """Returns the eigenvalues and the eigenvectors, rounded to `frac_bits`.

    A repeated eigenvalue does not determine its vectors. So the vectors are those of A + e diag(0, 1, 2,
    ...), for e = pi * 2**-(frac_bits + PERTURBATION_BITS). That matrix has no repeated eigenvalue: its
    discriminant is a non-zero rational polynomial in e, and pi is transcendental.
    """
    n, found = a.shape[1], []

    def perturbed(accuracy: int) -> Dyadic:
        finest = accuracy + 2 * n.bit_length() + 2
        diagonal = np.arange(n, dtype=object)[None, None] * pi(finest - frac_bits - PERTURBATION_BITS)
        return a.weighted((1, 1, 1), Dyadic.from_integers(a.device, [diagonal], -finest), (0, 1, 0))

    def vectors(accuracy: int) -> Dyadic | None:
        values, x = _refined(perturbed, accuracy + 2 * SLACK, with_vectors=True)
        found.append(values)
        return _with_positive_pivots(x, accuracy + 2 * SLACK)

    def values(accuracy: int) -> Dyadic:
        close_enough = accuracy < frac_bits + PERTURBATION_BITS - SLACK
        return found[0] if close_enough else approximate_eigenvalues(a, accuracy)

    rounded_vectors = nearest(vectors, frac_bits)
    return nearest(values, frac_bits), rounded_vectors
