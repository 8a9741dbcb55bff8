"""Runs a program on arrays of given forms: on the host, or on their device where that is worth it."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial

from bigfix._backend._on_host import OnHost
from bigfix._backend._plan import Planner
from bigfix._backend._unchecked import Plan
from bigfix._ir._on_host import Direct
from bigfix._ir._program import Program
from bigfix._memory import _move, _on_host
from bigfix._memory._storage import Form, Memory, Storage, form_of, holding, writing
from bigfix._memory._views import selection_of
from bigfix._numbers._marks import Element
from bigfix._runtime import _options
from bigfix._runtime._choice import Device, has_driver
from bigfix._runtime._offload import LOAD_SECONDS, ROUND_TRIP_SECONDS, SMALL_SECONDS, Offload, savings

from . import _aliasing
from ._aliasing import Vetting
from ._retrying import RetryingPlanner

# Fewer elements leave most of a device idle. So the host may well be faster, and is not kept waiting.
FEW = 16
RACES = 3  # calls on so few elements are timed on the device, before it is chosen for good
TABLE_ENTRIES, WIDE_TABLE_ENTRIES = 2000, 40  # the tables of a function take as long as so many results


class History:
    """What the calls of one program have shown so far, with that program for the host."""

    def __init__(self, program: Program, functions: tuple[Direct, ...]) -> None:
        self.host = OnHost(program, functions)
        each = self.element_seconds = self.host.element_seconds  # until a call has been timed
        # To plan a function such as `exp`, the host first has to compute its tables.
        tables = min(TABLE_ENTRIES * each, 1 + WIDE_TABLE_ENTRIES * each) * bool(program.indices("ziv"))
        self.accounts: dict[Device, Offload] = defaultdict(partial(Offload, LOAD_SECONDS + tables))


# A loop outside `fuse` is traced anew at each call, but gives an equal program.
history_of = lru_cache(maxsize=256)(History)


class Call:
    """A prepared call, with all that follows from the forms of its arrays and from the options.

    `results` are the forms of the targets, if it has an `out`. Those change only once `vet` has returned.
    """

    def __init__(
        self,
        history: History,
        planner: Planner | RetryingPlanner,
        inputs: Sequence[Form],
        results: list[Form],
        vet: Vetting | None,
    ) -> None:
        self._history, self._planner, self._results, self._vet = history, planner, results, vet
        first, host, engine = results[0], history.host, _options.current().engine
        self.device, self._shape, self._size = first.device, first.shape, first.size
        self._plans: dict[tuple[bool, ...], Plan] = {}  # by the inputs that share memory with each target
        self._loops = host.program.open_ended
        self._races = RACES if engine == "auto" and self._size < FEW and not self._loops else 0
        self._host_is_faster = engine == "auto" and self._size < FEW and host.is_serial
        self._always_device = engine != "host" and (engine != "auto" or first.is_large)
        self._is_small = (
            engine in ("auto", "host")
            and self._size * host.element_seconds < SMALL_SECONDS
            and not (vet or self._loops or host.program.indices("table"))
        )
        if self._is_small:
            self._interpreter = host.interpreter
            self._readers = [_on_host.reader(form, self._shape) for form in inputs]
            self._places = [_on_host.places(selection_of(form)) for form in results]

    def __call__(
        self, inputs: Sequence[Storage], scalars: Sequence[int], targets: Sequence[Storage]
    ) -> Sequence[Storage]:
        """Returns the storages of the results, which are the targets if there are any."""
        if self._is_small:  # The time of such a call is spent in Python, so this way is short.
            columns = []
            for storage, read in zip(inputs, self._readers):  # noqa: B905
                if (values := storage.memory.values) is None:
                    break
                columns.append(read(values) if read else values)
            else:
                savings.small_calls += 1
                computed = self._interpreter(self._size, columns, scalars, math.inf)
                if not targets:
                    form = self._results[0]
                    if len(computed) == 1:
                        return (Storage(form, Memory(form, computed[0], None)),)
                    return list(map(holding, self._results, computed))
                if all(target.memory.buffer is None for target in targets):
                    for target, where, values in zip(targets, self._places, computed):  # noqa: B905
                        _on_host.store(target, where, values)
                    return targets
        return self._anywhere(inputs, scalars, targets)

    def _anywhere(
        self, inputs: Sequence[Storage], scalars: Sequence[int], targets: Sequence[Storage]
    ) -> Sequence[Storage]:
        shared = tuple([target.memory is x.memory for target in targets for x in inputs]) if targets else ()
        plan = self._plans.get(shared)
        settled = not (self._races or self._host_is_faster)
        if plan and settled and (self._always_device or any(x.memory.values is None for x in inputs)):
            return self._on_device(plan, inputs, scalars, targets)

        def on_host(deadline: float) -> Sequence[Storage]:
            started = time.perf_counter()
            computed = self._history.host.compute(inputs, scalars, self._shape, deadline)
            seconds = time.perf_counter() - started
            if self._size and not work.fetches and (seconds > SMALL_SECONDS or self._loops):
                self._history.element_seconds = seconds / self._size
            return self._stored(computed, inputs, targets)

        def planned() -> Sequence[Storage]:
            """Only makes the plan, since running it must not be abandoned halfway."""
            if shared not in self._plans:
                plan, direct = self._planner.plan, isinstance(self._planner, Planner)
                self._plans[shared] = _aliasing.plan(plan, inputs, self._results, targets, self._vet, direct)
            return ()

        seconds = self._size * self._history.element_seconds
        work = _on_host.work_of(self._results[0], seconds, *inputs, *targets)
        if self._host_is_faster:
            return on_host(math.inf)
        waits = self._size >= FEW or self._loops
        if results := self._history.accounts[self.device].run(work, on_host, planned, self._size, waits):
            return results
        if not self._races or not plan:  # a first run has tables to upload, and results to check
            return self._on_device(self._plans[shared], inputs, scalars, targets)
        return self._raced(plan, inputs, scalars, targets)

    def describe(self, inputs: Sequence[Storage]) -> str:
        """Returns as text where the call would run, and by which kernels."""
        engine = _options.current().engine
        small = self._is_small and all(x.memory.values is not None for x in inputs)
        if (
            small
            or self._host_is_faster
            or engine == "host"
            or (engine == "auto" and not has_driver(self.device))
        ):
            return f"Shape {self._shape} on the host: no kernel"
        forms = [_aliasing.operand_form(x.form, direct=isinstance(self._planner, Planner)) for x in inputs]
        text = self._planner.describe(forms, self._results, False)
        return text if self._always_device else f"{text}\nThe host answers until these are worth compiling."

    def _stored(
        self, computed: list[list[Element]], inputs: Sequence[Storage], targets: Sequence[Storage]
    ) -> Sequence[Storage]:
        forms = [form_of(self.device, self._shape, x.dtype) for x in targets] or self._results
        results = list(map(holding, forms, computed))
        if self._vet:
            self._vet(inputs, results)
        for target, result in zip(targets, results, strict=False):
            _move.copy_into(target, result)
        return targets or results

    def _on_device(
        self, plan: Plan, inputs: Sequence[Storage], scalars: Sequence[int], targets: Sequence[Storage]
    ) -> Sequence[Storage]:
        if not targets:
            plan(inputs, scalars, outputs := list(map(Storage, self._results)))
            return outputs
        with writing:
            for target in targets:
                target.memory.leave_host()
            plan(inputs, scalars, targets)
        return targets

    def _raced(
        self, plan: Plan, inputs: Sequence[Storage], scalars: Sequence[int], targets: Sequence[Storage]
    ) -> Sequence[Storage]:
        """Times a run on the device. If it is far slower than the host every time, later calls stay there."""
        runtime = self._results[0].runtime
        runtime.finish()
        started = time.perf_counter()
        results = self._on_device(plan, inputs, scalars, targets)
        runtime.finish()
        on_host = self._size * self._history.element_seconds
        loses = time.perf_counter() - started > 2 * on_host + ROUND_TRIP_SECONDS
        self._races = self._races - 1 if loses else 0
        self._host_is_faster = loses and not self._races
        return results
