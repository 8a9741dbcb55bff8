"""Launches the kernels of cl/reduce/, which reduce neighbouring axes of a storage."""

import math
from functools import cache
from typing import Any

import numpy as np

from bigfix._numbers._format import Dtype, Mark, round_up
from bigfix._runtime._device import Runtime
from bigfix._runtime._source import Source

from . import _move
from ._storage import Shape, Storage

# The elements that one work-item takes in a pass. A GPU's later passes are small, and so bound by the
# length of a run. A CPU streams through neighbours, but needs the lines of other runs to stay in its cache.
GPU_RUN, GPU_LATER_RUN = 256, 32
CPU_RUN, CPU_STRIDED_RUN = 4096, 16
MANY_TOTALS, FEW_TERMS = 4096, 16  # with so many, the last pass may add up this many terms; else a quarter
CARRY_BATCH = 12


@cache
def _kernel(device: Runtime, name: str, **macros: object) -> Any:
    source = Source(
        ("reduce/runs.cl",),
        IN_RUNS=not device.hardware.gpu,
        BATCH=CARRY_BATCH,
        OVERFLOW=f"{Mark.OVERFLOW:d}u",
    )
    instance, uint = source.instance(f"reduce/{name}.cl", **macros), np.uint32
    own = {
        "columns": (uint, None),
        "carry": (uint, None, uint, uint, uint),
        "extreme": (uint, uint, None, None),
    }
    return device.kernel(source.text(), instance, (None, *[uint] * 6, *own[name]))


def _geometry(shape: Shape, axes: range) -> tuple[Shape, int, int]:
    """The shape of the result, in which the axes have length 1; their size; the size of those after them."""
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(shape))
    return kept, math.prod(shape[axes.start : axes.stop]), math.prod(shape[axes.stop :])


def _parts(device: Runtime, length: int, inner: int, first: bool) -> int:
    if not device.hardware.gpu:
        return -(-length // (CPU_STRIDED_RUN if inner > 1 else CPU_RUN))
    parts = max(-(-length // (GPU_RUN if first else GPU_LATER_RUN)), min(length // 32, 8 // inner))
    return parts if parts < 32 else round_up(parts, 32)  # so that a warp reads whole sectors, or whole lines


def _share(device: Runtime, totals: int, words: int) -> int:
    """The words of a total that one work-item carries through. Few totals are cut up, to fill the device."""
    cuts = min(64, max(1, device.hardware.units * 512 // totals)) if device.hardware.gpu or totals < 4 else 1
    return round_up(-(-words // cuts), CARRY_BATCH)


def total(storage: Storage, axes: range, dtype: Dtype) -> Storage:
    """The sums of the raw integers as raw integers of `dtype`, with a mark where they do not fit."""
    shape, length, inner = _geometry(storage.shape, axes)
    result, device, words = Storage(storage.device, shape, dtype), storage.runtime, storage.dtype.words
    if not result.size:
        return result
    source = [storage.buffer, words, storage.span, storage.pitch]
    macros: dict[str, object] = {"PARTIAL": False, "LAYOUT": storage.layout.name}
    while length > (FEW_TERMS if result.size >= MANY_TOTALS else FEW_TERMS // 4):
        parts = _parts(device, length, inner, first=not macros["PARTIAL"])
        items = result.size * parts
        sums = device.allocate(8 * items * (words + 1), "the partial sums")
        arguments = [*source, length, inner, items, parts, sums]
        _move.launch_plain(device, _kernel(device, "columns", **macros), items * (words + 1), arguments)
        source, length, macros = [sums, words, 0, items], parts, {"PARTIAL": True}
    share = _share(device, result.size, dtype.words)
    target = [result.buffer, dtype.words, result.span, result.pitch]
    kernel, items = (
        _kernel(device, "carry", TO=result.layout.name, **macros),
        result.size * -(-dtype.words // share),
    )
    _move.launch_plain(device, kernel, items, [*source, length, inner, result.size, share, *target])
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
        parts = _parts(device, length, inner, first=False)
        items = result.size * parts
        winners = device.allocate(4 * items, "an index")
        arguments = [*source, length, inner, items, parts, greatest, candidates, winners]
        _move.launch_plain(device, kernel, items, arguments)
        length, candidates = parts, winners
    _move.move(device, result.size, storage.side()._replace(listed=candidates), result.side())
    return result
