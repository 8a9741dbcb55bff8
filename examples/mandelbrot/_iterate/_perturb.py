"""Iterates pixels as small offsets from one reference orbit, on the device."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from bigfix_mandelbrot._model import _counts
from bigfix_mandelbrot._model._counts import Counts
from bigfix_mandelbrot._model._view import ESCAPE_RADIUS, Grid
from bigfix_mandelbrot._support import _opencl

from ._orbit import log_attraction

MARGIN = 1024  # the errors of many approximated steps add up
BASE = 8  # steps in the shortest jump
TERMS = 5  # of a jump, beyond the linear one
JUMP_BYTES, BOUND_BYTES, PIXEL_BYTES = 48 + 16 * TERMS, 8, 80  # of the structs in the kernels
LAUNCH_SECONDS = 0.1
MIN_FUEL, MAX_FUEL = 1024, 2**18  # steps of one pixel in one launch


class Samples(NamedTuple):
    """Rows of points around the orbit's centre, in units of `unit`.

    Point (i, j) is at axes * (columns[i] * scales[j] + shifts[j]), where a complex number stands for
    (right, down). Its pixel is scales[j] wide.
    """

    columns: NDArray[Any]
    scales: NDArray[np.float64]
    shifts: NDArray[Any]
    unit: Any  # an exact rational
    axes: NDArray[np.float64]


def grid_samples(grid: Grid, columns: Any, rows: Any) -> Samples:
    right, down = grid.from_middle(columns, rows)
    return Samples(right + 0j, np.ones(len(down)), down * 1j, grid.pitch, grid.axes)


class Perturber:
    """An orbit and its table of jumps on the current device, for views as wide as the grid's in pixels."""

    def __init__(self, points: NDArray[Any], grid: Grid, tolerance: float) -> None:
        self.queue = queue = _opencl.queue()
        self._doubles = queue.doubles
        macros = {"DOUBLES": queue.doubles, "BASE": BASE, "TERMS": TERMS, "ESCAPE_RADIUS": ESCAPE_RADIUS}
        self._kernels = queue.program("real.cl", "wide.cl", "table.cl", "pixels.cl", **macros)
        # A relative error in an offset acts like the same relative error in the pixel's place.
        epsilon = min(tolerance / (MARGIN * grid.radius * grid.elongation), 2.0**-8)
        self._reference = self._tabulate(points, np.float32(math.log2(epsilon)))
        # Steps in one launch: a cautious guess at first, and lowered if a launch takes too long.
        opencl = queue.device.opencl
        cycles = opencl.max_compute_units * max(opencl.max_clock_frequency, 500) * 1e6 * LAUNCH_SECONDS
        self._budget = cycles / (2 if queue.gpu else 10) / (1 if queue.doubles else 8)
        self._batch = int(min(2**21, self._budget / MIN_FUEL))
        self._scratch: list[Any] = []
        self._slots = 0

    def _reals(self, values: Any) -> NDArray[np.float64]:
        """Doubles as the kernels' `real`, eight bytes each."""
        values = np.asarray(values, np.float64)
        if self._doubles:
            return np.asarray(values)
        high = values.astype(np.float32)
        return np.stack([high, (values - high).astype(np.float32)], -1).view(np.float64)[..., 0]

    def _tabulate(self, points: NDArray[Any], log_epsilon: np.float32) -> tuple[Any, ...]:
        queue, kernels, last = self.queue, self._kernels, len(points) - 1
        if not self._doubles:
            points = points.copy()
            points["x"], points["y"] = self._reals(points["x"]), self._reals(points["y"])
        counts = [-(-(last - 1) // BASE)]
        while counts[-1] > 1:
            counts.append((counts[-1] + 1) // 2)
        orbit = queue.upload(points)
        jumps, bounds = queue.empty(sum(counts) * JUMP_BYTES), queue.empty(sum(counts) * BOUND_BYTES)
        queue.run(kernels["prepare_points"], len(points), orbit)
        if counts[0]:
            queue.run(kernels["first_level"], counts[0], last, log_epsilon, orbit, jumps, bounds)
        for below, count in enumerate(counts[1:]):
            queue.run(
                kernels["next_level"], count, sum(counts[:below]), counts[below], log_epsilon, jumps, bounds
            )
        return last, orbit, jumps, bounds

    def _placement(self, samples: Samples) -> tuple[Any, ...]:
        exponent = samples.unit.numerator.bit_length() - samples.unit.denominator.bit_length()
        unit = float(samples.unit / mpq(2) ** exponent)
        columns, shifts = (
            np.stack([part.real, part.imag], -1) @ samples.axes.T * unit
            for part in (samples.columns, samples.shifts)
        )
        rows = np.column_stack([shifts, samples.scales, samples.scales * unit])
        buffers = [self.queue.upload(self._reals(table)) for table in (columns, rows)]
        return len(columns), *buffers, exponent, samples.axes.astype(np.float32).ravel()

    def iterate(
        self, samples: Samples, limit: int, counts: Any, done: Callable[[int], None] = lambda samples: None
    ) -> None:
        """Fills the buffer `counts` with the planes of a Counts, in launches short enough to interrupt."""
        queue, size = self.queue, len(samples.columns) * len(samples.scales)
        batch = -(-size // -(-size // self._batch))
        if batch > self._slots:
            self._slots = batch
            self._scratch = [queue.empty(n) for n in (batch * PIXEL_BYTES, 4, batch * 4, batch * 4)]
        paused, tally, *lists = self._scratch
        ending = np.int64(limit), math.floor(2 * log_attraction(limit))
        fixed = *self._placement(samples), *self._reference, *ending, size, counts
        for first in range(0, size, batch):
            active, waiting = min(batch, size - first), None
            while active:
                fuel, started = int(np.clip(self._budget / active, 64, MAX_FUEL)), time.perf_counter()
                queue.write(tally, np.zeros(1, np.int32))
                queue.run(
                    self._kernels["iterate"], active, first, waiting, paused, lists[0], tally, fuel, *fixed
                )
                left = int(queue.read(tally, 1, np.int32)[0])
                if waiting is not None and time.perf_counter() - started > 4 * LAUNCH_SECONDS:
                    self._budget /= 2
                done(active - left)
                active, waiting, lists = left, lists[0], lists[::-1]

    def counts(
        self, samples: Samples, limit: int, done: Callable[[int], None] = lambda samples: None
    ) -> Counts:
        size = len(samples.columns) * len(samples.scales) * _counts.BYTES_PER_SAMPLE
        buffer = self.queue.empty(size)
        self.iterate(samples, limit, buffer, done)
        return _counts.from_bytes(self.queue.read(buffer, size, np.uint8), len(samples.columns))
