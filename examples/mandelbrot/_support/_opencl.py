"""Builds the renderer's own kernels on the device that bigfix has chosen.

It uses bigfix's runtime directly, since importing all of bigfix takes longer than a quick render.
"""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bigfix._runtime import _checks, _choice, _kernels, _options
from bigfix._runtime._choice import Device, DeviceLike
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel as Kernel
from bigfix._runtime._opencl import Buffer as Buffer

Arguments: TypeAlias = tuple[Buffer | int | float | NDArray[np.float32] | None, ...]  # of a kernel


def chosen(wanted: DeviceLike | None = None) -> Device:
    return _options.device_for(wanted)


def using(wanted: str | None) -> AbstractContextManager[None]:
    """Selects a device for a `with` block, as `bigfix.options(device=wanted)` does."""
    return _options.changed() if wanted is None else _options.changed(device=chosen(wanted))


def host_is_forced() -> bool:
    """Tells whether `bigfix.options(engine="host")` is in force."""
    return _options.current().engine == "host"


def on_host() -> bool:
    """Tells whether NumPy must do the kernels' work. If that is for lack of a driver, bigfix warns once."""
    return host_is_forced() or not _choice.has_driver(chosen())


def expected_errors() -> tuple[type[Exception], ...]:
    """Returns the errors that are reported in a line. PyOpenCL's is among them once it has been imported."""
    of_opencl = getattr(sys.modules.get("pyopencl"), "Error", RuntimeError)
    return MemoryError, OSError, RuntimeError, ValueError, of_opencl


def runtime(wanted: str | None = None) -> Runtime:
    """Opens the device `wanted`, or by default the one that bigfix would use now."""
    return _choice.runtime(chosen(wanted))


def kernels(device: Runtime, name: str, **macros: object) -> dict[str, Kernel]:
    """Builds the file `name` of kernels/ with those macros, and returns its kernels by name."""
    return _kernels.kernels(device, f"kernels/{name}", "bigfix_mandelbrot", **macros)


def self_test(kernels: Iterable[Kernel], test: Callable[[], bool]) -> None:
    """Runs `test` on the kernels, unless this build of them has passed before.

    A build that fails is replaced by one without optimisation. If that fails too, this raises WrongResults.
    """
    _checks.try_out([kernel.verdict for kernel in kernels], test)
