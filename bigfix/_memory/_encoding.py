"""Encodes and decodes the bytes of an array, for files and pickles. See docs/reference/file-format.md."""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._binary import BIAS, MAX_EXPONENT
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import BOOL, FILE_CODES, Dtype, ElementType, Float
from bigfix._runtime._choice import Device

from . import _storage, _transfer
from ._storage import Shape, Storage

MAGIC = b"\x89bigfix\n"
VERSION = 2  # for floats. Other arrays are written as version 1, which earlier releases read.
MAX_AXES = 63  # NumPy has 64, and the words take one

_FIXED = struct.Struct("<8s5I")  # magic, version, kind, bits, int_bits, axes
_CHECKSUM = struct.Struct("<I")


class Part(NamedTuple):
    """A decoded storage on the host: a real array, or the real or imaginary part of a complex one."""

    dtype: Dtype
    shape: Shape
    rows: NDArray[np.uint32]
    marks: NDArray[np.uint8]

    def uploaded(self, device: Device) -> Storage:
        return _storage.viewed(_transfer.upload(device, self.rows, self.dtype, marks=self.marks), self.shape)


def encode(kind: ElementType, parts: tuple[Storage, ...]) -> Iterator[bytes | memoryview]:
    """Yields the bytes of an array in pieces: the header, each part's words, the marks and a checksum."""
    shape = parts[0].shape
    header = _FIXED.pack(
        MAGIC, VERSION if kind.parts[0].floating else 1, kind.file_code, *kind.file_sizes, len(shape)
    )
    header += struct.pack(f"<{len(shape)}Q", *shape)
    yield header + _CHECKSUM.pack(zlib.crc32(header))
    checksum, marks = 0, [_transfer.read_marks(part) for part in parts]
    for part, marked in zip(parts, marks, strict=True):
        words = _transfer.download(part).astype("<u4", copy=False)
        words[marked != 0] = 0  # what a marked element holds differs from engine to engine
        checksum = zlib.crc32(words.ravel().data, checksum)
        yield words.ravel().data
    tail = b"".join(marked.tobytes() for marked in marks)
    yield tail + _CHECKSUM.pack(zlib.crc32(tail, checksum))


def _read(file: IO[bytes], size: int) -> bytes:
    """Reads `size` bytes, or fewer at the end of the file. An unbuffered file may give a few at a time."""
    data = b""
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return data


def _exactly(file: IO[bytes], size: int) -> bytes:
    if len(data := _read(file, size)) < size:
        raise ValueError("is cut off in its header")
    return data


def _header(file: IO[bytes]) -> tuple[ElementType, Shape]:
    """Parses the header. An error's message lacks its subject, since `decode` adds the file's name."""
    start = _read(file, len(MAGIC))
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
    if version < (VERSION if bits and not int_bits else 1) or kind not in FILE_CODES:
        raise ValueError(f"is corrupt: its header gives version {version} and kind {kind}")
    try:
        shape = _storage.skeleton(struct.unpack_from(f"<{axes}Q", header, _FIXED.size)).shape
        return FILE_CODES[kind].from_file_sizes(bits, int_bits), shape
    except (OverflowError, ValueError) as error:
        raise ValueError(f"is corrupt: {error}") from None


def are_floats(rows: NDArray[np.uint32], fmt: Float) -> bool:
    """Says whether each row of words is zero, or has an exponent in range and no bit below the precision."""
    rows = rows.reshape(-1, fmt.words)
    words, bits = divmod(fmt.frac_bits + 1 - fmt.bits, 32)
    headers, has_fraction = rows[:, -2:].copy().view("<i8")[:, 0], rows[:, :-2].any(axis=1)
    exponents = np.where(headers < 0, -headers - has_fraction, headers) - BIAS
    in_range = (np.abs(exponents) <= MAX_EXPONENT) | ~rows.any(axis=1)
    return bool(in_range.all() and not rows[:, :words].any() and not (rows[:, words] % (1 << bits)).any())


def _parts(file: IO[bytes], kind: ElementType, shape: Shape) -> list[Part]:
    count, body = math.prod(shape), memoryview(file.read())
    size = sum(count * (4 * dtype.words + 1) for dtype in kind.parts)
    if excess := len(body) - size - _CHECKSUM.size:
        raise ValueError(
            f"is cut off: {-excess:,} bytes are missing"
            if excess < 0
            else f"is corrupt: {excess:,} bytes follow the array"
        )
    if body[size:] != _CHECKSUM.pack(zlib.crc32(body[:size])):
        raise ValueError("is corrupt: the checksum of its data is wrong")
    parts, start = [], 0
    all_marks = np.frombuffer(body[size - count * len(kind.parts) : size], np.uint8)
    for dtype, marks in zip(kind.parts, all_marks.reshape(len(kind.parts), count), strict=True):
        rows = np.frombuffer(body, "<u4", count * dtype.words, start).reshape(count, dtype.words)
        if marks.max(initial=0) > max(Mark) or (dtype is BOOL and rows.max(initial=0) > 1):
            raise ValueError("is corrupt: it has a mark or a bool that does not exist")
        if isinstance(dtype, Float) and not are_floats(rows, dtype):
            raise ValueError("is corrupt: it has a float that does not exist")
        parts.append(Part(dtype, shape, rows, marks))
        start += rows.nbytes
    return parts


def decode(file: IO[bytes], name: str) -> tuple[ElementType, list[Part]]:
    """Reads and validates a whole file. A ValueError says what is wrong, and calls the file `name`."""
    try:
        kind, shape = _header(file)
        return kind, _parts(file, kind, shape)
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None
