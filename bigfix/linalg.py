"""Linear algebra as in `numpy.linalg`, correctly rounded however ill-conditioned the matrix is.

Each function takes real or complex matrices, or stacks of them, and counts host operands exactly.
"""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, overload

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

from ._api._join import as_arrays
from ._api._reductions import without_axes
from ._arrays._array import Array
from ._arrays._complex import Complex
from ._arrays._shaped import Shaped
from ._arrays._vetting import vetted
from ._linalg import _floats, _norms
from ._linalg._definite import Definite
from ._linalg._determinant import determinants
from ._linalg._eigen import approximate_eigenvalues, eigenpairs
from ._linalg._operands import Call, dyadic, hermitian
from ._linalg._rounding import nearest
from ._linalg._systems import LeastSquares, squared_residuals
from ._numbers._format import with_whole_part
from ._tracing._operand_types import ArrayLike, ComplexLike, RealLike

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


Vectors = TypeVar("Vectors", bound=Array | Complex, covariant=True)


class EighResult(NamedTuple, Generic[Vectors]):
    """The result of `eigh`, which unpacks as a pair.

    `eigenvalues` has the real eigenvalues in ascending order, and the columns of `eigenvectors` are their
    unit eigenvectors.

    Examples
    --------
    >>> bf.linalg.eigh(bf.array([[2]], bits=96)).eigenvalues
    Array([2.0], bits=96, int_bits=24)
    """

    eigenvalues: Array
    eigenvectors: Vectors


def _real(result: Shaped) -> Array:
    """Returns a result that is real even for a complex matrix, with the type that says so."""
    assert isinstance(result, Array)
    return result


def _real_or_complex(result: Shaped) -> Array | Complex:
    return result._operand


@overload
def solve(a: RealLike, b: RealLike, *, int_bits: int | None = None) -> Array: ...
@overload
def solve(a: ComplexLike, b: ArrayLike, *, int_bits: int | None = None) -> Complex: ...
@overload
def solve(a: ArrayLike, b: ComplexLike, *, int_bits: int | None = None) -> Complex: ...
@vetted
@_floats.also_for_floats((-1, 1))
def solve(a: ArrayLike, b: ArrayLike, *, int_bits: int | None = None) -> Array | Complex:
    """Solves the linear system `a @ x == b`.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    b : array_like
        One vector, or a matrix or a stack of them.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact solution, rounded to nearest. Entries that do not fit are marked.

    Raises
    ------
    LinAlgError
        If `a` is singular or not square, or the shapes do not match.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.solve(bf.array([[2, 1], [1, 2]], bits=96), [4, 5])
    Array([1.0, 2.0], bits=96, int_bits=24)
    """
    call = Call("solve", [a, b], int_bits)
    left, right, vector = call.system(square=True)
    shape = right.shape[:-1] if vector else right.shape
    if not right.size:
        return _real_or_complex(call.zeros(shape))
    call.widen()

    def solved(a: Shaped, b: Shaped) -> list[Array | Complex]:
        return [call.nearest(partial(LeastSquares(dyadic(a), call.bits).solve, dyadic(b)), b.shape)]

    return _real_or_complex(call.finished(call.for_stacks(solved, left, right)[0]._viewed(shape)))


@overload
def inv(a: RealLike, *, int_bits: int | None = None) -> Array: ...
@overload
def inv(a: ComplexLike, *, int_bits: int | None = None) -> Complex: ...
@vetted
@_floats.also_for_floats((-1,))
def inv(a: ArrayLike, *, int_bits: int | None = None) -> Array | Complex:
    """Returns the inverse of a matrix.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact inverse, rounded to nearest. An ill-conditioned matrix gives large entries, which are marked
        unless `int_bits` holds them.

    Raises
    ------
    LinAlgError
        If `a` is singular or not square.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.inv(bf.array([[1, 2], [3, 4]], bits=96)).to_strings()
    [['-2.0', '1.0'], ['1.5', '-0.5']]
    """
    call = Call("inv", [a], int_bits)
    if not (stack := call.matrices()).size:
        return _real_or_complex(call.zeros(stack.shape))
    call.widen(1)
    (inverse,) = call.for_stacks(
        lambda a: [call.nearest(LeastSquares(dyadic(a), call.bits).inverse, a.shape)], stack
    )
    return _real_or_complex(call.finished(inverse, 1))


@overload
def lstsq(
    a: RealLike, b: RealLike, rcond: None = None, *, int_bits: int | None = None
) -> tuple[Array, Array, int, Array]: ...
@overload
def lstsq(
    a: ComplexLike, b: ArrayLike, rcond: None = None, *, int_bits: int | None = None
) -> tuple[Complex, Array, int, Array]: ...
@overload
def lstsq(
    a: ArrayLike, b: ComplexLike, rcond: None = None, *, int_bits: int | None = None
) -> tuple[Complex, Array, int, Array]: ...
@vetted
@_floats.also_for_floats((-1, 1), (0, 2), None, (1, 0))
def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: None = None, *, int_bits: int | None = None
) -> tuple[Array | Complex, Array, int, Array]:
    """Returns the x that brings `a @ x` nearest to `b`, or the shortest x that makes them equal.

    Parameters
    ----------
    a : array_like
        A matrix of full rank, or a stack of them.
    b : array_like
        One vector, or a matrix or a stack of them.
    rcond : None
        It is accepted as in NumPy, but no singular value is ever dropped.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    x : Array or Complex
        The exact solution, rounded to nearest.
    residuals : Array
        The squared length of each column's residual if `a` has more rows than columns, and otherwise empty.
    rank : int
        The rank of `a`.
    s : Array
        The singular values of `a`.

    Raises
    ------
    LinAlgError
        If `a` does not have full rank, or the shapes do not match.
    ValueError
        If `rcond` is not None.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> x, residuals, rank, s = bf.linalg.lstsq(bf.array([[1], [1]], bits=96), [1, 2])
    >>> x.to_strings(), residuals.to_strings()
    (['1.5'], ['0.5'])
    """
    if rcond is not None:
        raise ValueError("bigfix.linalg.lstsq drops no singular values, so rcond must be None")
    call = Call("lstsq", [a, b], int_bits)
    left, right, vector = call.system(square=False)
    (rows, columns), count = left.shape[-2:], right.shape[-1]
    rank = min(rows, columns)
    shapes = (columns, *[count] * (not vector)), (count * (rows > columns),), (rank,)
    call.widen(2)

    def solved(a: Shaped, b: Shaped) -> list[Array | Complex]:
        system, sides = LeastSquares(dyadic(a), call.bits) if a.size else None, dyadic(b)
        methods: tuple[Any, ...] = (
            system and partial(system.solve, sides),
            partial(squared_residuals, system, sides),
            system and system.singular_values,
        )
        return [
            call.nearest(method, (len(a), *shape))
            if method and len(a) and all(shape)
            else call.zeros((len(a), *shape), real=k > 0)
            for k, (method, shape) in enumerate(zip(methods, shapes, strict=True))
        ]

    x, residuals, singular = call.for_stacks(solved, left, right, fault="does not have full rank")
    residuals, singular = call.finished(residuals, -2, True), call.finished(singular, -1, True)
    return call.finished(x), _real(residuals), rank, _real(singular)


@overload
def det(a: RealLike, *, int_bits: int | None = None) -> Array: ...
@overload
def det(a: ComplexLike, *, int_bits: int | None = None) -> Complex: ...
@vetted
@_floats.also_for_floats((_floats.ORDER,))
def det(a: ArrayLike, *, int_bits: int | None = None) -> Array | Complex:
    """Returns the determinant of a matrix, which is 0 for a singular one.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact determinant, rounded to nearest. It is marked if it does not fit.

    Raises
    ------
    LinAlgError
        If `a` is not square.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.det(bf.array([[1, 2], [3, 4]], bits=96))
    Array(-2.0, bits=96, int_bits=24)
    """
    call = Call("det", [a], int_bits)
    if not (stack := call.matrices()).size:
        return _real_or_complex(call.zeros(stack.shape[:-2]) + 1)
    if not call.is_whole:
        call.widen(stack.shape[-1])
    (found,) = call.for_stacks(lambda a: [call.result(determinants(dyadic(a), call.fmt), (len(a),))], stack)
    return _real_or_complex(call.finished(found, -stack.shape[-1]))


@overload
def cholesky(a: RealLike, *, upper: bool = False, int_bits: int | None = None) -> Array: ...
@overload
def cholesky(a: ComplexLike, *, upper: bool = False, int_bits: int | None = None) -> Complex: ...
@vetted
@_floats.also_for_floats((0.5,))
def cholesky(a: ArrayLike, *, upper: bool = False, int_bits: int | None = None) -> Array | Complex:
    """Returns the lower triangular L with `L @ L.conj().T == a`, from the lower triangle of `a`.

    Parameters
    ----------
    a : array_like
        A positive definite symmetric or Hermitian matrix, or a stack of them.
    upper : bool, default False
        Whether to read the upper triangle instead, and to return `L.conj().T`.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact factor, rounded to nearest.

    Raises
    ------
    LinAlgError
        If `a` is not square or not positive definite.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.cholesky(bf.array([[4, 2], [2, 10]], bits=96)).to_ints()
    [[2, 0], [1, 3]]
    """
    call = Call("cholesky", [a], int_bits)
    call.square_the_denominator()
    if not (stack := call.matrices()).size:
        return _real_or_complex(call.zeros(stack.shape))
    call.widen(1)

    def factored(a: Shaped) -> list[Array | Complex]:
        lower = nearest(Definite(hermitian(a, upper), call.bits).begin().factor, call.fmt.frac_bits)
        return [call.result(lower.H if upper else lower, a.shape)]

    (factor,) = call.for_stacks(factored, stack, fault="is not positive definite")
    return _real_or_complex(call.finished(factor, -1))


def _is_upper(triangle: str) -> bool:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    return triangle in "Uu"


@vetted
@_floats.also_for_floats((1,))
def eigvalsh(a: ArrayLike, UPLO: str = "L", *, int_bits: int | None = None) -> Array:
    """Returns the eigenvalues of a symmetric or Hermitian matrix.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    UPLO : {"L", "U"}, default "L"
        Whether the lower or the upper triangle of `a` is read.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array
        The exact eigenvalues, rounded to nearest, in ascending order.

    Raises
    ------
    LinAlgError
        If `a` is not square.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.eigvalsh(bf.array([[2, 1], [1, 2]], bits=96))
    Array([1.0, 3.0], bits=96, int_bits=24)
    """
    call, upper = Call("eigvalsh", [a], int_bits), _is_upper(UPLO)
    if not (stack := call.matrices()).size:
        return _real(call.zeros(stack.shape[:-1], real=True))
    call.widen(1)

    def values(a: Shaped) -> list[Array | Complex]:
        return [call.nearest(partial(approximate_eigenvalues, hermitian(a, upper)), a.shape[:-1])]

    return _real(call.finished(call.for_stacks(values, stack)[0], -1))


@overload
def eigh(a: RealLike, UPLO: str = "L", *, int_bits: int | None = None) -> EighResult[Array]: ...
@overload
def eigh(a: ComplexLike, UPLO: str = "L", *, int_bits: int | None = None) -> EighResult[Complex]: ...
@vetted
@_floats.also_for_floats((1,), (0,))
def eigh(a: ArrayLike, UPLO: str = "L", *, int_bits: int | None = None) -> EighResult[Array | Complex]:
    """Returns the eigenvalues and the eigenvectors of a symmetric or Hermitian matrix.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    UPLO : {"L", "U"}, default "L"
        Whether the lower or the upper triangle of `a` is read.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    EighResult
        The `eigenvalues` of `eigvalsh`, and a matrix `eigenvectors` whose columns are their unit
        eigenvectors.

    Raises
    ------
    LinAlgError
        If `a` is not square.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> values, vectors = bf.linalg.eigh(bf.array([[2, 1], [1, 2]], bits=96))
    >>> values.to_ints(), f"{abs(vectors[0, 0]):.15f}"
    ([1, 3], '0.707106781186548')
    """
    call, upper = Call("eigh", [a], int_bits), _is_upper(UPLO)
    if not (stack := call.matrices()).size:
        return EighResult(_real(call.zeros(stack.shape[:-1], real=True)), call.zeros(stack.shape))
    call.widen(1)

    def pairs(a: Shaped) -> list[Array | Complex]:
        values, vectors = eigenpairs(hermitian(a, upper), call.fmt.frac_bits)
        return [call.result(values, a.shape[:-1]), call.result(vectors, a.shape)]

    values, vectors = call.for_stacks(pairs, stack)
    return EighResult(_real(call.finished(values, -1)), call.finished(vectors))


@vetted
def norm(
    x: ArrayLike,
    ord: float | str | None = None,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    *,
    int_bits: int | None = None,
) -> Array:
    """Returns the norm of a vector or a matrix, exact and then rounded once.

    Parameters
    ----------
    x : array_like
        The array.
    ord : {1, 2, inf, "fro"}, optional
        The order: 1, 2 or inf for vectors, and 1, "fro" or inf for matrices. By default it is the root of the
        sum of all squared magnitudes.
    axis : int or pair of int, optional
        The axis of the vectors, or the two of the matrices. By default they are all axes.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array
        The norms. Those that do not fit are marked.

    Raises
    ------
    ValueError
        If there is no such order for this number of axes.
    TypeError
        If no operand has a precision, or `int_bits` is given for floats or leaves no room for a fraction.
    OverflowError, ZeroDivisionError, ValueError
        If an operand has a marked element.

    Examples
    --------
    >>> bf.linalg.norm(bf.array([3, 4], bits=96))
    Array(5.0, bits=96, int_bits=24)
    """
    name, fmt = "bigfix.linalg.norm", _floats.float_among([x], stays_whole=int_bits is not None)
    if fmt:
        (array,), call = as_arrays([x], name)[0], None
        wanted: Any = fmt if int_bits is None else with_whole_part(fmt, int_bits)
    else:
        call = Call("norm", [x], int_bits)
        call.widen(1)
        (array,), wanted = call.arrays, call.fmt
    method: Any = _norms if call else _floats
    axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
    if len(axes) not in (1, 2) and (ord, axis) != (None, None):
        raise ValueError(f"{name} takes one axis for vectors or two for matrices, not {len(axes)}")
    if ord is None or ord == (2 if len(axes) == 1 else "fro"):
        result = method.euclidean(array, axes, wanted)
    elif ord in (1, math.inf):
        summed, compared = (axes[:1], axes[1:]) if ord == 1 else (axes[1:], axes[:1])
        result = method.largest_sum(array, summed, compared, wanted)
    else:
        orders = "vectors: 1, 2 and inf" if len(axes) == 1 else "matrices: 1, 'fro' and inf"
        raise ValueError(f"{name} has no order {ord!r}; it has these for {orders}")
    return without_axes(_real(call.finished(result, -1) if call else result), axes, keepdims)
