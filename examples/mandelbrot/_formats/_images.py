"""Writes PNG and JPEG files with their recipe as the comment, so that a picture is also a location file."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from bigfix._support._writing import replacing

from .._model._recipe import Recipe
from .._support._types import DeepPixels
from . import _png, _toml

SUFFIXES = ".png", ".jpg", ".jpeg"
JPEG_COMMENT_BYTES = 65_533  # in one segment


def _jpeg(file: BinaryIO, width: int, height: int, comment: bytes, bands: Iterable[DeepPixels]) -> None:
    from PIL import Image

    image, top = Image.new("RGB", (width, height)), 0
    for band in bands:
        image.paste(Image.fromarray(band), (0, top))
        top += len(band)
    parts = [comment[at : at + JPEG_COMMENT_BYTES] for at in range(0, len(comment), JPEG_COMMENT_BYTES)]
    segments = b"".join(b"\xff\xfe" + (len(part) + 2).to_bytes(2) + part for part in parts)
    image.save(file, "JPEG", quality=92, subsampling=0, extra=segments)


def write(path: Path, recipe: Recipe, bands: Iterable[DeepPixels], deep: bool = False) -> None:
    """Writes an image atomically, from bands of rows. `deep` says that they have 16 bits a channel."""
    writer = partial(_png.write, bits=8 << deep) if path.suffix.lower() == ".png" else _jpeg
    with replacing(path) as file:
        writer(file, recipe.view.width, recipe.view.height, _toml.own_text(recipe).encode(), bands)
