"""A computation as data: a flat list of operations on values. Knows no formats and no engines.

Numbers are plain two's complement integers here; scaling is in the operations' parameters. An int64 can
stand for a number of three words. Every value carries a mark, which an operation passes on.

    name        operands             parameters
    input                            index
    output      value                index
    constant                         the value (of an int64 or a bool)
    copy        a
    add         a, b                 shift of a, shift of b, whether to subtract
    compare     a, b                 shift of a, shift of b, whether to test == and not <
    multiply    a, b                 shift to the right, rounding to nearest
    rounds_up   a                    shift to the right
    shift       a, count
    length      a
    select      condition, a, b
    mark        value, condition     the mark to add where the condition holds
    int_*       int64s or bools      see _scalars.py
    loop        initial state        (the results are the state)
    exit_unless condition, state
    repeat      next state, state
"""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple


class Kind(Enum):
    NUMBER = "number"
    INT64 = "int64"
    BOOL = "bool"


class Value(NamedTuple):
    id: int
    kind: Kind
    words: int = 3


class Op(NamedTuple):
    name: str
    results: tuple[Value, ...]
    operands: tuple[Value, ...]
    parameters: tuple[int, ...] = ()


def products(op: Op) -> int:
    """About how many limb products an operation takes."""
    if op.name != "multiply":
        return 0
    a, b = (4 * operand.words // 3 for operand in op.operands)
    skipped = min(a, b, op.parameters[0] // 24)
    return (a * b - skipped**2 // 2) // (2 if op.operands[0] == op.operands[1] else 1)


def cost(op: Op) -> int:
    """The work of an operation, in limb products. A word read or written counts as four."""
    return products(op) + 4 * sum(v.words if v.kind is Kind.NUMBER else 1 for v in op.results + op.operands)


@dataclass(frozen=True)
class Program:
    ops: tuple[Op, ...]

    @cached_property
    def given(self) -> int:
        """How many inputs and constants there are. They come before all other operations."""
        return sum(op.name in ("input", "constant") for op in self.ops)

    @cached_property
    def loops(self) -> dict[int, int]:
        """From the position of each `loop` to that of its `repeat`."""
        ends, starts = {}, []
        for position, op in enumerate(self.ops):
            if op.name == "loop":
                starts.append(position)
            elif op.name == "repeat":
                ends[starts.pop()] = position
        return ends

    @cached_property
    def lifetimes(self) -> dict[Value, tuple[int, int]]:
        """Where each value is made and last needed. What a loop reads from outside lives to its end."""
        spans: dict[Value, tuple[int, int]] = {}
        around: list[int] = []
        for position, op in enumerate(self.ops):
            for value in op.operands:
                made, needed = spans[value]
                spans[value] = made, max(needed, position, *(self.loops[s] for s in around if s > made))
            spans.update(dict.fromkeys(op.results, (position, position)))
            if op.name == "loop":
                around.append(position)
            elif op.name == "repeat":
                around.pop()
        return spans

    @cached_property
    def widest(self) -> int:
        """In bits."""
        return 32 * max((value.words for value in self.lifetimes), default=3)

    @cached_property
    def products(self) -> int:
        """The limb products of one pass over the operations."""
        return sum(map(products, self.ops))

    @cached_property
    def cost(self) -> int:
        return sum(map(cost, self.ops))


class Builder:
    """Collects operations. One that is asked for again gives the value it gave before."""

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self._given: dict[tuple[object, ...], Op] = {}
        self._values = 0
        self._known: list[dict[tuple[object, ...], Value]] = [{}]  # one for each open loop
        self._visible: list[set[Value]] = [set()]

    def _new(self, kind: Kind, words: int) -> Value:
        self._values += 1
        return Value(self._values, kind, words)

    def _append(self, op: Op) -> None:
        if not all(any(value in scope for scope in self._visible) for value in op.operands):
            raise RuntimeError("a value made inside a loop is used outside it; return it in the loop's state")
        self.ops.append(op)
        self._visible[-1].update(op.results)

    def add(
        self, name: str, kind: Kind, operands: tuple[Value, ...], *parameters: int, words: int = 3
    ) -> Value:
        key = name, kind, words, operands, parameters
        for known in self._known:
            if key in known:
                return known[key]
        value = self._known[-1][key] = self._new(kind, words)
        self._append(Op(name, (value,), operands, parameters))
        return value

    def given(self, name: str, kind: Kind, parameter: int, words: int = 3) -> Value:
        """An input or a constant. These come first in the program, outside every loop."""
        key = name, kind, parameter
        if key not in self._given:
            self._given[key] = Op(name, (self._new(kind, words),), (), (parameter,))
            self._visible[0].update(self._given[key].results)
        return self._given[key].results[0]

    def output(self, value: Value, index: int) -> None:
        self._append(Op("output", (), (value,), (index,)))

    def open_loop(self, initial: tuple[Value, ...]) -> tuple[Value, ...]:
        state = tuple(self._new(value.kind, value.words) for value in initial)
        self._append(Op("loop", state, initial))
        self._known.append({})
        self._visible.append(set())
        return state

    def exit_unless(self, condition: Value, state: tuple[Value, ...]) -> None:
        self._append(Op("exit_unless", (), (condition, *state)))

    def close_loop(self, following: tuple[Value, ...], state: tuple[Value, ...]) -> None:
        # The state is assigned one value after another, so one that moves has to be copied first.
        following = tuple(
            self.add("copy", new.kind, (new,), words=new.words) if new in state and new != old else new
            for new, old in zip(following, state, strict=True)
        )
        self._append(Op("repeat", (), following + state))
        del self._known[-1], self._visible[-1]

    def abandon_loop(self, start: int) -> None:
        """Drops the open loop, which began when there were `start` operations."""
        del self.ops[start:], self._known[-1], self._visible[-1]

    def program(self) -> Program:
        """The operations that the outputs depend on."""
        needed: set[Value] = set()
        kept = []
        for op in reversed([*self._given.values(), *self.ops]):
            if op.name == "loop" or not op.results or needed.intersection(op.results):
                kept.append(op)
                needed.update(op.operands)
        return Program(tuple(reversed(kept)))
