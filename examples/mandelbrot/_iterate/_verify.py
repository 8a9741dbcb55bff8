"""Checks sampled pixels of a render by iterating them in full precision."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from .._model import _counts
from .._model._counts import Counts
from .._model._view import Grid
from .._support._progress import Report, silent

NUDGE = mpq(1, 10**6)  # of a pixel
EXTRA_BITS = 32  # beyond the render's own, so that the direct method is not checked against itself
MORE_NEIGHBOURS = 2048  # neighbours, shared among the pixels that four of them leave looking wrong
SEED = 0


class Verdict(NamedTuple):
    """How many sampled pixels agree with their exact count, and how the others fail to."""

    agree: int
    ill_conditioned: int  # the exact count itself changes when the point moves a millionth of a pixel
    wrong: list[tuple[int, int, int, int]]  # column, row, the count rendered and the exact count


def _exact(grid: Grid, points: list[tuple[Any, Any]], phase: str, report: Report) -> NDArray[np.int64]:
    """The counts at those offsets (right, down) from the centre."""
    from . import _direct  # which imports all of bigfix

    bits = _direct.precision(grid) + EXTRA_BITS
    plane, counts = _direct.Plane(grid, bits), np.empty(len(points), np.int64)
    batch = max(1, min(2**16, _direct.BATCH_BITS // bits))
    for first in range(0, len(points), batch):
        report(phase, first, len(points))
        right, down = zip(*points[first : first + batch], strict=True)
        cx, cy = plane.points(plane.columns(right), plane.rows(down))
        doubles = grid.points_as_doubles(np.array(right, float), np.array(down, float))
        counts[first : first + batch] = _direct.counts_of(cx, cy, doubles, grid.view)
        report(phase, first + len(right), len(points))
    return counts


def verify(grid: Grid, tiles: Iterable[Counts], pixels: int, report: Report = silent) -> Verdict:
    if pixels < 1:
        raise ValueError("the number of pixels to verify must be at least 1")
    size = grid.width * grid.height
    indices = np.sort(np.random.default_rng(SEED).choice(size, min(pixels, size), replace=False))
    rendered = _counts.picked(grid, tiles, indices).iterations
    rows, columns = np.divmod(indices, grid.width)
    offsets = np.add(grid.from_middle(columns, rows), np.divide(grid.jitter_offsets(columns, rows), 512))
    points = [(mpq(x), mpq(y)) for x, y in offsets.T.tolist()]
    exact = _exact(grid, points, "Verifying", report)
    differ = np.flatnonzero(exact != rendered)

    def steady(suspects: NDArray[np.intp], directions: int) -> NDArray[np.intp]:
        """Those whose exact count stays the same when they are nudged in that many directions."""
        turns = np.exp(2j * np.pi * np.arange(directions) / directions).round(15).tolist()
        moves = [(NUDGE * mpq(turn.real), NUDGE * mpq(turn.imag)) for turn in turns]
        around = [(points[i][0] + x, points[i][1] + y) for i in suspects for x, y in moves]
        nearby = _exact(grid, around, "Verifying neighbours", report).reshape(-1, directions)
        return np.asarray(suspects[(nearby == exact[suspects, None]).all(axis=1)])

    # In a chaotic spot where most points reach the limit, four neighbours can all do so by chance.
    wrong = steady(differ, 4)
    if 0 < len(wrong) <= MORE_NEIGHBOURS // 8:
        wrong = steady(wrong, MORE_NEIGHBOURS // len(wrong))
    details = [(int(columns[i]), int(rows[i]), int(rendered[i]), int(exact[i])) for i in wrong]
    return Verdict(len(indices) - len(differ), len(differ) - len(wrong), details)
