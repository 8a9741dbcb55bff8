"""A film's strips in a work folder: a JPEG, or an archive that also has counts to colour again."""

import io
import math
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._model._counts import Counts


class Strip(NamedTuple):
    pixels: NDArray[np.uint8]
    style_key: str  # says which colours those are
    bands: list[Counts]  # or none


def jpeg(pixels: NDArray[np.uint8]) -> bytes:
    """It has a fraction of the size, and loses far less than the film's own encoding will."""
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=94, subsampling=0)
    return file.getvalue()


def _compressed(band: Counts) -> bytes:
    """Only what a colour needs, in six planes of bytes.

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


def _members(piece: bytes | memoryview) -> Iterator[Any]:
    with np.load(io.BytesIO(piece)) as archive:
        yield from (archive[name].tobytes() for name in archive.files)


def picture(piece: bytes | memoryview, style_key: str) -> bytes | memoryview | None:
    """Its JPEG, unless that has other colours."""
    if piece[:2] != b"PK":
        return piece
    members = _members(piece)
    return next(members) if next(members) == style_key.encode() else None


def bands(piece: bytes | memoryview, width: int) -> list[Counts]:
    return [_decompressed(member, width) for member in list(_members(piece))[2:]]
