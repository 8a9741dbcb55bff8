"""Reads and writes the elements of storages on the host, and estimates what that costs."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter

from bigfix._numbers._marks import Element, Marked
from bigfix._runtime._offload import Work

from ._selection import Selection, Strided, broadcast
from ._side import elements_of
from ._storage import Form, Memory, Shape, Storage, writing
from ._views import ViewForm, selection_of

MOVE_SECONDS = 4e-8  # to copy an element from list to list
CONVERT_SECONDS, CONVERT_WORD_SECONDS = 2.5e-7, 4e-9  # between an element and its row of words
FETCH_SECONDS = 5e-5  # of any copy from a device
KEPT_PLACES = 512  # the indices of a selection with at most so many elements are cached
WHOLE_FETCH = 1024  # a memory with at most so many elements is fetched whole, even for one of them

Places = slice | list[int]
Reader = Callable[[list[Element]], Sequence[Element]]


def _places(selection: Strided) -> Places:
    axes, first = selection.merged() or [(1, 1)], selection.first
    if 0 in selection.shape:
        return slice(0)
    if len(axes) == 1 and (step := axes[0][1]):
        stop = first + axes[0][0] * step
        return slice(first, stop if stop >= 0 else None, step)
    indices = [first]
    for length, step in reversed(axes):
        offsets = range(0, length * step, step) if step else [0] * length
        indices = [index + offset for index in indices for offset in offsets]
    return indices


_kept_places = lru_cache(maxsize=4096)(_places)


def places(selection: Selection) -> Places:
    """Returns the flat indices of the selected elements, as a slice where one serves."""
    if not isinstance(selection, Strided):
        indices: list[int] = selection.flat.ravel().tolist()
        return indices
    return (_kept_places if math.prod(selection.shape) <= KEPT_PLACES else _places)(selection)


def _picked(values: list[Element], where: Places) -> list[Element]:
    return values[where] if isinstance(where, slice) else list(map(values.__getitem__, where))


def reader(form: Form, shape: Shape) -> Reader | None:
    """Returns what picks an array's elements, broadcast to `shape`, from its memory's list.

    None stands for the whole list.
    """
    if form.size == math.prod(shape) and not isinstance(form, ViewForm):
        return None
    where = places(broadcast(selection_of(form), shape))
    return itemgetter(where) if isinstance(where, slice) else itemgetter(*where)


def _fetches_whole(storage: Storage, count: int) -> bool:
    return storage.memory.form.size <= max(WHOLE_FETCH, 4 * count)


def selected(storage: Storage, selection: Selection) -> list[Element]:
    """Returns a new list of the selected elements. A few of a long array are read where they lie."""
    memory, count = storage.memory, math.prod(selection.shape)
    if not count:
        return []
    if memory.only_on_device and not _fetches_whole(storage, count):
        return elements_of(Storage(memory.form, memory), selection.indices())
    return _picked(memory.values or memory.on_host(), places(selection))


def values_of(storage: Storage, shape: Shape | None = None) -> list[Element]:
    """Returns the elements in C order, broadcast to any `shape`. The list is only for reading."""
    form = storage.form
    if shape is not None and form.size != math.prod(shape):
        return selected(storage, broadcast(selection_of(form), shape))
    if isinstance(form, ViewForm):
        return selected(storage, form.selection)
    return storage.memory.values or storage.memory.on_host()


def only_value(storage: Storage) -> Element | None:
    """Returns the raw integer of a memory on the host that is one unmarked element, and else None."""
    values = storage.memory.values
    single = values is not None and storage.form.size == len(values) == 1 and type(values[0]) is not Marked
    return values[0] if values and single else None


def place_of(storage: Storage, key: object) -> int | None:
    """Returns the index into its memory's list for a key with an int for each axis, and else None."""
    parts = key if type(key) is tuple else (key,)
    if storage.memory.values is None or len(parts) != len(storage.form.shape):
        return None
    shape, index, steps = selection_of(storage.form)
    for part, length, step in zip(parts, shape, steps):  # noqa: B905
        if type(part) is not int or not -length <= part < length:
            return None
        index += part % length * step
    return index


def entry(storage: Storage, place: int) -> Storage:
    """Returns a copy of the element at a place in its memory."""
    scalar, memory = storage.form.reshaped(()), storage.memory
    return Storage(scalar, Memory(scalar, [(memory.values or memory.on_host())[place]], None))


def store(target: Storage, where: Places, values: Sequence[Element]) -> None:
    """Writes elements to these places of a memory, which is then only on the host."""
    with writing:
        own = target.memory.on_host()
        if isinstance(where, slice):
            own[where] = values
        else:
            for index, value in zip(where, values, strict=True):
                own[index] = value
        target.memory.buffer = None


def converting_seconds(form: Form, count: int) -> float:
    return count * (CONVERT_SECONDS + CONVERT_WORD_SECONDS * form.dtype.words)


def work_of(result: Form, seconds: float, *operands: Storage, written: Sequence[Storage] = ()) -> Work:
    """Returns the cost of a call that computes for `seconds`, with that of fetching its arrays added.

    The memory of an array that is `written` has to be fetched whole.
    """
    fetches = False
    for storage in (*operands, *written):
        memory = storage.memory
        if memory.only_on_device:
            form = memory.form if storage in written else storage.form
            fetches = True
            seconds += math.inf if form.is_large else FETCH_SECONDS + converting_seconds(form, form.size)
    return Work(result.device, math.inf if result.is_large else seconds, fetches)
