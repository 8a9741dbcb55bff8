"""Runs a program on the host, one element at a time. The program is printed as a Python function for that."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from bigfix._numbers._marks import Element, Mark
from bigfix._numbers._types import Kind

from . import _on_host
from ._program import Op, Program, Value

Table = Callable[[int], Element]  # takes any position


def _bits(value: Value) -> int:
    return 32 * value.words if value.kind is Kind.NUMBER else 64


def _names(prefix: str, values: Sequence[Value]) -> str:
    return "".join(f"{prefix}{value.id}, " for value in values)


def _highest(marks: list[str]) -> str:
    first, *rest = dict.fromkeys(marks)
    return f"({' or '.join([first, *rest])}) and max({first}, {', '.join(rest)})" if rest else first


def _computed(op: Op) -> Iterator[str]:
    """Prints an arithmetic operation as Python. The value with the id n is `vn`, and its mark is `mn`."""
    operands, marks = ([f"{prefix}{value.id}" for value in op.operands] for prefix in "vm")
    widths = dict(zip(("bits", "a_bits", "b_bits"), map(_bits, (op.results[0], *op.operands)), strict=False))
    expression = _on_host.EXPRESSIONS[op.name].format(*operands, **op.named, **widths)
    yield f"{_names('v', op.results).removesuffix(', ')} = {expression}"
    if op.name == "mark":
        marks.append(f"({operands[1]} and {op.named['mark']:d})")
    for result in op.results:
        value, mark, bits = f"v{result.id}", f"m{result.id}", _bits(result)
        yield f"{mark} = {_highest(marks)}"
        if result.kind is not Kind.BOOL:
            overflow = f"; {mark} = {mark} or {Mark.OVERFLOW:d}" * op.operation.overflows
            outside = f"{value}.bit_length() >= {bits} and length({value}) > {bits}"
            yield f"if {outside}: {value} = wrapped({value}, {bits}){overflow}"


def _statements(op: Op) -> Iterator[str]:
    ids, index = [value.id for value in op.values], op.named.get("index")
    negated = "-" * (op.values[0].kind is Kind.BOOL) if op.values else ""  # an array has 1 for true
    match op.name:
        case "input":
            yield f"raw, m{ids[0]} = inputs[{index}]; v{ids[0]} = {negated}mpz(raw)"
        case "table":
            yield f"v{ids[0]} = tables[{index}]"
        case "lookup":
            yield f"raw, mark = v{ids[1]}(v{ids[2]})"
            yield f"v{ids[0]}, m{ids[0]} = {negated}mpz(raw), max(mark, m{ids[2]})"
        case "scalar":
            yield f"v{ids[0]}, m{ids[0]} = {negated}mpz(scalars[{index}]), 0"
        case "constant":
            number = -bool(op.named["value"]) if negated else op.named["value"]
            yield f"v{ids[0]}, m{ids[0]} = mpz({number:d}), 0"
        case "output":
            yield f"outputs[{index}] = 0 if m{ids[0]} else {negated}v{ids[0]}, m{ids[0]}"
        case "select":
            yield "v{0}, m{0} = (v{2}, m{2}) if v{1} else (v{3}, m{3})".format(*ids)
            yield "if m{1} > m{0}: m{0} = m{1}".format(*ids)
        case "unmarked":
            yield "v{0}, m{0} = -(not m{1}), m{1}".format(*ids)
        case "loop" | "repeat":
            values = op.values if op.results else op.operands[len(ids) // 2 :] + op.operands[: len(ids) // 2]
            state, following = values[: len(ids) // 2], values[len(ids) // 2 :]
            yield from (f"{_names(prefix, state)}= {_names(prefix, following)}" for prefix in "vm")
            yield "while True:" if op.results else "if clock() > deadline: return None"
        case "exit_unless":
            inherit = "".join(f"m{state} = max(m{state}, m{ids[0]}); " for state in ids[1:])
            yield f"if m{ids[0]} or not v{ids[0]}: {inherit}break"
        case _:
            yield from _computed(op)


class Interpreter:
    """A program without `either`, compiled to a Python function on gmpy2's integers."""

    def __init__(self, program: Program) -> None:
        lines, depth = ["def run(inputs, tables, scalars, deadline):", " outputs = {}"], 1
        for op in program.ops:
            lines += (" " * depth + statement for statement in _statements(op))
            depth += (op.name == "loop") - (op.name == "repeat")
        lines.append(" return [outputs[index] for index in range(len(outputs))]")
        names: dict[str, Any] = {**vars(_on_host), "clock": time.perf_counter}
        exec("\n".join(lines), names)
        self._run = names["run"]

    def __call__(
        self,
        inputs: Mapping[int, Element],
        tables: Mapping[int, Table],
        scalars: Sequence[int],
        deadline: float = math.inf,
    ) -> list[Element] | None:
        """Returns one element's outputs, or None if a loop outlasts `deadline`, a `perf_counter` time."""
        return self._run(inputs, tables, scalars, deadline)  # type: ignore[no-any-return]
