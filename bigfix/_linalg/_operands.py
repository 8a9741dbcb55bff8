"""From the arguments of bigfix.linalg to stacks of dyadic matrices, and back to arrays."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bigfix._api._create import zeros
from bigfix._api._join import as_arrays
from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import conversion
from bigfix._matrix._launching import strided
from bigfix._memory import _transfer
from bigfix._memory._storage import Shape
from bigfix._numbers._format import with_whole_part
from bigfix._numbers._types import ComplexFormat

from . import _progress
from ._definite import NotDefinite
from ._dyadic import Dyadic


class Call:
    """The checked operands of one function, and the format of its results."""

    def __init__(self, name: str, operands: Sequence[Any], int_bits: int | None) -> None:
        self.name = f"bigfix.linalg.{name}"
        arrays, kind = as_arrays(operands, self.name)
        if not (fmt := kind.parts[0].fixed):
            raise TypeError(f"{self.name} takes a fixed-point array; .astype(bits=...) makes one of integers")
        self.fmt = fmt if int_bits is None else with_whole_part(fmt, int_bits)
        self.is_complex, self.device = isinstance(kind, ComplexFormat), arrays[0].device
        for storage in (storage for array in arrays for storage in array._storages):
            _transfer.refuse_marked(_transfer.read_marks(storage), storage.dtype, storage.shape)
        self.arrays: list[Any] = [a if a._dtype.fixed else conversion(a._dtype.as_number)(a) for a in arrays]

    def matrices(self, square: bool = True) -> Any:
        """The first operand."""
        a = self.arrays[0]
        if a.ndim < 2 or (square and a.shape[-2] != a.shape[-1]):
            kind = "a square matrix" if square else "a matrix"
            raise np.linalg.LinAlgError(f"{self.name} takes {kind} or a stack of them, not shape {a.shape}")
        return a

    def system(self, square: bool) -> tuple[Any, Any, bool]:
        """Two stacks of one shape, and whether the second was a vector."""
        a, b = self.matrices(square), self.arrays[1]
        vector, mismatch = b.ndim == 1, f"{self.name} cannot match shapes {a.shape} and {b.shape}"
        b = b._viewed((*b.shape, 1)) if vector else b
        if b.ndim < 2 or b.shape[-2] != a.shape[-2]:
            raise np.linalg.LinAlgError(f"{mismatch}: b must be a vector or matrices with {a.shape[-2]} rows")
        try:
            stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        except ValueError:
            raise np.linalg.LinAlgError(f"{mismatch}: their stacks do not broadcast") from None
        a, b = (x if x.shape[:-2] == stack else np.broadcast_to(x, stack + x.shape[-2:]) for x in (a, b))
        return a, b, vector

    @contextmanager
    def working(self, stack: Shape, fault: str = "is singular") -> Iterator[None]:
        """`fault` is what it means that a matrix turns out not to be positive definite."""
        try:
            with _progress.shown(self.name):
                yield
        except NotDefinite as error:
            index = list(map(int, np.unravel_index(error.args[0], stack)))
            which = f"matrix {index} of the stack" if stack else "the matrix"
            raise np.linalg.LinAlgError(f"{self.name}: {which} {fault}") from None

    def result(self, rounded: Dyadic, shape: Shape) -> Any:
        return (Complex if rounded.is_complex else Array)._of(*rounded.stored(self.fmt, shape))

    def zeros(self, shape: Shape, real: bool = False) -> Any:
        part = zeros(shape, bits=self.fmt.bits, int_bits=self.fmt.int_bits, device=self.device)
        return Complex(part, part) if self.is_complex and not real else part


def dyadic(array: Any) -> Dyadic:
    stacked = array._viewed((math.prod(array.shape[:-2]), *array.shape[-2:]))
    return Dyadic(tuple(map(strided, stacked._storages)), -array.frac_bits)


def hermitian(array: Any, upper: bool) -> Dyadic:
    """From one triangle, and the real part of the diagonal."""
    a = dyadic(array).H if upper else dyadic(array)
    return a.weighted((2, 1, 0), a.H, (0, 1, 2)).scaled(-1)
