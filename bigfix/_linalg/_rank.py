"""Ranks and pseudoinverses, from the columns that _modular.py finds to be independent."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from bigfix._api._join import as_arrays
from bigfix._arrays._array import Array
from bigfix._arrays._shaped import Shaped
from bigfix._tracing._tree import Tree

from ._definite import SplitStack
from ._modular import independent_columns
from ._operands import Call, dyadic
from ._systems import LeastSquares, gram


def one_of(**cutoffs: Tree) -> Tree:
    """Returns the cutoff that is given, or None."""
    given = [value for value in cutoffs.values() if value is not None]
    if len(given) > 1:
        raise ValueError(f"give only one of {' and '.join(cutoffs)}")
    return given[0] if given else None


def above(values: Array, cutoff: Tree, relative: bool) -> Array:
    """Tells which singular values are over their matrix's cutoff, or over that times the largest."""
    least: Tree = as_arrays([values, cutoff], "a cutoff")[0][1][..., None]
    kept: Array = values > (least * values[..., :1] if relative else least)
    return kept


def ranks(array: Shaped) -> NDArray[np.intp]:
    """Returns the rank of each matrix. A vector or a number counts as a matrix."""
    if not array.size:
        return np.zeros(array.shape[:-2], np.intp)
    *stack, rows, columns = (1,) * (2 - array.ndim) + array.shape
    a = dyadic(array._viewed((array.size // (rows * columns), rows, columns)))
    return np.asarray(independent_columns(gram(a)).sum(axis=1).reshape(stack))


def pseudoinverses(call: Call, array: Shaped) -> list[Tree]:
    """For a basis C of A's columns, the pseudoinverse is the shortest X with C^H A X = C^H."""
    (count, rows, columns), a = array.shape, dyadic(array)
    a = a.H.plain() if rows < columns else a
    independent = independent_columns(gram(a))
    found = independent.sum(axis=1)
    if (found != found[0]).any():
        raise SplitStack(found == found[0])
    if not found[0]:
        return [call.zeros((count, columns, rows))]
    if independent.all():
        solve = LeastSquares(a, call.bits).inverse
    else:
        basis = a.columns(np.nonzero(independent)[1].reshape(count, -1))
        solve = partial(LeastSquares(basis.H.times(a), 2 * call.bits).solve, basis.H)
    return [
        call.nearest(
            lambda accuracy: solve(accuracy).H if rows < columns else solve(accuracy), (count, columns, rows)
        )
    ]
