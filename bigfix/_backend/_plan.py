"""Plans how a program runs on arrays of given forms: whole or in stages, and with which kernels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bigfix._ir._program import Program, Value
from bigfix._memory._storage import Form, Storage, form_of
from bigfix._numbers._format import integer_format
from bigfix._numbers._types import BOOL, INT64, Dtype, Kind
from bigfix._runtime import _options
from bigfix._runtime._compile import Refused

from . import _cutoffs, _launch, _stages, _wide_sums
from ._checked import checked_plan
from ._engines import Blocked, Unfit
from ._on_host import OnHost
from ._runner import Runner
from ._stage import Stage
from ._teams import Team, Transform
from ._tensor_engines import Tensor
from ._unchecked import Plan, Unchecked

BLOCKED_FIRST_BITS = 2208  # up to which it is the fastest engine to fall back on


def _dtype(value: Value) -> Dtype:
    return {Kind.BOOL: BOOL, Kind.INT64: INT64}.get(value.kind) or integer_format(32 * value.words)


def _one_kernel(launch: _launch.Launch, used: list[int]) -> Plan:
    def run(inputs: Sequence[Storage], scalars: Sequence[bytes], outputs: Sequence[Storage]) -> None:
        buffers = []
        for index in used:
            buffers.append(inputs[index].buffer)
        for output in outputs:
            buffers.append(output.buffer)
        launch(buffers, scalars)

    return run


def _built(runner: Runner, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Unchecked:
    launch, used = runner.launch(inputs, outputs, aliased)
    _launch.build(launch.compiled)
    return Unchecked(_one_kernel(launch, used), [launch.compiled.verdict])


class Planner:
    def __init__(self, program: Program) -> None:
        self.whole, self._host = Runner(program), OnHost(program)
        arrays = [op for op in program.ops if op.name in ("input", "table")]
        self._inputs = {op.results[0]: op.named["index"] for op in arrays}
        self._stages: dict[tuple[Any, ...], list[Stage]] = {}

    def stages(self, form: Form, aliased: bool) -> list[Stage]:
        """For results of this form."""
        hardware, about = form.runtime.hardware, _cutoffs.rough_size(form.size)
        if _options.current().engine != "auto":
            return []
        if (key := (hardware, about, aliased)) not in self._stages:
            self._stages[key] = _stages.stages(self.whole, hardware, about, aliased)
        return self._stages[key]

    def plan(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Plan:
        """Under the current options, with its kernels built. `aliased`: an output is one of the inputs."""
        if not outputs[0].size:
            self.whole.choice(outputs[0].runtime.hardware, 0)  # an engine that cannot run it still says so
            return lambda inputs, scalars, outputs: None
        if _options.current().engine != "auto":
            try:
                return self._checked(_built(self.whole, inputs, outputs, aliased), inputs, outputs, aliased)
            except Refused as error:
                raise Unfit(f"the {_options.current().engine} engine does not build: {error}") from error
        if wide_sum := _wide_sums.plan(self.whole.program, inputs, outputs, aliased):
            return self._checked(wide_sum, inputs, outputs, aliased)
        if stages := self.stages(outputs[0], aliased):
            with suppress(Refused):
                return self._in_stages(stages, inputs, outputs, aliased)
        return self._whole(inputs, outputs, aliased)

    def _others(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Iterator[Unchecked]:
        """For when a kernel is refused or wrong."""
        program = self.whole.program
        narrow = program.widest <= BLOCKED_FIRST_BITS or program.has_power
        for engine in (Blocked, Team) if narrow else (Tensor, Transform, Blocked):
            try:
                with _options.changed(tuning=()):
                    other = _built(Runner(program, engine.name), inputs, outputs, aliased)
            except (Refused, Unfit):
                continue
            yield other

    def _checked(
        self, first: Unchecked | None, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool
    ) -> Plan:
        others = self._others(inputs, outputs, aliased)
        return checked_plan(first or next(others), others, self._host)

    def _whole(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Plan:
        first = None
        with suppress(Refused):
            first = _built(self.whole, inputs, outputs, aliased)
        return self._checked(first, inputs, outputs, aliased)

    def _in_stages(
        self, stages: list[Stage], input_forms: Sequence[Form], output_forms: Sequence[Form], aliased: bool
    ) -> Plan:
        forms = {value: input_forms[index] for value, index in self._inputs.items()}
        steps, compiled = [], []
        for stage in stages:
            sources = [forms[value] for value in stage.inputs]
            # A stage has the shape of its own inputs, so a lone divisor is inverted only once.
            finals = [output_forms[index] for index in stage.finals]
            shaped = finals or [sources[i] for i in stage.runner.program.indices("input")]
            shape = np.broadcast_shapes(*(form.shape for form in shaped))
            made = [form_of(output_forms[0].device, shape, _dtype(value)) for value in stage.outputs]
            forms.update(zip(stage.outputs, made, strict=True))
            launch, used = stage.runner.launch(sources, made + finals, aliased and bool(finals))
            steps.append((stage, made, _one_kernel(launch, used)))
            compiled.append(launch.compiled)
        _launch.build(*compiled)

        def in_turn(inputs: Sequence[Storage], scalars: Sequence[bytes], outputs: Sequence[Storage]) -> None:
            arrays = {value: inputs[index] for value, index in self._inputs.items()}
            for stage, forms, run_stage in steps:
                made = [Storage(form) for form in forms]
                finals = [outputs[index] for index in stage.finals]
                run_stage([arrays[value] for value in stage.inputs], scalars, made + finals)
                arrays.update(zip(stage.outputs, made, strict=True))
                for value in stage.spent:
                    del arrays[value]

        verdicts = list(dict.fromkeys(each.verdict for each in compiled))
        staged = self._checked(Unchecked(in_turn, verdicts), input_forms, output_forms, aliased)

        def run(inputs: Sequence[Storage], scalars: Sequence[bytes], outputs: Sequence[Storage]) -> None:
            with suppress(MemoryError):  # only the last stage overwrites an input, so nothing is lost
                return staged(inputs, scalars, outputs)
            self._whole(input_forms, output_forms, aliased)(inputs, scalars, outputs)

        return run
