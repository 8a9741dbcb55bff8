"""Writes a render's output in the format that the file's suffix asks for."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .._model._counts import Counts
from .._model._recipe import Recipe
from .._model._view import View
from .._picture import _colour
from .._support._files import check_writable
from . import _exr, _images, _kalles_formulas, _location, _npz

SUFFIXES = *_images.SUFFIXES, ".npz", ".exr", *_location.SUFFIXES


def check(path: Path, view: View, option: str = "--output") -> None:
    """Raises an error now if the path could not be written after the render."""
    check_writable(option, path, *SUFFIXES)
    if path.suffix.lower() == ".exr":
        _exr.library()
    if path.suffix.lower() == ".kfr":
        _kalles_formulas.require_type(view)


def with_bit_depth(recipe: Recipe, bits: int | None, paths: Iterable[Path]) -> Recipe:
    """Returns the recipe with `bits` bits a channel, or unchanged for None. 16 bits need a PNG."""
    if bits == 16 and not any(path.suffix.lower() == ".png" for path in paths):
        raise ValueError("a bit depth of 16 needs a .png file")
    return recipe if bits is None else replace(recipe, bit_depth=bits)


def is_location(path: Path) -> bool:
    return path.name.lower().endswith(_location.SUFFIXES)


def write(path: Path, recipe: Recipe, tiles: Iterable[Counts], survey: Counts) -> None:
    recipe = _colour.with_scale(recipe, survey)
    if is_location(path):
        _location.write(path, recipe)
    elif path.suffix.lower() == ".npz":
        _npz.write(path, recipe, tiles)
    elif path.suffix.lower() == ".exr":
        _exr.write(path, recipe, tiles, _location.kfr_text(recipe))
    else:
        deep = recipe.bit_depth == 16 and path.suffix.lower() == ".png"
        _images.write(path, recipe, _colour.coloured(recipe, tiles, survey, deep), deep)
