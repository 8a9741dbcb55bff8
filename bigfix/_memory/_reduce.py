"""Launches the kernels of cl/reduce/, which reduce neighbouring axes of a storage."""

import math

from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import round_up
from bigfix._numbers._types import Dtype
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel, kernels

from . import _move
from ._storage import Shape, Storage, clone, empty, viewed

# The elements that one work-item takes in a pass. A GPU's later passes are small, and so bound by the
# length of a run. A CPU streams through neighbours, but needs the lines of other runs to stay in its cache.
GPU_RUN, GPU_LATER_RUN = 256, 32
CPU_RUN, CPU_STRIDED_RUN = 4096, 16
# The last pass of a sum adds up the terms that are left one after another, and carries. Many totals keep the
# device busy with that, so each may have more terms left than where there are few.
MANY_TOTALS = 4096
LAST_TERMS_OF_MANY, LAST_TERMS_OF_FEW = 16, 4
CARRY_BATCH = 12


def _kernel(device: Runtime, name: str, **macros: object) -> Kernel:
    common = {"IN_RUNS": not device.hardware.gpu, "BATCH": CARRY_BATCH, "OVERFLOW": f"{Mark.OVERFLOW:d}u"}
    return kernels(device, f"reduce/{name}.cl", **common, **macros)[name]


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


def sums(storage: Storage, axes: range, dtype: Dtype) -> Storage:
    """The sums of the raw integers as raw integers of `dtype`, with a mark where they do not fit."""
    shape, length, inner = _geometry(storage.shape, axes)
    result, device, words = empty(storage.device, shape, dtype), storage.runtime, storage.dtype.words
    if not result.size:
        return result
    source = [storage.buffer, words, storage.form.span, storage.form.pitch]
    macros: dict[str, object] = {"PARTIAL": False, "LAYOUT": storage.form.layout.name}
    while length > (LAST_TERMS_OF_MANY if result.size >= MANY_TOTALS else LAST_TERMS_OF_FEW):
        parts = _parts(device, length, inner, first=not macros["PARTIAL"])
        runs = result.size * parts
        partial = device.allocate(8 * runs * (words + 1), "the partial sums")
        _kernel(device, "columns", **macros)(runs * (words + 1), *source, length, inner, runs, parts, partial)
        source, length, macros = [partial, words, 0, runs], parts, {"PARTIAL": True}
    share = _share(device, result.size, dtype.words)
    target = [result.buffer, dtype.words, result.form.span, result.form.pitch]
    carry = _kernel(device, "carry", TO=result.form.layout.name, **macros)
    carry(result.size * -(-dtype.words // share), *source, length, inner, result.size, share, *target)
    return result


def extreme(storage: Storage, axes: range, greatest: bool) -> Storage:
    """The least or the greatest elements along axes that are not empty."""
    shape, length, inner = _geometry(storage.shape, axes)
    device, form, totals = storage.runtime, storage.form, math.prod(shape)
    if length == 1:
        return viewed(clone(storage), shape)
    kernel = _kernel(device, "extreme", LAYOUT=form.layout.name)
    source, candidates = [storage.buffer, storage.dtype.words, form.span, form.pitch], None
    while length > 1 and totals:
        parts = _parts(device, length, inner, first=False)
        winners = device.allocate(4 * totals * parts, "an index")
        kernel(totals * parts, *source, length, inner, parts, greatest, candidates, winners)
        length, candidates = parts, winners
    return _move.gather_by(storage, candidates, shape)
