"""Runs the explorer's jobs on the one thread that uses the device.

The newest job goes first, so that no page waits for long work.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from .._support import _opencl


class Interrupted(BaseException):
    """Ends a job from within its progress reports. No `except Exception` on the way can swallow it."""


@dataclass(eq=False)
class Job:
    """Wraps work that can be preempted.

    `run` gets a function to call wherever newer jobs may take their turn.
    """

    run: Callable[[Callable[[], None]], None]
    restartable: bool  # it loses little by being interrupted and run again. Others are only paused.
    ended: bool = False

    def cancel(self) -> None:
        self.ended = True


class Worker:
    """Owns the thread, and a stack of the jobs that have not ended."""

    def __init__(self, device: str | None) -> None:
        self.device = device
        self._jobs: list[Job] = []  # the newest last, until they have ended
        self._changed, self._closed = threading.Condition(), False
        self._thread = threading.Thread(target=self._work, name="explorer", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> Job:
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
        return job

    def close(self, timeout: float = 3) -> None:
        with self._changed:
            self._closed = True
            for job in self._jobs:
                job.cancel()
            self._changed.notify()
        self._thread.join(timeout)

    def _newest(self) -> Job | None:
        with self._changed:
            self._jobs = [job for job in self._jobs if not job.ended]
            return self._jobs[-1] if self._jobs else None

    def _run(self, job: Job) -> None:
        def give_way() -> None:
            while (newest := self._newest()) is not job:
                if job.ended or job.restartable or not newest:
                    raise Interrupted
                self._run(newest)

        with suppress(Interrupted):
            job.run(give_way)
            job.ended = True

    def _work(self) -> None:
        with _opencl.using(self.device):
            while not self._closed:
                if job := self._newest():
                    self._run(job)
                with self._changed:
                    self._changed.wait_for(lambda: self._newest() or self._closed)
