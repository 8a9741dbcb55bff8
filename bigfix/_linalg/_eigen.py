"""Eigenvalues and eigenvectors of Hermitian matrices, by iterative refinement of all of them at once.

A round takes approximate vectors X and values, and forms T = X^H (A X - X diag(values)). Where T[i, j] is
small beside the gap between values i and j, their ratio corrects X to first order, which doubles the correct
bits (Ogita and Aishima, 2018). Values that are too close for that form clusters. A cluster's vectors are
rotated by the eigenvectors of its own small block, which are found in float64 at that block's scale. At the
start X is the identity, and as a rule the whole matrix is one cluster.

As in _dyadic.py, a result with some `accuracy` is within 2**-accuracy of exact.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ._dyadic import SLACK, Dyadic, Floats
from ._eigen_steps import PERTURBATION_BITS, Indices, diagonalised, reciprocals, with_positive_pivots
from ._progress import report
from ._rounding import nearest, pi


def _clusters(order: Indices, linked: NDArray[np.bool_]) -> Indices:
    """Numbers the clusters, and returns the number of each value's.

    `order` sorts each matrix's values. Two `linked` values share a cluster with all that lie between them.
    """
    stack, places = np.arange(len(order))[:, None], np.argsort(order)
    reach = np.where(linked, places[:, None, :], 0).max(axis=2)[stack, order]
    ends = np.maximum.accumulate(reach, axis=1) <= np.arange(order.shape[1])
    return np.asarray((np.cumsum(ends) - ends.ravel()).reshape(order.shape)[stack, places])


def _hermitian_eigenpairs(blocks: Floats) -> tuple[Floats, Floats]:
    return np.linalg.eigh((blocks + blocks.conj().mT) / 2)


def _refined(matrices: Callable[[int], Dyadic], accuracy: int, with_vectors: bool) -> tuple[Dyadic, Dyadic]:
    """Returns the eigenvalues as ascending rows, and vectors that are right up to a phase if `with_vectors`.

    `matrices(accuracy)` gives the matrices to that accuracy. For the vectors, no eigenvalue may be repeated.
    """
    a = matrices(accuracy + SLACK)
    n, device, scale, bits = a.shape[1], a.device, max(a.log_norm, -accuracy), 64
    x, values = a.weighted((0, 0, 0)).floor(0).identity_minus(), a.diagonal().real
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
            return values.columns(order), x.columns(order)
        report("refining", (scale - error) / max(scale + goal, 1))

        t = x.H.times(residual, 2 - noise)
        t_floating = t.frexp()
        strength = np.maximum(np.maximum(t_floating[1], t_floating[1].mT), noise)
        labels = _clusters(order, strength + (n.bit_length() + 8) > floating[1])
        apart = labels[:, :, None] != labels[:, None, :]
        # Within a cluster, the step only makes the vectors orthonormal.
        step = defect.entrywise(Dyadic.from_floats(device, ~apart / 2, 1), bits)
        if apart.any():
            step += t.entrywise(reciprocals(gaps, floating, apart, scale, bits // 2), bits)
        x, values = x + x.times(step, bits), values + t.diagonal().real
        # A cluster that is far from being the worst part of the residual can wait.
        least = max(noise, residual.log_max - SLACK)
        if found := diagonalised(labels, t_floating, floating, least, _hermitian_eigenpairs):
            x, values = (
                x.times(Dyadic.from_floats(device, found.vectors, 64), bits),
                found.values(values, 2 - noise),
            )
        x, values = x.truncated(bits), values.truncated(2 - noise)
        bits = min(2 * bits, max(scale + goal, accuracy * with_vectors) + 2 * SLACK)
    raise np.linalg.LinAlgError("the eigenvalues do not converge")


def approximate_eigenvalues(a: Dyadic, accuracy: int) -> Dyadic:
    """Returns the eigenvalues of each matrix as an ascending row, to the given accuracy."""
    return _refined(lambda _: a, accuracy, with_vectors=False)[0]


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
        return with_positive_pivots(x, accuracy + 2 * SLACK)

    def values(accuracy: int) -> Dyadic:
        close_enough = accuracy < frac_bits + PERTURBATION_BITS - SLACK
        return found[0] if close_enough else approximate_eigenvalues(a, accuracy)

    rounded_vectors = nearest(vectors, frac_bits)
    return nearest(values, frac_bits), rounded_vectors
