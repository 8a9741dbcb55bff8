"""Reads a location from any kind of file that holds one, and writes it for other programs."""

import re
from pathlib import Path
from typing import BinaryIO

from bigfix._support._writing import replacing

from .._model._recipe import Recipe
from .._model._view import MAX_PIXELS, View
from . import _kfr, _toml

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


def _text(path: Path) -> str:
    with path.open("rb") as file:
        start = file.peek(4)[:4]
        comment = _png_comment if start == b"\x89PNG" else _jpeg_comment if start[:2] == b"\xff\xd8" else None
        if comment is None:
            data = file.read(MAX_TEXT_BYTES + 1)
            if b"\0" in data:
                raise ValueError("it is neither UTF-8 text (UTF-16, perhaps) nor a PNG or JPEG image")
            text, size = data.decode("utf-8-sig", errors="replace"), len(data)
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
    return text


def read(path: Path) -> tuple[Recipe, list[str]]:
    """What the file asks for, and its settings that would change the picture but are not applied."""
    try:
        text = _text(path)
        if path.suffix.lower() == ".kfr" or re.search(r"^[ \t]*(Re|Im|Zoom|FractalType)[ \t]*:", text, re.M):
            view, unapplied = _kfr.parse(text)
            return Recipe(view), unapplied
        return _toml.parse(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def write(path: Path, view: View) -> None:
    text = _kfr.text(view) if path.suffix.lower() == ".kfr" else _toml.text(view)
    with replacing(path) as file:
        file.write(text.encode())
