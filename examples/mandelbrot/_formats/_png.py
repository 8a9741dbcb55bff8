"""Writes a PNG a band at a time, on several cores.

Pillow needs the whole image, and takes longer on one core than a GPU takes to render it.
"""

import struct
import zlib
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from .._support._threads import in_threads
from .._support._types import DeepPixels


def _chunk(file: BinaryIO, kind: bytes, data: bytes) -> None:
    file.write(struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)))


def _compressed(band: DeepPixels) -> tuple[bytes, bytes]:
    """Returns a band's filtered rows, and deflate blocks of them that end on a byte, to be concatenated."""
    rows, size = (
        band.astype(band.dtype.newbyteorder(">"), copy=False).reshape(len(band), -1).view("u1"),
        3 * band.itemsize,
    )
    filtered = np.column_stack([np.ones(len(band), np.uint8), rows])  # filter 1: less the pixel to the left
    filtered[:, 1 + size :] -= rows[:, :-size]
    deflate, plain = zlib.compressobj(wbits=-15, strategy=zlib.Z_RLE), filtered.tobytes()
    return plain, deflate.compress(plain) + deflate.flush(zlib.Z_SYNC_FLUSH)


def write(
    file: BinaryIO, width: int, height: int, comment: bytes, bands: Iterable[DeepPixels], bits: int = 8
) -> None:
    file.write(b"\x89PNG\r\n\x1a\n")
    _chunk(file, b"IHDR", struct.pack(">II5B", width, height, bits, 2, 0, 0, 0))  # RGB
    _chunk(file, b"tEXt", b"Comment\0" + comment)
    _chunk(file, b"IDAT", b"\x78\x01")  # zlib's header
    checksum = zlib.adler32(b"")
    for plain, blocks in in_threads(_compressed, bands):
        checksum = zlib.adler32(plain, checksum)
        _chunk(file, b"IDAT", blocks)
    _chunk(file, b"IDAT", zlib.compressobj(wbits=-15).flush() + struct.pack(">I", checksum))
    _chunk(file, b"IEND", b"")
