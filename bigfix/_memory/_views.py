"""Views: storages that are a strided selection from another storage's buffer.

Only moves and elementwise kernels accept them. A selection's indices count the elements of the whole buffer,
even in a view of a view.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ._selection import Strided, whole
from ._storage import MAX_SIZE, Form, Storage, form_of

OVERLAP_WORK = 10_000  # steps of NumPy's exact test, after which two views count as overlapping


class ViewForm(Form):
    """The form of a view. Its shape and size are the selection's, and all else is the base's."""

    def __init__(self, base: Form, selection: Strided) -> None:
        vars(self).update(vars(base))
        self.base, self.selection = base, selection
        self.shape, self.size = selection.shape, math.prod(selection.shape)
        if self.size > MAX_SIZE:
            raise ValueError(f"shape {self.shape} is over the limit of {MAX_SIZE:,} elements")


def selection_of(form: Form) -> Strided:
    return form.selection if isinstance(form, ViewForm) else whole(form.shape)


@lru_cache(maxsize=4096)
def _view_form(base: Form, selection: Strided) -> Form:
    if math.prod(selection.shape) == base.size and selection.contiguous:
        return form_of(base.device, selection.shape, base.dtype, base.layout)
    return ViewForm(base, selection)


def view(storage: Storage, selection: Strided) -> Storage:
    """Returns a view of the selected elements. A view of a whole buffer in order is an ordinary storage."""
    form = storage.form
    return Storage(_view_form(form.base if isinstance(form, ViewForm) else form, selection), storage.buffer)


def coincide(a: Storage, b: Storage) -> bool:
    """Returns whether two storages are the same elements of one buffer, in the same shape."""
    if a.buffer is not b.buffer or a.shape != b.shape:
        return False
    x, y = selection_of(a.form), selection_of(b.form)
    return (x.first, x.merged()) == (y.first, y.merged())


def overlap(a: Storage, b: Storage, max_work: int = OVERLAP_WORK) -> bool:
    """Returns whether two storages share an element, or True if `max_work` steps cannot tell.

    As in `numpy.shares_memory`, -1 allows any number of steps.
    """
    if a.buffer is not b.buffer:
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
