"""Copies between ordinary host memory and a device, through pinned memory and beside the device's work."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ._device import Runtime

CHANNEL_BYTES = 8 << 20

# Drivers spin while they wait, and the bus takes one copy at a time in each direction. So threads take
# turns at both, and leave the cores to those that copy host memory.
_turns: dict[tuple[Runtime, str], threading.Lock] = {}


def _turn(device: Runtime, purpose: str) -> threading.Lock:
    return _turns.setdefault((device, purpose), threading.Lock())


class Channel:
    """A queue and a pinned buffer for one thread. Its copies return when they are complete."""

    def __init__(self, device: Runtime) -> None:
        self._device, self._queue = device, device.side_queue()
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        access = cl.map_flags.READ | cl.map_flags.WRITE
        try:
            self._buffer = cl.Buffer(self._queue.context, flags, CHANNEL_BYTES)
            self._memory, _ = cl.enqueue_map_buffer(
                self._queue, self._buffer, access, 0, CHANNEL_BYTES, np.uint8
            )
        except cl.MemoryError as error:
            raise MemoryError(f"a stream needs {CHANNEL_BYTES:,} more bytes of pinned memory") from error

    def _chunks(self, rows: NDArray[Any], dtype: str) -> Iterator[tuple[NDArray[Any], NDArray[Any], int]]:
        """Some of the rows, pinned room for them as `dtype`, and their offset in bytes on the device."""
        row_bytes = rows.shape[1] * np.dtype(dtype).itemsize
        step = CHANNEL_BYTES // row_bytes
        for first in range(0, len(rows), step):
            chunk = rows[first : first + step]
            pinned = self._memory[: len(chunk) * row_bytes].view(dtype).reshape(chunk.shape)
            yield chunk, pinned, first * row_bytes

    def write(self, buffer: Any, rows: NDArray[Any], dtype: str) -> None:
        for chunk, pinned, offset in self._chunks(rows, dtype):
            pinned[...] = chunk
            with _turn(self._device, "write"):
                cl.enqueue_copy(self._queue, buffer, pinned, dst_offset=offset, is_blocking=False).wait()

    def read(self, rows: NDArray[Any], buffer: Any, dtype: str, start: int = 0) -> None:
        for chunk, pinned, offset in self._chunks(rows, dtype):
            with _turn(self._device, "read"):
                cl.enqueue_copy(
                    self._queue, pinned, buffer, src_offset=start + offset, is_blocking=False
                ).wait()
            chunk[...] = pinned


_idle: dict[Runtime, list[Channel]] = defaultdict(list)  # pinning memory is slow, so channels are kept


@contextmanager
def channel(device: Runtime, ready: Any) -> Iterator[Channel]:
    """A channel, once the event `ready` of the device's own queue is complete."""
    if ready.command_execution_status != cl.command_execution_status.COMPLETE:
        with _turn(device, "wait"):
            ready.wait()
    try:
        taken = _idle[device].pop()
    except IndexError:
        taken = Channel(device)
    try:
        yield taken
    finally:
        _idle[device].append(taken)
