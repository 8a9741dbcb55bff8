"""The methods that stand for functions of the same name: `a.sum(0)` is `bigfix.sum(a, 0)`, and so on."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Self, overload

import bigfix  # whose functions are built on this module, and so are looked up only when they are called
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike

from ._readable import Readable

Axis = int | Sequence[int] | None


def _require_defaults(dtype: object, out: object) -> None:
    """Lets code that spells out NumPy's defaults run, and refuses any other value."""
    if dtype is not None or out is not None:
        raise TypeError("this method takes only None for dtype and out; int_bits= or .astype() sets a format")


class Methods(Readable):
    """The reductions, scans, searches and matrix products of an array."""

    def _real(self, name: str) -> bigfix.Array:
        if not isinstance(self, bigfix.Array):
            raise TypeError(f"bigfix.{name} is not defined for complex numbers")
        return self

    def sum(
        self,
        axis: Axis = None,
        *,
        keepdims: bool = False,
        int_bits: int | None = None,
        dtype: None = None,
        out: None = None,
    ) -> Self:
        """Returns the exact sum over some axes, as `bigfix.sum` does.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to reduce, by default all.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.
        int_bits : int, optional
            Another width for the whole part of the result, which keeps its fraction.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array or Complex
            The sums. Those that do not fit are marked.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).sum(axis=0).to_ints()
        [4, 6]
        """
        _require_defaults(dtype, out)
        return bigfix.sum(self, axis, keepdims=keepdims, int_bits=int_bits)

    def prod(
        self,
        axis: Axis = None,
        *,
        keepdims: bool = False,
        int_bits: int | None = None,
        dtype: None = None,
        out: None = None,
    ) -> Self:
        """Returns the product over some axes, as `bigfix.prod` does.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to reduce, by default all.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.
        int_bits : int, optional
            Another width for the whole part of the result, which keeps its fraction.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array or Complex
            The products. Those that do not fit are marked.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).prod(axis=0).to_ints()
        [3, 8]
        """
        _require_defaults(dtype, out)
        return bigfix.prod(self, axis, keepdims=keepdims, int_bits=int_bits)

    def mean(
        self, axis: Axis = None, *, keepdims: bool = False, dtype: None = None, out: None = None
    ) -> Self:
        """Returns the exact mean over some axes, rounded once, as `bigfix.mean` does.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to reduce, by default all.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array or Complex
            The means.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).mean().to_strings()
        '2.5'
        """
        _require_defaults(dtype, out)
        return bigfix.mean(self, axis, keepdims=keepdims)

    def min(
        self, axis: Axis = None, *, keepdims: bool = False, dtype: None = None, out: None = None
    ) -> bigfix.Array:
        """Returns the least element of a real array over some axes, as `bigfix.min` does.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to reduce, by default all.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array
            The least elements.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).min(axis=1).to_ints()
        [1, 3]
        """
        _require_defaults(dtype, out)
        return bigfix.min(self._real("min"), axis, keepdims=keepdims)

    def max(
        self, axis: Axis = None, *, keepdims: bool = False, dtype: None = None, out: None = None
    ) -> bigfix.Array:
        """Returns the greatest element of a real array over some axes, as `bigfix.max` does.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to reduce, by default all.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array
            The greatest elements.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).max(axis=1).to_ints()
        [2, 4]
        """
        _require_defaults(dtype, out)
        return bigfix.max(self._real("max"), axis, keepdims=keepdims)

    def argmin(
        self, axis: int | None = None, *, keepdims: bool = False, dtype: None = None, out: None = None
    ) -> bigfix.Array:
        """Returns the index of a real array's first least element, as `bigfix.argmin` does.

        Parameters
        ----------
        axis : int, optional
            The axis to work along. By default the array is flattened.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array
            The indices, as int64.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).argmin(axis=1).tolist()
        [0, 0]
        """
        _require_defaults(dtype, out)
        return bigfix.argmin(self._real("argmin"), axis, keepdims=keepdims)

    def argmax(
        self, axis: int | None = None, *, keepdims: bool = False, dtype: None = None, out: None = None
    ) -> bigfix.Array:
        """Returns the index of a real array's first greatest element, as `bigfix.argmax` does.

        Parameters
        ----------
        axis : int, optional
            The axis to work along. By default the array is flattened.
        keepdims : bool, default False
            Whether the reduced axes stay, with length 1.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array
            The indices, as int64.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).argmax(axis=1).tolist()
        [1, 1]
        """
        _require_defaults(dtype, out)
        return bigfix.argmax(self._real("argmax"), axis, keepdims=keepdims)

    def cumsum(
        self, axis: int | None = None, *, int_bits: int | None = None, dtype: None = None, out: None = None
    ) -> Self:
        """Returns the exact cumulative sums, as `bigfix.cumsum` does.

        Parameters
        ----------
        axis : int, optional
            The axis to work along. By default the array is flattened.
        int_bits : int, optional
            Another width for the whole part of the result, which keeps its fraction.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array or Complex
            The sums so far.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).cumsum().to_ints()
        [1, 3, 6, 10]
        """
        _require_defaults(dtype, out)
        return bigfix.cumsum(self, axis, int_bits=int_bits)

    def cumprod(
        self, axis: int | None = None, *, int_bits: int | None = None, dtype: None = None, out: None = None
    ) -> Self:
        """Returns the cumulative products, as `bigfix.cumprod` does.

        Parameters
        ----------
        axis : int, optional
            The axis to work along. By default the array is flattened.
        int_bits : int, optional
            Another width for the whole part of the result, which keeps its fraction.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array or Complex
            The products so far.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).cumprod().to_ints()
        [1, 2, 6, 24]
        """
        _require_defaults(dtype, out)
        return bigfix.cumprod(self, axis, int_bits=int_bits)

    def trace(
        self,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        *,
        int_bits: int | None = None,
        dtype: None = None,
        out: None = None,
    ) -> Self:
        """Returns the exact sum of a diagonal, as `bigfix.trace` does.

        Parameters
        ----------
        offset : int, default 0
            How far the diagonal lies above the main one.
        axis1, axis2 : int, default 0 and 1
            The axes of the rows and of the columns.
        int_bits : int, optional
            Another width for the whole part of the result, which keeps its fraction.
        dtype, out : None
            They are accepted so that NumPy's defaults can be spelled out.

        Returns
        -------
        Array or Complex
            The sums, without the two axes.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).trace().to_ints()
        5
        """
        _require_defaults(dtype, out)
        return bigfix.trace(self, offset, axis1, axis2, int_bits=int_bits)

    def argsort(
        self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> bigfix.Array:
        """Returns the indices that sort a real array, as `bigfix.argsort` does.

        Parameters
        ----------
        axis : int or None, default -1
            The axis to sort along. None flattens the array first.
        kind, stable : optional
            They are accepted as in NumPy, but the sort is always stable.

        Returns
        -------
        Array
            The indices, as int64.

        Examples
        --------
        >>> bf.array([3, -1, 2], bits=96).argsort().tolist()
        [1, 2, 0]
        """
        return bigfix.argsort(self._real("argsort"), axis, kind, stable=stable)

    def searchsorted(self, v: RealLike, side: str = "left", sorter: RealLike | None = None) -> bigfix.Array:
        """Returns where values would go into this sorted real array, as `bigfix.searchsorted` does.

        Parameters
        ----------
        v : array_like
            The values to place.
        side : {"left", "right"}, default "left"
            The side of its equals on which a value goes.
        sorter : array_like of int, optional
            The indices that sort the array, if it is not sorted itself.

        Returns
        -------
        Array
            The indices, as int64.

        Examples
        --------
        >>> bf.array([1, 2, 3], bits=96).searchsorted(2, side="right").tolist()
        2
        """
        return bigfix.searchsorted(self._real("searchsorted"), v, side, sorter)

    @overload
    def dot(
        self, b: RealLike, axis: int | None = None, *, int_bits: int | None = None, out: None = None
    ) -> Self: ...
    @overload
    def dot(
        self, b: ComplexLike, axis: int | None = None, *, int_bits: int | None = None, out: None = None
    ) -> bigfix.Complex: ...
    def dot(
        self, b: ArrayLike, axis: int | None = None, *, int_bits: int | None = None, out: None = None
    ) -> Methods:
        """Returns sums of exact products, each rounded once, as `bigfix.dot` does.

        Parameters
        ----------
        b : array_like
            The other factor.
        axis : int, optional
            The axis to sum along, with the factors broadcast together. By default the rule is that of
            `numpy.dot`.
        int_bits : int, optional
            Another width for the whole part of the result, which keeps its fraction.
        out : None
            It is accepted so that NumPy's default can be spelled out.

        Returns
        -------
        Array or Complex
            The sums.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).dot([1, 10]).to_ints()
        [21, 43]
        """
        _require_defaults(None, out)
        return bigfix.dot(self._operand, b, axis, int_bits=int_bits)

    @overload
    def __matmul__(self, other: RealLike) -> Self: ...
    @overload
    def __matmul__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __matmul__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.matmul, operator.matmul, self, other)

    @overload
    def __rmatmul__(self, other: RealLike) -> Self: ...
    @overload
    def __rmatmul__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __rmatmul__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.matmul, operator.matmul, other, self)
