"""Rows of words and marks, on their way between the host and a storage."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._convert import Words
from bigfix._numbers._marks import MARK_ERRORS
from bigfix._numbers._types import Dtype
from bigfix._numbers._values import element_name
from bigfix._runtime import _options
from bigfix._runtime._checks import try_out
from bigfix._runtime._choice import Device
from bigfix._runtime._kernels import kernels

from ._move import plan, run_of
from ._side import Side, rows_side
from ._storage import Shape, Storage, empty

PIECE_BYTES = 64 << 20  # rows of words cross to and from the device in pieces of this size
FEW_MARKS = 1 << 17  # cross to the host in less time than a launch takes
_FINDING_MARKS = (
    'under bigfix.options(marks="raise") the operation that makes a mark raises at once, '
    "and bigfix.isvalid gives the mask of usable elements"
)


def from_rows(storage: Storage, piece: range, rows: Any, words: int, signed: bool) -> None:
    """Fills some elements from a buffer with rows of `words` words, which are extended if they are short."""
    to, start = run_of(len(piece), piece.start), run_of(len(piece))
    plan(storage.runtime, Side.of(storage.form), to, rows_side(words), start, signed)(storage.buffer, rows)


def to_rows(rows: Any, storage: Storage, piece: range) -> None:
    to, start = run_of(len(piece)), run_of(len(piece), piece.start)
    plan(storage.runtime, rows_side(storage.dtype.words), to, Side.of(storage.form), start)(
        rows, storage.buffer
    )


def _pieces(storage: Storage, words: int) -> Iterator[tuple[range, Any]]:
    """Ranges of elements, each with a buffer for its rows of words."""
    if step := min(storage.size, max(1, PIECE_BYTES // (4 * words))):
        rows = storage.runtime.allocate(4 * words * step, "a transfer")
        for first in range(0, storage.size, step):
            yield range(first, min(first + step, storage.size)), rows


def _is_one_row(storage: Storage, words: int) -> bool:
    """A single number lies alike in every layout."""
    return storage.size == 1 and words == storage.form.span


def write_words(storage: Storage, words: Words, signed: bool = True) -> None:
    """Fills it from rows of words, which are extended to its width if they are shorter."""
    if _is_one_row(storage, count := words.shape[-1]):
        return storage.runtime.write(storage.buffer, words.tobytes() + b"\0")
    words = words.reshape(storage.size, count)
    for piece, rows in _pieces(storage, count):
        storage.runtime.write(rows, np.ascontiguousarray(words[piece.start : piece.stop]))
        from_rows(storage, piece, rows, count, signed)


def upload(device: Device, words: Words, dtype: Dtype, signed: bool = True) -> Storage:
    write_words(storage := empty(device, words.shape[:-1], dtype), words, signed)
    return storage


def download(storage: Storage) -> Words:
    """Rows of words, whatever their marks say."""
    shape, count = storage.shape, storage.dtype.words
    if _is_one_row(storage, count):
        return storage.runtime.download(storage.buffer, (*shape, count), np.uint32)
    words = np.empty((storage.size, count), np.uint32)
    for piece, rows in _pieces(storage, count):
        to_rows(rows, storage, piece)
        storage.runtime.read(words[piece.start : piece.stop], rows)
    return words.reshape(*shape, count)


def read_marks(storage: Storage) -> NDArray[np.uint8]:
    marks = np.empty(storage.shape, np.uint8)
    if storage.size:
        storage.runtime.read(marks, storage.buffer, storage.form.marks_offset)
    return marks


def may_have_mark(storage: Storage, mark: int) -> bool:
    """Whether the marks are worth reading. The device looks through many, so that they need not cross."""
    if storage.size <= FEW_MARKS:
        return True
    runtime, run = storage.runtime, 16 if storage.runtime.hardware.gpu else 1024
    find = kernels(runtime, "find_mark.cl", RUN=run)["find_mark"]

    def finds(buffer: Any, offset: int, size: int, mark: int) -> bool:
        found = runtime.upload(np.zeros(1, np.uint32), "a flag")
        find(-(-size // run), buffer, offset, size, mark, found)
        return bool(runtime.download(found, 1, np.uint32)[0])

    def finds_each() -> bool:
        """Every 63rd byte is a mark of its own. The last lies just past the end."""
        marks = runtime.upload(np.kron(np.arange(66), np.eye(1, 63)[0]).astype(np.uint8), "a trial")
        return [finds(marks, 1, 4094, mark) for mark in range(1, 66)] == [True] * 64 + [False]

    try_out([find.verdict], finds_each)
    return finds(storage.buffer, storage.form.marks_offset, storage.size, mark)


def write_marks(storage: Storage, marks: NDArray[np.uint8]) -> None:
    if storage.size:
        storage.runtime.write(storage.buffer, np.ascontiguousarray(marks), storage.form.marks_offset)


def refuse_marked(marks: NDArray[np.uint8], dtype: Dtype, shape: Shape, first: int = 0) -> None:
    """Raises the error of the first marked element. The marks begin at the flat index `first` of `shape`."""
    if marks.any():
        index = int((marks != 0).argmax())
        error, cause = MARK_ERRORS[int(marks.flat[index])]
        advice = [
            *["the operands need a larger int_bits, which .astype(bits=..., int_bits=...) gives"]
            * (error is OverflowError),
            *[_FINDING_MARKS] * (not _options.current().raises),
        ]
        raise error("; ".join([f"{element_name(first + index, shape)} {cause} ({dtype})", *advice]))


def download_valid(storage: Storage) -> Words:
    """Rows of words, or the error of the first marked element."""
    refuse_marked(read_marks(storage), storage.dtype, storage.shape)
    return download(storage)


def copy_to(device: Device, storage: Storage) -> Storage:
    twin = upload(device, download(storage), storage.dtype)
    write_marks(twin, read_marks(storage))
    return twin
