"""Describes the points that are iterated together by perturbation."""

from typing import NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import ArrayLike

from .._model._view import Grid
from .._support._types import Complexes, Floats


class Samples(NamedTuple):
    """Describes rows of points around the image's centre: a grid, or the rings of an exponential map.

    Point (i, j) is at unit * axes * (columns[i] * scales[j] + shifts[j]), where a complex number stands for
    (right, down). Its pixel is unit * scales[j] wide.
    """

    columns: Complexes
    scales: Floats
    shifts: Complexes
    unit: mpq
    axes: Floats
    jitter_start: int = -1  # with jitter, the number of the first sample in the whole image

    def places(self) -> Complexes:
        """Returns the offsets of all points from the centre, row by row, as right + down * 1j."""
        return np.asarray(self.columns * self.scales[:, None] + self.shifts[:, None])

    def split_unit(self) -> tuple[float, int]:
        """Returns the unit as a double near 1 and a power of two, since it may be far too small for one."""
        exponent = self.unit.numerator.bit_length() - self.unit.denominator.bit_length()
        return float(self.unit / mpq(2) ** exponent), exponent


def grid_samples(grid: Grid, columns: ArrayLike, rows: ArrayLike) -> Samples:
    """Returns the samples where those columns and rows of the grid cross, with no jitter."""
    right, down = grid.from_middle(columns, rows)
    return Samples(right.astype(complex), np.ones(len(down)), np.asarray(down * 1j), grid.pitch, grid.axes)


def band_samples(grid: Grid, rows: range) -> Samples:
    """Returns the samples of whole rows of the grid, with its jitter."""
    samples = grid_samples(grid, range(grid.width), rows)
    return samples._replace(jitter_start=rows.start * grid.width) if grid.jitter else samples
