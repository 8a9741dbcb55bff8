"""A progress bar, which appears once a call has run for a while on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

QUIET_SECONDS = 2.0


class _Bar:
    def __init__(self, name: str, cleanup: ExitStack) -> None:
        self._name, self._cleanup, self._due = name, cleanup, time.monotonic() + QUIET_SECONDS
        self._display: Any = None
        self._phase, self._task = "", None

    def show(self, phase: str, share: float | None) -> None:
        if time.monotonic() < self._due:
            return
        if not self._display:
            from rich.console import Console  # only now, since it is slow to import
            from rich.progress import BarColumn, Progress, TaskProgressColumn

            columns = "{task.description}", BarColumn(), TaskProgressColumn()
            display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._display = self._cleanup.enter_context(display)
        if phase != self._phase:
            if self._task is not None:
                self._display.remove_task(self._task)
            self._phase = phase
            self._task = self._display.add_task(f"{self._name}: {phase}", total=None if share is None else 1)
        self._display.update(self._task, completed=min(max(share or 0, 0), 1))


_bar: ContextVar[_Bar | None] = ContextVar("bigfix progress", default=None)


@contextmanager
def shown(name: str) -> Iterator[None]:
    with ExitStack() as cleanup:
        if sys.stderr and sys.stderr.isatty():
            cleanup.callback(_bar.reset, _bar.set(_Bar(name, cleanup)))
        yield


def report(phase: str, share: float | None = None) -> None:
    """`share` is how much of the phase is done, if that is known."""
    if bar := _bar.get():
        bar.show(phase, share)
