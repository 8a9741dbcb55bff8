"""Defines the renderer's public functions, which do from Python what the command does."""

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
from ._support._types import DeepPixels

DeviceLike = bf.Device | int | str | None
PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Rendering:
    """Holds the results of iterating one view, as `render` and `load` return them.

    Each array has `supersample * view.height` rows of `supersample * view.width` samples, with row 0 on top.
    A notebook shows a rendering as its picture.

    Attributes
    ----------
    view : View
        The view, with the iteration limit that was used.
    supersample : int
        The samples along each side of a pixel.
    iterations : ndarray of int64
        The count: the least n with |z_n| above the escape radius, or -1 if none up to the limit has that.
    distance : ndarray of complex64
        The estimated distance from the set in samples, as right + down * 1j, pointing away from the set.
        It is 0 where a sample does not escape.
    smooth : ndarray of float32
        The count's fraction, so that `iterations + smooth` varies smoothly across the image.
    interior : ndarray of bool
        True where a sample was found to be inside the set, and did not merely run out of iterations.
    jitter : bool
        Whether each sample was moved within its square.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> rendering = mb.render(mb.View(0, 0, 1, width=3, height=1, limit=100))  # c = -4, 0 and 4
    >>> rendering.iterations.tolist(), rendering.interior.tolist()
    ([[3, -1, 3]], [[False, True, False]])
    """

    view: View
    supersample: int
    iterations: NDArray[np.int64]
    distance: NDArray[np.complex64]
    smooth: NDArray[np.float32]
    interior: NDArray[np.bool_]
    jitter: bool = False
    # Its method, its tolerance, and the colours of the file that it came from.
    _source: Recipe = field(default=Recipe(), repr=False)

    def _recipe(self) -> Recipe:
        return replace(self._source, view=self.view, supersample=self.supersample, jitter=self.jitter)

    def _repr_png_(self) -> bytes:
        """Returns the PNG that a notebook shows."""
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
    result, make = _blank(job.recipe), job.start(wanted=range(len(job.sizes())))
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
    """Iterates every sample of a view.

    Parameters
    ----------
    view : View
        What to render. If it has no iteration limit, one is chosen.
    method : {"auto", "perturbation", "direct"}, optional
        "perturbation", which "auto" means, iterates offsets from one reference orbit. "direct" iterates
        every sample in full precision, and is far slower at depth.
    supersample : int, optional
        The samples along each side of a pixel, from 1 to 16.
    tolerance : float, optional
        How far the approximations of perturbation may move a sample, in pixels.
    jitter : bool, optional
        Whether to move each sample within its square, the same way each time, which turns moire into grain.
    device : bigfix.Device, int or str, optional
        "cpu", "gpu", or a device or an index from `bigfix.devices()`. By default it is bigfix's current one.

    Returns
    -------
    Rendering
        The counts, their fractions, the distance estimates and the interior.

    Raises
    ------
    ValueError
        If an argument is out of range, or the view needs a reference orbit of over two billion steps.
    MemoryError
        If the orbit or the image does not fit in memory.

    Warns
    -----
    UserWarning
        If the iteration limit looks too low, or if all counts are the same.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> rendering = mb.render(mb.View(0, 1, "1e100", width=8, height=6), supersample=2)
    >>> rendering.iterations.shape, rendering.view.limit
    ((12, 16), 1000)
    """
    with bf.options(device=device):
        return _rendered(Recipe(view, supersample, method, tolerance, jitter=bool(jitter)))


class Colours(TypedDict, total=False):
    """Lists the colour keywords of `colour`, `save` and `film`. One that is left out keeps its value."""

    palette: _palette_files.Palette  # a name, colours, an array of them, or the path of a file
    shading: str
    density: float
    offset: float
    interior: str
    light_angle: float
    light_strength: float
    scale: "Rendering | PathLike"  # locks the colour scale to that of another rendering, or of a saved image


def _styled(recipe: Recipe, colours: Colours, counted: bool = True) -> Recipe:
    """Returns the recipe with those colours. `counted` says that its samples have been iterated already."""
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
) -> DeepPixels:
    """Colours a rendering, without iterating again.

    A colour keyword that is left out keeps the value that the rendering was loaded with, or else its default.

    Parameters
    ----------
    rendering : Rendering
        The counts to colour.
    bit_depth : {8, 16}, optional
        The bits of each channel.
    device : bigfix.Device, int or str, optional
        "cpu", "gpu", or a device or an index from `bigfix.devices()`. By default it is bigfix's current one.
    palette : str, path, sequence or ndarray, optional
        "ocean", "ember", "forest", "orchid" or "silver"; CSS colours; a .kfp, .kfr, .map or image file; or
        an array of shape (n, 3) or (n, 4), with ints up to 255 or floats up to 1.
    shading : {"relief", "distance", "slopes", "estimate", "none"}, optional
        How light and shadow are added.
    density : float, optional
        How many times as fast as usual the palette cycles.
    offset : float, optional
        How many turns later the palette starts.
    interior : str, optional
        The CSS colour of the samples that do not escape.
    light_angle : float, optional
        Where the light comes from, in degrees anticlockwise from the right. The default is 135.
    light_strength : float, optional
        The strength of the light, from 0 to 10. The default is 1.
    scale : Rendering or path, optional
        Another rendering, or a saved image, whose colour scale is used. By default one is fitted.

    Returns
    -------
    ndarray of uint8 or uint16
        The RGB pixels, of shape (height, width, 3).

    Raises
    ------
    TypeError
        If a keyword is not one of these.
    ValueError
        If a setting is out of range, or a file holds no palette or no scale.
    OSError
        If a file cannot be opened.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> rendering = mb.render(mb.View(0, 0, 1, width=3, height=1, limit=100))
    >>> mb.colour(rendering, palette="#ff8000", shading="none", interior="navy").tolist()
    [[[255, 128, 0], [0, 0, 128], [255, 128, 0]]]
    """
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
    """Writes a rendering as an image, as counts or as a location. The file appears whole or not at all.

    Every such file holds the location and the colours, so `load` gives the same picture again.

    Parameters
    ----------
    path : str or path
        The file, whose suffix chooses the format: .png, .jpg, .jpeg, .npz, .exr, .kfr or .f3.toml.
    rendering : Rendering
        What to write.
    bit_depth : {8, 16}, optional
        The bits of each channel of a PNG. By default it is 8, or that of the file that was loaded.
    device : bigfix.Device, int or str, optional
        "cpu", "gpu", or a device or an index from `bigfix.devices()`. By default it is bigfix's current one.
    **colours
        The colour keywords of `colour`.

    Raises
    ------
    ValueError
        If the suffix is unknown, the path cannot be written, or a setting is out of range.
    TypeError
        If a keyword is not a colour setting.
    RuntimeError
        If an EXR is asked for without the extra `exr`.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> view = mb.View(0, 1, "1e30", width=8, height=6, limit=500)
    >>> mb.save("deep.png", mb.render(view), palette="ember")
    >>> mb.read_location("deep.png") == view
    True
    """
    _outputs.check(Path(path), rendering.view, "path")
    recipe, (grid, tiles) = _styled(rendering._recipe(), colours), rendering._tiles()
    with bf.options(device=device):
        recipe = _outputs.with_bit_depth(recipe, bit_depth, [Path(path)])
        _outputs.write(Path(path), recipe, tiles, _counts.survey(grid, tiles))


def load(path: PathLike, *, device: DeviceLike = None) -> Rendering:
    """Reads the rendering in a file of counts, or renders the location in any other file.

    Parameters
    ----------
    path : str or path
        A .npz or an EXR that bigfix has written, or any file that `read_location` takes.
    device : bigfix.Device, int or str, optional
        "cpu", "gpu", or a device or an index from `bigfix.devices()`. By default it is bigfix's current one.

    Returns
    -------
    Rendering
        The counts. `colour` and `save` give them the file's colours by default.

    Raises
    ------
    ValueError
        If the file is damaged, holds no location, describes another fractal, or needs a later bigfix.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> rendering = mb.render(mb.View(0, 1, "1e30", width=8, height=6))
    >>> mb.save("counts.npz", rendering)
    >>> mb.load("counts.npz").iterations.tolist() == rendering.iterations.tolist()
    True
    """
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
    """Makes a film that zooms in to a view, as the command `zoom` does.

    Parameters
    ----------
    path : str or path
        A .mp4, .mov or .mkv file; or NAME.png, for the frames NAME-00001.png and so on.
    place : View or Rendering
        The last frame, whose width and height must be even and at most 4,096. With a rendering, the film
        ends in that one's colours.
    seconds, fps : float, optional
        The length of the zoom, and its frames a second.
    hold : float, optional
        The seconds for which the last frame stays after that.
    start_zoom : Decimal, str, int or float, optional
        The zoom of the first frame. By default it shows the whole set.
    ease : float, optional
        The seconds in which the zoom speeds up, and slows down. By default it is a tenth of the film.
    spin : float, optional
        The degrees by which the picture turns anticlockwise in all.
    cycle : float, optional
        The turns a second by which the palette moves on.
    supersample : int, optional
        The samples along each side of a pixel, from 1 to 16.
    crf : int, optional
        H.264's rate factor, from 0 to 51. Lower is finer and larger.
    work : str or path, optional
        A work folder that stays, so that the film can be made again at another length or in other colours.
    device : bigfix.Device, int or str, optional
        "cpu", "gpu", or a device or an index from `bigfix.devices()`. By default it is bigfix's current one.
    **colours
        The colour keywords of `colour`.

    Raises
    ------
    ValueError
        If an argument is out of range, the path cannot be written, or `work` holds other work.
    TypeError
        If a keyword is not a colour setting.
    RuntimeError
        If a video is asked for without the extra `video`.
    OSError
        If ffmpeg fails. The same call then carries on from the finished pieces.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> view = mb.View(0, 1, 100, width=8, height=6, limit=500)
    >>> mb.film("frame.png", view, seconds=1, fps=2, start_zoom=25)
    >>> [round(mb.read_location(f"frame-0000{number}.png").zoom) for number in (1, 2)]
    [25, 100]
    """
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
    """Iterates some of a rendering's samples again in full precision, and compares their counts.

    Parameters
    ----------
    rendering : Rendering
        The counts to check.
    pixels : int, optional
        How many samples to check. They are chosen at random, the same ones each time.
    device : bigfix.Device, int or str, optional
        "cpu", "gpu", or a device or an index from `bigfix.devices()`. By default it is bigfix's current one.

    Returns
    -------
    Verdict
        How many samples agree, how many are ill-conditioned, and which are wrong.

    Raises
    ------
    ValueError
        If `pixels` is less than 1.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> mb.verify(mb.render(mb.View(0, 1, "1e9", width=8, height=6)), 20)
    Verdict(agree=20, ill_conditioned=0, wrong=[])
    """
    with bf.options(device=device):
        return _verify.verify(*rendering._tiles(), pixels)


def find(view: View, *, depth: float = 1.0) -> _find.Minibrot:
    """Finds a large minibrot near the centre of a view, or the one that the view lies inside.

    Parameters
    ----------
    view : View
        Where to search. Its iteration limit, if it has one, is the highest period to look for.
    depth : float, optional
        The share of the way to the minibrot to zoom, from 0 to 1, in the logarithm of the zoom.

    Returns
    -------
    Minibrot
        Its period, and a view that is centred on its nucleus.

    Raises
    ------
    ValueError
        If no minibrot is found, the view is of a Julia set, or `depth` is out of range.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> minibrot = mb.find(mb.View("-1.75", 0, zoom=50))
    >>> minibrot.period, minibrot.view.re
    (3, Decimal('-1.7548776662467'))
    """
    return _find.find(view, silent, depth)


def read_location(path: PathLike) -> View:
    """Reads the view in a location file, or in an image that holds one.

    Parameters
    ----------
    path : str or path
        A .kfr, .f3.toml, rust-fractal .toml, Fractint .par or DeepDrill .ini file, or a PNG, JPEG or EXR.

    Returns
    -------
    View
        The view, with the defaults of the file's own program for what it leaves out.

    Raises
    ------
    ValueError
        If the file is damaged, holds no location, or describes another fractal.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> with open("place.kfr", "w") as file:
    ...     for line in "Re: -1.25", "Im: 0.0625", "Zoom: 1E14":
    ...         print(line, file=file)
    >>> view = mb.read_location("place.kfr")
    >>> view.re, view.zoom, view.limit
    (Decimal('-1.25'), Decimal('1E+14'), 200)
    """
    return _location.read(Path(path))[0].view


def write_location(path: PathLike, view: View) -> None:
    """Writes a view as a location file. If the file holds a location already, its other settings stay.

    Parameters
    ----------
    path : str or path
        A .kfr file for Kalles Fraktaler, or a .f3.toml file for Fraktaler 3.
    view : View
        What to write. If it has no iteration limit, it gets the one that `render` would choose.

    Raises
    ------
    ValueError
        If the suffix is another, or the path cannot be written.

    Examples
    --------
    >>> import bigfix_mandelbrot as mb
    >>> view = mb.View(0, 1, "1e1000", limit=5000)
    >>> mb.write_location("place.f3.toml", view)
    >>> mb.read_location("place.f3.toml") == view
    True
    """
    _files.check_writable("path", Path(path), *_location.SUFFIXES)
    view = view if view.limit else _still.reference(Recipe(view), silent)[0].view
    _location.write(Path(path), replace(_location.replaced(Path(path)), view=view))
