"""Linear systems, inverses and powers of matrices."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import operator
from functools import partial
from typing import Any, overload

from bigfix._api._comparisons import where
from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._shaped import Shaped
from bigfix._arrays._vetting import vetted
from bigfix._arrays._widening import widened
from bigfix._linalg import _floats, _matrix_power, _rank
from bigfix._linalg._operands import Call, dyadic
from bigfix._linalg._systems import LeastSquares, squared_residuals
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._factors import svd
from ._results import real, real_or_complex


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
        return real_or_complex(call.zeros(shape))
    call.widen()

    def solved(a: Shaped, b: Shaped) -> list[Array | Complex]:
        return [call.nearest(partial(LeastSquares(dyadic(a), call.bits).solve, dyadic(b)), b.shape)]

    return real_or_complex(call.finished(call.for_stacks(solved, left, right)[0]._viewed(shape)))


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
        return real_or_complex(call.zeros(stack.shape))
    call.widen(1)
    (inverse,) = call.for_stacks(
        lambda a: [call.nearest(LeastSquares(dyadic(a), call.bits).inverse, a.shape)], stack
    )
    return real_or_complex(call.finished(inverse, 1))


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
    return call.finished(x), real(residuals), rank, real(singular)


@_floats.also_for_floats((-1,), name="pinv")
def _pinv(a: ArrayLike, *, int_bits: int | None) -> Array | Complex:
    call = Call("pinv", [a], int_bits)
    if not (stack := call.matrices(square=False)).size:
        return call.zeros(stack.mT.shape)
    call.widen(1)
    return call.finished(call.for_stacks(partial(_rank.pseudoinverses, call), stack)[0], 1)


@vetted
def pinv(
    a: ArrayLike, rcond: RealLike | None = None, *, rtol: RealLike | None = None, int_bits: int | None = None
) -> Array | Complex:
    """Returns the Moore-Penrose pseudoinverse of a matrix of any rank.

    Parameters
    ----------
    a : array_like
        A matrix, or a stack of them.
    rcond, rtol : array_like, optional
        Two names for one cutoff. Singular values up to that times the largest count as zero. By default only
        exact zeros do, so a matrix that has its full rank from rounding errors has a huge pseudoinverse.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The exact pseudoinverse, rounded to nearest. With a cutoff it comes from `svd` in wider floats.

    Raises
    ------
    LinAlgError
        If `a` is not a matrix or a stack of them.
    ValueError
        If the cutoff is given twice.

    Examples
    --------
    >>> bf.linalg.pinv(bf.array([[1, 1], [1, 1]], bits=96)).to_strings()
    [['0.25', '0.25'], ['0.25', '0.25']]
    """
    if (cutoff := _rank.one_of(rcond=rcond, rtol=rtol)) is None:
        return _pinv(a, int_bits=int_bits)
    (wide,), rounded = widened(a, int_bits=int_bits)
    u, s, vh = svd(wide, full_matrices=False)
    kept = _rank.above(s, cutoff, relative=True)
    result: Array | Complex = rounded((vh.mT.conj() * (kept / where(kept, s, 1))[..., None, :]) @ u.mT.conj())
    return result


@vetted
def matrix_power(a: ArrayLike, n: int, *, int_bits: int | None = None) -> Array | Complex:
    """Raises a matrix to a whole power, by repeated squaring in as many bits as the result needs.

    Parameters
    ----------
    a : array_like
        A square matrix, or a stack of them.
    n : int
        The exponent. A negative one gives a power of the inverse.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The power, within one ulp. That of integers is exact, or is of floats if `n` is negative.

    Raises
    ------
    LinAlgError
        If `a` is not square, or is singular and `n` is negative.

    Examples
    --------
    >>> bf.linalg.matrix_power(bf.from_ints([[1, 1], [1, 0]]), 100)[0, 1].to_ints()
    354224848179261915075
    """
    result: Array | Complex = _matrix_power.power(a, operator.index(n), int_bits, inv)
    return result
