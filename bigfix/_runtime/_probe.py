"""Tests a device when it is first opened: whether its driver works at all, and which features it has."""

import json
import time
from contextlib import suppress

import numpy as np

from . import _bundled_pocl, _cache
from ._compile import Refused
from ._device import Runtime
from ._hardware import USUAL_LOCAL_MEMORY
from ._kernels import Kernel, kernels, source_of
from ._source import LIBRARY

# Doubles run at half the rate of floats on some of NVIDIA's cards, and at 1/32 or less on the others.
MOST_SLOWDOWN = 8
CHAIN_STEPS, CHAIN_ITEMS = 2048, 2048  # FMAs in a chain of the timing kernel, and work-items per compute unit


def _require_right_results(runtime: Runtime, probe: Kernel) -> None:
    """Raises RuntimeError unless the kernel `probe` squares a vector of words correctly."""
    factors = np.arange(1, runtime.hardware.lanes + 1, dtype=np.uint32) * 0x9E3779B9
    squares = factors.astype(np.uint64) ** 2
    uppers, wholes = runtime.upload(factors, "a probe"), runtime.allocate(squares.nbytes, "a probe")
    probe(1, uppers, wholes, group=1)
    results = (
        runtime.download(uppers, len(factors), np.uint32),
        runtime.download(wholes, len(factors), np.uint64),
    )
    if not np.array_equal(results, [squares >> 32, squares]):
        raise RuntimeError("a test kernel gave wrong results")


def _has_fast_doubles(runtime: Runtime, chains: Kernel) -> bool:
    """Times FMAs on floats and on doubles, and returns whether the doubles are nearly as fast."""
    items = runtime.hardware.units * CHAIN_ITEMS
    results = runtime.allocate(4 * items, "a probe")

    def seconds(doubles: bool) -> float:
        started = time.perf_counter()
        chains(items, doubles, CHAIN_STEPS, results)
        runtime.finish()
        return time.perf_counter() - started

    floats, doubles = np.min([(seconds(False), seconds(True)) for _ in range(4)], axis=0)
    return bool(doubles < MOST_SLOWDOWN * floats)


def _built(runtime: Runtime, macros: dict[str, object]) -> tuple[int, dict[str, Kernel]]:
    """Builds the test kernels, and finds the most local memory that a kernel for sm_90a gets, or 0."""
    wanted = runtime.hardware.warpgroup_memory
    for memory in (wanted, USUAL_LOCAL_MEMORY) if wanted else ():
        with suppress(Refused):
            return memory, kernels(runtime, "tensor/probe.cl", **macros, SLOT_WORDS=memory // 4)
    return 0, kernels(runtime, "probe.cl", **macros)


def examine(runtime: Runtime) -> None:
    """Tests the device, and clears the features of `runtime.hardware` that it proves to lack.

    Raises RuntimeError with the cause if the device is unusable. The findings are cached, so a driver that
    has passed is not tested again.
    """
    hardware = runtime.hardware
    if _bundled_pocl.is_bundled(hardware.opencl):
        _bundled_pocl.require_linker()
    macros: dict[str, object] = {
        "LANES": hardware.lanes,
        "PTX": hardware.ptx,
        "CHAINS": hardware.fast_doubles,
    }
    source = source_of("probe.cl", LIBRARY, **macros)
    key = _cache.key(hardware.identity, str(hardware.warpgroup_memory), source)
    if (findings := _cache.load(key)) is None:
        memory, built = _built(runtime, macros)
        _require_right_results(runtime, built["probe"])
        fast_doubles = hardware.fast_doubles and _has_fast_doubles(runtime, built["chains"])
        _cache.store(key, findings := json.dumps([memory, fast_doubles]).encode())
    hardware.warpgroup_memory, hardware.fast_doubles = json.loads(findings)
