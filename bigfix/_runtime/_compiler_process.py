"""A child process that compiles OpenCL sources for this one.

A driver's compiler cannot be interrupted, compiles one program at a time, and may abort its process when it
fails. A child can be killed, several work at once, and the death of one is an ordinary error.

Parent and child exchange pickles over the child's standard input and output. The child first sends the
identity of the device that it has opened. It then answers each source with a binary, or with an error.

This uses `subprocess`, since no process pool serves. `multiprocessing` and `concurrent.futures` import the
user's `__main__` again in each worker, which reruns an unguarded script. They and loky also refuse to start a
worker from a daemonic process, such as a worker of Dask or of a `multiprocessing.Pool`.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bigfix._support._holding import hold, unheld

from . import _cache, _compile, _drivers
from ._hardware import Hardware
from ._opencl import cl

# The child makes the package `bigfix` without running its code, since it needs only this folder.
_START = f"""
import json, sys
from importlib.util import find_spec, module_from_spec
sys.path[:] = json.loads(sys.argv[1])
sys.modules["bigfix"] = module_from_spec(find_spec("bigfix"))
from {__name__} import serve
serve()
"""
PREFIX = "bigfix-helper-"  # of the name of each process's temporary folder

Answer = str | bytes | RuntimeError  # the identity of the opened device, a binary, or why there is none


class Unavailable(Exception):
    """No compiler process can run here: Python is embedded, say, or the GPU admits only one process."""


def _sweep(parent: Path) -> None:
    """Deletes the folders that killed compiler processes have left. A live one holds a lock on its log."""
    for log in parent.glob(f"{PREFIX}*/log"):
        with unheld(log, in_doubt=False) as free:
            if free:
                shutil.rmtree(log.parent, ignore_errors=True)


class CompilerProcess:
    """The parent's handle on one child, which starts at once. Raises Unavailable if it cannot."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware, self._ready = hardware, False
        # The child's PoCL gets a cache folder of its own. In the shared one it would leave the bitcode that
        # _pocl_cache.py hides from the parent's PoCL.
        self._cache_folder = _cache.pocl_folder() if hardware.pocl else _cache.folder()
        if getattr(sys, "frozen", False) or "py" not in Path(sys.executable or "").name.lower():
            raise Unavailable
        try:
            _sweep(self._cache_folder)
            self._cache_folder.mkdir(parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=self._cache_folder))
            read_end, write_end = os.pipe()  # see _ending_with_parent
            self._parent_pipe = os.fdopen(write_end, "wb")
            arguments = json.dumps(sys.path, default=str), str(hardware.index), str(read_end)
            with os.fdopen(read_end, "rb"), (self._folder / "log").open("w+b") as log:
                hold(log)  # the child inherits the lock, as its stderr
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, *arguments],
                    pass_fds=[read_end] if sys.platform == "linux" else [],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=os.environ | {"POCL_CACHE_DIR": str(self._folder), "OPENBLAS_NUM_THREADS": "1"},
                    start_new_session=True,  # out of the reach of Ctrl-C, which is for its parent to handle
                )
        except OSError as error:
            raise Unavailable from error

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _receive(self) -> Answer | None:
        """Waits for the child's next answer, and returns None if the child has died."""
        assert self._process.stdout
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            answer: Answer = pickle.load(self._process.stdout)
            return answer
        return None

    def wait_until_ready(self) -> None:
        """Waits until the child has opened the same device as its parent, or raises Unavailable."""
        if not self._ready and self._receive() != self._hardware.identity:
            self.stop()
            raise Unavailable
        self._ready = True

    def compile(self, source: str) -> bytes:
        """Returns the source's binary. On a failure it stops the child, and raises RuntimeError."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # if it has died, its log says why
            pickle.dump(source, self._process.stdin)
            self._process.stdin.flush()
        answer = self._receive()
        if isinstance(answer, bytes):
            return answer
        try:
            # On a full disk the compiler's own message is lost or misleading.
            _cache.require_disk_space(self._cache_folder)
            raise answer if isinstance(answer, RuntimeError) else RuntimeError(self._exit_report())
        finally:
            self.stop()

    def _exit_report(self) -> str:
        """Describes how the child died, with the end of its log."""
        status, words = self._process.wait(), ""
        with suppress(OSError):
            words = " ".join((self._folder / "log").read_text(errors="replace").split())[-400:]
        ending = f"signal {-status}" if status < 0 else f"status {status}"
        return f"the compiler ended with {ending}{words and ': '}{words}"

    def stop(self) -> None:
        """Kills the child, even in mid-compile, and deletes its folder."""
        self._process.kill()
        self._parent_pipe.close()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass
        shutil.rmtree(self._folder, ignore_errors=True)


@contextmanager
def _ending_with_parent(parent_pipe: int) -> Iterator[None]:
    """Makes Linux kill this process if its parent dies during the block.

    The parent's end of the pipe then closes, which raises SIGIO here, and that signal's default action ends
    even a compile that holds the GIL. Standard input cannot serve as that pipe: a write raises SIGIO too, and
    may do so after its bytes were read.
    """
    if sys.platform != "linux":
        yield
        return
    import fcntl

    fcntl.fcntl(parent_pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(parent_pipe, fcntl.F_SETFL, os.O_ASYNC)
    try:
        yield
    finally:
        fcntl.fcntl(parent_pipe, fcntl.F_SETFL, 0)


def serve() -> None:
    """Runs the child: opens the device, and compiles sources until the parent closes its pipes."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a driver prints goes to the log

    def answer(value: Answer) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        hardware = _drivers.list_hardware()[int(sys.argv[2])]
        context = hardware.new_context()
        answer(hardware.identity)
        while True:
            source = pickle.load(sys.stdin.buffer)
            try:
                with _ending_with_parent(int(sys.argv[3])):
                    binary = _compile.from_source(context, hardware, source).binaries[0]
                answer(binary)
            except RuntimeError as error:
                answer(error)
            except cl.Error as error:
                answer(RuntimeError(str(error)))
    except (BrokenPipeError, EOFError):
        shutil.rmtree(os.environ["POCL_CACHE_DIR"], ignore_errors=True)
        os._exit(0)  # without waiting for the drivers
