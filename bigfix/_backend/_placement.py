"""Decides where a kernel may pause between launches, and which of its numbers can share memory."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from bigfix._ir._operations import Role
from bigfix._ir._program import Op, Program, Value
from bigfix._numbers._sizes import round_up

# Straight code gets a checkpoint after this many limb products, some 50 ms of one GPU work-item.
PAUSE_COST = 1 << 24


def checkpoints(
    program: Program, stops: Collection[int] = (), cost: Callable[[Op], int] = lambda op: op.cost
) -> dict[int, int]:
    """Returns the positions before which a launch may end, each with the cost up to the next one.

    They include `stops`, where a launch always ends.
    """
    costs: dict[int, int] = defaultdict(int)
    latest = [-1]  # the last checkpoint of each open loop, which pays for what follows it
    open_ends = {end for start, end in program.loops.items() if not program.ops[start].named["rounds"]}
    for position, (op, repeats) in enumerate(zip(program.ops, program.repeats, strict=True)):
        counted = op.name == "loop" and op.named["rounds"]
        long = counted or op.name in ("multiply", "divide", "power")
        if position in stops or (long and repeats == 1 and costs[latest[-1]] > PAUSE_COST):
            latest[-1] = position
        costs[latest[-1]] += cost(op) * repeats
        if op.name == "loop" and not counted:
            latest.append(position + 1)
        elif op.name == "repeat" and position in open_ends:
            latest.pop()
    return {position: costs[position] for position in sorted(costs) if position >= 0}


def live_before(program: Program, position: int) -> list[Value]:
    """Returns the computed values that an element has to save if it pauses before this position."""
    return [
        value
        for value, (made, needed) in program.lifetimes.items()
        if made < position <= needed and program.ops[made].operation.role is not Role.GIVEN
    ]


def offsets(
    program: Program, values: Iterable[Value], bottom: int = 0, gap: int = 0, alignment: int = 1
) -> tuple[dict[Value, int], int]:
    """Allocates memory by first fit, and returns each value's offset in words and the end of the highest.

    The offsets start at `bottom`, and `gap` words follow each value. A mantissa takes the place of its float
    if that is not needed again, since the two have their fraction in common.
    """
    offsets: dict[Value, int] = {}
    taken: list[tuple[int, int, int]] = []  # start, end, and until when
    total = bottom
    for value in sorted(values, key=program.lifetimes.__getitem__):
        made, needed = program.lifetimes[value]
        taken = sorted(slot for slot in taken if slot[2] >= made)
        offset, size = bottom, round_up(value.words + gap, alignment)
        for start, end, _ in taken:
            if offset + size <= start:
                break
            offset = max(offset, end)
        maker = program.ops[made]
        if maker.name == "unpack" and program.lifetimes[maker.operands[0]][1] == made:
            offset = offsets.get(maker.operands[0], offset)
        offsets[value], total = offset, max(total, offset + size)
        taken.append((offset, offset + size, needed))
    return offsets, total
