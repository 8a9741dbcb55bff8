"""Iterates samples by perturbation, as small offsets from one reference orbit.

This is the host's side of kernels/bla.cl and kernels/pixels.cl. It uploads the orbit, has the table of
bilinear approximations (BLA) built, and iterates in launches that are short enough to interrupt: each pixel
gets so much fuel, and pauses when that is used up.
"""

import copy
import itertools
import math
import time
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._model import _counts
from .._model._counts import Counts
from .._model._formulas import FOLDS, Phase, Step
from .._model._view import ESCAPE_RADIUS, Escape, Grid, View
from .._support import _opencl
from .._support._opencl import Arguments, Buffer
from .._support._types import Done, Floats, Ints, Records
from . import _reals, _self_test
from ._derivatives import DerivativeTracker
from ._orbit import log_interior_threshold, log_reach
from ._orbits import interior_dips
from ._reference import TAIL_BASE, Reference
from ._samples import Samples
from ._stepper import LIMB_BITS, log_sizes

if TYPE_CHECKING:
    from ._host_pixels import HostPerturber

MARGIN = 1024  # one BLA step is this much finer than the tolerance, since the errors of many add up
VALIDITY_BYTES, PIXEL_BYTES = 8, 80  # of the structs in the kernels
LONG_PIXEL_BYTES = 152  # with a tail or mixed terms, or for another formula
MIXED_STEPS = 10_000  # of an orbit near a parabolic point, above which the mixed terms are worth a build
MERGE_COST = 40  # iterations of a pixel that take as long as merging two BLAs
LAUNCH_SECONDS = 0.1
MIN_FUEL, MAX_FUEL = 64, 2**18  # steps of one pixel in one launch
BUSY_ITEMS = 512  # work-items that keep a compute unit busy


class Series(NamedTuple):
    """The form of the BLAs in a table."""

    base: int  # iterations in the shortest
    terms: int  # powers of z beyond the linear one
    mixed: bool  # whether they keep the terms in z c and c^2

    def bytes_each(self, mirrors: bool) -> int:
        return 48 + 16 * self.terms + 32 * mirrors + 24 * (self.terms + 1) * self.mixed


PLAIN, MIXED = Series(8, 5, mixed=False), Series(32, 12, mixed=True)


def _levels(steps: int, base: int) -> list[int]:
    """Returns the number of BLAs on each level of a table that covers `steps` iterations."""
    counts = [-(-steps // base)]
    while counts[-1] > 1:
        counts.append((counts[-1] + 1) // 2)
    return counts


def _epsilon(reference: Reference, grid: Grid, tolerance: float) -> float:
    """Returns the relative error that one step may have."""
    # A relative error in an offset acts like the same relative error in the pixel's place.
    margin = MARGIN * reference.parabolic_factor
    return min(tolerance / (margin * grid.radius * grid.elongation), 2.0**-8)


def _needs_mixed_terms(reference: Reference, grid: Grid, epsilon: float) -> bool:
    """Tells whether the orbit is long and parabolic, and c spoils a plain BLA in its first 200th part.

    Elsewhere those terms only make the table slower to build.
    """
    if reference.orbits or reference.parabolic_factor <= 1 or reference.steps <= MIXED_STEPS:
        return False
    points = reference.points[1 : min(reference.steps // 200, reference.head) + 1]
    at = DerivativeTracker().take(points, sizes := log_sizes(points))
    return bool((at.logs[:-1] + at.log_sums - sizes).max() + log_reach(grid, 1) > math.log2(epsilon))


def _kernel_steps(phase: Phase) -> str:
    """Spells a phase in the words of kernels/formula.cl."""
    folds = itertools.count()

    def spelled(step: Step) -> str:
        if step.name in FOLDS:
            return f"FOLD({step.name[-1]}, {next(folds)})"
        if step.name == "rot":
            return f"TURN({step.turn.real.hex()}f, {step.turn.imag.hex()}f)"
        return f"POWER({int(step.number)})" if step.name == "pow" else f"MIRROR({step.name[-1]})"

    return " ".join(map(spelled, phase))


def kernel_macros(view: View, doubles: bool, tail: bool, portable: bool, series: Series) -> dict[str, object]:
    """Returns the macros of kernels/pixels.cl."""
    formula = view._formula
    macros: dict[str, object] = {
        "DOUBLES": doubles,
        "BASE": series.base,
        "TERMS": series.terms,
        "MIXED": series.mixed,
    }
    macros |= {"INNER_RADIUS": f"{view._escape.inner_radius:.9e}f", "USUAL_RADIUS": ESCAPE_RADIUS}
    macros |= {"TAIL": tail, "TAIL_BASE": TAIL_BASE, "LIMB_BITS": LIMB_BITS, "PORTABLE": portable}
    macros |= {"MIRRORS": formula.mirrors, "FOLDS": formula.folds, "JULIA": bool(view.julia)}
    if not view._is_mandelbrot:
        macros |= {"PHASES": len(formula.phases), "ORBITS": len(formula.phases) + bool(view.julia)}
        macros |= {"DEGREES": str(formula.degrees)[1:-1], "MOST_DEGREE": max(formula.degrees)}
        macros["STEPS"] = " ".join(
            f"case {k}: {_kernel_steps(each)} break;" for k, each in enumerate(formula.phases)
        )
    return macros


class Perturber:
    """Holds a reference orbit and its BLA table on the current device, and iterates samples against them.

    An approximation moves a sample by at most `tolerance` pixels, in any view that has as many pixels across
    as `grid`, whatever its zoom.
    """

    def __init__(self, reference: Reference, grid: Grid, tolerance: float) -> None:
        self.device = device = _opencl.runtime()
        hardware = device.hardware
        epsilon = _epsilon(reference, grid, tolerance)
        self._doubles = _reals.use_doubles(device, epsilon)
        self._escape, self._view = grid.view._escape, grid.view
        self._series = MIXED if _needs_mixed_terms(reference, grid, epsilon) else PLAIN
        macros = kernel_macros(
            grid.view, self._doubles, bool(len(reference.seeds)), hardware.gpu, self._series
        )
        self._kernels, self._group = (
            _opencl.kernels(device, "pixels.cl", **macros),
            min(64, hardware.largest_group),
        )
        self._pixel_bytes = (
            LONG_PIXEL_BYTES if macros["TAIL"] or reference.orbits or self._series.mixed else PIXEL_BYTES
        )
        self._log_margin = reference.orbits.log_margin if reference.orbits else 0
        self._origin, self._pitch = reference.origin, grid.pitch
        # The budget is the iterations of one launch. It starts at a sixteenth of a guess, and then adapts.
        cycles = hardware.units * hardware.clock * LAUNCH_SECONDS
        guess = cycles / (2 if hardware.gpu else 10) / (1 if self._doubles else 8)
        self._budget, self._batch = guess / 16, int(min(2**21, guess / (16 * MIN_FUEL)))
        self._scratch: list[Buffer] = []
        self._slots = 0
        _opencl.self_test(self._kernels.values(), lambda: self._passes_self_test(bool(macros["TAIL"])))
        self._reference = self._tabulate(reference, math.log2(epsilon), guess / MERGE_COST)

    @property
    def at_once(self) -> int:
        """Returns how many samples are best iterated together, even if they are of several tiles.

        A GPU steps the last few pixels no faster than thousands. Near a parabolic point they take seconds.
        """
        hardware = self.device.hardware
        if not hardware.gpu:
            return 0
        return 2**21 if self._series.mixed else 16 * BUSY_ITEMS * hardware.units

    def _passes_self_test(self, with_tail: bool) -> bool:
        """Renders the known views with this build of the kernels, and compares them with exact results."""
        tester, inner = copy.copy(self), self._escape.inner_radius
        tester._escape = Escape(inner if inner < ESCAPE_RADIUS else 1000)
        for known in _self_test.known_views(self._view, self._series.mixed):
            tester._reference = tester._tabulate(known.reference(with_tail), known.log_epsilon, MAX_FUEL)
            tester._origin, tester._log_margin, tester._budget = 0j, 0, 0  # so that pixels pause
            samples = Samples(
                _self_test.COLUMNS, np.ones(len(_self_test.ROWS)), _self_test.ROWS, known.pitch, np.eye(2)
            )
            if not known.agrees(tester.counts(samples, known.limit), tester._escape.radius):
                return False
        return True

    def _as_reals(self, values: ArrayLike) -> Floats:
        """Converts doubles to the kernels' `real`: a double or a float-float, in eight bytes either way."""
        values = np.asarray(values, np.float64)
        if self._doubles:
            return np.asarray(values)
        high = values.astype(np.float32)
        return np.stack([high, (values - high).astype(np.float32)], -1).view(np.float64)[..., 0]

    def _prepared(self, points: Records) -> Buffer:
        if not self._doubles:
            points = points.copy()
            points["x"], points["y"] = self._as_reals(points["x"]), self._as_reals(points["y"])
        self._kernels["prepare_points"](
            points.size, stored := self.device.upload(points, "the reference orbit")
        )
        return stored

    def _uploaded(self, reference: Reference, starts: Ints) -> Arguments:
        """Uploads the orbit, and returns the fields of the struct Orbit. Its tables begin at `starts`."""
        upload, rest = (
            partial(self.device.upload, what="the reference orbit"),
            list[Buffer | None]([None] * 4),
        )
        if len(reference.seeds):
            rest[:2] = upload(reference.seeds), upload(reference.firsts())
        if orbits := reference.orbits:
            spans = np.column_stack([orbits.firsts, orbits.lasts, starts, starts]).astype(np.int32)
            rest[2:] = upload(spans), self._prepared(orbits.folds) if orbits.folds.size else None
        return reference.steps, reference.head, self._prepared(reference.points), *rest

    def _tabulate(self, reference: Reference, log_epsilon: float, steps_a_launch: float) -> Arguments:
        """Builds the BLA table of each span, and returns the orbit's kernel arguments."""
        device, tail = self.device, min(reference.steps, reference.head + 1)
        first_level, next_level = (
            partial(self._kernels[name], group=self._group) for name in ("first_level", "next_level")
        )
        spans = [(1, tail, self._series.base), (tail, reference.steps, TAIL_BASE)]
        if orbits := reference.orbits:
            spans = [
                (int(first) + 1, int(last), self._series.base)
                for first, last in zip(orbits.firsts, orbits.lasts, strict=True)
            ]
        tables = [(start, base, _levels(end - start, base)) for start, end, base in spans]
        ends = np.cumsum([sum(counts) for _, _, counts in tables])
        orbit = self._uploaded(reference, np.append(0, ends[:-1]))
        sizes = self._series.bytes_each(self._view._formula.mirrors), VALIDITY_BYTES
        table = [device.allocate(int(ends[-1]) * n, "the BLA table") for n in sizes]
        at = 0
        for start, base, counts in tables:
            for first in range(0, counts[0], most := math.ceil(steps_a_launch / base)):
                if first:
                    device.finish()  # where Ctrl-C can be seen
                first_level(min(most, counts[0] - first), first, start, at, log_epsilon, *orbit, *table)
            for below, count in itertools.pairwise(counts):
                next_level(count, at, below, log_epsilon, *table)
                at += below
            at += counts[-1]
        return *orbit, sum(tables[0][2]), *table

    def _placement(self, samples: Samples) -> Arguments:
        """Uploads the samples' offsets from the reference point, and returns their kernel arguments."""
        unit, exponent = samples.split_unit()
        origin = self._origin * float(self._pitch / samples.unit) if self._origin else 0
        columns, shifts = (
            np.stack([part.real, part.imag], -1) @ samples.axes.T * unit
            for part in (np.append(samples.columns, [1 / 512, 1j / 512]), samples.shifts - origin)
        )
        rows = np.column_stack([shifts, samples.scales, samples.scales * unit])
        buffers = [self.device.upload(self._as_reals(table), "the samples") for table in (columns, rows)]
        return (
            len(samples.columns),
            *buffers,
            exponent,
            samples.axes.astype(np.float32).ravel(),
            samples.jitter_start,
        )

    def _adapt(self, most_steps: int, least_steps: int, seconds: float) -> None:
        """Adjusts the budget after a launch that lasted `seconds`.

        Its iterations are known only to lie between `least_steps` and `most_steps`, since pixels that end
        early leave fuel unused.
        """
        if seconds > LAUNCH_SECONDS:
            self._budget = min(self._budget, most_steps * LAUNCH_SECONDS / seconds)
        else:
            self._budget = float(
                np.clip(least_steps * LAUNCH_SECONDS / seconds, self._budget, 4 * self._budget)
            )

    def _spread(self, pixels: int) -> int:
        """Returns the work-items for each pixel: a power of two, up to a warp or a CPU's work-group."""
        hardware = self.device.hardware
        room = max(1, hardware.units * BUSY_ITEMS // pixels)
        return min(1 << room.bit_length() - 1, 32 if hardware.gpu else self._group)

    def held_counts(self, samples: Samples, limit: int, done: Done) -> Buffer:
        """Returns a buffer with the planes of a Counts, filled in launches short enough to interrupt."""
        device, size = self.device, len(samples.columns) * len(samples.scales)
        counts = device.allocate(size * _counts.BYTES_PER_SAMPLE, "a tile")
        batch = -(-size // -(-size // self._batch))
        if batch > self._slots:
            self._slots = batch
            self._scratch = [
                device.allocate(n, "paused pixels")
                for n in (batch * self._pixel_bytes, 4, batch * 4, batch * 4)
            ]
        paused, tally, *lists = self._scratch
        ending = (
            limit,
            math.floor(2 * (log_interior_threshold(limit) - self._log_margin)),
            interior_dips(self._view),
            self._escape.radius,
            self._escape.smoothing == "linear",
        )
        fixed = *self._placement(samples), *self._reference, *ending, size, counts
        for first in range(0, size, batch):
            active, waiting = min(batch, size - first), None
            while active:
                fuel = int(np.clip(self._budget / active, MIN_FUEL, MAX_FUEL))
                device.write(tally, np.zeros(1, np.int32))  # which waits for the work queued before
                started, lists_of_pixels = time.perf_counter(), (waiting, paused, lists[0], tally)
                spread = self._spread(active)
                self._kernels["iterate"](
                    active * spread, spread, first, *lists_of_pixels, fuel, *fixed, group=self._group
                )
                left = int(device.download(tally, 1, np.int32)[0])
                self._adapt(active * fuel, left * fuel, time.perf_counter() - started)
                done(active - left)
                active, waiting, lists = left, lists[0], lists[::-1]
        return counts

    def fetched(self, held: Buffer, samples: Samples) -> Counts:
        """Copies what `held_counts` has returned for those samples to the host."""
        size = len(samples.columns) * len(samples.scales) * _counts.BYTES_PER_SAMPLE
        return _counts.from_bytes(self.device.download(held, size, np.uint8), len(samples.columns))

    def counts(self, samples: Samples, limit: int, done: Done = lambda samples: None) -> Counts:
        """Iterates the samples up to `limit`, and returns their results on the host."""
        return self.fetched(self.held_counts(samples, limit, done), samples)


def perturber_for(reference: Reference, grid: Grid, tolerance: float) -> "Perturber | HostPerturber":
    """Returns a Perturber, or its counterpart in NumPy if the work has to stay on the host."""
    if not _opencl.on_host():
        return Perturber(reference, grid, tolerance)
    from ._host_pixels import HostPerturber

    return HostPerturber(reference, grid, _epsilon(reference, grid, tolerance))
