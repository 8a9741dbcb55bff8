"""Eigenvalues and eigenvectors of any square matrices, by iterative refinement of all of them at once.

A round takes approximate vectors X, values, and an approximate inverse Y of X, and forms T = Y (A X - X
diag(values)). So diag(values) + T is similar to A, and each eigenvalue is within about n |T| of its own
value (Bauer and Fike, 1960).

Where values are far apart beside T, Newton's step squares T. The others form clusters, whose blocks are
diagonalised in float64 at their own scale. That need not be accurate: as a preconditioner, it takes about 40
bits off the condition number of the vectors. A Jordan block of order k has no eigenvectors to find, but it
shrinks by 40 / k bits each time, so its eigenvalues converge too.
"""

import itertools

import gmpy2
import numpy as np

from ._definite import Defective, SplitStack
from ._dyadic import LOG_ZERO, SLACK, Dyadic, Floats
from ._eigen_steps import (
    PERTURBATION_BITS,
    Floating,
    Indices,
    components,
    diagonalised,
    reciprocals,
    squared_lengths,
    with_positive_pivots,
)
from ._modular import minimal_polynomials
from ._progress import report
from ._releasing import release_unused
from ._rounding import ascending, nearest, pi

CONDITION_BITS = 42  # the limit on log2 of the condition number of vectors from float64
SPARE_BITS = 128  # by which a cluster's block is more accurate than it is large
ROUNDS_BETWEEN_RELEASES = 16


def _independent_eigenpairs(blocks: Floats) -> tuple[Floats, Floats]:
    """Returns float64's eigenpairs, after adding the least noise that makes the vectors independent."""
    values, vectors = np.empty(blocks.shape[:2], complex), np.empty(blocks.shape, complex)
    left, rng = np.arange(len(blocks)), np.random.default_rng(0)
    noisy, level = blocks, 2.0**-48
    while len(left):
        values[left], vectors[left] = np.linalg.eig(noisy)
        left = left[np.linalg.cond(vectors[left], "fro").real > 2.0**CONDITION_BITS]
        sizes = abs(blocks[left]).max(axis=(1, 2), keepdims=True)
        noisy, level = blocks[left] + level * sizes * rng.normal(size=blocks.shape[1:]), 16 * level
    return values, vectors


def _clusters(t: Floating, gaps: Floating, noise: int) -> Indices:
    """Numbers the clusters: the connected unions of Gershgorin's discs, enlarged 256 times."""
    count, n, _ = t[1].shape
    outside = np.where(np.eye(n, dtype=bool), noise, np.maximum(t[1], t[1].mT)).max(axis=2, keepdims=True)
    linked = np.maximum(outside, outside.mT) + (n.bit_length() + 8) > gaps[1]
    return np.asarray(components(linked) + n * np.arange(count)[:, None])


class Refinement:
    """A stack of matrices with approximate eigenpairs, which are refined on demand."""

    def __init__(self, a: Dyadic) -> None:
        self._a, self._values, self._bits = a, a.diagonal(), 64
        self._x = self._y = a.real.weighted((0, 0, 0)).floor(0).identity_minus()

    def _defect(self, gain: int, accuracy: int) -> Dyadic:
        """Takes Newton steps until I - Y X is at most 2**-gain in norm, and returns it."""
        x, fine = self._x, accuracy + max(self._x.log_norm, 0)
        while (defect := self._y.times(x, accuracy).identity_minus()).log_norm > -gain:
            self._y = (self._y + defect.times(self._y, fine)).truncated(fine)
        return defect

    def _refine(self, accuracy: int, separate: bool) -> None:
        """Finds the values to an accuracy. With `separate`, it does so for the vectors' directions too."""
        a, n = self._a, self._a.shape[1]
        scale, off_diagonal = max(a.log_norm, -accuracy), ~np.eye(n, dtype=bool)
        for count in itertools.count(1):
            bits, coarse = self._bits, self._bits // 2 + SPARE_BITS
            defect, noise = self._defect(SLACK, coarse), scale - bits  # `noise` is log2 of the error of T
            x, y, values = self._x, self._y, self._values
            fine = 3 + max(y.log_norm, 0) - noise
            t = y.times(a.times(x, fine) - x.entrywise(values, fine), 2 - noise)
            gaps = values - values.conjugate().H
            error, goal = max(t.log_norm, noise) + 3 + n.bit_length(), accuracy
            if not separate and error <= -goal:
                return
            # An eigenvector is X times a unit vector, within |T| / gap. No column of X is under 1 / |2 Y|.
            floating = gaps.frexp()
            if separate:
                least_gap = int(floating[1].min(where=off_diagonal, initial=0)) - 1
                goal += 4 + x.log_norm + y.log_norm - max(least_gap, min(noise, 0))
                if error <= -goal and least_gap > noise:
                    return
            report("refining", (scale - error) / max(scale + goal, 1))
            if count % ROUNDS_BETWEEN_RELEASES == 0:
                release_unused(a.device)

            t_floating, most = t.frexp(), scale + goal + SPARE_BITS + SLACK
            labels = _clusters(t_floating, floating, noise)
            apart, values = labels[:, :, None] != labels[:, None, :], values + t.diagonal()
            # New vectors magnify what couples a cluster to the rest, so Newton's steps first make that small.
            coupling = max(int(t_floating[1].max(where=apart, initial=LOG_ZERO)), noise)
            least = max(coupling + CONDITION_BITS, -goal - SLACK)
            if found := diagonalised(labels, t_floating, floating, least, _independent_eigenpairs):
                self._defect(2 * CONDITION_BITS + 16, coarse)
                forth, back = (
                    Dyadic.from_floats(a.device, m, 64) for m in (found.vectors, np.linalg.inv(found.vectors))
                )
                bits = max(bits, min(scale - t.log_max + SPARE_BITS + SLACK, most))
                y, values = back.times(self._y), found.values(values, bits - scale)
                x = x.times(forth, bits + y.log_norm)
            else:
                if apart.any():
                    step = t.entrywise(reciprocals(gaps, floating, apart, scale, bits // 2), bits)
                    x += x.times(step, bits + y.log_norm)
                    y += (defect - step).times(y, coarse + max(x.log_norm, 0))
                bits = max(bits, min(2 * bits, most))
            self._x = x.truncated(bits + max(y.log_norm, 0))
            self._y = y.truncated(bits // 2 + SPARE_BITS + max(x.log_norm, 0))
            self._values, self._bits = values.truncated(bits - scale), bits

    def values(self, accuracy: int) -> Dyadic:
        """Returns the eigenvalues of each matrix as a row, in the order of the vectors."""
        self._refine(accuracy, separate=False)
        return self._values

    def vectors(self, accuracy: int) -> Dyadic | None:
        """Returns unit eigenvectors, with the phases of `with_positive_pivots`. No eigenvalue may repeat."""
        self._refine(accuracy := accuracy + 2 * SLACK, separate=True)
        x, fine = self._x, accuracy + max(self._x.log_norm, 0) + 4
        squares = squared_lengths(x, exact := accuracy + 2 * max(self._y.log_norm, 0) + 8).floor(-exact)
        inverses = np.frompyfunc(gmpy2.isqrt, 1, 1)((1 << 2 * fine + exact) // squares.integers()[0])
        unit = x.entrywise(Dyadic.from_integers(x.device, [inverses], -fine), accuracy + 2)
        return with_positive_pivots(unit, accuracy - 2)


def _irreducible_blocks(a: Dyadic) -> Dyadic:
    """Keeps only the entries that lie on a cycle of the matrix's graph, as no other affects an eigenvalue.

    That leaves a triangular matrix with its diagonal, however defective it is.
    """
    reached = (a.frexp()[0] != 0) | np.eye(a.shape[1], dtype=bool)
    while not reached.all() and ((further := reached @ reached.astype(np.float32) > 0) != reached).any():
        reached = further
    return a if reached.all() else a.entrywise(Dyadic.from_floats(a.device, 1.0 * (reached & reached.mT), 0))


def eigenvalues(a: Dyadic, frac_bits: int) -> Dyadic:
    """Returns the eigenvalues of each matrix as a sorted row, rounded to `frac_bits`."""
    values = nearest(Refinement(_irreducible_blocks(a)).values, frac_bits)
    return values.columns(ascending(values))


def _simple_eigenpairs(a: Dyadic, frac_bits: int) -> tuple[Dyadic, Dyadic]:
    """Returns rounded and sorted eigenpairs. Where values round alike, their vectors decide the order."""
    refinement = Refinement(a)
    vectors = nearest(refinement.vectors, frac_bits)
    values = nearest(refinement.values, frac_bits)
    order = ascending(values, vectors)
    return values.columns(order), vectors.columns(order)


def eigenpairs(a: Dyadic, frac_bits: int) -> tuple[Dyadic, Dyadic]:
    """Returns the eigenvalues and the eigenvectors, rounded to `frac_bits`, or raises Defective.

    A repeated eigenvalue does not determine its vectors. So they are those of a matrix with a perturbed
    diagonal and no repeated eigenvalue. The perturbation shrinks until the rounded eigenvalues are A's.
    """
    (degrees, distinct), n = minimal_polynomials(a), a.shape[1]
    if (distinct < degrees).any():
        raise Defective(int((distinct < degrees).argmax()))
    if (distinct == n).all():
        return _simple_eigenpairs(a, frac_bits)
    if (distinct == n).any():
        raise SplitStack(distinct == n)
    values, below = eigenvalues(a, frac_bits), PERTURBATION_BITS
    uneven = np.array([[[gmpy2.isqrt(pi(128) + (k << 128)) for k in range(n)]]], object)
    while True:
        diagonal = Dyadic.from_integers(a.device, [uneven], -frac_bits - below - 64)
        perturbed, below = a.weighted((1, 1, 1), diagonal, (0, 1, 0)), 2 * below
        agree = minimal_polynomials(perturbed)[1] == n
        if agree.all():
            found, vectors = _simple_eigenpairs(perturbed, frac_bits)
            agree = ~(found - values).frexp()[0].any(axis=(1, 2))
            if agree.all():
                return values, vectors
        if agree.any():
            raise SplitStack(agree)
