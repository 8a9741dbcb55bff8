"""Runs a program on the host. It is printed as a Python function for that, which loops over the elements."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from gmpy2 import mpz

from bigfix._numbers._marks import MARKED, Element, Marked, fitted
from bigfix._numbers._types import Kind

from . import _on_host
from ._on_host import Direct
from ._operations import Role
from ._program import Op, Program, Value

# Each input by its index: an iterable with an element for each result, or for a table anything that has
# `len` and takes an index.
Inputs: TypeAlias = Any
# Takes the number of elements, the inputs, the scalars and a deadline, and returns a list for each output.
Interpreter = Callable[[int, Inputs, Sequence[int], float], list[list[Element]]]


class OutOfTime(Exception):
    """A loop has outlasted the deadline, a `perf_counter` time. Its argument counts the finished elements."""


def _bits(value: Value) -> int:
    return 32 * value.words if value.kind is Kind.NUMBER else 64


def _name(value: Value) -> str:
    return f"v{value.id}"


def _names(values: Sequence[Value]) -> str:
    return ", ".join(map(_name, values))


class _Printer:
    """Prints operations as Python. The value with the id n is `vn`, and `names` has the other globals."""

    def __init__(self, functions: Sequence[Direct]) -> None:
        self._functions = functions
        self._unmarked: set[Value] = set()  # the values that can have no mark
        self._zeros: set[Value] = set()
        self.names: dict[str, Any] = vars(_on_host) | {
            "Marked": Marked,
            "OutOfTime": OutOfTime,
            "clock": time.perf_counter,
            "fitted": fitted,
        }

    def _global(self, value: object) -> str:
        self.names[name := f"c{len(self.names)}"] = value
        return name

    def _term(self, value: Value, shift: int) -> str:
        plain = not shift or value in self._zeros
        return _name(value) if plain else f"({_name(value)} {'<<' if shift > 0 else '>>'} {abs(shift)})"

    def _guarded(self, op: Op, expression: str) -> Iterator[str]:
        """Assigns the results, or gives each the highest of the operands' marks."""
        if not (doubtful := [_name(x) for x in dict.fromkeys(op.operands) if x not in self._unmarked]):
            yield f"{_names(op.results)} = {expression}"
            return
        any_marked = " or ".join(f"type({name}) is Marked" for name in doubtful)
        yield f"if {any_marked}: {' = '.join(map(_name, op.results))} = {' + '.join(doubtful)}"
        yield f"else: {_names(op.results)} = {expression}"

    def _product(self, r: str, a: str, b: str, shift: int) -> Iterator[str]:
        """Adds half an ulp and floors. That leaves no low bits exactly at a tie, which then goes to even."""
        if not shift:
            yield f"{r} = {a} * {b}"
            return
        half, low_bits = map(self._global, (mpz(1) << shift - 1, (mpz(1) << shift) - 1))
        yield f"raised = {a} * {b} + {half}"
        yield f"{r} = raised >> {shift} if raised & {low_bits} else raised >> {shift} & -2"

    def _arithmetic(self, op: Op) -> Iterator[str]:
        named, r, operands = op.named, _names(op.results), list(map(_name, op.operands))
        if op.name in ("add", "compare"):
            a, b = map(self._term, op.operands, (named["a_shift"], named["b_shift"]))
            if op.name == "compare":
                yield from self._guarded(op, f"-({a} {'==' if named['equal'] else '<'} {b})")
            elif op.operands[1] in self._zeros:
                yield f"{r} = {a}"
            else:
                yield f"{r} = {a} {'-' if named['subtract'] else '+'} {b}"
        elif op.name == "multiply":
            yield from self._product(r, operands[0], operands[1], named["shift"])
        elif op.name == "rounds_up":  # if the low bits, and 1 for an odd floor, are over half an ulp
            x, unit = operands[0], mpz(1) << (shift := named["shift"])
            low_bits, under_half = map(self._global, (unit - 1, unit // 2 - 1))
            yield f"{r} = ({x} & {low_bits}) + ({x} >> {shift} & 1) + {under_half} >> {shift}"
        elif op.name == "direct":
            direct = self._functions[named["index"]]
            function = self._global(partial(direct.function, *direct.settings))
            yield from self._guarded(op, f"{function}({', '.join(operands)})")
        else:
            widths = zip(
                ("bits", "a_bits", "b_bits"), map(_bits, (op.results[0], *op.operands)), strict=False
            )
            fields = {**named, **dict(widths), "operands": ", ".join(operands)}
            expression = _on_host.EXPRESSIONS[op.name].format(*operands, **fields)
            yield from (
                [f"{r} = {expression}"] if op.name in _on_host.ABSORBING else self._guarded(op, expression)
            )
        cut = "fitted" if op.overflows or op.name == "direct" else "wrapped"
        for name, bits in ((_name(x), _bits(x)) for x in op.results if x.kind is not Kind.BOOL):
            yield f"if {name}.bit_length() >= {bits}: {name} = {cut}({name}, {bits})"

    def statements(self, op: Op) -> Iterator[str]:
        v, index, half = list(map(_name, op.values)), op.named.get("index"), len(op.values) // 2
        negated = "-" * (op.values[0].kind is Kind.BOOL) if op.values else ""  # an array has 1 for true
        match op.name:
            case "input":
                yield from [f"{v[0]} = -{v[0]}"] * bool(negated)
            case "table":
                yield f"{v[0]} = inputs[{index}]"
            case "scalar":
                self._unmarked.update(op.results)
                yield f"{v[0]} = {negated}mpz(scalars[{index}])"
            case "constant":
                self._unmarked.update(op.results)
                self._zeros.update(() if op.named["value"] else op.results)
                self.names[v[0]] = mpz(-bool(op.named["value"]) if negated else op.named["value"])
            case "output":
                yield f"out{index}.append({negated}{v[0]})"
            case "lookup":
                entry = f"{negated}{v[1]}[{v[2]}] if 0 <= {v[2]} < len({v[1]}) else 0"
                yield f"{v[0]} = {v[2]} if type({v[2]}) is Marked else {entry}"
            case "select":
                yield "{0} = {1} if type({1}) is Marked else {2} if {1} else {3}".format(*v)
            case "mark":  # a Marked is true
                mark = self._global(MARKED[op.named["mark"]])
                yield "{0} = {1} + ({2} if type({2}) is Marked else {3}) if {2} else {1}".format(*v, mark)
            case "loop":
                yield f"{_names(op.results)} = {_names(op.operands)}"
                yield "while True:"
            case "repeat":
                yield f"{_names(op.operands[half:])} = {_names(op.operands[:half])}"
                yield "if clock() > deadline: raise OutOfTime(len(out0))"
            case "exit_unless":
                yield f"if type({v[0]}) is Marked: {''.join(f'{state} += {v[0]}; ' for state in v[1:])}break"
                yield f"if not {v[0]}: break"
            case _:
                yield from self._arithmetic(op)


def interpreter(program: Program, functions: Sequence[Direct] = ()) -> Interpreter:
    """Compiles a program without `either` to Python. Each `direct` in it calls one of the `functions`."""
    printer = _Printer(functions)
    outputs = [f"out{index}" for index in sorted(program.indices("output"))]
    reads = {_name(op.results[0]): f"inputs[{op.named['index']}]" for op in program.ops if op.name == "input"}
    reads = reads or {"_": "range(count)"}
    columns = ", ".join(reads.values())
    before = ["def run(count, inputs, scalars, deadline):", *(f" {name} = []" for name in outputs)]
    loop = [f" for {', '.join(reads)} in {f'zip({columns})' if len(reads) > 1 else columns}:"]
    uniform: set[Value] = set()  # the values that all elements share, which are computed before the loop
    depth = 2
    for op in program.ops:
        if (
            op.operation.role in (Role.GIVEN, Role.COMPUTE)
            and op.name != "input"
            and uniform >= {*op.operands}
        ):
            uniform.update(op.results)
            before += (f" {statement}" for statement in printer.statements(op))
        else:
            loop += (" " * depth + statement for statement in printer.statements(op))
        depth += (op.name == "loop") - (op.name == "repeat")
    exec("\n".join([*before, *loop, f" return [{', '.join(outputs)}]"]), printer.names)
    run: Interpreter = printer.names["run"]
    return run
