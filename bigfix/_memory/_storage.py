"""An array's memory on its device, and the moves into, out of and between such memory."""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._convert import Words, element_name
from bigfix._numbers._format import MARK_ERRORS, Dtype, Format
from bigfix._runtime import _options
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._layout import ALIGNMENT, TILED, TRANSPOSED, Layout

from ._move import Side, move, new_rows

MAX_SIZE = 2**31  # kernels count elements in 32 bits
STAGING_BYTES = 64 << 20  # rows of words cross to and from the device in pieces of this size

Shape = tuple[int, ...]
Indices = NDArray[np.integer[Any]]


class Storage:
    """`size` numbers in one layout, followed by their status bytes. New storage holds no defined values."""

    def __init__(self, device: Device, shape: Shape, dtype: Dtype, layout: Layout | None = None) -> None:
        self.device, self.shape, self.dtype = device, shape, dtype
        self.size = math.prod(shape)
        layout = layout or _options.current().layout
        if not isinstance(dtype, Format) or (layout is TILED and self.size < ALIGNMENT):
            layout = TRANSPOSED  # a lone tile is just that
        self.layout = layout
        self.pitch, self.span = layout.pitch(self.size), layout.span(dtype.words)
        self.nbytes = self.pitch * (4 * self.span + 1)
        self.runtime = runtime(device)
        if self.size > MAX_SIZE and self.nbytes <= self.runtime.hardware.largest_buffer:
            raise ValueError(f"shape {shape} is over the limit of {MAX_SIZE:,} elements")
        self.buffer = self.runtime.allocate(self.nbytes, f"an array of shape {shape}")

    @property
    def marks_offset(self) -> int:
        return 4 * self.span * self.pitch

    def side(self, first: int = 0, index: Indices | None = None) -> Side:
        listed = None
        if index is not None:
            listed = self.runtime.allocate(4 * index.size, "an index")
            self.runtime.write(listed, np.ascontiguousarray(index, np.uint32))
        return Side(self.layout, self.buffer, self.dtype.words, self.span, self.pitch, first, listed)


def _pieces(storage: Storage, words: int) -> list[tuple[slice, Side]]:
    """Ranges of elements, each with a buffer for its rows of words."""
    step = min(storage.size, max(1, STAGING_BYTES // (4 * words)))
    if not step:
        return []
    rows = new_rows(storage.runtime, step, words, "a transfer")
    return [(slice(first, min(first + step, storage.size)), rows) for first in range(0, storage.size, step)]


def upload(device: Device, words: Words, dtype: Dtype, signed: bool = True) -> Storage:
    """Storage of rows of words, which are extended to the width of `dtype` if they are shorter."""
    storage = Storage(device, words.shape[:-1], dtype)
    words = words.reshape(storage.size, words.shape[-1])
    if storage.size == 1 and words.shape[1] == storage.span:  # the same in every layout
        storage.runtime.write(storage.buffer, words.tobytes() + b"\0")
        return storage
    for piece, rows in _pieces(storage, words.shape[1]):
        storage.runtime.write(rows.buffer, np.ascontiguousarray(words[piece]))
        move(storage.runtime, piece.stop - piece.start, rows, storage.side(piece.start), signed)
    return storage


def download(storage: Storage) -> Words:
    """Rows of words, whatever their marks say."""
    words = np.empty((storage.size, storage.dtype.words), np.uint32)
    for piece, rows in _pieces(storage, storage.dtype.words):
        move(storage.runtime, piece.stop - piece.start, storage.side(piece.start), rows)
        storage.runtime.read(words[piece], rows.buffer)
    return words.reshape(*storage.shape, storage.dtype.words)


def read_marks(storage: Storage) -> NDArray[np.uint8]:
    marks = np.empty(storage.shape, np.uint8)
    if storage.size:
        storage.runtime.read(marks, storage.buffer, storage.marks_offset)
    return marks


def write_marks(storage: Storage, marks: NDArray[np.uint8]) -> None:
    if storage.size:
        storage.runtime.write(storage.buffer, np.ascontiguousarray(marks), storage.marks_offset)


def refuse_marked(marks: NDArray[np.uint8], dtype: Dtype, shape: Shape, first: int = 0) -> None:
    """Raises the error of the first marked element. The marks begin at the flat index `first` of `shape`."""
    if marks.any():
        index = int((marks != 0).argmax())
        error, cause = MARK_ERRORS[int(marks.flat[index])]
        name = element_name(first + index, shape)
        raise error(f"{name} {cause} ({dtype}); bigfix.isvalid gives the mask of usable elements")


def download_valid(storage: Storage) -> Words:
    """Rows of words, or the error of the first marked element."""
    refuse_marked(read_marks(storage), storage.dtype, storage.shape)
    return download(storage)


def clone(storage: Storage) -> Storage:
    twin = Storage(storage.device, storage.shape, storage.dtype, storage.layout)
    if storage.size:
        storage.runtime.copy(twin.buffer, storage.buffer, storage.nbytes)
    return twin


def moved(storage: Storage, device: Device) -> Storage:
    twin = upload(device, download(storage), storage.dtype)
    write_marks(twin, read_marks(storage))
    return twin


def viewed(storage: Storage, shape: Shape) -> Storage:
    """The same memory in another shape of the same size. Of the two, a user may be given only one."""
    view = copy.copy(storage)
    view.shape = shape
    return view


def skeleton(shape: Shape) -> NDArray[np.uint8]:
    """A NumPy array that takes no memory, on which NumPy can check and work out shapes."""
    return np.broadcast_to(np.uint8(0), shape)


def gather(storage: Storage, index: Indices) -> Storage:
    """The elements at these flat indices, in the shape of `index`."""
    picked = Storage(storage.device, index.shape, storage.dtype)
    if index.size:
        move(storage.runtime, index.size, storage.side(index=index), picked.side())
    return picked


def scatter(target: Storage, index: Indices, source: Storage, source_index: Indices) -> None:
    """target[index] = source[source_index], for flat indices of which `index` repeats none."""
    if index.size:
        move(target.runtime, index.size, source.side(index=source_index), target.side(index=index))
