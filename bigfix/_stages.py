"""Runs the narrow stretches of a wide program as kernels of their own.

An engine that gives a whole warp or work-group to each number spends nearly as long on a narrow operation
as on a wide one, and Newton's method begins with dozens of them. In registers they cost next to nothing.
"""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from . import _cutoffs, _options
from ._device import Hardware
from ._format import BOOL, INT64, Dtype, integer_format
from ._launch import Runner
from ._program import Kind, Op, Program, Value
from ._storage import Storage

NARROW_BITS = 1728
LEAST_PRODUCTS = 8  # in a stretch that repays two more launches, and a trip through memory


def narrow_stretches(program: Program, bits: int) -> list[range]:
    def narrow(position: int) -> bool:
        op, looping = program.ops[position], any(i <= position <= j for i, j in program.loops.items())
        fits = all(32 * value.words <= bits for value in op.results + op.operands)
        return fits and not looping and op.name not in ("input", "constant", "output")

    runs = [list(run) for is_narrow, run in groupby(range(len(program.ops)), narrow) if is_narrow]
    products = [sum(program.ops[position].name == "multiply" for position in run) for run in runs]
    return [range(run[0], run[-1] + 1) for run, n in zip(runs, products, strict=True) if n >= LEAST_PRODUCTS]


class _Stage(NamedTuple):
    runner: Runner
    inputs: list[Value]
    outputs: list[Value]  # for later stages; the last one has the outputs of the program instead
    spent: list[Value]  # inputs that no later stage needs


def _stage(program: Program, start: int, stop: int) -> _Stage:
    ops, lifetimes = program.ops[start:stop], program.lifetimes
    earlier = dict.fromkeys(value for op in ops for value in op.operands if lifetimes[value][0] < start)
    constants = [op for op in program.ops if op.name == "constant" and op.results[0] in earlier]
    inputs = [value for value in earlier if program.ops[lifetimes[value][0]].name != "constant"]
    outputs = [value for op in ops for value in op.results if lifetimes[value][1] >= stop]
    reads = [Op("input", (value,), (), (index,)) for index, value in enumerate(inputs)]
    writes = [Op("output", (), (value,), (index,)) for index, value in enumerate(outputs)]
    spent = [value for value in inputs if lifetimes[value][1] < stop]
    return _Stage(Runner(Program((*reads, *constants, *ops, *writes))), inputs, outputs, spent)


def _dtype(value: Value) -> Dtype:
    return (
        integer_format(32 * value.words)
        if value.kind is Kind.NUMBER
        else BOOL
        if value.kind is Kind.BOOL
        else INT64
    )


def _worthwhile(program: Program, stretch: range, hardware: Hardware, size: int) -> bool:
    if _options.current().engine != "auto" or _cutoffs.select("auto", program, hardware, size).team == 1:
        return False
    alone = _stage(program, stretch.start, stretch.stop).runner.program
    return _cutoffs.select("auto", alone, hardware, size).name == "resident"


class Staged:
    """A Runner that takes its program in stages where that is faster."""

    def __init__(self, program: Program) -> None:
        self._program, self._whole = program, Runner(program)
        self._stretches = narrow_stretches(program, NARROW_BITS) if program.widest > NARROW_BITS else []
        self._plans: dict[tuple[object, ...], list[_Stage]] = {}

    def _plan(self, hardware: Hardware, size: int) -> list[_Stage]:
        program, about = self._program, 1 << size.bit_length() >> 1
        key = hardware, about, _options.current().engine
        if key not in self._plans:
            ends = [
                n
                for s in self._stretches
                if _worthwhile(program, s, hardware, about)
                for n in (s.start, s.stop)
            ]
            given = sum(op.name in ("input", "constant") for op in program.ops)
            cuts = sorted({given, *ends, len(program.ops)}) if ends else []
            self._plans[key] = [_stage(program, start, stop) for start, stop in pairwise(cuts)]
        return self._plans[key]

    def __call__(self, inputs: list[Storage], outputs: list[Storage]) -> None:
        if not self._stretches or not (plan := self._plan(outputs[0].runtime.hardware, outputs[0].size)):
            self._whole(inputs, outputs)
            return
        arrays = {op.results[0]: inputs[op.parameters[0]] for op in self._program.ops if op.name == "input"}
        for stage in plan:
            sources = [arrays[value] for value in stage.inputs]
            shape = np.broadcast_shapes(
                *(source.shape for source in sources)
            )  # a lone divisor is inverted once
            made = [Storage(outputs[0].device, shape, _dtype(value)) for value in stage.outputs]
            stage.runner(sources, made or outputs)
            arrays.update(zip(stage.outputs, made, strict=True))
            for value in stage.spent:
                del arrays[value]
