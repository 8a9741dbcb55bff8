"""An array's memory on its device: a `Storage` is a buffer, and its `Form` says how to read it."""

import copy
import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._types import Dtype
from bigfix._runtime import _options
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._device import Runtime
from bigfix._runtime._layout import ALIGNMENT, TILED, TRANSPOSED, Layout, automatic_layout
from bigfix._runtime._opencl import Buffer

MAX_SIZE = 2**31  # kernels count elements in 32 bits

Shape = tuple[int, ...]


class Form:
    """The device, shape, element type and layout of a storage: everything but its contents.

    The buffer has space for `pitch` numbers of `span` words each, padding included in both. One status byte
    for each number follows, from `marks_offset`. Equal forms are one object for as long as `form_of` caches
    it, so plans can be cached by form.
    """

    def __init__(self, device: Device, shape: Shape, dtype: Dtype, layout: Layout | None) -> None:
        self.device, self.shape, self.dtype = device, shape, dtype
        self.size, self.runtime = math.prod(shape), runtime(device)
        layout = layout or automatic_layout(self.runtime.hardware, 32 * dtype.words)
        if dtype.host_dtype or (layout is TILED and self.size < ALIGNMENT):
            layout = TRANSPOSED  # a single tile is the transposed layout
        self.layout = layout
        self.pitch, self.span = layout.pitch(self.size), layout.span(dtype.words)
        self.marks_offset = 4 * self.span * self.pitch
        self.nbytes = self.marks_offset + self.pitch
        if self.size > MAX_SIZE and self.nbytes <= self.runtime.hardware.largest_buffer:
            raise ValueError(f"shape {shape} is over the limit of {MAX_SIZE:,} elements")


_cached_form = lru_cache(maxsize=4096)(Form)


def form_of(device: Device, shape: Shape, dtype: Dtype, layout: Layout | None = None) -> Form:
    """Returns the shared form with these properties. The layout defaults to that of the current options."""
    return _cached_form(device, shape, dtype, layout or _options.current().layout)


class Storage:
    """A device buffer with its form. If no buffer is given, an uninitialised one is allocated."""

    __slots__ = "buffer", "form"

    def __init__(self, form: Form, buffer: Buffer | None = None) -> None:
        self.form = form
        self.buffer: Buffer = buffer or form.runtime.allocate(form.nbytes, "an array of shape {}", form.shape)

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


def empty(device: Device, shape: Shape, dtype: Dtype) -> Storage:
    return Storage(form_of(device, shape, dtype))


def clone(storage: Storage) -> Storage:
    duplicate = Storage(storage.form)
    if storage.size:
        storage.runtime.copy(duplicate.buffer, storage.buffer, storage.form.nbytes)
    return duplicate


def viewed(storage: Storage, shape: Shape) -> Storage:
    """Returns the same buffer in another shape of the same size. Hand only one of the two to a user."""
    return Storage(form_of(storage.device, shape, storage.dtype, storage.form.layout), storage.buffer)


def leading(storage: Storage, shape: Shape) -> Storage:
    """Returns the storage's first elements in another shape, without a copy. It is only for reading."""
    form = copy.copy(storage.form)
    form.shape, form.size = shape, math.prod(shape)
    return Storage(form, storage.buffer)


def skeleton(shape: Shape) -> NDArray[np.uint8]:
    """Returns a NumPy array that takes no memory, on which NumPy can check and work out shapes."""
    return np.broadcast_to(np.uint8(0), shape)
