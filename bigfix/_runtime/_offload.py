"""Decides whether a call runs on the host or on its device, and when its kernels are worth compiling.

The results are the same, so only time counts. As in the ski-rental problem, an operation stays on the host
until it has cost there about as much as the next step towards the device would:

1. Open OpenCL and look for the kernels in the cache.
2. Compile those that are missing, in the background. They take over at a later call.

A call waits for the compiler only if it would take longer on the host. See "The host engine" in
docs/internals/design.md.
"""

import functools
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, ParamSpec, TypeVar

from bigfix._ir._interpreter import OutOfTime

from . import _options
from ._build import Uncompiled, may_wait
from ._choice import Device, has_driver

LAUNCH_SECONDS = 25e-6  # that a call on a device takes at least
SMALL_SECONDS = 40e-6  # a call that the host does in less never leaves it
ROUND_TRIP_SECONDS = 1e-3  # to send a few operands to a device, launch a kernel and read its results
LOAD_SECONDS = 0.02  # to plan a call, and to load its kernels from the cache
OPEN_SECONDS = 0.15  # to load the drivers, and to open a device
EARNED = 0.25  # of the time to compile. It need not be all of it, since the compiler runs on another core.
# Each call that fetches its operands from the device counts for so long. So a loop that would move its arrays
# back and forth soon earns the kernels that keep them there.
BOUNCE_SECONDS = 0.01

P = ParamSpec("P")
T = TypeVar("T")


class Work(NamedTuple):
    """What a call would cost on the host."""

    device: Device
    seconds: float  # infinite if its arrays are too large for Python's integers
    fetches: bool = False  # some operand is only on the device; `seconds` includes reading that


class _Savings:
    """The time that a device would lately have saved this process, all calls together.

    Arrays that go to a device stay there, and then even the smallest call on them costs a launch. So a
    program of mostly small calls is left on the host, although a few of them would be quicker elsewhere.
    """

    seconds, small_calls = 0.0, 0

    def add(self, host_seconds: float) -> None:
        lost, self.small_calls = LAUNCH_SECONDS * (1 + self.small_calls), 0
        self.seconds = min(max(self.seconds - lost, 0) + host_seconds, 2 * OPEN_SECONDS)


savings = _Savings()


class Offload:
    """The account of one operation on one device: its time on the host, and the state of its kernels."""

    def __init__(self, load_seconds: float = LOAD_SECONDS) -> None:
        self._load_seconds, self._spent = load_seconds, 0.0
        self._ready = False  # the last attempt on the device found all its kernels
        self._missing: Uncompiled | None = None  # what it did not find otherwise
        self._compiling: threading.Event | None = None  # is set when the background has done with those

    @property
    def _patience(self) -> float:
        """How long a loop may go on on the host, which is about the time to get to the device."""
        return ROUND_TRIP_SECONDS if self._ready else self._missing.seconds if self._missing else OPEN_SECONDS

    def _is_due(self, work: Work, waits: bool) -> bool:
        """Returns whether to try the device."""
        if waits:
            return True
        gains = work.fetches or savings.seconds + work.seconds > OPEN_SECONDS
        if self._missing:
            return gains and bool(self._compiling and self._compiling.is_set())
        return gains and (self._ready or self._spent + work.seconds > self._load_seconds)

    def _note_missing(self, missing: Uncompiled) -> None:
        """Keeps what an attempt lacked. If the background has failed at that, it is not asked again."""
        failed = self._compiling and self._missing and self._missing.sources == missing.sources
        if failed and missing.can_begin:
            self._spent = -math.inf
        self._ready, self._missing, self._compiling = False, missing, None

    def _charge(self, work: Work, seconds: float) -> None:
        """Adds a call on the host to the account, and starts the compiler once that has been earned."""
        savings.add(seconds)
        if work.fetches and self._missing:  # the calls before this one had better wait for its kernels too
            savings.seconds = 0
        self._spent += seconds + BOUNCE_SECONDS * work.fetches
        if (missing := self._missing) and not self._compiling and self._spent >= EARNED * missing.seconds:
            self._compiling = missing.begin()
            if not missing.can_begin and self._spent >= missing.seconds:
                missing.seconds = 0  # so the next call waits

    def run(
        self,
        work: Work,
        on_host: Callable[[float], T],
        on_device: Callable[[], T],
        size: int = 1,
        wait: bool = True,
    ) -> T:
        """Returns the result of one of the two functions, each of which may be called and abandoned.

        `on_host` takes a deadline, after which a loop over its `size` elements raises OutOfTime. Without
        `wait`, the call never waits for the compiler.
        """
        engine = _options.current().engine
        if engine == "host":
            return on_host(math.inf)
        if engine != "auto" or may_wait.get() is not None:  # then it is a part of an attempt on the device
            return on_device()
        while True:
            waits = bool(wait and self._missing and work.seconds > self._missing.seconds)
            if (work.fetches or work.seconds >= SMALL_SECONDS) and self._is_due(work, waits):
                token = may_wait.set(waits)
                try:
                    if not has_driver(work.device):
                        break
                    result = on_device()
                except Uncompiled as missing:
                    self._note_missing(missing.with_traceback(None))
                    continue
                finally:
                    may_wait.reset(token)
                self._ready, self._missing, self._compiling = True, None, None
                return result
            started = time.perf_counter()
            try:
                return on_host(started + max(self._patience, 2 * work.seconds))
            except OutOfTime as late:
                whole = (time.perf_counter() - started) * max(2, size / (1 + late.args[0]))
                work = work._replace(seconds=whole)
            finally:
                self._charge(work, time.perf_counter() - started)
        return on_host(math.inf)


def offloaded(on_host: Callable[P, T], cost: Callable[P, Work]) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Decorates a function that launches kernels, so that its twin `on_host` runs where that is quicker.

    The function has to be safe to abandon wherever it builds a kernel.
    """

    def decorate(on_device: Callable[P, T]) -> Callable[P, T]:
        accounts: dict[Device, Offload] = defaultdict(Offload)

        @functools.wraps(on_device)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            work = cost(*args, **kwargs)
            if work.seconds < SMALL_SECONDS and not work.fetches and _options.current().engine == "auto":
                savings.small_calls += 1
                return on_host(*args, **kwargs)
            return accounts[work.device].run(
                work, lambda _: on_host(*args, **kwargs), lambda: on_device(*args, **kwargs)
            )

        return call

    return decorate
