"""Which elements an index or a rearrangement selects, in time and memory that follow the result."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ._storage import Shape, skeleton

Indices = NDArray[np.integer[Any]]
_BASIC = int, slice, type(None), type(Ellipsis)  # the parts of a key that NumPy can give a view for


class Strided(NamedTuple):
    """Element (i, j, ...) of the selection has the flat index first + i * steps[0] + j * steps[1] + ..."""

    shape: Shape
    first: int
    steps: tuple[int, ...]

    def indices(self) -> Indices:
        axes = np.ix_(
            *(np.arange(length) * step for length, step in zip(self.shape, self.steps, strict=True))
        )
        return np.asarray(sum(axes, self.first))

    def at(self, places: Indices) -> Indices:
        """Some of `indices().ravel()`."""
        along = np.unravel_index(places, self.shape or (1,))
        return np.asarray(self.first + np.dot(self.steps or (0,), along))


class Listed(NamedTuple):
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
    return Strided(shape, 0, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))


@lru_cache(maxsize=1024)
def _model(shape: Shape) -> tuple[NDArray[Any], int]:
    """An array of elements of no bytes, one byte apart, and its address. So no view of it touches memory."""
    model = as_strided(np.empty(1, "V0"), shape, whole(shape).steps)
    return model, model.ctypes.data


def by_view(shape: Shape, view: Callable[[NDArray[Any]], Any]) -> Strided:
    """What a NumPy function that returns a view selects. NumPy checks the arguments."""
    model, address = _model(shape)
    seen = view(model)
    if not isinstance(seen, np.ndarray):  # of a 0-d array, some functions give the element
        return whole(())
    return Strided(seen.shape, seen.ctypes.data - address, seen.strides)


def broadcast(own: Shape, shape: Shape) -> Strided:
    return whole(shape) if own == shape else by_view(own, lambda model: np.broadcast_to(model, shape))


def select(shape: Shape, key: Any) -> Selection:
    """What `array[key]` selects, by NumPy's rules."""
    if type(key) is slice and shape:  # the commonest key, without the microseconds that NumPy takes
        (start, stop, step), steps = key.indices(shape[0]), whole(shape).steps
        length = len(range(start, stop, step))
        return Strided((length, *shape[1:]), start * steps[0], (step * steps[0], *steps[1:]))
    parts = key if isinstance(key, tuple) else (key,)
    if not all(type(part) in _BASIC or isinstance(part, np.integer) for part in parts):
        return _listed(shape, parts)
    if Ellipsis not in parts:
        parts += (Ellipsis,)  # so that a single element is a view too
    return by_view(shape, lambda model: model[parts])


def _expanded(key: tuple[Any, ...], ndim: int) -> list[Any]:
    """The key with a part for each axis: a slice or an integer array. None, Ellipsis and bools take none."""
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


def _listed(shape: Shape, key: tuple[Any, ...]) -> Listed:
    """For a key with an array of indices or a mask in it."""
    key = tuple(np.asarray(part) if hasattr(part, "__array__") else part for part in key)
    selected = np.shape(skeleton(shape)[key])  # NumPy checks the key
    if not math.prod(selected):
        return Listed(np.zeros(selected, np.int64))
    parts = _expanded(key, len(shape))

    # `sliced` has an axis for each slice and new axis. The index arrays combine into `picked`.
    sliced, picked, axis = np.zeros((), np.int64), np.zeros((), np.int64), 0
    arrays: list[int] = []
    axes_before_arrays = 0
    for position, part in enumerate(parts):
        stride = math.prod(shape[axis + 1 :])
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
