"""The base classes of all operands: arrays, and the traced values that stand for them in a fused function."""

from __future__ import annotations

import operator
import sys
from collections.abc import Collection
from typing import Any, ClassVar, Self

import numpy as np

import bigfix  # whose functions are built on this module, and so are looked up only when they are called
from bigfix._memory._move import dense
from bigfix._memory._storage import Storage
from bigfix._numbers._format import requested_type
from bigfix._numbers._types import Dtype, Format
from bigfix._numbers._values import HostValue

from ._operand_types import ComplexOperand, RealOperand
from ._operators import Function, Operators


class Operand(Operators):
    """A value with an element type, which NumPy's functions hand over to bigfix's."""

    _pair: ClassVar[type[Pair]]  # the class of the complex values that have such parts

    @property
    def _dtype(self) -> Dtype:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **kwargs: object) -> Any:
        return bigfix._dispatch.call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(
        self, function: Function, types: Collection[type], args: tuple[object, ...], kwargs: dict[str, object]
    ) -> Any:
        return bigfix._dispatch.call_function(function, types, args, kwargs, self)

    def _sympy_(self) -> HostValue:
        """Refuses to become an operand of SymPy's operators, which makes SymPy leave them to bigfix."""
        raise sys.modules["sympy"].SympifyError("this bigfix value is not a single number")

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype that `numpy.asarray` gives: bool, int64, or object for long numbers."""
        return np.dtype(self._dtype.host_dtype or object)

    @property
    def real(self) -> Any:
        return self

    @property
    def imag(self) -> Any:
        return self * 0

    @property
    def _format(self) -> Format:
        if not isinstance(dtype := self._dtype, Format):
            raise AttributeError(
                f"{'floats' if dtype.floating else f'{dtype} values'} have no fixed-point format"
            )
        return dtype

    @property
    def floating(self) -> bool:
        """Whether the numbers are floats."""
        return self._dtype.floating

    @property
    def bits(self) -> int:
        """The width of each fixed-point number, or the precision of each float, in bits."""
        return self._dtype.sizes["bits"] if self._dtype.floating else self._format.bits

    @property
    def int_bits(self) -> int:
        """The width of each number's whole part, with the sign."""
        return self._format.int_bits

    @property
    def frac_bits(self) -> int:
        """The width of each number's fraction. One ulp is 2**-frac_bits."""
        return self._format.frac_bits

    def astype(
        self,
        *,
        bits: int | None = None,
        digits: int | None = None,
        int_bits: int | None = None,
        floating: bool | None = None,
    ) -> Self:
        """Returns the nearest values in another format. A size that is left out stays as it is.

        Parameters
        ----------
        bits : int, optional
            The width, which is rounded up to a multiple of 96.
        digits : int, optional
            The number of decimals in the fraction, instead of `bits`.
        int_bits : int, optional
            The width of the whole part with the sign, which is rounded up to a multiple of 24.
        floating : bool, optional
            Whether the result is floats, of which `bits` or `digits` is then the precision.

        Returns
        -------
        Array or Complex
            A copy in that format. Values that do not fit are marked.

        Raises
        ------
        TypeError
            If both `bits` and `digits` are given, or neither for bools or int64s.

        Examples
        --------
        >>> bf.array(["2.5", 100], bits=96).astype(bits=192, int_bits=48)
        Array([2.5, 100.0], bits=192, int_bits=48)
        """
        return bigfix._internal.convert(
            self, requested_type(bits, digits, int_bits, floating, like=self._dtype)
        )

    def conjugate(self) -> Self:
        """Returns the complex conjugate. `conj` is another name for this method.

        Returns
        -------
        Array or Complex
            The values with their imaginary parts negated. A real array gives a copy.

        Examples
        --------
        >>> bf.complex_array(["3+4j"], bits=96).conjugate()
        Complex([3.0-4.0j], bits=96, int_bits=24)
        """
        return self._apply(bigfix.conjugate, operator.methodcaller("conjugate"), self)

    conj = conjugate


class Stored(Operand, RealOperand):
    """A real array: an operand whose values are on a device, and not only known when a program runs."""

    _view: Storage  # its elements where they lie, which may be in another array's buffer

    @property
    def _storage(self) -> Storage:
        """The elements in a buffer of their own, for reading. For a view, this is a new copy."""
        return dense(self._view)


class Pair(Operand, ComplexOperand):
    """A complex value, which consists of two real operands."""

    _parts: tuple[Any, Any]

    @property
    def _dtype(self) -> Dtype:
        """The type of each part."""
        dtype: Dtype = self._parts[0]._dtype
        return dtype

    @classmethod
    def _from_parts(cls, real: Operand, imag: Operand) -> Self:
        pair = cls.__new__(cls)
        pair._parts = real, imag
        return pair


def pair_of(real: Operand, imag: Operand) -> Pair:
    """Returns a complex array for two arrays, or a traced complex value for two traced ones."""
    return real._pair._from_parts(real, imag)
