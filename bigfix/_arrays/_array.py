"""The array, and getting its values back to the host."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._memory import _move, _transfer
from bigfix._memory._repr import describe
from bigfix._memory._storage import Storage
from bigfix._numbers import _convert, _values
from bigfix._numbers._types import BOOL, Dtype, Format
from bigfix._tracing._operand import FUNCTIONS, Stored

from ._readable import Readable
from ._storing import stored_as


class Array(Readable, Stored):
    """An array of fixed-point numbers, int64s or bools that lives on an OpenCL device.

    Make one with `bigfix.array`, `from_raw`, `from_words`, `from_ints`, `zeros` and their like.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("make an array with bigfix.array(values, bits=...)")

    def _adopt(self, *storages: Storage) -> None:
        (self._view,) = storages

    @property
    def _views(self) -> tuple[Storage, ...]:
        return (self._view,)

    @property
    def _dtype(self) -> Dtype:
        return self._view.dtype

    _type = _dtype

    def _stored(self, values: Any) -> tuple[Storage, ...]:
        return (stored_as(values, self._dtype, self.device),)

    @property
    def real(self) -> Any:
        return self

    @real.setter
    def real(self, values: Any) -> None:
        self[...] = values

    @property
    def imag(self) -> Any:
        """Zeros, which are read-only."""
        zeros = self * 0
        return zeros._through(zeros._selection, writeable=False)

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

    def _converted(self, convert: Callable[[int, Format], Any]) -> _values.Objects:
        fmt = self._dtype.as_number
        raws = _values.shaped(_convert.word_raws(self.to_words()), self.shape)
        return _values.shaped(_values.each(lambda raw: convert(raw, fmt), raws), self.shape)

    def to_raw(self) -> Any:
        """The values times 2**frac_bits, as nested lists of int."""
        raws = _convert.word_raws(self.to_words())
        return raws if self.ndim == 1 else _values.shaped(raws, self.shape).tolist()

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

    def _as_numpy(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        if self._dtype.host_dtype:
            values = self.to_numpy()
            if dtype.kind not in "iu" or np.array_equal(values, values.astype(dtype)):
                return values.astype(dtype, copy=False)
        convert: Callable[[int, Format], Any] = _convert.to_fraction
        if dtype.kind in "iu":
            convert = partial(_convert.to_numpy_int, dtype=dtype)
        elif dtype.kind in "fc":
            real = np.finfo(dtype).dtype
            convert = (
                _convert.to_float if real == np.float64 else partial(_convert.to_numpy_float, dtype=real)
            )
        return np.asarray(self._converted(convert), dtype)

    def tolist(self) -> Any:
        return self.to_raw() if self._dtype.fixed and not self._dtype.frac_bits else super().tolist()

    def sort(self, axis: int = -1, **options: Any) -> None:
        """Sorts in place, as `bigfix.sort` does into a copy."""
        self._require_writeable()
        _move.copy_into(
            self._view, FUNCTIONS["sort"](self, operator.index(axis), **options)._viewed(self.shape)._view
        )

    def _only_raw(self, function: str = "") -> int:
        return self._only_raws(function and f"; bigfix.{function} takes arrays")[0]

    def _only_ratio(self) -> tuple[int, int]:
        return _convert.to_ratio(self._only_raw(), self._dtype.as_number)

    def __int__(self) -> int:
        return _convert.truncated(self._only_raw("trunc"), self._dtype.as_number)

    __trunc__ = __int__

    def __floor__(self) -> int:
        return self._only_raw("floor") >> self._dtype.frac_bits

    def __ceil__(self) -> int:
        return -(-self._only_raw("ceil") >> self._dtype.frac_bits)

    def __round__(self, ndigits: int | None = None) -> Any:
        """An int; or with `ndigits`, an array in the same format."""
        if ndigits is None:
            return _convert.nearest(self._only_raw("rint"), 1 << self._dtype.frac_bits)
        return FUNCTIONS["round"](self, ndigits)

    def __index__(self) -> int:
        if self.shape or self._dtype.frac_bits or self._dtype is BOOL:
            raise TypeError(
                f"only a 0-d array of integers can stand for an int, not one of shape {self.shape} "
                f"and ({self._dtype})"
            )
        return self._only_raw()

    def __float__(self) -> float:
        return _convert.to_float(self._only_raw(), self._dtype.as_number)

    def __repr__(self) -> str:
        return describe("Array", self._views)
