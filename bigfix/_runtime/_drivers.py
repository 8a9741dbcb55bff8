"""Loads the OpenCL drivers, and lists their devices."""

import ctypes
import os
import threading
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import pyopencl as cl

from . import _cache
from ._hardware import Hardware

INSTALL_HINT = (
    "Install your GPU's OpenCL driver or, to run on the CPU, PoCL (Debian and Ubuntu: pocl-opencl-icd; "
    "Alpine, Fedora, Arch and conda-forge: pocl) or Intel's runtime, which is the one for Windows "
    "(pip install intel-opencl-rt intel-cmplr-lib-rt)."
)
INTEL_LIBRARIES = "libintelocl.so", "intelocl64.dll"
MAKERS = {0x10DE: "NVIDIA", 0x1002: "AMD", 0x8086: "Intel"}  # by their numbers on the PCI bus
SYSTEM = Path("/")

_errors: list[str] = []  # of drivers that did not list their devices
_listed_makers: set[str | None] = set()  # of GPUs


def _announce_intel_runtime() -> None:
    """Installed by pip, Intel's CPU runtime does not tell OpenCL's loader where it is."""
    with suppress(metadata.PackageNotFoundError):
        files = metadata.files("intel-opencl-rt") or []
        ours = [os.path.abspath(file.locate()) for file in files if file.name in INTEL_LIBRARIES]
        theirs = filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep))
        os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys([*theirs, *ours]))


def _listed(query: Any, whose: str) -> list[Any]:
    try:
        return list(query())
    except cl.Error as error:
        if error.code not in (cl.status_code.DEVICE_NOT_FOUND, cl.status_code.PLATFORM_NOT_FOUND_KHR):
            _errors.append(f"{whose} cannot list its devices ({error}). ")
        return []


def _prepare() -> None:
    _cache.ensure_writable()
    _cache.delete_damaged_launchers()
    _announce_intel_runtime()
    # Its vectoriser can stall for minutes on a long kernel, and ours bring their own vectors.
    os.environ.setdefault("CL_CONFIG_CPU_VECTORIZER_MODE", "1")


def _load() -> None:
    """PyOpenCL's own call would hold Python's lock. Windows does not find the function in this way."""
    with suppress(AttributeError):
        ctypes.CDLL(cl._cl.__file__).clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))


_loading = threading.Thread(target=_load)


def load_in_background() -> None:
    _prepare()
    _loading.start()


def list_hardware() -> list[Hardware]:
    if _loading.ident:
        _loading.join()
    else:
        _prepare()
    platforms = _listed(cl.get_platforms, "OpenCL")
    found = dict.fromkeys(d for platform in platforms for d in _listed(platform.get_devices, platform.name))
    listed = [Hardware(index, opencl) for index, opencl in enumerate(found)]
    _listed_makers.update(MAKERS.get(hardware.opencl.vendor_id) for hardware in listed if hardware.gpu)
    return listed


def _present_makers() -> set[str]:
    """Of the GPUs that Linux lets this process open. NVIDIA's variable for hiding its own is honoured."""
    makers = {"NVIDIA" for _ in SYSTEM.glob("dev/nvidia[0-9]*")}
    for node in SYSTEM.glob("dev/dri/renderD*"):
        with suppress(OSError, KeyError):
            makers.add(MAKERS[int((SYSTEM / "sys/class/drm" / node.name / "device/vendor").read_text(), 16)])
    return makers - {"NVIDIA"} if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") else makers


def unlisted_gpus(chosen: Hardware | None) -> str:
    """Sentences on the GPUs that may be better than the chosen device, but that OpenCL does not list.

    A driver that fails to start, as on a card whose memory is full, is simply missing from that list.
    """
    missing = _present_makers() - _listed_makers
    if chosen and chosen.gpu:
        missing &= {"NVIDIA"}  # another maker's is mostly the one in the processor
    sentences = [
        f"This machine has an {maker} GPU that OpenCL does not list: its OpenCL driver is not installed, or "
        "did not start. "
        for maker in sorted(missing)
    ]
    return "".join(dict.fromkeys(_errors + sentences))
