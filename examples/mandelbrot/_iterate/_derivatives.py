"""Computes the derivatives along an orbit from its rounded points, to about 25 bits.

They say where a reference orbit may end, and drive Newton's method. They are kept as logarithms and angles,
which cannot overflow, and which NumPy accumulates for a whole chunk of points at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support._types import Complexes, Floats, Records
from ._formula import FORMULA


class Derivatives(NamedTuple):
    """Holds D = dZ_n / dZ_1 and S, the sum of 1 / D up to n, at each point. Then dZ_n / dc is D S."""

    logs: Floats  # log2 |D|, with one more for the next point
    angles: Floats  # the argument of D, likewise
    sums: Complexes  # the values that S takes; negligible terms are skipped
    which: NDArray[np.int64]  # for each point, the index of its S in `sums`
    largest: Floats  # log2 of the largest term of S so far

    @property
    def log_sums(self) -> Floats:
        """Returns log2 |S| at each point."""
        return np.asarray(np.log2(np.maximum(abs(self.sums), 1e-300))[self.which])


class DerivativeTracker:
    """Carries the derivatives from one chunk of an orbit to the next.

    The names of its attributes are keys in the checkpoints of a work folder, so they must not change.
    """

    def __init__(self) -> None:
        self.log_size = self.angle = 0.0  # of D at the next point
        self.least = 0.0  # log2 of the smallest D so far
        self.sum = [0.0, 0.0]  # the parts of S

    def take(self, points: Records, sizes: Floats) -> Derivatives:
        """Returns the derivatives at the orbit's next points, whose log2 |Z| are `sizes`."""
        logs = self.log_size + np.append(0, np.cumsum(FORMULA.log_derivative(sizes)))
        angles = self.angle + np.append(0, np.cumsum(FORMULA.derivative_angle(points["x"], points["y"])))
        largest = -np.minimum(np.minimum.accumulate(logs[:-1]), self.least)
        counted = logs[:-1] + largest < 60  # 2**31 smaller terms add up to nothing
        # D gets as small as 2^-500 only long after the orbit has proved to be interior.
        terms = np.exp2(np.minimum(-logs[:-1][counted], 500)) * np.exp(-1j * angles[:-1][counted])
        sums = complex(*self.sum) + np.append(0, np.cumsum(terms))
        self.log_size, self.angle = float(logs[-1]), float(angles[-1] % (2 * np.pi))
        self.least, self.sum = -float(largest[-1]), [float(sums[-1].real), float(sums[-1].imag)]
        return Derivatives(logs, angles, sums, np.cumsum(counted), largest)
