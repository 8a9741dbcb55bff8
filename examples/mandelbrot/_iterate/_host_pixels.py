"""Iterates samples by perturbation with NumPy, on a machine that has no OpenCL driver.

It takes the steps of kernels/pixels.cl, which explains them. Each pixel has its own place on the reference
orbit, and waits in one of two queues: for a BLA or floatexp step, or for a run of steps in plain doubles.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._model import _counts
from .._model._counts import Counts
from .._model._view import Grid, View
from .._support._types import Complexes, Done, Floats, Ints, Records
from . import _escaping
from ._floatexp import Floatexp, Linear, chained, linear_of, power_of_two
from ._host_bla import BlaTable
from ._host_formulas import Move, moves
from ._orbit import log_interior_threshold
from ._orbits import interior_dips
from ._reference import Orbits, Reference
from ._samples import Samples
from ._stepper import POINT

SMALL = -60  # log2 of the smallest offset that is iterated as a plain number, and not as a floatexp
PLAIN_STEPS = 128  # between normalisations
BATCH = 2**13  # pixels that take a step together, so that their arrays stay in the cache


def _floatexp(points: Records) -> Floatexp:
    return Floatexp.normalised(points["x"] + 1j * points["y"], points["exponent"])


class _Orbit:
    """Holds a reference orbit as floatexp and as doubles, with its BLA table.

    The several orbits of another formula count as one, in which no BLA leads over the end of any.
    """

    def __init__(self, reference: Reference, epsilon: float, view: View) -> None:
        self.view, self.formula, self.radius = view, view._formula, view._escape.inner_radius
        self.points = _floatexp(reference.all_points())
        self.plain, self.last = self.points.plain(), reference.steps
        self.orbits = reference.orbits or Orbits(np.array([self.last]), np.empty((0, 0), POINT), 0)
        self.folds, self.ends = _floatexp(self.orbits.folds), np.zeros(self.last + 1, bool)
        self.ends[self.orbits.lasts] = True
        self.table = BlaTable(
            self.points, self._steps, 1 + self.formula.mirrors, math.log2(epsilon), self.radius
        )
        # A pixel whose offset is below this leaves its plain steps, for a BLA step or for floatexp.
        self.thresholds = power_of_two(np.maximum(self.table.valid_z, SMALL).astype(np.int64))

    def _phases(self, at: Ints) -> Ints:
        which = np.searchsorted(self.orbits.lasts, at)
        return np.asarray((at - self.orbits.firsts[which] + which) % len(self.formula.phases))

    def restarts(self, n: Ints) -> Ints:
        """Returns where the orbit is zero in the phase of each iteration."""
        return self.orbits.firsts[n % len(self.formula.phases)]

    def moved(self, at: Ints, z: Floatexp, value: Floatexp) -> Move:
        """Steps the offsets z from those points. `value` is their sum."""
        if not self.view._is_mandelbrot:
            return moves(self.formula, self._phases(at), self.points[at], z, self.folds[at])
        twice = Floatexp(value.m, value.e + 1)
        return Move((self.points[at] + value) * z, twice, np.zeros(len(at), bool), np.full(len(at), np.inf))

    def _steps(self, steps: slice) -> tuple[Move, Ints]:
        at = np.arange(steps.start, steps.stop)
        move = self.moved(at, Floatexp.normalised(np.zeros(len(at), complex)), self.points[at])
        return move, np.take(self.formula.degrees, self._phases(at)) * ~self.ends[at]


class _Pixels:
    """Holds the state of a tile's pixels. The methods take the indices of those that are to move."""

    def __init__(self, orbit: _Orbit, c: Floatexp, pitch: Floatexp, limit: int) -> None:
        self.orbit, self.c, self.pitch, self.limit = orbit, c, pitch, limit
        self.z, self.dzdc = Floatexp(c.m.copy(), c.e.copy()), linear_of(pitch, orbit.formula.mirrors)
        self.log_dzdz = np.zeros(len(c.m))  # log2 of the interior derivative
        self.dips = np.full(len(c.m), interior_dips(orbit.view))  # that it has yet to make
        self.n, self.at = np.ones((2, len(c.m)), np.int64)  # the iteration of the pixel, and of the orbit
        self.escaped, self.interior = np.zeros((2, len(c.m)), bool)
        if orbit.view.julia:  # the pixel is z_0, and all have the same c
            self.n[:], self.at[:] = 0, orbit.orbits.firsts[-1]
            self.c = self.pitch = Floatexp.normalised(0 * c.m)

    def run(self, done: Done) -> None:
        """Iterates all pixels to their end. The longer queue goes next, since a call costs much by itself."""
        size, begun = len(self.n), 0
        general = plain = np.empty(0, np.int64)
        while begun < size or len(general) or len(plain):
            fresh = np.arange(begun, min(size, begun + 2 * BATCH - len(general) - len(plain)))
            general, begun = np.append(general, fresh), begun + len(fresh)
            if len(plain) > len(general):
                self._plain_steps(plain[:BATCH])
                general, plain = np.append(general, plain[:BATCH]), plain[BATCH:]
            else:
                taken, waiting = general[:BATCH], general[BATCH:]
                stepped, unstepped = self._general_step(taken)
                general, plain = np.append(waiting, stepped), np.append(plain, unstepped)
                done(len(taken) - len(stepped) - len(unstepped))

    def _general_step(self, pixels: Ints) -> tuple[Ints, Ints]:
        """Ends or rebases each pixel, and gives it a BLA or floatexp step if it can or must take one.

        Returns the pixels that took a step, and those that need plain steps.
        """
        orbit, z, at, n = self.orbit, self.z[pixels], self.at[pixels], self.n[pixels]
        value = orbit.points[at] + z
        escaped = (abs(value.plain()) > orbit.radius) & (n <= self.limit)
        dipped = pixels[self.log_dzdz[pixels] < log_interior_threshold(self.limit) - orbit.orbits.log_margin]
        self.log_dzdz[dipped], self.dips[dipped] = 0, self.dips[dipped] - 1
        interior = ~escaped & (self.dips[pixels] == 0)
        self.escaped[pixels[escaped]] = self.interior[pixels[interior]] = True
        running = ~(escaped | interior) & (n < self.limit)
        rebased = np.flatnonzero(escaped | orbit.ends[at] | (abs(value.plain(z.e)) < abs(z.m)))
        if len(rebased):  # which also leaves the whole value in the z of a pixel that has escaped
            z[rebased], at[rebased] = value[rebased], orbit.restarts(n[rebased])
            self.z[pixels[rebased]], self.at[pixels[rebased]] = value[rebased], at[rebased]
        skips = running & (z.e <= orbit.table.valid_z[at]) & (self.c.e[pixels] <= orbit.table.valid_c[at])
        single = running & ~skips & ((z.e <= SMALL) | (not orbit.view._is_mandelbrot))
        if len(some := np.flatnonzero(skips)):
            length, moved, by_z, flips, by_c = orbit.table.step(
                at[some], z[some], self.c[which := pixels[some]]
            )
            self._move(which, length, moved, by_z, flips, [column * self.pitch[which] for column in by_c])
        if len(some := np.flatnonzero(single)):
            self.step(pixels[some], value[some], self.c[pixels[some]])
        return pixels[skips | single], pixels[running & ~(skips | single)]

    def step(self, pixels: Ints, value: Floatexp, c: Floatexp) -> None:
        """Takes one iteration in floatexp."""
        move, dc = self.orbit.moved(self.at[pixels], self.z[pixels], value), self.pitch[pixels]
        self._move(pixels, 1, move.z + c, move.a, move.flips, linear_of(dc, self.orbit.formula.mirrors))

    def _move(
        self,
        pixels: Ints,
        steps: Ints | int,
        z: Floatexp,
        by_z: Floatexp,
        flips: NDArray[np.bool_],
        dc: Linear,
    ) -> None:
        """Records a step to `z`, whose derivative by the z before is `by_z`, and by the pixel is `dc`."""
        self.z[pixels], before = z, [column[pixels] for column in self.dzdc]
        for column, after in zip(self.dzdc, chained(by_z, flips, before, dc), strict=True):
            column[pixels] = after
        self.log_dzdz[pixels] += by_z.log_size()
        self.n[pixels] += steps
        self.at[pixels] += steps

    def _plain_steps(self, pixels: Ints) -> None:
        """Iterates Mandelbrot pixels in doubles, until half of them need more than that and rebasing.

        The state of one that does is recorded at once. It stays in the arrays, where it may overflow unseen.
        """
        orbit, at, dzdc_e = (
            self.orbit,
            self.at[pixels],
            np.maximum(self.dzdc[0].e[pixels], self.pitch.e[pixels]),
        )
        z, c = self.z[pixels].plain(), self.c[pixels].plain()
        dzdc, half_dc = self.dzdc[0][pixels].plain(dzdc_e), self.pitch[pixels].plain(dzdc_e + 1)
        for negligible in c, half_dc:  # subnormal numbers are slow
            negligible[abs(negligible) < 2.0**-500] = 0
        reference, dzdz, stays = orbit.plain[at], np.ones(len(at)), np.ones(len(at), bool)
        size = abs(value := reference + z)
        left, most = len(at), min(PLAIN_STEPS, self.limit - int(self.n[pixels].min()))
        last_z, last_dzdc = np.empty((2, len(at)), complex)
        last_dzdz, (last_at, steps) = np.empty(len(at)), np.empty((2, len(at)), np.int64)
        for taken in range(1, most + 1):
            dzdc *= value
            dzdc += half_dc
            dzdc += dzdc
            dzdz *= size
            reference += value
            z *= reference
            z += c
            at += 1
            reference, offset = orbit.plain[at], abs(z)
            size = abs(value := reference + z)
            leaves = (offset < orbit.thresholds[at]) | (size > orbit.radius) | (size <= 2.0**SMALL)
            leaves &= stays
            if (count := np.count_nonzero(leaves)) or taken == most:
                left -= int(count)
                ends = taken == most or 2 * left <= len(at)
                (some,) = (stays if ends else leaves).nonzero()
                last_z[some], last_dzdc[some], last_dzdz[some] = z[some], dzdc[some], dzdz[some]
                last_at[some], steps[some], stays[some] = at[some], taken, False
                if ends:
                    break
            if len(some := ((size < offset) | (at == orbit.last)).nonzero()[0]):
                z[some], reference[some], at[some] = value[some], 0, 0
        self.z[pixels], self.at[pixels] = Floatexp.normalised(last_z), last_at
        self.dzdc[0][pixels] = Floatexp.normalised(last_dzdc, dzdc_e)
        self.log_dzdz[pixels] += np.log2(last_dzdz) + steps
        self.n[pixels] += steps


def _distances(value: Complexes, dzdc: Linear, axes: Floats) -> Complexes:
    """Returns the estimate |z| ln |z| / |dzdc| as a vector in the image, pointing away from the set."""
    size, e = abs(value), np.maximum(dzdc[0].e, dzdc[-1].e)
    along = [value / size * column.plain(e).conj() for column in dzdc]
    away = along[0].real + 1j * along[1].real if along[1:] else along[0]
    gradient = away.real * complex(*axes[0]) + away.imag * complex(*axes[1])
    scale = (size * power_of_two(-e)).clip(2.0**-100, 2.0**36)
    return np.asarray(gradient * scale * np.log(size) / np.maximum(abs(gradient) ** 2, 2.0**-40))


class HostPerturber:
    """Does the work of a Perturber on the host. One step may have a relative error of `epsilon`."""

    at_once = 2**16  # as in Perturber; NumPy steps a few pixels no faster than hundreds

    def __init__(self, reference: Reference, grid: Grid, epsilon: float) -> None:
        self._grid, self._origin = grid, reference.origin
        self._orbit = _Orbit(reference, epsilon, grid.view)

    def _placed(self, samples: Samples) -> tuple[Floatexp, Floatexp]:
        """Returns each sample's offset from the reference point, and the width of its pixel."""
        (unit, exponent), places = samples.split_unit(), samples.places().ravel()
        if samples.jitter_start >= 0:
            right, down = self._grid.jitter_offsets(samples.jitter_start + np.arange(len(places)), 0)
            places = places + (right + 1j * down) / 512
        if self._origin:
            places = places - self._origin * float(self._grid.pitch / samples.unit)
        across, along = (complex(*axis) * unit for axis in samples.axes.T)
        widths = np.repeat(samples.scales * complex(unit), len(samples.columns))
        offsets = across * places.real + along * places.imag
        return Floatexp.normalised(offsets, exponent), Floatexp.normalised(widths, exponent)

    def counts(self, samples: Samples, limit: int, done: Done = lambda samples: None) -> Counts:
        """Iterates the samples up to `limit`, and returns their results."""
        pixels, escape = _Pixels(self._orbit, *self._placed(samples), limit), self._grid.view._escape
        with np.errstate(all="ignore"):
            pixels.run(done)
            value, c = pixels.z.plain(), self._orbit.plain[1] + pixels.c.plain()
            # A few unperturbed steps lead from the inner radius to a larger one.
            while len(some := np.flatnonzero(pixels.escaped & (abs(value) < escape.radius))):
                pixels.at[some] = self._orbit.restarts(pixels.n[some])
                pixels.step(some, pixels.z[some], Floatexp.normalised(c[some]))
                value[some] = pixels.z[some].plain()
            escaped = pixels.escaped & (pixels.n <= limit)
            width, data = len(samples.columns), np.empty(len(c) * _counts.BYTES_PER_SAMPLE, np.uint8)
            counts = _counts.from_bytes(data, width)  # laid out as a kernel's, so that it is stored uncopied
            counts.iterations.flat[:] = np.where(escaped, pixels.n, -1)
            counts.distance.flat[:] = np.where(escaped, _distances(value, pixels.dzdc, samples.axes), 0)
            counts.smooth.flat[:] = np.where(
                escaped, _escaping.fractions(value, c, pixels.n, self._grid.view), 0
            )
            counts.interior.flat[:] = pixels.interior
        return counts

    held_counts = counts  # since the host's painter takes a Counts as it is

    def fetched(self, held: Counts, samples: Samples) -> Counts:
        return held
