"""Compares the first results of each kernel with the host's, since drivers miscompile. See docs/guides/devices.md.

A check is a generator of comparisons. It is asked for as many as a small share of the call's time allows.
"""

import functools
import itertools
import random
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._device import Runtime
from ._verdict import ENOUGH, Verdict

SHARE = 0.06  # of the time that the kernels took to build and to run
LEAST_SECONDS = 0.003
RUN, RUNS = 16, 16  # a sample has so many runs of so many neighbouring elements

P = ParamSpec("P")
T = TypeVar("T")
_random = random.Random(0)


class WrongResults(RuntimeError):
    """A kernel has failed its check, and there is no other for its job."""


class Comparison(NamedTuple):
    """`cases` are hashes of the operands that it covers, the same in every process."""

    cases: Iterable[int]
    right: bool


def sample(size: int) -> Iterator[NDArray[np.int64]]:
    """Runs of flat indices: the first, the last, and others at random."""
    last = (size - 1) // RUN
    others = _random.sample(range(1, last), min(RUNS - 2, max(0, last - 1)))
    for run in dict.fromkeys([0, last, *others] if size else []):
        yield np.arange(RUN * run, min(RUN * (run + 1), size))


def note_dropped(runtime: Runtime, verdicts: Sequence[Verdict]) -> None:
    """Warns of a device's first dropped kernel."""
    first, hardware = not runtime.dropped, runtime.hardware
    runtime.dropped.update(dict.fromkeys(verdicts))
    if first:
        warnings.warn(
            f"{hardware.driver} miscompiled a kernel for {hardware.name} ({verdicts[0].subject}). bigfix has "
            "dropped it, and works in a way that may be slower. Please report the output of `bigfix check`.",
            RuntimeWarning,
            stacklevel=2,
        )


class Check:
    """Of one call, which began at `started`, and whose results these kernels have had a part in."""

    def __init__(self, runtime: Runtime, verdicts: Sequence[Verdict], started: float) -> None:
        self._runtime, self._verdicts = runtime, verdicts
        runtime.finish()
        now = time.perf_counter()
        spent = max(now - started, sum(verdict.seconds for verdict in verdicts))
        self.deadline = now + max(SHARE * spent, LEAST_SECONDS)
        for verdict in verdicts:
            verdict.seconds = 0

    def is_new(self, case: int) -> bool:
        return any(case not in verdict.cases for verdict in self._verdicts)

    def passes(self, comparisons: Iterator[Comparison]) -> bool:
        """Takes at least one. A wrong one drops all the kernels, since there is no telling which erred."""
        cases: set[int] = set()
        for covered, right in comparisons:
            if not right:
                for verdict in self._verdicts:
                    verdict.fail()
                note_dropped(self._runtime, self._verdicts)
                return False
            cases.update(itertools.islice(covered, ENOUGH))
            if time.perf_counter() > self.deadline:
                break
        for verdict in self._verdicts:
            verdict.credit(cases)
        return not any(verdict.failed for verdict in self._verdicts)  # in another thread


# The kernels without a verdict that the innermost `checked` call has launched, with their work-items.
_launched: ContextVar[dict[Verdict, tuple[Runtime, int]] | None] = ContextVar("launched", default=None)


def note_launch(runtime: Runtime, verdict: Verdict, items: int) -> None:
    if (launched := _launched.get()) is not None:
        launched.setdefault(verdict, (runtime, items))


def checked(
    compare: Callable[Concatenate[T, P], Iterator[Comparison]],
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For a function that launches hand-written kernels, and can be called again if they err.

    `compare` gets its result, and then its arguments. A second call gets other kernels, or WrongResults.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            while True:
                launched: dict[Verdict, tuple[Runtime, int]] = {}
                token, started = _launched.set(launched), time.perf_counter()
                try:
                    result = function(*args, **kwargs)
                    if not launched or not (due := [v for v, (_, n) in launched.items() if v.is_due(n)]):
                        return result
                    if Check(launched[due[0]][0], due, started).passes(compare(result, *args, **kwargs)):
                        return result
                finally:
                    _launched.reset(token)

        return call

    return decorate


def try_out(verdicts: Iterable[Verdict], trial: Callable[[], bool]) -> None:
    """For hand-written kernels whose results the host cannot follow. `trial` launches them all on data of
    its own, and says whether they were right. If this returns, they or their replacements were.
    """
    if not all(verdict.passed for verdict in verdicts):
        checked(lambda right: iter([Comparison(range(ENOUGH), right)]))(trial)()
