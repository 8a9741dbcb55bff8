"""Chooses the sizes that the layout lab sweeps on a device, and times one case by the device's own clock."""

from typing import NamedTuple

import pytest

import bigfix as bf
from bigfix._backend._engines import Unfit
from bigfix._runtime._choice import runtime

LEAST_BYTES = 24 << 20  # the least size of an operand
BYTES_FOR_RATE = 1e-3  # operand bytes for each 24-bit limb product a second; more would take too long


class Sweep:
    """The operand size, the rounds, and the lists of widths, workers and work-group sizes for one device."""

    def __init__(self, device, long, engine, megabytes):
        self.device, self.engine, self.hardware = device, engine, device._hardware
        gpu, units = self.hardware.gpu, self.hardware.units
        # NVIDIA reports only its small caches, so a GPU gets a floor that is above any of today's.
        cache = max(device.opencl.global_mem_cache_size, 192 << 20 if gpu else LEAST_BYTES)
        wanted = min(cache, self.hardware.memory // 32)
        affordable = wanted if long else max(LEAST_BYTES, int(self.hardware.rate * BYTES_FOR_RATE))
        self.bytes = megabytes << 20 if megabytes else min(wanted, affordable)
        self.in_cache = self.bytes < wanted
        self.rounds = 21 if long else 9 if gpu else 5
        self.bits = 1536  # where the width is not what varies
        doublings = range(9, (units * 2048).bit_length(), 1 if long else 2)
        self.lists = {
            "bits": [384, 768, 1536, 3072, 6144, 12288] if long else [384, 1536, 6144][: 3 if gpu else 2],
            "workers": [*(1 << n for n in doublings), units * 2048]
            if gpu
            else [1, units, 8 * units, 512, 4096],
            "group": [
                n for n in ((32, 64, 128, 256, 512) if gpu else (1, 32)) if n <= self.hardware.largest_group
            ],
        }

    def size(self, bits):
        """Returns a batch size that fills `bytes`. It is a power of two, the worst case for the stride."""
        return max(64, 1 << (8 * self.bytes // bits - 1).bit_length())

    def __str__(self):
        return f"{self.device.name}, {self.hardware.driver}"


class Timing(NamedTuple):
    """The measured rate of one variant. It is compared with the other variants of its case and experiment."""

    experiment: str
    case: str
    variant: str
    rate: float  # the median
    unit: str
    spread: float  # the interquartile range, as a share of the median
    details: dict


class _DeviceClock:
    """A timer for pytest-benchmark that advances only while a kernel runs, by OpenCL's profiling events."""

    __name__ = "device_clock"

    def __init__(self):
        self.seconds, self.runtime = 0.0, None

    def __call__(self):
        for event in self.runtime.events if self.runtime else ():
            event.wait()
            self.seconds += (event.profile.end - event.profile.start) / 1e9
        if self.runtime:
            self.runtime.events = []
        return self.seconds


device_clock = _DeviceClock()


class Bench:
    def __init__(self, benchmark, sweep, timings):
        self.benchmark, self.sweep, self.timings = benchmark, sweep, timings
        self.runtime = runtime(sweep.device)

    def observe(self, work):
        """Runs `work` once, and returns its last kernel and the bytes of scratch that it took."""
        kernels, scratch = [], [0]
        launch, allocate = self.runtime.launch, self.runtime.allocate

        def noting_allocate(size, what, *details):
            scratch.append(size * (what == "working memory"))
            return allocate(size, what, *details)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self.runtime, "launch", lambda k, *rest: (kernels.append(k), launch(k, *rest)))
            patch.setattr(self.runtime, "allocate", noting_allocate)
            work()
        return kernels[-1], max(scratch)

    def time(self, name, work, check, count, unit, details=lambda rate: {}):
        """Times `work`, which does `count` units, and records that if `check` passes its result."""
        try:
            work(), work()  # compiles, and touches the memory of two results, since one outlives its round
        except Unfit as error:
            pytest.skip(str(error))
        bf.synchronize()
        self.runtime.events, device_clock.runtime = [], self.runtime
        try:
            result = self.benchmark.pedantic(work, rounds=self.sweep.rounds)
        finally:
            self.runtime.events = device_clock.runtime = None
        check(result)
        if not self.benchmark.stats:
            pytest.skip("pytest-benchmark is off, as it is under -n")
        stats = self.benchmark.stats.stats
        rate = count / stats.median
        self.timings.append(Timing(*name, rate, unit, stats.iqr / stats.median, details(rate)))
        self.benchmark.extra_info.update(self.timings[-1]._asdict())
