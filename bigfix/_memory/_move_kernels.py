"""Plans the kernels that copy selected elements between buffers of one device, from any layout to any other.

Such a copy is a move. Slicing, transposing, joining, assigning and converting to the host's rows are all
moves. `plan` reduces one to a box with a first index and a step for each axis on each side, and picks one of
the kernels of cl/moves/: `runs` on a CPU, and on a GPU `transpose`, `turn` or else `direct`.
"""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from bigfix._numbers._marks import mark_of
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel, default_group, kernels
from bigfix._runtime._layout import ROWS, TRANSPOSED
from bigfix._runtime._opencl import Argument, Buffer

from ._selection import Strided
from ._side import Side, rows_side

CHUNK = 12  # words that one work-item of a direct move copies
ABREAST = 32  # work-items that share a long number, if both sides keep it in one piece
TURN_HEIGHT, TURN_WIDTH = 128, 16  # the numbers and the words in a tile of cl/moves/turn.cl
TILE = 32  # the side of a tile of cl/moves/transpose.cl
# The columns and the rows that one work-item of cl/moves/runs.cl takes.
CONTIGUOUS_BLOCK, TRANSPOSING_BLOCK, OTHER_BLOCK = (4096, 1), (512, 512), (128, 1)
LEAST_CONTIGUOUS = 64  # columns, from which a contiguous run is copied in vectors
LEAST_SIDE = 8  # the shortest side of a matrix that is transposed in tiles

Launch = tuple[Kernel, int, int]  # a kernel, its work-items and its work-group size


class _Axis(NamedTuple):
    """One axis of a move's box, with its steps in the source and the target, counted in elements."""

    length: int
    from_step: int
    to_step: int


def merged_axes(source: Strided, target: Strided) -> list[_Axis]:
    """Merges adjacent axes wherever both sides allow it. Returns at least two, the last axis first."""
    axes: list[_Axis] = []
    for axis in map(_Axis, source.shape[::-1], source.steps[::-1], target.steps[::-1]):
        length, from_step, to_step = axes[-1] if axes else (0, 1, 1)
        if axes and (axis.from_step, axis.to_step) == (length * from_step, length * to_step):
            axes[-1] = _Axis(length * axis.length, from_step, to_step)
        elif axis.length > 1:
            axes.append(axis)
    return axes + [_Axis(1, 0, 0)] * (2 - len(axes))


class Move(NamedTuple):
    """A planned move: a kernel with all its arguments but the buffers, and what its check needs to know."""

    kernel: Kernel
    items: int
    group: int
    geometry: tuple[Argument, ...]
    runtime: Runtime
    sides: tuple[Side, Side]  # the source comes first
    selections: tuple[Strided, Strided]
    extend: bool

    def __call__(
        self, target: Buffer, source: Buffer, to_index: Buffer | None = None, from_index: Buffer | None = None
    ) -> None:
        (_launch if self.kernel.verdict.passed else _checked)(self, source, from_index, target, to_index)


def _launch(move: Move, *buffers: Buffer | None) -> None:
    move.kernel(move.items, *buffers, *move.geometry, group=move.group)


def _compare(_: None, move: Move, *buffers: Buffer | None) -> Iterator[Comparison]:
    """Reads back sampled elements of both sides, and compares them.

    A whole run counts as one case, so that the kernel has to get several moves right before it passes.
    """
    shape, bits = move.selections[0].shape, [32 * side.words for side in move.sides]
    for run in sample(math.prod(shape)):
        read = []
        for side, selection, buffer, index in zip(
            move.sides, move.selections, buffers[::2], buffers[1::2], strict=True
        ):
            at = selection.at(run)
            listed = list(map(int, rows_side(1).read(move.runtime, index, at))) if index else at
            read.append(side.read(move.runtime, buffer, listed))
        kept = (1 << (bits[1] if move.extend else min(bits))) - 1
        right = all(
            (x is y or not move.sides[1].span)
            if mark_of(x)
            else not mark_of(y) and x & kept == y % (1 << bits[1])
            for x, y in zip(*read, strict=True)
        )
        yield Comparison([hash((*read[0], int(run[0]), *move.selections[0].steps))], right)


_checked = checked(_compare)(_launch)


def _geometry(
    runtime: Runtime, sides: tuple[Side, Side], firsts: tuple[int, int], axes: list[_Axis], extend: bool
) -> tuple[Argument, ...]:
    """Returns the arguments that follow the buffers in MOVE_PARAMETERS of cl/moves/geometry.cl."""
    columns, rows, *outer = ([number % 2**32 for number in axis] for axis in axes)
    listed = runtime.upload(np.array(outer, np.uint32), "the axes of a move") if outer else None
    places = (number for side, first in zip(sides, firsts, strict=True) for number in (*side[1:], first))
    return *places, extend, *columns, *rows, len(outer), listed


def _kernel(runtime: Runtime, name: str, source: Side, target: Side, **macros: object) -> Kernel:
    built = kernels(runtime, f"moves/{name}.cl", FROM=source.layout.name, TO=target.layout.name, **macros)
    return built[name]


def direct(runtime: Runtime, source: Side, target: Side, axes: list[_Axis]) -> Launch:
    """Plans the general GPU kernel, which copies straight from global memory to global memory."""
    in_rows = not (source.layout.adjacent or target.layout.adjacent)
    abreast = ABREAST if in_rows and target.words >= 2 * ABREAST else 1
    items = math.prod(axis.length for axis in axes) * -(-target.words // (CHUNK * abreast)) * abreast
    kernel = _kernel(runtime, "direct", source, target, CHUNK=CHUNK, ABREAST=abreast)
    return kernel, items, default_group(runtime)


def turn(runtime: Runtime, source: Side, target: Side, axes: list[_Axis], pad: int = 1) -> Launch:
    """Plans the GPU kernel that converts to or from the `rows` layout through a tile in local memory."""
    shape = {"FROM_ADJACENT": source.layout.adjacent, "HEIGHT": TURN_HEIGHT, "WIDTH": TURN_WIDTH, "PAD": pad}
    tiles, group = -(-axes[0].length // TURN_HEIGHT) * -(-target.words // TURN_WIDTH), default_group(runtime)
    return _kernel(runtime, "turn", source, target, **shape), tiles * group, group


def _tiles(axes: list[_Axis], width: int, height: int) -> int:
    columns, rows, *outer = (axis.length for axis in axes)
    return -(-columns // width) * -(-rows // height) * math.prod(outer)


def transpose(runtime: Runtime, source: Side, target: Side, axes: list[_Axis]) -> Launch:
    """Plans the GPU kernel that swaps two axes of the array through a tile in local memory."""
    group = default_group(runtime)
    kernel = _kernel(runtime, "transpose", source, target, SIDE=TILE, GROUP=group, CHUNK=CHUNK)
    return kernel, _tiles(axes, TILE, TILE) * -(-target.words // CHUNK) * group, group


def runs(runtime: Runtime, source: Side, target: Side, axes: list[_Axis], plain: bool) -> Launch:
    """Plans the CPU kernel. It can use vectors only in a `plain` move: no index list, and equal widths."""
    columns, rows = axes[:2]
    vectors = plain and source.layout == target.layout == TRANSPOSED and columns.to_step == 1
    contiguous = vectors and columns.from_step == 1 and columns.length >= LEAST_CONTIGUOUS
    transposing = vectors and rows.from_step == 1 and min(columns.length, rows.length) >= 16
    run, band = CONTIGUOUS_BLOCK if contiguous else TRANSPOSING_BLOCK if transposing else OTHER_BLOCK
    kernel = _kernel(
        runtime,
        "runs",
        source,
        target,
        CONTIGUOUS=contiguous,
        TRANSPOSING=transposing and not contiguous,
        RUN=run,
        BAND=band,
        PREFETCH=runtime.hardware.pocl,
    )
    return kernel, _tiles(axes, run, band), 1


@lru_cache(maxsize=1024)
def plan(
    runtime: Runtime,
    target: Side,
    to_selection: Strided,
    source: Side,
    from_selection: Strided,
    extend: bool = False,
    listed: bool = False,
) -> Move:
    """Plans the move between two selections of the same shape, which is not empty.

    If `listed`, either selection may be from a buffer of indices, which is given when the move is called. A
    target that is wider than the source is sign-extended if `extend`, and else zero-extended.
    """
    axes, layouts, planner = merged_axes(from_selection, to_selection), (source.layout, target.layout), direct
    in_order = axes[0][1:] == (1, 1) and axes[1].length == 1
    # The axis along which the source's neighbours lie, where that is not the target's.
    along = next((k for k, axis in enumerate(axes) if k and abs(axis.from_step) == 1), 0)
    plain = not listed and all(layout.adjacent for layout in layouts) and source.words == target.words
    transposing = (
        plain and along and min(axes[0].length, axes[along].length, abs(axes[0].from_step)) >= LEAST_SIDE
    )
    if transposing:
        axes.insert(1, axes.pop(along))
    if not runtime.hardware.gpu:
        planner = partial(runs, plain=plain)
    elif transposing:
        planner = transpose
    elif in_order and not listed and ROWS in layouts and any(layout.adjacent for layout in layouts):
        planner = turn if 2 * target.words >= TURN_WIDTH else direct  # see docs/internals/layouts.md
    sides, selections = (source, target), (from_selection, to_selection)
    arguments = _geometry(runtime, sides, (from_selection.first, to_selection.first), axes, extend)
    return Move(*planner(runtime, source, target, axes), arguments, runtime, sides, selections, extend)
