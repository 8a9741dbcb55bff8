"""Plans how a program runs on arrays of given forms. The steps are these, in order:

1. Cut the program into stages, if a rule of _stages.py asks for that. Otherwise it is one stage.
2. Choose a kernel for each stage: the adder of _row_sums.py, or else an engine by _cutoffs.py.
3. Print each engine's kernel as OpenCL, with _emit.py.
4. Compile all kernels in parallel.
5. Have _checked.py compare the first results with the host's.

If the compiler refuses a kernel or a kernel is wrong, other engines take the whole program in turn.
`Planner.describe` stops after step 3, and is what `bigfix.explain` prints.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bigfix._ir._on_host import Direct
from bigfix._ir._program import Program, Value
from bigfix._memory._storage import Form, Storage, form_of
from bigfix._numbers._format import integer_format
from bigfix._numbers._types import BOOL, INT64, Dtype, Kind
from bigfix._runtime import _options
from bigfix._runtime._compile import Refused
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ROWS

from . import _cutoffs, _launch, _row_sums, _stages
from ._checked import checked_plan
from ._engines import Blocked, Unfit
from ._on_host import OnHost
from ._runner import Runner
from ._stage import Stage
from ._teams import Team, Transform
from ._tensor_engines import Tensor
from ._unchecked import Plan, Prepared, Unchecked

BLOCKED_FIRST_BITS = 2208  # up to this width, the blocked engine is the fastest to fall back on


class _Call(NamedTuple):
    """The forms of a call's arrays. `aliased` says that an output is one of the inputs."""

    inputs: Sequence[Form]
    outputs: Sequence[Form]
    aliased: bool


class _Step(NamedTuple):
    """A stage, the forms of the arrays that it makes for later stages, and its kernel."""

    stage: Stage
    temporaries: list[Form]
    kernel: Prepared


def _dtype(value: Value) -> Dtype:
    return {Kind.BOOL: BOOL, Kind.INT64: INT64}.get(value.kind) or integer_format(32 * value.words)


def _kernel(runner: Runner, call: _Call) -> Prepared:
    row_sum = _row_sums.prepared(runner.program, *call) if runner.is_automatic else None
    return row_sum or runner.prepared(*call)


def _in_rows(stages: list[Stage], call: _Call) -> set[Value]:
    """Returns the values that pass only between warps, if those take their other numbers from rows anyway.

    Narrow numbers would otherwise lie in tiles, which the warps of a work-group have to read together.
    """
    first = call.outputs[0]
    if not any(form.layout is ROWS for form in (*call.inputs, *call.outputs)):
        return set()
    others = [
        each for each in stages if not each.runner.choice(first.runtime.hardware, first.size)[1].coalesces
    ]
    made = {value for stage in stages for value in stage.outputs}
    return made.difference(*(stage.inputs + stage.outputs for stage in others))


def _built(*kernels: Prepared) -> list[Unchecked]:
    _launch.build(*(program for kernel in kernels for program in kernel.to_compile))
    return [kernel.finished() for kernel in kernels]


class Planner:
    """Makes the plans of one program, and remembers how it was cut."""

    def __init__(self, program: Program, functions: Sequence[Direct] = ()) -> None:
        """Each `direct` in the program stands for one of the `functions`, by which the host checks it."""
        self._host = OnHost(program, functions)
        self.whole = Runner(program := program.in_steps())
        arrays = [op for op in program.ops if op.name in ("input", "table")]
        self._inputs = {op.results[0]: op.named["index"] for op in arrays}
        self._stages: dict[tuple[Hardware, int, bool], list[Stage]] = {}

    def plan(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Plan:
        """Returns the plan under the current options, with its kernels compiled."""
        call = _Call(inputs, outputs, aliased)
        if not outputs[0].size:
            self.whole.choice(outputs[0].runtime.hardware, 0)  # an engine that cannot run it still says so
            return lambda inputs, scalars, outputs: None
        with suppress(Refused):
            if steps := self._steps(call):
                return self._in_stages(steps, call)
        return self._in_one_kernel(call)

    def describe(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> str:
        """Returns the plan as text, without compiling it."""
        call, device = _Call(inputs, outputs, aliased), outputs[0].runtime.hardware.name
        if not outputs[0].size:
            return "The result is empty, so no kernel runs."
        steps = self._steps(call)
        kernels = [step.kernel for step in steps] or [_kernel(self.whole, call)]
        count = f"{len(steps)} kernels, {steps[0].stage.reason}" if len(steps) > 1 else "1 kernel"
        lines = (f"  {number}. {kernel.description}" for number, kernel in enumerate(kernels, 1))
        return "\n".join([f"Shape {outputs[0].shape} on {device}: {count}", *lines])

    def _steps(self, call: _Call) -> list[_Step]:
        """Steps 1 to 3. The list is empty if the program stays whole."""
        if not self.whole.is_automatic:
            return []
        first = call.outputs[0]
        if (
            key := (first.runtime.hardware, _cutoffs.rough_size(first.size), call.aliased)
        ) not in self._stages:
            self._stages[key] = _stages.stages(self.whole, *key)
        forms, steps = {value: call.inputs[index] for value, index in self._inputs.items()}, []
        in_rows = _in_rows(self._stages[key], call)
        for stage in self._stages[key]:
            sources = [forms[value] for value in stage.inputs]
            # A stage has the shape of its own inputs, so a lone divisor is inverted only once.
            finals = [call.outputs[index] for index in stage.finals]
            shaped = finals or [sources[i] for i in stage.runner.program.indices("input")]
            shape = np.broadcast_shapes(*(form.shape for form in shaped))
            temporaries = [
                form_of(first.device, shape, _dtype(value), ROWS if value in in_rows else None)
                for value in stage.outputs
            ]
            forms.update(zip(stage.outputs, temporaries, strict=True))
            own = _Call(sources, temporaries + finals, call.aliased and bool(finals))
            steps.append(_Step(stage, temporaries, _kernel(stage.runner, own)))
        return steps

    def _in_one_kernel(self, call: _Call) -> Plan:
        try:
            (first,) = _built(_kernel(self.whole, call))
        except Refused as error:
            if not self.whole.is_automatic:
                raise Unfit(f"the {_options.current().engine} engine does not build: {error}") from error
            return checked_plan(next(others := self._fallbacks(call)), others, self._host)
        return checked_plan(first, self._fallbacks(call), self._host)

    def _in_stages(self, steps: list[_Step], call: _Call) -> Plan:
        built = _built(*(step.kernel for step in steps))
        runs = [(step.stage, step.temporaries, each.run) for step, each in zip(steps, built, strict=True)]

        def in_turn(inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
            arrays = {value: inputs[index] for value, index in self._inputs.items()}
            for stage, forms, run_stage in runs:
                temporaries = [Storage(form) for form in forms]
                finals = [outputs[index] for index in stage.finals]
                run_stage([arrays[value] for value in stage.inputs], scalars, temporaries + finals)
                arrays.update(zip(stage.outputs, temporaries, strict=True))
                for value in stage.last_used:
                    del arrays[value]

        verdicts = list(dict.fromkeys(verdict for each in built for verdict in each.verdicts))
        staged = checked_plan(Unchecked(in_turn, verdicts), self._fallbacks(call), self._host)

        def run(inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
            with suppress(MemoryError):  # only the last stage overwrites an input, so nothing is lost
                return staged(inputs, scalars, outputs)
            self._in_one_kernel(call)(inputs, scalars, outputs)

        return run

    def _fallbacks(self, call: _Call) -> Iterator[Unchecked]:
        """Compiles the whole program for one other engine after another, as they are asked for."""
        program = self.whole.program
        narrow = program.widest <= BLOCKED_FIRST_BITS or program.has_power
        for engine in (Blocked, Team) if narrow else (Tensor, Transform, Blocked):
            try:
                with _options.changed(tuning=()):
                    (other,) = _built(Runner(program, engine.name).prepared(*call))
            except (Refused, Unfit):
                continue
            yield other
