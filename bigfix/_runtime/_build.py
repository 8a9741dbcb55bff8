"""Turns OpenCL sources into loaded programs: from the disk cache, or else by compiling them in parallel.

A driver's compiler cannot be interrupted. So each compile runs in a child process (_compiler_process.py) or
in a daemon thread, and the calling thread only waits, where Ctrl-C can reach it. A caller that has another
way to its result need not wait: it gets `Uncompiled`, and can have children compile in the background.
"""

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
from contextvars import ContextVar
from typing import NamedTuple

from . import _cache, _compile, _pocl_cache
from ._compiler_process import CompilerProcess, Unavailable
from ._hardware import Hardware
from ._opencl import ClProgram, Context, cl

QUIET_SECONDS = 1  # a longer wait for the compiler prints a notice on a terminal or in a notebook
START_SECONDS, SOURCE_SECONDS = 0.8, 0.25  # about what it takes to start a compiler, and a short source
IDLE_SECONDS = 15  # an idle compiler process is then stopped, since it holds a few hundred megabytes
EXIT_SECONDS = 5  # the longest that a process waits at its end for an interrupted compile in a thread
MOST_AT_ONCE = 10  # concurrent compiles
# Processes start this far apart: a driver opens a GPU for one at a time, and all wait if all ask at once.
STAGGER_SECONDS = 0.12
MEMORY_PER_PROCESS = 2 << 30  # of device memory, since each process opens a context of its own
REFUSAL = b"refused: "  # cached in place of the binary of a refused source, followed by the cause

# False makes a build raise Uncompiled rather than wait for the compiler. _offload.py sets it.
may_wait: ContextVar[bool | None] = ContextVar("bigfix may wait", default=None)


class Loaded(NamedTuple):
    """A program that is ready to launch. The results of checks are cached under its digest."""

    program: ClProgram
    digest: str  # the SHA-256 of its binary


class Uncompiled(Exception):
    """Some sources are not in the cache, and waiting for them would take about `seconds`."""

    def __init__(self, builder: "Builder", sources: Sequence[str], seconds: float) -> None:
        self._builder, self.sources, self.seconds = builder, sources, seconds

    @property
    def can_begin(self) -> bool:
        """Whether there are child processes. A thread that compiled on at exit could crash the driver."""
        return self._builder.can_spawn

    def begin(self) -> threading.Event | None:
        """Starts to compile in the background, if a core is free. The event is set when that has ended."""
        return self._builder.begin(self.sources)


def _say(text: str) -> None:
    if sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
        print(f"bigfix: {text}", file=sys.stderr, flush=True)


class _Build:
    """The work queue and the results that the threads of one call of `Builder.build` share."""

    def __init__(self, sources: Sequence[str], background: bool = False) -> None:
        self.sources, self.waiting, self.background = sources, deque(sources), background
        self.results: dict[str, tuple[bytes, ClProgram | None]] = {}  # the program, if it is loaded
        self.processes: list[CompilerProcess] = []  # those that are busy with this build
        self.error: Exception | None = None
        self.finished = threading.Event()

    def take(self) -> str | None:
        """Returns the next source to compile, or None if there is none or the build has ended."""
        with suppress(IndexError):
            return None if self.finished.is_set() else self.waiting.popleft()
        return None

    def give(self, source: str, binary: bytes, program: ClProgram | None = None) -> None:
        """Records one result. The last one ends the build."""
        self.results[source] = binary, program
        if len(self.results) == len(self.sources):
            self.finished.set()

    def abandon(self) -> None:
        """Ends the build, and kills the processes that are still busy with it."""
        self.finished.set()
        for process in list(self.processes):
            process.stop()


class Builder:
    """Compiles for one device, and keeps idle compiler processes for the next build.

    A CPU's compiler always runs in a child process, since PoCL's can crash its process. A child takes about a
    second to open a GPU, so there one thread of this process compiles too. That thread gets no `slow` build,
    since an interrupted compile runs on in it, and holds up all that follow.
    """

    def __init__(self, context: Context, hardware: Hardware) -> None:
        self._context, self._hardware = context, hardware
        self._one_build = threading.Lock()
        self._in_the_driver = threading.Lock()  # is held by a thread of this process while it compiles
        self._idle: deque[CompilerProcess] = deque()
        self._timer: threading.Timer | None = None
        self.can_spawn = hardware.cpu or hardware.gpu
        self._pid = os.getpid()
        self._refusals: dict[str, bytes] = {}
        self._background: dict[_Build, threading.Event] = {}  # each with the event of its end
        self._unclaimed: dict[str, bytes] = {}  # what the background has compiled, in case the cache is off
        atexit.register(self._at_exit)

    def _key(self, source: str) -> str:
        return _compile.key(self._hardware, source)

    def _loaded(self, source: str, binary: bytes, program: ClProgram | None = None) -> Loaded:
        program = program or _compile.from_binary(self._context, self._hardware, binary, source)
        return Loaded(program, hashlib.sha256(binary).hexdigest())

    def _stored(self, source: str) -> Loaded | None:
        """Loads the source's program from the cache, if it is there. Raises a cached refusal again."""
        binary = self._refusals.get(source) or self._unclaimed.get(source) or _cache.load(self._key(source))
        if binary and binary.startswith(REFUSAL):
            raise _compile.Refused(binary.removeprefix(REFUSAL).decode())
        with suppress(cl.Error):  # a driver may have changed without saying so
            return self._loaded(source, binary) if binary else None
        return None

    @contextmanager
    def _caching_refusal(self, source: str) -> Iterator[None]:
        try:
            yield
        except _compile.Refused as error:
            self._refusals[source] = REFUSAL + str(error).encode()
            _cache.store(self._key(source), self._refusals[source])
            raise

    def _compile_in_thread(self, build: _Build) -> None:
        while source := build.take():
            if self._hardware.pocl:
                _cache.require_disk_space(_cache.pocl_folder())
            with self._in_the_driver, self._caching_refusal(source):
                program = _compile.from_source(self._context, self._hardware, source)
                binary = program.binaries[0]
            if self._hardware.pocl and self._hardware.cpu:  # reload it from the binary; see _pocl_cache.py
                program = None
                _pocl_cache.forget(binary)
            _cache.store(self._key(source), binary)
            build.give(source, binary, program)

    def _compile_in_child(self, build: _Build, delay: float) -> None:
        """Feeds sources to an idle compiler process, or to one that it starts after `delay` seconds."""
        if (process := self._idle_process()) is None:
            if build.finished.wait(delay) or not build.waiting:
                return
            if self._hardware.pocl:
                _cache.require_disk_space(_cache.pocl_folder())
            process = CompilerProcess(self._hardware)
        build.processes.append(process)
        if build.finished.is_set():  # the build ended before it could see this process and stop it
            return process.stop()
        process.wait_until_ready()
        source = build.take()
        while source:
            with self._caching_refusal(source):
                binary = process.compile(source)
            _cache.store(self._key(source), binary)
            done, source = source, build.take()
            if not source:  # do this first: the last result ends the build, which kills busy processes
                self._mark_idle(process, build)
            build.give(done, binary)
        self._mark_idle(process, build)

    def _mark_idle(self, process: CompilerProcess, build: _Build) -> None:
        with suppress(ValueError):
            build.processes.remove(process)
            self._idle.append(process)

    def _idle_process(self) -> CompilerProcess | None:
        with suppress(IndexError):
            while not (process := self._idle.pop()).alive:
                process.stop()
            return process
        return None

    def _stop_idle_processes(self) -> None:
        with suppress(IndexError):
            while os.getpid() == self._pid:  # after a fork, the compiler processes belong to the parent
                self._idle.pop().stop()

    def _at_exit(self) -> None:
        """Abandons the builds in the background, so that a process never waits for them at its end.

        After Ctrl-C, a thread may still be in the driver, which can crash if it is unloaded meanwhile. Such a
        compile is short, so it gets some time to end.
        """
        if os.getpid() == self._pid:
            for build in list(self._background):
                build.abandon()
            self._stop_idle_processes()
            self._in_the_driver.acquire(timeout=EXIT_SECONDS)

    def _work(self, build: _Build, in_thread: bool, delay: float) -> None:
        """Runs one worker thread, which compiles by itself if no child process can be started."""
        try:
            try:
                if not in_thread and self.can_spawn:
                    return self._compile_in_child(build, delay)
            except Unavailable:
                self.can_spawn = build.finished.is_set()  # if so, the child did not fail but was stopped
            build.finished.set() if build.background else self._compile_in_thread(build)
        except Exception as error:
            build.error = build.error or error
            build.finished.set()

    def _wait(self, event: threading.Event, say: bool = True) -> None:
        due = time.monotonic() + QUIET_SECONDS
        while not event.is_set():
            if say and time.monotonic() >= due:
                _say(f"compiling for {self._hardware.name}; later runs reuse the result")
                say = False
            event.wait(0.1)  # Windows does not interrupt a wait that has no timeout

    @property
    def _most_workers(self) -> int:
        return min(os.cpu_count() or 1, MOST_AT_ONCE, 1 + self._hardware.memory // MEMORY_PER_PROCESS)

    def _run(self, build: _Build, workers: int, in_threads: int) -> None:
        """Starts the worker threads, waits for the build to end, and raises its first error.

        On an error or Ctrl-C, it kills the processes that are still busy.
        """
        if self._timer:
            self._timer.cancel()
        try:
            for index in range(min(workers, len(build.sources))):
                delay = max(0, index - in_threads) * STAGGER_SECONDS * self._hardware.gpu
                threading.Thread(
                    target=self._work, args=(build, index < in_threads, delay), daemon=True
                ).start()
            self._wait(build.finished, say=not build.background)
        finally:
            build.abandon()
            self._timer = threading.Timer(IDLE_SECONDS, self._stop_idle_processes)
            self._timer.daemon = True
            self._timer.start()
        if build.error:
            raise build.error

    def _run_in_background(self, build: _Build) -> None:
        """Compiles, and keeps any error to itself. A caller that waits for the same source will meet it."""
        with suppress(Exception):
            self._run(build, workers=1, in_threads=0)
        self._unclaimed.update({source: binary for source, (binary, _) in build.results.items()})
        self._background.pop(build).set()

    def _ends(self, sources: Sequence[str]) -> list[threading.Event]:
        """Returns the events of the builds in the background that have any of these sources."""
        return [end for build, end in list(self._background.items()) if set(build.sources) & set(sources)]

    def begin(self, sources: Sequence[str]) -> threading.Event | None:
        """Does `Uncompiled.begin`. Half of the cores are left to the program."""
        if ends := self._ends(sources):
            return ends[0]
        if not self.can_spawn or len(self._background) >= max(1, self._most_workers // 2):
            return None
        end = self._background[build := _Build(sources, background=True)] = threading.Event()
        threading.Thread(target=self._run_in_background, args=(build,), daemon=True).start()
        return end

    def _uncompiled(self, sources: Sequence[str]) -> Uncompiled:
        start = START_SECONDS * (self._hardware.cpu and not self._idle)
        return Uncompiled(self, sources, start + SOURCE_SECONDS * -(-len(sources) // self._most_workers))

    def _programs(self, sources: Sequence[str], slow: bool) -> dict[str, Loaded]:
        if may_wait.get() is not False:
            for end in self._ends(sources):
                self._wait(end)
        programs = {source: stored for source in sources if (stored := self._stored(source))}
        if missing := [source for source in dict.fromkeys(sources) if source not in programs]:
            if may_wait.get() is False:
                raise self._uncompiled(missing)
            self._run(build := _Build(missing), self._most_workers, int(not self._hardware.cpu and not slow))
            programs |= {source: self._loaded(source, *made) for source, made in build.results.items()}
        for source in sources:
            self._unclaimed.pop(source, None)
        return programs

    def build(self, sources: Sequence[str], slow: bool) -> list[Loaded]:
        """Returns a program for each source, or raises RuntimeError with the compiler's message.

        Compiles start in the order given, so put the slowest first. `slow` says that one of them may take
        more than a few seconds.
        """
        if may_wait.get() is False and self._one_build.locked():  # another thread is waiting for its own
            raise self._uncompiled(sources)
        with self._one_build, warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some compilers always have something to say
            programs = self._programs(sources, slow)
        return [programs[source] for source in sources]
