"""The Cholesky and QR factorisations, and the singular value decomposition."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from functools import partial
from typing import Literal, overload

from numpy.linalg import LinAlgError

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._shaped import Shaped
from bigfix._arrays._vetting import vetted
from bigfix._linalg import _floats, _orthogonal
from bigfix._linalg._definite import Definite
from bigfix._linalg._operands import Call, hermitian
from bigfix._linalg._rounding import nearest
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._results import QRResult, SVDResult, real, real_or_complex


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
        return real_or_complex(call.zeros(stack.shape))
    call.widen(1)

    def factored(a: Shaped) -> list[Array | Complex]:
        lower = nearest(Definite(hermitian(a, upper), call.bits).begin().factor, call.fmt.frac_bits)
        return [call.result(lower.H if upper else lower, a.shape)]

    (factor,) = call.for_stacks(factored, stack, fault="is not positive definite")
    return real_or_complex(call.finished(factor, -1))


def _with_elements(call: Call) -> Shaped:
    if not (stack := call.matrices(square=False)).size:
        raise LinAlgError(f"{call.name} takes matrices with elements, not shape {stack.shape}")
    call.widen(1)
    return stack


@_floats.also_for_floats((0,), (1,), name="qr")
def _qr(a: ArrayLike, complete: bool, *, int_bits: int | None) -> QRResult:
    call = Call("qr", [a], int_bits)
    q, r = call.for_stacks(partial(_orthogonal.qr, call, complete), _with_elements(call))
    return QRResult(call.finished(q), call.finished(r, -1))


@overload
def qr(
    a: ArrayLike, mode: Literal["reduced", "complete"] = ..., *, int_bits: int | None = None
) -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"], *, int_bits: int | None = None) -> Array | Complex: ...
@vetted
def qr(a: ArrayLike, mode: str = "reduced", *, int_bits: int | None = None) -> QRResult | Array | Complex:
    """Factors a matrix as `Q @ R`, with orthonormal columns in Q, and a triangular R.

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
        Both factors, or R alone. Its diagonal is positive, or 0 for a column that depends on earlier ones.

    Raises
    ------
    LinAlgError
        If `a` is not a matrix with elements, or a stack of them.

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
    return real(
        call.finished(call.for_stacks(partial(_orthogonal.values_only, call), _with_elements(call))[0], -1)
    )


@_floats.also_for_floats((0,), (1,), (0,), name="svd")
def _svd(a: ArrayLike, full: bool, *, int_bits: int | None) -> SVDResult:
    call = Call("svd", [a], int_bits)
    u, s, vh = call.for_stacks(partial(_orthogonal.svd, call, full), _with_elements(call))
    return SVDResult(call.finished(u), real(call.finished(s, -1)), call.finished(vh))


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
