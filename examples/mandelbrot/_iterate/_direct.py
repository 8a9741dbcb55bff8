"""Iterates every sample in full precision with bigfix, with no approximation.

This is the method `direct`. It also gives `verify` its exact counts, and draws the views that perturbation
cannot decide.
"""

import math
import time
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

import bigfix as bf

from .._model import _counts
from .._model._counts import Counts
from .._model._formulas import Formula
from .._model._view import ESCAPE_RADIUS, FAR, Grid, View
from .._support._types import Complexes, Done, ExactPoint, Floats
from . import _escaping
from ._formula import FORMULA
from ._steps import applied

BATCH_SECONDS = 0.5
BATCH_BITS = 2**31  # of one coordinate of all the points that are iterated together
LONG_BITS = 10_000  # from which a product takes longer than all else in a step
MARGIN = 2.0**-50  # exceeds the error of |z|^2 from the leading 96 bits of z


@bf.fuse
def escape(cx: bf.Array, cy: bf.Array, limit: int, norm: int | Fraction) -> tuple[bf.Array, bf.Complex]:
    """Returns the least n with |z_n|^2 > norm for c = cx + cy i, or -1, and the leading bits of that z_n."""
    c = bf.Complex(cx, cy)

    def inside(state: tuple[bf.Complex, bf.Array]) -> bf.Array:
        z, n = state
        running: bf.Array = (bf.abs2(z) <= norm) & (n < limit)
        return running

    def step(state: tuple[bf.Complex, bf.Array]) -> tuple[bf.Complex, bf.Array]:
        z, n = state
        return FORMULA.step(z, c), n + 1  # the squares of the two parts are shared with `inside`

    z, n = bf.while_loop(inside, step, (c, 1))
    return bf.where(bf.abs2(z) > norm, n, -1), z.astype(bits=96)


@bf.fuse
def _nearly_escape(
    cx: bf.Array, cy: bf.Array, limit: int, norm: int | Fraction
) -> tuple[bf.Array, bf.Complex, bf.Array]:
    """Returns what `escape` does, and whether it is certain, with two long products a step in place of three.

    Only the leading bits of z go into |z|^2, so a point that comes within MARGIN of `norm` is left uncertain.
    """

    def excess(x: bf.Array, y: bf.Array) -> bf.Array:
        beyond: bf.Array = bf.abs2(bf.Complex(x.astype(bits=96), y.astype(bits=96))) - norm
        return beyond

    def step(state: tuple[bf.Array, bf.Array, bf.Array]) -> tuple[bf.Array, bf.Array, bf.Array]:
        x, y, n = state
        return *FORMULA.step_parts(x, y, cx, cy), n + 1

    x, y, n = bf.while_loop(lambda z: (excess(*z[:2]) < -MARGIN) & (z[2] < limit), step, (cx, cy, 1))
    return bf.where(excess(x, y) > 0, n, -1), bf.Complex(x, y).astype(bits=96), abs(excess(x, y)) > MARGIN


@lru_cache(maxsize=8)
def _escape_by(formula: Formula) -> Callable[..., tuple[bf.Array, bf.Complex]]:
    """Returns the like of `escape` for any formula. It takes z_0 and c, which need room for a whole step."""

    @bf.fuse
    def escape(
        start: bf.Complex, c: bf.Complex, limit: int, norm: int | Fraction
    ) -> tuple[bf.Array, bf.Complex]:
        def inside(state: tuple[bf.Complex, bf.Array]) -> bf.Array:
            running: bf.Array = (bf.abs2(state[0]) <= norm) & (state[1] < limit)
            return running

        def all_phases(state: tuple[bf.Complex, bf.Array]) -> tuple[bf.Complex, bf.Array]:
            z, n = state
            z, n = bf.Complex(*applied(formula.phases[0], z.real, z.imag)) + c, n + 1
            for phase in formula.phases[1:]:
                running = inside((z, n))
                kept = bf.where(running, z, 0)
                moved = bf.Complex(*applied(phase, kept.real, kept.imag))
                z, n = bf.where(running, moved + c, z), bf.where(running, n + 1, n)
            return z, n

        z, n = bf.while_loop(inside, all_phases, (start, 0))
        return bf.where(bf.abs2(z) > norm, n, -1), z.astype(bits=z.int_bits + 72)

    return escape


def _escaped(x: bf.Array, y: bf.Array, view: View) -> tuple[bf.Array, Complexes]:
    """Returns the counts of the points x + y i at the inner radius, and their last z."""
    if view._is_mandelbrot:
        counts, z = escape(x, y, view.limit, _norm(view))
        return counts, _doubles(z)
    int_bits = 24 * math.ceil(2 * (max(view._formula.degrees) * math.log2(ESCAPE_RADIUS) + 2) / 24)
    sizes: dict[str, Any] = {"bits": x.frac_bits + int_bits, "int_bits": int_bits}
    point = bf.Complex(x, y).astype(**sizes)
    fixed = bf.Complex(*(bf.array(part, device=x.device, **sizes) for part in view._julia or (0, 0)))
    counts, z = _escape_by(view._formula)(
        *((point, fixed) if view.julia else (0 * point, point)), view.limit, _norm(view)
    )
    return counts, z.to_numpy()


def _norm(view: View) -> int | Fraction:
    """Returns the square of the radius up to which points are iterated in full precision."""
    norm = Fraction(view._escape.inner_radius) ** 2
    return int(norm) if norm.denominator == 1 else norm


def _doubles(z: bf.Complex) -> Complexes:
    """Reads back the z of `escape`."""
    words = [part.to_words() for part in (z.real, z.imag)]
    x, y = (
        part[..., 2].view(np.int32) * 2.0**-8 + part[..., 1] * 2.0**-40 + part[..., 0] * 2.0**-72
        for part in words
    )
    return np.asarray(x + 1j * y)


def _finished(counts: bf.Array, z: Complexes, c: Complexes, view: View) -> tuple[NDArray[np.int64], Floats]:
    return _escaping.smooth_counts(np.asarray(counts), z, c, view)


def counts_of(cx: bf.Array, cy: bf.Array, c: Complexes, view: View) -> NDArray[np.int64]:
    """Returns the exact counts of the points cx + cy i. `c` has the same points in doubles."""
    if cx.bits >= LONG_BITS and view._is_mandelbrot:
        counts, z, sure = _nearly_escape(cx, cy, view.limit, _norm(view))
        if sure.all():
            return _finished(counts, _doubles(z), c, view)[0]
    return _finished(*_escaped(cx, cy, view), c, view)[0]


def precision(grid: Grid) -> int:
    """Returns the width in bits at which the grid is iterated, with a whole part of 24."""
    return 24 + grid.fraction_bits


class Plane:
    """Makes the points of a grid on the device, as the sum of a term for the column and one for the row."""

    def __init__(self, grid: Grid, bits: int) -> None:
        self._grid, self._bits = grid, bits
        reach = int(max(map(abs, grid.centre)) + grid.pitch * mpq(grid.radius))
        self._headroom = 0 if reach < FAR else 96 * (reach.bit_length() // 96 + 1)

    def _terms(self, axis: int, start: ExactPoint, offsets: Iterable[mpq | float]) -> list[bf.Array]:
        steps = [self._grid.pitch * mpq(step) for step in self._grid.axes[:, axis].tolist()]
        exact = [mpq(offset) for offset in offsets]
        bits, int_bits = self._bits + self._headroom, 24 + self._headroom
        return [
            bf.array([origin + step * offset for offset in exact], bits=bits, int_bits=int_bits)
            for origin, step in zip(start, steps, strict=True)
        ]

    def columns(self, right: Iterable[mpq | float]) -> list[bf.Array]:
        return self._terms(0, self._grid.centre, right)

    def rows(self, down: Iterable[mpq | float]) -> list[bf.Array]:
        return self._terms(1, (0, 0), down)

    def jittered(self, terms: list[bf.Array], rows: range) -> list[bf.Array]:
        """Adds each sample's jitter to `terms`, the real and imaginary terms of those rows."""
        jitter_offsets = self._grid.jitter_offsets(np.arange(self._grid.width), np.array(rows)[:, None])
        for axis, offset in enumerate(jitter_offsets):
            moves = self._terms(axis, (0, 0), (mpq(step, 512) for step in range(-255, 256)))
            terms = [term + move[offset + 255] for term, move in zip(terms, moves, strict=True)]
        return terms

    def points(self, columns: list[bf.Array], rows: list[bf.Array]) -> tuple[bf.Array, bf.Array]:
        """Returns the real and imaginary parts.

        Far points escape at once, and are clamped so that |c|^2 fits.
        """
        x, y = (column + row for column, row in zip(columns, rows, strict=True))
        if self._headroom:
            x, y = (
                bf.where(abs(part) > FAR, FAR, part).astype(bits=self._bits, int_bits=24) for part in (x, y)
            )
        return x, y


def render(grid: Grid, rows: range, done: Done = lambda samples: None) -> Counts:
    """Iterates those rows in batches that fill the device, and reports each batch to `done`."""
    plane = Plane(grid, precision(grid))
    right, down = grid.from_middle(range(grid.width), rows)
    columns = plane.columns(right.tolist())
    counts = _counts.empty(len(rows), grid.width)
    most = max(1, min(2**22, BATCH_BITS // precision(grid)) // grid.width)
    fewest = min(most, -(-(2**19 if columns[0].device.kind == "gpu" else 2**10) // grid.width))
    top, height = 0, fewest
    while top < len(rows):
        started, batch = time.perf_counter(), slice(top, min(top + height, len(rows)))
        terms = [part[:, None] for part in plane.rows(down[batch].tolist())]
        terms = plane.jittered(terms, rows[batch]) if grid.jitter else terms
        iterations, z = _escaped(*plane.points(columns, terms), grid.view)
        moves = (
            np.divide(grid.jitter_offsets(np.arange(grid.width), np.array(rows[batch])[:, None]), 512)
            if grid.jitter
            else (0, 0)
        )
        c = grid.points_as_doubles(right + moves[0], down[batch, None] + moves[1])
        counts.iterations[batch], counts.smooth[batch] = _finished(iterations, z, c, grid.view)
        done((batch.stop - top) * grid.width)
        quick = time.perf_counter() - started < BATCH_SECONDS
        top, height = batch.stop, min(2 * height, 8 * fewest, most) if quick else max(height // 2, fewest)
    counts.distance[:] = _counts.distance_from_slope(
        counts.iterations, counts.smooth, grid.view._formula.degrees
    )
    counts.interior[:] = False
    return counts
