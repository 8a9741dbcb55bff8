"""NumPy's indexing rules, in time and memory that follow the result and not the array."""

import math
from typing import Any

import numpy as np

from ._storage import Indices, Shape, skeleton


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


def flat_indices(shape: Shape, key: Any) -> tuple[Indices, bool]:
    """The flat indices that `key` selects, in the shape of the result, and whether any can repeat."""
    key = tuple(
        np.asarray(part) if hasattr(part, "__array__") else part
        for part in (key if isinstance(key, tuple) else (key,))
    )
    selected = np.shape(skeleton(shape)[key])  # NumPy checks the key
    if not math.prod(selected):
        return np.zeros(selected, np.int64), False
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
    return np.asarray(sliced + picked), picked.size > 1
