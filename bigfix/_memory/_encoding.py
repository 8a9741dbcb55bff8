"""Arrays as bytes, in the form that docs/file-format.md describes. Files and pickles both hold it."""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from bigfix._numbers._format import BOOL, INT64, Dtype, Format, Mark, exact_format
from bigfix._runtime._choice import Device

from . import _storage
from ._storage import Storage

MAGIC = b"\x89bigfix\n"
VERSION = 1
REAL, COMPLEX = 0, 1
SMALL_KINDS: dict[Dtype, int] = {INT64: 2, BOOL: 3}
MAX_AXES = 63  # NumPy has 64, and the words take one

_FIXED = struct.Struct("<8s5I")  # magic, version, kind, bits, int_bits, axes
_CHECKSUM = struct.Struct("<I")


def encode(parts: tuple[Storage, ...]) -> Iterator[Any]:
    """The bytes, in pieces."""
    dtype, shape = parts[0].dtype, parts[0].shape
    kind = SMALL_KINDS.get(dtype, COMPLEX if len(parts) == 2 else REAL)
    sizes = dtype if isinstance(dtype, Format) else (0, 0)
    header = _FIXED.pack(MAGIC, VERSION, kind, *sizes, len(shape)) + struct.pack(f"<{len(shape)}Q", *shape)
    yield header + _CHECKSUM.pack(zlib.crc32(header))
    checksum, marks = 0, [_storage.read_marks(part) for part in parts]
    for part, marked in zip(parts, marks, strict=True):
        words = _storage.download(part).astype("<u4", copy=False)
        words[marked != 0] = 0  # what a marked element holds differs from engine to engine
        checksum = zlib.crc32(words.ravel().data, checksum)
        yield words.ravel().data
    tail = b"".join(marked.tobytes() for marked in marks)
    yield tail + _CHECKSUM.pack(zlib.crc32(tail, checksum))


def _exactly(file: IO[bytes], size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise ValueError("is cut off in its header")
    return data


def _header(file: IO[bytes]) -> tuple[Dtype, int, tuple[int, ...]]:
    """The type, the number of parts, and the shape."""
    start = file.read(len(MAGIC))
    if not MAGIC.startswith(start):
        raise ValueError("is not a bigfix array")
    header = start + _exactly(file, _FIXED.size - len(start))
    _, version, kind, bits, int_bits, axes = _FIXED.unpack(header)
    if version > VERSION:
        raise ValueError(
            f"has format version {version}, but this bigfix reads up to {VERSION}; upgrade bigfix"
        )
    if axes > MAX_AXES:
        raise ValueError(f"is corrupt: its header gives {axes} axes")
    header += _exactly(file, 8 * axes)
    if _exactly(file, _CHECKSUM.size) != _CHECKSUM.pack(zlib.crc32(header)):
        raise ValueError("is corrupt: the checksum of its header is wrong")
    if version < 1 or kind > max(SMALL_KINDS.values()):
        raise ValueError(f"is corrupt: its header gives version {version} and kind {kind}")
    small = next((dtype for dtype, code in SMALL_KINDS.items() if code == kind), None)
    try:
        dtype = small or exact_format(bits, int_bits)
        shape = _storage.skeleton(struct.unpack_from(f"<{axes}Q", header, _FIXED.size)).shape
    except (OverflowError, ValueError) as error:
        raise ValueError(f"is corrupt: {error}") from None
    return dtype, 2 if kind == COMPLEX else 1, shape


def _contents(file: IO[bytes]) -> tuple[Dtype, tuple[int, ...], Any, Any]:
    dtype, parts, shape = _header(file)
    count, body = parts * math.prod(shape), memoryview(file.read())
    size = count * (4 * dtype.words + 1)
    if excess := len(body) - size - _CHECKSUM.size:
        raise ValueError(
            f"is cut off: {-excess:,} bytes are missing"
            if excess < 0
            else f"is corrupt: {excess:,} bytes follow the array"
        )
    if body[size:] != _CHECKSUM.pack(zlib.crc32(body[:size])):
        raise ValueError("is corrupt: the checksum of its data is wrong")
    words, marks = (
        np.frombuffer(body[: size - count], "<u4"),
        np.frombuffer(body[size - count : size], np.uint8),
    )
    if marks.max(initial=0) > max(Mark) or (dtype is BOOL and words.max(initial=0) > 1):
        raise ValueError("is corrupt: it has a mark or a bool that does not exist")
    return (
        dtype,
        shape,
        words.reshape(parts, count // parts, dtype.words),
        marks.reshape(parts, count // parts),
    )


def decode(file: IO[bytes], device: Device, name: str) -> list[Storage]:
    """Checks all of the file before any of it goes to the device. Errors call the file `name`."""
    try:
        dtype, shape, words, marks = _contents(file)
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None
    parts = [_storage.viewed(_storage.upload(device, rows, dtype), shape) for rows in words]
    for part, marked in zip(parts, marks, strict=True):
        _storage.write_marks(part, marked)
    return parts
