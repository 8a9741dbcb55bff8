"""Defines how long work reports its progress, so that it runs alike under a terminal, a page or Python."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

# Called with the name of a phase, how much of it is done, and how much there is (None if unknown).
Report = Callable[[str, int, int | None], None]


def silent(phase: str, done: int, total: int | None) -> None:
    pass


class Reporter(Protocol):
    """A job sends its notes, warnings and progress to its user through a reporter."""

    def note(self, text: str) -> None: ...

    def warn(self, text: str) -> None: ...

    def progress(self) -> AbstractContextManager[Report]: ...


class Quiet:
    """Reports for the Python API: it raises warnings, and shows nothing else."""

    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=5)

    def progress(self) -> AbstractContextManager[Report]:
        return nullcontext(silent)
