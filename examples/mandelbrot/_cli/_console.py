"""Shows the commands' progress, notes and errors on the terminal."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from click.exceptions import Exit

from bigfix._support._progress import progress_bars

from .._support import _opencl
from .._support._progress import Report

QUIET_SECONDS = 0.8


def note(text: str, kind: str = "note") -> None:
    print(f"{kind}: {text}", file=sys.stderr)


def progress() -> AbstractContextManager[Report]:
    """Gives a function that draws a bar for each phase, once the work has proved slow."""
    return progress_bars(QUIET_SECONDS)


class Terminal:
    """Reports a job's notes, warnings and progress on stderr."""

    note, progress = staticmethod(note), staticmethod(progress)

    @staticmethod
    def warn(text: str) -> None:
        note(text, "warning")


@contextmanager
def errors_reported() -> Iterator[None]:
    """Turns an expected error into one line on stderr and the exit status 1, and Ctrl-C into 130.

    A Python warning, such as the library's about a missing driver, becomes a note.
    """
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            yield
    except _opencl.expected_errors() as error:
        if isinstance(error, OSError) and error.filename:
            (subject, *_) = getattr(error, "__notes__", [error.filename])
            note(f"{subject}: {error.strerror}", "error")
        else:
            note(str(error) or repr(error), "error")
        raise Exit(1) from None
    except KeyboardInterrupt:
        raise Exit(130) from None
