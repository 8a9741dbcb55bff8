"""An array's elements: a `Storage` is a `Memory`, with a `Form` that says how to read it.

A memory is on the host, on its device, or on both. It moves when something needs it on the other side.
"""

import copy
import math
import threading
from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._convert import Words
from bigfix._numbers._marks import Element
from bigfix._numbers._types import Dtype
from bigfix._runtime import _options
from bigfix._runtime._choice import Device, has_driver, runtime
from bigfix._runtime._device import Runtime
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ALIGNMENT, TILED, TRANSPOSED, Layout, automatic_layout
from bigfix._runtime._opencl import Buffer

from . import _packing
from ._packing import Marks

MAX_SIZE = 2**31  # kernels count elements in 32 bits
# An array with more elements or bytes is large, and goes to the host only if there is no driver.
HOST_ELEMENTS, HOST_BYTES = 1 << 18, 32 << 20

Shape = tuple[int, ...]
LayoutRule = Callable[[Hardware, int], Layout]  # chooses a layout for a device and a width in bits

# Is held while a memory moves or is written to, so that threads may write to different parts of one.
writing = threading.RLock()


def is_large(size: int, dtype: Dtype) -> bool:
    return size > HOST_ELEMENTS or 4 * dtype.words * size > HOST_BYTES


class Form:
    """The device, shape, element type and layout of a storage: everything but its contents.

    A buffer has space for `pitch` numbers of `span` words each, padding included in both. One status byte
    for each number follows, from `marks_offset`. Those figures depend on the device, and so are found only
    when they are asked for. Equal forms are one object for as long as `form_of` caches it, so plans can be
    cached by form.
    """

    def __init__(self, device: Device, shape: Shape, dtype: Dtype, wanted: Layout | LayoutRule) -> None:
        self.device, self.shape, self.dtype, self.wanted = device, shape, dtype, wanted
        self.size = math.prod(shape)
        self.is_large = is_large(self.size, dtype)
        if self.size > MAX_SIZE and not (device._settled() and self.nbytes > device._hardware.largest_buffer):
            raise ValueError(f"shape {shape} is over the limit of {MAX_SIZE:,} elements")

    @cached_property
    def runtime(self) -> Runtime:
        return runtime(self.device)

    @cached_property
    def layout(self) -> Layout:
        if isinstance(self.wanted, Layout):
            layout = self.wanted
        else:
            layout = (
                self.wanted(self.device._hardware, 32 * self.dtype.words)
                if self.device._settled()
                else TRANSPOSED
            )
        # A single tile is the transposed layout.
        return TRANSPOSED if self.dtype.host_dtype or (layout is TILED and self.size < ALIGNMENT) else layout

    @cached_property
    def pitch(self) -> int:
        return self.layout.pitch(self.size)

    @cached_property
    def span(self) -> int:
        return self.layout.span(self.dtype.words)

    @cached_property
    def marks_offset(self) -> int:
        return 4 * self.span * self.pitch

    @cached_property
    def nbytes(self) -> int:
        return self.marks_offset + self.pitch

    def reshaped(self, shape: Shape) -> "Form":
        return _cached_form(self.device, shape, self.dtype, self.wanted)


_cached_form = lru_cache(maxsize=4096)(Form)


def form_of(device: Device, shape: Shape, dtype: Dtype, layout: Layout | LayoutRule | None = None) -> Form:
    """Returns the shared form with these properties. The layout defaults to that of the current options."""
    return _cached_form(device, shape, dtype, layout or _options.current().layout or automatic_layout)


class Memory:
    """The elements that an array shares with its views: a list of `values`, a device `buffer`, or both.

    Whatever writes to one of the two drops the other. With neither, the elements have yet to be written.
    Moving them needs no kernel, since NumPy arranges the words.
    """

    __slots__ = "buffer", "form", "values"

    def __init__(self, form: Form, values: list[Element] | None, buffer: Buffer | None) -> None:
        self.form, self.values, self.buffer = form, values, buffer

    @property
    def only_on_device(self) -> bool:
        return self.values is None and self.buffer is not None

    def write(self, rows: Words, marks: Marks | None) -> None:
        """Makes the buffer from rows of words."""
        form = self.form
        data = _packing.packed(rows.reshape(form.size, form.dtype.words), marks, form.layout)
        self.buffer = form.runtime.upload(data, "an array")

    def read(self) -> tuple[Words, Marks]:
        """Returns the buffer's rows of words, and its marks."""
        form = self.form
        data = (
            form.runtime.download(self.buffer, form.nbytes, np.uint8) if form.size else np.empty(0, np.uint8)
        )
        return _packing.unpacked(data, form.size, form.dtype.words, form.layout)

    def on_device(self) -> Buffer:
        with writing:
            if self.buffer is None and self.values:
                self.write(*_packing.rows_and_marks(self.values, self.form.dtype.words))
            elif self.buffer is None:
                self.buffer = _allocated(self.form)
            return self.buffer

    def on_host(self) -> list[Element]:
        with writing:
            if self.values is None:
                self.values = [0] * self.form.size if self.buffer is None else _packing.values(*self.read())
            return self.values

    def leave_host(self) -> None:
        """Prepares for a kernel to write to the buffer. Hold `writing` until that has been queued."""
        self.on_device()
        self.values = None


def _allocated(form: Form) -> Buffer:
    return form.runtime.allocate(form.nbytes, "an array of shape {}", form.shape)


class Storage:
    """A memory with a form. If no memory is given, an uninitialised buffer is allocated on the device."""

    __slots__ = "form", "memory"

    def __init__(self, form: Form, memory: Memory | None = None) -> None:
        self.form, self.memory = form, memory or Memory(form, None, _allocated(form))

    @property
    def buffer(self) -> Buffer:
        """The device's copy, which is made if need be. To write to an old one, see `Memory.leave_host`."""
        return self.memory.buffer or self.memory.on_device()

    @property
    def device(self) -> Device:
        return self.form.device

    @property
    def runtime(self) -> Runtime:
        return self.form.runtime

    @property
    def shape(self) -> Shape:
        return self.form.shape

    @property
    def size(self) -> int:
        return self.form.size

    @property
    def dtype(self) -> Dtype:
        return self.form.dtype


def holding(form: Form, values: list[Element]) -> Storage:
    """Returns a storage on the host, which takes over the list."""
    return Storage(form, Memory(form, values, None))


def empty(device: Device, shape: Shape, dtype: Dtype) -> Storage:
    """Returns a storage on the device, for a kernel to fill."""
    return Storage(form_of(device, shape, dtype))


def blank(device: Device, shape: Shape, dtype: Dtype) -> Storage:
    """Returns a storage that is wherever it is first written to. One that is too large is refused at once."""
    form = form_of(device, shape, dtype)
    if form.is_large and _options.current().engine != "host" and has_driver(device):
        return Storage(form)
    return Storage(form, Memory(form, None, None))


def clone(storage: Storage) -> Storage:
    """Copies a storage that is not a view, on the side where it lies."""
    if (values := storage.memory.values) is not None and (
        storage.memory.buffer is None or len(values) < ALIGNMENT
    ):
        return holding(storage.form, values.copy())
    duplicate = Storage(storage.form)
    if storage.size:
        storage.runtime.copy(duplicate.buffer, storage.buffer, storage.form.nbytes)
    return duplicate


def viewed(storage: Storage, shape: Shape) -> Storage:
    """Returns the same memory in another shape of the same size. Hand only one of the two to a user."""
    return Storage(storage.form.reshaped(shape), storage.memory)


def leading(storage: Storage, shape: Shape) -> Storage:
    """Returns the storage's first elements in another shape, without a copy. Only kernels may read it."""
    _ = storage.form.nbytes  # so that the copy keeps the buffer's arrangement
    form = copy.copy(storage.form)
    form.shape, form.size = shape, math.prod(shape)
    return Storage(form, storage.memory)


@lru_cache(maxsize=1024)
def skeleton(shape: Shape) -> NDArray[np.uint8]:
    """Returns a NumPy array that takes no memory, on which NumPy can check and work out shapes."""
    return np.broadcast_to(np.uint8(0), shape)
