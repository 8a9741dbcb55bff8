"""Cuts a formula of a few products into stages, where it would crowd a GPU's registers or local memory.

A complex product is the common case. Its parts go through memory once more, which costs less than spilling.
"""

from collections.abc import Sequence
from itertools import pairwise

from bigfix._ir._program import Op, Program, Value, count_products
from bigfix._runtime._hardware import Hardware

from ._engines import Engine
from ._stage import Stage, stage_of
from ._teams import Transform
from ._tensor_engines import Warpgroup

MOST_PRODUCTS = 8
MOST_OPS = 64
REGISTER_WORDS = 200  # of the 255 that a work-item can have on NVIDIA's cards
LEAST_WORK = 1 << 27  # in limb products; less takes no longer than another launch


def _most_words(ops: Sequence[Op]) -> int:
    """That are alive at once, if each value is read when it is first needed, and written when it is last."""
    first: dict[Value, int] = {}
    last: dict[Value, int] = {}
    for position, op in enumerate(ops):
        for value in op.values:
            first.setdefault(value, position)
            last[value] = position
    return max(sum(v.words for v in first if first[v] <= at <= last[v]) for at in range(len(ops)))


def _with_early_outputs(program: Program) -> Program:
    """Each output follows the operation that makes it, so that it need not cross a later stage."""

    def turn(position: int) -> tuple[int, int]:
        op = program.ops[position]
        made = program.lifetimes[op.operands[0]][0] if op.name == "output" else position
        return (made if made >= program.given or op.name != "output" else position), position

    return Program(tuple(program.ops[position] for position in sorted(range(len(program.ops)), key=turn)))


def stages(program: Program, engine: Engine, hardware: Hardware, size: int, aliased: bool) -> list[Stage]:
    """For a program and the engine that would run it whole. There are none if that is best."""
    short = (
        count_products(program.ops) <= MOST_PRODUCTS and len(program.ops) <= MOST_OPS and not program.loops
    )
    wide = isinstance(engine, Warpgroup | Transform) and size >= hardware.units
    tight = hardware.ptx and (engine.unrolled or wide)
    if not (short and tight) or program.division_words or size * program.limb_products < LEAST_WORK:
        return []
    # Where an output is also an input, only the last stage may write it.
    program = program if aliased else _with_early_outputs(program)
    ops, cuts = program.ops, [program.given]
    starts = [position for position, op in enumerate(ops) if op.limb_products]
    for end, further in pairwise([*starts[1:], len(ops)]):
        if not engine.unrolled or _most_words(ops[cuts[-1] : further]) > REGISTER_WORDS:
            cuts.append(end)
    return [stage_of(program, *pair) for pair in pairwise([*cuts, len(ops)])] if len(cuts) > 1 else []
