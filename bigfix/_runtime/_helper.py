"""A process that compiles for this one.

A driver's compiler cannot be interrupted, compiles one program at a time, and may end its process when it
fails. A helper can be killed, several work at once, and the death of one is an ordinary error.

The two exchange pickles over the helper's standard input and output. Its first says that it has opened the
device. It then answers each source with a binary, or with an error.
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
from typing import Any

import pyopencl as cl

from bigfix._support._holding import hold, unheld

from . import _cache, _compile, _drivers
from ._hardware import Hardware

_START = f"import json, sys; sys.path[:] = json.loads(sys.argv[1]); from {__name__} import serve; serve()"
PREFIX = "bigfix-helper-"  # of its folder


class Unavailable(Exception):
    """No helper can run here: Python is embedded in a program, say, or the GPU takes only one process."""


def _sweep(parent: Path) -> None:
    """Deletes the folders of helpers that were killed. One that is alive holds its log."""
    for log in parent.glob(f"{PREFIX}*/log"):
        with unheld(log, in_doubt=False) as free:
            if free:
                shutil.rmtree(log.parent, ignore_errors=True)


class Helper:
    def __init__(self, hardware: Hardware) -> None:
        self._hardware, self._ready = hardware, False
        # Its PoCL gets a cache of its own, so that the files that `from_binary` hides are not found after
        # all.
        self._parent = _cache.pocl_folder() if hardware.pocl else _cache.folder()
        if getattr(sys, "frozen", False) or "py" not in Path(sys.executable or "").name.lower():
            raise Unavailable
        try:
            _sweep(self._parent)
            self._parent.mkdir(parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=self._parent))
            far, near = os.pipe()  # see _ending_with_parent
            self._lifeline = os.fdopen(near, "wb")
            arguments = json.dumps(sys.path, default=str), str(hardware.index), str(far)
            with os.fdopen(far, "rb"), (self._folder / "log").open("w+b") as log:
                hold(log)  # which the helper inherits
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, *arguments],
                    pass_fds=[far] if sys.platform == "linux" else [],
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

    def _receive(self) -> Any:
        """None if the helper has died."""
        assert self._process.stdout
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            return pickle.load(self._process.stdout)

    def wait_until_ready(self) -> None:
        if not self._ready and self._receive() != self._hardware.identity:
            self.stop()
            raise Unavailable
        self._ready = True

    def compile(self, source: str) -> bytes:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # if it has died, its log says why
            pickle.dump(source, self._process.stdin)
            self._process.stdin.flush()
        answer = self._receive()
        if isinstance(answer, bytes):
            return answer
        try:
            _cache.require_room(
                self._parent
            )  # on a full disk, the compiler's own words are lost or misleading
            raise answer or RuntimeError(self._last_words())
        finally:
            self.stop()

    def _last_words(self) -> str:
        status, words = self._process.wait(), ""
        with suppress(OSError):
            words = " ".join((self._folder / "log").read_text(errors="replace").split())[-400:]
        ending = f"signal {-status}" if status < 0 else f"status {status}"
        return f"the compiler ended with {ending}{words and ': '}{words}"

    def stop(self) -> None:
        self._process.kill()
        self._lifeline.close()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass
        shutil.rmtree(self._folder, ignore_errors=True)


@contextmanager
def _ending_with_parent(lifeline: int) -> Iterator[None]:
    """If the parent is killed, its end of this pipe closes. Linux then sends SIGIO, which ends a compile.

    Nothing is written to the pipe, since a write sends SIGIO too, and may do so after its bytes were read.
    """
    if sys.platform != "linux":
        yield
        return
    import fcntl

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    try:
        yield
    finally:
        fcntl.fcntl(lifeline, fcntl.F_SETFL, 0)


def serve() -> None:
    """The helper's side. It ends when its parent does."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a driver prints goes to the log

    def answer(value: Any) -> None:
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
