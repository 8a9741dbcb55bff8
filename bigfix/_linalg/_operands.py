"""From the arguments of bigfix.linalg to stacks of dyadic matrices, and back to arrays."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._api._create import from_ints, zeros
from bigfix._api._dot import exact_products
from bigfix._api._join import as_arrays, concatenate
from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._exactly import over_denominators
from bigfix._arrays._fuse import as_result, conversion
from bigfix._arrays._lists import dtype_among
from bigfix._matrix._launching import strided
from bigfix._memory import _transfer
from bigfix._memory._storage import Shape
from bigfix._numbers._format import narrowest_format, with_whole_part
from bigfix._numbers._operands import Reach
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import ComplexFormat, Format

from . import _progress
from ._definite import NotDefinite, Uneven
from ._dyadic import Dyadic
from ._rounding import nearest
from ._tidying import tidying

Compute = Callable[..., Sequence[Any]]


class Call:
    """The checked operands of one function, and the format `fmt` that it computes its results in.

    Host values count exactly, so `arrays` has the operands times their common denominator.
    """

    def __init__(self, name: str, operands: Sequence[Any], int_bits: int | None) -> None:
        self.name = f"bigfix.linalg.{name}"
        numerators, denominators = zip(*over_denominators(list(operands), Reach.ALL), strict=True)
        arrays, kind = as_arrays(numerators, self.name)
        if not (dtype := dtype_among(*operands)) or not (fmt := dtype.fixed):
            raise TypeError(f"{self.name} takes a fixed-point array; .astype(bits=...) makes one of integers")
        self.fmt = self._final = fmt if int_bits is None else with_whole_part(fmt, int_bits)
        self.is_complex, self.device = isinstance(kind, ComplexFormat), arrays[0].device
        arrays = [array._viewed(array.shape) for array in arrays]
        for storage in (storage for array in arrays for storage in array._storages):
            _transfer.refuse_marked(_transfer.read_marks(storage), storage.dtype, storage.shape)
        self._denominator = math.prod(denominators)
        self.arrays: list[Any] = [
            self._times(a if a._dtype.fixed else conversion(a._dtype.as_number)(a), self._denominator // own)
            for a, own in zip(arrays, denominators, strict=True)
        ]
        self.is_whole = self._denominator == 1 and not any(array.frac_bits for array in self.arrays)
        self.bits = max(self.fmt.bits, *(array.bits for array in self.arrays))

    def _times(self, array: Any, factor: int) -> Any:
        return array if factor == 1 else exact_products(array, from_ints(factor, device=self.device))

    def square_the_denominator(self) -> None:
        """`finished` then takes powers of its root."""
        self.arrays = [self._times(array, self._denominator) for array in self.arrays]

    def widen(self, power: int = 0) -> None:
        """For results that are not whole numbers, and that `finished` gives this power of the denominator."""
        fmt, scale = self._final, abs(power) * (self._denominator - 1).bit_length()
        if scale or not fmt.frac_bits:
            self.fmt = narrowest_format(fmt.int_bits + scale, fmt.frac_bits + scale + fmt.bits + GROUP_BITS)

    def finished(self, array: Any, power: int = 0, with_fraction: bool = False) -> Any:
        """A result times a power of the denominator, in the user's format.

        If that is one of integers, `with_fraction` gives it 96 bits of fraction.
        """
        fmt, factor = self._final, self._denominator ** abs(power)
        if with_fraction and not fmt.frac_bits:
            fmt = Format(fmt.bits + GROUP_BITS, fmt.int_bits)
        if self.fmt is fmt:
            return array
        if power < 0 and factor > 1:
            return as_result(fmt)(array, from_ints(factor, device=self.device))
        return as_result(fmt)(self._times(array, factor))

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

    def for_stacks(self, compute: Compute, *operands: Any, fault: str = "is singular") -> list[Any]:
        """`compute` takes stacks with one axis, and gives arrays that begin with that axis.

        `fault` is what it means that a matrix turns out not to be positive definite.
        """
        stack = operands[0].shape[:-2]

        def of(indices: NDArray[np.intp], *stacks: Any) -> Sequence[Any]:
            try:
                return compute(*stacks)
            except NotDefinite as error:
                index = list(map(int, np.unravel_index(indices[error.args[0]], stack)))
                which = f"matrix {index} of the stack" if stack else "the matrix"
                raise np.linalg.LinAlgError(f"{self.name}: {which} {fault}") from None
            except Uneven as error:
                groups = [np.flatnonzero(error.args[0]), np.flatnonzero(~error.args[0])]
            results = [of(indices[group], *(x[group] for x in stacks)) for group in groups]
            return [
                concatenate(both)[np.argsort(np.concatenate(groups))] for both in zip(*results, strict=True)
            ]

        count = math.prod(stack)
        with _progress.shown(self.name), tidying(self.device, sum(x.nbytes for x in operands)):
            results = of(np.arange(count), *(x._viewed((count, *x.shape[-2:])) for x in operands))
        return [result._viewed((*stack, *result.shape[1:])) for result in results]

    def result(self, rounded: Dyadic, shape: Shape) -> Any:
        return (Complex if rounded.is_complex else Array)._of(*rounded.stored(self.fmt, shape))

    def nearest(self, approximate: Callable[[int], Dyadic | None], shape: Shape) -> Any:
        return self.result(nearest(approximate, self.fmt.frac_bits), shape)

    def zeros(self, shape: Shape, real: bool = False) -> Any:
        part = zeros(shape, bits=self._final.bits, int_bits=self._final.int_bits, device=self.device)
        return Complex(part, part) if self.is_complex and not real else part


def dyadic(array: Any) -> Dyadic:
    return Dyadic(tuple(map(strided, array._storages)), -array.frac_bits)


def hermitian(array: Any, upper: bool) -> Dyadic:
    """From one triangle, and the real part of the diagonal."""
    a = dyadic(array).H if upper else dyadic(array)
    return a.weighted((2, 1, 0), a.H, (0, 1, 2)).scaled(-1)
