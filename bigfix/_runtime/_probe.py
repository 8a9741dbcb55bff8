"""Whether a driver can be trusted. Some list a device that they cannot compile for, or compile wrongly."""

import numpy as np

from . import _bundled_pocl, _cache
from ._device import Runtime
from ._kernels import kernels, source_of


def require_right_results(runtime: Runtime) -> None:
    """Raises RuntimeError with the cause. A driver that has passed is not tested again."""
    hardware = runtime.hardware
    if _bundled_pocl.is_bundled(hardware.opencl):
        _bundled_pocl.require_linker()
    macros = {"LANES": hardware.lanes, "PTX": hardware.ptx}
    verdict = _cache.key("verdict", hardware.identity, source_of("probe.cl", **macros))
    if _cache.load(verdict):
        return
    factors = np.arange(1, hardware.lanes + 1, dtype=np.uint32) * 0x9E3779B9
    squares = factors.astype(np.uint64) ** 2
    uppers, wholes = runtime.upload(factors, "a probe"), runtime.allocate(squares.nbytes, "a probe")
    kernels(runtime, "probe.cl", **macros)["probe"](1, uppers, wholes, group=1)
    results = (
        runtime.download(uppers, len(factors), np.uint32),
        runtime.download(wholes, len(factors), np.uint64),
    )
    if not np.array_equal(results, [squares >> 32, squares]):
        raise RuntimeError("a test kernel gave wrong results")
    _cache.store(verdict, b"passed")
