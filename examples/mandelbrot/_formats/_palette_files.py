"""Reads palettes from Kalles Fraktaler's files, Fractint's maps, images and arrays."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model._palettes import MOST_COLOURS, text_of
from .._model._recipe import Recipe
from .._model._view import ESCAPE_RADIUS
from . import _kalles_colours, _kfr
from ._location import MAX_TEXT_BYTES

MAX_PIXELS = 2**24
FRACTINT_COLOURS = 256
KALLES_SUFFIXES = ".kfp", ".kfr"

Palette = str | os.PathLike[str] | Sequence[str] | Sequence[Sequence[float]] | NDArray[np.number[Any]]


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise ValueError(f"it is larger than {MAX_TEXT_BYTES:,} bytes, the limit for a palette")
    if b"\0" in data:
        raise ValueError("it is not UTF-8 text (UTF-16, perhaps)")
    return data.decode("utf-8-sig", errors="replace")


def _map(text: str) -> str:
    """Parses a Fractint map, whose lines each have red, green and blue, and then any remark.

    Text may follow the last colour, and DOS ended a file with Ctrl-Z.
    """
    lines = enumerate(text.partition("\x1a")[0].splitlines(), 1)
    colours = [
        (
            number,
            re.match(r"\s*(\d{1,3})[\s,]+(\d{1,3})[\s,]+(\d{1,3})(?![\d.])", line, re.ASCII),
            line.lstrip(),
        )
        for number, line in lines
        if line.strip() and line.lstrip()[0] not in ";#"
    ]
    last = max((number for number, found, _ in colours if found), default=len(text))
    stops: list[bytes] = []
    for number, found, line in colours:
        if not found and (len(stops) == FRACTINT_COLOURS or (number > last and not line[0].isdigit())):
            break
        if not found or max(map(int, found.groups())) > 255:
            raise ValueError(f"line {number} must begin with red, green and blue, each from 0 to 255")
        stops.append(bytes(map(int, found.groups())))
    return text_of(stops)


def _strip(path: Path) -> str:
    """Returns the colours along the middle of an image, in its longer direction."""
    from PIL import Image  # which a quick render need not import

    with path.open("rb") as file:
        try:
            with Image.open(file) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise ValueError(f"it has more than {MAX_PIXELS:,} pixels, the limit for a palette")
                grey = image.mode.startswith("I;16")  # which Pillow would clip, and not scale
                pixels = np.asarray(
                    (image.point(lambda value: value / 256) if grey else image).convert("RGB")
                )
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise ValueError("it is not a .kfp, a .map, or an image that can be read") from None
    pixels = pixels if pixels.shape[1] >= pixels.shape[0] else pixels.swapaxes(0, 1)
    row = Image.fromarray(pixels[len(pixels) // 2][None])
    return text_of(
        map(bytes, np.asarray(row.resize((min(row.width, MOST_COLOURS), 1), Image.Resampling.BOX))[0])
    )


def _array(colours: NDArray[Any]) -> str:
    """Returns the colours of an array whose rows have red, green, blue and perhaps alpha."""
    top = 1 if colours.dtype.kind == "f" else 255
    shaped = colours.ndim == 2 and colours.shape[1] in (3, 4) and colours.dtype.kind in "fiu"
    if not (shaped and ((colours >= 0) & (colours <= top)).all()):
        raise ValueError(
            "a palette's array must have the shape (n, 3), with ints up to 255 or floats up to 1"
        )
    return text_of(map(bytes, np.round(colours[:, :3] * (255 / top)).astype(np.uint8)))


def read(recipe: Recipe, path: Path, counted: bool = False) -> tuple[Recipe, list[str]]:
    """Returns the recipe with a file's colours, and the file's settings that are not applied.

    A file of Kalles Fraktaler also sets the escape radius, unless `counted` says that the samples have been
    iterated already.
    """
    style, view = recipe.style, recipe.view
    try:
        if path.suffix.lower() not in KALLES_SUFFIXES:
            palette = _map(_text(path)) if path.suffix.lower() == ".map" else _strip(path)
            return replace(recipe, style=style.with_palette(palette)), []
        theirs, escape, unapplied = _kfr.parse_colours(_text(path))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    style = replace(theirs, scale=style.scale, lock_scale=style.lock_scale)
    if not counted or escape == view._escape:
        return replace(recipe, style=style, view=view._escaping(escape)), unapplied
    if any(each.radius < ESCAPE_RADIUS or each.smoothing == "linear" for each in (escape, view._escape)):
        unapplied.append("its escape radius and smoothing, which need a new render")
    return replace(recipe, style=_kalles_colours.for_counts(style, escape, view._escape)), unapplied


def chosen(recipe: Recipe, palette: Palette, counted: bool = False) -> tuple[Recipe, list[str]]:
    """Returns what `read` does, for anything that a user may give as a palette."""
    if isinstance(palette, os.PathLike) or (
        isinstance(palette, str) and re.search(r"\.[a-zA-Z]\w*$|[/\\]", palette)
    ):
        return read(recipe, Path(palette), counted)
    if not isinstance(palette, str):
        palette = (
            ",".join(map(str, palette))
            if all(isinstance(stop, str) for stop in palette)
            else _array(np.asarray(palette))
        )
    return replace(recipe, style=recipe.style.with_palette(palette)), []
