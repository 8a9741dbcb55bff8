"""Creates the context on an NVIDIA GPU in a thread, while the renderer's command is still importing.

That saves a tenth of a second on an H100. PyOpenCL cannot do it: it has yet to be imported,
and would hold the GIL throughout.

So this calls the driver with ctypes, through the dispatch table that every OpenCL object begins
with (the extension cl_khr_icd). `begin()` starts the thread, and `Runtime` adopts the context.
"""

import ctypes
import threading
from contextlib import suppress
from ctypes import CFUNCTYPE, POINTER, byref, c_int, c_uint, c_uint64, c_void_p

LIBRARY = "libnvidia-opencl.so.1"
GET_DEVICE_IDS, CREATE_CONTEXT = 2, 4  # indices in the dispatch table
GPU = 4  # CL_DEVICE_TYPE_GPU

_contexts: dict[int | None, int | None] = {}  # cl_context by cl_device_id


def _open() -> None:
    with suppress(OSError):  # most machines have no such driver
        address_of = ctypes.CDLL(LIBRARY).clGetExtensionFunctionAddress
        address_of.restype, platform, device = c_void_p, c_void_p(), c_void_p()
        list_platforms = CFUNCTYPE(c_int, c_uint, c_void_p, c_void_p)(address_of(b"clIcdGetPlatformIDsKHR"))
        if list_platforms(1, byref(platform), None) or not platform:
            return
        table = ctypes.cast(platform, POINTER(POINTER(c_void_p)))[0]
        list_devices = CFUNCTYPE(c_int, c_void_p, c_uint64, c_uint, c_void_p, c_void_p)(table[GET_DEVICE_IDS])
        create = CFUNCTYPE(c_void_p, c_void_p, c_uint, *[c_void_p] * 4)(table[CREATE_CONTEXT])
        if not list_devices(platform, GPU, 1, byref(device), None):
            _contexts[device.value] = create(None, 1, byref(device), None, None, None)


_thread = threading.Thread(target=_open)
begin = _thread.start


def context_of(device: int) -> int | None:
    """Hands over the cl_context that the thread has made for this cl_device_id, or returns None."""
    if _thread.is_alive():
        _thread.join()
    return _contexts.pop(device, None)
