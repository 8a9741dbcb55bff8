"""Converts on the host between a list of elements, rows of words with their marks, and a buffer's bytes."""

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from bigfix._numbers._convert import Words, word_raws
from bigfix._numbers._marks import MARKED, Element, Marked, mark_of
from bigfix._runtime._layout import TILE, TILED, Layout

Marks = NDArray[np.uint8]


def has_marks(values: list[Element]) -> bool:
    return Marked in set(map(type, values))


def marks_of(values: list[Element]) -> Marks:
    return (
        np.array(list(map(mark_of, values)), np.uint8)
        if has_marks(values)
        else np.zeros(len(values), np.uint8)
    )


def rows_and_marks(values: list[Element], words: int) -> tuple[Words, Marks]:
    """Returns a row of words for each element, which is zero for a marked one, and the marks."""
    size = 4 * words
    data = bytearray().join(
        [(0 if type(x) is Marked else x).to_bytes(size, "little", signed=True) for x in values]
    )
    return np.frombuffer(data, "<u4").reshape(-1, words), marks_of(values)


def values(rows: Words, marks: Marks | None) -> list[Element]:
    """Returns the elements that rows of words and their marks stand for, in C order."""
    found: list[Element] = list(map(mpz, word_raws(np.ascontiguousarray(rows)))) if rows.size else []
    if marks is not None and marks.any():
        for index in np.flatnonzero(marks).tolist():
            found[index] = MARKED[int(marks.flat[index])]
    return found


def _as_in_rows(data: NDArray[np.uint8], pitch: int, words: int, layout: Layout) -> Words:
    """Views a buffer's words as [tile, number in the tile, run, word in the run], the order of rows."""
    span, run = layout.span(words), layout.run(words)
    tile = TILE if layout is TILED else pitch
    return data[: 4 * span * pitch].view("<u4").reshape(pitch // tile, span // run, tile, run).swapaxes(1, 2)


def packed(rows: Words, marks: Marks | None, layout: Layout) -> NDArray[np.uint8]:
    """Returns the bytes of a buffer that holds these rows and marks."""
    size, words = rows.shape
    pitch, span = layout.pitch(size), layout.span(words)
    data, padded = np.zeros((4 * span + 1) * pitch, np.uint8), np.zeros((pitch, span), "<u4")
    padded[:size, :words] = rows
    target = _as_in_rows(data, pitch, words, layout)
    target[...] = padded.reshape(target.shape)
    data[4 * span * pitch :][:size] = 0 if marks is None else marks.ravel()
    return data


def unpacked(data: NDArray[np.uint8], size: int, words: int, layout: Layout) -> tuple[Words, Marks]:
    """Returns the rows and the marks of the `size` numbers in a buffer's bytes."""
    if not size:
        return np.empty((0, words), np.uint32), data
    pitch = layout.pitch(size)
    rows = _as_in_rows(data, pitch, words, layout).reshape(pitch, -1)[:size, :words]
    return np.ascontiguousarray(rows), data[-pitch:][:size]
