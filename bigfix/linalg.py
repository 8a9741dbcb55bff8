"""Linear algebra as in `numpy.linalg`, correctly rounded however ill-conditioned the matrix is.

Each function takes real or complex matrices, or stacks of them, and counts host operands exactly.
"""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar, overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

from ._api._comparisons import where
from ._api._join import as_arrays
from ._api._powers import log
from ._api._reductions import without_axes
from ._arrays._array import Array
from ._arrays._complex import Complex
from ._arrays._shaped import Shaped
from ._arrays._vetting import vetted
from ._arrays._widening import widened
from ._linalg import _floats, _norms, _orthogonal
from ._linalg._definite import Definite
from ._linalg._determinant import determinants
from ._linalg._eigen import approximate_eigenvalues, eigenpairs
from ._linalg._operands import Call, dyadic, hermitian
from ._linalg._rounding import nearest
from ._linalg._systems import LeastSquares, squared_residuals
from ._numbers._format import with_whole_part
from ._numbers._sizes import GROUP_BITS
from ._tracing._operand_types import ArrayLike, ComplexLike, RealLike

__all__ = [
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cholesky",
    "cond",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "norm",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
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


class QRResult(NamedTuple):
    """The result of `qr`, which unpacks as a tuple: `Q` and `R`.

    Examples
    --------
    >>> bf.linalg.qr(bf.array([[-2]], bits=96)).R
    Array([[2.0]], bits=96, int_bits=24)
    """

    Q: Array | Complex
    R: Array | Complex


class SVDResult(NamedTuple):
    """The result of `svd`, which unpacks as a tuple: `U`, the singular values `S`, and `Vh`.

    Examples
    --------
    >>> bf.linalg.svd(bf.array([[-2]], bits=96)).S
    Array([2.0], bits=96, int_bits=24)
    """

    U: Array | Complex
    S: Array
    Vh: Array | Complex


class SlogdetResult(NamedTuple):
    """The result of `slogdet`, which unpacks as a tuple: `sign` and `logabsdet`.

    Examples
    --------
    >>> bf.linalg.slogdet(bf.array([[-2]], bits=96)).sign
    Array(-1.0, bits=96, int_bits=24)
    """

    sign: Array | Complex
    logabsdet: Array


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


def _with_elements(call: Call) -> Shaped:
    if not (stack := call.matrices(square=False)).size:
        raise LinAlgError(f"{call.name} takes matrices with elements, not shape {stack.shape}")
    call.widen(1)
    return stack


@_floats.also_for_floats((0,), (1,), name="qr")
def _qr(a: ArrayLike, complete: bool, *, int_bits: int | None) -> QRResult:
    call = Call("qr", [a], int_bits)
    factors = partial(_orthogonal.qr, call, complete)
    q, r = call.for_stacks(
        factors, _with_elements(call), fault="has leading columns that are not independent"
    )
    return QRResult(call.finished(q), call.finished(r, -1))


@overload
def qr(
    a: ArrayLike, mode: Literal["reduced", "complete"] = ..., *, int_bits: int | None = None
) -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"], *, int_bits: int | None = None) -> Array | Complex: ...
@vetted
def qr(a: ArrayLike, mode: str = "reduced", *, int_bits: int | None = None) -> QRResult | Array | Complex:
    """Factors a matrix as `Q @ R`, with orthonormal columns in Q and a positive diagonal in the triangular R.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.
    mode : {"reduced", "complete", "r"}, default "reduced"
        Whether Q has min(m, n) columns for an m x n matrix, is square, or is left out.
    int_bits : int, optional
        Another width for the whole part of the results, which keep their fraction.

    Returns
    -------
    QRResult, or Array or Complex
        Both factors, or R alone.

    Raises
    ------
    LinAlgError
        If the first min(m, n) columns are not independent.

    Examples
    --------
    >>> bf.linalg.qr(bf.array([[3, 0], [4, 5]], bits=96)).R.to_ints()
    [[5, 4], [0, 3]]
    """
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    factors = _qr(a, mode == "complete", int_bits=int_bits)
    return factors.R if mode == "r" else factors


@vetted
@_floats.also_for_floats((1,))
def svdvals(a: ArrayLike, *, int_bits: int | None = None) -> Array:
    """Returns the singular values of a matrix.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.
    int_bits : int, optional
        Another width for the whole part of the results, which keep their fraction.

    Returns
    -------
    Array
        The values in descending order.

    Raises
    ------
    LinAlgError
        If `a` is not a matrix with elements, or a stack of them.

    Examples
    --------
    >>> bf.linalg.svdvals(bf.array([[0, 2], [-8, 0]], bits=96)).to_ints()
    [8, 2]
    """
    call = Call("svdvals", [a], int_bits)
    return _real(
        call.finished(call.for_stacks(partial(_orthogonal.values_only, call), _with_elements(call))[0], -1)
    )


@_floats.also_for_floats((0,), (1,), (0,), name="svd")
def _svd(a: ArrayLike, full: bool, *, int_bits: int | None) -> SVDResult:
    call = Call("svd", [a], int_bits)
    u, s, vh = call.for_stacks(partial(_orthogonal.svd, call, full), _with_elements(call))
    return SVDResult(call.finished(u), _real(call.finished(s, -1)), call.finished(vh))


@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: Literal[True] = True, *, int_bits: int | None = None
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, *, compute_uv: Literal[False], int_bits: int | None = None
) -> Array: ...
@vetted
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, *, int_bits: int | None = None
) -> SVDResult | Array:
    """Factors a matrix as `U @ diag(S) @ Vh`, with orthonormal columns in U and rows in Vh.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.
    full_matrices : bool, default True
        Whether U and Vh are square, or have only as many vectors as there are singular values.
    compute_uv : bool, default True
        Whether to return the vectors too.
    int_bits : int, optional
        Another width for the whole part of the results, which keep their fraction.

    Returns
    -------
    SVDResult or Array
        The three factors, or S alone, which is in descending order.

    Raises
    ------
    LinAlgError
        If `a` is not a matrix with elements, or a stack of them.

    Examples
    --------
    >>> bf.linalg.svd(bf.array([[0, 2], [-8, 0]], bits=96)).U.to_ints()
    [[0, 1], [-1, 0]]
    """
    return _svd(a, full_matrices, int_bits=int_bits) if compute_uv else svdvals(a, int_bits=int_bits)


@vetted
def cond(a: ArrayLike) -> Array:
    """Returns the condition number: the largest singular value over the least.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.

    Returns
    -------
    Array
        The ratios. One over 2**(2 * bits) counts as that of a singular matrix, and is marked.

    Raises
    ------
    LinAlgError
        If `a` is not a matrix with elements, or a stack of them.

    Examples
    --------
    >>> bf.linalg.cond(bf.array([[0, 2], [-8, 0]], bits=96)).to_ints()
    4
    """
    (wide,), rounded = widened(a)
    values = svdvals(wide)
    largest, least = values[..., 0], values[..., -1]
    result: Array = rounded(largest / where(least << wide.bits - GROUP_BITS < largest, 0, least))
    return result


@vetted
def slogdet(a: ArrayLike) -> SlogdetResult:
    """Returns the sign of the determinant and the logarithm of its magnitude, which do not overflow.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.

    Returns
    -------
    SlogdetResult
        For a singular matrix the sign is 0, and the logarithm is marked.

    Raises
    ------
    LinAlgError
        If the matrix is not square.

    Examples
    --------
    >>> bf.linalg.slogdet(bf.array([[0, 2], [-8, 0]], bits=96)).logabsdet.to_numpy().round(3).item()
    2.773
    """
    (wide,), rounded = widened(a)
    size = abs(determinant := det(wide))
    return SlogdetResult(rounded(determinant / where(size == 0, 1, size)), rounded(log(size)))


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
        The order: 1, 2 or inf, or for matrices also "fro". By default it is the root of the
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
    elif ord == 2:
        moveaxis: Any = np.moveaxis  # whose stubs do not know bigfix arrays
        moved = moveaxis(as_arrays([x], name)[0][0], axes, (-2, -1))
        largest = svdvals(moved, int_bits=int_bits)[..., 0]
        return without_axes(
            largest._viewed([1 if k in axes else n for k, n in enumerate(array.shape)]).copy(), axes, keepdims
        )
    elif ord in (1, math.inf):
        summed, compared = (axes[:1], axes[1:]) if ord == 1 else (axes[1:], axes[:1])
        result = method.largest_sum(array, summed, compared, wanted)
    else:
        orders = "vectors: 1, 2 and inf" if len(axes) == 1 else "matrices: 1, 2, 'fro' and inf"
        raise ValueError(f"{name} has no order {ord!r}; it has these for {orders}")
    return without_axes(_real(call.finished(result, -1) if call else result), axes, keepdims)
