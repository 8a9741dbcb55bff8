"""Reads a location from any kind of file that holds one, and writes it as a .kfr or a .f3.toml.

A recipe keeps the text of the file that it came from, its origin, so that settings which bigfix does not use
survive being written again.
"""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from bigfix._support._writing import replacing

from .._model._recipe import Recipe
from .._model._view import MAX_PIXELS
from . import _exr, _kalles_formulas, _kfr, _other_programs, _toml

MAX_TEXT_BYTES = 4 * 2**20
MAX_IMAGE_BYTES = 2 * 2**30
SUFFIXES = ".kfr", ".f3.toml"
IMAGINA = b"\xffIMP"  # how its binary files begin
NO_COMMENT = "it holds no location: only a picture that comes straight from a renderer has one"
NOT_IMAGINA = "it is a file of Imagina, which bigfix does not read; save the location there as a .kfr"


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
    """Returns a file's location text, and whether it came out of an image.

    Bytes that are not UTF-8 are kept, as surrogates.
    """
    with path.open("rb") as file:
        start = file.peek(4)[:4]
        comment = next((reader for magic, reader in IMAGES.items() if start.startswith(magic)), None)
        if start == b"PK\3\4":
            raise ValueError("it is an archive. To draw the .npz of a render, use `bigfix-mandelbrot colour`")
        if start == IMAGINA or path.suffix.lower() in (".im", ".imt"):
            raise ValueError(NOT_IMAGINA)
        if comment is None:
            data = file.read(MAX_TEXT_BYTES + 1)
            if b"\0" in data:
                raise ValueError(
                    "it holds no location: it is not UTF-8 text (UTF-16, perhaps) or a PNG, JPEG or EXR image"
                )
            text, size = data.decode("utf-8-sig", errors="surrogateescape"), len(data)
        elif path.stat().st_size > MAX_IMAGE_BYTES:
            raise ValueError(f"it is larger than {MAX_IMAGE_BYTES:,} bytes, the limit for an image")
        else:
            try:
                text = comment(file)
            except (OSError, SyntaxError) as error:
                raise ValueError(f"it is a damaged image: {error}") from None
            if not (size := len(text)):
                raise ValueError(NO_COMMENT)
    if size > MAX_TEXT_BYTES:
        raise ValueError(f"it is larger than {MAX_TEXT_BYTES:,} bytes, the limit for a location")
    return text, comment is not None


def _is_kfr(text: str) -> bool:
    """Tells a .kfr from TOML by its first setting, since a later line may be inside a TOML string."""
    first = re.search(r"""^(?:[ \t]*\w+[ \t]*(:)|[-\w."' \t]+=|[ \t]*\[)""", text.replace("\r", "\n"), re.M)
    return bool(first and first[1])


def _parsed(text: str, suffix: str) -> tuple[Recipe, list[str]]:
    if suffix == ".par" or (suffix != ".kfr" and _other_programs.is_fractint(text)):
        return _other_programs.fractint(text)
    if suffix == ".kfr" or _is_kfr(text):
        if re.search(r"^\s*Size *:", text, re.M) and not re.search(r"^\s*Zoom *:", text, re.M):
            raise ValueError(NOT_IMAGINA)
        return _kfr.parse(text)
    is_ini = suffix == ".ini" or (
        suffix != ".toml" and re.search(r"^\s*(location\.)?real *= *[-+.\d]", text, re.M)
    )
    return _other_programs.deepdrill(text) if is_ini and "location" in text else _toml.parse(text)


def read(path: Path) -> tuple[Recipe, list[str]]:
    """Returns a file's recipe, and its settings that would change the picture but are not applied."""
    try:
        text, in_image = _text(path)
        if in_image and not re.search(r"\b(re|im|real|imag|zoom) *[:=]", text, re.I):
            raise ValueError(NO_COMMENT)
        recipe, unapplied = _parsed(text, "" if in_image else path.suffix.lower())
        if in_image and "\n[bigfix]\n" in text and _is_deep_png(path):
            recipe = replace(recipe, bit_depth=16)  # which version 2 does not store
        return recipe, unapplied
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def is_ours(path: Path) -> bool:
    """Tells whether the file is an image that bigfix has written."""
    with suppress(OSError, ValueError):
        text, in_image = _text(path)
        return in_image and "\n[bigfix]\n" in text
    return False


def _is_deep_png(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(25)
    return start.startswith(b"\x89PNG") and start[24] == 16


def replaced(path: Path) -> Recipe:
    """Returns the recipe in a file that is about to be overwritten, or the default if it holds none."""
    with suppress(OSError, ValueError):
        return read(path)[0]
    return Recipe()


def _origins(recipe: Recipe, as_kfr: bool) -> tuple[Recipe | None, str]:
    """Returns the recipe's origin in the syntax to be written, parsed, and the text of that in the other."""
    texts = {_is_kfr(text): text for text in (recipe.other_origin, recipe.origin) if text}
    with suppress(KeyError, ValueError):
        return (_kfr if as_kfr else _toml).parse(texts[as_kfr])[0], texts.get(not as_kfr, "")
    return None, texts.get(not as_kfr, "")


def kfr_text(recipe: Recipe) -> str:
    """Returns the recipe as a .kfr, or "" if that cannot hold its formula."""
    return _kfr.text(recipe, _origins(recipe, as_kfr=True)[0]) if _kalles_formulas.values(recipe.view) else ""


def write(path: Path, recipe: Recipe) -> None:
    """Writes a location, with the other settings of the recipe's origin, or else those of the old file."""
    as_kfr = path.suffix.lower() == ".kfr"
    origin, other = _origins(recipe, as_kfr)
    origin = origin or _origins(replaced(path), as_kfr)[0]
    style = recipe.style if recipe.style.lock_scale else replace(recipe.style, scale="")
    text = (_kfr if as_kfr else _toml).text(replace(recipe, style=style), origin, other)
    with replacing(path) as file:
        file.write(text.encode(errors="surrogateescape"))
