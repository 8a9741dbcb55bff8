"""Builds and searches the table of bilinear approximations (BLA) with NumPy.

kernels/bla.cl explains the approximation and its validity radii, which are the same here.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._model._view import ESCAPE_RADIUS
from .._support._types import Complexes, Floats, Ints, Records
from ._floatexp import ZERO_EXPONENT, Floatexp, Linear, chained, power_of_two, value_at
from ._host_formulas import Move

LOG_BASE = 3  # log2 of the iterations in the shortest BLA
TERMS = 5
CHUNK = 2**14  # iterations that are merged together, a multiple of the shortest BLA
NEVER = ZERO_EXPONENT - 1
DEGREES = np.arange(1, TERMS + 1)[:, None]


def _dtype(columns: int) -> np.dtype[np.void]:
    """A BLA is z -> a z (1 + q[0] u + q[1] u^2 + ...) + b c, where u = z / 2^valid_z.

    It holds where the exponents of z and c are at most valid_z and valid_c. If it flips, z stands for its
    conjugate. b is a Linear with so many columns.
    """
    exponents = ((name, "i8") for name in ("a_e", "valid_z", "valid_c"))
    arrays = ("b", "c16", (columns,)), ("b_e", "i8", (columns,)), ("q", "c16", (TERMS,))
    return np.dtype([("a", "c16"), *exponents, *arrays, ("flips", "?")], align=True)


def _coefficients(blas: Records) -> tuple[Floatexp, Linear]:
    return Floatexp(blas["a"], blas["a_e"]), list(map(Floatexp, blas["b"].T, blas["b_e"].T))


def _floor(values: Floats) -> Ints:
    return np.floor(values).astype(np.int64)


def _singles(
    orbit: Floatexp, move: Move, degrees: Ints, columns: int, log_epsilon: float, radius: float
) -> Records:
    """Returns the BLA of one iteration from each point. One with the degree 0 is never valid."""
    blas, log_twice = np.zeros(len(orbit.m), _dtype(columns)), orbit.log_size() + 1
    log_radius = log_twice - np.log2(np.maximum(degrees - 1, 1)) + log_epsilon / (TERMS + 1)
    valid, clearance = _floor(np.minimum(log_radius, move.log_clearance - 2)), radius - abs(orbit.plain())
    if radius < ESCAPE_RADIUS:  # no BLA step may skip an escape
        valid = np.minimum(valid, _floor(np.log2(np.maximum(clearance, 2.0**-16))) - 3)
    usable = (log_twice <= 4) & (clearance >= 2.0**-16) & (valid > ZERO_EXPONENT // 2) & (degrees > 0)
    blas["a"], blas["a_e"], blas["flips"] = move.a.m, move.a.e, move.flips
    blas["b"], blas["b_e"] = (0.5, 0.5j)[:columns], 1
    blas["valid_z"], blas["valid_c"] = np.where(usable, valid, NEVER), np.where(usable, -NEVER, NEVER)
    t = usable * power_of_two(valid - orbit.e) / np.where(usable, orbit.mirrored(move.flips).m, 1)
    blas["q"] = np.cumprod(t * (degrees - DEGREES) / (DEGREES + 1), axis=0).T
    return blas


def _narrowed(q: Complexes, valid: Ints, bits: Ints) -> tuple[Complexes, Ints]:
    """Lowers the validity radii for z by `bits`, and rescales the series to match."""
    return q * power_of_two(-DEGREES * bits), np.maximum(valid - bits, NEVER)


def _merged(blas: Records, log_epsilon: float) -> Records:
    """Returns the next level, in which each BLA stands for a pair. An odd one at the end stays as it is."""
    level, second = blas[::2].copy(), blas[1::2]
    first, log_ratio = level[: len(second)], log_epsilon / (TERMS + 1)
    (a, b), (next_a, next_b), next_z = _coefficients(first), _coefficients(second), second["valid_z"]
    valid_c = np.minimum(first["valid_c"], second["valid_c"])
    log_b = np.max([column.log_size() for column in b], axis=0)
    valid_c = np.minimum(valid_c, _floor(next_z + log_epsilon - log_ratio - log_b))
    gain = _floor(a.log_size() + (0.5 if len(b) == 1 else 1.05))  # a fold bears no more than its radius
    q, valid_z = _narrowed(
        first["q"].T.copy(), first["valid_z"], np.maximum(0, first["valid_z"] - next_z + gain)
    )
    a = a.mirrored(flips := second["flips"])
    q[:, flips] = q[:, flips].conj()

    # With P the first series, the second's variable is v = g u P. Horner's rule gives P (1 + q[0] v + ...).
    g = np.where(valid_z > NEVER, a.m, 0) * power_of_two(a.e + valid_z - next_z)
    series = np.zeros((TERMS + 1, len(first)), complex)
    for coefficient in *second["q"].T[::-1], 1:
        series[1:], series[0] = g * series[:-1], coefficient
        for k in range(TERMS, 0, -1):
            series[k] += (series[:k] * q[k - 1 :: -1]).sum(axis=0)
    # The terms must fall by 2^log_ratio each, so that the first one left out is about epsilon.
    slowest = (np.log2(np.maximum(abs(series[1:]), 1e-300)) / DEGREES).max(axis=0)
    q, valid_z = _narrowed(series[1:], valid_z, _floor(np.maximum(slowest - log_ratio, 0)))

    a, b = Floatexp.normalised(next_a.m * a.m, next_a.e + a.e), chained(next_a, flips, b, next_b)
    first["a"], first["a_e"], first["valid_z"], first["valid_c"], first["q"] = a.m, a.e, valid_z, valid_c, q.T
    first["b"].T[:], first["b_e"].T[:] = [column.m for column in b], [column.e for column in b]
    first["flips"] ^= flips
    return level


class BlaTable:
    """Holds the BLAs of an orbit Z_0 .. Z_last, level after level. Those of level 0 begin at Z_1.

    `steps` gives the derivatives and the degrees of a slice of its steps, and `columns` is as in Linear.
    `radius` is the escape radius, and `log_epsilon` is log2 of the relative error that one step may have.
    """

    def __init__(
        self,
        orbit: Floatexp,
        steps: Callable[[slice], tuple[Move, Ints]],
        columns: int,
        log_epsilon: float,
        radius: float,
    ) -> None:
        self._last, parts = len(orbit.m) - 1, [np.empty(0, _dtype(columns))]
        for start in range(1, self._last, CHUNK):
            chunk = slice(start, min(start + CHUNK, self._last))
            blas = _singles(orbit[chunk], *steps(chunk), columns, log_epsilon, radius)
            for _ in range(LOG_BASE):
                blas = _merged(blas, log_epsilon)
            parts.append(blas)
        levels = [np.concatenate(parts)]
        while len(levels[-1]) > 1:
            levels.append(_merged(levels[-1], log_epsilon))
        self._blas, self._starts = np.concatenate(levels), np.cumsum([0, *map(len, levels[:-1])])
        self._valid_z, self._valid_c = self._blas["valid_z"].copy(), self._blas["valid_c"].copy()
        # For each step of the orbit, these are the exponents up to which its shortest BLA is valid.
        self.valid_z, self.valid_c = np.full((2, self._last + 1), NEVER, np.int32)
        for per_step, name in (self.valid_z, "valid_z"), (self.valid_c, "valid_c"):
            per_step[1 : self._last : 1 << LOG_BASE] = levels[0][name].clip(NEVER)

    def step(
        self, at: Ints, z: Floatexp, c: Floatexp
    ) -> tuple[Ints, Floatexp, Floatexp, NDArray[np.bool_], Linear]:
        """Takes the longest valid BLA from each step `at` of the orbit, where the shortest must be valid.

        Returns its number of iterations, the new z, its derivative by z and whether that flips, and that by
        c.
        """
        index, top = at - 1 >> LOG_BASE, len(self._starts) - 1
        aligned = index | 1 << top
        highest, level = np.frexp(aligned & -aligned)[1] - 1, np.zeros_like(index)
        for bit in reversed(range(top.bit_length())):  # a binary search, since radii shrink with the level
            tried = np.minimum(level + (1 << bit), highest)
            place = self._starts[tried] + (index >> tried)
            level = np.where((z.e <= self._valid_z[place]) & (c.e <= self._valid_c[place]), tried, level)
        blas = self._blas.take(self._starts[level] + (index >> level))
        (a, b), z = _coefficients(blas), z.mirrored(blas["flips"])
        u = z.plain(blas["valid_z"])
        # Horner's rule for the series P, and beside it for the derivative of u P.
        series = derivative = blas["q"][:, -1]
        for coefficient in *blas["q"].T[-2::-1], 1:
            series = series * u + coefficient
            derivative = derivative * u + series
        length = np.minimum(1 << LOG_BASE + level, self._last - at)
        return (
            length,
            Floatexp(a.m * series, a.e) * z + value_at(b, c),
            Floatexp(a.m * derivative, a.e),
            blas["flips"],
            b,
        )
