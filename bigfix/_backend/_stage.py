"""A stage: a stretch of a program as a kernel of its own, with arrays for the values that cross its ends."""

from collections.abc import Sequence
from typing import NamedTuple

from bigfix._ir._program import Op, Program, Value

from ._runner import Runner


class Stage(NamedTuple):
    """One kernel of a program that has been cut."""

    runner: Runner
    inputs: list[Value]
    outputs: list[Value]  # for later stages
    finals: list[int]  # the outputs of the whole program that it writes after those
    last_used: list[Value]  # inputs that no later stage needs
    reason: str = ""  # why the program was cut, for `bigfix.explain`


def stage_of(program: Program, start: int, stop: int, engine: str | None = None, **tuning: int) -> Stage:
    """Makes a stage of the operations in [start, stop). `engine` and `tuning` are those of a Runner."""
    ops, lifetimes, parts = program.ops[start:stop], program.lifetimes, program.unpacked_inputs
    # An input float is unpacked by each stage that needs its parts, and by one that has nothing else to do.
    parts = parts if any(parts.keys().isdisjoint(op.results) for op in ops) else {}
    unpacks = dict.fromkeys(parts[value] for op in ops for value in op.operands if value in parts)
    ops = *unpacks, *(op for op in ops if parts.keys().isdisjoint(op.results))
    earlier = (v for op in ops for v in op.operands if lifetimes[v][0] < start and v not in parts)
    makers = {value: program.ops[lifetimes[value][0]] for value in earlier}
    uniform = [op for op in makers.values() if op.name in ("constant", "scalar")]
    inputs = [value for value, op in makers.items() if op not in uniform]
    outputs = [v for op in ops for v in op.results if lifetimes[v][1] >= stop and v not in parts]
    finals = [op for op in ops if op.name == "output"]
    reads = [
        Op.of("table" if makers[value].name == "table" else "input", (value,), (), index=index)
        for index, value in enumerate(inputs)
    ]
    written = [*outputs, *(op.operands[0] for op in finals)]
    writes = [Op.of("output", (), (value,), index=index) for index, value in enumerate(written)]
    part = Program((*reads, *uniform, *(op for op in ops if op.name != "output"), *writes))
    last_used = [v for v in inputs if program.given <= lifetimes[v][0] and lifetimes[v][1] < stop]
    return Stage(
        Runner(part, engine, **tuning), inputs, outputs, [op.named["index"] for op in finals], last_used
    )


def crossing_words(program: Program, position: int) -> int:
    """Counts the computed words that a cut before this position would send through memory."""
    lifetimes = program.lifetimes.items()
    return sum(
        value.words for value, (made, needed) in lifetimes if program.given <= made < position <= needed
    )


def peak_live_words(ops: Sequence[Op]) -> int:
    """Returns the peak number of live words, with loads made late and stores early."""
    first: dict[Value, int] = {}
    last: dict[Value, int] = {}
    for position, op in enumerate(ops):
        for value in op.values:
            first.setdefault(value, position)
            last[value] = position
    return max(sum(v.words for v in first if first[v] <= at <= last[v]) for at in range(len(ops)))


def with_early_outputs(program: Program) -> Program:
    """Moves each output up to the operation that makes it, so that it need not cross a later stage."""

    def order(position: int) -> tuple[int, int]:
        op = program.ops[position]
        made = program.lifetimes[op.operands[0]][0] if op.name == "output" else position
        return (made if made >= program.given or op.name != "output" else position), position

    return Program(tuple(program.ops[position] for position in sorted(range(len(program.ops)), key=order)))
