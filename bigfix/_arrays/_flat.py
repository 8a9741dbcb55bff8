"""Implements `a.flat`, which reads and writes an array's elements by their flat indices."""

import math
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bigfix._memory import _selection
from bigfix._memory._selection import Listed, Selection

from ._viewable import Viewable

Base = TypeVar("Base", bound=Viewable)


class Flat(Generic[Base]):
    """A flat iterator, as in NumPy: reading gives copies, and too few assigned values are repeated."""

    def __init__(self, array: Base) -> None:
        self.base = array

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Base]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.copy(), dtype, copy=copy)

    def __eq__(self, other: object) -> Any:
        return self.copy() == other

    def __ne__(self, other: object) -> Any:
        return self.copy() != other

    def copy(self) -> Base:
        return self.base.flatten()

    def _selected(self, key: object) -> Selection:
        own = self.base._selection
        if line := own.reshaped((len(self),)):
            return _selection.select(line, key)
        return Listed(own.at(_selection.select(_selection.whole((len(self),)), key).indices()), True)

    def __getitem__(self, key: object) -> Base:
        return self.base._gathered(self._selected(key))

    def __setitem__(self, key: object, values: object) -> None:
        array, selection = self.base, self._selected(key)
        array._require_writeable()
        given = array._of(*array._stored(values.copy() if isinstance(values, Flat) else values))
        if given.size == 1:
            array._assign(selection, given._viewed(())._views)
        elif given.size:
            places = np.arange(math.prod(selection.shape)).reshape(selection.shape) % given.size
            array._assign(selection, given._gathered(Listed(places))._views)
