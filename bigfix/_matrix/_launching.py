"""What the kernels of cl/matrix/ are told about arrays, and launches that are kept short."""

from functools import lru_cache
from typing import Any

import numpy as np
from pyopencl import cltypes

from bigfix._memory import _move, _selection
from bigfix._memory._storage import Form, Storage, form_of
from bigfix._runtime._device import SLICE_SECONDS, Runtime
from bigfix._runtime._kernels import Kernel, default_group
from bigfix._runtime._layout import TILED, TRANSPOSED


def vector(*values: int) -> Any:
    """A ulong4 or a ulong8."""
    kind, length = (cltypes.ulong4, 4) if len(values) <= 4 else (cltypes.ulong8, 8)
    return np.array([*values, *[0] * (length - len(values))], np.uint64).view(kind)[0]


@lru_cache(maxsize=1024)
def _described(form: Form, words: int) -> Any:
    if form.layout is TRANSPOSED:
        steps = form.pitch, 32, 1
    else:
        steps = (32, 32 * form.span, 1) if form.layout is TILED else (1, 32 * form.span, form.span)
    return vector(words, *steps, form.marks_offset)


def described(storage: Storage, words: int = 0) -> tuple[Any, Any]:
    """The two arguments that cl/matrix/numbers.cl reads numbers by, or only their low `words`.

    The storage must be `strided`.
    """
    return storage.buffer, _described(storage.form, words or storage.dtype.words)


def strided_form(form: Form) -> Form:
    """The form, or a like one in which a number's words are evenly spaced."""
    return form_of(form.device, form.shape, form.dtype, TRANSPOSED) if form.layout.in_threes else form


def in_form(storage: Storage, form: Form) -> Storage:
    """The storage itself, or a copy in a form that differs only in its layout."""
    if form.layout is storage.form.layout:
        return storage
    copy, everything = Storage(form), _selection.whole(form.shape)
    _move.copy_selected(copy, everything, storage, everything)
    return copy


def strided(storage: Storage) -> Storage:
    return in_form(storage, strided_form(storage.form))


def cut(count: int, step: int) -> list[range]:
    return [range(first, min(first + step, count)) for first in range(0, count, step)]


def slices(runtime: Runtime, count: int, cost: float, multiple: int = 1) -> list[range]:
    """Cuts `count` things, each worth `cost` limb products, into short launches."""
    return cut(count, max(1, int(SLICE_SECONDS * runtime.hardware.rate / cost) // multiple) * multiple)


def plain_group(runtime: Runtime) -> int:
    """For a kernel whose work-items share nothing."""
    return default_group(runtime) if runtime.hardware.gpu else 1


def launch(runtime: Runtime, kernel: Kernel, items: int, group: int, cost: float, *arguments: Any) -> None:
    """For a kernel whose second parameter is the number of its first item. `cost` is that of one item."""
    for part in slices(runtime, items, cost, group * runtime.hardware.units):
        kernel(len(part), part.start, *arguments, group=group, item_cost=int(cost) + 1)
