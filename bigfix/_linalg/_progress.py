"""Lets a solver report its progress from any depth, without a callback being passed down to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bigfix._support._progress import Report, progress_bars

QUIET_SECONDS = 2.0  # a shorter call shows no bar

_current: ContextVar[tuple[str, Report] | None] = ContextVar("bigfix progress", default=None)


@contextmanager
def shown(name: str) -> Iterator[None]:
    """Shows the reports made in the block on a terminal, under the name of the public function."""
    with progress_bars(QUIET_SECONDS, transient=True) as show:
        token = _current.set((name, show))
        try:
            yield
        finally:
            _current.reset(token)


def report(phase: str, share: float | None = None) -> None:
    """Names the solver's current phase, and the fraction of it that is done if that is known."""
    if current := _current.get():
        name, show = current
        show(f"{name}: {phase}", min(max(share or 0, 0), 1), None if share is None else 1)
