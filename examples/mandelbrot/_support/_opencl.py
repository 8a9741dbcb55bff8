"""This package's own kernels, on the device that bigfix has chosen."""

import bigfix as bf
from bigfix._runtime import _choice, _kernels, _options
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel


def chosen(wanted: bf.Device | int | str | None = None) -> bf.Device:
    return _options.device_for(wanted)


def runtime(wanted: str | None = None) -> Runtime:
    """By default, that of the device that bigfix would use now."""
    return _choice.runtime(chosen(wanted))


def kernels(device: Runtime, name: str, **macros: int) -> dict[str, Kernel]:
    """Those of a file in kernels/, by name."""
    return _kernels.kernels(device, f"kernels/{name}", "bigfix_mandelbrot", **macros)
