"""The derivatives along an orbit, from its rounded points. They are right to about 25 bits."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._formula import FORMULA


class Derivatives(NamedTuple):
    """At each point: D = dZ_n / dZ_1, and dZ_n / dc, which is D times the sum S of 1 / D up to there."""

    logs: NDArray[np.float64]  # log2 |D|, with one more for the next point
    angles: NDArray[np.float64]  # of D, likewise
    sums: NDArray[Any]  # the values that S takes
    which: NDArray[np.int64]  # of those it has at each point
    largest: NDArray[np.float64]  # log2 of its largest term

    @property
    def log_sums(self) -> NDArray[np.float64]:
        return np.asarray(np.log2(np.maximum(abs(self.sums), 1e-300))[self.which])


class DerivativeTracker:
    def __init__(self) -> None:
        self.log_size = self.angle = 0.0  # of D at the next point
        self.least = 0.0  # log2 of the smallest D so far
        self.sum = [0.0, 0.0]

    def take(self, points: NDArray[Any], sizes: NDArray[np.float64]) -> Derivatives:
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
