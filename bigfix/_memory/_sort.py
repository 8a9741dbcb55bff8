"""Sorts along one axis of a storage, by the stable merge sort of cl/sort.cl. Marked elements come last."""

from bigfix._numbers._types import INT64
from bigfix._runtime._kernels import kernels
from bigfix._runtime._opencl import Buffer

from . import _along, _move, _reduce, _selection
from ._selection import Strided
from ._storage import Storage

GPU_SHARE, CPU_SHARE = 4, 4096  # the entries that one work-item merges


def _sorted_indices(storage: Storage, axis: int) -> tuple[Buffer, Strided]:
    """Returns a buffer of sorted flat indices with the axis last, and the selection that moves it back."""
    runtime, form, words = storage.runtime, storage.form, storage.dtype.words
    _, length, inner = _along.geometry(form.shape, range(axis, axis + 1))
    steps = list(_selection.whole((*form.shape[:axis], *form.shape[axis + 1 :], length)).steps)
    steps.insert(axis, steps.pop())
    entries, spare = ([runtime.allocate(size * form.size, "sorting") for size in (8, 4)] for _ in range(2))
    sort = kernels(runtime, "sort.cl", LAYOUT=form.layout.name)
    sort["make_keys"](form.size, storage.buffer, words, form.span, form.pitch, length, inner, *entries)
    share = GPU_SHARE if runtime.hardware.gpu else CPU_SHARE
    items = form.size and form.size // length * -(-length // share)
    group, cost = 0 if runtime.hardware.gpu or length < 32 else 1, 100 * min(share, length)
    for width in (1 << k for k in range((length - 1).bit_length())):
        source = storage.buffer, words, form.pitch, length
        sort["merge"](items, *source, width, share, *entries, *spare, group=group, item_cost=cost)
        entries, spare = spare, entries
    return entries[1], Strided(form.shape, 0, tuple(steps))


@_along.along_lines(_along.sort, 5e-7, reduces=False)
def sort(storage: Storage, axes: range) -> Storage:
    """Returns a sorted copy. `axes` must hold exactly one axis."""
    return _move.gather_by(storage, *_sorted_indices(storage, axes.start))


@_along.along_lines(_along.argsort, 5e-7, reduces=False, dtype=INT64)
def argsort(storage: Storage, axes: range) -> Storage:
    """Returns the int64 positions that would sort the storage. `axes` must hold exactly one axis."""
    indices, back = _sorted_indices(storage, axes.start)
    found = _reduce.positions(storage, axes, indices, storage.shape, with_marks=False)
    return found if axes.stop == len(storage.shape) else _move.gather(found, back)
