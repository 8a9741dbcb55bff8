"""Runs Ziv's iteration: a program on all elements, and then slower ones on those left undecided."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from bigfix._backend._on_host import OnHost
from bigfix._backend._plan import Planner
from bigfix._backend._unchecked import Plan
from bigfix._memory import _move, _selection, _transfer
from bigfix._memory._on_host import work_of
from bigfix._memory._selection import Indices, Listed
from bigfix._memory._storage import Form, Shape, Storage, form_of, holding
from bigfix._numbers._marks import UNDECIDED
from bigfix._runtime import _options
from bigfix._runtime._choice import Device
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._offload import Offload
from bigfix._tracing._ziv import Outline


class Attempt:
    """A program whose Ziv steps are filled in for some number of retries."""

    def __init__(self, outline: Outline, retries: int, hardware: Hardware) -> None:
        trace = outline.filled_in(retries, hardware)
        self.retries, self.planner = retries, Planner(trace.builder.program(), list(trace.functions))
        self._tables = trace.producers[len(outline.producers) :]
        self._scalars = [produce([]) for produce in trace.scalars[len(outline.scalars) :]]

    def _own_tables(self, device: Device) -> list[Storage]:
        return [produce([], device) for produce in self._tables]

    def with_tables(self, input_forms: Sequence[Form], device: Device) -> list[Form]:
        """Returns the forms of all inputs: the call's own, and then the tables that the Ziv steps add."""
        return [*input_forms, *(table.form for table in self._own_tables(device))]

    def plan(self, input_forms: Sequence[Form], output_forms: Sequence[Form]) -> Plan:
        device = output_forms[0].device
        run = self.planner.plan(self.with_tables(input_forms, device), output_forms, aliased=False)
        return lambda inputs, scalars, outputs: run(
            [*inputs, *self._own_tables(device)], [*scalars, *self._scalars], outputs
        )


def _picked(storage: Storage, shape: Shape, indices: Indices) -> Storage:
    """Returns the elements at these flat indices of the storage, as it is broadcast to `shape`."""
    own = np.arange(storage.size, dtype=np.uint32).reshape(storage.shape)
    return _move.gather(storage, Listed(np.broadcast_to(own, shape).flat[indices]))


class RetryingPlanner:
    """A planner for a program with Ziv steps. Its plans wait for their results, to find undecided ones."""

    def __init__(self, outline: Outline, host: OnHost) -> None:
        self._tables, self._host, self._on_host = outline.tables, host, outline.retries_on_host
        self._accounts: dict[tuple[Device, int], Offload] = defaultdict(Offload)
        self.attempt = cache(partial(Attempt, outline))

    def _retried(
        self, retries: int, inputs: Sequence[Storage], scalars: Sequence[int], forms: list[Form]
    ) -> list[Storage]:
        """Returns the results of a later attempt. For a few elements, the host's final ones come sooner."""
        first, host = forms[0], self._host

        def on_host(deadline: float) -> list[Storage]:
            return list(map(holding, forms, host.compute(inputs, scalars, first.shape, deadline)))

        def on_device() -> list[Storage]:
            with _options.changed(engine="device", tuning=()):  # a forced engine may not take the width
                plan = self.attempt(retries, first.runtime.hardware).plan([x.form for x in inputs], forms)
                plan(inputs, scalars, results := list(map(Storage, forms)))
            return results

        if self._on_host:
            return on_host(math.inf)
        work = work_of(first, first.size * host.element_seconds)
        return self._accounts[first.device, retries].run(work, on_host, on_device, first.size)

    def _settle(self, inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
        """Recomputes the undecided elements with ever more retries, until none is left."""
        device, shape = outputs[0].device, outputs[0].shape
        indices, retries = _transfer.marked_indices(outputs, UNDECIDED), 0
        while indices.size:
            retries += 1
            some = [x if i in self._tables else _picked(x, shape, indices) for i, x in enumerate(inputs)]
            forms = [form_of(device, indices.shape, output.dtype) for output in outputs]
            results = self._retried(retries, some, scalars, forms)
            for output, result in zip(outputs, results, strict=True):
                _move.copy_selected(output, Listed(indices), result, _selection.whole(result.shape))
            indices = indices[_transfer.marked_indices(results, UNDECIDED)]

    def plan(self, input_forms: Sequence[Form], output_forms: Sequence[Form], aliased: bool) -> Plan:
        """Returns the plan. No output may be an input, since a retry reads the inputs again."""
        assert not aliased
        if not output_forms[0].size:
            return lambda inputs, scalars, outputs: None
        first = self.attempt(0, output_forms[0].runtime.hardware).plan(input_forms, output_forms)

        def run(inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
            first(inputs, scalars, outputs)
            self._settle(inputs, scalars, outputs)

        return run

    def describe(self, input_forms: Sequence[Form], output_forms: Sequence[Form], aliased: bool) -> str:
        """Returns the plan of the first attempt as text. Nearly all elements need no other."""
        first = self.attempt(0, output_forms[0].runtime.hardware)
        forms = first.with_tables(input_forms, output_forms[0].device)
        text = first.planner.describe(forms, output_forms, aliased)
        return f"{text}\nThis is the first attempt. Elements that it leaves undecided get a slower one."
