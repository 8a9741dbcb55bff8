"""The array, and getting its values back to the host."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._memory import _host, _transfer
from bigfix._memory._repr import describe
from bigfix._memory._storage import Storage
from bigfix._numbers import _convert
from bigfix._numbers._types import BOOL, Dtype, Format
from bigfix._runtime._choice import Device
from bigfix._tracing._operand import FUNCTIONS, Pair, Stored

from ._shaped import Shaped

NOT_REAL = "a real array cannot hold complex values; take .real or .imag"


def stored_as(values: Any, dtype: Dtype, device: Device) -> Storage:
    """Host values or an array as `dtype`. An array that already is that gives its own storage."""
    if isinstance(values, Pair):
        raise TypeError(NOT_REAL)
    if isinstance(values, Array):
        if values.device is not device:
            raise ValueError(f"the values are on {values.device}, not {device}; move them with .to_device()")
        converted: Array = values if values._dtype is dtype else FUNCTIONS["convert"](values, dtype)
        return converted._storage
    if fmt := dtype.fixed:
        return _host.number_storage(device, values, fmt, lambda value: _convert.rounded(value, fmt))
    if _host.sort_of(values).small not in (dtype, BOOL):
        raise TypeError(f"an array of {dtype} cannot hold these values")
    return _host.small_storage(device, values, dtype)


class Array(Shaped, Stored):
    """An array of fixed-point numbers, int64s or bools that lives on an OpenCL device.

    Make one with `bigfix.array`, `from_raw`, `from_words`, `from_ints`, `zeros` and their like.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("make an array with bigfix.array(values, bits=...)")

    def _adopt(self, *storages: Storage) -> None:
        (self._storage,) = storages

    @property
    def _storages(self) -> tuple[Storage, ...]:
        return (self._storage,)

    @property
    def _dtype(self) -> Dtype:
        return self._storage.dtype

    _type = _dtype

    def _stored(self, values: Any) -> tuple[Storage, ...]:
        return (stored_as(values, self._dtype, self.device),)

    def any(self, axis: Any = None, *, keepdims: bool = False) -> "Array":
        """Whether any element is true, or not zero."""
        found: Array = (self != 0).sum(axis, keepdims=keepdims) > 0
        return found

    def all(self, axis: Any = None, *, keepdims: bool = False) -> "Array":
        """Whether every element is true, or not zero."""
        found: Array = ~(self == 0).any(axis, keepdims=keepdims)
        return found

    def to_words(self) -> NDArray[np.uint32]:
        """The raw integers as uint32[..., bits // 32]: two's complement, low word first."""
        return _transfer.download_valid(self._storage)

    def _converted(self, convert: Callable[[int, Format], Any]) -> _convert.Objects:
        fmt = self._dtype.as_number
        raws = _convert.shaped(_convert.word_raws(self.to_words()), self.shape)
        return _convert.shaped(_convert.each(lambda raw: convert(raw, fmt), raws), self.shape)

    def to_raw(self) -> Any:
        """The values times 2**frac_bits, as nested lists of int."""
        raws = _convert.word_raws(self.to_words())
        return raws if self.ndim == 1 else _convert.shaped(raws, self.shape).tolist()

    def to_ints(self) -> Any:
        """The values as nested lists of int. One with a fraction raises ValueError."""
        if self._dtype.frac_bits:
            return self._converted(_convert.to_int).tolist()
        return self.to_raw()

    def to_fractions(self) -> Any:
        """The exact values, as nested lists of Fraction."""
        return self._converted(_convert.to_fraction).tolist()

    def to_mpfr(self) -> Any:
        """The exact values, as nested lists of gmpy2.mpfr with a precision of `bits`."""
        return self._converted(_convert.to_mpfr).tolist()

    def to_strings(self) -> Any:
        """Nested lists of decimal strings, which read back as the same values in the same format."""
        return self._converted(_convert.to_text).tolist()

    def to_numpy(self) -> NDArray[Any]:
        """The nearest float64s. Comparisons give bool, and counters int64."""
        if host_dtype := self._dtype.host_dtype:
            return self.to_words().view(f"<i{4 * self._dtype.words}")[..., 0].astype(host_dtype, copy=False)
        return self._converted(_convert.to_float).astype(np.float64)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Fixed-point values come as exact Fractions, unless a dtype asks for something else."""
        if copy is False:
            raise ValueError("a bigfix array lives on its device, so NumPy can only have a copy")
        if self._dtype.fixed and (dtype is None or np.dtype(dtype).kind not in "fc"):
            return np.asarray(self._converted(_convert.to_fraction), dtype)
        return np.asarray(self.to_numpy(), dtype)

    def _only_value(self, hint: str = "") -> Fraction:
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not a single value{hint}")
        value: Fraction = self._converted(_convert.to_fraction).item()
        return value

    def __bool__(self) -> bool:
        return bool(self._only_value("; write a.any() or a.all()"))

    def __int__(self) -> int:
        return int(self._only_value())

    def __float__(self) -> float:
        return float(self._only_value())

    def __repr__(self) -> str:
        return describe("Array", self._storages)
