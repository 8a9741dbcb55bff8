"""Makes, reads and sums the diagonals and triangles of matrices."""

from __future__ import annotations

import operator
from typing import overload

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._shaped import ArrayT, Shaped, require_array
from bigfix._memory._fill import counting
from bigfix._numbers._sizes import whole_number
from bigfix._runtime._choice import DeviceLike
from bigfix._tracing._operand_types import ArrayLike

from . import _reductions
from ._comparisons import where
from ._create import zeros
from ._join import filled_like


def _set_diagonal(matrix: ArrayT, k: int, values: ArrayLike) -> ArrayT:
    rows, columns = matrix.shape
    if (length := min(rows + min(k, 0), columns - max(k, 0))) > 0:
        first = k if k >= 0 else -k * columns
        matrix.reshape(-1)[first : first + length * (columns + 1) : columns + 1] = values
    return matrix


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes a matrix of zeros with ones on a diagonal.

    Parameters
    ----------
    N : int
        The number of rows.
    M : int, optional
        The number of columns, by default `N`.
    k : int, default 0
        How far the diagonal lies above the main one.
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new matrix.

    Raises
    ------
    TypeError
        If no precision is given, or both `bits` and `digits` are.

    Examples
    --------
    >>> bf.eye(2, 3, k=1, bits=96).to_ints()
    [[0, 1, 0], [0, 0, 1]]
    """
    shape = whole_number("N", N, 0), whole_number("M", N if M is None else M, 0)
    matrix = zeros(shape, bits=bits, digits=digits, int_bits=int_bits, floating=floating, device=device)
    return _set_diagonal(matrix, operator.index(k), 1)


def diag(v: ArrayT, k: int = 0) -> ArrayT:
    """Returns a diagonal of a matrix, or makes the matrix that has a vector as that diagonal.

    Parameters
    ----------
    v : Array or Complex
        A matrix or a vector.
    k : int, default 0
        How far the diagonal lies above the main one.

    Returns
    -------
    Array or Complex
        A read-only view for a matrix, and a new square matrix for a vector.

    Raises
    ------
    ValueError
        If `v` has neither one axis nor two.

    Examples
    --------
    >>> bf.diag(bf.array([1, 2], bits=96)).to_ints()
    [[1, 0], [0, 2]]
    """
    require_array(v, "diag")
    if v.ndim not in (1, 2):
        raise ValueError(f"bigfix.diag takes a vector or a matrix, not shape {v.shape}")
    k = operator.index(k)
    if v.ndim == 2:
        return v.diagonal(k)
    return _set_diagonal(filled_like(v, False, shape=(len(v) + abs(k),) * 2), k, v._operand)


def _below(m: Shaped, k: int, name: str) -> Array:
    """Returns the mask of the elements on and below a diagonal. A vector counts as each row of a square."""
    require_array(m, name)
    if not m.ndim:
        raise ValueError(f"bigfix.{name} takes a vector, a matrix or a stack of them, not a single number")
    rows, columns = m.shape[-2:] if m.ndim > 1 else m.shape * 2
    row, column = (Array._of(counting(m.device, shape)) for shape in ((rows, 1), (columns,)))
    return column <= row + max(-rows, min(operator.index(k), columns))


@overload
def tril(m: Array, k: int = 0) -> Array: ...
@overload
def tril(m: Complex, k: int = 0) -> Complex: ...
def tril(m: Array | Complex, k: int = 0) -> Array | Complex:
    """Returns the lower triangle of a matrix, with zeros above a diagonal.

    Parameters
    ----------
    m : Array or Complex
        A matrix or a stack of them. A vector counts as each row of a square matrix.
    k : int, default 0
        How far the diagonal lies above the main one.

    Returns
    -------
    Array or Complex
        A copy with those zeros.

    Raises
    ------
    ValueError
        If `m` has no axis.

    Examples
    --------
    >>> bf.tril(bf.array([[1, 2], [3, 4]], bits=96)).to_ints()
    [[1, 0], [3, 4]]
    """
    return where(_below(m, k, "tril"), m, False)


@overload
def triu(m: Array, k: int = 0) -> Array: ...
@overload
def triu(m: Complex, k: int = 0) -> Complex: ...
def triu(m: Array | Complex, k: int = 0) -> Array | Complex:
    """Returns the upper triangle of a matrix, with zeros below a diagonal.

    Parameters
    ----------
    m : Array or Complex
        A matrix or a stack of them. A vector counts as each row of a square matrix.
    k : int, default 0
        How far the diagonal lies above the main one.

    Returns
    -------
    Array or Complex
        A copy with those zeros.

    Raises
    ------
    ValueError
        If `m` has no axis.

    Examples
    --------
    >>> bf.triu(bf.array([[1, 2], [3, 4]], bits=96)).to_ints()
    [[1, 2], [0, 4]]
    """
    return where(_below(m, k - 1, "triu"), False, m)


def trace(
    a: ArrayT, offset: int = 0, axis1: int = 0, axis2: int = 1, *, int_bits: int | None = None
) -> ArrayT:
    """Returns the exact sum of a diagonal.

    Parameters
    ----------
    a : Array or Complex
        The array.
    offset : int, default 0
        How far the diagonal lies above the main one.
    axis1, axis2 : int, default 0 and 1
        The axes of the rows and of the columns.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The sums, without the two axes. Those that do not fit are marked.

    Raises
    ------
    ValueError
        If the array has fewer than two axes.

    Examples
    --------
    >>> bf.trace(bf.array([[1, 2], [3, 4]], bits=96))
    Array(5.0, bits=96, int_bits=24)
    """
    require_array(a, "trace")
    return _reductions.sum(a.diagonal(offset, axis1, axis2), -1, int_bits=int_bits)
