"""The QR factorisation and the singular value decomposition, from the exact Gram matrix A^H A.

Forming it squares the condition number, which costs only width here, since nothing of it is rounded.
"""

from collections.abc import Callable
from functools import partial

import gmpy2
import numpy as np
from numpy.typing import NDArray

from bigfix._arrays._shaped import Shaped
from bigfix._tracing._tree import Tree

from ._definite import Definite
from ._dyadic import SLACK, Dyadic
from ._eigen import eigenpairs
from ._modular import independent_columns
from ._operands import Call, dyadic
from ._systems import gram, roots_of, singular_values

GUARD = 16  # bits below the ulp, to which the vectors are computed


def _basis(a: Dyadic, known: NDArray[np.bool_], bits: int) -> Callable[[int], Dyadic]:
    """Returns a function that gives orthonormal columns to an accuracy, as many as `known` has.

    They are those of Gram and Schmidt's method, from the columns of A that are `known`, which must be
    independent. Unit vectors that are independent of those stand in for the rest. Q is then A Y for the
    inverse Cholesky factor Y, and is off by no more than a multiple of the defect.
    """
    (count, rows, columns), width = a.shape, known.shape[1]
    a = a.columns(np.minimum(np.arange(width), columns - 1)[None])
    if not known.all():
        a = a.entrywise(Dyadic.from_floats(a.device, known[:, None].astype(float), 0))
        units = np.tile(np.eye(rows, 2 * width, width), (count, 1, 1))
        both = a.times(Dyadic.from_floats(a.device, np.tile(np.eye(width, 2 * width), (count, 1, 1)), 0))
        both += Dyadic.from_floats(a.device, units, 0)
        free = independent_columns(both.H.times(both))[:, width:]
        free &= free.cumsum(axis=1) <= (~known).sum(axis=1, keepdims=True)
        chosen = np.tile(np.arange(width), (count, 1))
        chosen[~known] = width + np.nonzero(free)[1]
        a = both.columns(chosen)
    definite = Definite(a.H.times(a), bits).begin()

    def q(accuracy: int) -> Dyadic:
        definite.refine(accuracy + SLACK)
        return a.times(definite.y, accuracy + 2)

    return q


def _padded(known: NDArray[np.bool_], width: int) -> NDArray[np.bool_]:
    return np.pad(known, ((0, 0), (0, width - known.shape[1])))


def qr(call: Call, complete: bool, array: Shaped) -> list[Tree]:
    a, (count, rows, columns) = dyadic(array), array.shape
    width = rows if complete else min(rows, columns)
    q = _basis(a, _padded(independent_columns(gram(a.take(np.s_[:, :, :rows]))), width), call.bits)

    def r(accuracy: int) -> Dyadic:
        return q(accuracy + max(a.log_norm, 0) + 2).H.times(a, accuracy + 2).weighted((0, 1, 1))

    return [call.nearest(q, (count, rows, width)), call.nearest(r, (count, width, columns))]


def svd(call: Call, full: bool, array: Shaped) -> list[Tree]:
    """V has the eigenvectors of the Gram matrix, and U the columns of A V over their lengths.

    A length of 2**-k magnifies the error of two columns' product 2**(2 k) times, so V has 2 k more bits. That
    is first tried for a small k. A column that is shorter than the accuracy counts as zero.
    """
    a, is_wide = dyadic(array), array.shape[1] < array.shape[2]
    a = a.H.plain() if is_wide else a
    (count, rows, columns), accuracy, size = a.shape, call.fmt.frac_bits + GUARD, max(a.log_norm, 0)
    product = gram(a)
    for shortest in sorted({min(2 * SLACK, accuracy), accuracy}):
        fine = accuracy + 2 * (shortest + size + 2 * SLACK)
        squares, v = (x.take(np.s_[:, :, ::-1]) for x in eigenpairs(product, fine))
        integers = squares.floor(-fine).integers()[0]
        if (known := integers > 1 << fine - 2 * shortest).all():
            break
    scale = accuracy + size + SLACK
    inverses = (
        np.frompyfunc(gmpy2.isqrt, 1, 1)((1 << 2 * scale + fine) // np.where(known, integers, 1)) * known
    )
    u = a.times(v).entrywise(Dyadic.from_integers(a.device, [inverses], -scale)).floor(-accuracy - SLACK)

    def values(wanted: int) -> Dyadic:
        """An error e in a square is at most sqrt(e) in its root, and at most e over the root."""
        enough = wanted + 3 + (shortest if known.all() else wanted) <= fine
        return roots_of(squares, wanted) if enough else singular_values(product, wanted)

    wanted = _padded(known[:, 0], rows if full else columns)
    completed = (lambda _: u) if wanted.all() else _basis(u, wanted, call.bits)
    left, right = call.nearest(completed, (count, rows, wanted.shape[1])), call.nearest(lambda _: v, v.shape)
    left, right = (right, left) if is_wide else (left, right)
    return [left, call.nearest(values, (count, columns)), right.mT.conj()]


def values_only(call: Call, array: Shaped) -> list[Tree]:
    approximate: Callable[[int], Dyadic] = partial(singular_values, gram(dyadic(array)))
    return [call.nearest(approximate, (len(array), min(array.shape[1:])))]
