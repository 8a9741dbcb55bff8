"""A stage: a stretch of a program as a kernel of its own, with arrays for the values that cross its ends."""

from typing import Any, NamedTuple

from bigfix._ir._program import Op, Program, Value

from ._runner import Runner


class Stage(NamedTuple):
    runner: Runner
    inputs: list[Value]
    outputs: list[Value]  # for later stages
    finals: list[int]  # the outputs of the whole program that it writes after those
    spent: list[Value]  # inputs that no later stage needs


def stage_of(program: Program, start: int, stop: int, engine: str | None = None, **tuning: Any) -> Stage:
    ops, lifetimes = program.ops[start:stop], program.lifetimes
    earlier = dict.fromkeys(value for op in ops for value in op.operands if lifetimes[value][0] < start)
    makers = {value: program.ops[lifetimes[value][0]] for value in earlier}
    uniform = [op for op in makers.values() if op.name in ("constant", "scalar")]
    inputs = [value for value, op in makers.items() if op not in uniform]
    outputs = [value for op in ops for value in op.results if lifetimes[value][1] >= stop]
    finals = [op for op in ops if op.name == "output"]
    reads = [
        Op.of("table" if makers[value].name == "table" else "input", (value,), (), index=index)
        for index, value in enumerate(inputs)
    ]
    written = [*outputs, *(op.operands[0] for op in finals)]
    writes = [Op.of("output", (), (value,), index=index) for index, value in enumerate(written)]
    part = Program((*reads, *uniform, *(op for op in ops if op.name != "output"), *writes))
    spent = [value for value in inputs if lifetimes[value][1] < stop]
    return Stage(Runner(part, engine, **tuning), inputs, outputs, [op.named["index"] for op in finals], spent)
