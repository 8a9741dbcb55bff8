"""Runs a plan, compares its first results with the host's, and takes the next plan if they differ."""

import threading
import time
from collections.abc import Iterator, Sequence

from bigfix._memory._side import elements_of
from bigfix._memory._storage import Memory, Storage, clone
from bigfix._numbers._marks import UNDECIDED, Element, mark_of
from bigfix._runtime._checks import Check, Comparison, note_dropped, sample

from ._on_host import OnHost
from ._unchecked import Plan, Unchecked


def _backup(storage: Storage) -> Storage:
    try:
        return clone(storage)
    except MemoryError:
        storage.runtime.read(data := bytearray(storage.form.nbytes), storage.buffer)
        return Storage(storage.form, Memory(storage.form, None, data))


def _restore(storage: Storage, backup: Storage) -> None:
    if isinstance(backup.buffer, bytearray):
        storage.runtime.write(storage.buffer, backup.buffer)
    else:
        storage.runtime.copy(storage.buffer, backup.buffer, storage.form.nbytes)


def _agree(got: Element, expected: Element) -> bool:
    return UNDECIDED in (mark_of(got), mark_of(expected)) or bool(got == expected)


def _compare(
    check: Check,
    host: OnHost,
    inputs: Sequence[Storage],
    scalars: Sequence[int],
    outputs: Sequence[Storage],
) -> Iterator[Comparison]:
    tasks = host.tasks(inputs, scalars, outputs[0].shape)
    for run in sample(outputs[0].size):
        for (case, compute), *got in zip(tasks(run), *(elements_of(x, run) for x in outputs), strict=True):
            if check.is_new(case) and (expected := compute(check.element_deadline)):
                usable = not all(map(mark_of, expected))
                yield Comparison([case] * usable, all(map(_agree, got, expected)))
            else:
                yield Comparison([], True)


class _Checked:
    def __init__(self, first: Unchecked, others: Iterator[Unchecked], host: OnHost) -> None:
        self._current, self._others, self._host = first, others, host
        self._passed, self._lock = False, threading.Lock()

    def __call__(self, inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
        if self._passed:
            return self._current.run(inputs, scalars, outputs)
        while not self._attempt(self._usable(outputs[0]), inputs, scalars, outputs):
            pass

    def _usable(self, output: Storage) -> Unchecked:
        with self._lock:
            while failed := [verdict for verdict in self._current.verdicts if verdict.failed]:
                note_dropped(output.runtime, failed)
                self._current = next(self._others, Unchecked(self._host.run, ()))
            self._passed = all(verdict.passed for verdict in self._current.verdicts)
            return self._current

    def _attempt(
        self, plan: Unchecked, inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]
    ) -> bool:
        """Runs the plan and says whether its results can be trusted. If not, the inputs are restored."""
        if not (due := [verdict for verdict in plan.verdicts if verdict.is_due(outputs[0].size)]):
            plan.run(inputs, scalars, outputs)
            return True
        overwritten = [x for x in outputs if any(x.memory is source.memory for source in inputs)]
        backups = {x.memory: _backup(x) for x in overwritten}
        before = [Storage(x.form, backups.get(x.memory, x).memory) for x in inputs]
        started, right = time.perf_counter(), False
        try:
            plan.run(inputs, scalars, outputs)
            check = Check(outputs[0].runtime, due, started)
            right = check.passes(_compare(check, self._host, before, scalars, outputs))
        finally:
            for storage in () if right else overwritten:
                _restore(storage, backups[storage.memory])
        return right


def checked_plan(first: Unchecked, others: Iterator[Unchecked], host: OnHost) -> Plan:
    """Returns a plan that runs `first` unless that fails its check, then the `others`, and last the host."""
    return first.run if all(verdict.passed for verdict in first.verdicts) else _Checked(first, others, host)
