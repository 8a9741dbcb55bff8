"""Defines a job: work in numbered pieces, each of which can be made on any machine and in any order."""

from collections import deque
from collections.abc import Callable, Container, Iterable
from typing import Any, Protocol, TypeVar

from .._support._progress import Report
from .._support._threads import in_threads
from .._support._types import Bytes, Done
from ._work import WorkFolder

Piece = TypeVar("Piece")


class Job(Protocol[Piece]):
    """A job makes the tiles of an image or the strips of a film. It must pickle, to be sent to workers."""

    def sizes(self) -> list[int]:
        """Returns the number of samples in each piece."""

    def start(self, wanted: Container[int] = ()) -> Callable[[int, Done], Piece]:
        """Prepares the current device, and returns the function that makes a piece on it.

        This process is sure to make the `wanted` pieces, in order, so it may work ahead on those.
        """

    def pack(self, piece: Piece, /) -> Bytes:
        """Returns the bytes in which a piece is sent and stored. This needs no device."""


# A runner makes the pieces with those indices on a cluster, and yields each packed, with its index.
Runner = Callable[[Job[Any], list[int], Done], Iterable[tuple[int, bytes]]]


def finish(job: Job[Piece], work: WorkFolder, runner: Runner | None, phase: str, report: Report) -> None:
    """Makes and stores the pieces that `work` lacks, with `runner` or else in this process."""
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
        make = job.start(wanted=set(missing))
        pieces = ((index, make(index, done)) for index in missing)
        deque(in_threads(lambda piece: work.put(str(piece[0]), job.pack(piece[1])), pieces), maxlen=0)
