"""A computation as data: a flat list of operations on values. It knows no formats and no engines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bigfix._numbers._types import Kind

from ._operations import OPERATIONS, Operation, Role


class Value(NamedTuple):
    """A value in static single assignment form, with its width in 32-bit words."""

    id: int
    kind: Kind
    words: int = 3

    @property
    def limbs(self) -> int:
        """The width in 24-bit limbs."""
        return 4 * self.words // 3


def power_cost(limbs: int, exponent_bits: int) -> int:
    """Estimates the limb products of a modular power: a square for each bit, and a product for each fifth."""
    return 2 * limbs**2 * exponent_bits


class Op(NamedTuple):
    """One use of an operation of the table in _operations.py."""

    name: str
    results: tuple[Value, ...]
    operands: tuple[Value, ...]
    parameters: tuple[int, ...] = ()  # in the table's order

    @classmethod
    def of(
        cls, name: str, results: tuple[Value, ...], operands: tuple[Value, ...], **parameters: int
    ) -> "Op":
        return cls(name, results, operands, tuple(parameters[key] for key in OPERATIONS[name].parameters))

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.name]

    @property
    def named(self) -> dict[str, int]:
        """The parameters by name."""
        return dict(zip(self.operation.parameters, self.parameters, strict=True))

    @property
    def overflows(self) -> bool:
        """Whether a result that does not fit gets a mark."""
        return self.operation.overflows and not self.named.get("wraps")

    @property
    def values(self) -> tuple[Value, ...]:
        return self.results + self.operands

    def renamed(self, new: dict[Value, Value]) -> "Op":
        results, operands = (tuple(new.get(v, v) for v in values) for values in (self.results, self.operands))
        return self._replace(results=results, operands=operands)

    @property
    def limb_products(self) -> int:
        """About how many products of 24-bit limbs a multiplication takes; 0 for any other operation."""
        if self.name != "multiply":
            return 0
        (a, b), low = self.operands, self.named["shift"] // 24
        high = a.limbs + b.limbs - low - self.results[0].limbs if self.named["wraps"] else 0

        def corner(columns: int) -> int:
            """Counts the products in so many columns at one end."""
            sides = (columns, 1), (columns - a.limbs, -1), (columns - b.limbs, -1)
            return sum(sign * max(0, side) ** 2 for side, sign in sides) // 2

        skipped = corner(min(low, a.limbs + b.limbs)) + corner(high)
        return max(1, (a.limbs * b.limbs - skipped) // (2 if a == b else 1))

    @property
    def division_words(self) -> int:
        """The words in the divisor of a long division; 0 for any other operation."""
        return self.operands[1].words if self.name == "divide" else 0

    @property
    def window_table_words(self) -> int:
        """The words in the window table of a modular power; 0 for any other operation."""
        if self.name != "power":
            return 0
        limb, limbs, _, window = self.parameters
        return ((1 << window) - 1) * limbs * -(-limb // 32)

    @property
    def code_size(self) -> int:
        """The length of its code in limb products, with all but a division's outer loop unrolled."""
        return self.limb_products + 4 * sum(v.words if v.kind is Kind.NUMBER else 1 for v in self.values)

    @property
    def cost(self) -> int:
        """The work of the operation, in limb products. A word read or written counts as four."""
        if self.name == "power":
            return self.code_size + power_cost(self.named["limbs"], 32 * self.operands[2].words)
        if self.name == "divsteps":
            return self.named["batches"] * (self.code_size + 500)
        # A long division multiplies the divisor by each word of the quotient, and has to guess that word
        # first.
        dividing = 3 * self.results[0].words * (self.results[1].words + 8) if self.name == "divide" else 0
        return self.code_size + dividing


def count_products(ops: Iterable[Op]) -> int:
    return sum(op.limb_products > 0 for op in ops)


def without_unused(ops: Iterable[Op]) -> tuple[Op, ...]:
    """Removes dead code, and returns the operations that the outputs depend on."""
    needed: set[Value] = set()
    kept = []
    dead = 0  # how many loops around this operation have a state that nothing needs
    for op in reversed(list(ops)):
        if dead or (op.name == "repeat" and needed.isdisjoint(op.operands[len(op.operands) // 2 :])):
            dead += (op.name == "repeat") - (op.name == "loop")
        elif op.operation.role in (Role.FLOW, Role.OUTPUT) or needed.intersection(op.results):
            kept.append(op)
            needed.update(op.operands)
    return tuple(reversed(kept))


@dataclass(frozen=True)
class Program:
    """What is done for each element. A loop is the stretch from a `loop` to its `repeat`."""

    ops: tuple[Op, ...]

    @cached_property
    def given(self) -> int:
        """How many inputs, tables, scalars and constants there are. They come before all other operations."""
        return sum(op.operation.role is Role.GIVEN for op in self.ops)

    def indices(self, *names: str) -> list[int]:
        """Returns the indices of the inputs, tables, scalars or outputs, in the program's order."""
        return [op.named["index"] for op in self.ops if op.name in names]

    @cached_property
    def loops(self) -> dict[int, int]:
        """Maps the position of each `loop` to that of its `repeat`. Inner loops come first."""
        ends, starts = {}, []
        for position, op in enumerate(self.ops):
            if op.name == "loop":
                starts.append(position)
            elif op.name == "repeat":
                ends[starts.pop()] = position
        return ends

    @cached_property
    def inside_loops(self) -> set[int]:
        """The positions before which the program cannot be cut."""
        return {position for start, end in self.loops.items() for position in range(start + 1, end + 1)}

    @cached_property
    def open_ended(self) -> bool:
        """Whether the program has a loop whose number of rounds is not known."""
        return any(not self.ops[start].named["rounds"] for start in self.loops)

    @cached_property
    def repeats(self) -> list[int]:
        """How often each operation runs, if every loop that is not counted takes one round."""
        repeats = [1] * len(self.ops)
        for start, end in self.loops.items():
            for position in range(start + 1, end + 1):
                repeats[position] *= self.ops[start].named["rounds"] or 1
        return repeats

    @property
    def has_counted_loops(self) -> bool:
        return max(self.repeats) > 1

    def total(self, cost: Callable[[Op], int]) -> int:
        return sum(cost(op) * repeats for op, repeats in zip(self.ops, self.repeats, strict=True))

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
    def numbers(self) -> list[Value]:
        """The numbers that need memory of their own, which scalars and tables do not."""
        made = (value for op in self.ops if op.name not in ("scalar", "table") for value in op.results)
        return [value for value in made if value.kind is Kind.NUMBER]

    @cached_property
    def mantissas(self) -> set[Value]:
        """The mantissas of floats. The top word of each only repeats its sign."""
        return {op.results[1] for op in self.ops if op.name == "unpack"}

    @cached_property
    def unpacked_inputs(self) -> dict[Value, Op]:
        """The parts of input floats, each with its `unpack`, which costs less than keeping them for later."""
        inputs = {op.results[0] for op in self.ops if op.name == "input"}
        unpacks = (op for op in self.ops if op.name == "unpack" and op.operands[0] in inputs)
        return {value: op for op in unpacks for value in op.results}

    @cached_property
    def widest(self) -> int:
        """The width of the widest value, in bits."""
        return 32 * max((value.words for value in self.lifetimes), default=3)

    @cached_property
    def limb_products(self) -> int:
        """The limb products of one pass over the operations."""
        return sum(op.limb_products for op in self.ops)

    @cached_property
    def longest_factor(self) -> int:
        """The most bits that the shorter factor of a product has."""
        factors = (min(value.words for value in op.operands) for op in self.ops if op.limb_products)
        return 32 * max(factors, default=0)

    @cached_property
    def division_words(self) -> int:
        return max(op.division_words for op in self.ops)

    @cached_property
    def has_power(self) -> bool:
        return any(op.name == "power" for op in self.ops)

    @cached_property
    def has_divsteps(self) -> bool:
        return any(op.name == "divsteps" for op in self.ops)

    def renumbered(self) -> "Program":
        """Numbers the values in order, so that programs that do the same compare equal."""
        new = {value: value._replace(id=number) for number, value in enumerate(self.lifetimes)}
        return Program(tuple(op.renamed(new) for op in self.ops))

    def _keeping(self, kept: Callable[[Op], Value | None]) -> "Program":
        """Replaces the result of each operation by the operand that `kept` gives for it, if any."""
        chosen: dict[Value, Value] = {}
        ops = []
        for op in self.ops:
            op = op.renamed(chosen) if chosen else op
            if value := kept(op):
                chosen[op.results[0]] = value
            else:
                ops.append(op)
        return Program(without_unused(ops)) if chosen else self

    def resolved(self, division_words: float) -> "Program":
        """Keeps one way of each `either`: long division up to so many words, and else Newton's method."""
        return self._keeping(
            lambda op: op.operands[op.named["words"] > division_words] if op.name == "either" else None
        )

    def in_steps(self) -> "Program":
        """Keeps the steps of each `direct`, as a device needs them."""
        return self._keeping(lambda op: op.operands[0] if op.name == "direct" else None)

    def without_steps(self) -> "Program":
        """Drops the steps of each `direct`, which the host does not need, and keeps its other operands."""
        ops = (op._replace(operands=op.operands[1:]) if op.name == "direct" else op for op in self.ops)
        return Program(without_unused(ops))
