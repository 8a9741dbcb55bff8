"""The two calls to a driver's compiler: from source to a program, and from a binary to a program.

NVIDIA's OpenCL compiles for sm_90, but `wgmma` and large local memory need sm_90a. A source that uses them
hides those instructions in PTX comments. Its PTX is then amended: the target is changed and the instructions
are uncovered, and the driver assembles the result.
"""

import linecache
import re
import uuid

from . import _bundled_pocl, _cache, _pocl_cache, _pocl_header
from ._hardware import Hardware
from ._opencl import ClProgram, Context, cl

# This prefix comments out a PTX instruction that only sm_90a has; see cl/warpgroup/ptx.cl.
HIDDEN = "trap; //sm_90a "
MORE_REGISTERS = 168, 255  # per thread: the most at which an SM holds three warpgroups, and two
UNOPTIMISED = "// Built without optimisation.\n"  # a source that starts so gets -cl-opt-disable


class Refused(RuntimeError):
    """The driver rejects a kernel's amended PTX. It would do so again, so the refusal can be cached."""


def _most_registers(source: str) -> list[int]:
    """Returns the source's `#define MOST_REGISTERS` as a list, which is empty if it sets no limit."""
    return [int(n) for n in re.findall(r"^#define MOST_REGISTERS ([1-9]\d*)$", source, re.MULTILINE)]


def _options(hardware: Hardware, source: str) -> list[str]:
    """Returns the build options for a source.

    PoCL names a program's cache folder after the source and the options. A macro with the device's identity
    keeps different processors that share a disk apart.
    """
    options = ["-w", f"-DDEVICE_{_cache.key(hardware.identity)[:16]}"]
    options += ["-cl-opt-disable"] * source.startswith(UNOPTIMISED)
    if hardware.ptx:
        options += [f"-cl-nv-maxrregcount={n}" for n in _most_registers(source)]
        options += ["-cl-nv-verbose"] * (HIDDEN in source)
    return options


def key(hardware: Hardware, source: str) -> str:
    """Returns a cache key that covers all that decides a binary. For amended PTX, that includes this file."""
    amendments = linecache.getlines(__file__) if HIDDEN in source else []
    return _cache.key(hardware.identity, *_options(hardware, source), source, *amendments)


def _for_sm_90a(ptx: bytes) -> bytes:
    """Retargets PTX to sm_90a, and uncovers its hidden instructions."""
    ptx, targets = re.subn(rb"\.target sm_90a?\b", b".target sm_90a", ptx)
    if not targets or HIDDEN.encode() not in ptx:
        raise Refused("the driver gives no PTX for sm_90")
    return ptx.replace(HIDDEN.encode(), b"")


def _assembled(context: Context, hardware: Hardware, ptx: bytes, source: str) -> ClProgram:
    """Builds amended PTX, and raises Refused rather than let the assembler serialize `wgmma`.

    NVIDIA's assembler does that when it cannot keep the accumulators in fixed registers, and such code has
    given wrong bits. A higher register limit can avoid it, so those are tried. See docs/internals/design.md.
    """
    if b"wgmma" not in ptx:
        return from_binary(context, hardware, ptx, source)
    # A unique comment defeats the driver's own cache, since a cache hit comes without the assembler's report.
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


def from_source(context: Context, hardware: Hardware, source: str) -> ClProgram:
    """Compiles a source in this thread. Raises RuntimeError with the compiler's first error."""
    options, program = _options(hardware, source), None
    options += [f"-DBUILD_{uuid.uuid4().hex}"] * hardware.pocl  # so that it uses no file of an earlier build
    if hardware.pocl and _bundled_pocl.is_bundled(hardware.opencl):
        source, options = _pocl_header.with_declarations(source), [*options, _pocl_header.OPTION]
    try:
        program = cl.Program(context, source).build(options, cache_dir=False)
        if hardware.ptx and HIDDEN in source:
            return _assembled(context, hardware, _for_sm_90a(program.binaries[0]), source)
        return program
    except cl.Error as error:
        rejections = cl.status_code.BUILD_PROGRAM_FAILURE, cl.status_code.INVALID_BINARY
        refused = program is not None and error.code in rejections
        raise (Refused if refused else RuntimeError)(_first_error(error)) from error


def from_binary(context: Context, hardware: Hardware, binary: bytes, source: str) -> ClProgram:
    """Loads a binary that was compiled from `source`, which is needed only for its build options."""
    if hardware.pocl and hardware.cpu:
        binary = _pocl_cache.prepared(binary)
    return cl.Program(context, [hardware.opencl], [binary]).build(_options(hardware, source))
