"""The public `Device`, the list of devices, and the choice of the default one."""

import os
import threading
import warnings
from contextlib import suppress

import pyopencl as cl

from . import _cache, _drivers, _probe
from ._device import Runtime
from ._drivers import INSTALL_HINT
from ._fork import note_opencl_started, refuse_after_fork
from ._hardware import Hardware
from ._opencl import ClDevice

_lock = threading.RLock()


class Device:
    """An OpenCL device that holds arrays and computes on them.

    Get one from `bigfix.devices` or from an array's `device`, and pass it as `device=`. It is not meant to be
    constructed directly.

    Attributes
    ----------
    index : int
        Its number in the output of the command `bigfix devices`, which `device=` also accepts.
    name : str
        The name that its driver reports.
    kind : {"gpu", "cpu"}
        Any device that is not a GPU counts as "cpu".
    opencl : pyopencl.Device
        The underlying device, for running kernels of your own beside bigfix's.

    See Also
    --------
    devices : List the usable devices.
    options : Set the device of new arrays.

    Examples
    --------
    >>> import bigfix as bf
    >>> device = bf.zeros(3, bits=96).device
    >>> device.kind in ("gpu", "cpu")
    True
    >>> bf.ones(3, bits=96, device=device.index).device is device
    True
    """

    def __init__(self, index: int, hardware: Hardware) -> None:
        self.index = index
        self.name = hardware.name
        self.kind = "gpu" if hardware.gpu else "cpu"
        self._hardware = hardware
        self._runtime: Runtime | None = None

    @property
    def opencl(self) -> ClDevice:
        """The pyopencl.Device, for running kernels of your own beside bigfix's."""
        return self._hardware.opencl

    def __repr__(self) -> str:
        return f"<device {self.index}: {self.name}>"


DeviceLike = Device | int | str


def runtime(device: Device) -> Runtime:
    """Returns the device's runtime. The first call opens and probes it, and may raise RuntimeError."""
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
    """Returns every device that OpenCL lists, usable or not, without opening any."""
    refuse_after_fork()
    with _lock:
        if not _devices:
            note_opencl_started()
            _devices.extend(Device(hardware.index, hardware) for hardware in _drivers.list_hardware())
    return _devices


def _named(answers: str) -> Device:
    """Returns the device that a value of PYOPENCL_CTX names."""
    devices = all_devices()
    try:
        wanted = cl.choose_devices(interactive=False, answers=answers.split(":"))[0]
    except (RuntimeError, cl.Error) as error:
        raise RuntimeError(f"PYOPENCL_CTX={answers!r} names no device: {error}") from None
    return next(device for device in devices if device._hardware.opencl == wanted)


def _merit(device: Device) -> tuple[bool, bool, float]:
    """Ranks a device: GPUs before CPUs, discrete before integrated, and then by estimated speed."""
    hardware = device._hardware
    return hardware.gpu, not hardware.opencl.host_unified_memory, hardware.rate


def _best(kind: str | None) -> Device:
    """Returns the best usable device of a kind, or of any kind, and warns if it passes over a GPU."""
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
        _cache.require_disk_space(_cache.pocl_folder())  # PoCL lists no device if it cannot write
    causes = "".join(failures.values()) or f"found no OpenCL {kind.upper() if kind else 'device'}. "
    raise RuntimeError(causes + (_drivers.unlisted_gpus(None) if kind != "cpu" else "") + INSTALL_HINT)


def choose(wanted: DeviceLike | None) -> Device:
    """Resolves a `device=` argument: a Device, "cpu", "gpu", an index, or None for the best."""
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
    """List the OpenCL devices that bigfix can use.

    Each device is opened, and its driver has to get a test kernel right. The command `bigfix devices` also
    lists those that fail, with the cause.

    Returns
    -------
    list of Device
        The usable devices, in the order of their indices. It is empty if there is none.

    Raises
    ------
    RuntimeError
        If this process was forked from one that had used bigfix.

    Examples
    --------
    >>> import bigfix as bf
    >>> bf.zeros(3, bits=96).device in bf.devices()
    True
    """
    usable = []
    for device in all_devices():
        with suppress(RuntimeError):
            runtime(device)
            usable.append(device)
    return usable


def synchronize() -> None:
    """Wait until every device has finished the work queued so far.

    Operations return as soon as their work is queued, and reading a result waits for it. So this is needed
    only to time work.

    Raises
    ------
    RuntimeError
        If this process was forked from one that had used bigfix.

    Examples
    --------
    >>> import time
    >>> import bigfix as bf
    >>> a = bf.ones(1000, bits=96)
    >>> start = time.perf_counter()
    >>> b = a * a
    >>> bf.synchronize()
    >>> seconds = time.perf_counter() - start
    """
    for device in _devices:
        if device._runtime:
            device._runtime.finish()
