"""Views: storages that are a strided selection from another storage's memory.

Only moves and elementwise kernels accept them. A selection's indices count the elements of the whole memory,
even in a view of a view.
"""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from bigfix._runtime._layout import Layout

from ._selection import Strided, whole
from ._storage import MAX_SIZE, Form, Storage, is_large

OVERLAP_WORK = 10_000  # steps of NumPy's exact test, after which two views count as overlapping


class ViewForm(Form):
    """The form of a view. Its shape and size are the selection's, and all else is the base's."""

    def __init__(self, base: Form, selection: Strided) -> None:
        self.base, self.selection, self.shape = base, selection, selection.shape
        self.device, self.dtype, self.wanted = base.device, base.dtype, base.wanted
        self.size = math.prod(selection.shape)
        self.is_large = is_large(self.size, self.dtype)
        if self.size > MAX_SIZE:
            raise ValueError(f"shape {self.shape} is over the limit of {MAX_SIZE:,} elements")

    @cached_property
    def layout(self) -> Layout:
        return self.base.layout

    @cached_property
    def pitch(self) -> int:
        return self.base.pitch


def selection_of(form: Form) -> Strided:
    return form.selection if isinstance(form, ViewForm) else whole(form.shape)


@lru_cache(maxsize=4096)
def _view_form(base: Form, selection: Strided) -> Form:
    if math.prod(selection.shape) == base.size and selection.contiguous:
        return base.reshaped(selection.shape)
    return ViewForm(base, selection)


def view(storage: Storage, selection: Strided) -> Storage:
    """Returns a view of the selected elements. A view of a whole memory in order is an ordinary storage."""
    return Storage(_view_form(storage.memory.form, selection), storage.memory)


def coincide(a: Storage, b: Storage) -> bool:
    """Returns whether two storages are the same elements of one memory, in the same shape."""
    if a.memory is not b.memory or a.shape != b.shape:
        return False
    if a.form is b.form:
        return True
    x, y = selection_of(a.form), selection_of(b.form)
    return (x.first, x.merged()) == (y.first, y.merged())


def overlap(a: Storage, b: Storage, max_work: int = OVERLAP_WORK) -> bool:
    """Returns whether two storages share an element, or True if `max_work` steps cannot tell.

    As in `numpy.shares_memory`, -1 allows any number of steps.
    """
    if a.memory is not b.memory:
        return False
    origin = np.empty(1, np.uint8)

    def addresses(selection: Strided) -> NDArray[np.uint8]:
        """Returns an array with a byte for each element. It lies outside any allocation: never read it."""
        start = as_strided(origin, (2,), (selection.first,))[1:]
        return as_strided(start, selection.shape, selection.steps)

    x, y = addresses(selection_of(a.form)), addresses(selection_of(b.form))
    try:
        return np.shares_memory(x, y, max_work=max_work)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True
