"""Linear algebra as in numpy.linalg, right to the last place however ill-conditioned the matrix."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

from ._api._numpy_table import FOR_FIXED_POINT
from ._api._reductions import without_axes
from ._linalg import _norms
from ._linalg._definite import Definite
from ._linalg._determinant import determinants
from ._linalg._eigen import approximate_eigenvalues, eigenpairs
from ._linalg._operands import Call, dyadic, hermitian
from ._linalg._rounding import nearest
from ._linalg._systems import LeastSquares, squared_residuals

__all__ = [
    "EighResult",
    "LinAlgError",
    "cholesky",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "norm",
    "solve",
]


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


def solve(a: Any, b: Any, *, int_bits: int | None = None) -> Any:
    """The x with a @ x = b. As in NumPy, `b` is one vector, or a matrix or a stack of them."""
    call = Call("solve", [a, b], int_bits)
    a, b, vector = call.system(square=True)
    shape = b.shape[:-1] if vector else b.shape
    if not b.size:
        return call.zeros(shape)
    with call.working(a.shape[:-2]):
        system, right = LeastSquares(dyadic(a), call.fmt.bits), dyadic(b)
        return call.result(nearest(lambda accuracy: system.solve(right, accuracy), call.fmt.frac_bits), shape)


def inv(a: Any, *, int_bits: int | None = None) -> Any:
    """The inverse. `int_bits` makes room for the large entries that an ill-conditioned matrix gives."""
    call = Call("inv", [a], int_bits)
    if not (a := call.matrices()).size:
        return call.zeros(a.shape)
    with call.working(a.shape[:-2]):
        return call.result(
            nearest(LeastSquares(dyadic(a), call.fmt.bits).inverse, call.fmt.frac_bits), a.shape
        )


def lstsq(a: Any, b: Any, rcond: None = None, *, int_bits: int | None = None) -> tuple[Any, Any, int, Any]:
    """The x that brings a @ x nearest to b, or the shortest that makes them equal. `a` must have full rank.

    As in NumPy, it comes with the squared length of each column's residual if `a` has more rows than columns,
    with the rank, and with the singular values.
    """
    if rcond is not None:
        raise ValueError("bigfix.linalg.lstsq drops no singular values, so rcond must be None")
    call = Call("lstsq", [a, b], int_bits)
    a, b, vector = call.system(square=False)
    (*stack, rows, columns), frac_bits = a.shape, call.fmt.frac_bits
    rank, sides = min(rows, columns), b.shape[-1]
    shapes = (*stack, columns, *[sides] * (not vector)), (*stack, sides * (rows > columns)), (*stack, rank)
    x, residuals, singular = (
        call.zeros(shapes[0]),
        call.zeros(shapes[1], real=True),
        call.zeros(shapes[2], real=True),
    )
    with call.working(tuple(stack), "does not have full rank"):
        system, right = LeastSquares(dyadic(a), call.fmt.bits) if a.size else None, dyadic(b)
        if system and x.size:
            x = call.result(nearest(lambda accuracy: system.solve(right, accuracy), frac_bits), x.shape)
        if residuals.size:
            squares = nearest(lambda accuracy: squared_residuals(system, right, accuracy), frac_bits)
            residuals = call.result(squares, residuals.shape)
        if system:
            singular = call.result(nearest(system.singular_values, frac_bits), singular.shape)
    return x, residuals, rank, singular


def det(a: Any, *, int_bits: int | None = None) -> Any:
    """The determinant, which is 0 for a singular matrix."""
    call = Call("det", [a], int_bits)
    if not (a := call.matrices()).size:
        return call.zeros(a.shape[:-2]) + 1
    with call.working(a.shape[:-2]):
        return call.result(determinants(dyadic(a), call.fmt), a.shape[:-2])


def cholesky(a: Any, *, upper: bool = False, int_bits: int | None = None) -> Any:
    """The lower triangular L with L @ L.conj().T = a, from the lower triangle of `a`.

    With `upper`, it is L.conj().T, from the upper triangle.
    """
    call = Call("cholesky", [a], int_bits)
    if not (a := call.matrices()).size:
        return call.zeros(a.shape)
    with call.working(a.shape[:-2], "is not positive definite"):
        lower = nearest(Definite(hermitian(a, upper), call.fmt.bits).begin().factor, call.fmt.frac_bits)
        return call.result(lower.H if upper else lower, a.shape)


def _is_upper(triangle: str) -> bool:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    return triangle in "Uu"


def eigvalsh(a: Any, UPLO: str = "L", *, int_bits: int | None = None) -> Any:
    """The eigenvalues, ascending, of the symmetric or Hermitian matrix with this lower or upper triangle."""
    call, upper = Call("eigvalsh", [a], int_bits), _is_upper(UPLO)
    if not (a := call.matrices()).size:
        return call.zeros(a.shape[:-1], real=True)
    with call.working(a.shape[:-2]):
        matrices = hermitian(a, upper)
        values = nearest(lambda accuracy: approximate_eigenvalues(matrices, accuracy), call.fmt.frac_bits)
        return call.result(values, a.shape[:-1])


def eigh(a: Any, UPLO: str = "L", *, int_bits: int | None = None) -> EighResult:
    """The eigenvalues of `eigvalsh`, and a matrix whose columns are their unit eigenvectors."""
    call, upper = Call("eigh", [a], int_bits), _is_upper(UPLO)
    if not (a := call.matrices()).size:
        return EighResult(call.zeros(a.shape[:-1], real=True), call.zeros(a.shape))
    with call.working(a.shape[:-2]):
        values, vectors = eigenpairs(hermitian(a, upper), call.fmt.frac_bits)
        return EighResult(call.result(values, a.shape[:-1]), call.result(vectors, a.shape))


def norm(
    x: Any,
    ord: float | str | None = None,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    *,
    int_bits: int | None = None,
) -> Any:
    """The exact norm, rounded once. `ord` is 1, 2 or inf for vectors, and 1, "fro" or inf for matrices."""
    call = Call("norm", [x], int_bits)
    (x,) = call.arrays
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    if len(axes) not in (1, 2) and (ord, axis) != (None, None):
        raise ValueError(f"{call.name} takes one axis for vectors or two for matrices, not {len(axes)}")
    if ord is None or ord == (2 if len(axes) == 1 else "fro"):
        result = _norms.euclidean(x, axes, call.fmt)
    elif ord in (1, math.inf):
        summed, compared = (axes[:1], axes[1:]) if ord == 1 else (axes[1:], axes[:1])
        result = _norms.largest_sum(x, summed, compared, call.fmt)
    else:
        orders = "vectors: 1, 2 and inf" if len(axes) == 1 else "matrices: 1, 'fro' and inf"
        raise ValueError(f"{call.name} has no order {ord!r}; it has these for {orders}")
    return without_axes(result, axes, keepdims)


FOR_FIXED_POINT.update(
    {getattr(np.linalg, f.__name__): f for f in (cholesky, det, eigh, eigvalsh, inv, lstsq, norm, solve)}
)
