"""Writes and reads the .npz of a render's counts a tile at a time, so that it need not fit in memory."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from bigfix._support._writing import replacing

from .._model import _counts
from .._model._counts import Counts
from .._model._recipe import ALWAYS_STORED, Recipe, Style
from .._model._view import FRACTAL, View
from . import _exr, _images, _location, _own_settings

RENAMED = {"interior": "interior_colour"}  # fields of a Style that have the name of an array


def write(path: Path, recipe: Recipe, tiles: Iterable[Counts]) -> None:
    """Writes the recipe and the counts. It goes through `tiles` once for each of the four arrays."""
    grid, style = recipe.grid(), recipe.style if recipe.style.lock_scale else replace(recipe.style, scale="")
    settings = {
        name: getattr(recipe, name)
        for name in ("supersample", "method", "tolerance", *["jitter"] * recipe.jitter)
    }
    settings |= {
        "format_version": _own_settings.VERSION,
        **recipe.view._settings(),
        "bit_depth": recipe.bit_depth,
    }
    settings["origins"] = _own_settings.origins_text(recipe.origin, recipe.other_origin)
    settings |= {RENAMED.get(name, name): value for name, value in style.settings().items()}
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, value in settings.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, str(value) if isinstance(value, Decimal) else value)
        for name, kind in zip(Counts._fields, _counts.TYPES, strict=True):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": kind.str, "fortran_order": False, "shape": (grid.height, grid.width)}
                np.lib.format.write_array_header_1_0(member, header)
                for tile in tiles:
                    member.write(getattr(tile, name).tobytes())


class Stored:
    """Opens a .npz file. It has the file's `recipe`, and yields its tiles anew for each pass."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if path.suffix.lower() in (*_images.SUFFIXES, ".kfr", ".toml") and not zipfile.is_zipfile(path):
            raise ValueError(
                f"{path} is not the .npz or the EXR of a render. To draw a location or an image in other "
                "colours, use `bigfix-mandelbrot render`"
            )
        with self._opened() as archive:

            def value(name: str) -> Any:
                with archive.open(f"{name}.npy") as member:
                    return np.lib.format.read_array(member).item()

            if (version := value("format_version")) > _own_settings.VERSION:
                raise ValueError(f"its format version {version} needs a later bigfix")
            names = {name.removesuffix(".npy") for name in archive.namelist()}
            wanted = View()._settings().keys() - ({"escape_radius", "smoothing"} if version < 3 else set())
            wanted |= names.intersection(FRACTAL)
            view = View(**{name: value(name) for name in wanted})
            members = {name: RENAMED.get(name, name) for name in asdict(Style())}
            style = Style(
                **{
                    name: value(member)
                    for name, member in members.items()
                    if member in {*names, *ALWAYS_STORED}
                }
            )
            jitter = "jitter" in names and bool(value("jitter"))
            self.recipe = Recipe(
                view, value("supersample"), value("method"), value("tolerance"), style, jitter=jitter
            )
            if version >= 3:
                origin, other = _own_settings.origins_of(value("origins"))
                self.recipe = replace(
                    self.recipe, bit_depth=value("bit_depth"), origin=origin, other_origin=other
                )

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self._path) as archive:
                yield archive
        except (EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            cause = error.args[0] if error.args else "it ends early"
            raise ValueError(f"{self._path} cannot be read as the .npz of a render: {cause}") from None

    def _array(self, member: IO[bytes], kind: np.dtype[np.generic]) -> Iterator[NDArray[Any]]:
        grid = self.recipe.grid()
        np.lib.format.read_magic(member)
        if np.lib.format.read_array_header_1_0(member) != ((grid.height, grid.width), False, kind):
            raise ValueError(f"{member.name} is not {grid.height} rows of {grid.width} {kind}")
        for rows in _counts.bands(grid):
            data = member.read(len(rows) * grid.width * kind.itemsize)
            yield np.frombuffer(data, kind).reshape(len(rows), grid.width)

    def __iter__(self) -> Iterator[Counts]:
        with self._opened() as archive, ExitStack() as stack:
            members = [stack.enter_context(archive.open(f"{name}.npy")) for name in Counts._fields]
            yield from map(Counts, *map(self._array, members, _counts.TYPES))


def is_exr(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_exr.MAGIC)) == _exr.MAGIC


def read(path: Path) -> tuple[Recipe, Iterable[Counts]]:
    """Returns the recipe and the tiles of a .npz, or of an EXR that bigfix has written."""
    if is_exr(path):
        recipe = _location.read(path)[0]
        return recipe, _exr.tiles(path, recipe)
    stored = Stored(path)
    return stored.recipe, stored
