"""Eigenvalues, eigenvectors and the roots of polynomials."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from functools import partial
from typing import overload

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._shaped import Shaped
from bigfix._arrays._vetting import vetted
from bigfix._linalg import _floats, _general_eigen, _roots
from bigfix._linalg._dyadic import Dyadic
from bigfix._linalg._eigen import approximate_eigenvalues, eigenpairs
from bigfix._linalg._operands import Call, dyadic, hermitian
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._results import EighResult, EigResult, real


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
        return real(call.zeros(stack.shape[:-1], real=True))
    call.widen(1)

    def values(a: Shaped) -> list[Array | Complex]:
        return [call.nearest(partial(approximate_eigenvalues, hermitian(a, upper)), a.shape[:-1])]

    return real(call.finished(call.for_stacks(values, stack)[0], -1))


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
        return EighResult(real(call.zeros(stack.shape[:-1], real=True)), call.zeros(stack.shape))
    call.widen(1)

    def pairs(a: Shaped) -> list[Array | Complex]:
        values, vectors = eigenpairs(hermitian(a, upper), call.fmt.frac_bits)
        return [call.result(values, a.shape[:-1]), call.result(vectors, a.shape)]

    values, vectors = call.for_stacks(pairs, stack)
    return EighResult(real(call.finished(values, -1)), call.finished(vectors))


def _real_if_possible(call: Call, *results: Dyadic) -> list[Dyadic]:
    """Makes all results real if the operands and all their entries are, as NumPy does, or else complex."""
    if call.is_complex or any(x.is_complex and x.imag.bits for x in results):
        return [x.as_complex() for x in results]
    return [x.real for x in results]


@vetted
@_floats.also_for_floats((1,))
def eigvals(a: ArrayLike, *, int_bits: int | None = None) -> Array | Complex:
    """Returns the eigenvalues of any square matrix.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact eigenvalues, rounded to nearest, in ascending order of real and then of imaginary parts.
        The array is real if `a` and all of them are.

    Raises
    ------
    LinAlgError
        If `a` is not square.

    Examples
    --------
    >>> bf.linalg.eigvals(bf.array([[1, -2], [2, 1]], bits=96))
    Complex([1.0-2.0j, 1.0+2.0j], bits=96, int_bits=24)
    """
    call = Call("eigvals", [a], int_bits)
    if not (stack := call.matrices()).size:
        return call.zeros(stack.shape[:-1])
    call.widen(1)

    def values(a: Shaped) -> list[Array | Complex]:
        (found,) = _real_if_possible(call, _general_eigen.eigenvalues(dyadic(a), call.fmt.frac_bits))
        return [call.result(found, a.shape[:-1])]

    return call.finished(call.for_stacks(values, stack)[0], -1)


@vetted
@_floats.also_for_floats((1,), (0,))
def eig(a: ArrayLike, *, int_bits: int | None = None) -> EigResult:
    """Returns the eigenvalues and the right eigenvectors of a square matrix that has a full set of them.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    EigResult
        The `eigenvalues` of `eigvals`, and their unit `eigenvectors` as columns. The first of each vector's
        largest entries is real and positive. Both arrays are real if `a` and all their entries are.

    Raises
    ------
    LinAlgError
        If `a` is not square, or is defective.

    Examples
    --------
    >>> values, vectors = bf.linalg.eig(bf.array([[1, 3], [0, 5]], bits=96))
    >>> values.to_ints(), vectors.to_strings()
    ([1, 5], [['1.0', '0.6'], ['0.0', '0.8']])
    """
    call = Call("eig", [a], int_bits)
    if not (stack := call.matrices()).size:
        return EigResult(call.zeros(stack.shape[:-1]), call.zeros(stack.shape))
    call.widen(1)

    def pairs(a: Shaped) -> list[Array | Complex]:
        values, vectors = _real_if_possible(call, *_general_eigen.eigenpairs(dyadic(a), call.fmt.frac_bits))
        return [call.result(values, a.shape[:-1]), call.result(vectors, a.shape)]

    fault = "is defective, so it has too few eigenvectors; eigvals gives its eigenvalues"
    values, vectors = call.for_stacks(pairs, stack, fault=fault)
    return EigResult(call.finished(values, -1), call.finished(vectors))


@vetted
@_floats.also_for_floats((0,), name="bigfix.roots")
def roots(p: ArrayLike, *, int_bits: int | None = None) -> Array | Complex:
    """Returns all roots of a polynomial, each as often as its multiplicity.

    Parameters
    ----------
    p : array_like
        The coefficients, highest power first. Leading zeros are dropped.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact roots, rounded to nearest, in ascending order of real and then of imaginary parts. The array
        is real if `p` and all of them are.

    Raises
    ------
    ValueError
        If `p` is not a vector.

    Examples
    --------
    >>> bf.roots(bf.array([1, -4, 5, -2], bits=96))
    Array([1.0, 1.0, 2.0], bits=96, int_bits=24)
    """
    call = Call("bigfix.roots", [p], int_bits)
    if (vector := call.arrays[0]).ndim > 1:
        raise ValueError(f"{call.name} takes a vector of coefficients, not shape {vector.shape}")
    call.widen()

    def found(a: Shaped) -> list[Array | Complex]:
        if not (a.size and (exact := _roots.rounded(dyadic(a), call.fmt.frac_bits))):
            return [call.zeros((1, 0))]
        (row,) = _real_if_possible(call, exact)
        return [call.result(row, row.shape[1:])]

    return call.finished(call.for_stacks(found, vector._viewed((1, vector.size)))[0])
