"""Writes and reads OpenEXR files with the channels that Kalles Fraktaler and Fraktaler 3 exchange."""

from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from bigfix._support._writing import replacing

from .._model import _counts
from .._model._counts import Counts
from .._model._recipe import Recipe
from .._support._extras import optional
from . import _toml

BIAS = 1024  # is added to each count, as the header's IterationsBias says
INTERIOR = "bigfix.interior"  # a channel of our own
MAGIC = b"\x76\x2f\x31\x01"
FRAKTALER, KALLES = "Fraktaler3", "KallesFraktaler2+"  # the attributes where those programs keep a location


def library() -> ModuleType:
    return optional("OpenEXR", "exr", "An EXR file")


def location(file: BinaryIO) -> str:
    """Returns the text of the location in an EXR's header, or "" if it has none."""
    exr = library()
    try:
        with exr.File(file, header_only=True) as image:
            header = image.header()
            return next((str(header[name]) for name in (FRAKTALER, KALLES, "comments") if name in header), "")
    except (IndexError, RuntimeError) as error:
        raise OSError(error) from None


def write(path: Path, recipe: Recipe, tiles: Iterable[Counts], kfr_text: str) -> None:
    exr, grid = library(), recipe.grid()
    # A count that may not fit 32 bits is split into a low and a high channel.
    words = ["N"] if grid.limit + BIAS < 2**32 - 1 else ["N0", "N1"]
    kinds = dict.fromkeys(words, "u4") | dict.fromkeys(["NF", "DEX", "DEY"], "f4") | {INTERIOR: "u4"}
    channels = {name: np.empty((grid.height, grid.width), kind) for name, kind in kinds.items()}
    for rows, tile in zip(_counts.bands(grid), tiles, strict=True):
        borrowed = np.floor(tile.smooth)  # since a fraction can be negative
        biased = np.where(tile.iterations < 0, -1, tile.iterations + borrowed.astype(int) + BIAS)
        values: list[ArrayLike] = [biased >> 32 * place & 0xFFFFFFFF for place in range(len(words))]
        values += [tile.smooth - borrowed, tile.distance.real, tile.distance.imag, tile.interior]
        for channel, value in zip(channels.values(), values, strict=True):
            channel[rows.start : rows.stop] = value
    header = {
        "compression": exr.ZIP_COMPRESSION,
        "type": exr.scanlineimage,
        "Iterations": grid.limit if grid.limit < 2**31 else str(grid.limit),
        "IterationsBias": BIAS,
        **dict.fromkeys([FRAKTALER, "comments"], _toml.own_text(recipe)),
        **({KALLES: kfr_text.encode("ascii", "replace").decode()} if kfr_text else {}),
    }
    with replacing(path) as file:
        exr.File(header, channels).write(file.name)


def tiles(path: Path, recipe: Recipe) -> list[Counts]:
    """Reads the counts back from a file that `write` has made."""
    grid = recipe.grid()
    try:
        with library().File(str(path), separate_channels=True) as image:
            planes = {name: channel.pixels for name, channel in image.channels().items()}
            if "\n[bigfix]\n" not in image.header().get(FRAKTALER, ""):
                raise ValueError(
                    "another program has written it; `bigfix-mandelbrot render` draws its location"
                )
        if any(plane.shape != (grid.height, grid.width) for plane in planes.values()):
            raise ValueError("it has been resized")
        low = planes["N" if "N" in planes else "N0"].astype(np.int64)
        biased = (
            np.where(low == 2**32 - 1, -1, low)
            if "N" in planes
            else planes["N1"].astype(np.int64) << 32 | low
        )
        whole = Counts(
            np.where(biased < 0, -1, np.maximum(biased - BIAS, 0)),
            (planes["DEX"] + 1j * planes["DEY"]).astype(np.complex64),
            planes["NF"].astype(np.float32),
            planes.get(INTERIOR, 0 * low) != 0,
        )
    except (IndexError, KeyError, RuntimeError, ValueError) as error:
        cause = f"it lacks the channel {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} cannot be read as the counts of a render: {cause}") from None
    return [whole.part(slice(rows.start, rows.stop)) for rows in _counts.bands(grid)]
