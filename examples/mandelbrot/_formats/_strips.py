"""Stores the strips of a film's exponential map in a work folder.

A strip is a JPEG, or an archive that also has its counts, so that it can be coloured again without iterating.
"""

import io
import math
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from .._model._counts import Counts
from .._support._types import Bytes, DeepPixels


class Strip(NamedTuple):
    """Holds one octave of the map."""

    pixels: DeepPixels
    style_key: str  # identifies the style in which the pixels were coloured
    bands: list[Counts]  # its counts, or an empty list if they are not kept


def jpeg(pixels: DeepPixels) -> bytes:
    """Encodes pixels as a JPEG, which is small, and loses far less than the film's own encoding will."""
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=94, subsampling=0)
    return file.getvalue()


def _compressed(band: Counts) -> bytes:
    """Compresses counts to what colouring needs, in six planes of bytes.

    Three have the smooth count above the lowest, as the top of a float. Two have the logarithm of the
    distance, and one its direction.
    """
    escaped = band.iterations >= 0
    least = (
        int(band.iterations[escaped].min()) + math.floor(min(band.smooth.min(), 0)) if escaped.any() else 0
    )
    level = np.where(escaped, (band.iterations - least).astype(np.float32) + band.smooth, -1).astype("<f4")
    size = (512 * (np.log2(np.clip(abs(band.distance), 2.0**-63, 2.0**63)) + 64)).astype("<u2")
    turn = np.round(np.angle(band.distance) * (128 / np.pi)).astype(np.int16).astype(np.uint8)
    planes = np.vstack(
        [level.reshape(-1, 1).view("u1").T[1:], size.reshape(-1, 1).view("u1").T, turn.ravel()]
    )
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    return least.to_bytes(8, "little", signed=True) + deflate.compress(planes.tobytes()) + deflate.flush()


def _decompressed(data: bytes, width: int) -> Counts:
    planes = np.frombuffer(zlib.decompress(data[8:]), np.uint8).reshape(6, -1, width).astype(np.uint32)
    level = (128 | planes[0] << 8 | planes[1] << 16 | planes[2] << 24).view(np.float32)
    size, turn = (planes[3] | planes[4] << 8).astype(np.float32), planes[5].astype(np.float32)
    distance = np.exp2(size / 512 - 64) * np.exp(turn * np.complex64(1j * np.pi / 128))
    iterations = np.where(
        level < 0, -1, level.astype(np.int64) + int.from_bytes(data[:8], "little", signed=True)
    )
    return Counts(iterations, distance.astype(np.complex64), level % 1, level < 0)


def pack(strip: Strip) -> bytes:
    if not strip.bands:
        return jpeg(strip.pixels)
    members = strip.style_key.encode(), jpeg(strip.pixels), *map(_compressed, strip.bands)
    np.savez(file := io.BytesIO(), *(np.frombuffer(member, np.uint8) for member in members))
    return file.getvalue()


def _members(piece: Bytes) -> Iterator[bytes]:
    with np.load(io.BytesIO(piece)) as archive:
        yield from (archive[name].tobytes() for name in archive.files)


def picture(piece: Bytes, style_key: str) -> Bytes | None:
    """Returns a stored strip's JPEG, or None if that has another style than `style_key`."""
    if piece[:2] != b"PK":
        return piece
    members = _members(piece)
    return next(members) if next(members) == style_key.encode() else None


def bands(piece: Bytes, width: int) -> list[Counts]:
    """Returns the counts of a strip that was stored with them."""
    return [_decompressed(member, width) for member in list(_members(piece))[2:]]
