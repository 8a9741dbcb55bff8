"""Describes how numbers lie in a buffer, and reads elements back with plain copies.

That needs no kernel, so it is how the results of kernels are checked.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bigfix._numbers._convert import Words
from bigfix._numbers._marks import Element
from bigfix._runtime._device import Runtime
from bigfix._runtime._layout import ROWS, TILE, TILED, Layout
from bigfix._runtime._opencl import Buffer, HostArray

from . import _packing
from ._storage import Form, Storage
from ._views import ViewForm

GAP_BYTES = 64 << 10  # a smaller gap between wanted numbers is read through, as that beats a second copy
STRETCH_BYTES = 16 << 20  # about the most that one copy reads


def _rows(
    runtime: Runtime,
    buffer: Buffer | bytearray,
    shape: tuple[int, int],
    dtype: DTypeLike,
    offset: int,
    pitch: int,
) -> HostArray:
    """Reads rows that begin `pitch` bytes apart, from a device buffer or from a copy of one on the host."""
    if isinstance(buffer, bytearray):
        return np.ndarray(shape, dtype, buffer, offset, (pitch, np.dtype(dtype).itemsize))
    rows = np.empty(shape, dtype)
    runtime.read_rows(rows, buffer, offset, pitch)
    return rows


class Side(NamedTuple):
    """The arrangement of the numbers in one buffer, such as the source or the target of a move.

    `words`, `span` and `pitch` are as in `Form`. A span of 0 means that the buffer has no status bytes.
    """

    layout: Layout
    words: int
    span: int = 0
    pitch: int = 0

    @classmethod
    def of(cls, form: Form) -> "Side":
        return cls(form.layout, form.dtype.words, form.span, form.pitch)

    def _words(self, runtime: Runtime, buffer: Buffer | bytearray, indices: NDArray[np.int64]) -> Words:
        """Reads the words of some numbers in one copy. The indices must ascend, and be close together."""
        first, words = int(indices[0]), self.words
        count = int(indices[-1]) + 1 - first
        if self.layout is TILED:
            tiles, size = indices // TILE - first // TILE, words * TILE
            read = _rows(runtime, buffer, (1, (tiles[-1] + 1) * size), "<u4", 4 * size * (first // TILE), 0)
            return read.reshape(-1, words, TILE)[tiles, :, indices % TILE]
        run = self.layout.run(words)
        runs = -(-words // run)
        read = _rows(runtime, buffer, (runs, count * run), "<u4", 4 * run * first, 4 * run * self.pitch)
        picked = read.reshape(runs, count, run)[:, indices - first]
        return picked.transpose(1, 0, 2).reshape(len(indices), -1)[:, :words]

    def _stretches(self, indices: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        """Splits ascending indices into groups that are each worth one copy."""
        offsets = 4 * self.words * indices
        cuts = (np.diff(offsets) > GAP_BYTES + 4 * self.words) | (np.diff(offsets // STRETCH_BYTES) > 0)
        yield from np.split(indices, np.flatnonzero(cuts) + 1)

    def read(self, runtime: Runtime, buffer: Buffer | bytearray, indices: ArrayLike) -> list[Element]:
        """Returns the element at each flat index. There must be at least one."""
        distinct, places = np.unique(np.asarray(indices, np.int64).ravel(), return_inverse=True)
        elements: list[Element] = []
        for stretch in self._stretches(distinct):
            words, marks, within = self._words(runtime, buffer, stretch), None, stretch - stretch[0]
            if self.span:
                offset = 4 * self.span * self.pitch + int(stretch[0])
                marks = _rows(runtime, buffer, (1, within[-1] + 1), np.uint8, offset, 0)[0, within]
            elements += _packing.values(words, marks)
        return [elements[place] for place in places.tolist()]


def rows_side(words: int) -> Side:
    """Describes a buffer in the host's arrangement: a row of words for each number, and no status bytes."""
    return Side(ROWS, words)


def elements_of(storage: Storage, indices: ArrayLike) -> list[Element]:
    """Returns the element at each flat index of a storage or a view, as the device has it."""
    if isinstance(storage.form, ViewForm):
        indices = storage.form.selection.at(np.ravel(indices))
    return Side.of(storage.form).read(storage.runtime, storage.buffer, indices)
