"""Work that comes in numbered pieces, each of which can be made anywhere and in any order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from ._progress import Report
from ._work import Work

THREADS = 4
Item = TypeVar("Item")
Result = TypeVar("Result")
Done = Callable[[int], None]  # is told of each lot of samples that has been finished


class Job(Protocol):
    """It can be pickled."""

    def sizes(self) -> list[int]:
        """The samples in each piece."""

    def start(self) -> Callable[[int, Done], Any]:
        """Prepares the current device, and returns the function that makes a piece on it."""

    def pack(self, piece: Any, /) -> bytes:
        """A piece as it is sent and stored. This needs no device."""


Runner = Callable[[Job, list[int], Done], Iterable[tuple[int, bytes]]]


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with only a few items taken ahead."""
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def finish(job: Job, work: Work, runner: Runner | None, stage: str, report: Report) -> None:
    """Makes the pieces that `work` lacks: here, or with `runner`."""
    sizes = job.sizes()
    missing = [index for index in range(len(sizes)) if not work.has(str(index))]
    total = sum(sizes)
    finished = total - sum(sizes[index] for index in missing)

    def done(samples: int) -> None:
        nonlocal finished
        finished += samples
        report(stage, finished, total)

    done(0)
    if missing and runner:
        for index, data in runner(job, missing, done):
            work.put(str(index), data)
    elif missing:  # the device goes on while earlier pieces are packed and stored
        make = job.start()
        pieces = ((index, make(index, done)) for index in missing)
        deque(in_threads(lambda piece: work.put(str(piece[0]), job.pack(piece[1])), pieces), maxlen=0)
