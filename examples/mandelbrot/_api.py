"""The Python interface."""

import os
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import bigfix as bf

from ._formats import _location
from ._iterate import _find, _flat, _limit, _verify
from ._jobs import _still
from ._model import _counts
from ._model._counts import Counts
from ._model._recipe import TOLERANCE, Recipe, Style
from ._model._view import Grid, View
from ._picture import _colour
from ._support import _files
from ._support._progress import silent

DeviceLike = bf.Device | int | str | None


@dataclass(frozen=True, eq=False)
class Rendering:
    """The arrays of one view, each supersample * height by supersample * width."""

    view: View  # with the limit that was used
    supersample: int
    iterations: NDArray[np.int64]  # the least n with |z_n| > 25, or -1
    distance: NDArray[np.complex64]  # from the set, in samples: right + down * 1j; 0 with no escape
    smooth: NDArray[np.float32]  # in [0, 1); iterations + smooth varies smoothly across the image
    interior: NDArray[np.bool_]  # found to be inside the set, and not merely out of iterations

    def _tiles(self) -> tuple[Grid, list[Counts]]:
        grid = Grid(self.view, self.supersample)
        whole = Counts(self.iterations, self.distance, self.smooth, self.interior)
        return grid, [whole.part(slice(rows.start, rows.stop)) for rows in _counts.bands(grid)]


def render(
    view: View,
    *,
    method: str = "auto",
    supersample: int = 1,
    tolerance: float = TOLERANCE,
    device: DeviceLike = None,
) -> Rendering:
    """Iterates every pixel. Warns if the iteration limit looks too low, or if all counts are the same."""
    recipe = Recipe(view, supersample, method, tolerance)
    with bf.options(device=device):
        job = _still.Still(*_still.reference(recipe, silent))
        whole, make = _counts.empty(job.grid.height, job.grid.width), job.start()
        result = Rendering(job.recipe.view, supersample, *whole)
        grid, tiles = result._tiles()
        for index, tile in enumerate(tiles):
            tile.fill(make(index, lambda samples: None))
    if advice := _limit.advice(_counts.survey(grid, tiles), grid.limit) or _flat.advice(grid, tiles):
        warnings.warn(advice, stacklevel=2)
    return result


def colour(
    rendering: Rendering,
    *,
    palette: str = Style.palette,
    shading: str = Style.shading,
    density: float = Style.density,
    device: DeviceLike = None,
) -> NDArray[np.uint8]:
    """The picture, as RGB[height, width, 3]."""
    recipe = Recipe(rendering.view, rendering.supersample, style=Style(palette, shading, density))
    grid, tiles = rendering._tiles()
    with bf.options(device=device):
        return np.concatenate(list(_colour.coloured(recipe, tiles, _counts.survey(grid, tiles))))


def verify(rendering: Rendering, pixels: int = 1000, *, device: DeviceLike = None) -> _verify.Verdict:
    """Iterates that many of the samples in full precision, and compares their counts."""
    with bf.options(device=device):
        return _verify.verify(*rendering._tiles(), pixels)


def find(view: View) -> _find.Minibrot:
    """A large minibrot in the view, near its centre, or the one that the view lies inside."""
    return _find.find(view)


def read_location(path: str | os.PathLike[str]) -> View:
    """The view in a .kfr, .f3.toml, rust-fractal .toml, PNG, JPEG or EXR file."""
    return _location.read(Path(path))[0].view


def write_location(path: str | os.PathLike[str], view: View) -> None:
    """Writes a .kfr or .f3.toml file. A view without a limit gets the one that `render` would choose.

    If the file holds a location already, its other settings stay.
    """
    _files.check_writable("path", Path(path), *_location.SUFFIXES)
    view = view if view.limit else _still.reference(Recipe(view), silent)[0].view
    _location.write(Path(path), replace(_location.replaced(Path(path)), view=view))
