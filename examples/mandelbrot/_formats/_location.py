"""Reads a location from any kind of file that holds one, and writes it for other programs."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from bigfix._support._writing import replacing

from .._model._recipe import Recipe
from .._model._view import MAX_PIXELS
from . import _exr, _kfr, _toml

MAX_TEXT_BYTES = 4 * 2**20
MAX_IMAGE_BYTES = 2 * 2**30
SUFFIXES = ".kfr", ".f3.toml"


def _png_comment(file: BinaryIO) -> str:
    from PIL import PngImagePlugin

    image = PngImagePlugin.PngImageFile(file)
    if "Comment" in image.info or image.width * image.height > MAX_PIXELS:
        return str(image.info.get("Comment", ""))
    return str(image.text.get("Comment", ""))  # text may also follow the pixels


def _jpeg_comment(file: BinaryIO) -> str:
    from PIL import JpegImagePlugin

    segments = JpegImagePlugin.JpegImageFile(file).applist
    return b"".join(data.rstrip(b"\0") for name, data in segments if name == "COM").decode(errors="replace")


IMAGES = {b"\x89PNG": _png_comment, b"\xff\xd8": _jpeg_comment, _exr.MAGIC: _exr.location}


def _text(path: Path) -> tuple[str, bool]:
    """The location, and whether it came out of an image. Bytes that are not UTF-8 are kept, as surrogates."""
    with path.open("rb") as file:
        start = file.peek(4)[:4]
        comment = next((reader for magic, reader in IMAGES.items() if start.startswith(magic)), None)
        if start == b"PK\3\4":
            raise ValueError("it is an archive. To draw the .npz of a render, use `bigfix-mandelbrot colour`")
        if comment is None:
            data = file.read(MAX_TEXT_BYTES + 1)
            if b"\0" in data:
                raise ValueError("it is neither UTF-8 text (UTF-16, perhaps) nor a PNG, JPEG or EXR image")
            text, size = data.decode("utf-8-sig", errors="surrogateescape"), len(data)
        elif path.stat().st_size > MAX_IMAGE_BYTES:
            raise ValueError(f"it is larger than {MAX_IMAGE_BYTES:,} bytes, the limit for an image")
        else:
            try:
                text = comment(file)
            except (OSError, SyntaxError) as error:
                raise ValueError(f"it is a damaged image: {error}") from None
            if not (size := len(text)):
                raise ValueError("it holds no location: the image has no comment")
    if size > MAX_TEXT_BYTES:
        raise ValueError(f"it is larger than {MAX_TEXT_BYTES:,} bytes, the limit for a location")
    return text, comment is not None


def _is_kfr(text: str) -> bool:
    """The first line that sets anything decides, since a later one may be inside a TOML string."""
    first = re.search(r"""^(?:[ \t]*\w+[ \t]*(:)|[-\w."' \t]+=|[ \t]*\[)""", text.replace("\r", "\n"), re.M)
    return bool(first and first[1])


def read(path: Path) -> tuple[Recipe, list[str]]:
    """What the file asks for, and its settings that would change the picture but are not applied."""
    try:
        text, in_image = _text(path)
        if path.suffix.lower() == ".kfr" or _is_kfr(text):
            return _kfr.parse(text)
        recipe, unapplied = _toml.parse(text)
        # What our own images add to a location is not for location files.
        return replace(recipe, origin="") if in_image and "\n[bigfix]\n" in text else recipe, unapplied
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def replaced(path: Path) -> Recipe:
    """What a file that is about to be written holds now, if that is a location."""
    with suppress(OSError, ValueError):
        return read(path)[0]
    return Recipe()


def write(path: Path, recipe: Recipe) -> None:
    """Keeps the other settings of the recipe's own file, if that has this syntax, or else of the old one."""
    syntax, origin = _kfr if path.suffix.lower() == ".kfr" else _toml, None
    if recipe.origin and _is_kfr(recipe.origin) == (syntax is _kfr):
        with suppress(ValueError):
            origin = syntax.parse(recipe.origin)[0]
    if origin is None and (old := replaced(path)).origin and (syntax is _kfr or not _is_kfr(old.origin)):
        origin = old
    with replacing(path) as file:
        file.write(syntax.text(recipe, origin).encode(errors="surrogateescape"))
