"""An array's memory on its device."""

import copy
import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._types import Dtype
from bigfix._runtime import _options
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._device import Runtime
from bigfix._runtime._layout import ALIGNMENT, TILED, TRANSPOSED, Layout, automatic_layout

MAX_SIZE = 2**31  # kernels count elements in 32 bits

Shape = tuple[int, ...]


class Form:
    """All about a storage but its contents: `size` numbers in one layout, followed by their status bytes.

    Storages that are alike share one form for as long as it is cached, so plans can be kept by form.
    """

    def __init__(self, device: Device, shape: Shape, dtype: Dtype, layout: Layout | None) -> None:
        self.device, self.shape, self.dtype = device, shape, dtype
        self.size, self.runtime = math.prod(shape), runtime(device)
        layout = layout or automatic_layout(self.runtime.hardware, 32 * dtype.words)
        if not dtype.fixed or (layout is TILED and self.size < ALIGNMENT):
            layout = TRANSPOSED  # a lone tile is just that
        self.layout = layout
        self.pitch, self.span = layout.pitch(self.size), layout.span(dtype.words)
        self.marks_offset = 4 * self.span * self.pitch
        self.nbytes = self.marks_offset + self.pitch
        if self.size > MAX_SIZE and self.nbytes <= self.runtime.hardware.largest_buffer:
            raise ValueError(f"shape {shape} is over the limit of {MAX_SIZE:,} elements")


_cached_form = lru_cache(maxsize=4096)(Form)


def form_of(device: Device, shape: Shape, dtype: Dtype, layout: Layout | None = None) -> Form:
    """By default in the layout of the current options."""
    return _cached_form(device, shape, dtype, layout or _options.current().layout)


class Storage:
    """A buffer of some form. A new one holds no defined values."""

    __slots__ = "buffer", "form"

    def __init__(self, form: Form, buffer: Any = None) -> None:
        self.form = form
        self.buffer = buffer or form.runtime.allocate(form.nbytes, "an array of shape {}", form.shape)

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
    twin = Storage(storage.form)
    if storage.size:
        storage.runtime.copy(twin.buffer, storage.buffer, storage.form.nbytes)
    return twin


def viewed(storage: Storage, shape: Shape) -> Storage:
    """The same memory in another shape of the same size. Of the two, a user may be given only one."""
    return Storage(form_of(storage.device, shape, storage.dtype, storage.form.layout), storage.buffer)


def leading(storage: Storage, shape: Shape) -> Storage:
    """Its first elements in another shape, for a kernel to read."""
    form = copy.copy(storage.form)
    form.shape, form.size = shape, math.prod(shape)
    return Storage(form, storage.buffer)


def skeleton(shape: Shape) -> NDArray[np.uint8]:
    """A NumPy array that takes no memory, on which NumPy can check and work out shapes."""
    return np.broadcast_to(np.uint8(0), shape)
