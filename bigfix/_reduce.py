"""Launches the kernels of cl/reduce/, which reduce neighbouring axes of a storage."""

import math
from functools import cache
from typing import Any

import numpy as np

from . import _storage
from ._device import Runtime
from ._format import Dtype, Mark
from ._source import Source
from ._storage import Shape, Storage

GPU_RUN = 128  # the elements that one work-item takes in a pass
CPU_RUN = 4096  # of neighbours; others are taken in runs of GPU_RUN, whose lines stay in the cache
MANY_TOTALS, FEW_TERMS = 4096, 32  # from here on, a work-item for each total is the best split


@cache
def _kernel(device: Runtime, name: str, **macros: object) -> Any:
    source = Source(("reduce/runs.cl",), IN_RUNS=not device.hardware.gpu, OVERFLOW=f"{Mark.OVERFLOW:d}u")
    instance, uint = source.instance(f"reduce/{name}.cl", **macros), np.uint32
    own = {"columns": (uint, None), "carry": (None, uint, uint, uint), "extreme": (uint, uint, None, None)}
    return device.kernel(source.text(), instance, (None, *[uint] * 6, *own[name]))


def _geometry(shape: Shape, axes: range) -> tuple[Shape, int, int]:
    """The shape of the result, in which the axes have length 1; their size; the size of those after them."""
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(shape))
    return kept, math.prod(shape[axes.start : axes.stop]), math.prod(shape[axes.stop :])


def _parts(device: Runtime, length: int, inner: int) -> int:
    parts = -(-length // (GPU_RUN if device.hardware.gpu or inner > 1 else CPU_RUN))
    return parts if parts < 32 else -(-parts // 32) * 32  # so that a warp reads whole lines


def total(storage: Storage, axes: range, dtype: Dtype) -> Storage:
    """The sums of the raw integers as raw integers of `dtype`, with a mark where they do not fit."""
    shape, length, inner = _geometry(storage.shape, axes)
    result, device, words = Storage(storage.device, shape, dtype), storage.runtime, storage.dtype.words
    if not result.size:
        return result
    source = [storage.buffer, words, storage.span, storage.pitch]
    macros: dict[str, object] = {"PARTIAL": False, "LAYOUT": storage.layout.name}
    while length > (FEW_TERMS if result.size >= MANY_TOTALS else 1):
        parts = _parts(device, length, inner)
        items = result.size * parts
        sums = device.allocate(8 * items * (words + 1), "the partial sums")
        arguments = [*source, length, inner, items, parts, sums]
        _storage.launch_plain(device, _kernel(device, "columns", **macros), items * (words + 1), arguments)
        source, length, macros = [sums, words, 0, items], parts, {"PARTIAL": True}
    arguments = [*source, length, inner, result.size, result.buffer, dtype.words, result.span, result.pitch]
    kernel = _kernel(device, "carry", TO=result.layout.name, **macros)
    _storage.launch_plain(device, kernel, result.size, arguments)
    return result


def extreme(storage: Storage, axes: range, greatest: bool) -> Storage:
    """The least or the greatest elements along axes that are not empty."""
    shape, length, inner = _geometry(storage.shape, axes)
    result, device = Storage(storage.device, shape, storage.dtype), storage.runtime
    if not result.size:
        return result
    kernel = _kernel(device, "extreme", LAYOUT=storage.layout.name)
    source, candidates = [storage.buffer, storage.dtype.words, storage.span, storage.pitch], None
    while length > 1:
        parts = _parts(device, length, inner)
        items = result.size * parts
        winners = device.allocate(4 * items, "an index")
        arguments = [*source, length, inner, items, parts, greatest, candidates, winners]
        _storage.launch_plain(device, kernel, items, arguments)
        length, candidates = parts, winners
    _storage.move(device, result.size, storage.side()._replace(listed=candidates), result.side())
    return result
