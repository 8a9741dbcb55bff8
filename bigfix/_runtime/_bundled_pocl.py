"""Repairs the PoCL that pip installs, so that it compiles on any x86-64 Linux machine.

That build, PoCL 3.0 with LLVM 14, has three faults, and no setting for any of them:

- It takes a processor that is newer than its LLVM, such as Zen 5, for one called "generic", and fails.
- It picks its built-in functions by the processor's features, but compiles for the processor's name. On Zen 4
  the first has AVX-512 and the second has not, and so 512-bit vectors are garbled on their way between them.
  On Zen 3 the two differ enough that no built-in function is inlined.
- It links each kernel against gcc's libraries, which no kernel needs and many machines lack.

So two private fields of its device are set here. Their offsets hold for that one build, which pyproject.toml
pins. They are written only if they hold what that build puts there, and _probe.py then tests the device.
"""

import ctypes
import shutil
from contextlib import suppress
from pathlib import Path

from ._opencl import ClDevice

BUILD = "OpenCL 3.0 PoCL 3.0-rc2  Linux, Release, RELOC, LLVM 14.0.6, SLEEF, DISTRO, POCL_DEBUG"
TRIPLET, LLVM_CPU, LINK_FLAGS = 0x278, 0x280, 0x2B8  # byte offsets in its struct _cl_device_id

# The processor to compile for, by the features from which PoCL picks its built-in functions. Best first.
TARGETS = {
    b"skylake-avx512": {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
    b"haswell": {"avx2", "bmi1", "bmi2", "f16c", "fma", "movbe"},
    b"sandybridge": {"avx", "popcnt"},
    b"x86-64": set(),
}
_OWN_FLAGS = [b"-nostartfiles", b"-shared", None]
_NEW_FLAGS = (ctypes.c_char_p * 3)(b"-nostdlib", b"-shared")  # PoCL keeps pointers to this and to TARGETS


def is_bundled(device: ClDevice) -> bool:
    return bool(device.platform.version == BUILD)


def features() -> set[str]:
    """Returns the processor's feature flags, as Linux names them on x86. Elsewhere there are none."""
    with suppress(OSError), Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        return set(next((line for line in lines if line.startswith("flags")), "").split())
    return set()


def target_for(detected: bytes, features: set[str]) -> bytes:
    """Chooses the processor to compile for, given the one that LLVM has `detected`.

    LLVM's choice is kept only before AVX2, where PoCL has more sets of built-in functions than TARGETS.
    """
    best = next(name for name, needed in TARGETS.items() if needed <= features)
    return best if detected == b"generic" or "avx2" in features else detected


def repair(device: ClDevice) -> str | None:
    """Patches the device, and returns the processor that it now compiles for.

    Any device but that of the pinned build is left alone, and gives None.
    """
    if not is_bundled(device):
        return None
    triplet, cpu = (ctypes.c_char_p.from_address(device.int_ptr + at) for at in (TRIPLET, LLVM_CPU))
    flags = ctypes.c_void_p.from_address(device.int_ptr + LINK_FLAGS)
    if flags.value != ctypes.addressof(_NEW_FLAGS):
        # The device's version ends in the triplet and the processor, so it tells what those fields must hold.
        if not device.version.encode().endswith(b"-%s-%s" % (triplet.value or b"", cpu.value or b"")):
            return None
        if not flags.value or list((ctypes.c_char_p * 3).from_address(flags.value)) != _OWN_FLAGS:
            return None
        if (target := target_for(cpu.value or b"", features())) in TARGETS:
            cpu.value = next(name for name in TARGETS if name == target)  # the copy that lives for ever
        flags.value = ctypes.addressof(_NEW_FLAGS)
    return (cpu.value or b"").decode()


def require_linker() -> None:
    if not shutil.which("ld"):
        raise RuntimeError("it needs the linker `ld`, which is not on PATH; install the package binutils")
