"""The complex array: a real and an imaginary part of one format and shape."""

import warnings
from abc import ABC
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from gmpy2 import mpc
from numpy.typing import NDArray

from bigfix._memory._repr import describe
from bigfix._memory._storage import Storage
from bigfix._numbers import _convert, _values
from bigfix._numbers._types import ComplexFormat, ElementType
from bigfix._tracing._lift import any_traced
from bigfix._tracing._operand import FUNCTIONS, Operand, Pair
from bigfix._tracing._trace import TracedComplex
from bigfix._tracing._tree import holds_operands, leaves

from ._array import Array
from ._readable import Readable
from ._shaped import Shaped


def split(values: Any) -> tuple[Any, Any]:
    """The real and the imaginary parts of an array or of host values."""
    if isinstance(values, Operand):
        return values.real, values.imag
    if holds_operands(values):
        pairs = list(map(split, values))
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return _values.part(values, imaginary=False), _values.part(values, imaginary=True)


class Complex(Pair, Readable, ABC):
    """Complex numbers, from copies of two parts that broadcast together. It works in fused functions too.

    At least one part is fixed-point. `bigfix.complex_array` makes an array from Python values.
    """

    def __new__(cls, *parts: Any, **named: Any) -> Any:
        """Inside a fused function this gives a traced value, which counts as an instance."""
        return (
            Complex._combined(*parts, **named) if any_traced(leaves((parts, named))) else super().__new__(cls)
        )

    def __init__(self, real: Any, imag: Any) -> None:
        self._parts = self._combined(real, imag)._parts

    @staticmethod
    def _combined(real: Any, imag: Any) -> Any:
        return FUNCTIONS["complex"](real, imag)

    def _adopt(self, *storages: Storage) -> None:
        real, imag = map(Array._of, storages)
        self._parts = real, imag

    @property
    def _views(self) -> tuple[Storage, ...]:
        return self._parts[0]._view, self._parts[1]._view

    @property
    def _type(self) -> ElementType:
        return ComplexFormat(self._format)

    def _stored(self, values: Any) -> tuple[Storage, ...]:
        return tuple(self._parts[0]._stored(part)[0] for part in split(values))

    def _as_view_of(self, other: Shaped, writeable: bool = True) -> Self:
        for part in self._parts:
            part._as_view_of(other, writeable)
        return super()._as_view_of(other, writeable)

    def _part(self, index: int) -> Array:
        part = Array._of(self._views[index])
        return part.copy() if self._is_scalar else part._as_view_of(self)

    def _set_part(self, index: int, values: Any) -> None:
        self._require_writeable()
        self._parts[index][...] = values

    @property
    def real(self) -> Any:
        """A view of the real parts."""
        return self._part(0)

    @real.setter
    def real(self, values: Any) -> None:
        self._set_part(0, values)

    @property
    def imag(self) -> Any:
        """A view of the imaginary parts."""
        return self._part(1)

    @imag.setter
    def imag(self, values: Any) -> None:
        self._set_part(1, values)

    def _converted(self, convert: Callable[..., Any], join: Callable[[Any, Any], Any]) -> _values.Objects:
        shape = self.shape
        return _values.shaped(map(join, *(part._converted(convert).flat for part in self._parts)), shape)

    def to_numpy(self) -> NDArray[np.complex128]:
        """The nearest complex128s."""
        return self._converted(_convert.to_float, complex).astype(np.complex128)

    def to_mpc(self) -> Any:
        """The exact values, as nested lists of gmpy2.mpc with a precision of `bits`."""
        return self.tolist()

    def _mpc(self, real: Any, imag: Any) -> Any:
        return mpc(real, imag, precision=self.bits)

    def to_strings(self) -> Any:
        """Nested lists of strings such as "1.5-2.0j", which read back as the same values."""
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
    def _mpc_(self) -> Any:
        """For `mpmath.mpc`."""
        self._require_mpmath_conversion()
        return self._mpmath_tuples()

    def __complex__(self) -> complex:
        return complex(*map(float, self._parts))

    def __repr__(self) -> str:
        return describe("Complex", self._views)


Complex.register(TracedComplex)
Array._pair = Complex


def array_of(kind: ElementType, storages: Iterable[Storage]) -> Any:
    """The array that has these parts."""
    return _CLASSES.get(type(kind), Array)._of(*storages)


_CLASSES: dict[type[ElementType], type[Shaped]] = {ComplexFormat: Complex}
