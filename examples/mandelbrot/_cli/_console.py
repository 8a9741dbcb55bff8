"""What the commands show: progress, notes and errors."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyopencl as cl
import typer

from bigfix_mandelbrot._support._progress import Report

QUIET_SECONDS = 0.8


def note(text: str, kind: str = "note") -> None:
    print(f"{kind}: {text}", file=sys.stderr)


def advise(on_limit: str | None) -> None:
    if on_limit:
        note(f"{on_limit}; raise --iterations", "warning")


@contextmanager
def progress() -> Iterator[Report]:
    """A bar for each stage, once the work has proved slow enough to need them."""
    due, bars = time.monotonic() + QUIET_SECONDS, None
    tasks: dict[str, Any] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal bars
        if time.monotonic() < due:
            return
        if bars is None:
            from rich.console import Console
            from rich.progress import Progress

            bars = stack.enter_context(Progress(console=Console(stderr=True), redirect_stdout=False))
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)

    with ExitStack() as stack:
        yield report


@contextmanager
def errors_reported() -> Iterator[None]:
    try:
        yield
    except (MemoryError, OSError, RuntimeError, ValueError, cl.Error) as error:
        if isinstance(error, OSError) and error.filename:
            note(f"{error.filename}: {error.strerror}", "error")
        else:
            note(str(error) or repr(error), "error")
        raise typer.Exit(1) from None
