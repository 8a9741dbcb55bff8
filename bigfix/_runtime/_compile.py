"""The two calls to a driver's compiler: from source to a program, and from a binary to a program."""

from typing import Any

import pyopencl as cl

from . import _cache
from ._hardware import Hardware


def _options(hardware: Hardware) -> list[str]:
    """PoCL names a program's folder after the source and the options, so the options name the processor."""
    return ["-w", f"-DDEVICE_{_cache.key(hardware.identity)[:16]}"]


def from_source(context: Any, hardware: Hardware, source: str) -> Any:
    try:
        return cl.Program(context, source).build(_options(hardware), cache_dir=False)
    except cl.Error as error:
        lines = str(error).splitlines()
        raise RuntimeError(next((line for line in lines if "error" in line), lines[0]).strip()) from error


def from_binary(context: Any, hardware: Hardware, binary: bytes) -> Any:
    if hardware.pocl and hardware.cpu:
        _cache.require_room(_cache.pocl_folder(), len(binary))  # it unpacks the binary there
        # Beside the machine code, the binary holds a file of LLVM's code. If PoCL found that, it would
        # compile it once more for each size of work-group, at the launch, where nothing could interrupt it.
        binary = binary.replace(b"/program.bc", b"/program.no", 1)
    return cl.Program(context, [hardware.opencl], [binary]).build(_options(hardware))
