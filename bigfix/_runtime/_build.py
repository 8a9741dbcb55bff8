"""Turns OpenCL sources into loaded programs: from the disk cache, or else by compiling them in parallel.

A driver's compiler cannot be interrupted. So each compile runs in a child process (_compiler_process.py) or
in a daemon thread, and the calling thread only waits, where Ctrl-C can reach it.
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
from typing import NamedTuple

from . import _cache, _compile, _pocl_cache
from ._compiler_process import CompilerProcess, Unavailable
from ._hardware import Hardware
from ._opencl import ClProgram, Context, cl

QUIET_SECONDS = 2  # a build that takes longer prints a notice on a terminal
IDLE_SECONDS = 15  # an idle compiler process is then stopped, since it holds a few hundred megabytes
MOST_AT_ONCE = 10  # concurrent compiles
# Processes start this far apart: a driver opens a GPU for one at a time, and all wait if all ask at once.
STAGGER_SECONDS = 0.12
MEMORY_PER_PROCESS = 2 << 30  # of device memory, since each process opens a context of its own
REFUSAL = b"refused: "  # cached in place of the binary of a refused source, followed by the cause


class Loaded(NamedTuple):
    """A program that is ready to launch. The results of checks are cached under its digest."""

    program: ClProgram
    digest: str  # the SHA-256 of its binary


def _say(text: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"bigfix: {text}", file=sys.stderr, flush=True)


class _Build:
    """The work queue and the results that the threads of one call of `Builder.build` share."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.waiting, self._count = deque(sources), len(sources)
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
        if len(self.results) == self._count:
            self.finished.set()


class Builder:
    """Compiles for one device, and keeps idle compiler processes for the next build.

    A CPU's compiler always runs in a child process, since PoCL's can crash its process. A child takes about a
    second to open a GPU, so there one thread of this process compiles too. That thread gets no `slow` build,
    since an interrupted compile runs on in it, and holds up all that follow.
    """

    def __init__(self, context: Context, hardware: Hardware) -> None:
        self._context, self._hardware = context, hardware
        self._one_build = threading.Lock()
        self._idle: deque[CompilerProcess] = deque()
        self._timer: threading.Timer | None = None
        self._can_spawn = hardware.cpu or hardware.gpu
        self._pid = os.getpid()
        self._refusals: dict[str, bytes] = {}
        atexit.register(self._stop_idle_processes)

    def _key(self, source: str) -> str:
        return _compile.key(self._hardware, source)

    def _loaded(self, source: str, binary: bytes, program: ClProgram | None = None) -> Loaded:
        program = program or _compile.from_binary(self._context, self._hardware, binary, source)
        return Loaded(program, hashlib.sha256(binary).hexdigest())

    def _stored(self, source: str) -> Loaded | None:
        """Loads the source's program from the cache, if it is there. Raises a cached refusal again."""
        binary = self._refusals.get(source) or _cache.load(self._key(source))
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
            with self._caching_refusal(source):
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

    def _work(self, build: _Build, in_thread: bool, delay: float) -> None:
        """Runs one worker thread, which compiles by itself if no child process can be started."""
        try:
            try:
                if not in_thread and self._can_spawn:
                    return self._compile_in_child(build, delay)
            except Unavailable:
                self._can_spawn = build.finished.is_set()  # if so, the child did not fail but was stopped
            self._compile_in_thread(build)
        except Exception as error:
            build.error = build.error or error
            build.finished.set()

    def _run(self, build: _Build, slow: bool) -> None:
        """Starts the worker threads, waits for the build to end, and raises its first error."""
        hardware = self._hardware
        workers = min(
            len(build.waiting), os.cpu_count() or 1, MOST_AT_ONCE, 1 + hardware.memory // MEMORY_PER_PROCESS
        )
        in_threads = int(not hardware.cpu and not slow)
        for index in range(workers):
            delay = max(0, index - in_threads) * STAGGER_SECONDS * hardware.gpu
            threading.Thread(target=self._work, args=(build, index < in_threads, delay), daemon=True).start()
        due: float | None = time.monotonic() + QUIET_SECONDS
        while not build.finished.wait(0.1):  # Windows does not interrupt a wait that has no timeout
            if due and time.monotonic() > due:
                _say(f"compiling for {hardware.name}; later runs reuse the result")
                due = None
        if build.error:
            raise build.error

    def _compiled(self, sources: list[str], slow: bool) -> dict[str, Loaded]:
        """Compiles the sources. On an error or Ctrl-C, it kills the processes that are still busy."""
        build = _Build(sources)
        if self._timer:
            self._timer.cancel()
        try:
            self._run(build, slow)
        finally:
            build.finished.set()
            for process in list(build.processes):
                process.stop()
            self._timer = threading.Timer(IDLE_SECONDS, self._stop_idle_processes)
            self._timer.daemon = True
            self._timer.start()
        return {source: self._loaded(source, *made) for source, made in build.results.items()}

    def build(self, sources: Sequence[str], slow: bool) -> list[Loaded]:
        """Returns a program for each source, or raises RuntimeError with the compiler's message.

        Compiles start in the order given, so put the slowest first. `slow` says that one of them may take
        more than a few seconds.
        """
        with self._one_build, warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some compilers always have something to say
            programs = {source: stored for source in sources if (stored := self._stored(source))}
            if missing := [source for source in dict.fromkeys(sources) if source not in programs]:
                programs |= self._compiled(missing, slow)
        return [programs[source] for source in sources]
