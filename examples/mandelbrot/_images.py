"""PNG and JPEG files that carry their recipe."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from . import _toml
from ._files import replacing
from ._recipe import Recipe

SUFFIXES = ".png", ".jpg", ".jpeg"
JPEG_COMMENT_BYTES = 65_533  # in one segment
RUN_LENGTH = 3  # zlib's Z_RLE: on filtered rows as small as its default search, and several times as fast


def write(path: Path, recipe: Recipe, bands: Iterable[NDArray[np.uint8]]) -> None:
    image, top = Image.new("RGB", (recipe.view.width, recipe.view.height)), 0
    for band in bands:
        image.paste(Image.fromarray(band), (0, top))
        top += len(band)
    text = _toml.own_text(recipe).encode()
    with replacing(path) as file:
        if path.suffix.lower() == ".png":
            chunks = PngImagePlugin.PngInfo()
            chunks.add_text("Comment", text.decode())
            image.save(file, "PNG", pnginfo=chunks, compress_type=RUN_LENGTH)
        else:
            parts = [text[at : at + JPEG_COMMENT_BYTES] for at in range(0, len(text), JPEG_COMMENT_BYTES)]
            comments = b"".join(b"\xff\xfe" + (len(part) + 2).to_bytes(2) + part for part in parts)
            image.save(file, "JPEG", quality=92, subsampling=0, extra=comments)
