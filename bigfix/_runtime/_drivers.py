"""Loads the OpenCL drivers, lists their devices, and explains why a GPU is missing from the list."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module, metadata
from pathlib import Path
from typing import TypeVar

from . import _cache
from ._hardware import Hardware
from ._opencl import cl

INSTALL_HINT = (
    "Install your GPU's OpenCL driver or, to run on the CPU, PoCL (Debian and Ubuntu: pocl-opencl-icd; "
    "Alpine, Fedora, Arch and conda-forge: pocl) or Intel's runtime, which is the one for Windows "
    "(pip install intel-opencl-rt intel-cmplr-lib-rt)."
)
INTEL_LIBRARIES = "libintelocl.so", "intelocl64.dll"
MAKERS = {0x10DE: "NVIDIA", 0x1002: "AMD", 0x8086: "Intel"}  # by PCI vendor id
SYSTEM = Path("/")  # the root of /dev and /sys, which tests replace

T = TypeVar("T")

_errors: list[str] = []  # a sentence for each driver that failed to list its devices
_listed_makers: set[str | None] = set()  # the makers of the GPUs that OpenCL lists


def _announce_intel_runtime() -> None:
    """Tells the ICD loader where pip has put Intel's CPU runtime, which does not register itself."""
    with suppress(metadata.PackageNotFoundError):
        files = metadata.files("intel-opencl-rt") or []
        ours = [os.path.abspath(file.locate()) for file in files if file.name in INTEL_LIBRARIES]
        theirs = filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep))
        os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys([*theirs, *ours]))


def _listed(query: Callable[[], Iterable[T]], whose: str) -> list[T]:
    """Returns the platforms or devices that `query` lists. An error is noted, and gives none."""
    try:
        return list(query())
    except cl.Error as error:
        if error.code not in (cl.status_code.DEVICE_NOT_FOUND, cl.status_code.PLATFORM_NOT_FOUND_KHR):
            _errors.append(f"{whose} cannot list its devices ({error}). ")
        return []


def _prepare() -> None:
    """Sets up the caches and the variables that the drivers read when they are loaded."""
    _cache.ensure_writable()
    _cache.delete_damaged_invokers()
    _announce_intel_runtime()
    # Intel's vectoriser can stall for minutes on a long kernel, and bigfix's kernels are vectorised already.
    os.environ.setdefault("CL_CONFIG_CPU_VECTORIZER_MODE", "1")


def _load() -> None:
    """Makes the ICD loader load the drivers, through ctypes, since PyOpenCL's call would hold the GIL.

    On Windows the function is not found in this way, and the drivers load on first use.
    """
    with suppress(AttributeError, ImportError):
        ctypes.CDLL(cl._cl.__file__).clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))


_loading = threading.Thread(target=_load)


def load_in_background() -> None:
    """Starts loading the drivers in a thread, for a command that has more to import meanwhile."""
    _prepare()
    with suppress(ImportError):  # no compiled module can be loaded while the drivers are
        import_module("pyopencl")
    _loading.start()


def list_hardware() -> list[Hardware]:
    """Returns the devices of all platforms, in OpenCL's order."""
    if _loading.ident:
        _loading.join()
    else:
        _prepare()
    try:
        platforms = _listed(cl.get_platforms, "OpenCL")
    except ImportError as error:  # as on a system that lacks OpenCL's loader
        _errors.append(f"PyOpenCL cannot be loaded ({error}). ")
        return []
    found = dict.fromkeys(d for platform in platforms for d in _listed(platform.get_devices, platform.name))
    listed = [Hardware(index, opencl) for index, opencl in enumerate(found)]
    _listed_makers.update(MAKERS.get(hardware.opencl.vendor_id) for hardware in listed if hardware.gpu)
    return listed


def _present_makers() -> set[str]:
    """Returns the makers of the GPUs that have device nodes on Linux. Honours CUDA_VISIBLE_DEVICES."""
    makers = {"NVIDIA" for _ in SYSTEM.glob("dev/nvidia[0-9]*")}
    for node in SYSTEM.glob("dev/dri/renderD*"):
        with suppress(OSError, KeyError):
            makers.add(MAKERS[int((SYSTEM / "sys/class/drm" / node.name / "device/vendor").read_text(), 16)])
    return makers - {"NVIDIA"} if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") else makers


def unlisted_gpus(chosen: Hardware | None) -> str:
    """Returns a message about the GPUs that OpenCL does not list, and that may beat the chosen device.

    A driver that fails to start, as on a card whose memory is full, is simply missing from that list.
    """
    missing = _present_makers() - _listed_makers
    if chosen and chosen.gpu:
        missing &= {"NVIDIA"}  # another maker's is usually the integrated GPU
    sentences = [
        f"This machine has an {maker} GPU that OpenCL does not list: its OpenCL driver is not installed, or "
        "did not start. "
        for maker in sorted(missing)
    ]
    return "".join(dict.fromkeys(_errors + sentences))
