"""Eigenvalues and eigenvectors of Hermitian matrices, by refining all of them at once.

A round takes vectors X and values, and looks at T = X^H (A X - X diag(values)). Where T[i, j] is small beside
the gap between two values, their ratio corrects X to first order, which doubles the right bits (Ogita and
Aishima, 2018). The other pairs form clusters. Those are turned by the eigenvectors of their own small block,
found in floats at the block's own scale. At the start X is the identity, and as a rule the whole matrix is
one cluster.
"""

from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np
from numpy.typing import NDArray

from ._dyadic import NOTHING, SLACK, Dyadic, Exponents, Floats, joined
from ._progress import report
from ._rounding import nearest, pi, settled

Floating = tuple[Floats, Exponents]
Indices = NDArray[np.intp]

NUDGE_BITS = 128
PIVOT_BITS = 40


def _clusters(order: Indices, linked: NDArray[np.bool_]) -> Indices:
    """The number of each value's cluster, which has all values that lie between two linked ones."""
    stack, places = np.arange(len(order))[:, None], np.argsort(order)
    reach = np.where(linked, places[:, None, :], 0).max(axis=2)[stack, order]
    ends = np.maximum.accumulate(reach, axis=1) <= np.arange(order.shape[1])
    return np.asarray((np.cumsum(ends) - ends.ravel()).reshape(order.shape)[stack, places])


def _reciprocals(gaps: Dyadic, floating: Floating, apart: NDArray[np.bool_], scale: int, bits: int) -> Dyadic:
    """Of the gaps between clusters, to about `bits` bits each, and 0 elsewhere."""
    guess = apart / np.where(apart, floating[0], 1)
    result, reached = Dyadic.from_floats(gaps.device, guess, 64 + scale, np.where(apart, -floating[1], 0)), 50
    ones = Dyadic.from_floats(gaps.device, apart.astype(float), 0)
    while reached < bits:
        reached = min(2 * reached - 2, bits)
        result += result.entrywise(ones - gaps.entrywise(result, reached + 2), reached + 2 + scale)
    return result


def _turns(
    labels: Indices, t: Floating, gaps: Floating, least: int
) -> tuple[Floats, Indices, Floating] | None:
    """For the clusters with a T of over 2**least between their members, if there are any.

    That is the matrices that turn X, and each new value as a first member's corrected one and a distance from
    that.
    """
    count, n = labels.shape
    turns, firsts = np.tile(np.eye(n, dtype=t[0].dtype), (count, 1, 1)), np.tile(np.arange(n), (count, 1))
    distances, scales = np.zeros((count, n)), np.zeros((count, n), np.int32)
    by_cluster, sizes, found = (
        np.argsort(labels, axis=None, kind="stable"),
        np.bincount(labels.ravel()),
        False,
    )
    for size in np.unique(sizes[sizes > 1]):
        members, diagonal = (
            by_cluster[np.repeat(sizes == size, sizes)].reshape(-1, size),
            np.eye(size, dtype=bool),
        )
        block: Any = members[:, :1, None] // n, members[:, :, None] % n, members[:, None, :] % n
        wanted = np.where(diagonal, NOTHING, t[1][block]).max(axis=(1, 2)) > least
        matrix, rows, columns = block = tuple(index[wanted] for index in block)
        from_first = matrix, rows[:, :1], columns
        scale = np.maximum(t[1][block], gaps[1][from_first]).max(axis=(1, 2), keepdims=True)
        floats = joined(t[0][block], t[1][block] - scale)
        floats += diagonal * (joined(gaps[0][from_first], gaps[1][from_first] - scale) - floats[:, :1, :1])
        values, turns[block] = np.linalg.eigh((floats + floats.conj().mT) / 2)
        places = matrix[:, 0], columns[:, 0]
        distances[places], scales[places], firsts[places] = values, scale[:, 0], rows[:, 0]
        found |= wanted.any()
    return (turns, firsts, (distances[:, None], scales[:, None])) if found else None


def _refined(matrices: Callable[[int], Dyadic], accuracy: int, with_vectors: bool) -> tuple[Dyadic, Dyadic]:
    """The values as ascending rows, and vectors, which are right up to their phases if `with_vectors`.

    `matrices` takes an accuracy. For the vectors, no eigenvalue may be repeated.
    """
    a = matrices(accuracy + SLACK)
    (count, n, _), device, scale, bits = a.shape, a.device, max(a.norm, -accuracy), 64
    x, values, stack = (
        a.weighted((0, 0, 0)).floor(0).from_identity(),
        a.diagonal().real,
        np.arange(count)[:, None, None],
    )
    for _ in range(100 + (2 * accuracy + scale) // 4):
        noise = scale - bits  # the size of what is not known of the residual
        residual = matrices(3 + max(x.norm, 0) - noise).times(x, 2 - noise) - x.entrywise(values, 2 - noise)
        skew, gaps = x.H.times(x, bits).from_identity(), values - values.H
        floating = gaps.floating()
        order = np.argsort((floating[0] > 0).sum(axis=1), kind="stable")
        least_gap = int(floating[1].min(where=~np.eye(n, dtype=bool), initial=scale + 2)) - 1

        # Each value is within the residual's norm, over X's least singular value, of its own eigenvalue
        # (Kahan, 1967). The angle of a vector to its eigenvector is within the residual over the gap (Davis
        # and Kahan, 1970).
        error, goal = max(residual.norm, noise) + 1, accuracy + 2
        if with_vectors:
            goal += 2 - min(max(least_gap, noise), 0)
        orthonormal = max(skew.norm, -bits) <= (-accuracy - 3 if with_vectors else -3)
        if error <= -goal and orthonormal and (not with_vectors or error + accuracy + 4 <= least_gap):
            columns = order[:, None, :]
            return values.take((stack, 0, columns)), x.take((stack, np.arange(n)[:, None], columns))
        report("refining", (scale - error) / max(scale + goal, 1))

        t = x.H.times(residual, 2 - noise)
        t_floating = t.floating()
        strength = np.maximum(np.maximum(t_floating[1], t_floating[1].mT), noise)
        labels = _clusters(order, strength + (n.bit_length() + 8) > floating[1])
        apart = labels[:, :, None] != labels[:, None, :]
        # Within a cluster, the step only makes the vectors orthonormal.
        step = skew.entrywise(Dyadic.from_floats(device, ~apart / 2, 1), bits)
        if apart.any():
            step += t.entrywise(_reciprocals(gaps, floating, apart, scale, bits // 2), bits)
        x, values = x + x.times(step, bits), values + t.diagonal().real
        # A cluster that is far from being the worst part of the residual can wait.
        if turning := _turns(labels, t_floating, floating, max(noise, residual.size - SLACK)):
            turns, firsts, distances = turning
            x = x.times(Dyadic.from_floats(device, turns, 64), bits)
            values = values.take((stack, 0, firsts[:, None])) + Dyadic.from_floats(
                device, distances[0], 2 - noise, distances[1]
            )
        x, values = x.within(bits), values.within(2 - noise)
        bits = min(2 * bits, max(scale + goal, accuracy * with_vectors) + 2 * SLACK)
    raise np.linalg.LinAlgError("the eigenvalues do not converge")


def approximate_eigenvalues(a: Dyadic, accuracy: int) -> Dyadic:
    return _refined(lambda _: a, accuracy, with_vectors=False)[0]


def _with_positive_pivots(x: Dyadic, accuracy: int) -> Dyadic | None:
    """Makes the first largest entry of each column positive. A column is within 2**-accuracy of length 1."""
    sizes = settled(x.entrywise(x.conjugate(), accuracy).real, PIVOT_BITS, accuracy - 3)
    if not sizes:
        return None
    count, n, _ = x.shape
    pivots = x.take(
        (np.arange(count)[:, None, None], sizes.floats().argmax(axis=1, keepdims=True), np.arange(n))
    )
    parts = pivots.integers()
    lengths = np.frompyfunc(gmpy2.isqrt, 1, 1)(sum(part * part for part in parts) << 2 * accuracy)
    turns = [sign * (part << 2 * accuracy) // lengths for sign, part in zip((1, -1), parts, strict=False)]
    return x.entrywise(Dyadic.from_integers(x.device, turns, -accuracy), accuracy)


def eigenpairs(a: Dyadic, frac_bits: int) -> tuple[Dyadic, Dyadic]:
    """Rounded.

    A repeated eigenvalue has no vectors of its own. So the vectors are those of A + e diag(0, 1, 2, ...), for
    e = pi * 2**-(frac_bits + NUDGE_BITS). That has no repeated eigenvalue: its discriminant is a polynomial
    in e that is not zero, and pi is no root of one.
    """
    n, found = a.shape[1], []

    def nudged(accuracy: int) -> Dyadic:
        finest = accuracy + 2 * n.bit_length() + 2
        nudges = np.arange(n, dtype=object)[None, None] * pi(finest - frac_bits - NUDGE_BITS)
        return a.weighted((1, 1, 1), Dyadic.from_integers(a.device, [nudges], -finest), (0, 1, 0))

    def vectors(accuracy: int) -> Dyadic | None:
        values, x = _refined(nudged, accuracy + 2 * SLACK, with_vectors=True)
        found.append(values)
        return _with_positive_pivots(x, accuracy + 2 * SLACK)

    def values(accuracy: int) -> Dyadic:
        close_enough = accuracy < frac_bits + NUDGE_BITS - SLACK
        return found[0] if close_enough else approximate_eigenvalues(a, accuracy)

    rounded_vectors = nearest(vectors, frac_bits)
    return nearest(values, frac_bits), rounded_vectors
