"""Builds programs: from the cache if they are there, several at once, and so that Ctrl-C need not wait."""

import atexit
import hashlib
import os
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import pyopencl as cl

from . import _cache, _compile, _pocl_cache
from ._hardware import Hardware
from ._helper import Helper, Unavailable

QUIET_SECONDS = 2  # a longer build says so on a terminal
IDLE_SECONDS = 15  # after which helpers are stopped, since each holds a few hundred megabytes
MOST_AT_ONCE = 10
OPENING_SECONDS = (
    0.12  # between helpers: a driver opens a GPU for one at a time, and all wait if all ask at once
)
MEMORY_FOR_EACH = 2 << 30  # a GPU gets one helper for this much memory, as each needs a context on it
REFUSAL = b"refused: "  # stands in the cache for a binary, before the cause


class Loaded(NamedTuple):
    program: Any
    digest: str  # of its binary


def _say(text: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"bigfix: {text}", file=sys.stderr, flush=True)


class _Build:
    """What the threads of one call of `Builder.build` share."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.waiting, self._count = deque(sources), len(sources)
        self.results: dict[str, tuple[bytes, Any]] = {}  # a binary, and its program if that is loaded
        self.helpers: list[Helper] = []  # that are at work on it
        self.error: Exception | None = None
        self.over = threading.Event()

    def take(self) -> str | None:
        with suppress(IndexError):
            return None if self.over.is_set() else self.waiting.popleft()
        return None

    def give(self, source: str, binary: bytes, program: Any = None) -> None:
        self.results[source] = binary, program
        if len(self.results) == self._count:
            self.over.set()


class Builder:
    """Compiles for one device. A CPU's compiler always runs in a helper, since PoCL's can end its process.

    A helper takes about a second to open a GPU, so there this process compiles too, in a thread. It takes
    only what is not `slow`, since a compile that was interrupted runs on, and holds up all that follow.
    """

    def __init__(self, context: Any, hardware: Hardware) -> None:
        self._context, self._hardware = context, hardware
        self._one_build = threading.Lock()
        self._idle: deque[Helper] = deque()
        self._timer: threading.Timer | None = None
        self._helpers_work = hardware.cpu or hardware.gpu
        self._pid = os.getpid()
        self._refusals: dict[str, bytes] = {}
        atexit.register(self._stop_idle_helpers)

    def _key(self, source: str) -> str:
        return _compile.key(self._hardware, source)

    def _loaded(self, source: str, binary: bytes, program: Any = None) -> Loaded:
        program = program or _compile.from_binary(self._context, self._hardware, binary, source)
        return Loaded(program, hashlib.sha256(binary).hexdigest())

    def _stored(self, source: str) -> Loaded | None:
        binary = self._refusals.get(source) or _cache.load(self._key(source))
        if binary and binary.startswith(REFUSAL):
            raise _compile.Refused(binary.removeprefix(REFUSAL).decode())
        with suppress(cl.Error):  # a driver may have changed without saying so
            return self._loaded(source, binary) if binary else None
        return None

    @contextmanager
    def _noting_refusal(self, source: str) -> Iterator[None]:
        try:
            yield
        except _compile.Refused as error:
            self._refusals[source] = REFUSAL + str(error).encode()
            _cache.store(self._key(source), self._refusals[source])
            raise

    def _compile_here(self, build: _Build) -> None:
        while source := build.take():
            if self._hardware.pocl:
                _cache.require_room(_cache.pocl_folder())
            with self._noting_refusal(source):
                program = _compile.from_source(self._context, self._hardware, source)
            binary = program.binaries[0]
            if self._hardware.pocl and self._hardware.cpu:  # so that it is loaded as a helper's would be
                program = None
                _pocl_cache.forget(binary)
            _cache.store(self._key(source), binary)
            build.give(source, binary, program)

    def _compile_in_helper(self, build: _Build, delay: float) -> None:
        if (helper := self._idle_helper()) is None:
            if build.over.wait(delay) or not build.waiting:
                return
            if self._hardware.pocl:
                _cache.require_room(_cache.pocl_folder())
            helper = Helper(self._hardware)
        build.helpers.append(helper)
        if build.over.is_set():  # before this helper could be seen
            return helper.stop()
        helper.wait_until_ready()
        source = build.take()
        while source:
            with self._noting_refusal(source):
                binary = helper.compile(source)
            _cache.store(self._key(source), binary)
            done, source = source, build.take()
            if not source:  # before the build can be over, and stop the helpers that are at work
                self._set_aside(helper, build)
            build.give(done, binary)
        self._set_aside(helper, build)

    def _set_aside(self, helper: Helper, build: _Build) -> None:
        with suppress(ValueError):
            build.helpers.remove(helper)
            self._idle.append(helper)

    def _idle_helper(self) -> Helper | None:
        with suppress(IndexError):
            while not (helper := self._idle.pop()).alive:
                helper.stop()
            return helper
        return None

    def _stop_idle_helpers(self) -> None:
        with suppress(IndexError):
            while os.getpid() == self._pid:  # those of a forked process belong to its parent
                self._idle.pop().stop()

    def _work(self, build: _Build, here: bool, delay: float) -> None:
        try:
            try:
                if not here and self._helpers_work:
                    return self._compile_in_helper(build, delay)
            except Unavailable:
                self._helpers_work = build.over.is_set()  # in which case it was only stopped
            self._compile_here(build)
        except Exception as error:
            build.error = build.error or error
            build.over.set()

    def _run(self, build: _Build, slow: bool) -> None:
        hardware = self._hardware
        workers = min(
            len(build.waiting), os.cpu_count() or 1, MOST_AT_ONCE, 1 + hardware.memory // MEMORY_FOR_EACH
        )
        own = not hardware.cpu and not slow
        for index in range(workers):
            delay = max(0, index - own) * OPENING_SECONDS * hardware.gpu
            threading.Thread(target=self._work, args=(build, index < own, delay), daemon=True).start()
        due: float | None = time.monotonic() + QUIET_SECONDS
        while not build.over.wait(0.1):  # Windows does not interrupt a wait without end
            if due and time.monotonic() > due:
                _say(f"compiling for {hardware.name}; later runs reuse the result")
                due = None
        if build.error:
            raise build.error

    def _compiled(self, sources: list[str], slow: bool) -> dict[str, Loaded]:
        build = _Build(sources)
        if self._timer:
            self._timer.cancel()
        try:
            self._run(build, slow)
        finally:
            build.over.set()
            for helper in list(build.helpers):
                helper.stop()
            self._timer = threading.Timer(IDLE_SECONDS, self._stop_idle_helpers)
            self._timer.daemon = True
            self._timer.start()
        return {source: self._loaded(source, *made) for source, made in build.results.items()}

    def build(self, sources: Sequence[str], slow: bool) -> list[Loaded]:
        """Put the sources that take longest first. Raises RuntimeError with the cause."""
        with self._one_build, warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some compilers always have something to say
            programs = {source: stored for source in sources if (stored := self._stored(source))}
            if missing := [source for source in dict.fromkeys(sources) if source not in programs]:
                programs |= self._compiled(missing, slow)
        return [programs[source] for source in sources]
