"""Whether a CPU's driver can be trusted: PoCL also lists processors that its compiler does not know."""

import numpy as np

from ._device import Runtime
from ._source import Source


def computes_rightly(device: Runtime) -> bool:
    """Raises OpenCL's error if the driver cannot compile at all."""
    source = Source((), LANES=device.hardware.lanes)
    name = source.instance("probe.cl")
    kernel = device.kernel(source.text(), name, (None, None))
    factors = np.arange(1, device.hardware.lanes + 1, dtype=np.uint32) * 0x9E3779B9
    results = factors.copy(), np.zeros(len(factors), np.uint64)
    buffers = [device.allocate(array.nbytes, "a probe") for array in results]
    device.write(buffers[0], factors)
    device.launch(kernel, 1, 1, buffers, cost=0)
    for array, buffer in zip(results, buffers, strict=True):
        device.read(array, buffer)
    squares = factors.astype(np.uint64) ** 2
    return np.array_equal(results, [squares >> 32, squares])
