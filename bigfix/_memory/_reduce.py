"""Sums, cumulative sums and extremes over adjacent axes of a storage, by the kernels of cl/reduce/.

The array is seen as [outer, length, inner]. Each pass cuts the middle axis into `parts` runs, and a work-item
reduces one run. Sums are carry-save: word w of all terms, called a column, is added into a 64-bit
accumulator, and only the last pass propagates carries. So the order of the terms does not matter.
"""

import math

from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import round_up
from bigfix._numbers._types import INT64, Dtype
from bigfix._runtime import _options
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel, kernels
from bigfix._runtime._layout import ROWS, TRANSPOSED
from bigfix._runtime._opencl import Argument, Buffer

from . import _along, _move, _selection
from ._along import along_lines, geometry
from ._storage import Shape, Storage, empty, form_of

# The length of a run. A GPU's later passes have few work-items, so their time is the latency of one run.
# A CPU streams through a contiguous run, but strided runs share cache lines, which have to stay cached.
GPU_RUN, GPU_LATER_RUN = 256, 32
CPU_RUN, CPU_STRIDED_RUN = 4096, 16
# The last pass of a sum adds the remaining terms of a total serially, and propagates the carries. If there
# are enough totals to fill the device, it can take more terms of each.
MANY_TOTALS = 4096
LAST_TERMS_OF_MANY, LAST_TERMS_OF_FEW, CPU_LAST_NEIGHBOURS = 16, 4, 256
CARRY_BATCH = 12  # the columns that cl/reduce/carry.cl reads before it writes any
TILE = 1024  # the neighbouring runs or totals that a CPU's work-item takes at once
STRIPE_RUN = 256  # the terms in a run of cl/reduce/stripes.cl
# The runs of a cumulative sum. Each element has a carry, which on a GPU takes a register.
CUMULATIVE_RUN, CPU_CUMULATIVE_RUN = 8, 512


def _kernel(device: Runtime, name: str, **macros: object) -> Kernel:
    common = {
        "IN_RUNS": not device.hardware.gpu,
        "BATCH": CARRY_BATCH,
        "TILE": TILE,
        "OVERFLOW": f"{Mark.OVERFLOW:d}u",
    }
    return kernels(device, f"reduce/{name}.cl", **common | macros)[name]


def _parts(device: Runtime, length: int, inner: int, first: bool) -> int:
    """Returns the number of runs that one pass cuts an axis of `length` into."""
    if not device.hardware.gpu:
        return -(-length // (CPU_STRIDED_RUN if inner > 1 else CPU_RUN))
    parts = max(-(-length // (GPU_RUN if first else GPU_LATER_RUN)), min(length // 32, 8 // inner))
    return parts if parts < 32 else round_up(parts, 32)  # so that a warp reads whole sectors, or whole lines


def _share(device: Runtime, totals: int, words: int) -> int:
    """Returns how many words of a total one work-item writes. Few totals are split, to fill the device."""
    cuts = min(64, max(1, device.hardware.units * 512 // totals)) if device.hardware.gpu or totals < 4 else 1
    return round_up(-(-words // cuts), CARRY_BATCH)


@along_lines(_along.sums, 5e-8, reduces=True)
def sums(storage: Storage, axes: range, dtype: Dtype) -> Storage:
    """Sums the raw integers over the axes, into raw integers of `dtype`. A total that overflows is marked."""
    shape, length, inner = geometry(storage.shape, axes)
    result, device, words = empty(storage.device, shape, dtype), storage.runtime, storage.dtype.words
    if not result.size:
        return result
    source = [storage.buffer, words, storage.form.span, storage.form.pitch]
    macros: dict[str, object] = {"PARTIAL": False, "LAYOUT": storage.form.layout.name}
    cpu, many = not device.hardware.gpu, result.size >= MANY_TOTALS
    left = (
        LAST_TERMS_OF_FEW if not many else CPU_LAST_NEIGHBOURS if cpu and inner == 1 else LAST_TERMS_OF_MANY
    )
    while length > left:
        if cpu and inner > 1:  # short rows are taken several at a time
            parts = max(-(-length // STRIPE_RUN), min(length // 16, 64 // inner))
            name, items, group = "stripes", result.size // inner * -(-parts * inner // TILE), 1
        else:
            parts = _parts(device, length, inner, first=not macros["PARTIAL"])
            name, items, group = "columns", result.size * parts, 0
        runs = result.size * parts
        partial = device.allocate(8 * runs * (words + 1), "the partial sums")
        kernel = _kernel(device, name, **macros)
        kernel(items * (words + 1), *source, length, inner, runs, parts, partial, group=group)
        source, length, macros = [partial, words, 0, runs], parts, {"PARTIAL": True}
    terms, macros["TO"] = [*source, length, inner, result.size], result.form.layout.name
    target = [result.buffer, dtype.words, result.form.span, result.form.pitch]
    if cpu and result.size >= TILE // 4:
        macros["NEIGHBOURS"] = length if inner == 1 and length <= 8 else 0
        tile = min(TILE, round_up(-(-result.size // device.hardware.units), 64))  # so that each core has one
        _kernel(device, "carry_tiles", **macros)(-(-result.size // tile), *terms, tile, *target, group=1)
    else:
        share = _share(device, result.size, dtype.words)
        _kernel(device, "carry", **macros)(result.size * -(-dtype.words // share), *terms, share, *target)
    return result


@along_lines(_along.cumulative_sums, 2e-7, reduces=False)
def cumulative_sums(storage: Storage, axes: range, dtype: Dtype) -> Storage:
    """Returns the prefix sums as raw integers of `dtype`, which is at least as wide. Overflows are marked.

    This is a reduce-then-scan. The columns of short runs are summed, then those sums in the same way, and so
    on. On the way back down each run gets the sum of all before it, and scans its own elements from there.
    """
    _, length, inner = geometry(storage.shape, axes)
    # Its work-items write one word of many numbers at once, unless they read them from rows too.
    layout = _options.current().layout or (ROWS if storage.form.layout is ROWS else TRANSPOSED)
    result = Storage(form_of(storage.device, storage.shape, dtype, layout))
    device, words = storage.runtime, storage.dtype.words
    if not result.size:
        return result
    run = CPU_CUMULATIVE_RUN if inner == 1 and not device.hardware.gpu else CUMULATIVE_RUN
    lines, source = storage.size // length, [storage.buffer, words, storage.form.span, storage.form.pitch]
    terms: dict[str, object] = {"IN_RUNS": True, "PARTIAL": False, "LAYOUT": storage.form.layout.name}

    def sums_before_runs(source: list[Argument], length: int, macros: dict[str, object]) -> Buffer | None:
        if (parts := -(-length // run)) == 1:
            return None
        runs, higher = lines * parts, -(-parts // run)
        partial = device.allocate(8 * runs * (words + 1), "the partial sums")
        _kernel(device, "columns", **macros)(runs * (words + 1), *source, length, inner, runs, parts, partial)
        before = sums_before_runs([partial, words, 0, runs], parts, {"IN_RUNS": True, "PARTIAL": True})
        _kernel(device, "offsets", IN_RUNS=True)(
            lines * higher * (words + 1), partial, words, runs, parts, inner, lines * higher, higher, before
        )
        return partial

    before, parts = sums_before_runs(source, length, terms), -(-length // run)
    target = [result.buffer, dtype.words, result.form.span, result.form.pitch]
    prefixes = _kernel(device, "prefixes", RUN=run, TO=result.form.layout.name, **terms)
    group = 0 if run == CUMULATIVE_RUN else 1
    prefixes(
        lines * parts, *source, length, inner, parts, before, *target, group=group, item_cost=8 * run * words
    )
    return result


def _winners(storage: Storage, axes: range, greatest: bool) -> Buffer:
    """Returns a buffer with the flat index of each line's first extreme. The axes must not be empty."""
    shape, length, inner = geometry(storage.shape, axes)
    device, form, totals = storage.runtime, storage.form, math.prod(shape)
    kernel = _kernel(device, "extreme", LAYOUT=form.layout.name)
    source, candidates = [storage.buffer, storage.dtype.words, form.span, form.pitch], None
    while length > 1 or candidates is None:
        parts = _parts(device, length, inner or 1, first=False)
        winners = device.allocate(4 * totals * parts, "an index")
        kernel(totals * parts, *source, length, inner, parts, greatest, candidates, winners)
        length, candidates = parts, winners
    return candidates


@along_lines(_along.extreme, 6e-8, reduces=True)
def extreme(storage: Storage, axes: range, greatest: bool) -> Storage:
    shape = geometry(storage.shape, axes)[0]
    return _move.gather_by(storage, _winners(storage, axes, greatest), _selection.whole(shape))


def positions(storage: Storage, axes: range, indices: Buffer, shape: Shape, with_marks: bool) -> Storage:
    """Converts a buffer of flat indices to int64 positions along the axes.

    If `with_marks`, each position takes the mark of the element that it points at.
    """
    result, (_, length, inner) = empty(storage.device, shape, INT64), geometry(storage.shape, axes)
    source = [storage.buffer if with_marks else None, storage.form.span, storage.form.pitch]
    kernel = _kernel(storage.runtime, "positions")
    kernel(result.size, *source, length, inner, indices, result.buffer, result.form.pitch)
    return result


@along_lines(_along.extreme_positions, 8e-8, reduces=True, dtype=INT64)
def extreme_positions(storage: Storage, axes: range, greatest: bool) -> Storage:
    shape = geometry(storage.shape, axes)[0]
    return positions(storage, axes, _winners(storage, axes, greatest), shape, with_marks=True)
