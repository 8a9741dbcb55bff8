"""Copies words and marks between the host and a storage.

The host has each number as a row of 32-bit words, lowest first. Rows cross the bus in pieces, through a
staging buffer on the device, and a move converts between that and the storage's layout. Where that kernel is
not worth compiling, the host converts them.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._convert import Words, word_raws
from bigfix._numbers._marks import MARK_ERRORS
from bigfix._numbers._types import Dtype
from bigfix._numbers._values import element_name
from bigfix._runtime import _options
from bigfix._runtime._checks import try_out
from bigfix._runtime._choice import Device
from bigfix._runtime._kernels import kernels
from bigfix._runtime._offload import Work, offloaded
from bigfix._runtime._opencl import Buffer

from . import _packing
from ._move import run_of
from ._move_kernels import plan
from ._on_host import FETCH_SECONDS, converting_seconds, values_of, work_of
from ._packing import Marks
from ._side import Side, rows_side
from ._storage import Shape, Storage, empty, form_of, holding

PIECE_BYTES = 64 << 20  # rows of words cross to and from the device in pieces of this size
FEW_MARKS = 1 << 17  # this many status bytes are read back in less time than a launch takes
ARRANGE_SECONDS = 2e-9  # that NumPy takes for a byte, to convert between a layout and rows
_MORE_RANGE = (
    "the operands need a larger int_bits, which .astype(bits=..., int_bits=...) gives, or floating=True"
)
_RANGE_OF_FLOATS = "the exponent of a float lies within 2**60 of zero"
_FINDING_MARKS = (
    'under bigfix.options(marks="raise") the operation that makes a mark raises at once, '
    "and bigfix.isvalid gives the mask of usable elements"
)


def from_rows(storage: Storage, piece: range, rows: Buffer, words: int, signed: bool) -> None:
    """Fills a range of elements from a buffer of rows. Short rows are sign-extended if `signed`."""
    to, start = run_of(len(piece), piece.start), run_of(len(piece))
    plan(storage.runtime, Side.of(storage.form), to, rows_side(words), start, signed)(storage.buffer, rows)


def to_rows(rows: Buffer, storage: Storage, piece: range) -> None:
    """Copies a range of elements to the start of a buffer, as rows of words."""
    to, start = run_of(len(piece)), run_of(len(piece), piece.start)
    plan(storage.runtime, rows_side(storage.dtype.words), to, Side.of(storage.form), start)(
        rows, storage.buffer
    )


def _pieces(storage: Storage, words: int) -> Iterator[tuple[range, Buffer]]:
    """Yields ranges that cover the storage, each with the one staging buffer that they share."""
    if step := min(storage.size, max(1, PIECE_BYTES // (4 * words))):
        rows = storage.runtime.allocate(4 * words * step, "a transfer")
        for first in range(0, storage.size, step):
            yield range(first, min(first + step, storage.size)), rows


def _is_one_row(storage: Storage, words: int) -> bool:
    """Returns whether the storage holds a single number, which lies alike in every layout."""
    return storage.size == 1 and words == storage.form.span


def _write_words(storage: Storage, words: Words, signed: bool) -> None:
    """Fills a new storage from rows of words, and clears its marks."""
    if _is_one_row(storage, count := words.shape[-1]):
        return storage.runtime.write(storage.buffer, words.tobytes() + b"\0")
    words = words.reshape(storage.size, count)
    for piece, rows in _pieces(storage, count):
        storage.runtime.write(rows, np.ascontiguousarray(words[piece.start : piece.stop]))
        from_rows(storage, piece, rows, count, signed)


def _keep_on_host(
    device: Device, words: Words, dtype: Dtype, signed: bool = True, marks: Marks | None = None
) -> Storage:
    rows = words if signed else np.concatenate([words, np.zeros_like(words[..., :1])], axis=-1)
    return holding(form_of(device, words.shape[:-1], dtype), _packing.values(rows, marks))


def _keeping(
    device: Device, words: Words, dtype: Dtype, signed: bool = True, marks: Marks | None = None
) -> Work:
    form = form_of(device, words.shape[:-1], dtype)
    return work_of(form, converting_seconds(form, form.size))


@offloaded(_keep_on_host, _keeping)
def upload(
    device: Device, words: Words, dtype: Dtype, signed: bool = True, marks: Marks | None = None
) -> Storage:
    """Returns a storage of rows of words. Short rows are extended to its width, by their sign if `signed`."""
    _write_words(storage := empty(device, words.shape[:-1], dtype), words, signed)
    if marks is not None and storage.size:
        storage.runtime.write(storage.buffer, np.ascontiguousarray(marks), storage.form.marks_offset)
    return storage


def _download_without_kernel(storage: Storage) -> Words:
    memory, words = storage.memory, storage.dtype.words
    rows, _ = memory.read() if memory.only_on_device else _packing.rows_and_marks(memory.on_host(), words)
    return rows.reshape(*storage.shape, words)


def _downloading(storage: Storage) -> Work:
    """Counts nothing for a memory that is only on the host, since a device could not help with that."""
    seconds = FETCH_SECONDS + ARRANGE_SECONDS * 4 * storage.dtype.words * storage.size
    return Work(storage.device, seconds if storage.memory.only_on_device else 0)


@offloaded(_download_without_kernel, _downloading)
def download(storage: Storage) -> Words:
    """Returns the rows of words of all elements. Those of a marked element mean nothing."""
    shape, count = storage.shape, storage.dtype.words
    if _is_one_row(storage, count):
        return storage.runtime.download(storage.buffer, (*shape, count), np.uint32)
    words = np.empty((storage.size, count), np.uint32)
    for piece, rows in _pieces(storage, count):
        to_rows(rows, storage, piece)
        storage.runtime.read(words[piece.start : piece.stop], rows)
    return words.reshape(*shape, count)


def read_marks(storage: Storage) -> Marks:
    if storage.memory.values is not None or not storage.size:
        return _packing.marks_of(values_of(storage)).reshape(storage.shape)
    marks = np.empty(storage.shape, np.uint8)
    storage.runtime.read(marks, storage.buffer, storage.form.marks_offset)
    return marks


def may_have_mark(storage: Storage, mark: int) -> bool:
    """Returns False only if no element has this mark or a higher one. The device searches a large array."""
    if storage.size <= FEW_MARKS or storage.memory.values is not None:
        return True
    runtime, run = storage.runtime, 16 if storage.runtime.hardware.gpu else 1024
    find = kernels(runtime, "find_mark.cl", RUN=run)["find_mark"]

    def finds(buffer: Buffer, offset: int, size: int, mark: int) -> bool:
        found = runtime.upload(np.zeros(1, np.uint32), "a flag")
        find(-(-size // run), buffer, offset, size, mark, found)
        return bool(runtime.download(found, 1, np.uint32)[0])

    def finds_each() -> bool:
        """Tests the kernel on rising marks 63 bytes apart, of which the last lies just past the end."""
        marks = runtime.upload(np.kron(np.arange(66), np.eye(1, 63)[0]).astype(np.uint8), "a trial")
        found = [finds(marks, 1, min(63 * mark + 62, 4094), mark) for mark in range(1, 66)]
        return found == [True] * 64 + [False]

    try_out([find.verdict], finds_each)
    return finds(storage.buffer, storage.form.marks_offset, storage.size, mark)


def marked_indices(storages: Sequence[Storage], least: int = 1) -> NDArray[np.intp]:
    """Returns the flat indices at which any of some storages of one shape has a mark of at least `least`."""
    masks = [read_marks(each) >= least for each in storages if may_have_mark(each, least)]
    return np.flatnonzero(np.logical_or.reduce(masks))


def refuse_marked(marks: NDArray[np.uint8], dtype: Dtype, shape: Shape, first: int = 0) -> None:
    """Raises the error of the first marked element, if any. `marks` begins at flat index `first`."""
    if marks.any():
        index = int((marks != 0).argmax())
        error, cause = MARK_ERRORS[int(marks.flat[index])]
        advice = [
            *[_RANGE_OF_FLOATS if dtype.floating else _MORE_RANGE] * (error is OverflowError),
            *[_FINDING_MARKS] * (not _options.current().raises),
        ]
        raise error("; ".join([f"{element_name(first + index, shape)} {cause} ({dtype})", *advice]))


def download_valid(storage: Storage) -> Words:
    """Returns the rows of words of all elements, or raises the error of the first marked one."""
    refuse_marked(read_marks(storage), storage.dtype, storage.shape)
    return download(storage)


def valid_raws(storage: Storage) -> list[int]:
    """Returns the raw integers of all elements, or raises the error of the first marked one."""
    values = storage.memory.values
    if values is None or _packing.has_marks(values):
        return word_raws(download_valid(storage))
    return list(map(int, values))


def copy_to(device: Device, storage: Storage) -> Storage:
    """Copies a storage with its marks to another device, through the host."""
    return upload(device, download(storage), storage.dtype, marks=read_marks(storage))
