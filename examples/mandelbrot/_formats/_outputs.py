"""Which file name gets which format."""

from collections.abc import Iterable
from pathlib import Path

from .._model._counts import Counts
from .._model._recipe import Recipe
from .._picture import _colour
from .._support._files import check_writable
from . import _data, _exr, _images, _location

SUFFIXES = *_images.SUFFIXES, ".npz", ".exr", *_location.SUFFIXES


def check(path: Path) -> None:
    check_writable("--output", path, *SUFFIXES)
    if path.suffix.lower() == ".exr":
        _exr.library()


def is_location(path: Path) -> bool:
    return path.name.lower().endswith(_location.SUFFIXES)


def write(path: Path, recipe: Recipe, tiles: Iterable[Counts], survey: Counts) -> None:
    if is_location(path):
        _location.write(path, recipe)
    elif path.suffix.lower() == ".npz":
        _data.write(path, recipe, tiles)
    elif path.suffix.lower() == ".exr":
        _exr.write(path, recipe, tiles)
    else:
        _images.write(path, recipe, _colour.coloured(recipe, tiles, survey))
