"""The Python interface."""

import io
import os
import warnings
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

import bigfix as bf

from ._formats import _location, _npz, _outputs, _palette_files, _png, _toml
from ._iterate import _find, _flat, _limit, _verify
from ._jobs import _still
from ._jobs._session import Machines
from ._model import _counts
from ._model._counts import Counts
from ._model._recipe import STYLE_OPTIONS, TOLERANCE, Recipe
from ._model._view import Grid, Number, View
from ._picture import _colour
from ._support import _files
from ._support._progress import Quiet, silent

DeviceLike = bf.Device | int | str | None
PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Rendering:
    """The arrays of one view, each supersample * height by supersample * width."""

    view: View  # with the limit that was used
    supersample: int
    iterations: NDArray[np.int64]  # the least n with |z_n| past the escape radius, or -1
    distance: NDArray[np.complex64]  # from the set, in samples: right + down * 1j; 0 with no escape
    smooth: NDArray[np.float32]  # the count's fraction; iterations + smooth varies smoothly across the image
    interior: NDArray[np.bool_]  # found to be inside the set, and not merely out of iterations
    jitter: bool = False
    # Its method, its tolerance, and the colours of the file that it came from.
    _source: Recipe = field(default=Recipe(), repr=False)

    def _recipe(self) -> Recipe:
        return replace(self._source, view=self.view, supersample=self.supersample, jitter=self.jitter)

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        pixels = colour(self)
        _png.write(
            file := io.BytesIO(),
            self.view.width,
            self.view.height,
            _toml.own_text(self._recipe()).encode(),
            [pixels],
        )
        return file.getvalue()

    def _tiles(self) -> tuple[Grid, list[Counts]]:
        grid = Grid(self.view, self.supersample, self.jitter)
        whole = Counts(self.iterations, self.distance, self.smooth, self.interior)
        return grid, [whole.part(slice(rows.start, rows.stop)) for rows in _counts.bands(grid)]


def _blank(recipe: Recipe) -> Rendering:
    grid = recipe.grid()
    return Rendering(
        recipe.view, recipe.supersample, *_counts.empty(grid.height, grid.width), recipe.jitter, recipe
    )


def _rendered(recipe: Recipe) -> Rendering:
    job = _still.Still(*_still.reference(recipe, silent))
    result, make = _blank(job.recipe), job.start()
    grid, tiles = result._tiles()
    for index, tile in enumerate(tiles):
        tile.fill(make(index, lambda samples: None))
    if advice := _limit.advice(_counts.survey(grid, tiles), grid.limit) or _flat.advice(grid, tiles):
        warnings.warn(advice, stacklevel=3)
    return result


def render(
    view: View,
    *,
    method: str = "auto",
    supersample: int = 1,
    tolerance: float = TOLERANCE,
    jitter: bool = False,
    device: DeviceLike = None,
) -> Rendering:
    """Iterates every pixel. Warns if the iteration limit looks too low, or if all counts are the same."""
    with bf.options(device=device):
        return _rendered(Recipe(view, supersample, method, tolerance, jitter=bool(jitter)))


class Colours(TypedDict, total=False):
    """What `colour`, `save` and `film` take. What is left out stays as the rendering or palette has it."""

    palette: Any  # a name, colours, an array of them, or the path of a file
    shading: str
    density: float
    offset: float
    interior: str
    light_angle: float
    light_strength: float
    scale: "Rendering | PathLike"  # locks the colour scale to that of another rendering, or of a saved image


def _styled(recipe: Recipe, colours: Colours, counted: bool = True) -> Recipe:
    if unknown := colours.keys() - Colours.__annotations__.keys():
        raise TypeError(
            f"there is no colour setting {min(unknown)!r}; there are {', '.join(Colours.__annotations__)}"
        )
    if "palette" in colours:
        recipe = _palette_files.chosen(recipe, colours["palette"], counted)[0]
    changes: dict[str, Any] = {name: value for name, value in colours.items() if name in STYLE_OPTIONS}
    if isinstance(other := colours.get("scale"), Rendering):
        changes |= {
            "scale": _colour.fit_for(other._recipe(), _counts.survey(*other._tiles())).text(),
            "lock_scale": True,
        }
    elif other is not None:
        if not (stored := _location.read(Path(other))[0].style.scale):
            raise ValueError(f"{other} has no colour scale; it takes an image that bigfix has saved")
        changes |= {"scale": stored, "lock_scale": True}
    return replace(recipe, style=replace(recipe.style, **changes))


def colour(
    rendering: Rendering, *, bit_depth: int = 8, device: DeviceLike = None, **colours: Unpack[Colours]
) -> NDArray[Any]:
    """The picture, as RGB[height, width, 3]."""
    recipe, (grid, tiles) = _styled(rendering._recipe(), colours), rendering._tiles()
    deep = replace(recipe, bit_depth=bit_depth).bit_depth == 16
    with bf.options(device=device):
        return np.concatenate(list(_colour.coloured(recipe, tiles, _counts.survey(grid, tiles), deep)))


def save(
    path: PathLike,
    rendering: Rendering,
    *,
    bit_depth: int | None = None,
    device: DeviceLike = None,
    **colours: Unpack[Colours],
) -> None:
    """Writes any file that the command can: an image with its location in it, the counts, or a location."""
    _outputs.check(Path(path), "path")
    recipe, (grid, tiles) = _styled(rendering._recipe(), colours), rendering._tiles()
    with bf.options(device=device):
        recipe = _outputs.with_bit_depth(recipe, bit_depth, [Path(path)])
        _outputs.write(Path(path), recipe, tiles, _counts.survey(grid, tiles))


def load(path: PathLike, *, device: DeviceLike = None) -> Rendering:
    """The rendering in a .npz or an EXR, with its colours. Any other file with a location is rendered."""
    path = Path(path)
    if not (zipfile.is_zipfile(path) or (_npz.is_exr(path) and _location.is_ours(path))):
        with bf.options(device=device):
            return _rendered(_location.read(path)[0])
    recipe, tiles = _npz.read(path)
    result = _blank(recipe)
    for own, stored in zip(result._tiles()[1], tiles, strict=True):
        own.fill(stored)
    return result


def film(
    path: PathLike,
    place: View | Rendering,
    *,
    seconds: float = 30,
    fps: float = 30,
    hold: float = 0,
    start_zoom: Number | None = None,
    ease: float | None = None,
    spin: float = 0,
    cycle: float = 0,
    supersample: int = 1,
    crf: int = 21,
    work: PathLike | None = None,
    device: DeviceLike = None,
    **colours: Unpack[Colours],
) -> None:
    """Zooms in to a view, as the command `zoom` does. Given a rendering, it ends in that one's colours."""
    from ._jobs import _zoom

    recipe = (
        _styled(place._recipe(), {"scale": place, **colours}, counted=False)
        if isinstance(place, Rendering)
        else _styled(Recipe(place), colours, counted=False)
    )
    options, machines = (
        _zoom.FilmOptions(seconds, fps, crf, hold, start_zoom, ease, spin, cycle),
        Machines(work=Path(work) if work else None),
    )
    with bf.options(device=device):
        _zoom.film(replace(recipe, supersample=supersample), Path(path), options, machines, Quiet())


def verify(rendering: Rendering, pixels: int = 1000, *, device: DeviceLike = None) -> _verify.Verdict:
    """Iterates that many of the samples in full precision, and compares their counts."""
    with bf.options(device=device):
        return _verify.verify(*rendering._tiles(), pixels)


def find(view: View, *, depth: float = 1.0) -> _find.Minibrot:
    """A large minibrot in the view, near its centre, or the one that the view lies inside.

    `depth` is the share of the way to zoom, in the logarithm of the zoom.
    """
    return _find.find(view, silent, depth)


def read_location(path: PathLike) -> View:
    """The view in a .kfr, .f3.toml, rust-fractal .toml, PNG, JPEG or EXR file."""
    return _location.read(Path(path))[0].view


def write_location(path: PathLike, view: View) -> None:
    """Writes a .kfr or .f3.toml file. A view without a limit gets the one that `render` would choose.

    If the file holds a location already, its other settings stay.
    """
    _files.check_writable("path", Path(path), *_location.SUFFIXES)
    view = view if view.limit else _still.reference(Recipe(view), silent)[0].view
    _location.write(Path(path), replace(_location.replaced(Path(path)), view=view))
