"""Linear algebra as in numpy.linalg, right to the last place however ill-conditioned the matrix."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

from ._api._numpy_table import FOR_FIXED_POINT
from ._api._reductions import without_axes
from ._arrays._vetting import vetted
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


@vetted
def solve(a: Any, b: Any, *, int_bits: int | None = None) -> Any:
    """The x with a @ x = b. As in NumPy, `b` is one vector, or a matrix or a stack of them."""
    call = Call("solve", [a, b], int_bits)
    a, b, vector = call.system(square=True)
    shape = b.shape[:-1] if vector else b.shape
    if not b.size:
        return call.zeros(shape)
    call.widen()

    def solved(a: Any, b: Any) -> list[Any]:
        return [call.nearest(partial(LeastSquares(dyadic(a), call.bits).solve, dyadic(b)), b.shape)]

    return call.finished(call.for_stacks(solved, a, b)[0]._viewed(shape))


@vetted
def inv(a: Any, *, int_bits: int | None = None) -> Any:
    """The inverse. `int_bits` makes room for the large entries that an ill-conditioned matrix gives."""
    call = Call("inv", [a], int_bits)
    if not (a := call.matrices()).size:
        return call.zeros(a.shape)
    call.widen(1)
    (inverse,) = call.for_stacks(
        lambda a: [call.nearest(LeastSquares(dyadic(a), call.bits).inverse, a.shape)], a
    )
    return call.finished(inverse, 1)


@vetted
def lstsq(a: Any, b: Any, rcond: None = None, *, int_bits: int | None = None) -> tuple[Any, Any, int, Any]:
    """The x that brings a @ x nearest to b, or the shortest that makes them equal. `a` must have full rank.

    As in NumPy, it comes with the squared length of each column's residual if `a` has more rows than columns,
    with the rank, and with the singular values.
    """
    if rcond is not None:
        raise ValueError("bigfix.linalg.lstsq drops no singular values, so rcond must be None")
    call = Call("lstsq", [a, b], int_bits)
    a, b, vector = call.system(square=False)
    (rows, columns), sides = a.shape[-2:], b.shape[-1]
    rank = min(rows, columns)
    shapes = (columns, *[sides] * (not vector)), (sides * (rows > columns),), (rank,)
    call.widen(2)

    def solved(a: Any, b: Any) -> list[Any]:
        system, right = LeastSquares(dyadic(a), call.bits) if a.size else None, dyadic(b)
        methods: tuple[Any, ...] = (
            system and partial(system.solve, right),
            partial(squared_residuals, system, right),
            system and system.singular_values,
        )
        return [
            call.nearest(method, (len(a), *shape))
            if method and len(a) and all(shape)
            else call.zeros((len(a), *shape), real=k > 0)
            for k, (method, shape) in enumerate(zip(methods, shapes, strict=True))
        ]

    x, residuals, singular = call.for_stacks(solved, a, b, fault="does not have full rank")
    return call.finished(x), call.finished(residuals, -2, True), rank, call.finished(singular, -1, True)


@vetted
def det(a: Any, *, int_bits: int | None = None) -> Any:
    """The determinant, which is 0 for a singular matrix."""
    call = Call("det", [a], int_bits)
    if not (a := call.matrices()).size:
        return call.zeros(a.shape[:-2]) + 1
    if not call.is_whole:
        call.widen(a.shape[-1])
    (found,) = call.for_stacks(lambda a: [call.result(determinants(dyadic(a), call.fmt), (len(a),))], a)
    return call.finished(found, -a.shape[-1])


@vetted
def cholesky(a: Any, *, upper: bool = False, int_bits: int | None = None) -> Any:
    """The lower triangular L with L @ L.conj().T = a, from the lower triangle of `a`.

    With `upper`, it is L.conj().T, from the upper triangle.
    """
    call = Call("cholesky", [a], int_bits)
    call.square_the_denominator()
    if not (a := call.matrices()).size:
        return call.zeros(a.shape)
    call.widen(1)

    def factored(a: Any) -> list[Any]:
        lower = nearest(Definite(hermitian(a, upper), call.bits).begin().factor, call.fmt.frac_bits)
        return [call.result(lower.H if upper else lower, a.shape)]

    return call.finished(call.for_stacks(factored, a, fault="is not positive definite")[0], -1)


def _is_upper(triangle: str) -> bool:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    return triangle in "Uu"


@vetted
def eigvalsh(a: Any, UPLO: str = "L", *, int_bits: int | None = None) -> Any:
    """The eigenvalues, ascending, of the symmetric or Hermitian matrix with this lower or upper triangle."""
    call, upper = Call("eigvalsh", [a], int_bits), _is_upper(UPLO)
    if not (a := call.matrices()).size:
        return call.zeros(a.shape[:-1], real=True)
    call.widen(1)

    def values(a: Any) -> list[Any]:
        return [call.nearest(partial(approximate_eigenvalues, hermitian(a, upper)), a.shape[:-1])]

    return call.finished(call.for_stacks(values, a)[0], -1)


@vetted
def eigh(a: Any, UPLO: str = "L", *, int_bits: int | None = None) -> EighResult:
    """The eigenvalues of `eigvalsh`, and a matrix whose columns are their unit eigenvectors."""
    call, upper = Call("eigh", [a], int_bits), _is_upper(UPLO)
    if not (a := call.matrices()).size:
        return EighResult(call.zeros(a.shape[:-1], real=True), call.zeros(a.shape))
    call.widen(1)

    def pairs(a: Any) -> list[Any]:
        values, vectors = eigenpairs(hermitian(a, upper), call.fmt.frac_bits)
        return [call.result(values, a.shape[:-1]), call.result(vectors, a.shape)]

    values, vectors = call.for_stacks(pairs, a)
    return EighResult(call.finished(values, -1), call.finished(vectors))


@vetted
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
    call.widen(1)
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
    return without_axes(call.finished(result, -1), axes, keepdims)


FOR_FIXED_POINT.update(
    {getattr(np.linalg, f.__name__): f for f in (cholesky, det, eigh, eigvalsh, inv, lstsq, norm, solve)}
)
