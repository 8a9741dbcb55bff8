"""Converts the arguments of bigfix.linalg to stacks of Dyadic matrices, and its results to arrays.

It also checks shapes and marks, flattens and splits stacks, and turns the solvers' exceptions into
LinAlgError.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bigfix._api._create import from_ints, zeros
from bigfix._api._dot import exact_products
from bigfix._api._join import as_arrays, concatenate
from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._exactly import over_denominators
from bigfix._arrays._fuse import as_result, conversion
from bigfix._arrays._lists import format_among
from bigfix._arrays._shaped import Shaped
from bigfix._matrix._launching import strided
from bigfix._memory import _transfer
from bigfix._memory._storage import Shape
from bigfix._numbers._format import narrowest_format, with_whole_part
from bigfix._numbers._operands import Reach
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._numbers._types import ComplexFormat, Format

from . import _progress
from ._definite import Defective, NotDefinite, SplitStack
from ._dyadic import Dyadic
from ._releasing import releasing_unused
from ._rounding import nearest

S = TypeVar("S", bound=Shaped)
Numbers = Array | Complex
Compute = Callable[..., Sequence[Numbers]]  # takes one stack for each operand


def _broadcast(array: Shaped, stack: Shape) -> Shaped:
    """Broadcasts the leading axes of a stack of matrices."""
    broadcast_to: Callable[..., Any] = np.broadcast_to  # whose stubs do not know that it gives a bigfix array
    view: Shaped = array if array.shape[:-2] == stack else broadcast_to(array, stack + array.shape[-2:])
    return view


def full_name(name: str) -> str:
    return name if "." in name else f"bigfix.linalg.{name}"


class Call:
    """One call of a bigfix.linalg function: its checked operands, and the format of its results.

    A host value such as 1/3 counts exactly, so `arrays` has the operands times their common denominator d. A
    result then comes out scaled by a power of d. So a function calls `widen`, computes its results in the
    format `fmt`, and passes each through `finished`, which undoes the scaling.
    """

    def __init__(self, name: str, operands: Sequence[object], int_bits: int | None) -> None:
        self.name = full_name(name)
        numerators, denominators = zip(*over_denominators(list(operands), Reach.ALL), strict=True)
        arrays, kind = as_arrays(numerators, self.name)
        if not (fmt := format_among(*operands)):
            raise TypeError(f"{self.name} takes a fixed-point array; .astype(bits=...) makes one of integers")
        self.fmt = self._final = fmt.as_number if int_bits is None else with_whole_part(fmt, int_bits)
        self.is_complex, self.device = isinstance(kind, ComplexFormat), arrays[0].device
        arrays = [array._viewed(array.shape) for array in arrays]
        for storage in (storage for array in arrays for storage in array._storages):
            _transfer.refuse_marked(_transfer.read_marks(storage), storage.dtype, storage.shape)
        self._denominator = math.prod(denominators)
        self.arrays: list[Shaped] = [
            self._times(
                a if a._dtype.has_precision else conversion(a._dtype.as_number)(a), self._denominator // own
            )
            for a, own in zip(arrays, denominators, strict=True)
        ]
        self.is_whole = self._denominator == 1 and not any(array.frac_bits for array in self.arrays)
        self.bits = max(self.fmt.bits, *(array.bits for array in self.arrays))

    def _times(self, array: S, factor: int) -> S:
        return array if factor == 1 else exact_products(array, from_ints(factor, device=self.device))

    def square_the_denominator(self) -> None:
        """Scales the operands by d once more, so that a square root of them is scaled by d itself."""
        self.arrays = [self._times(array, self._denominator) for array in self.arrays]

    def widen(self, power: int = 0) -> None:
        """Widens `fmt` for results that `finished` will multiply by d**power, or that may not be integers.

        It stays as it is if the user's format has a fraction and there is nothing to scale.
        """
        fmt, scale = self._final, abs(power) * (self._denominator - 1).bit_length()
        if scale or not fmt.frac_bits:
            self.fmt = narrowest_format(fmt.int_bits + scale, fmt.frac_bits + scale + fmt.bits + GROUP_BITS)

    def finished(self, array: S, power: int = 0, with_fraction: bool = False) -> S:
        """Returns a result times d**power, in the user's format.

        If that format has no fraction, a result that is not an integer raises TypeError, unless
        `with_fraction` adds 96 bits of fraction.
        """
        fmt, factor = self._final, self._denominator ** abs(power)
        if with_fraction and not fmt.frac_bits:
            fmt = Format(fmt.bits + GROUP_BITS, fmt.int_bits)
        if self.fmt is fmt:
            return array
        rounded: Callable[..., S] = as_result(fmt)
        if power < 0 and factor > 1:
            return rounded(array, from_ints(factor, device=self.device))
        return rounded(self._times(array, factor))

    def matrices(self, square: bool = True) -> Shaped:
        """Returns the first operand, and raises LinAlgError unless it is a matrix or a stack of them."""
        a = self.arrays[0]
        if a.ndim < 2 or (square and a.shape[-2] != a.shape[-1]):
            kind = "a square matrix" if square else "a matrix"
            raise np.linalg.LinAlgError(f"{self.name} takes {kind} or a stack of them, not shape {a.shape}")
        return a

    def system(self, square: bool) -> tuple[Shaped, Shaped, bool]:
        """Returns a and b as stacks of matrices with the same leading axes, and whether b was a vector."""
        a, b = self.matrices(square), self.arrays[1]
        vector, mismatch = b.ndim == 1, f"{self.name} cannot match shapes {a.shape} and {b.shape}"
        b = b._viewed((*b.shape, 1)) if vector else b
        if b.ndim < 2 or b.shape[-2] != a.shape[-2]:
            raise np.linalg.LinAlgError(f"{mismatch}: b must be a vector or matrices with {a.shape[-2]} rows")
        try:
            stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        except ValueError:
            raise np.linalg.LinAlgError(f"{mismatch}: their stacks do not broadcast") from None
        return _broadcast(a, stack), _broadcast(b, stack), vector

    def for_stacks(self, compute: Compute, *operands: Shaped, fault: str = "is singular") -> list[Numbers]:
        """Calls `compute` on the operands with their leading axes merged, and restores those in its results.

        If `compute` raises SplitStack, it is called again for each part of the stack. If it raises
        NotDefinite or Defective, a LinAlgError names the matrix and says `fault` of it.
        """
        stack = operands[0].shape[:-2]

        def of(indices: NDArray[np.intp], *stacks: Shaped) -> Sequence[Numbers]:
            try:
                return compute(*stacks)
            except (NotDefinite, Defective) as error:
                index = list(map(int, np.unravel_index(indices[error.args[0]], stack)))
                which = f"matrix {index} of the stack" if stack else "the matrix"
                raise np.linalg.LinAlgError(f"{self.name}: {which} {fault}") from None
            except SplitStack as error:
                groups = [np.flatnonzero(error.args[0]), np.flatnonzero(~error.args[0])]
            results = [of(indices[group], *(x[group] for x in stacks)) for group in groups]
            return [
                concatenate(both)[np.argsort(np.concatenate(groups))] for both in zip(*results, strict=True)
            ]

        count, size = (
            math.prod(stack),
            sum(4 * part.size * part.dtype.words for x in operands for part in x._views),
        )
        with _progress.shown(self.name), releasing_unused(self.device, size):
            results = of(np.arange(count), *(x._viewed((count, *x.shape[-2:])) for x in operands))
        return [result._viewed((*stack, *result.shape[1:])) for result in results]

    def result(self, rounded: Dyadic, shape: Shape) -> Numbers:
        """Stores matrices that are already rounded as an array of the format `fmt`."""
        return (Complex if rounded.is_complex else Array)._of(*rounded.stored(self.fmt, shape))

    def nearest(self, approximate: Callable[[int], Dyadic | None], shape: Shape) -> Numbers:
        """Rounds an answer to `fmt` by Ziv's iteration on `approximate`, and stores it as an array."""
        return self.result(nearest(approximate, self.fmt.frac_bits), shape)

    def zeros(self, shape: Shape, real: bool = False) -> Numbers:
        """Returns zeros in the user's format. They are complex if an operand is, unless `real`."""
        part = zeros(shape, bits=self._final.bits, int_bits=self._final.int_bits, device=self.device)
        return Complex(part, part) if self.is_complex and not real else part


def dyadic(array: Shaped) -> Dyadic:
    """Returns the values of an array with three axes as a Dyadic."""
    return Dyadic(tuple(map(strided, array._storages)), -array.frac_bits)


def hermitian(array: Shaped, upper: bool) -> Dyadic:
    """Builds Hermitian matrices from one triangle of an array, and the real part of its diagonal."""
    a = dyadic(array).H if upper else dyadic(array)
    return a.weighted((2, 1, 0), a.H, (0, 1, 2)).scaled(-1)
