"""The QR factorisation and the singular value decomposition, from the exact Gram matrix A^H A.

Forming it squares the condition number, which costs only width here, since nothing of it is rounded.
"""

from collections.abc import Callable
from functools import partial

import gmpy2
import numpy as np

from bigfix._api._comparisons import where
from bigfix._api._fourier import fitted
from bigfix._arrays._shaped import Shaped
from bigfix._tracing._tree import Tree

from ._definite import Definite
from ._dyadic import SLACK, Dyadic
from ._eigen import eigenpairs
from ._operands import Call, dyadic
from ._rounding import nearest
from ._systems import gram, roots_of, singular_values

GUARD = 16  # bits below the ulp, to which the vectors are computed


def _completed(call: Call, q: Dyadic, known: Tree, columns: int) -> Tree:
    """Returns so many orthonormal columns: those of q that are `known`, and others for the rest.

    The others are the eigenvectors of I - Q Q^H for the eigenvalue 1, which come last.
    """
    count, rows, _ = q.shape
    result = call.nearest(lambda _: q, q.shape)
    if known.all() and columns == q.shape[2]:
        return result
    others = call.result(
        eigenpairs(q.times(q.H).identity_minus(), call.fmt.frac_bits)[1], (count, rows, rows)
    )
    mask = np.pad(known, ((0, 0), (0, 0), (0, columns - q.shape[2])))
    return where(mask, fitted(result, columns, 2), others[..., :columns])


def qr(call: Call, complete: bool, array: Shaped) -> list[Tree]:
    """Q is A Y for the inverse Cholesky factor Y, and is off by no more than a multiple of the defect."""
    a, (count, rows, columns) = dyadic(array), array.shape
    leading = a.take(np.s_[:, :, : (k := min(rows, columns))])
    definite = Definite(gram(leading), call.bits).begin()

    def q(accuracy: int) -> Dyadic:
        definite.refine(accuracy + SLACK)
        return leading.times(definite.y, accuracy + 2)

    def r(accuracy: int) -> Dyadic:
        return q(accuracy + max(a.log_norm, 0) + 2).H.times(a, accuracy + 2).weighted((0, 1, 1))

    width = rows if complete else k
    vectors = _completed(call, nearest(q, call.fmt.frac_bits + GUARD), np.ones((count, 1, k), bool), width)
    return [vectors, fitted(call.nearest(r, (count, k, columns)), width, 1)]


def svd(call: Call, full: bool, array: Shaped) -> list[Tree]:
    """V has the eigenvectors of the Gram matrix, and U the columns of A V over their lengths.

    A length of 2**-accuracy magnifies the error of two columns' product 2**(2 accuracy) times, so V has
    thrice the accuracy. A shorter column counts as zero.
    """
    a, is_wide = dyadic(array), array.shape[1] < array.shape[2]
    a = a.H.plain() if is_wide else a
    (count, rows, columns), accuracy, size = a.shape, call.fmt.frac_bits + GUARD, max(a.log_norm, 0)
    product, fine = gram(a), 3 * accuracy + 2 * size + 2 * SLACK
    squares, v = (x.take(np.s_[:, :, ::-1]) for x in eigenpairs(product, fine))
    integers, scale = squares.floor(-fine).integers()[0], accuracy + size + SLACK
    known = integers > 1 << fine - 2 * accuracy
    inverses = (
        np.frompyfunc(gmpy2.isqrt, 1, 1)((1 << 2 * scale + fine) // np.where(known, integers, 1)) * known
    )
    u = a.times(v).entrywise(Dyadic.from_integers(a.device, [inverses], -scale)).floor(-accuracy - SLACK)

    def values(wanted: int) -> Dyadic:
        return roots_of(squares, wanted) if 2 * wanted + 3 <= fine else singular_values(product, wanted)

    left, right = _completed(call, u, known, rows if full else columns), call.nearest(lambda _: v, v.shape)
    left, right = (right, left) if is_wide else (left, right)
    return [left, call.nearest(values, (count, columns)), right.mT.conj()]


def values_only(call: Call, array: Shaped) -> list[Tree]:
    approximate: Callable[[int], Dyadic] = partial(singular_values, gram(dyadic(array)))
    return [call.nearest(approximate, (len(array), min(array.shape[1:])))]
