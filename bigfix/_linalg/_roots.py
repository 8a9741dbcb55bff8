"""The roots of a polynomial, by Aberth's iteration on all of them at once.

It starts on the circles that the Newton polygon gives (Bini, 1996), runs in float64 while that sees anything,
and goes on in as many bits as it needs. The discs of radius n |p(z)| / |a_n prod(z - others)| hold all roots,
and each connected union of k discs holds k (Carstensen, 1991). That proves the error bound.

The iteration creeps toward a multiple root or a tight cluster. So the points of such a union start again,
from the polynomial's Taylor coefficients at its centre.

Coefficients are in ascending order of powers, and sizes are passed around as logarithms to base 2.
"""

import itertools
import math
from collections.abc import Iterator

import gmpy2
import numpy as np
from gmpy2 import mpc
from numpy.typing import NDArray

from bigfix._numbers._sizes import GROUP_BITS, round_up
from bigfix._runtime._choice import Device

from ._dyadic import LOG_ZERO, SLACK, Dyadic, Floats, Objects, ldexp
from ._eigen_steps import Indices, components
from ._entries import refuse_width
from ._horner import Polynomial
from ._progress import report
from ._rounding import ascending, nearest

FLOAT_RANGE = 450  # the widest span of exponents among coefficients that float64 takes on
FLOAT_ROUNDS = 60
PAIRS_AT_ONCE = 1 << 16
CLOSE = 2.0**-24  # the relative distance under which two points are subtracted in full precision
ROUNDS_BETWEEN_RESTARTS = 6
ROUGH_BITS = 128  # the precision of guesses and of distances


def _frexp(numbers: Objects) -> tuple[Floats, NDArray[np.int32]]:
    """Returns complex mantissas and their exponents."""
    exponents = [max(gmpy2.get_exp(x) if x else LOG_ZERO for x in (z.real, z.imag)) for z in numbers]
    mantissas = [
        complex(gmpy2.mul_2exp(z, -e) if e < 0 else gmpy2.div_2exp(z, e))
        for z, e in zip(numbers, exponents, strict=True)
    ]
    return np.array(mantissas), np.array(exponents, np.int32)


def _sizes(numbers: Objects) -> Floats:
    mantissas, exponents = _frexp(numbers)
    return np.asarray(np.log2(abs(mantissas)) + exponents)


def _size(number: mpc) -> float:
    return float(_sizes(np.array([number]))[0])


def _in_pieces(indices: Indices, partners: int) -> list[Indices]:
    return np.array_split(indices, min(1 + len(indices) * partners // PAIRS_AT_ONCE, len(indices)))


def _circles(sizes: Floats) -> tuple[Floats, Floats]:
    """Returns the sizes and phases of first guesses, from the Newton polygon: an upper convex hull."""
    hull = [0]
    for k in np.flatnonzero(np.isfinite(sizes))[1:]:
        while len(hull) > 1 and (sizes[hull[-1]] - sizes[hull[-2]]) * (k - hull[-1]) <= (
            sizes[k] - sizes[hull[-1]]
        ) * (hull[-1] - hull[-2]):
            hull.pop()
        hull.append(k)
    counts = np.diff(hull)
    turns = np.concatenate([(np.arange(count) + 0.3) / count + 0.618 * k for k, count in enumerate(counts)])
    return np.repeat(-np.diff(sizes[hull]) / counts, counts), np.exp(2j * np.pi * turns)


def _iterated_in_floats(a: Floats, z: Floats) -> Floats:
    """Runs Aberth's iteration until rounding errors hide each point's value. It uses 1 / z where |z| > 1."""
    active, n = np.arange(len(z)), len(z)
    table = np.column_stack([a, a * np.arange(n + 1)])
    for _ in range(FLOAT_ROUNDS):
        moved = []
        for piece in _in_pieces(active, n):
            outside = abs(here := z[piece]) > 1
            powers = np.vander(np.where(outside, 1 / here, here), n + 1, increasing=True)
            value, slope = np.where(outside, (powers @ table[::-1]).T, (powers @ table).T)
            inner, outer = (abs(powers) @ abs(np.column_stack([a, a[::-1]]))).T
            noise = np.where(outside, outer, inner)
            differences = here[:, None] - z
            differences[np.arange(len(piece)), piece] = np.inf
            step = 1 / (slope / (value * here) - (1 / differences).sum(axis=1))
            moves = np.isfinite(step) & (abs(value) > noise * n * 2.0**-50) & (step != here)
            z[piece[moves]] -= step[moves]
            moved.append(piece[moves])
        if not len(active := np.concatenate(moved)):
            break
    return z


def _guesses(a: Objects) -> Objects:
    """Returns distinct points near the roots. The first and the last coefficient must not be zero."""
    sizes, (mantissas, exponents) = _sizes(a), _frexp(a)
    radii, z = _circles(sizes)
    unit = radii.mean()  # in this unit, the first and the last coefficient are equally large
    scaled = exponents + unit * np.arange(len(a))
    if scaled.max() - scaled[0] < FLOAT_RANGE:
        z = _iterated_in_floats(mantissas * np.exp2(scaled - scaled.max()), z * np.exp2(radii - unit))
        radii[:] = unit
    with gmpy2.context(precision=ROUGH_BITS):
        points = enumerate(zip(z, radii, strict=True))
        return np.array([mpc(x) * gmpy2.exp2(radius) * mpc(1, k * 2.0**-70) for k, (x, radius) in points])


def _differences(z: Objects) -> Iterator[tuple[Indices, Floats, Objects]]:
    """Yields some points, the sizes of their distances to all, and their sums of z / (z - other).

    A point's distance to itself counts as 1.
    """
    (mantissas, exponents), sizes = _frexp(z), _sizes(z)
    for piece in _in_pieces(np.arange(len(z)), len(z)):
        itself, above = (np.arange(len(piece)), piece), exponents - exponents[piece, None]
        relative = 1 - ldexp(mantissas / mantissas[piece, None], np.minimum(above, 100))
        relative[itself] = np.inf
        close = (lengths := abs(relative)) < CLOSE
        distances = np.log2(lengths) + np.maximum(above - 100, 0) + sizes[piece, None]
        distances[itself], relative[close] = 0, np.inf
        sums = (1 / relative).sum(axis=1).astype(object)
        if close.any():
            rows, columns = np.nonzero(close)
            with gmpy2.context(precision=ROUGH_BITS):
                distances[close] = _sizes(gaps := z[piece[rows]] - z[columns])
                np.add.at(sums, rows, (1 * z[piece])[rows] / gaps)
        yield piece, distances, sums


class _Spacing:
    """What the iteration needs of the distances between points. It holds while they move only a little."""

    def __init__(self, z: Objects) -> None:
        self._z, self.least = z.copy(), 0.0
        self.products, self.sums = np.empty(len(z)), np.empty(len(z), object)  # as in `_differences`
        for piece, distances, self.sums[piece] in _differences(z):
            self.products[piece], self.least = distances.sum(axis=1), min(self.least, distances.min())

    def holds_for(self, z: Objects) -> bool:
        return bool(_sizes(z - self._z).max() < self.least - len(z).bit_length() - 16)


def _taylor(a: Objects, centre: mpc, count: int) -> Objects:
    """Returns the first coefficients of p(centre + x), by repeated synthetic division."""
    rest, found = list(a[::-1]), []
    for _ in range(count):
        rest = list(itertools.accumulate(rest, lambda total, c: total * centre + c))
        found.append(rest.pop())
    return np.array(found)


class _Roots:
    """The roots of a polynomial with Gaussian integer coefficients, which are refined on demand.

    Its first and its last coefficient must not be zero.
    """

    def __init__(self, parts: list[Objects], device: Device) -> None:
        self._parts, self._device, self._bits, self._degree = parts, device, 0, len(parts[0]) - 1
        with gmpy2.context(precision=ROUGH_BITS), np.errstate(all="ignore"):
            self._sizes = _sizes(a := self._coefficients())
            self._z = _guesses(a)

    def _coefficients(self) -> Objects:
        return np.asarray(np.frompyfunc(mpc, len(self._parts), 1)(*self._parts))

    def _noise(self, z: Objects) -> Floats:
        """Bounds the error of the polynomial's values, from the largest term."""
        sizes, n = np.maximum(_sizes(z), LOG_ZERO), self._degree
        terms = (
            self._sizes + sizes[piece, None] * np.arange(n + 1) for piece in _in_pieces(np.arange(len(z)), n)
        )
        largest: Floats = np.concatenate([each.max(axis=1) for each in terms])
        return largest + (2 * math.log2(n + 1) + 3 - self._bits)

    def _restart(self, a: Objects, members: Indices) -> bool:
        """Moves the k points of a cluster, if its roots prove to be much closer together than they are.

        Its centre is a simple root of derivative k - 1, which Newton's method finds quickly.
        """
        k, old = len(members), self._z[members]
        spread = _sizes(old - (mean := old.sum() / k)).max()
        derived = a[k - 1 :] * [math.comb(power, k - 1) for power in range(k - 1, len(a))]
        centre, last = mean, spread + 2
        while (
            last > _size(mean) - self._bits
            and _size(step := np.divide(*_taylor(derived, centre, 2))) < last - 1
        ):
            centre, last = centre - step, _size(step)
        local = _taylor(a, centre, k + 1)
        local[0] += gmpy2.exp2(
            np.floor(self._noise(np.array([centre]))[0]) - 1
        )  # so that the points stay distinct
        if not (local[-1] != 0 and _circles(_sizes(local))[0].max() < spread - 4):
            return False
        self._z[members] = centre + _guesses(local)
        return True

    def _clusters(self, radii: Floats, wanted: Indices) -> list[Indices]:
        """Returns the members of each connected union of several discs that has a wanted one."""
        linked = np.vstack(
            [distances < radii[piece, None] + 1 for piece, distances, _ in _differences(self._z)]
        )
        labels = components(linked | linked.T)
        return [
            members for first in set(labels[wanted]) if len(members := np.flatnonzero(labels == first)) > 1
        ]

    def _converge(self, goal: float) -> bool:
        """Iterates at the working precision, and returns whether each disc's radius has reached 2**goal."""
        polynomial, z, n = Polynomial(self._coefficients(), self._device), self._z, self._degree
        (values, slopes), (sizes, noise) = np.empty((2, n), object), np.empty((2, n))
        moved, spacing = np.arange(n), _Spacing(z)
        for count in itertools.count():
            values[moved], slopes[moved] = polynomial.values_and_slopes(z[moved])
            sizes[moved], noise[moved] = _sizes(values[moved]), self._noise(z[moved])
            spacing = spacing if spacing.holds_for(z) else _Spacing(z)
            radii = np.maximum(sizes, noise) + math.log2(n) + 2 - self._sizes[-1] - spacing.products
            if (reached := radii <= goal).all():
                return True
            report("refining", np.clip(radii / goal, 0, 1).mean())
            if not len(moved := np.flatnonzero(~reached & (sizes > noise))):
                break
            may_overlap = count % ROUNDS_BETWEEN_RESTARTS == 0 and radii.max() > spacing.least - 1
            clusters = self._clusters(radii, moved) if may_overlap else []
            if restarted := [each for each in clusters if self._restart(polynomial.coefficients, each)]:
                moved = np.concatenate(restarted)
            else:
                here = z[moved]
                z[moved] -= (
                    here * values[moved] / (here * slopes[moved] - spacing.sums[moved] * values[moved])
                )
        return False

    def approximate(self, accuracy: int) -> Objects:
        """Returns the real and the imaginary parts to an accuracy, in units of 2**-(accuracy + 2)."""
        goal = -accuracy - 2 - (2 * self._degree).bit_length()  # a union of discs is under 2 n radii wide
        with np.errstate(divide="ignore"):
            needed = max(math.ceil(_sizes(self._z).max()), 0) - goal + 2 * SLACK
        bits = max(self._bits, round_up(needed, GROUP_BITS))
        while True:
            refuse_width(bits)
            self._bits = bits
            with gmpy2.context(precision=bits), np.errstate(all="ignore"):
                if self._converge(goal):
                    scaled = self._z * gmpy2.exp2(accuracy + 2)
                    return np.array([(int(z.real), int(z.imag)) for z in scaled], object).T
            bits *= 2


def rounded(coefficients: Dyadic, frac_bits: int) -> Dyadic | None:
    """Returns the sorted roots of a row of coefficients, highest power first, or None if there are none."""
    parts = np.array(coefficients.integers())[:, 0, 0, ::-1]
    if not (powers := np.flatnonzero((parts != 0).any(axis=0))).any():
        return None
    lowest, device = powers[0], coefficients.device
    others = _Roots(list(parts[:, lowest : powers[-1] + 1]), device) if len(powers) > 1 else None

    def approximate(accuracy: int) -> Dyadic:
        found = np.hstack(
            [np.zeros((2, lowest), object), *([others.approximate(accuracy)] if others else [])]
        )
        return Dyadic.from_integers(device, list(found[:, None, None]), -accuracy - 2)

    row = nearest(approximate, frac_bits)
    return row.columns(ascending(row))
