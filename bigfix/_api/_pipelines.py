"""Carries the pieces of a stream from host arrays to bigfix's, and their results back.

Each step returns a function, which is called when its outcome is needed.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._arrays._array import Array
from bigfix._memory import _storage, _transfer
from bigfix._memory._storage import HOST_BYTES, HOST_ELEMENTS, Shape, Storage
from bigfix._numbers._types import Precise
from bigfix._runtime import _pinned
from bigfix._runtime._choice import Device, runtime
from bigfix._runtime._opencl import Buffer, Event

PIECE_BYTES = 64 << 20  # the default size of a piece, over all inputs together
AHEAD = 6  # pieces on their way in, and as many on their way out
THREADS = 12  # one thread copies ordinary memory at a fraction of what the bus takes


def _rows(words: NDArray[Any], piece: range) -> NDArray[Any]:
    count = words.shape[-1]
    if words.ndim == 2 or words.flags.c_contiguous:
        return words.reshape(-1, count)[piece.start : piece.stop]
    return words.flat[piece.start * count : piece.stop * count].reshape(-1, count)  # a reshape would copy all


def _send(device: Device, ready: Event, rows: NDArray[Any], buffer: Buffer) -> tuple[Buffer, int]:
    """Writes rows of words to a device buffer, and returns that with the number of words in a row."""
    # The buffer comes from the pool, so work that was queued before `ready` may still be using it.
    with _pinned.channel(runtime(device), ready) as channel:
        channel.write(buffer, rows, "<u4")
    return buffer, rows.shape[1]


def _receive(
    ready: Event, result: Storage, buffer: Buffer, target: NDArray[Any], piece: range, shape: Shape
) -> None:
    """Reads a result into its rows of `target`, or raises the error of its first mark."""
    with _pinned.channel(result.runtime, ready) as channel:
        marks = np.empty((result.size, 1), np.uint8)
        channel.read(marks, result.buffer, "u1", result.form.marks_offset)
        _transfer.refuse_marked(marks, result.dtype, shape, piece.start)
        rows = target.reshape(math.prod(shape), -1)[piece.start : piece.stop]
        channel.read(rows, buffer, f"<i{4 * result.dtype.words}" if result.dtype.host_dtype else "<u4")


class InTurn:
    """Converts each piece in the calling thread, for a small stream or one that has no device."""

    def __init__(self, device: Device, shape: Shape, signed: bool) -> None:
        self.device, self.shape, self.signed = device, shape, signed

    def default_piece(self, formats: list[Precise]) -> int:
        return max(1, min(HOST_ELEMENTS, HOST_BYTES // max(4 * fmt.words for fmt in formats)))

    def send(self, words: NDArray[Any], fmt: Precise, piece: range) -> Callable[[], Array]:
        rows = _rows(words, piece).astype("<u4", copy=False)
        return lambda: Array._of(_transfer.upload(self.device, rows, fmt, self.signed))

    def receive(self, result: Storage, target: NDArray[Any], piece: range) -> Callable[[], None]:
        _transfer.refuse_marked(_transfer.read_marks(result), result.dtype, self.shape, piece.start)
        array = Array._of(result)
        rows = array.to_numpy()[:, None] if result.dtype.host_dtype else array.to_words()
        target.reshape(math.prod(self.shape), -1)[piece.start : piece.stop] = rows
        return lambda: None

    def close(self) -> None:
        pass


class Overlapping(InTurn):
    """Queues each step's work on the device, and leaves its copying to other threads."""

    def __init__(self, device: Device, shape: Shape, signed: bool) -> None:
        super().__init__(device, shape, signed)
        self.runtime = runtime(device)
        self.threads = ThreadPoolExecutor(min(THREADS, max(2, os.cpu_count() or 2)), "bigfix stream")

    def default_piece(self, formats: list[Precise]) -> int:
        hardware, size = self.runtime.hardware, sum(4 * fmt.words for fmt in formats)
        busy = max(
            PIECE_BYTES // size, hardware.units * 256 * hardware.gpu
        )  # wide numbers must fill a GPU too
        return max(1, min(busy, hardware.memory // (32 * AHEAD) // size))

    def _rows_buffer(self, words: int, piece: range) -> Buffer:
        return self.runtime.allocate(4 * words * len(piece), "a piece of a stream")

    def send(self, words: NDArray[Any], fmt: Precise, piece: range) -> Callable[[], Array]:
        buffer = self._rows_buffer(words.shape[-1], piece)
        sent = self.threads.submit(_send, self.device, self.runtime.marker(), _rows(words, piece), buffer)

        def arrived() -> Array:
            storage = _storage.empty(self.device, (len(piece),), fmt)
            if piece:
                _transfer.from_rows(storage, range(len(piece)), *sent.result(), self.signed)
            return Array._of(storage)

        return arrived

    def receive(self, result: Storage, target: NDArray[Any], piece: range) -> Callable[[], None]:
        result = _storage.clone(result)  # the function may change its result while it is being read
        buffer = self._rows_buffer(result.dtype.words, piece)
        _transfer.to_rows(buffer, result, range(len(piece)))
        ready = self.runtime.marker()
        return self.threads.submit(_receive, ready, result, buffer, target, piece, self.shape).result

    def close(self) -> None:
        self.threads.shutdown(cancel_futures=True)
