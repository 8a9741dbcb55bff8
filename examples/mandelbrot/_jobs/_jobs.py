"""Work that comes in numbered pieces, each of which can be made anywhere and in any order."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from .._support._progress import Report
from .._support._threads import in_threads
from ._work import WorkFolder

Done = Callable[[int], None]  # is told of each lot of samples that has been finished


class Job(Protocol):
    """It can be pickled."""

    def sizes(self) -> list[int]:
        """The samples in each piece."""

    def start(self) -> Callable[[int, Done], Any]:
        """Prepares the current device, and returns the function that makes a piece on it."""

    def pack(self, piece: Any, /) -> bytes | memoryview:
        """A piece as it is sent and stored. This needs no device."""


Runner = Callable[[Job, list[int], Done], Iterable[tuple[int, bytes]]]


def finish(job: Job, work: WorkFolder, runner: Runner | None, phase: str, report: Report) -> None:
    """Makes the pieces that `work` lacks: here, or with `runner`."""
    sizes = job.sizes()
    missing = [index for index in range(len(sizes)) if not work.find(str(index))]
    total = sum(sizes)
    finished = total - sum(sizes[index] for index in missing)

    def done(samples: int) -> None:
        nonlocal finished
        finished += samples
        report(phase, finished, total)

    done(0)
    if missing and runner:
        for index, data in runner(job, missing, done):
            work.put(str(index), data)
    elif missing:  # the device goes on while earlier pieces are packed and stored
        make = job.start()
        pieces = ((index, make(index, done)) for index in missing)
        deque(in_threads(lambda piece: work.put(str(piece[0]), job.pack(piece[1])), pieces), maxlen=0)
