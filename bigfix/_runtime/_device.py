"""One OpenCL device: its queue, its memory pool and its compiled kernels."""

import os
import threading
import warnings
from functools import lru_cache
from typing import Any

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool

# No launch is planned to take longer than this, and about twice as much work is ever queued. So every
# wait ends soon enough for Ctrl-C, and for the watchdog of a display driver.
SLICE_SECONDS = 0.1

_forked = False


def refuse_after_fork() -> None:
    if _forked:
        raise RuntimeError(
            "bigfix cannot be used after fork(), because OpenCL would hang. "
            "Start processes with multiprocessing.get_context('spawn')."
        )


def _note_fork() -> None:
    global _forked
    _forked = True


def note_opencl_started() -> None:
    """From here on, a forked child would inherit drivers without their threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_note_fork)


class Hardware:
    """What a device is, and its limits."""

    def __init__(self, opencl: Any) -> None:
        self.opencl = opencl
        self.name: str = opencl.name.strip()
        self.driver = f"{opencl.platform.name} {opencl.driver_version}"
        self.gpu = bool(opencl.type & cl.device_type.GPU) and not opencl.type & cl.device_type.CPU
        self.ptx = self.gpu and opencl.platform.name == "NVIDIA CUDA"
        self.tensor_cores: bool = self.ptx and opencl.compute_capability_major_nv >= 8
        self.units: int = opencl.max_compute_units
        self.memory: int = opencl.global_mem_size
        self.largest_buffer: int = opencl.max_mem_alloc_size
        self.local_memory: int = opencl.local_mem_size
        self.largest_group: int = opencl.max_work_group_size
        self.argument_bytes: int = opencl.max_parameter_size
        # On Zen 4, PoCL 3.0 compiles for AVX2 but links a library for AVX-512, which garbles 512-bit vectors.
        most = 1 if self.gpu else 4 if self.driver.startswith("Portable Computing Language 3.0") else 8
        self.lanes = max(n for n in (1, 2, 4, 8) if n <= min(most, max(1, opencl.native_vector_width_long)))
        # A cautious guess at limb products a second, from which launches are sized.
        per_clock = 16 if self.ptx else 4 if self.gpu else max(1, self.lanes // 2)
        self.rate: float = per_clock * self.units * max(opencl.max_clock_frequency, 500) * 1e6


class Runtime:
    """An open device. All work goes through one in-order queue, so a freed buffer can be reused at once."""

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self._context = cl.Context([hardware.opencl])
        self._queue = cl.CommandQueue(self._context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        # 12 leading bits: the pool rounds a size up by less than one part in 4,000.
        self._pool = MemoryPool(ImmediateAllocator(self._queue), leading_bits_in_bin_id=12)
        self._queueing, self._building = threading.Lock(), threading.Lock()
        self._build = lru_cache(maxsize=512)(self._compile)
        self._queued_seconds = 0.0
        self._milestone: Any = None
        self.events: list[Any] | None = None  # a list here collects the event of every launch

    def _turn(self) -> threading.Lock:
        """Threads take turns at the queue: a kernel object holds its arguments, and NVIDIA's driver crashes
        when several threads copy through one queue at once.
        """
        refuse_after_fork()
        return self._queueing

    @property
    def bytes_in_use(self) -> int:
        return int(self._pool.active_bytes)

    def allocate(self, size: int, what: str) -> Any:
        refuse_after_fork()
        pool, hardware = self._pool, self.hardware
        room = min(hardware.largest_buffer, hardware.memory - pool.active_bytes)
        if size > room:
            raise MemoryError(f"{what} needs {size:,} bytes, but {hardware.name} can give at most {room:,}")
        if pool.managed_bytes - pool.active_bytes > max(hardware.memory // 16, 2 * size):
            pool.free_held()
        try:
            with self._turn():  # a new buffer is touched through the queue
                return pool.allocate(max(size, 4))  # OpenCL has no empty buffers
        except cl.Error as error:
            raise MemoryError(
                f"{what} needs {size:,} bytes, but {hardware.name} has no room for it: "
                f"bigfix uses {pool.active_bytes:,} of its {hardware.memory:,} bytes"
            ) from error

    def kernel(self, source: str, name: str, argument_types: tuple[Any, ...]) -> Any:
        """A compiled kernel. Types are NumPy's, with None for a buffer. Drivers cache binaries on disk."""
        refuse_after_fork()
        with self._building:
            return self._build(source, name, argument_types)

    def _compile(self, source: str, name: str, argument_types: tuple[Any, ...]) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            kernel = cl.Kernel(cl.Program(self._context, source).build(["-w"]), name)
        kernel.set_scalar_arg_dtypes(argument_types)
        return kernel

    def launch(self, kernel: Any, items: int, group: int, arguments: list[Any], cost: float) -> None:
        """Queues at least `items` work-items, which do work worth `cost` limb products in all."""
        with self._turn():
            event = kernel(self._queue, (-(-items // group) * group,), (group,), *arguments)
            if self.events is not None:
                self.events.append(event)
            self._queued_seconds += cost / self.hardware.rate
            if self._queued_seconds < SLICE_SECONDS / 2:
                return
            earlier, self._milestone, self._queued_seconds = self._milestone, event, 0.0
            self._queue.flush()
            if earlier is not None:
                earlier.wait()

    def write(self, buffer: Any, data: Any, offset: int = 0) -> None:
        with self._turn():
            cl.enqueue_copy(self._queue, buffer, data, dst_offset=offset)

    def read(self, data: Any, buffer: Any, offset: int = 0) -> None:
        with self._turn():
            cl.enqueue_copy(self._queue, data, buffer, src_offset=offset)

    def copy(self, target: Any, source: Any, size: int) -> None:
        with self._turn():
            cl.enqueue_copy(self._queue, target, source, byte_count=size)

    def marker(self) -> Any:
        """An event for the end of all the work queued so far."""
        with self._turn():
            event = cl.enqueue_marker(self._queue)
            self._queue.flush()
        return event

    def side_queue(self) -> Any:
        """A queue for copies that overlap the work. Its user has to wait for a `marker` where needed."""
        return cl.CommandQueue(self._context)

    def finish(self) -> None:
        with self._turn():
            self._queue.finish()
