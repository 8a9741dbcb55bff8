"""The two calls to a driver's compiler: from source to a program, and from a binary to a program."""

import linecache
import re
import uuid
from typing import Any

import pyopencl as cl

from . import _cache, _pocl_cache
from ._hardware import Hardware

HIDDEN = "trap; //sm_90a "  # comes before the PTX that the driver's own target lacks; see cl/warpgroup/ptx.cl
MORE_REGISTERS = 168, 255  # that leave a compute unit room for three warpgroups, and for two
UNOPTIMISED = "// Built without optimisation.\n"  # as the first line of a source


class Refused(RuntimeError):
    """The driver does not take this amended PTX, and will not next time."""


def _most_registers(source: str) -> list[int]:
    """The limit that it sets, if any."""
    return [int(n) for n in re.findall(r"^#define MOST_REGISTERS ([1-9]\d*)$", source, re.MULTILINE)]


def _options(hardware: Hardware, source: str) -> list[str]:
    """PoCL names a program's folder after the source and the options, so the options name the processor."""
    options = ["-w", f"-DDEVICE_{_cache.key(hardware.identity)[:16]}"]
    options += ["-cl-opt-disable"] * source.startswith(UNOPTIMISED)
    if hardware.ptx:
        options += [f"-cl-nv-maxrregcount={n}" for n in _most_registers(source)]
        options += ["-cl-nv-verbose"] * (HIDDEN in source)
    return options


def key(hardware: Hardware, source: str) -> str:
    """Of all that decides a binary. For amended PTX, that includes this file."""
    amendments = linecache.getlines(__file__) if HIDDEN in source else []
    return _cache.key(hardware.identity, *_options(hardware, source), source, *amendments)


def _for_sm_90a(ptx: bytes) -> bytes:
    ptx, targets = re.subn(rb"\.target sm_90a?\b", b".target sm_90a", ptx)
    if not targets or HIDDEN.encode() not in ptx:
        raise Refused("the driver gives no PTX for sm_90")
    return ptx.replace(HIDDEN.encode(), b"")


def _assembled(context: Any, hardware: Hardware, ptx: bytes, source: str) -> Any:
    """Builds amended PTX, but never with `wgmma` serialized.

    NVIDIA's assembler falls back on that when it cannot keep the sums in one place, and such code has given
    wrong bits. More registers can avoid it. See docs/internals/design.md.
    """
    if b"wgmma" not in ptx:
        return from_binary(context, hardware, ptx, source)
    # The driver keeps what it has assembled, and makes no report of that again.
    ptx = f"// {uuid.uuid4()}\n".encode() + ptx
    raised = [n for most in _most_registers(source) for n in MORE_REGISTERS if n > most]
    for limit in b"", *(b".maxnreg %d\n" % n for n in raised):
        program = from_binary(context, hardware, re.sub(rb"\.entry [^{]*", rb"\g<0>" + limit, ptx), source)
        report = program.get_build_info(hardware.opencl, cl.program_build_info.LOG)
        if not re.search(r"Used \d+ registers", report):
            raise Refused("the driver does not report how it has assembled wgmma")
        if "serialized" not in report:
            return program
    raise Refused("the driver serializes wgmma, which can give wrong results")


def _first_error(error: Exception) -> str:
    lines = str(error).splitlines()
    return next((line for line in lines if "error" in line), lines[0]).strip()


def from_source(context: Any, hardware: Hardware, source: str) -> Any:
    options, program = _options(hardware, source), None
    options += [f"-DBUILD_{uuid.uuid4().hex}"] * hardware.pocl  # so that it uses no file of an earlier build
    try:
        program = cl.Program(context, source).build(options, cache_dir=False)
        if hardware.ptx and HIDDEN in source:
            return _assembled(context, hardware, _for_sm_90a(program.binaries[0]), source)
        return program
    except cl.Error as error:
        rejections = cl.status_code.BUILD_PROGRAM_FAILURE, cl.status_code.INVALID_BINARY
        refused = program is not None and error.code in rejections
        raise (Refused if refused else RuntimeError)(_first_error(error)) from error


def from_binary(context: Any, hardware: Hardware, binary: bytes, source: str) -> Any:
    if hardware.pocl and hardware.cpu:
        binary = _pocl_cache.prepared(binary)
    return cl.Program(context, [hardware.opencl], [binary]).build(_options(hardware, source))
