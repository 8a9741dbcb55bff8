"""Names for PyOpenCL's objects, so that a signature says which of them it takes.

An editor resolves them to PyOpenCL's classes. mypy cannot tell them apart, since pyproject.toml has it skip
PyOpenCL's partial stubs.
"""

from typing import Any, TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

Buffer: TypeAlias = cl.MemoryObjectHolder  # device memory: a plain buffer, or one from the pool
ClDevice: TypeAlias = cl.Device  # bigfix's own `Device` wraps one
ClKernel: TypeAlias = cl.Kernel  # `_kernels.Kernel` wraps one
ClProgram: TypeAlias = cl.Program  # a compiled source, not to be confused with a program of `_ir`
Context: TypeAlias = cl.Context
Event: TypeAlias = cl.Event
Queue: TypeAlias = cl.CommandQueue

Argument: TypeAlias = Buffer | int | float | np.generic | None  # of a kernel; None is a null pointer
HostArray: TypeAlias = NDArray[Any]  # of any dtype, since a copy only moves its bytes
HostMemory: TypeAlias = HostArray | bytes | bytearray
