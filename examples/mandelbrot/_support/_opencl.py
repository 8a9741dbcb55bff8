"""This package's own kernels, on the device that bigfix has chosen."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TypeAlias

from pyopencl.tools import PooledBuffer

from bigfix._runtime import _checks, _choice, _kernels, _options
from bigfix._runtime._choice import Device, DeviceLike
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel as Kernel

Buffer: TypeAlias = PooledBuffer  # device memory


def chosen(wanted: DeviceLike | None = None) -> Device:
    return _options.device_for(wanted)


def using(wanted: str | None) -> AbstractContextManager[None]:
    """As `bigfix.options(device=wanted)`, which would import all of bigfix."""
    return _options.changed() if wanted is None else _options.changed(device=chosen(wanted))


def runtime(wanted: str | None = None) -> Runtime:
    """By default, that of the device that bigfix would use now."""
    return _choice.runtime(chosen(wanted))


def kernels(device: Runtime, name: str, **macros: object) -> dict[str, Kernel]:
    """Those of a file in kernels/, by name."""
    return _kernels.kernels(device, f"kernels/{name}", "bigfix_mandelbrot", **macros)


def self_test(kernels: Iterable[Kernel], trial: Callable[[], bool]) -> None:
    """Runs the trial unless they have passed it before. It raises WrongResults if no build of them does."""
    _checks.try_out([kernel.verdict for kernel in kernels], trial)
