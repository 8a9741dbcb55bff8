"""Plans how a program runs on arrays of given forms: whole or in stages, and with which kernels."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bigfix._ir._program import Program, Value
from bigfix._memory._storage import Form, Storage, form_of
from bigfix._numbers._format import integer_format
from bigfix._numbers._types import BOOL, INT64, Dtype, Kind
from bigfix._runtime import _options

from . import _cutoffs, _launch, _stages, _wide_sums
from ._engines import Withdrawn
from ._runner import Runner
from ._stage import Stage
from ._tensor_engines import Warpgroup

# Takes the inputs, the scalars as 16 bytes each, and the outputs, which it fills.
Plan = Callable[[Sequence[Storage], Sequence[bytes], Sequence[Storage]], None]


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


class Planner:
    def __init__(self, program: Program) -> None:
        self.whole = Runner(program)
        arrays = [op for op in program.ops if op.name in ("input", "table")]
        self._inputs = {op.results[0]: op.named["index"] for op in arrays}
        self._stages: dict[tuple[Any, ...], list[Stage]] = {}

    def stages(self, form: Form, aliased: bool) -> list[Stage]:
        """For results of this form."""
        hardware, about = form.runtime.hardware, _cutoffs.rough_size(form.size)
        if _options.current().engine != "auto":
            return []
        if (key := (hardware, hardware.warpgroup_memory, about, aliased)) not in self._stages:
            self._stages[key] = _stages.stages(self.whole, hardware, about, aliased)
        return self._stages[key]

    def plan(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Plan:
        """Under the current options, with its kernels built. `aliased`: an output is one of the inputs."""
        if not outputs[0].size:
            self.whole.choice(outputs[0].runtime.hardware, 0)  # an engine that cannot run it still says so
            return lambda inputs, scalars, outputs: None
        automatic = _options.current().engine == "auto"
        if automatic and (wide_sum := _wide_sums.plan(self.whole.program, inputs, outputs, aliased)):
            return wide_sum
        try:
            if stages := self.stages(outputs[0], aliased):
                return self._in_stages(stages, inputs, outputs, aliased)
            return self._whole(inputs, outputs, aliased)
        except Withdrawn:
            if _options.current().engine == Warpgroup.name:
                raise
            return self.plan(inputs, outputs, aliased)

    def _whole(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Plan:
        launch, used = self.whole.launch(inputs, outputs, aliased)
        _launch.build(launch.compiled)
        return _one_kernel(launch, used)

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

        def run(inputs: Sequence[Storage], scalars: Sequence[bytes], outputs: Sequence[Storage]) -> None:
            arrays = {value: inputs[index] for value, index in self._inputs.items()}
            with suppress(MemoryError):  # only the last stage overwrites an input, so nothing is lost
                for stage, forms, run_stage in steps:
                    made = [Storage(form) for form in forms]
                    finals = [outputs[index] for index in stage.finals]
                    run_stage([arrays[value] for value in stage.inputs], scalars, made + finals)
                    arrays.update(zip(stage.outputs, made, strict=True))
                    for value in stage.spent:
                        del arrays[value]
                return
            arrays = {}
            self._whole(input_forms, output_forms, aliased)(inputs, scalars, outputs)

        return run
