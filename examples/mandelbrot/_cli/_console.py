"""Shows the commands' progress, notes and errors on the terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import pyopencl as cl
from click.exceptions import Exit

from .._support._progress import Report

if TYPE_CHECKING:
    from rich.progress import TaskID

QUIET_SECONDS = 0.8


def note(text: str, kind: str = "note") -> None:
    print(f"{kind}: {text}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[Report]:
    """Yields a function that draws a bar for each phase, once the work has proved slow."""
    due, bars = time.monotonic() + QUIET_SECONDS, None
    tasks: dict[str, TaskID] = {}

    def report(phase: str, done: int, total: int | None) -> None:
        nonlocal bars
        if time.monotonic() < due:
            return
        if bars is None:
            from rich.console import Console
            from rich.progress import Progress

            bars = stack.enter_context(Progress(console=Console(stderr=True), redirect_stdout=False))
        if phase not in tasks:
            tasks[phase] = bars.add_task(phase, total=total)
        bars.update(tasks[phase], completed=done, total=total)

    with ExitStack() as stack:
        yield report


class Terminal:
    """Reports a job's notes, warnings and progress on stderr."""

    note, progress = staticmethod(note), staticmethod(progress)

    @staticmethod
    def warn(text: str) -> None:
        note(text, "warning")


@contextmanager
def errors_reported() -> Iterator[None]:
    """Turns an expected error into one line on stderr and the exit status 1, and Ctrl-C into 130."""
    try:
        yield
    except (MemoryError, OSError, RuntimeError, ValueError, cl.Error) as error:
        if isinstance(error, OSError) and error.filename:
            (subject, *_) = getattr(error, "__notes__", [error.filename])
            note(f"{subject}: {error.strerror}", "error")
        else:
            note(str(error) or repr(error), "error")
        raise Exit(1) from None
    except KeyboardInterrupt:
        raise Exit(130) from None
