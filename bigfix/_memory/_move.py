"""Copies selected elements from storage to storage: on the host, or by the kernels of _move_kernels.py."""

from functools import lru_cache

import numpy as np

from bigfix._runtime import _options
from bigfix._runtime._device import Runtime
from bigfix._runtime._layout import Layout
from bigfix._runtime._offload import Work, offloaded
from bigfix._runtime._opencl import Buffer

from . import _on_host, _selection
from ._move_kernels import Move, plan
from ._on_host import MOVE_SECONDS, work_of
from ._selection import Listed, Selection, Strided
from ._side import Side
from ._storage import Form, Storage, clone, empty, form_of, holding, writing
from ._views import ViewForm, selection_of


def run_of(count: int, first: int = 0) -> Strided:
    """Returns the selection of `count` consecutive elements."""
    return Strided((count,), first, (1,))


def _as_strided(runtime: Runtime, selection: Selection) -> tuple[Strided, Buffer | None]:
    """Returns a strided selection, and for a listed one the uploaded indices that it selects from."""
    if isinstance(selection, Strided):
        return selection, None
    return _selection.whole(selection.shape), runtime.upload(selection.flat.astype(np.uint32), "an index")


def _reading(storage: Storage, selection: Selection, *written: Storage) -> Work:
    """Returns the cost of copying the selected elements on the host."""
    picked = form_of(storage.form.device, selection.shape, storage.form.dtype)
    return work_of(picked, MOVE_SECONDS * picked.size, Storage(picked, storage.memory), written=written)


def _copy_on_host(
    target: Storage, to_selection: Selection, source: Storage, from_selection: Selection
) -> None:
    _on_host.store(target, _on_host.places(to_selection), _on_host.selected(source, from_selection))


def _copying(target: Storage, to_selection: Selection, source: Storage, from_selection: Selection) -> Work:
    return _reading(source, from_selection, target)


@offloaded(_copy_on_host, _copying)
def copy_selected(
    target: Storage, to_selection: Selection, source: Storage, from_selection: Selection
) -> None:
    """Copies between two selections of the same shape. The target's must not repeat an element."""
    if 0 not in to_selection.shape:
        runtime = target.runtime
        (to, to_index), (start, from_index) = (
            _as_strided(runtime, s) for s in (to_selection, from_selection)
        )
        listed = bool(to_index or from_index)
        move = plan(runtime, Side.of(target.form), to, Side.of(source.form), start, listed=listed)
        with writing:
            target.memory.leave_host()
            move(target.buffer, source.buffer, to_index, from_index)


@lru_cache(maxsize=1024)
def _gathering(form: Form, selection: Strided, layout: Layout | None) -> tuple[Form, Move]:
    picked = form_of(form.device, selection.shape, form.dtype, layout)
    return picked, plan(
        form.runtime, Side.of(picked), _selection.whole(picked.shape), Side.of(form), selection
    )


def _gather_on_host(storage: Storage, selection: Selection) -> Storage:
    form = storage.form
    return holding(form_of(form.device, selection.shape, form.dtype), _on_host.selected(storage, selection))


@offloaded(_gather_on_host, _reading)
def gather(storage: Storage, selection: Selection) -> Storage:
    """Returns a new storage with copies of the selected elements."""
    if isinstance(selection, Strided) and 0 not in selection.shape:  # as below, but planned only once
        form, move = _gathering(storage.form, selection, _options.current().layout)
        picked = Storage(form)
        move(picked.buffer, storage.buffer)
        return picked
    picked = empty(storage.device, selection.shape, storage.dtype)
    copy_selected(picked, _selection.whole(selection.shape), storage, selection)
    return picked


def dense(storage: Storage) -> Storage:
    """Returns a copy of a view's elements. A storage that is not a view is returned as it is."""
    return gather(storage, storage.form.selection) if isinstance(storage.form, ViewForm) else storage


def copy_of(storage: Storage) -> Storage:
    return dense(storage) if isinstance(storage.form, ViewForm) else clone(storage)


def copy_into(target: Storage, source: Storage) -> None:
    """Copies all of `source` into `target`. They must have the same shape, and share no memory."""
    whole = target.form is source.form and target.size and not isinstance(target.form, ViewForm)
    if whole and source.memory.values is None:
        with writing:
            target.memory.values = None
            return target.runtime.copy(target.buffer, source.buffer, target.form.nbytes)
    copy_selected(target, selection_of(target.form), source, selection_of(source.form))


def gather_by(storage: Storage, index: Buffer, selection: Strided) -> Storage:
    """Returns a copy of the elements whose flat indices `selection` picks from a buffer of uint32."""
    picked = empty(storage.device, selection.shape, storage.dtype)
    if picked.size:
        everything = _selection.whole(picked.shape)
        move = plan(
            storage.runtime, Side.of(picked.form), everything, Side.of(storage.form), selection, listed=True
        )
        move(picked.buffer, storage.buffer, from_index=index)
    return picked


def assign(target: Storage, selection: Selection, source: Storage) -> None:
    """Does `target[selection] = source`, with broadcasting. The two must share no memory."""
    own = selection_of(source.form)
    while len(own.shape) > len(selection.shape) and own.shape[0] == 1:
        own = Strided(own.shape[1:], own.first, own.steps[1:])
    try:
        values: Selection = _selection.broadcast(own, selection.shape)
    except ValueError:
        raise ValueError(
            f"cannot assign shape {source.shape} to a selection of shape {selection.shape}"
        ) from None
    if isinstance(selection, Listed) and selection.may_repeat:
        # The last one wins, as in NumPy; two writers at once would mix their words.
        unique, last = np.unique(selection.flat.ravel()[::-1], return_index=True)
        selection, values = Listed(unique), Listed(values.indices().ravel()[::-1][last])
    copy_selected(target, selection, source, values)
