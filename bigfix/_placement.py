"""Planning a kernel: where a program may pause, and which numbers can share memory."""

from collections import defaultdict
from collections.abc import Iterable

from ._program import Program, Value, cost

# Straight code gets a checkpoint after this many limb products, some 50 ms of one GPU work-item.
PAUSE_COST = 1 << 24


def checkpoints(program: Program) -> dict[int, int]:
    """The positions before which a launch may end, each with the cost of going on from there."""
    costs: dict[int, int] = defaultdict(int)
    latest = [-1]  # the last checkpoint of each open loop, which pays for what follows it
    for position, op in enumerate(program.ops):
        if op.name == "multiply" and costs[latest[-1]] > PAUSE_COST:
            latest[-1] = position
        costs[latest[-1]] += cost(op)
        if op.name == "loop":
            latest.append(position + 1)
        elif op.name == "repeat":
            latest.pop()
    return {position: costs[position] for position in sorted(costs) if position >= 0}


def live_before(program: Program, position: int) -> list[Value]:
    """The computed values that a paused element has to keep."""
    return [
        value
        for value, (made, needed) in program.lifetimes.items()
        if made < position <= needed and program.ops[made].name not in ("input", "constant")
    ]


def slots(program: Program, values: Iterable[Value], gap: int = 0) -> tuple[dict[Value, int], int]:
    """A word offset for each value, with `gap` words around each, and the words that they take in all.

    Values of one width share a slot if their lives do not meet.
    """
    offsets: dict[Value, int] = {}
    busy_until: dict[int, dict[int, int]] = defaultdict(dict)  # by width, then by offset
    total = gap
    for value in sorted(values, key=program.lifetimes.__getitem__):
        made, needed = program.lifetimes[value]
        candidates = busy_until[value.words]
        offset = next((offset for offset, until in candidates.items() if until < made), total)
        if offset == total:
            total += value.words + gap
        offsets[value], candidates[offset] = offset, needed
    return offsets, total
