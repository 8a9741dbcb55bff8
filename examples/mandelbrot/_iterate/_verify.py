"""Checks a random selection of a render's samples, by iterating them again in full precision."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from .._model import _counts
from .._model._counts import Counts
from .._model._view import Grid
from .._support._progress import Report, silent

NUDGE = mpq(1, 10**6)  # of a pixel
EXTRA_BITS = 32  # beyond the render's own, so that the direct method is not checked against itself
MORE_NEIGHBOURS = 2048  # are shared among the samples that still look wrong after four each
SEED = 0


class Verdict(NamedTuple):
    """Says how the samples that `verify` has checked compare with their exact counts.

    Attributes
    ----------
    agree : int
        How many have the exact count.
    ill_conditioned : int
        How many differ where the exact count itself changes when the point moves a millionth of a pixel.
    wrong : list of tuple of int
        The column, the row, the rendered count and the exact count of each of the others.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> rendering = mb.render(mb.View(0, 0, 1, width=3, height=1, limit=100))
    >>> rendering.iterations[0, 2] = 7
    >>> mb.verify(rendering)
    Verdict(agree=2, ill_conditioned=0, wrong=[(2, 0, 7, 3)])
    """

    agree: int
    ill_conditioned: int
    wrong: list[tuple[int, int, int, int]]


def _exact(grid: Grid, points: list[tuple[mpq, mpq]], phase: str, report: Report) -> NDArray[np.int64]:
    """Returns the exact counts at those offsets (right, down) from the centre, in samples."""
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
    """Compares `pixels` samples of the tiles, the same ones in every run, with their exact counts."""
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
        """Returns the suspects whose exact count stays the same when nudged in so many directions."""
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
