"""Which devices there are, and which one to use."""

import os
import threading
import warnings
from contextlib import suppress
from typing import Any

import pyopencl as cl

from . import _cache, _drivers, _probe
from ._device import Runtime
from ._drivers import INSTALL_HINT
from ._fork import note_opencl_started, refuse_after_fork
from ._hardware import Hardware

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
    hardware = device._hardware
    try:
        opened = Runtime(hardware)
    except cl.Error as error:
        raise RuntimeError(
            f"{hardware.driver} cannot open {hardware.name}, whose memory may be full ({error}). "
        ) from None
    try:
        _probe.examine(opened)
    except (OSError, RuntimeError, cl.Error) as error:
        cause = error.__cause__ or error
        raise RuntimeError(
            f"{hardware.driver} cannot compile for {hardware.name} ({cause}). {INSTALL_HINT}"
        ) from None
    return opened


_devices: list[Device] = []
_chosen: dict[str | None, Device] = {}


def all_devices() -> list[Device]:
    refuse_after_fork()
    with _lock:
        if not _devices:
            note_opencl_started()
            _devices.extend(Device(hardware.index, hardware) for hardware in _drivers.list_hardware())
    return _devices


def _named(answers: str) -> Device:
    devices = all_devices()
    try:
        wanted = cl.choose_devices(interactive=False, answers=answers.split(":"))[0]
    except (RuntimeError, cl.Error) as error:
        raise RuntimeError(f"PYOPENCL_CTX={answers!r} names no device: {error}") from None
    return next(device for device in devices if device._hardware.opencl == wanted)


def _merit(device: Device) -> tuple[bool, bool, float]:
    hardware = device._hardware
    return hardware.gpu, not hardware.opencl.host_unified_memory, hardware.rate


def _best(kind: str | None) -> Device:
    if kind is None and (answers := os.environ.get("PYOPENCL_CTX")):
        return _named(answers)
    failures: dict[Device, str] = {}
    for device in sorted(all_devices(), key=_merit, reverse=True):
        if kind not in (None, device.kind):
            continue
        try:
            runtime(device)
        except RuntimeError as error:
            failures[device] = str(error).removesuffix(INSTALL_HINT)
            continue
        passed_over = "".join(why for other, why in failures.items() if other.kind == "gpu")
        if passed_over := passed_over + (_drivers.unlisted_gpus(device._hardware) if kind != "cpu" else ""):
            warnings.warn(f"{passed_over}bigfix runs on {device.name} instead.", RuntimeWarning, stacklevel=2)
        return device
    if not failures and kind != "gpu":
        _cache.require_room(_cache.pocl_folder())  # without that, PoCL lists no device
    causes = "".join(failures.values()) or f"found no OpenCL {kind.upper() if kind else 'device'}. "
    raise RuntimeError(causes + (_drivers.unlisted_gpus(None) if kind != "cpu" else "") + INSTALL_HINT)


def choose(wanted: DeviceLike | None) -> Device:
    """The device for `device=`: "cpu", "gpu", an index, or None for the best."""
    if isinstance(wanted, Device):
        return wanted
    kind = wanted.lower() if isinstance(wanted, str) else None
    if wanted is None or kind in ("cpu", "gpu"):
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
