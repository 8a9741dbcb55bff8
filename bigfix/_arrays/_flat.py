"""`a.flat`: an array's elements by their flat indices."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from bigfix._memory import _selection
from bigfix._memory._selection import Listed, Selection


class Flat:
    """As in NumPy, reading gives copies, and too few values are repeated."""

    def __init__(self, array: Any) -> None:
        self.base = array

    def __len__(self) -> int:
        return int(self.base.size)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.copy().__array__(dtype, copy)

    def __eq__(self, other: Any) -> Any:
        return self.copy() == other

    def __ne__(self, other: Any) -> Any:
        return self.copy() != other

    def copy(self) -> Any:
        return self.base.flatten()

    def _selected(self, key: Any) -> Selection:
        own = self.base._selection
        if line := own.reshaped((len(self),)):
            return _selection.select(line, key)
        return Listed(own.at(_selection.select(_selection.whole((len(self),)), key).indices()), True)

    def __getitem__(self, key: Any) -> Any:
        return self.base._gathered(self._selected(key))

    def __setitem__(self, key: Any, values: Any) -> None:
        array, selection = self.base, self._selected(key)
        array._require_writeable()
        given = array._of(*array._stored(values.copy() if isinstance(values, Flat) else values))
        if given.size == 1:
            array._assign(selection, given._viewed(())._views)
        elif given.size:
            places = np.arange(math.prod(selection.shape)).reshape(selection.shape) % given.size
            array._assign(selection, given._gathered(Listed(places))._views)
