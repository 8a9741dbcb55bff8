"""The two calls to a driver's compiler: from source to a program, and from a binary to a program."""

import re
from typing import Any

import pyopencl as cl

from . import _cache
from ._hardware import Hardware

HIDDEN = "trap; //sm_90a "  # comes before the PTX that the driver's own target lacks; see cl/warpgroup/ptx.cl


def _options(hardware: Hardware, source: str) -> list[str]:
    """PoCL names a program's folder after the source and the options, so the options name the processor."""
    limits = re.findall(r"^#define MOST_REGISTERS ([1-9]\d*)$", source, re.MULTILINE) if hardware.ptx else []
    return [
        "-w",
        f"-DDEVICE_{_cache.key(hardware.identity)[:16]}",
        *(f"-cl-nv-maxrregcount={n}" for n in limits),
    ]


def _for_sm_90a(ptx: bytes) -> bytes:
    ptx, targets = re.subn(rb"\.target sm_90a?\b", b".target sm_90a", ptx)
    if not targets or HIDDEN.encode() not in ptx:
        raise RuntimeError("the driver gives no PTX for sm_90")
    return ptx.replace(HIDDEN.encode(), b"")


def from_source(context: Any, hardware: Hardware, source: str) -> Any:
    try:
        program = cl.Program(context, source).build(_options(hardware, source), cache_dir=False)
        if hardware.ptx and HIDDEN in source:
            return from_binary(context, hardware, _for_sm_90a(program.binaries[0]), source)
        return program
    except cl.Error as error:
        lines = str(error).splitlines()
        raise RuntimeError(next((line for line in lines if "error" in line), lines[0]).strip()) from error


def from_binary(context: Any, hardware: Hardware, binary: bytes, source: str) -> Any:
    if hardware.pocl and hardware.cpu:
        _cache.require_room(_cache.pocl_folder(), len(binary))  # it unpacks the binary there
        # Beside the machine code, the binary holds a file of LLVM's code. If PoCL found that, it would
        # compile it once more for each size of work-group, at the launch, where nothing could interrupt it.
        binary = binary.replace(b"/program.bc", b"/program.no", 1)
    return cl.Program(context, [hardware.opencl], [binary]).build(_options(hardware, source))
