"""One open OpenCL device: its command queue, its memory pool and its compiled programs."""

import re
import threading
import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from . import _cache, _head_start
from ._build import Builder, Loaded
from ._compile import Refused
from ._fork import refuse_after_fork
from ._hardware import Hardware
from ._opencl import Argument, Buffer, ClKernel, Event, HostArray, HostMemory, Queue, cl, cltypes, tools
from ._verdict import Verdict

# No launch is planned to take longer than this, and about twice as much work is ever queued. So every
# wait ends soon enough for Ctrl-C, and for the watchdog of a display driver.
SLICE_SECONDS = 0.1
KEPT_PROGRAMS = 512

Call = tuple[ClKernel, int, int, Sequence[Argument], float]  # the arguments of `Runtime.launch`

_SIGNATURE = re.compile(r"^kernel\s[^;{]*?\bvoid (\w+)\((.*?)\) \{", re.MULTILINE | re.DOTALL)


def parameter_types(source: str) -> dict[str, list[type[np.generic] | None]]:
    """Maps each kernel in the source to the NumPy types of its parameters, with None for a buffer."""
    types = {}
    for name, parameters in _SIGNATURE.findall(source):
        if parameters.isidentifier():  # several kernels can share a list of them, as a macro
            macro = re.findall(rf"^#define {parameters} ((?:.*\\\n)*.*)", source, re.MULTILINE)[0]
            parameters = macro.replace("\\", "")
        types[name] = [None if "*" in p else getattr(cltypes, p.split()[0]) for p in parameters.split(",")]
    return types


class Built(dict[str, ClKernel]):
    """The kernels of one source, by name.

    `digest` identifies the binary, and `seconds` is this source's share of the time that the build took.
    """

    def __init__(self, source: str, loaded: Loaded, seconds: float) -> None:
        self.digest, self.seconds = loaded.digest, seconds
        for name, types in parameter_types(source).items():
            self[name] = cl.Kernel(loaded.program, name)
            self[name].set_scalar_arg_dtypes(types)


class Runtime:
    """An open device, through which all allocations, copies, builds and launches go.

    All work shares one in-order queue, so a freed buffer can be reused at once. Threads may share a runtime.
    """

    profiling = False  # benchmarks set it to get timed events, which adds 5 us to a launch on an H100

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        made = _head_start.context_of(hardware.opencl.int_ptr) if hardware.gpu else None
        self._context = cl.Context.from_int_ptr(made, False) if made else hardware.new_context()
        properties = cl.command_queue_properties.PROFILING_ENABLE * self.profiling
        self._queue = cl.CommandQueue(self._context, properties=properties)
        # Without ALLOC_HOST_PTR, PoCL allocates a buffer at its first use, and ends the process if it cannot.
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR * hardware.cpu
        # 12 leading bits: the pool rounds a size up by less than one part in 4,000.
        self._pool = tools.MemoryPool(tools.ImmediateAllocator(self._queue, flags), leading_bits_in_bin_id=12)
        # One thread at a time uses the queue: a kernel object holds its arguments, and NVIDIA's driver
        # crashes when several threads copy through one queue at once.
        self._queue_lock = threading.Lock()
        self._builder = Builder(self._context, hardware)
        self._programs: dict[str, Built] = {}
        self._verdicts: dict[str, Verdict] = {}
        self.dropped: dict[Verdict, None] = {}  # the kernels that failed their checks, in order
        self._queued_seconds = 0.0
        self._last_flushed: Event | None = None
        self.events: list[Event] | None = None  # a list here collects the event of every launch

    # Memory

    @property
    def bytes_in_use(self) -> int:
        return int(self._pool.active_bytes)

    @property
    def bytes_taken(self) -> int:
        """The bytes allocated on the device: those in use, and those that the pool holds for reuse."""
        return int(self._pool.managed_bytes)

    def give_back_unused(self) -> None:
        """Frees the buffers that the pool holds for reuse."""
        self._pool.free_held()

    def allocate(self, size: int, what: str, *details: object) -> Buffer:
        """Returns an uninitialised buffer of `size` bytes from the pool.

        A MemoryError names its purpose as `what.format(*details)`, which is formatted only then.
        """
        refuse_after_fork()
        pool, hardware = self._pool, self.hardware
        used = pool.active_bytes
        if size > hardware.largest_buffer or size > hardware.memory - used:
            most = min(hardware.largest_buffer, hardware.memory - used)
            raise MemoryError(
                f"{what.format(*details)} needs {size:,} bytes, but {hardware.name} can give at most {most:,}"
            )
        managed = pool.managed_bytes
        try:
            with self._queue_lock:  # a new buffer is touched through the queue
                buffer = pool.allocate(size or 4)  # OpenCL has no empty buffers
        except cl.Error as error:
            limit = ", and the system gives this process no more" * hardware.cpu
            raise MemoryError(
                f"{what.format(*details)} needs {size:,} bytes, but {hardware.name} has no room for it: "
                f"bigfix uses {used:,} of its {hardware.memory:,} bytes{limit}"
            ) from error
        # If the pool holds much and still had to grow, the work has moved on to other sizes, so empty it.
        if managed - used > max(2 * size, hardware.memory // 16) and pool.managed_bytes > managed:
            pool.free_held()
        return buffer

    def upload(self, array: HostArray, what: str) -> Buffer:
        """Returns a new buffer with the array's bytes. A MemoryError names its purpose as `what`."""
        buffer = self.allocate(array.nbytes, what)
        self.write(buffer, np.ascontiguousarray(array))
        return buffer

    def download(self, buffer: Buffer, shape: int | Sequence[int] | HostArray, dtype: DTypeLike) -> HostArray:
        """Returns a new array that is filled from the start of the buffer."""
        array = np.empty(shape, dtype)
        self.read(array, buffer)
        return array

    def write(self, buffer: Buffer, data: HostMemory, offset: int = 0) -> None:
        """Copies host memory to a byte offset in the buffer, and blocks until that is done."""
        refuse_after_fork()
        with self._queue_lock:
            cl.enqueue_copy(self._queue, buffer, data, dst_offset=offset)

    def read(self, data: HostMemory, buffer: Buffer, offset: int = 0) -> None:
        """Fills host memory from a byte offset in the buffer, and blocks until that is done."""
        refuse_after_fork()
        with self._queue_lock:
            cl.enqueue_copy(self._queue, data, buffer, src_offset=offset)

    def read_rows(self, rows: HostArray, buffer: Buffer, offset: int, pitch: int) -> None:
        """Fills a 2-d array from rows of the buffer that begin `pitch` bytes apart."""
        refuse_after_fork()
        if len(rows) == 1 or pitch >= 2**31:  # NVIDIA's rectangular copies take no larger pitch
            for index, row in enumerate(rows):
                self.read(row, buffer, offset + index * pitch)
            return
        origin, region = (offset % pitch, offset // pitch), (rows.strides[0], len(rows))
        with self._queue_lock:
            cl.enqueue_copy(
                self._queue,
                rows,
                buffer,
                buffer_origin=origin,
                host_origin=(0, 0),
                region=region,
                buffer_pitches=(pitch,),
            )

    def copy(self, target: Buffer, source: Buffer, size: int) -> None:
        """Queues a copy of the first `size` bytes from one buffer to another."""
        refuse_after_fork()
        with self._queue_lock:
            cl.enqueue_copy(self._queue, target, source, byte_count=size)

    # Kernels

    def build(self, *sources: str, slow: bool = False) -> list[Built]:
        """Returns the kernels of each source, and compiles in parallel those that are not cached.

        Put the slowest source first. `slow` says that one of them may take more than a few seconds.
        """
        refuse_after_fork()
        found = {source: built for source in sources if (built := self._programs.get(source))}
        if missing := [source for source in dict.fromkeys(sources) if source not in found]:
            started = time.perf_counter()
            programs = self._built(missing, slow)
            share = (time.perf_counter() - started) / len(missing)
            if len(self._programs) >= KEPT_PROGRAMS:
                self._programs.clear()
            for source, loaded in zip(missing, programs, strict=True):
                self._programs[source] = found[source] = Built(source, loaded, share)
        return [found[source] for source in sources]

    def _built(self, sources: Sequence[str], slow: bool) -> list[Loaded]:
        try:
            return self._builder.build(sources, slow)
        except (RuntimeError, cl.Error) as error:
            kind, hardware = Refused if isinstance(error, Refused) else RuntimeError, self.hardware
            raise kind(f"{hardware.driver} cannot compile for {hardware.name} ({error})") from error

    def verdict(self, built: Built, name: str, subject: str) -> Verdict:
        """Returns the record of the checks of one kernel. `subject` describes the kernel in messages."""
        key = _cache.key("verdict", self.hardware.identity, built.digest, name)
        return self._verdicts.get(key) or self._verdicts.setdefault(key, Verdict(key, subject, built.seconds))

    def launch(
        self, kernel: ClKernel, items: int, group: int, arguments: Sequence[Argument], cost: float
    ) -> None:
        """Queues `items` work-items, rounded up to whole work-groups of `group`.

        `cost` estimates their total work in 24-bit limb products, and limits how far the host runs ahead.
        """
        refuse_after_fork()
        with self._queue_lock:
            self._record_launch(
                kernel(self._queue, (-(-items // group) * group,), (group,), *arguments), cost
            )

    def launch_rounds(self, launches: Sequence[Call], rounds: int) -> None:
        """Queues the launches in order, `rounds` times, and sets arguments only when they change."""
        refuse_after_fork()
        held: dict[int, Sequence[Argument]] = {}
        with self._queue_lock:
            for kernel, items, group, arguments, cost in list(launches) * rounds:
                if held.get(id(kernel)) is not arguments:
                    kernel.set_args(*arguments)
                    held[id(kernel)] = arguments
                size = -(-items // group) * group
                self._record_launch(cl.enqueue_nd_range_kernel(self._queue, kernel, (size,), (group,)), cost)

    def _record_launch(self, event: Event, cost: float) -> None:
        """Records a queued launch, and blocks while too much work is pending."""
        if self.events is not None:
            self.events.append(event)
        self._queued_seconds += cost / self.hardware.rate
        if self._queued_seconds < SLICE_SECONDS / 2:
            return
        earlier, self._last_flushed, self._queued_seconds = self._last_flushed, event, 0.0
        self._queue.flush()
        if earlier is not None:
            earlier.wait()

    # Waiting

    def marker(self) -> Event:
        """Returns an event that completes with all the work queued so far."""
        refuse_after_fork()
        with self._queue_lock:
            event = cl.enqueue_marker(self._queue)
            self._queue.flush()
        return event

    def side_queue(self) -> Queue:
        """Returns a new queue for copies that overlap the kernels. Order them by waiting for a `marker`."""
        return cl.CommandQueue(self._context)

    def finish(self) -> None:
        refuse_after_fork()
        with self._queue_lock:
            self._queue.finish()
