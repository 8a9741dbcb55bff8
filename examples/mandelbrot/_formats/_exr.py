"""OpenEXR files with the channels that Kalles Fraktaler, Fraktaler 3 and their tools exchange."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bigfix._support._writing import replacing

from .._model import _counts
from .._model._counts import Counts
from .._model._recipe import Recipe
from .._support._extras import optional
from . import _kfr, _toml

BIAS = 1024
MAGIC = b"\x76\x2f\x31\x01"
FRAKTALER, KALLES = "Fraktaler3", "KallesFraktaler2+"  # the attributes where those programs keep a location


def library() -> Any:
    return optional("OpenEXR", "exr", "An EXR file")


def location(file: BinaryIO) -> str:
    exr = library()
    try:
        with exr.File(file, header_only=True) as image:
            header = image.header()
            return next((str(header[name]) for name in (FRAKTALER, KALLES, "comments") if name in header), "")
    except (IndexError, RuntimeError) as error:
        raise OSError(error) from None


def write(path: Path, recipe: Recipe, tiles: Iterable[Counts]) -> None:
    exr, grid = library(), recipe.grid()
    # A count that may not fit 32 bits is split into a low and a high channel.
    words = ["N"] if grid.limit + BIAS < 2**32 - 1 else ["N0", "N1"]
    kinds = dict.fromkeys(words, "u4") | dict.fromkeys(["NF", "DEX", "DEY"], "f4")
    channels = {name: np.empty((grid.height, grid.width), kind) for name, kind in kinds.items()}
    for rows, tile in zip(_counts.bands(grid), tiles, strict=True):
        biased = np.where(tile.iterations < 0, -1, tile.iterations + BIAS)
        values: list[Any] = [biased >> 32 * place & 0xFFFFFFFF for place in range(len(words))]
        values += [tile.smooth, tile.distance.real, tile.distance.imag]
        for channel, value in zip(channels.values(), values, strict=True):
            channel[rows.start : rows.stop] = value
    header = {
        "compression": exr.ZIP_COMPRESSION,
        "type": exr.scanlineimage,
        "Iterations": grid.limit if grid.limit < 2**31 else str(grid.limit),
        "IterationsBias": BIAS,
        **dict.fromkeys([FRAKTALER, "comments"], _toml.own_text(recipe)),
        KALLES: _kfr.text(recipe, None),
    }
    with replacing(path) as file:
        exr.File(header, channels).write(file.name)
