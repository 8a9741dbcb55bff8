"""The complex array: a real and an imaginary part of one format and shape."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gmpy2 import mpc
from numpy.typing import NDArray

from bigfix._memory._repr import describe
from bigfix._memory._storage import Storage
from bigfix._numbers import _convert
from bigfix._numbers._format import Dtype
from bigfix._tracing._operand import Operand, Pair

from ._array import Array
from ._shaped import Shaped


def split(values: Any) -> tuple[Any, Any]:
    """The real and the imaginary parts of an array or of host values."""
    if isinstance(values, Operand):
        return values.real, values.imag
    return _convert.part(values, imaginary=False), _convert.part(values, imaginary=True)


class Complex(Pair, Shaped):
    """Complex numbers, from copies of two parts that broadcast together. It works in fused functions too.

    At least one part is fixed-point. `bigfix.complex_array` makes an array from Python values.
    """

    __module__ = "bigfix"  # pickles name the class

    def __init__(self, real: Any, imag: Any) -> None:
        from bigfix._api._functions import FUNCTIONS

        self._parts = FUNCTIONS["complex"](real, imag)._parts

    def _adopt(self, *storages: Storage) -> None:
        real, imag = map(Array._of, storages)
        self._parts = real, imag

    @property
    def _storages(self) -> tuple[Storage, ...]:
        if not isinstance(self.real, Array):
            raise TypeError("a traced value stands for one element, so it has no shape and cannot be read")
        return self.real._storage, self.imag._storage

    @property
    def _dtype(self) -> Dtype:
        dtype: Dtype = self.real._dtype
        return dtype

    def _stored(self, values: Any) -> tuple[Storage, ...]:
        return tuple(self.real._stored(part)[0] for part in split(values))

    @property
    def real(self) -> Any:
        """The real parts. Changing this array changes the complex one."""
        return self._parts[0]

    @real.setter
    def real(self, values: Any) -> None:
        self._assign(self.real, values)

    @property
    def imag(self) -> Any:
        """The imaginary parts. Changing this array changes the complex one."""
        return self._parts[1]

    @imag.setter
    def imag(self, values: Any) -> None:
        self._assign(self.imag, values)

    @staticmethod
    def _assign(part: Any, values: Any) -> None:
        if not isinstance(part, Array):
            raise TypeError(
                "a traced value cannot be changed; make a new one with bigfix.Complex(real, imag)"
            )
        if values is not part:  # as it is after `z.real += 1`
            part[...] = values

    def _converted(self, convert: Callable[..., Any], join: Callable[[Any, Any], Any]) -> _convert.Objects:
        shape = self.shape
        return _convert.shaped(map(join, *(part._converted(convert).flat for part in self._parts)), shape)

    def to_numpy(self) -> NDArray[np.complex128]:
        """The nearest complex128s."""
        return self._converted(_convert.to_float, complex).astype(np.complex128)

    def to_mpc(self) -> Any:
        """The exact values, as nested lists of gmpy2.mpc with a precision of `bits`."""
        return self._converted(_convert.to_mpfr, lambda x, y: mpc(x, y, precision=self.bits)).tolist()

    def to_strings(self) -> Any:
        """Nested lists of strings such as "1.5-2.0j", which read back as the same values."""
        return self._converted(_convert.to_text, _convert.complex_text).tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """The values come as exact mpcs, unless a complex dtype is asked for."""
        if copy is False:
            raise ValueError("a bigfix array lives on its device, so NumPy can only have a copy")
        exact = dtype is None or np.dtype(dtype).kind == "O"
        return (
            np.array(self.to_mpc(), object).reshape(self.shape)
            if exact
            else np.asarray(self.to_numpy(), dtype)
        )

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __complex__(self) -> complex:
        return complex(float(self.real), float(self.imag))

    def __repr__(self) -> str:
        if not isinstance(self.real, Array):
            return f"Complex({self.real!r}, {self.imag!r})"
        return describe("Complex", self._storages)
