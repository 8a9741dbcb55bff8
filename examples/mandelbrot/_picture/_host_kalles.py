"""Computes Kalles Fraktaler's slopes, colour methods and waves with NumPy, as kernels/colour.cl does."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .._model._counts import Counts, Edges
from .._model._palettes import STEPS
from .._support._types import Complexes, Floats, Ints
from ._packed_style import Cycle, Fields

STANDARD, STRETCHED, DISTANCE_AND_STANDARD = 0, 4, 6  # among the values of ColorMethod
TRADITIONAL, FORWARD_3X3, CENTRAL_3X3, LEAST_SQUARES_3X3, LAPLACIAN = 0, 1, 2, 5, 6  # of Differences
# The other colour methods are functions of the smooth count, or of its slope.
OF_COUNT: dict[int, Callable[[Floats], Floats]] = {
    1: np.sqrt,
    2: np.cbrt,
    3: lambda smooth: np.log(np.maximum(smooth, 1)),
    9: lambda smooth: np.log1p(np.log1p(smooth)),
    10: np.arctan,
    11: lambda smooth: np.sqrt(np.sqrt(smooth)),
}
OF_SLOPE: dict[int, Callable[[Floats], Floats]] = {
    5: lambda slope: np.minimum(slope, STEPS),
    6: lambda slope: np.minimum(np.sqrt(slope), STEPS),
    7: np.log1p,
    8: lambda slope: np.minimum(np.sqrt(slope), STEPS),
}

Value = tuple[Ints, Floats]  # of a method, as a whole number and a part, since a count may be too long


def _rises(tile: Counts, edges: Edges) -> Callable[[int, int], Floats]:
    """Returns a function that tells how much higher the smooth count is at the neighbours (right, down)."""
    height, width = tile.iterations.shape
    counts, fractions = np.zeros((height + 2, width + 2), np.int64), np.full((height + 2, width + 2), np.nan)
    for rows, part in (0, edges.above), (slice(1, -1), tile), (-1, edges.below):
        if part:
            counts[rows, 1:-1] = np.where(part.iterations < 0, edges.limit + 1, part.iterations)
            fractions[rows, 1:-1] = part.smooth

    def towards(right: int, down: int) -> Floats:
        there = np.s_[1 + down : 1 + down + height, 1 + right : 1 + right + width]
        return np.asarray(counts[there] - tile.iterations + fractions[there] - tile.smooth)

    @cache
    def rise(right: int, down: int) -> Floats:  # outside the image, the other side's slope is extrapolated
        ahead = towards(right, down)
        return np.where(np.isnan(ahead), np.nan_to_num(-towards(-right, -down)), ahead)

    return rise


def slopes(tile: Counts, edges: Edges, differences: int) -> tuple[Complexes, Floats]:
    """Returns the direction in which the smooth count falls, and about 2 sqrt(2) times its gradient."""
    rise = _rises(tile, edges)
    sides = np.array([rise(-1, 0), rise(0, -1), rise(1, 0), rise(0, 1)])
    corners = np.array([rise(-1, -1), rise(-1, 1), rise(1, 1), rise(1, -1)])
    straight, slanted = sides[2:] - sides[:2], corners[2:] - corners[:2]
    if differences == TRADITIONAL:
        square = (2**0.5 * abs(sides[:2]) + abs(corners[:2])).sum(axis=0) ** 2 / 8
    elif differences == FORWARD_3X3:
        square = (sides**2 + corners**2 / 2).sum(axis=0) / 4
    elif differences == CENTRAL_3X3:
        square = (straight**2 + slanted**2 / 2).sum(axis=0) / 8
    elif differences == LEAST_SQUARES_3X3:
        square = ((straight + np.array([slanted[0] + slanted[1], slanted[0] - slanted[1]])) ** 2).sum(0) / 36
    elif differences == LAPLACIAN:
        square = abs((4 * sides + corners).sum(axis=0)) / (6 * np.log(2))
    else:
        square = (corners[0] ** 2 + (sides[0] - sides[1]) ** 2) / 2
    return sides[0] + 1j * sides[1], np.sqrt(8 * square)


def value_of(tile: Counts, slope: Floats, style: Fields) -> Value:
    """Returns the value of the style's colour method at each sample."""
    counts, fractions = tile.iterations, tile.smooth.astype(float) + style.shift
    fractions = np.floor(fractions) if style.flat else fractions
    if style.method == STANDARD:
        return counts, fractions
    if style.method == STRETCHED:
        part = STEPS * (counts - style.least + fractions - style.shift) / max(style.span, 1)
    elif style.method in OF_COUNT:
        part = OF_COUNT[style.method](np.maximum(counts + fractions, 0))
    else:
        part = OF_SLOPE[style.method](slope)
    standard = (part > style.divisor) & (style.method == DISTANCE_AND_STANDARD)
    return counts * standard, np.where(standard, fractions, part)


def turns_of(value: Value, cycle: Cycle) -> Floats:
    """Returns the turns of a cycle at those values. Only their fraction matters, and whole ones are lost."""
    whole, part = value
    wrapped = whole.astype(np.uint64) * np.uint64(cycle.exact_rate) >> np.uint64(40)
    return np.asarray(wrapped * 2.0**-24 + part * cycle.rate + cycle.offset)


def from_waves(value: Value, back: Floats | float, waves: list[Cycle]) -> Floats:
    """Returns the colour of the waves. `back` is the part of a palette entry to drop, to quantise them."""
    means = np.zeros((3, *value[1].shape, 1))
    for wave in waves:
        turns = turns_of(value, wave) - back * wave.place
        height = 0.5 + 0.5 * np.sin(2 * np.pi * turns) if wave.place > 0 else wave.offset
        means[wave.kind, ..., 0] += height / sum(other.kind == wave.kind for other in waves)
    hue, saturation, brightness = means
    sixths = (6 * hue + [5, 3, 1]) % 6
    return np.asarray(brightness * (1 - saturation * np.minimum(sixths, 4 - sixths).clip(0, 1)))
