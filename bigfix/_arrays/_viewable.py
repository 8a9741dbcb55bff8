"""An array as a view of device memory: its shape, its owner, and the ways to reshape or copy it.

A real array has one storage, and a complex one has two of the same shape. The rules are NumPy's, and NumPy
works out each new view on a model array that takes no memory.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Self, SupportsIndex

from bigfix._memory import _move, _selection, _storage, _views
from bigfix._memory._selection import Selection, Strided
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers._types import ElementType
from bigfix._runtime._choice import Device
from bigfix._tracing._operand import Operand


class Viewable(Operand):
    """An array whose elements lie in storages on a device, which it may share with other arrays."""

    _base: Viewable | None = None
    _writeable = True

    @property
    def _views(self) -> tuple[Storage, ...]:
        """The elements where they lie: one storage for a real array, and two for a complex one."""
        raise NotImplementedError

    @property
    def _storages(self) -> tuple[Storage, ...]:
        """The elements in buffers of their own, for reading. For a view, these are new copies."""
        return tuple(map(_move.dense, self._views))

    @property
    def _type(self) -> ElementType:
        raise NotImplementedError

    @classmethod
    def _of(cls, *storages: Storage) -> Self:
        """Returns an array that has these storages as its parts."""
        array = cls.__new__(cls)
        array._adopt(*storages)
        return array

    def _adopt(self, *storages: Storage) -> None:
        raise NotImplementedError

    def _mapped(self, function: Callable[[Storage], Storage]) -> Self:
        return self._of(*map(function, self._storages))

    @property
    def _selection(self) -> Strided:
        return _views.selection_of(self._views[0].form)

    @property
    def _is_scalar(self) -> bool:
        """Whether this is a 0-d array that owns its value, and so acts as NumPy's scalars do."""
        return self._base is None and not self.shape

    def _gathered(self, selection: Selection) -> Self:
        """Returns a copy of the selected elements."""
        return self._of(*[_move.gather(storage, selection) for storage in self._views])

    def _as_view_of(self, other: Viewable, writeable: bool = True) -> Self:
        self._base = other if other._base is None else other._base
        self._writeable = writeable and other._writeable
        return self

    def _through(self, selection: Strided, writeable: bool = True) -> Self:
        """Returns a view of the selected elements. As in NumPy, a scalar gives a view of a copy."""
        if self._is_scalar:
            owner = self.copy()
            if not selection.shape:
                return owner
        else:
            owner = self
        return self._of(*[_views.view(x, selection) for x in owner._views])._as_view_of(owner, writeable)

    def _require_writeable(self) -> None:
        if not self._writeable:
            raise ValueError("this view is read-only, as it is in NumPy; .copy() gives an array to write to")

    def _viewed(self, shape: Sequence[int]) -> Self:
        """Returns the array in another shape, for reading. It may share memory, and yet has no base."""
        return self._of(*[_storage.viewed(_move.dense(storage), tuple(shape)) for storage in self._views])

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._views[0].shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The device memory that the array takes, or that a copy of a view would."""
        return sum(_storage.form_of(x.device, x.shape, x.dtype, x.form.layout).nbytes for x in self._views)

    @property
    def base(self) -> Viewable | None:
        """The array that owns the memory of this view, or None."""
        return self._base

    @property
    def device(self) -> Device:
        """The device on which its kernels would run. The elements of a small array may be on the host."""
        return self._views[0].form.device

    def _assign(self, selection: Selection, sources: Sequence[Storage]) -> None:
        """Writes the sources to the selected elements, as if the sources had been copied first."""
        views = self._views
        shared = [source.memory is views[0].memory or source.memory is views[-1].memory for source in sources]
        if all(shared) and isinstance(selection, Strided):
            selected = [_views.view(own, selection) for own in views]
            if all(map(_views.coincide, selected, sources)):
                return  # as at the end of `a[1:] += 1`
        sources = [_move.copy_of(x) if copied else x for x, copied in zip(sources, shared, strict=True)]
        for target, source in zip(self._views, sources, strict=True):
            _move.assign(target, selection, source)

    def _stored(self, values: object) -> tuple[Storage, ...]:
        """Returns any values as storages of this array's type, on its device."""
        raise NotImplementedError

    def _axes_in(self, order: str) -> list[int]:
        """Returns the axes from the slowest to the fastest, in one of NumPy's orders."""
        if order not in ("C", "F", "A", "K"):
            raise ValueError(f"order must be 'C', 'F', 'A' or 'K', not {order!r}")
        axes, (shape, first, steps) = list(range(self.ndim)), self._selection
        if order == "A" and not self._selection.contiguous:
            order = "F" if Strided(shape[::-1], first, steps[::-1]).contiguous else "C"
        if order == "K":
            return self._selection.axes_by_step()
        return axes[::-1] if order == "F" else axes

    def copy(self, order: str = "C") -> Self:
        """Returns a copy with memory of its own, and with the same marks.

        Parameters
        ----------
        order : {"C", "F", "A", "K"}, default "C"
            It is accepted as in NumPy, but every copy is in C order.

        Returns
        -------
        Array or Complex
            The copy, which is writable.

        Examples
        --------
        >>> a = bf.array([1, 2], bits=96)
        >>> b = a.copy()
        >>> b[0] = 9
        >>> a.to_ints(), b.to_ints()
        ([1, 2], [9, 2])
        """
        self._axes_in(order)
        return self._of(*map(_move.copy_of, self._views))

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def reshape(self, *shape: SupportsIndex | Sequence[SupportsIndex], order: str = "C") -> Self:
        """Returns the same elements in another shape.

        Parameters
        ----------
        *shape : int or tuple of int
            The new lengths. One may be -1, and is then worked out.
        order : str, default "C"
            The order in which the elements are read, as in NumPy.

        Returns
        -------
        Array or Complex
            A view where NumPy would give one, and otherwise a copy.

        Raises
        ------
        ValueError
            If the shape has another number of elements.

        Examples
        --------
        >>> bf.array([1, 2, 3, 4], bits=96).reshape(2, -1).to_ints()
        [[1, 2], [3, 4]]
        """
        target = _storage.skeleton(self.shape).reshape(*shape, order=order).shape  # type: ignore[call-overload]
        if order != "C" and (order == "F" or self._axes_in(order) != list(range(self.ndim))):
            return self.T.reshape(target[::-1]).T
        selection = self._selection.reshaped(target)
        return self._through(selection) if selection else self.copy()._viewed(target)

    def ravel(self, order: str = "C") -> Self:
        """Returns the elements along one axis.

        Parameters
        ----------
        order : str, default "C"
            The order in which the elements are read, as in NumPy.

        Returns
        -------
        Array or Complex
            A view if the elements are contiguous in that order, and otherwise a copy.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).ravel().to_ints()
        [1, 2, 3, 4]
        """
        ordered = self if order == "C" else self.transpose(self._axes_in(order))
        return ordered.reshape(self.size) if ordered._selection.contiguous else ordered.flatten()

    def flatten(self, order: str = "C") -> Self:
        """Returns a copy of the elements along one axis.

        Parameters
        ----------
        order : str, default "C"
            The order in which the elements are read, as in NumPy.

        Returns
        -------
        Array or Complex
            The copy.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).flatten("F").to_ints()
        [1, 3, 2, 4]
        """
        return self.transpose(self._axes_in(order)).copy()._viewed((self.size,))

    def transpose(self, *axes: SupportsIndex | Sequence[SupportsIndex] | None) -> Self:
        """Returns a view with the axes in another order.

        Parameters
        ----------
        *axes : int or tuple of int, optional
            The axes in their new order. By default they are reversed.

        Returns
        -------
        Array or Complex
            The view.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).transpose().to_ints()
        [[1, 3], [2, 4]]
        """
        return self._through(_selection.by_view(self._selection, lambda model: model.transpose(*axes)))

    @property
    def T(self) -> Self:
        """A view with the axes in reverse order."""
        return self.transpose()

    @property
    def mT(self) -> Self:
        """A view with the last two axes swapped, which transposes each matrix of a stack."""
        return self.swapaxes(-2, -1)

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        """Returns a view with two axes exchanged.

        Parameters
        ----------
        axis1, axis2 : int
            The two axes.

        Returns
        -------
        Array or Complex
            The view.

        Examples
        --------
        >>> bf.zeros((1, 2, 3), bits=96).swapaxes(0, 2).shape
        (3, 2, 1)
        """
        return self._through(_selection.by_view(self._selection, lambda model: model.swapaxes(axis1, axis2)))

    def squeeze(self, axis: int | tuple[int, ...] | None = None) -> Self:
        """Returns a view without axes of length 1.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes to drop. By default they are all those of length 1.

        Returns
        -------
        Array or Complex
            The view.

        Raises
        ------
        ValueError
            If such an axis has another length.

        Examples
        --------
        >>> bf.zeros((1, 2, 1), bits=96).squeeze().shape
        (2,)
        """
        return self._through(_selection.by_view(self._selection, lambda model: model.squeeze(axis)))

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Self:
        """Returns a diagonal of a matrix, or of each in a stack.

        Parameters
        ----------
        offset : int, default 0
            How far the diagonal lies above the main one.
        axis1, axis2 : int, default 0 and 1
            The axes of the rows and of the columns.

        Returns
        -------
        Array or Complex
            A read-only view, whose last axis runs along the diagonal.

        Raises
        ------
        ValueError
            If the array has fewer than two axes.

        Examples
        --------
        >>> bf.array([[1, 2], [3, 4]], bits=96).diagonal().to_ints()
        [1, 4]
        """
        selection = _selection.by_view(self._selection, lambda model: model.diagonal(offset, axis1, axis2))
        return self._through(selection, writeable=False)
