"""Runs this package's own kernels on a device that bigfix has chosen."""

import threading
import warnings
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

import bigfix as bf


def chosen(wanted: bf.Device | int | str | None = None) -> bf.Device:
    return bf.from_words(np.empty((0, 3), np.uint32), device=wanted).device


class Queue:
    """An in-order queue, and the programs built for it."""

    def __init__(self, device: bf.Device) -> None:
        self.device, self.gpu = device, device.kind == "gpu"
        self.doubles = "cl_khr_fp64" in device.opencl.extensions.split()
        self._context = cl.Context([device.opencl])
        self._queue = cl.CommandQueue(self._context)
        self._group = min(64 if self.gpu else 16, device.opencl.max_work_group_size)
        # A kernel object holds its arguments, and NVIDIA's driver crashes if threads copy at once.
        self._lock = threading.Lock()
        self._programs: dict[tuple[Any, ...], dict[str, Any]] = {}

    def program(self, *names: str, **macros: int) -> dict[str, Any]:
        """The kernels of those files in kernels/, by name."""
        key = names, *macros.items()
        with self._lock, warnings.catch_warnings():
            if key not in self._programs:
                warnings.simplefilter("ignore", cl.CompilerWarning)
                parts = [f"#define {name} {int(value)}" for name, value in macros.items()]
                parts += [
                    (files("bigfix_mandelbrot") / "kernels" / name).read_text("utf-8") for name in names
                ]
                built = cl.Program(self._context, "\n".join(parts)).build(["-w"])
                self._programs[key] = {kernel.function_name: kernel for kernel in built.all_kernels()}
            return self._programs[key]

    def empty(self, size: int) -> Any:
        if size > (most := self.device.opencl.max_mem_alloc_size):
            raise MemoryError(f"this needs {size:,} bytes, but {self.device.name} can give at most {most:,}")
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, max(size, 4))

    def upload(self, array: NDArray[Any]) -> Any:
        buffer = self.empty(array.nbytes)
        self.write(buffer, array)
        return buffer

    def write(self, buffer: Any, array: NDArray[Any], offset: int = 0) -> None:
        with self._lock:
            cl.enqueue_copy(self._queue, buffer, np.ascontiguousarray(array), dst_offset=offset)

    def read(self, buffer: Any, shape: Any, dtype: Any) -> NDArray[Any]:
        array = np.empty(shape, dtype)
        with self._lock:
            cl.enqueue_copy(self._queue, array, buffer)
        return array

    def run(self, kernel: Any, items: int, *arguments: Any) -> None:
        """Queues at least `items` work-items, and passes that number first. A Python int is an `int`."""
        typed = [np.int32(value) if isinstance(value, int) else value for value in (items, *arguments)]
        with self._lock:
            kernel(self._queue, (-(-items // self._group) * self._group,), (self._group,), *typed)


queue_for = cache(Queue)


def queue() -> Queue:
    """For the device that bigfix would use now."""
    return queue_for(chosen())
