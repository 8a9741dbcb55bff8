"""Holds the results of iterating, and divides an image into the tiles in which it is computed and stored."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support._types import Bytes
from ._view import Grid

SURVEY_POINTS = 2**16


class Counts(NamedTuple):
    """Holds four planes with one entry for each sample, of a tile or of a whole image."""

    iterations: NDArray[np.int64]  # the least n with |z_n| past the escape radius, or -1
    distance: NDArray[np.complex64]  # from the set, in samples: right + down * 1j; 0 with no escape
    smooth: NDArray[np.float32]  # the count's fraction; iterations + smooth varies smoothly across the image
    interior: NDArray[np.bool_]  # found to be inside the set, and not merely out of iterations

    def part(self, index: int | slice | tuple[NDArray[np.int64], ...]) -> "Counts":
        """Indexes all four planes alike."""
        return Counts._make(array[index] for array in self)

    def fill(self, source: "Counts") -> None:
        for name in self._fields:
            getattr(self, name)[:] = getattr(source, name)


class Edges(NamedTuple):
    """Holds the rows above and below a tile, if there are any, for slopes from neighbouring counts."""

    above: Counts | None
    below: Counts | None
    limit: int


# Widest first, so that planes laid end to end are all aligned.
TYPES = tuple(map(np.dtype, ("<i8", "<c8", "<f4", "?")))
BYTES_PER_SAMPLE = sum(kind.itemsize for kind in TYPES)


def empty(*shape: int) -> Counts:
    return Counts(*(np.empty(shape, kind) for kind in TYPES))


def to_bytes(counts: Counts) -> Bytes:
    """Returns the four planes end to end, as the kernels have them.

    Those from `from_bytes` are not copied.
    """
    owner: Any = counts.iterations
    while isinstance(owner, np.ndarray) and owner.base is not None:
        owner = owner.base
    if (
        whole := memoryview(owner)
    ).itemsize == 1 and whole.nbytes == counts.iterations.size * BYTES_PER_SAMPLE:
        again = from_bytes(whole, counts.iterations.shape[-1])
        if [plane.__array_interface__ for plane in again] == [plane.__array_interface__ for plane in counts]:
            return whole
    return b"".join(np.ascontiguousarray(array).data for array in counts)


def from_bytes(data: Bytes | NDArray[np.uint8], width: int) -> Counts:
    """Views four planes that lie end to end as a Counts, with rows of `width` samples."""
    size, start, planes = len(data) // BYTES_PER_SAMPLE, 0, []
    for kind in TYPES:
        planes.append(np.frombuffer(data, kind, size, start).reshape(-1, width))
        start += size * kind.itemsize
    return Counts(*planes)


def bands(grid: Grid) -> list[range]:
    """Returns the rows of each tile. Tiles span the image's width, and depend on its size alone."""
    samples = min(2**20, grid.width * grid.height // 8)
    rows = math.ceil(max(8, samples / grid.width) / grid.supersample) * grid.supersample
    return [range(top, min(top + rows, grid.height)) for top in range(0, grid.height, rows)]


def picked(grid: Grid, tiles: Iterable[Counts], indices: NDArray[np.int64]) -> Counts:
    """Gathers from the tiles the samples with those sorted indices into the flattened image."""
    result = empty(len(indices))
    for rows, tile in zip(bands(grid), tiles, strict=True):
        first, last = np.searchsorted(indices, [rows.start * grid.width, rows.stop * grid.width])
        result.part(slice(first, last)).fill(
            tile.part(np.divmod(indices[first:last] - rows.start * grid.width, grid.width))
        )
    return result


def survey(grid: Grid, tiles: Iterable[Counts]) -> Counts:
    """Returns an evenly spread selection of the samples, enough for statistics."""
    step = math.ceil(math.sqrt(grid.width * grid.height / SURVEY_POINTS))
    indices = np.arange(0, grid.height, step)[:, None] * grid.width + np.arange(0, grid.width, step)
    return picked(grid, tiles, indices.ravel())


def distance_from_slope(
    iterations: NDArray[np.int64], smooth: NDArray[np.float32], degrees: list[int]
) -> NDArray[np.complex64]:
    """Estimates distances from neighbouring counts, which fall by 1 as the distance grows by the degree."""
    level = np.where(iterations < 0, iterations.max() + 1.0, iterations + smooth)
    down, right = (np.gradient(level, axis=axis) if level.shape[axis] > 1 else 0 * level for axis in (0, 1))
    slope = right - 1j * down
    slope[slope == 0] = 1e-9
    return np.where(iterations < 0, 0, -1 / (np.log(degrees).mean() * slope)).astype(np.complex64)
