"""Progress bars on standard error, drawn by rich, for the library and the commands alike."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# Called with the name of a phase, how much of it is done, and how much there is (None if unknown).
Report = Callable[[str, float, float | None], None]


def _display(transient: bool) -> "Progress":
    from rich import console, progress  # only now, since it is slow to import

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.SpinnerColumn() if transient else progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=transient,
        redirect_stdout=False,
    )


@contextmanager
def progress_bars(quiet_seconds: float, transient: bool = False) -> Iterator[Report]:
    """Yields a function that shows a bar for each phase, once the block has run for `quiet_seconds`.

    A `transient` display leaves no trace: it appears only on a terminal, shows only the latest phase, and is
    erased at the end.
    """
    due, display = time.monotonic() + quiet_seconds, None
    hidden = transient and not (sys.stderr and sys.stderr.isatty())
    bars: dict[str, TaskID] = {}

    def report(phase: str, done: float, total: float | None) -> None:
        nonlocal display
        if hidden or time.monotonic() < due:
            return
        if display is None:
            display = cleanup.enter_context(_display(transient))
        if phase not in bars:
            if transient and bars:
                display.remove_task(bars.popitem()[1])
            bars[phase] = display.add_task(phase, total=total)
        display.update(bars[phase], completed=done, total=total)

    with ExitStack() as cleanup:
        yield report
