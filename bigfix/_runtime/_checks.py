"""Compares the first results of each new kernel with the host's, since OpenCL drivers miscompile.

The code that launches a kernel supplies a generator of `Comparison`s, each of a few elements. A `Check` draws
from it for a small share of the call's time, and records the outcome in the kernel's `Verdict`. A kernel that
fails is dropped, which means never launched again. See "Checked kernels" in docs/guides/devices.md.
"""

import functools
import itertools
import random
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._device import Runtime
from ._verdict import ENOUGH, Verdict

SHARE = 0.06  # a check may take this fraction of the time that its kernels took to build and run
LEAST_SECONDS = 0.003
CHEAP_SECONDS = 0.0003  # comparisons as quick as this go on past the deadline, until there are enough
LEAST_WORK = ENOUGH * CHEAP_SECONDS  # and so do any, until they have had the processor for this long
RUN, RUNS = 16, 16  # a sample is RUNS runs of RUN consecutive elements

P = ParamSpec("P")
T = TypeVar("T")
_random = random.Random(0)
_under_check: ContextVar[Sequence[Verdict]] = ContextVar("under check", default=())


class WrongResults(RuntimeError):
    """A kernel has failed its check, and no other kernel can do its job."""


class Comparison(NamedTuple):
    """The outcome of comparing a few elements with the host's results.

    `cases` has a hash of each element's operands, which must be the same in every process. A kernel passes
    once it has been right on enough distinct cases.
    """

    cases: Iterable[int]
    right: bool


def sample(size: int) -> Iterator[NDArray[np.int64]]:
    """Yields runs of flat indices into `size` elements: the first run, the last, and others at random.

    A check of slow elements ends within one run. So each later check of the same kernels at this size starts
    one run further on, or calls with the same operands would never bring new cases.
    """
    last = (size - 1) // RUN
    others = _random.sample(range(1, last), min(RUNS - 2, max(0, last - 1)))
    runs = deque(dict.fromkeys([0, last, *others] if size else []))
    runs.rotate(-min((verdict.count_sample(size) for verdict in _under_check.get()), default=0))
    for run in runs:
        yield np.arange(RUN * run, min(RUN * (run + 1), size))


def note_dropped(runtime: Runtime, verdicts: Sequence[Verdict]) -> None:
    """Records kernels that failed their check, and warns if they are the device's first."""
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
    """The time-limited check of one call's results.

    The call began at the `time.perf_counter()` value `started`, and `verdicts` belong to the kernels that it
    launched. Making a check waits for the device.
    """

    def __init__(self, runtime: Runtime, verdicts: Sequence[Verdict], started: float) -> None:
        self._runtime, self._verdicts = runtime, verdicts
        runtime.finish()
        now = time.perf_counter()
        spent = max(now - started, sum(verdict.seconds for verdict in verdicts))
        self.deadline = now + max(SHARE * spent, LEAST_SECONDS)
        self._worked_before = time.thread_time()
        for verdict in verdicts:
            verdict.seconds = 0

    @property
    def _work_left(self) -> float:
        return LEAST_WORK - (time.thread_time() - self._worked_before)

    def is_new(self, case: int) -> bool:
        """Returns whether some kernel of the call has yet to be compared on these operands."""
        return any(case not in verdict.cases for verdict in self._verdicts)

    def element_deadline(self) -> float:
        """Returns when to give up on one element's loop, so that a long one leaves time for others."""
        now = time.perf_counter()
        return max((now + self.deadline) / 2, now + self._work_left, now + 2 * CHEAP_SECONDS)

    def passes(self, comparisons: Iterator[Comparison]) -> bool:
        """Draws comparisons, and returns whether all were right.

        Past the deadline it stops once it has enough cases, or after two slow comparisons in a row. One slow
        one says nothing of the next: it may have waited for a device or a core that others were using.
        For that reason too, it first has to have had LEAST_WORK of the processor's time.
        A wrong one drops all the call's kernels, since there is no telling which of them erred.
        """
        token = _under_check.set(self._verdicts)
        try:
            return self._draw(comparisons)
        finally:
            _under_check.reset(token)

    def _draw(self, comparisons: Iterator[Comparison]) -> bool:
        cases: set[int] = set()
        before, slow = time.perf_counter(), 0
        for covered, right in comparisons:
            if not right:
                for verdict in self._verdicts:
                    verdict.fail()
                note_dropped(self._runtime, self._verdicts)
                return False
            cases.update(itertools.islice(covered, ENOUGH))
            now = time.perf_counter()
            before, slow = now, slow + 1 if now - before > CHEAP_SECONDS else 0
            if now > self.deadline and ((slow > 1 and self._work_left < 0) or len(cases) >= ENOUGH):
                break
        for verdict in self._verdicts:
            verdict.credit(cases)
        return not any(verdict.failed for verdict in self._verdicts)  # another thread may have failed one


# The kernels that the innermost `checked` call has launched and that have yet to pass, with their work-items.
_launched: ContextVar[dict[Verdict, tuple[Runtime, int]] | None] = ContextVar("launched", default=None)


def note_launch(runtime: Runtime, verdict: Verdict, items: int) -> None:
    """Tells the enclosing `checked` call that a kernel which has yet to pass was launched."""
    if (launched := _launched.get()) is not None:
        launched.setdefault(verdict, (runtime, items))


def checked(
    compare: Callable[Concatenate[T, P], Iterator[Comparison]],
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Decorates a function that launches hand-written kernels, so that their first results are checked.

    `compare` gets the function's result, followed by its arguments. If a comparison fails, the function is
    called again, so it must be safe to repeat. It then gets unoptimised builds of the kernels, or
    WrongResults.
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
    """Checks hand-written kernels on test data, where their real results are too costly to recompute.

    `trial` launches them all, and returns whether they were right. If this function returns, either they or
    their unoptimised replacements were.
    """
    if not all(verdict.passed for verdict in verdicts):
        checked(lambda right: iter([Comparison(range(ENOUGH), right)]))(trial)()
