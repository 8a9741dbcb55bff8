"""What the commands show: progress, notes and errors."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pyopencl as cl
import typer
from rich.console import Console
from rich.progress import Progress, TaskID

from ._progress import Report


def note(text: str, kind: str = "note") -> None:
    print(f"{kind}: {text}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[Report]:
    """A bar for each stage."""
    bars, tasks = Progress(console=Console(stderr=True), redirect_stdout=False), dict[str, TaskID]()

    def report(stage: str, done: int, total: int | None) -> None:
        if stage not in tasks:
            bars.start()
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)

    try:
        yield report
    finally:
        if tasks:
            bars.stop()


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
