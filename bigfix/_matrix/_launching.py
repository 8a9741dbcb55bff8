"""Describes arrays to the kernels of cl/matrix/, and cuts their launches into short ones.

Those kernels get an array's width and layout as an argument, so that one compiled kernel serves all widths.
That works for a layout in which a number's words are evenly spaced, which is called strided here.
"""

from functools import lru_cache

import numpy as np

from bigfix._memory import _move, _selection
from bigfix._memory._storage import Form, Memory, Storage, form_of
from bigfix._runtime._device import SLICE_SECONDS, Runtime
from bigfix._runtime._kernels import Kernel, default_group
from bigfix._runtime._layout import TILED, TRANSPOSED, Layout
from bigfix._runtime._opencl import Buffer, cltypes

Vector = np.void  # an OpenCL vector, as the argument of a kernel


def vector(*values: int) -> Vector:
    """Packs the values into an OpenCL ulong4, or a ulong8 if there are over four, padded with zeros."""
    kind, length = (cltypes.ulong4, 4) if len(values) <= 4 else (cltypes.ulong8, 8)
    packed: Vector = np.array([*values, *[0] * (length - len(values))], np.uint64).view(kind)[0]
    return packed


@lru_cache(maxsize=1024)
def _described(form: Form, words: int) -> Vector:
    if form.layout is TRANSPOSED:
        strides = form.pitch, 32, 1
    else:
        strides = (32, 32 * form.span, 1) if form.layout is TILED else (1, 32 * form.span, form.span)
    return vector(words, *strides, form.marks_offset)


def described(storage: Storage, words: int = 0) -> tuple[Buffer, Vector]:
    """Returns the buffer and the ulong8 by which cl/matrix/numbers.cl addresses a strided storage.

    With `words`, the kernel sees only that many low words of each number.
    """
    return storage.buffer, _described(storage.form, words or storage.dtype.words)


def strided_form(form: Form) -> Form:
    """Returns the form if its layout is strided, and otherwise the same form in the transposed layout."""
    return (
        form_of(form.device, form.shape, form.dtype, TRANSPOSED)
        if isinstance(form.wanted, Layout) and form.wanted.in_threes
        else form
    )


def in_form(storage: Storage, form: Form) -> Storage:
    """Returns the storage, or a copy of it if `form` has another layout. Nothing else may differ."""
    if form.wanted is storage.form.wanted or form.layout is storage.form.layout:
        return storage
    copy, everything = Storage(form, Memory(form, None, None)), _selection.whole(form.shape)
    _move.copy_selected(copy, everything, storage, everything)
    return copy


def strided(storage: Storage) -> Storage:
    """Returns the storage, or a copy of it if its layout is not strided."""
    return in_form(storage, strided_form(storage.form))


def cut(count: int, step: int) -> list[range]:
    """Cuts range(count) into consecutive ranges of length `step`, and a shorter last one."""
    return [range(first, min(first + step, count)) for first in range(0, count, step)]


def slices(runtime: Runtime, count: int, cost: float, multiple: int = 1) -> list[range]:
    """Cuts `count` tasks of `cost` limb products each into ranges that are short enough for one launch."""
    return cut(count, max(1, int(SLICE_SECONDS * runtime.hardware.rate / cost) // multiple) * multiple)


def plain_group(runtime: Runtime) -> int:
    """Returns the size of a work-group for a kernel whose work-items share nothing."""
    return default_group(runtime) if runtime.hardware.gpu else 1


def launch(runtime: Runtime, kernel: Kernel, items: int, group: int, cost: float, *arguments: object) -> None:
    """Runs `items` work-items of `cost` limb products each, in as many launches as keep each one short.

    The kernel's first two parameters are the number of items in the launch, and the index of its first.
    """
    for part in slices(runtime, items, cost, group * runtime.hardware.units):
        kernel(len(part), part.start, *arguments, group=group, item_cost=int(cost) + 1)
