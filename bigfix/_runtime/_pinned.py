"""Copies between pageable host memory and a device through pinned staging buffers, while kernels run."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ._device import Runtime
from ._opencl import Buffer, Event, HostArray, cl

CHANNEL_BYTES = 8 << 20

# Drivers spin while they wait, and the bus takes one copy at a time in each direction. So a lock lets one
# thread at a time wait, read or write, which leaves the cores to the threads that fill staging buffers.
_locks: dict[tuple[Runtime, str], threading.Lock] = {}


def _lock(device: Runtime, purpose: str) -> threading.Lock:
    return _locks.setdefault((device, purpose), threading.Lock())


class Channel:
    """A command queue and a pinned staging buffer for one thread. Its copies block until they are done."""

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

    def _chunks(self, rows: HostArray, dtype: str) -> Iterator[tuple[HostArray, HostArray, int]]:
        """Yields chunks of the rows, each with a `dtype` view of the staging buffer and its byte offset."""
        row_bytes = rows.shape[1] * np.dtype(dtype).itemsize
        step = CHANNEL_BYTES // row_bytes
        for first in range(0, len(rows), step):
            chunk = rows[first : first + step]
            pinned = self._memory[: len(chunk) * row_bytes].view(dtype).reshape(chunk.shape)
            yield chunk, pinned, first * row_bytes

    def write(self, buffer: Buffer, rows: HostArray, dtype: str) -> None:
        """Converts the rows of a 2-d array to `dtype`, and copies them to the start of the buffer."""
        for chunk, pinned, offset in self._chunks(rows, dtype):
            pinned[...] = chunk
            with _lock(self._device, "write"):
                cl.enqueue_copy(self._queue, buffer, pinned, dst_offset=offset, is_blocking=False).wait()

    def read(self, rows: HostArray, buffer: Buffer, dtype: str, start: int = 0) -> None:
        """Fills the rows of a 2-d array from values of `dtype`, which begin at byte `start` of the buffer."""
        for chunk, pinned, offset in self._chunks(rows, dtype):
            with _lock(self._device, "read"):
                cl.enqueue_copy(
                    self._queue, pinned, buffer, src_offset=start + offset, is_blocking=False
                ).wait()
            chunk[...] = pinned


_idle: dict[Runtime, list[Channel]] = defaultdict(list)  # pinning memory is slow, so channels are kept


@contextmanager
def channel(device: Runtime, ready: Event) -> Iterator[Channel]:
    """Waits for the event `ready` of the device's main queue, and then lends a channel."""
    if ready.command_execution_status != cl.command_execution_status.COMPLETE:
        with _lock(device, "wait"):
            ready.wait()
    try:
        taken = _idle[device].pop()
    except IndexError:
        taken = Channel(device)
    try:
        yield taken
    finally:
        _idle[device].append(taken)
