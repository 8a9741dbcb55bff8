"""The public `Device`, the list of devices, and the choice of the default one.

That choice opens OpenCL, which a program of small calls never needs. So the default device starts as a
placeholder, and becomes the best device when something first asks which it is.
"""

import os
import threading
import warnings
from contextlib import suppress
from functools import cache

from . import _cache, _drivers, _probe
from ._device import Runtime
from ._drivers import INSTALL_HINT
from ._fork import AFTER_FORK, note_opencl_started, refuse_after_fork, was_forked
from ._hardware import Hardware
from ._opencl import ClDevice, cl

_lock = threading.RLock()


class Device:
    """An OpenCL device that holds arrays and computes on them.

    Get one from `bigfix.devices` or from an array's `device`, and pass it as `device=`. It is not meant to be
    constructed directly. On a machine without a usable driver, arrays have a device that stands for the host,
    and whose `index` and `opencl` raise RuntimeError.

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

    def __init__(self, index: int, hardware: Hardware | None) -> None:
        self._index, self._found = index, hardware
        self._absence = ""  # why there is no hardware, once it has been looked for in vain
        self._runtime: Runtime | None = None
        self._unprobed: Runtime | None = None

    def _settled(self) -> Hardware | None:
        """Returns the hardware, or None if there is none. A placeholder looks for it first."""
        if self._found is None and not self._absence:
            _settle(self)
        return self._found

    @property
    def _hardware(self) -> Hardware:
        if (hardware := self._settled()) is None:
            raise RuntimeError(self._absence)
        return hardware

    @property
    def index(self) -> int:
        """Its number in the output of the command `bigfix devices`."""
        if not self._settled():
            raise RuntimeError(self._absence)
        return self._index

    @property
    def name(self) -> str:
        """The name that its driver reports."""
        return self._hardware.name if self._settled() else "the host"

    @property
    def kind(self) -> str:
        """The word "gpu" or "cpu"."""
        return "gpu" if self._settled() and self._hardware.gpu else "cpu"

    @property
    def opencl(self) -> ClDevice:
        """The pyopencl.Device, for running kernels of your own beside bigfix's."""
        return self._hardware.opencl

    def __repr__(self) -> str:
        return f"<device {self.index}: {self.name}>" if self._settled() else "<no OpenCL device: the host>"


DeviceLike = Device | int | str


def runtime(device: Device) -> Runtime:
    """Returns the device's runtime. The first call opens and probes it, and may raise RuntimeError."""
    if device._runtime is None:
        refuse_after_fork()
        with _lock:
            device._runtime = device._runtime or _open(device)
    return device._runtime


def has_driver(device: Device) -> bool:
    """Returns whether kernels can run on the device. If not, the first call warns, and says how to mend that.

    A device that PYOPENCL_CTX names has to be there, so its absence raises RuntimeError.
    """
    if was_forked():
        _warn_of_the_host(f"{AFTER_FORK} ")
    elif device._settled():
        return True
    elif os.environ.get("PYOPENCL_CTX"):
        raise RuntimeError(device._absence)
    else:
        _warn_of_the_host(f"{device._absence} ")
    return False


@cache
def _warn_of_the_host(cause: str) -> None:
    text = f"bigfix computes on the host alone, which is slow for large batches: {cause}"
    warnings.warn(text.rstrip(), RuntimeWarning, stacklevel=3)


def _open(device: Device) -> Runtime:
    hardware = device._hardware
    if device._runtime:  # a placeholder has taken it over
        return device._runtime
    try:
        # It is kept, in case the probe's kernel is left to compile in the background.
        opened = device._unprobed = device._unprobed or Runtime(hardware)
    except cl.Error as error:
        raise RuntimeError(
            f"{hardware.driver} cannot open {hardware.name}, whose memory may be full ({error}). "
        ) from None
    try:
        _probe.examine(opened)
    except (OSError, RuntimeError, cl.Error) as error:
        cause, device._unprobed = error.__cause__ or error, None
        raise RuntimeError(
            f"{hardware.driver} cannot compile for {hardware.name} ({cause}). {INSTALL_HINT}"
        ) from None
    return opened


_devices: list[Device] = []
_chosen: dict[str | None, Device] = {}


def _listed() -> list[Device]:
    refuse_after_fork()
    with _lock:
        if not _devices:
            _devices.extend(Device(hardware.index, hardware) for hardware in _drivers.list_hardware())
            if _devices:
                note_opencl_started()
    return _devices


def _settle(placeholder: Device) -> None:
    """Makes the placeholder the best device, whose own object nobody has seen yet, or notes why none is."""
    refuse_after_fork()
    with _lock:
        if placeholder._found is None and not placeholder._absence:
            try:
                best = _best(None)
            except RuntimeError as error:
                placeholder._absence = str(error)
            else:
                _devices[_devices.index(best)] = placeholder
                vars(placeholder).update(vars(best))


def all_devices() -> list[Device]:
    """Returns every device that OpenCL lists, usable or not. It opens none, unless to settle the default."""
    if None in _chosen:
        _chosen[None]._settled()
    return _listed()


def _named(answers: str) -> Device:
    """Returns the device that a value of PYOPENCL_CTX names."""
    if not (devices := _listed()):
        raise RuntimeError(f"PYOPENCL_CTX={answers!r} names no device: OpenCL lists none. {INSTALL_HINT}")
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
    for device in sorted(_listed(), key=_merit, reverse=True):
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


def _default() -> Device:
    """Returns a placeholder for the best device, or that device itself if the list has been handed out."""
    placeholder = Device(-1, None)
    try:
        return _best(None) if _devices and not was_forked() else placeholder
    except RuntimeError as error:
        if os.environ.get("PYOPENCL_CTX"):
            raise
        placeholder._absence = str(error)
        return placeholder


def choose(wanted: DeviceLike | None) -> Device:
    """Resolves a `device=` argument: a Device, "cpu", "gpu", an index, or None for the best."""
    if isinstance(wanted, Device):
        return wanted
    kind = wanted.lower() if isinstance(wanted, str) else None
    if wanted is None or kind in ("cpu", "gpu"):
        if kind not in _chosen:
            with _lock:
                if kind:
                    all_devices()
                _chosen[kind] = _chosen.get(kind) or (_best(kind) if kind else _default())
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
        If this process was forked from one that had opened OpenCL.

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
        If this process was forked from one that had opened OpenCL.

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
