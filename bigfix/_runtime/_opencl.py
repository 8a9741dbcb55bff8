"""PyOpenCL, which is imported when it is first used, and names for its objects.

A program that stays on the host never loads it, and so also runs where OpenCL's loader is missing.

The names let a signature say which object it takes. An editor resolves them to PyOpenCL's classes. mypy
cannot tell them apart, since pyproject.toml has it skip PyOpenCL's partial stubs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray


class _OnFirstUse:
    """Stands for a module. `importlib.util.LazyLoader` is not safe for threads before Python 3.12."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> object:
        return getattr(import_module(self._name), name)


if TYPE_CHECKING:
    import pyopencl as cl
    from pyopencl import cltypes, tools

    Buffer: TypeAlias = cl.MemoryObjectHolder  # device memory: a plain buffer, or one from the pool
    ClDevice: TypeAlias = cl.Device  # bigfix's own `Device` wraps one
    ClKernel: TypeAlias = cl.Kernel  # `_kernels.Kernel` wraps one
    ClProgram: TypeAlias = cl.Program  # a compiled source, not to be confused with a program of `_ir`
    Context: TypeAlias = cl.Context
    Event: TypeAlias = cl.Event
    Queue: TypeAlias = cl.CommandQueue
else:
    cl, cltypes, tools = map(_OnFirstUse, ("pyopencl", "pyopencl.cltypes", "pyopencl.tools"))
    Buffer = ClDevice = ClKernel = ClProgram = Context = Event = Queue = Any

Argument: TypeAlias = Buffer | int | float | np.generic | None  # of a kernel; None is a null pointer
HostArray: TypeAlias = NDArray[Any]  # of any dtype, since a copy only moves its bytes
HostMemory: TypeAlias = HostArray | bytes | bytearray

__all__ = [
    "Argument",
    "Buffer",
    "ClDevice",
    "ClKernel",
    "ClProgram",
    "Context",
    "Event",
    "HostArray",
    "HostMemory",
    "Queue",
    "cl",
    "cltypes",
    "tools",
]
