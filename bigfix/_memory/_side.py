"""How numbers lie in a buffer, and a way to read some that needs no kernel, and so can check kernels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._convert import word_raws
from bigfix._numbers._marks import Element
from bigfix._runtime._device import Runtime
from bigfix._runtime._layout import ROWS, TILED, TRANSPOSED, Layout

from ._storage import Form, Storage
from ._views import ViewForm

GAP_BYTES = 64 << 10  # cross to the host in the time that starting another copy takes
STRETCH_BYTES = 16 << 20  # that one copy takes, roughly
TILE = 32  # numbers; see cl/layouts.cl


def _rows(runtime: Runtime, buffer: Any, shape: tuple[int, int], dtype: Any, offset: int, apart: int) -> Any:
    """The buffer may also be a copy on the host."""
    if isinstance(buffer, bytearray):
        return np.ndarray(shape, dtype, buffer, offset, (apart, np.dtype(dtype).itemsize))
    rows = np.empty(shape, dtype)
    runtime.read_rows(rows, buffer, offset, apart)
    return rows


class Side(NamedTuple):
    """Of the source or the target of a move. A span of 0 means no status bytes."""

    layout: Layout
    words: int
    span: int = 0
    pitch: int = 0

    @classmethod
    def of(cls, form: Form) -> "Side":
        return cls(form.layout, form.dtype.words, form.span, form.pitch)

    def _words(self, runtime: Runtime, buffer: Any, indices: NDArray[np.int64]) -> Any:
        """Of numbers that are close together, in ascending order."""
        first, words = int(indices[0]), self.words
        count = int(indices[-1]) + 1 - first
        if self.layout is TILED:
            tiles, size = indices // TILE - first // TILE, words * TILE
            read = _rows(runtime, buffer, (1, (tiles[-1] + 1) * size), "<u4", 4 * size * (first // TILE), 0)
            return read.reshape(-1, words, TILE)[tiles, :, indices % TILE]
        # The others keep runs of so many words together.
        run = 1 if self.layout is TRANSPOSED else 3 if self.layout.in_threes else self.layout.span(words)
        runs = -(-words // run)
        read = _rows(runtime, buffer, (runs, count * run), "<u4", 4 * run * first, 4 * run * self.pitch)
        picked = read.reshape(runs, count, run)[:, indices - first]
        return picked.transpose(1, 0, 2).reshape(len(indices), -1)[:, :words]

    def _stretches(self, indices: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        offsets = 4 * self.words * indices
        cuts = (np.diff(offsets) > GAP_BYTES + 4 * self.words) | (np.diff(offsets // STRETCH_BYTES) > 0)
        yield from np.split(indices, np.flatnonzero(cuts) + 1)

    def read(self, runtime: Runtime, buffer: Any, indices: Any) -> list[Element]:
        """The elements with these flat indices, of which there is at least one."""
        distinct, places = np.unique(np.asarray(indices, np.int64).ravel(), return_inverse=True)
        elements: list[Element] = []
        for stretch in self._stretches(distinct):
            words = np.ascontiguousarray(self._words(runtime, buffer, stretch))
            marks, within = np.zeros(len(stretch), np.uint8), stretch - stretch[0]
            if self.span:
                offset = 4 * self.span * self.pitch + int(stretch[0])
                marks = _rows(runtime, buffer, (1, within[-1] + 1), np.uint8, offset, 0)[0, within]
                words[marks != 0] = 0
            elements += zip(word_raws(words), marks.tolist(), strict=True)
        return [elements[place] for place in places.tolist()]


def rows_side(words: int) -> Side:
    """Rows of words, as the host has them."""
    return Side(ROWS, words)


def elements_of(storage: Storage, indices: Any) -> list[Element]:
    if isinstance(storage.form, ViewForm):
        indices = storage.form.selection.at(np.ravel(indices))
    return Side.of(storage.form).read(storage.runtime, storage.buffer, indices)
