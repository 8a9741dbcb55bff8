"""Which devices there are, and which one to use."""

import os
import threading
from contextlib import suppress
from typing import Any

import pyopencl as cl

from ._device import Hardware, Runtime, note_opencl_started, refuse_after_fork
from ._probe import computes_rightly

INSTALL_HINT = (
    "Install your GPU's OpenCL driver or, to run on the CPU, PoCL "
    "(Debian and Ubuntu: pocl-opencl-icd; Fedora, Arch and conda-forge: pocl)."
)
_lock = threading.RLock()


class Device:
    """An OpenCL device, as in `a.device`. `kind` is "gpu" or "cpu"; `index` is from `bigfix devices`."""

    def __init__(self, index: int, hardware: Hardware) -> None:
        self.index = index
        self.name = hardware.name
        self.kind = "gpu" if hardware.gpu else "cpu"
        self._hardware = hardware
        self._runtime: Runtime | None = None

    @property
    def opencl(self) -> Any:
        """The pyopencl.Device, for running kernels of your own beside bigfix's."""
        return self._hardware.opencl

    def __repr__(self) -> str:
        return f"<device {self.index}: {self.name}>"


DeviceLike = Device | int | str


def runtime(device: Device) -> Runtime:
    """Opens the device on first use."""
    if device._runtime is None:
        refuse_after_fork()
        with _lock:
            device._runtime = device._runtime or _open(device)
    return device._runtime


def _open(device: Device) -> Runtime:
    try:
        opened = Runtime(device._hardware)
        if device.kind == "gpu" or computes_rightly(opened):
            return opened
        cause = "a test kernel gave wrong results"
    except cl.Error as error:
        lines = str(error).splitlines()
        cause = next((line for line in lines if "error:" in line), lines[0])
    raise RuntimeError(
        f"{device._hardware.driver} cannot compile for {device.name} ({cause}). {INSTALL_HINT}"
    )


_devices: list[Device] = []
_chosen: dict[str | None, Device] = {}


def all_devices() -> list[Device]:
    refuse_after_fork()
    with _lock:
        if not _devices:
            note_opencl_started()
            found = dict.fromkeys(d for p in _listed(cl.get_platforms) for d in _listed(p.get_devices))
            _devices.extend(Device(index, Hardware(opencl)) for index, opencl in enumerate(found))
    return _devices


def _listed(query: Any) -> list[Any]:
    try:
        return list(query())
    except cl.Error:  # OpenCL reports an empty list as an error
        return []


def _best(kind: str | None) -> Device:
    if kind is None and (answers := os.environ.get("PYOPENCL_CTX")):
        devices = all_devices()
        try:
            wanted = cl.choose_devices(interactive=False, answers=answers.split(":"))[0]
        except (RuntimeError, cl.Error) as error:
            raise RuntimeError(f"PYOPENCL_CTX={answers!r} names no device: {error}") from None
        return next(device for device in devices if device._hardware.opencl == wanted)

    def merit(device: Device) -> tuple[bool, bool, float]:
        hardware = device._hardware
        return hardware.gpu, not hardware.opencl.host_unified_memory, hardware.rate

    failure = RuntimeError(f"found no OpenCL {kind.upper() if kind else 'device'}. {INSTALL_HINT}")
    for device in sorted(all_devices(), key=merit, reverse=True):
        if kind in (None, device.kind):
            try:
                runtime(device)
                return device
            except RuntimeError as error:
                failure = error
    raise failure


def choose(wanted: DeviceLike | None) -> Device:
    """The device for `device=`: "cpu", "gpu", an index, or None for the best."""
    if isinstance(wanted, Device):
        return wanted
    if wanted is None or wanted in ("cpu", "gpu"):
        kind = wanted if isinstance(wanted, str) else None
        if kind not in _chosen:
            _chosen[kind] = _best(kind)
        return _chosen[kind]
    devices = all_devices()
    if str(wanted) not in map(str, range(len(devices))):
        indices = f"an index below {len(devices)} from `bigfix devices`"
        raise ValueError(f"device must be 'cpu', 'gpu' or {indices}, not {wanted!r}")
    return devices[int(wanted)]


def devices() -> list[Device]:
    """The devices that `bigfix devices` lists, less those whose driver cannot compile."""
    usable = []
    for device in all_devices():
        with suppress(RuntimeError):
            runtime(device)
            usable.append(device)
    return usable


def synchronize() -> None:
    """Waits until every device has finished the work queued so far."""
    for device in _devices:
        if device._runtime:
            device._runtime.finish()
