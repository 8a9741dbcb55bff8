"""Works out which elements an index or a rearrangement selects, by NumPy's rules.

A selection is `Strided` wherever NumPy would give a view, and else `Listed`. Neither takes time or memory in
proportion to the array that it selects from.
"""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ._storage import Shape, skeleton

Indices = NDArray[np.integer[Any]]
Model = NDArray[np.void]  # see `_model`
_BASIC = int, slice, type(None), type(Ellipsis)  # the parts of a key that NumPy can give a view for


class Strided(NamedTuple):
    """A selection whose element (i, j, ...) has the flat index first + i * steps[0] + j * steps[1] + ..."""

    shape: Shape
    first: int
    steps: tuple[int, ...]

    def indices(self) -> Indices:
        axes = np.ix_(
            *(np.arange(length) * step for length, step in zip(self.shape, self.steps, strict=True))
        )
        return np.asarray(sum(axes, self.first))

    def at(self, places: Indices) -> Indices:
        """Returns `indices().ravel()[places]`, without computing the other indices."""
        along = np.unravel_index(places, self.shape or (1,))
        return np.asarray(self.first + np.tensordot(self.steps or (0,), along, 1))

    def merged(self) -> list[tuple[int, int]]:
        """Returns (length, step) for the fewest axes that give the same order, last axis first."""
        axes: list[tuple[int, int]] = []
        for length, step in zip(self.shape[::-1], self.steps[::-1], strict=True):
            if axes and step == math.prod(axes[-1]):
                axes[-1] = axes[-1][0] * length, axes[-1][1]
            elif length != 1:
                axes.append((length, step))
        return axes

    @property
    def contiguous(self) -> bool:
        return [step for _, step in self.merged()] in ([], [1]) or 0 in self.shape

    def axes_by_step(self) -> list[int]:
        """Sorts the axes by falling step. As in NumPy, a step of 0 compares with no other."""
        sizes = [abs(step) * (n > 1) for n, step in zip(self.shape, self.steps, strict=True)]
        axes: list[int] = []
        for axis in reversed(range(len(sizes))):
            longer = [k for k, other in enumerate(axes, 1) if sizes[other] > sizes[axis] > 0]
            axes.insert(max(longer, default=0), axis)
        return axes

    def reshaped(self, shape: Shape) -> "Strided | None":
        """Returns the same elements in another shape, or None if no steps can express that."""
        if 0 in shape:
            return whole(shape)
        axes, steps, (left, step) = self.merged(), [], (1, 1)
        for length in reversed(shape):
            if left == 1 and axes:
                left, step = axes.pop(0)
            if left % length:
                return None
            steps.append(step)
            left, step = left // length, step * length
        return Strided(shape, self.first, tuple(steps[::-1]))


class Listed(NamedTuple):
    """A selection that lists the flat index of each element, as an index array or a mask makes it."""

    flat: Indices  # in the shape of the selection
    may_repeat: bool = False

    @property
    def shape(self) -> Shape:
        return self.flat.shape

    def indices(self) -> Indices:
        return self.flat


Selection = Strided | Listed


@lru_cache(maxsize=1024)
def whole(shape: Shape) -> Strided:
    """Returns the selection of all elements of a shape, in C order."""
    return Strided(shape, 0, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))


@lru_cache(maxsize=1024)
def _model(shape: Shape, steps: tuple[int, ...]) -> tuple[Model, int]:
    """Returns a NumPy array with these steps as its strides, and its address.

    Its items have no bytes, so no view of it touches memory, and a view's address and strides count elements.
    """
    model = as_strided(np.empty(1, "V0"), shape, steps)
    return model, model.ctypes.data


def by_views(source: Strided, views: Callable[[Model], Any]) -> list[Strided]:
    """Returns what each of the views selects that a NumPy function makes. NumPy checks the arguments."""
    model, address = _model(source.shape, source.steps)
    return [
        Strided(seen.shape, source.first + seen.ctypes.data - address, seen.strides)
        if isinstance(seen, np.ndarray)
        else source  # of a 0-d array, some functions give the element
        for seen in views(model)
    ]


def by_view(source: Strided, view: Callable[[Model], Any]) -> Strided:
    return by_views(source, lambda model: [view(model)])[0]


@lru_cache(maxsize=4096)
def broadcast(source: Strided, shape: Shape) -> Strided:
    return source if source.shape == shape else by_view(source, lambda model: np.broadcast_to(model, shape))


def _basic(part: Any) -> Any:
    """Converts an integer of another type to an int, and leaves any other part of a key alone."""
    if type(part) not in _BASIC and not isinstance(part, bool | np.bool_ | np.ndarray):
        with suppress(TypeError):
            return operator.index(part)
    return part


def _sliced(source: Strided, key: tuple[object, ...]) -> Strided | None:
    """Takes a key of plain ints and slices, without the microseconds that NumPy needs, or returns None."""
    shape, first, steps = source
    if len(key) > len(shape):
        return None
    lengths, strides = [], []
    for part, length, step in zip(key, shape, steps, strict=False):
        if type(part) is int and -length <= part < length:
            first += part % length * step
        elif type(part) is slice:
            span = range(length)[part]
            first += span.start * step if span else 0
            lengths.append(len(span))
            strides.append(span.step * step if len(span) > 1 else 0)
        else:
            return None
    return Strided((*lengths, *shape[len(key) :]), first, (*strides, *steps[len(key) :]))


def select(source: Strided, key: object) -> Selection:
    """Returns what `source[key]` selects, by NumPy's rules."""
    if sliced := _sliced(source, key if type(key) is tuple else (key,)):
        return sliced
    parts = tuple(map(_basic, key if isinstance(key, tuple) else (key,)))
    if not all(type(part) in _BASIC for part in parts):
        return _listed(source, parts)
    if Ellipsis not in parts:
        parts += (Ellipsis,)  # so that a single element is a view too
    return by_view(source, lambda model: model[parts])


def _expanded(key: tuple[Any, ...], ndim: int) -> list[Any]:
    """Expands a key to a slice or an integer array for each axis. None, Ellipsis and bools take no axis."""
    parts: list[Any] = []
    for part in key:
        if part is None or part is Ellipsis or isinstance(part, slice):
            parts.append(part)
        elif (array := np.asarray(part)).dtype != bool:
            parts.append(array.astype(np.int64))
        else:
            parts += array.nonzero() if array.ndim else [bool(array)]
    missing = [slice(None)] * (ndim - sum(isinstance(part, slice | np.ndarray) for part in parts))
    at = next((i for i, part in enumerate(parts) if part is Ellipsis), len(parts))
    return parts[:at] + missing + parts[at:]


def _listed(source: Strided, key: tuple[Any, ...]) -> Listed:
    """Does NumPy's advanced indexing, for a key that holds an array of indices or a mask."""
    key = tuple(np.asarray(part) if hasattr(part, "__array__") else part for part in key)
    shape = source.shape
    selected = np.shape(skeleton(shape)[key])  # NumPy checks the key
    if not math.prod(selected):
        return Listed(np.zeros(selected, np.int64))
    parts = _expanded(key, len(shape))

    # `sliced` has an axis for each slice and new axis. The index arrays combine into `picked`.
    sliced, picked, axis = np.array(source.first, np.int64), np.zeros((), np.int64), 0
    arrays: list[int] = []
    axes_before_arrays = 0
    for position, part in enumerate(parts):
        stride = source.steps[axis] if axis < len(shape) else 0
        if isinstance(part, slice):
            sliced = sliced[..., None] + np.arange(*part.indices(shape[axis])) * stride
        elif part is None:
            sliced = sliced[..., None]
        elif part is not Ellipsis:
            axes_before_arrays = axes_before_arrays if arrays else sliced.ndim
            arrays.append(position)
            picked = picked + (np.zeros(1, np.int64) if part is True else part % shape[axis] * stride)
        axis += isinstance(part, slice | np.ndarray)

    # Index arrays that stand together put their axes where they stand, and others put them first.
    at = axes_before_arrays if arrays and arrays[-1] - arrays[0] < len(arrays) else 0
    sliced = np.expand_dims(sliced, tuple(range(at, at + picked.ndim)))
    picked = picked.reshape(picked.shape + (1,) * (sliced.ndim - at - picked.ndim))
    return Listed(np.asarray(sliced + picked), may_repeat=picked.size > 1)
