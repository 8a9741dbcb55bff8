"""Diagonals and triangles."""

import operator
from typing import Any

from bigfix._arrays._array import Array
from bigfix._arrays._shaped import require_array
from bigfix._memory._fill import counting
from bigfix._numbers._sizes import whole_number
from bigfix._runtime._choice import DeviceLike

from . import _reductions
from ._create import zeros
from ._functions import where
from ._join import filled_like


def _set_diagonal(matrix: Any, k: int, values: Any) -> Any:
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
    device: DeviceLike | None = None,
) -> Array:
    """N rows of M zeros, or of N, with ones on the diagonal that lies `k` above the main one."""
    shape = whole_number("N", N, 0), whole_number("M", N if M is None else M, 0)
    matrix: Array = zeros(shape, bits=bits, digits=digits, int_bits=int_bits, device=device)
    _set_diagonal(matrix, operator.index(k), 1)
    return matrix


def diag(v: Any, k: int = 0) -> Any:
    """The diagonal that lies `k` above the main one of a matrix, or the matrix with a vector there."""
    require_array(v, "diag")
    if v.ndim not in (1, 2):
        raise ValueError(f"bigfix.diag takes a vector or a matrix, not shape {v.shape}")
    k = operator.index(k)
    if v.ndim == 2:
        return v.diagonal(k)
    return _set_diagonal(filled_like(v, False, shape=(len(v) + abs(k),) * 2), k, v)


def _below(m: Any, k: int, name: str) -> Any:
    """The mask of the elements on and below a diagonal. A vector counts as each row of a square."""
    require_array(m, name)
    if not m.ndim:
        raise ValueError(f"bigfix.{name} takes a vector, a matrix or a stack of them, not a single number")
    rows, columns = m.shape[-2:] if m.ndim > 1 else m.shape * 2
    row, column = (Array._of(counting(m.device, shape)) for shape in ((rows, 1), (columns,)))
    return column <= row + max(-rows, min(operator.index(k), columns))


def tril(m: Any, k: int = 0) -> Any:
    """A copy with zeros above the diagonal that lies `k` above the main one."""
    return where(_below(m, k, "tril"), m, False)


def triu(m: Any, k: int = 0) -> Any:
    """A copy with zeros below the diagonal that lies `k` above the main one."""
    return where(_below(m, k - 1, "triu"), False, m)


def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, *, int_bits: int | None = None) -> Any:
    """The exact sum of a diagonal, as `sum` gives it."""
    require_array(a, "trace")
    return _reductions.sum(a.diagonal(offset, axis1, axis2), -1, int_bits=int_bits)
