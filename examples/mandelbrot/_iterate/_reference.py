"""Stores and compresses a reference orbit, in the form that kernels/reference.cl reads.

Its head, the first HEAD steps, is kept whole. Of its tail only some points are kept, each with a seed: the
same point with 120 bits of fraction. The kernels recompute the points between from the seeds, and those come
out as exact as if they had been stored.
"""

import io
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support._types import Bytes, Floats, Ints, Records
from ._formula import FORMULA
from ._stepper import LIMB_BITS, POINT, SEED, Steps

HEAD = 2**24  # steps
TAIL_BASE = 256  # steps in a block of the tail. Each begins with a stored point, where a BLA step can end.
# A step from a seed differs from the orbit's own by under 2^-113, most of it the orbit's rounding. Errors
# may grow by this much relative to |Z|, and still be an eighth of a double's.
MOST_GROWTH = 2.0**57
HEADER = "<i8, <c16, <f8"  # of a packed reference: its number of points, origin and parabolic factor
SEVERAL = bytes(8)  # in place of that number, says that a .npz with Orbits follows


class Orbits(NamedTuple):
    """Describes the orbits of another formula, which lie end to end. See _orbits.py."""

    lasts: Ints  # the index of each one's last point
    folds: Records  # for each point, a POINT with the part of Z that each fold of its step gets, as x
    log_margin: float  # how far below the usual threshold an interior derivative has to fall

    @property
    def firsts(self) -> Ints:
        return np.append(0, self.lasts[:-1] + 1)


class Reference(NamedTuple):
    """Holds a finished reference orbit on the host."""

    points: Records  # Z_0 and the head, then the stored points of the tail
    seeds: Records = np.empty(0, SEED)  # if there is a tail: that of c, then those of its points
    origin: complex = 0j  # where c is, in samples right of the image's centre + below it * 1j
    # The error allowed to a BLA is divided by this. Near a parabolic point dZ / dc is many times its largest
    # term, so that many steps count alike, and their errors add up.
    parabolic_factor: float = 1.0
    orbits: Orbits | None = None  # for any formula but the Mandelbrot set's

    @property
    def head(self) -> int:
        """Returns the number of steps that are stored whole."""
        return len(self.points) - max(1, len(self.seeds))

    @property
    def steps(self) -> int:
        return self.head + int((self.seeds["run"][1:] + 1).sum())

    def firsts(self) -> NDArray[np.int32]:
        """Returns the index of the seed at the start of each block of the tail, and then that of the last."""
        lengths = self.seeds["run"][1:] + 1
        starts = np.flatnonzero((np.cumsum(lengths) - lengths) % TAIL_BASE == 0)
        return np.append(starts + 1, len(lengths)).astype(np.int32)

    def all_points(self) -> Records:
        """Returns Z_0 to Z_steps, with the points of the tail that are not stored recomputed from seeds."""
        if not len(self.seeds):
            return self.points
        runs, bits = self.seeds["run"][1:], 2 * LIMB_BITS
        points = np.repeat(self.points, np.append(np.ones(self.head + 1, int), runs + 1))
        xs, ys = (self.seeds[part].astype(object) @ [1 << LIMB_BITS, 1] for part in "xy")
        x, y, at = xs[1:], ys[1:], self.head + np.cumsum(runs + 1) - runs
        while (more := runs > 0).any():
            x, y = FORMULA.step_fixed(x[more], y[more], xs[0], ys[0], bits)
            at, runs = at[more] + 1, runs[more] - 1
            points["x"][at], points["y"][at], points["exponent"][at] = x, y, -bits
        return points

    def pack(self) -> bytes:
        if self.orbits:
            np.savez(file := io.BytesIO(), self.points, self.parabolic_factor, *self.orbits)
            return SEVERAL + file.getvalue()
        header = np.array([(len(self.points), self.origin, self.parabolic_factor)], HEADER)
        return b"".join([header.tobytes(), self.points.data, self.seeds.data])

    @classmethod
    def unpack(cls, data: Bytes) -> "Reference":
        if data[: len(SEVERAL)] == SEVERAL:
            with np.load(io.BytesIO(data[len(SEVERAL) :])) as arrays:
                points, factor, lasts, folds, margin = arrays.values()
            return cls(points, parabolic_factor=float(factor), orbits=Orbits(lasts, folds, float(margin)))
        count, *rest = (header := np.frombuffer(data, HEADER, 1)).item()
        points = np.frombuffer(data, POINT, count, header.nbytes)
        return cls(points, np.frombuffer(data, SEED, offset=header.nbytes + points.nbytes), *rest)


def compressed(steps: Steps, log_sizes: Floats, before: int) -> Steps:
    """Keeps those of a chunk's points that cannot be recomputed exactly enough, with the first and last.

    `log_sizes` has their log2 |Z|, and the tail has `before` earlier points.
    """
    count, padding = len(log_sizes), before % TAIL_BASE
    # A column is a block, and all blocks are gone through together. A point is stored after a size of
    # zero, which the padding has, and after one over 2, whose square may not fit a seed.
    sizes = np.pad(np.exp2(log_sizes), (padding, -(padding + count) % TAIL_BASE))
    rows = sizes.reshape(-1, TAIL_BASE).T.copy()
    growth = FORMULA.derivative_size(rows)
    stored, error = np.ones(rows.shape, bool), np.ones(rows.shape[1])
    for row in range(1, TAIL_BASE):
        error = growth[row - 1] * error + 1
        stored[row] = (error > MOST_GROWTH * rows[row]) | (rows[row - 1] > 2) | (rows[row - 1] == 0)
        error[stored[row]] = 1
    kept = np.union1d(np.flatnonzero(stored.T.ravel()[padding : padding + count]), count - 1)
    seeds = steps.seeds[kept]
    seeds["run"] = np.diff(kept, append=count) - 1
    return Steps(steps.points[kept], seeds)
