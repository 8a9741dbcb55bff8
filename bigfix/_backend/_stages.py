"""Runs a wide program with Newton steps in it as several kernels, with arrays in between.

An engine that gives a whole warp or work-group to each number spends nearly as long on a narrow operation
as on a wide one, and Newton's method begins with dozens of them. In registers they cost next to nothing.
What follows them has many wide values alive at once, and is cut up where those would crowd local memory.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from bigfix._ir._program import Kind, Op, Program, Value
from bigfix._memory._storage import Storage
from bigfix._numbers._format import BOOL, INT64, Dtype, integer_format
from bigfix._runtime import _options
from bigfix._runtime._device import Hardware

from . import _cutoffs
from ._engines import Engine
from ._launch import Runner

NARROW_BITS = 1728
LEAST_PRODUCTS = 8  # in a stretch that repays two more launches, and a trip through memory
LEAST_BATCH = 8  # numbers that a work-group of the tensor engine should have room for
LONGEST = 64  # operations that are tried as one stage, once a program has to be cut up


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


def _engine(program: Program, start: int, stop: int, hardware: Hardware, size: int) -> Engine:
    return _cutoffs.select("auto", _stage(program, start, stop).runner.program, hardware, size)


def _uncrowded(program: Program, start: int, stop: int, hardware: Hardware, size: int) -> Iterator[int]:
    """Cuts into the longest stages that leave the tensor engine as much room as their products alone do."""

    def batch(first: int, last: int) -> int:
        engine = _engine(program, first, last, hardware, size)
        return (
            min(engine.batch, LEAST_BATCH)
            if engine.name == "tensor"
            else LEAST_BATCH * (engine.name == "resident")
        )

    ops = program.ops
    alone = {i: batch(i, i + 1) for i in range(start, stop) if ops[i].name == "multiply"}

    def fits(first: int, last: int) -> bool:
        wanted = min((n for i, n in alone.items() if first <= i < last), default=0)
        return not wanted or batch(first, last) >= wanted

    while not fits(start, stop):
        ends = [i for i in range(start + 1, min(stop, start + LONGEST)) if ops[i].name != "output"]
        if not (start := next((end for end in reversed(ends) if fits(start, end)), 0)):
            return
        yield start


def cuts(program: Program, stretches: list[range], hardware: Hardware, size: int) -> list[int]:
    """The positions between stages, with both ends. There are none if the program is best run whole."""
    ends = program.given, len(program.ops)
    whole = _engine(program, *ends, hardware, size)
    if whole.name == "resident" or (whole.serial and not hardware.tensor_cores):
        return []
    apart = [s for s in stretches if _engine(program, s.start, s.stop, hardware, size).name == "resident"]
    found = sorted({*ends, *(s.start for s in apart), *(s.stop for s in apart)}) if apart else []
    if hardware.tensor_cores and not program.loops:
        found += [cut for pair in pairwise(found) for cut in _uncrowded(program, *pair, hardware, size)]
    return sorted(found)


class Staged:
    """A Runner that takes its program in stages where that is faster."""

    def __init__(self, program: Program) -> None:
        self._program, self._whole = program, Runner(program)
        self._stretches = narrow_stretches(program, NARROW_BITS) if program.widest > NARROW_BITS else []
        self._plans: dict[tuple[object, ...], list[_Stage]] = {}

    def _plan(self, hardware: Hardware, size: int) -> list[_Stage]:
        program, about = self._program, _cutoffs.rough_size(size)
        if _options.current().engine != "auto":
            return []
        if (key := (hardware, about)) not in self._plans:
            positions = cuts(program, self._stretches, hardware, about)
            self._plans[key] = [_stage(program, start, stop) for start, stop in pairwise(positions)]
        return self._plans[key]

    def __call__(self, inputs: list[Storage], outputs: list[Storage]) -> None:
        if self._stretches and (plan := self._plan(outputs[0].runtime.hardware, outputs[0].size)):
            with suppress(MemoryError):  # only the last stage writes the outputs, so nothing is lost
                return self._in_stages(plan, inputs, outputs)
        return self._whole(inputs, outputs)

    def _in_stages(self, plan: list[_Stage], inputs: list[Storage], outputs: list[Storage]) -> None:
        arrays = {op.results[0]: inputs[op.parameters[0]] for op in self._program.ops if op.name == "input"}
        for stage in plan:
            sources = [arrays[value] for value in stage.inputs]
            # A stage has the shape of its own inputs, so a lone divisor is inverted only once.
            shape = np.broadcast_shapes(*(source.shape for source in sources))
            made = [Storage(outputs[0].device, shape, _dtype(value)) for value in stage.outputs]
            stage.runner(sources, made or outputs)
            arrays.update(zip(stage.outputs, made, strict=True))
            for value in stage.spent:
                del arrays[value]
