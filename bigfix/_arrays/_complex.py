"""Defines the complex array, which is a real and an imaginary part of one format and shape."""

from __future__ import annotations

import warnings
from abc import ABC
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from gmpy2 import mpc
from numpy.typing import NDArray

import bigfix  # whose functions are built on this module, and so are looked up only when they are called
from bigfix._memory._repr import describe
from bigfix._memory._storage import Storage
from bigfix._numbers import _convert, _values
from bigfix._numbers._types import ComplexFormat, ElementType, Format
from bigfix._numbers._values import HostValue
from bigfix._tracing._lift import any_traced
from bigfix._tracing._operand import Operand, Pair
from bigfix._tracing._operand_types import RealLike
from bigfix._tracing._trace import TracedComplex
from bigfix._tracing._tree import Tree, holds_operands, leaves

from ._array import Array
from ._methods import Methods
from ._readable import Nested
from ._viewable import Viewable


def split(values: Tree) -> tuple[Tree, Tree]:
    """Returns the real and the imaginary parts of an array or of host values."""
    if isinstance(values, Operand):
        return values.real, values.imag
    if holds_operands(values):
        pairs = list(map(split, values))
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return _values.part(values, imaginary=False), _values.part(values, imaginary=True)


class Complex(Pair, Methods, ABC):
    """An array of complex numbers, made from copies of two real parts.

    It has the operators, indexing and views of `Array`, and can be made inside a fused function too. Each
    part has its own marks. `bigfix.complex_array` makes one from Python's values.

    Parameters
    ----------
    real, imag : array_like
        The parts, which broadcast together and are promoted to one format.

    Raises
    ------
    TypeError
        If a part is complex, or neither has a precision.

    Examples
    --------
    >>> z = bf.Complex(bf.array([3], bits=96), 4)
    >>> z * z
    Complex([-7.0+24.0j], bits=96, int_bits=24)
    """

    _parts: tuple[Array, Array]

    def __new__(cls, real: RealLike | None = None, imag: RealLike | None = None) -> Complex:
        """Gives a traced value inside a fused function, which counts as an instance of this class."""
        if any_traced(leaves((real, imag))):
            return bigfix._internal.complex_from(real, imag)
        return super().__new__(cls)

    def __init__(self, real: RealLike, imag: RealLike) -> None:
        self._parts = bigfix._internal.complex_from(real, imag)._parts

    def _adopt(self, *storages: Storage) -> None:
        real, imag = map(Array._of, storages)
        self._parts = real, imag

    @property
    def _views(self) -> tuple[Storage, ...]:
        return self._parts[0]._view, self._parts[1]._view

    @property
    def _type(self) -> ElementType:
        return ComplexFormat(self._dtype)

    def _stored(self, values: object) -> tuple[Storage, ...]:
        return tuple(self._parts[0]._stored(part)[0] for part in split(values))

    def _as_view_of(self, other: Viewable, writeable: bool = True) -> Self:
        for part in self._parts:
            part._as_view_of(other, writeable)
        return super()._as_view_of(other, writeable)

    def _part(self, index: int) -> Array:
        part = Array._of(self._views[index])
        return part.copy() if self._is_scalar else part._as_view_of(self)

    def _set_part(self, index: int, values: RealLike) -> None:
        self._require_writeable()
        self._parts[index][...] = values

    @property
    def real(self) -> Array:
        """A view of the real parts."""
        return self._part(0)

    @real.setter
    def real(self, values: RealLike) -> None:
        self._set_part(0, values)

    @property
    def imag(self) -> Array:
        """A view of the imaginary parts."""
        return self._part(1)

    @imag.setter
    def imag(self, values: RealLike) -> None:
        self._set_part(1, values)

    def _converted(
        self, convert: Callable[[int, Format], HostValue], join: Callable[[HostValue, HostValue], object]
    ) -> _values.Objects:
        shape = self.shape
        return _values.shaped(map(join, *(part._converted(convert).flat for part in self._parts)), shape)

    def to_numpy(self) -> NDArray[np.complex128]:
        """Returns the nearest complex128s.

        Returns
        -------
        numpy.ndarray of complex128
            A copy on the host.

        Raises
        ------
        OverflowError
            If a part is too large for a float64.
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.complex_array(["0.1-2j"], bits=96).to_numpy()
        array([0.1-2.j])
        """
        return self._converted(_convert.to_float, complex).astype(np.complex128)

    def to_mpc(self) -> Nested:
        """Returns the exact values as gmpy2's complex numbers.

        Returns
        -------
        list
            Nested lists of gmpy2.mpc, with a precision of `bits`.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.complex_array(["0.5-2j"], bits=96).to_mpc()
        [mpc('0.5-2.0j',(96,96))]
        """
        return self.tolist()

    def _mpc(self, real: HostValue, imag: HostValue) -> HostValue:
        return mpc(real, imag, precision=self.bits)

    def to_strings(self) -> Nested:
        """Returns decimal text that reads back as the same values in the same format.

        Returns
        -------
        list
            Nested lists of str.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.complex_array(["0.1-2j"], bits=96).to_strings()
        ['0.1-2.0j']
        """
        return self._converted(_convert.to_text, _convert.complex_text).tolist()

    def _as_numpy(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        if dtype.kind == "c":
            values = np.empty(self.shape, dtype)
            values.real, values.imag = (part._as_numpy(values.real.dtype) for part in self._parts)
            return values
        if dtype.kind in "iuf":
            warnings.warn(
                "a real dtype discards the imaginary part", np.exceptions.ComplexWarning, stacklevel=3
            )
            return np.asarray(self.real, dtype)
        if dtype.kind == "b":  # an mpc is true even if it is zero
            return np.asarray(self != 0)
        return np.asarray(self._converted(_convert.to_mpfr, self._mpc), dtype)

    @property
    def _mpc_(self) -> HostValue:
        """The tuples from which `mpmath.mpc` reads a single value."""
        self._require_mpmath_conversion()
        return self._mpmath_tuples()

    def __complex__(self) -> complex:
        return complex(*map(float, self._parts))

    def __repr__(self) -> str:
        return describe("Complex", self._views)


Complex.register(TracedComplex)
Array._pair = Complex


def array_of(kind: ElementType, storages: Iterable[Storage]) -> Array | Complex:
    """Returns the array of this type that has these storages as its parts."""
    return (Complex if isinstance(kind, ComplexFormat) else Array)._of(*storages)
