"""Defines the real array, and the ways to get its values back to the host."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

import bigfix  # whose functions are built on this module, and so are looked up only when they are called
from bigfix._memory import _move, _on_host, _transfer
from bigfix._memory._repr import describe
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers import _convert, _values
from bigfix._numbers._binary import Scaled
from bigfix._numbers._reading_out import converter, scaled_of
from bigfix._numbers._types import BOOL, Dtype, Format
from bigfix._tracing._operand import Stored
from bigfix._tracing._operand_types import ArrayLike, RealLike

from ._methods import Axis, Methods
from ._readable import Nested
from ._storing import stored_as

T = TypeVar("T")


class Array(Methods, Stored):
    """An array of fixed-point numbers, floats, int64s or bools that lives on an OpenCL device.

    Make one with `bigfix.array`, `from_ints`, `from_words`, `zeros` or their like. It has NumPy's operators,
    broadcasting, indexing and views. A fixed-point number is an integer of `bits` bits over 2**`frac_bits`.

    Nothing wraps. An element that overflows or has no value gets a mark, which spreads like a NaN. Reading it
    raises OverflowError, ZeroDivisionError or ValueError, and `bigfix.isvalid` finds it.

    Examples
    --------
    >>> a = bf.array([1, 3, 0], bits=96)
    >>> 1 / a
    Array([1.0, 0.33333333333333333333..., division_by_zero], bits=96, int_bits=24)
    >>> a.bits, a.int_bits, a.frac_bits
    (96, 24, 72)
    """

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make an array with bigfix.array(values, bits=...)")

    @classmethod
    def _of(cls, *storages: Storage) -> Self:
        array = object.__new__(cls)
        (array._view,) = storages
        return array

    def _adopt(self, *storages: Storage) -> None:
        (self._view,) = storages

    @property
    def _views(self) -> tuple[Storage, ...]:
        return (self._view,)

    @property
    def _dtype(self) -> Dtype:
        return self._view.dtype

    _type = _dtype

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._view.form.shape

    def __getitem__(self, key: object) -> Self:
        """Returns a view, a scalar or a copy, as in NumPy. A fused function may index by a traced int64."""
        place = _on_host.place_of(self._view, key)
        return super().__getitem__(key) if place is None else self._of(_on_host.entry(self._view, place))

    def __setitem__(self, key: object, values: ArrayLike) -> None:
        own = self._view
        if type(values) is Array and values._view.form is own.form.reshaped(()) and self._writeable:
            place, value = _on_host.place_of(own, key), _on_host.only_value(values._view)
            if place is not None and value is not None and own.memory.buffer is None:
                return _on_host.store(own, [place], [value])
        super().__setitem__(key, values)

    def __bool__(self) -> bool:
        value = _on_host.only_value(self._view)
        return super().__bool__() if value is None else bool(value)

    def _stored(self, values: object) -> tuple[Storage, ...]:
        return (stored_as(values, self._dtype, self.device),)

    @property
    def real(self) -> Array:
        """The array itself, since it is its own real part."""
        return self

    @real.setter
    def real(self, values: RealLike) -> None:
        self[...] = values

    @property
    def imag(self) -> Array:
        """The imaginary part, which is a read-only array of zeros."""
        zeros = self * 0
        return zeros._through(zeros._selection, writeable=False)

    def any(self, axis: Axis = None, *, keepdims: bool = False) -> Array:
        """Returns whether any element is true, or not zero, over some axes.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to reduce, by default all.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.

        Returns
        -------
        Array
            An array of bool. A marked element marks its result.

        Examples
        --------
        >>> (bf.array([1, -2], bits=96) < 0).any()
        Array(True, dtype=bool)
        """
        return (self != 0).sum(axis, keepdims=keepdims) > 0

    def all(self, axis: Axis = None, *, keepdims: bool = False) -> Array:
        """Returns whether every element is true, or not zero, over some axes.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to reduce, by default all.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.

        Returns
        -------
        Array
            An array of bool. A marked element marks its result.

        Examples
        --------
        >>> (bf.array([1, -2], bits=96) < 0).all()
        Array(False, dtype=bool)
        """
        return ~(self == 0).any(axis, keepdims=keepdims)

    def to_words(self) -> NDArray[np.uint32]:
        """Returns the raw integers as rows of words, which is the fastest way to the host.

        Returns
        -------
        numpy.ndarray of uint32
            An array of shape (..., bits // 32), in two's complement with the low word first.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array([1, "1.5"], bits=96).to_words().tolist()
        [[0, 0, 256], [0, 0, 384]]
        """
        return _transfer.download_valid(self._storage)

    def _converted(self, convert: Callable[..., object], *more: object) -> _values.Objects:
        """Returns a host array of `convert(raw, fmt)` for each element. An error names the element."""
        raws = _values.shaped(_transfer.valid_raws(self._storage), self.shape)
        return _values.shaped(_values.each(converter(convert, self._dtype, *more), raws), self.shape)

    def to_raw(self) -> Nested:
        """Returns the raw integers, which are the values times 2**frac_bits.

        Returns
        -------
        list
            Nested lists of int.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array([1, "-0.25"], bits=96).to_raw() == [2**72, -(2**70)]
        True
        """
        if self._dtype.floating:
            raise TypeError("floats have no raw integers; bigfix.frexp splits them")
        raws = _transfer.valid_raws(self._storage)
        return raws if self.ndim == 1 else _values.shaped(raws, self.shape).tolist()

    def to_ints(self) -> Nested:
        """Returns the values as Python's ints.

        Returns
        -------
        list
            Nested lists of int.

        Raises
        ------
        ValueError
            If a value has a fraction.
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array([1, -2], bits=96).to_ints()
        [1, -2]
        """
        if self._dtype.holds_only_integers:
            return self.to_raw()
        return self._converted(_convert.to_int).tolist()

    def to_fractions(self) -> Nested:
        """Returns the exact values as Fractions.

        Returns
        -------
        list
            Nested lists of Fraction.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array(["0.75", -2], bits=96).to_fractions()
        [Fraction(3, 4), Fraction(-2, 1)]
        """
        return self._converted(_convert.to_fraction).tolist()

    def to_mpfr(self) -> Nested:
        """Returns the exact values as gmpy2's floating-point numbers.

        Returns
        -------
        list
            Nested lists of gmpy2.mpfr, with a precision of `bits`.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array(["0.75"], bits=96).to_mpfr()
        [mpfr('0.75',96)]
        """
        return self._converted(_convert.to_mpfr).tolist()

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
        >>> bf.array(["0.1", "1/3"], bits=96).to_strings()
        ['0.1', '0.3333333333333333333333']
        """
        return self._converted(_convert.to_text).tolist()

    def to_numpy(self) -> NDArray[Any]:
        """Returns the nearest float64s. An array of bool or int64 keeps its type.

        Returns
        -------
        numpy.ndarray
            A copy on the host.

        Raises
        ------
        OverflowError
            If a value is too large for a float64.
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array(["0.1", 2], bits=96).to_numpy()
        array([0.1, 2. ])
        """
        if (host_dtype := self._dtype.host_dtype) and self._view.memory.values is not None:
            return np.array(_transfer.valid_raws(self._storage), host_dtype).reshape(self.shape)
        if host_dtype:
            return self.to_words().view(f"<i{4 * self._dtype.words}")[..., 0].astype(host_dtype, copy=False)
        return self._converted(_convert.to_float).astype(np.float64)

    def _as_numpy(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        if self._dtype.host_dtype:
            values = self.to_numpy()
            if dtype.kind not in "iu" or np.array_equal(values, values.astype(dtype)):
                return values.astype(dtype, copy=False)
        if dtype.kind in "iu":
            return np.asarray(self._converted(_convert.to_numpy_int, dtype), dtype)
        if dtype.kind in "fc" and (real := np.finfo(dtype).dtype) != np.float64:
            return np.asarray(self._converted(_convert.to_numpy_float, real), dtype)
        return np.asarray(
            self._converted(_convert.to_float if dtype.kind in "fc" else _convert.to_fraction), dtype
        )

    def tolist(self) -> Nested:
        """Returns the exact values as nested lists.

        Returns
        -------
        list
            Values of type Fraction, or of int or bool for arrays without a fraction. A 0-d array gives its
            value.

        Raises
        ------
        OverflowError, ZeroDivisionError, ValueError
            If an element that is read is marked.

        Examples
        --------
        >>> bf.array(["0.75", -2], bits=96).tolist()
        [Fraction(3, 4), Fraction(-2, 1)]
        """
        long_integers = self._dtype.holds_only_integers and not self._dtype.host_dtype
        return self.to_raw() if long_integers else super().tolist()

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sorts the array in place, with the marked elements last.

        Parameters
        ----------
        axis : int, default -1
            The axis to sort along.
        kind, stable : optional
            They are accepted as in NumPy, but the sort is always stable.

        Raises
        ------
        ValueError
            If the array is a read-only view.

        Examples
        --------
        >>> a = bf.array([3, -1, 2], bits=96)
        >>> a.sort()
        >>> a
        Array([-1.0, 2.0, 3.0], bits=96, int_bits=24)
        """
        self._require_writeable()
        ordered = bigfix.sort(self, operator.index(axis), kind, stable=stable)
        _move.copy_into(self._view, ordered._viewed(self.shape)._view)

    def _only_raw(self, function: str = "") -> int:
        """Returns the raw integer of the only element. `function` is what an error suggests for arrays."""
        if (value := _on_host.only_value(self._view)) is not None:
            return int(value)
        return self._only_raws(function and f"; bigfix.{function} takes arrays")[0]

    def _only(self, convert: Callable[[int, Format], T], function: str = "") -> T:
        result: T = converter(convert, self._dtype)(self._only_raw(function))
        return result

    def _only_ratio(self) -> tuple[int, int]:
        return self._only(_convert.to_ratio)

    def _only_scaled(self) -> Scaled:
        return scaled_of(self._only_raw(), self._dtype)

    def __int__(self) -> int:
        return self._only(_convert.truncated, "trunc")

    __trunc__ = __int__

    def __floor__(self) -> int:
        return self._only(lambda raw, fmt: raw >> fmt.frac_bits, "floor")

    def __ceil__(self) -> int:
        return self._only(lambda raw, fmt: -(-raw >> fmt.frac_bits), "ceil")

    @overload
    def __round__(self, ndigits: None = None) -> int: ...
    @overload
    def __round__(self, ndigits: int) -> Array: ...
    def __round__(self, ndigits: int | None = None) -> int | Array:
        """Returns the nearest int, or with `ndigits` an array in the same format."""
        if ndigits is None:
            return self._only(lambda raw, fmt: _convert.nearest(raw, 1 << fmt.frac_bits), "rint")
        return bigfix._internal.round_to_decimals(self, ndigits)

    def __index__(self) -> int:
        if self.shape or not self._dtype.holds_only_integers or self._dtype is BOOL:
            raise TypeError(
                f"only a 0-d array of integers can stand for an int, not one of shape {self.shape} "
                f"and ({self._dtype})"
            )
        return self._only_raw()

    def __float__(self) -> float:
        return self._only(_convert.to_float)

    def __repr__(self) -> str:
        return describe("Array", self._views)
