"""Prints a program as an OpenCL kernel that calls an engine's primitives.

A kernel with checkpoints can pause. An element that runs out of fuel at one saves its live values and the
checkpoint's number, `at`, in its worker's scratch. The next launch skips all code until `at` comes up.
"""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from . import _placement
from ._device import Hardware
from ._engines import Engine
from ._format import Mark
from ._layout import Layout
from ._program import Kind, Op, Program, Value
from ._scalars import SCALAR_EXPRESSIONS
from ._source import Source

FUEL_UNIT = 16  # limb products; fuel is counted in an int

_PARAMETERS = {
    "add": ("A_SHIFT", "B_SHIFT", "SUBTRACT"),
    "compare": ("A_SHIFT", "B_SHIFT", "EQUAL"),
    "multiply": ("SHIFT",),
    "rounds_up": ("SHIFT",),
}


class Access(NamedTuple):
    """How a kernel finds element n in an array: at n, or at a sum of this many broadcasting terms."""

    layout: Layout
    terms: int | None = None


class Kernel(NamedTuple):
    source: str
    argument_types: tuple[Any, ...]
    scratch_words: int  # for each lane of each worker
    pauses: bool


class _Place(NamedTuple):
    type: str
    code: str
    words: int


def _name(value: Value) -> str:
    return f"v{value.id}"


def _mark(value: Value) -> str:
    return f"m{value.id}"


def _highest(marks: list[str]) -> str:
    first, *rest = dict.fromkeys(marks)
    return f"max({first}, {_highest(rest)})" if rest else first


def _choose(kind: Kind, mask: str, yes: str, no: str) -> str:
    return f"CHOOSE({f'SIGN_EXTEND({mask})' if kind is Kind.INT64 else mask}, {yes}, {no})"


def _indented(lines: list[str]) -> str:
    depth, out = 0, []
    for line in lines:
        depth -= line.startswith("}")
        out.append("    " * depth + line)
        depth += line.endswith("{")
    return "\n".join(out) + "\n"


class Emitter:
    """`arrays` has the program's inputs in order, then its outputs. `aliased`: an output is an input."""

    def __init__(
        self, program: Program, engine: Engine, hardware: Hardware, arrays: tuple[Access, ...], aliased: bool
    ) -> None:
        self.program, self.engine = program, engine
        self.checkpoints = _placement.checkpoints(program)
        self.source = Source(
            ("places.cl", "integers.cl", *engine.headers),
            LANES=engine.lanes,
            PTX=hardware.ptx,
            UNROLLED=engine.temporaries == "registers",
            IN_RUNS=not hardware.gpu,
            COLUMNS=engine.block[0],
            DEPTH=engine.block[1],
            SCRATCH_STEP=f"AT({engine.scratch_layout}, 1, 0, 0, get_global_size(0))",
        )
        self.parameters = ["uint first", "uint last", "int fuel", "uint resuming"]
        self.parameters += ["global word *pool", "global uint *unfinished"]
        self.declarations = ["word overflow;"]
        self.views: dict[Op, _Place] = {}
        self.places: dict[Value, _Place] = {}
        transfers = [op for op in program.ops if op.name in ("input", "output")]
        for op, access in zip(transfers, arrays, strict=True):
            self._add_view(op, access)
        if engine.in_place:
            self._work_in_arrays(aliased)
        self.scratch_words = self._place_values()
        self.saved_from = self.scratch_words  # what a paused element keeps comes after the temporaries

    # Where values live

    def _add_view(self, op: Op, access: Access) -> None:
        (value,), name = op.results + op.operands, f"{op.name}{op.parameters[0]}"
        words = {Kind.NUMBER: value.words, Kind.INT64: 2, Kind.BOOL: 1}[value.kind]
        self.parameters += [f"global uint *{name}_words", f"uint {name}_pitch"]
        index = "n"
        if access.terms is not None:
            index = "ZERO"
            for term in (f"{name}_{k}" for k in range(access.terms)):
                self.parameters += [f"uint {term}_period", f"uint {term}_length", f"uint {term}_stride"]
                index += f" + (n + lane_numbers()) / {term}_period % {term}_length * {term}_stride"
        view = self.source.instance(
            "view.cl",
            LAYOUT=access.layout.name,
            WORDS=words,
            SPAN=access.layout.span(words),
            ADJACENT=access.layout.adjacent,
            SCATTERED=access.terms is not None,
        )
        self.declarations.append(f"const {view} {name} = {{{name}_words, {index}, {name}_pitch}};")
        self.views[op] = _Place(view, name, words)

    def _work_in_arrays(self, aliased: bool) -> None:
        for op, view in self.views.items():
            (value,) = op.results + op.operands
            if value.kind is Kind.NUMBER and (op.name == "input" or not aliased):
                self.places.setdefault(value, view)

    def _place_values(self) -> int:
        """Declares the values that are not in arrays, and returns the scratch words that they take."""
        numbers = []
        for value in self.program.lifetimes:
            self.declarations.append(f"word {_mark(value)};")
            if value.kind is not Kind.NUMBER:
                self.places[value] = _Place(
                    "integer" if value.kind is Kind.INT64 else "word", _name(value), 3
                )
                self.declarations.append(f"{self.places[value].type} {_name(value)};")
            elif value not in self.places:
                numbers.append(value)
                self.places[value] = _Place(self.engine.temporaries, _name(value), value.words)
        if self.engine.temporaries == "registers":
            self.declarations += [f"word {_name(value)}[{value.words}];" for value in numbers]
            return 0
        offsets, words = _placement.slots(self.program, numbers)
        self.declarations += [f"const scratch {_name(v)} = {self._scratch(offsets[v])};" for v in numbers]
        return words

    @staticmethod
    def _scratch(offset: int) -> str:
        return f"mine + {offset} * SCRATCH_STEP"

    # Operations

    def _call(self, name: str, places: dict[str, _Place], *scalars: str, **macros: object) -> str:
        folder = self.engine.name if name == "multiply" else self.engine.family
        for role, place in places.items():
            macros |= {f"{role}_PLACE": place.type, f"{role}_WORDS": place.words}
        arguments = [place.code for place in places.values()] + list(scalars)
        return f"{self.source.instance(f'{folder}/{name}.cl', **macros)}({', '.join(arguments)})"

    def _copy(self, target: _Place, source: _Place) -> list[str]:
        return [] if target == source else [self._call("copy", {"R": target, "A": source}) + ";"]

    def _assign(self, target: Value, source: Value) -> list[str]:
        if target.kind is Kind.NUMBER:
            lines = self._copy(self.places[target], self.places[source])
        else:
            lines = [f"{_name(target)} = {_name(source)};"]
        return [*lines, f"{_mark(target)} = {_mark(source)};"]

    def _select(self, target: Value, mask: str, yes: Value, no: Value) -> list[str]:
        if target.kind is Kind.NUMBER:
            places = dict(zip("RAB", (self.places[value] for value in (target, yes, no)), strict=True))
            line = self._call("select", places, mask) + ";"
        else:
            line = f"{_name(target)} = {_choose(target.kind, mask, _name(yes), _name(no))};"
        return [line, f"{_mark(target)} = CHOOSE({mask}, {_mark(yes)}, {_mark(no)});"]

    def _load(self, value: Value, place: _Place) -> list[str]:
        words = [f"get_{place.type}({place.code}, {w})" for w in range(2)]
        if value.kind is Kind.NUMBER:
            return self._copy(self.places[value], place)
        if value.kind is Kind.INT64:
            return [f"{_name(value)} = integer_from_words({words[0]}, {words[1]});"]
        return [f"{_name(value)} = -{words[0]};"]

    def _store(self, place: _Place, value: Value) -> list[str]:
        if value.kind is Kind.NUMBER:
            return self._copy(place, self.places[value])
        words = [f"get_integer({_name(value)}, {w})" for w in range(2)]
        words = words if value.kind is Kind.INT64 else [f"{_name(value)} & 1"]
        return [f"if (LEADER) put_{place.type}({place.code}, {w}, {word});" for w, word in enumerate(words)]

    def _transfer(self, op: Op) -> list[str]:
        (value,), view = op.results + op.operands, self.views[op]
        if op.name == "input":
            return [*self._load(value, view), f"{_mark(value)} = get_mark_{view.type}({view.code});"]
        return [*self._store(view, value), f"if (LEADER) put_mark_{view.type}({view.code}, {_mark(value)});"]

    def _primitive(self, op: Op) -> str:
        """The statement for an operation on numbers."""
        (result,) = op.results
        numbers, scalars = (op.operands[:1], op.operands[1:]) if op.name == "shift" else (op.operands, ())
        places = {"R": self.places[result]} if result.kind is Kind.NUMBER else {}
        places |= {role: self.places[value] for role, value in zip("AB", numbers, strict=False)}
        macros: dict[str, object] = dict(zip(_PARAMETERS.get(op.name, ()), op.parameters, strict=True))
        if op.name == "multiply":
            macros["SQUARE"] = op.operands[0] == op.operands[1]
            if self.engine.name == "resident":
                columns = range(sum(place.words for place in places.values()) + 1)
                macros["EACH_COLUMN(f)"] = " ".join(f"f({t})" for t in columns)
        call = self._call(op.name, places, *map(_name, scalars), **macros)
        if result.kind is not Kind.NUMBER:
            return f"{_name(result)} = {call};"
        return f"overflow = {call};" if op.name in ("add", "multiply") else f"{call};"

    def _compute(self, op: Op) -> list[str]:
        (result,) = op.results
        if op.name == "constant":
            bits = op.parameters[0] % 2**64
            literal = (
                f"AS_INTEGER((wide){bits:#x}ul)" if result.kind is Kind.INT64 else "ONES" if bits else "ZERO"
            )
            return [f"{_name(result)} = {literal};", f"{_mark(result)} = ZERO;"]
        if op.name == "select":
            condition, yes, no = op.operands
            inherit = f"{_mark(result)} = max({_mark(result)}, {_mark(condition)});"
            return [*self._select(result, _name(condition), yes, no), inherit]
        if op.name in SCALAR_EXPRESSIONS and result.kind is not Kind.NUMBER:
            line = f"{_name(result)} = {SCALAR_EXPRESSIONS[op.name].format(*map(_name, op.operands))};"
        else:
            line = self._primitive(op)
        marks = [_mark(value) for value in op.operands]
        if "overflow" in line:
            marks.append(f"overflow & {Mark.OVERFLOW:d}")
        if op.name == "mark":
            marks.append(f"{_name(op.operands[1])} & {op.parameters[0]:d}")
        return [line, f"{_mark(result)} = {_highest(marks)};"]

    # Loops. With several lanes, `active` has those that are still in the loop; the others keep their state.

    def _around(self, position: int) -> list[int]:
        return [start for start, end in sorted(self.program.loops.items()) if start < position <= end]

    def _active(self, position: int) -> str:
        return (
            f"active{around[-1]}" if (around := self._around(position)) else "MASK(n + lane_numbers() < last)"
        )

    def _enter(self, position: int, op: Op) -> list[str]:
        lines = [line for pair in zip(op.results, op.operands, strict=True) for line in self._assign(*pair)]
        if self.engine.lanes > 1:
            self.declarations.append(f"word active{position};")
            lines.append(f"active{position} = {self._active(position)};")
        return lines

    def _exit_unless(self, position: int, op: Op) -> list[str]:
        condition, *state = op.operands
        goes_on = f"{_name(condition)} & MASK({_mark(condition)} == ZERO)"
        if self.engine.lanes == 1:
            marks = [f"{_mark(value)} = max({_mark(value)}, {_mark(condition)});" for value in state]
            return [f"if (!({goes_on})) {{", *marks, "break;", "}"]
        active = self._active(position)
        marks = [f"{_mark(value)} = max({_mark(value)}, {_mark(condition)} & {active});" for value in state]
        return [*marks, f"{active} &= {goes_on};", f"if (!ANY_LANE({active})) break;"]

    def _repeat(self, position: int, op: Op) -> list[str]:
        half, lines = len(op.operands) // 2, []
        for new, old in zip(op.operands[:half], op.operands[half:], strict=True):
            if new != old and self.engine.lanes == 1:
                lines += self._assign(old, new)
            elif new != old:
                lines += self._select(old, self._active(position), new, old)
        return lines

    # Pausing

    def _kept(self, position: int) -> tuple[list[str], list[str]]:
        """The statements that save what is live at a checkpoint, and those that restore it."""
        save, restore, offset = [], [], self.saved_from + 1
        live = _placement.live_before(self.program, position)
        for value in live:
            if self.places[value].type in ("registers", "integer", "word"):
                place = _Place("scratch", self._scratch(offset), value.words)
                save += self._store(place, value)
                restore += self._load(value, place)
                offset += value.words
        masks = [f"active{start}" for start in self._around(position) if self.engine.lanes > 1]
        for name in [*map(_mark, live), *masks]:
            save.append(f"if (LEADER) put_scratch(mine, {offset}, {name});")
            restore.append(f"{name} = get_scratch(mine, {offset});")
            offset += 1
        self.scratch_words = max(self.scratch_words, offset)
        return save, restore

    def _record(self, at: str | int) -> str:
        return f"if (LEADER) put_scratch(mine, {self.saved_from}, (word){at});"

    def _checkpoint(self, position: int) -> list[str]:
        fuel = -(-self.checkpoints[position] // FUEL_UNIT)
        return [
            f"if (at == {position}) at = 0;",
            f"else if (!at && (fuel -= {fuel}) < 0) {{",
            *self._kept(position)[0],
            self._record(position),
            "if (LEADER) atomic_or(unfinished, 1);",
            "return;",
            "}",
        ]

    def _resume(self) -> list[str]:
        lines = [f"uint at = resuming ? *(global uint *)({self._scratch(self.saved_from)}) : 0;"]
        lines.append("if (at == UINT_MAX) return;")
        for position in self.checkpoints:
            lines += [f"if (at == {position}) {{", *self._kept(position)[1], "}"]
        return lines

    # The whole kernel

    def _statements(self, position: int, op: Op) -> list[str]:
        flow = {"loop": self._enter, "exit_unless": self._exit_unless, "repeat": self._repeat}
        if op.name in flow:
            return flow[op.name](position, op)
        return self._transfer(op) if op in self.views else self._compute(op)

    def _block(self, start: int, stop: int) -> list[str]:
        """The operations in [start, stop). Those before a checkpoint of the block are skipped to reach it."""
        pieces: list[tuple[bool, list[str]]] = []
        position = start
        while position < stop:
            if position in self.checkpoints:
                pieces.append((False, self._checkpoint(position)))
            skippable = any(position < later < stop for later in self.checkpoints)
            pieces.append((skippable, self._statements(position, self.program.ops[position])))
            if end := self.program.loops.get(position):
                pieces.append(
                    (
                        False,
                        [f"if (at <= {end}) ROLLED for (;;) {{", *self._block(position + 1, end + 1), "}"],
                    )
                )
            position = (end or position) + 1
        lines: list[str] = []
        for skippable, run in groupby(pieces, key=lambda piece: piece[0]):
            statements = [line for _, piece in run for line in piece]
            lines += ["if (!at) {", *statements, "}"] if skippable else statements
        return lines

    def kernel(self) -> Kernel:
        ops = self.program.ops
        given = sum(op.name in ("input", "constant") for op in ops)
        body = [line for position in range(given) for line in self._statements(position, ops[position])]
        if self.checkpoints:
            body += [*self._resume(), *self._block(given, len(ops)), self._record("UINT_MAX")]
        else:
            body += self._block(given, len(ops))
        mine = f"AT({self.engine.scratch_layout}, 0, WORKER, {self.scratch_words}, WORKERS)"
        lines = [
            f"kernel __attribute__((reqd_work_group_size({self.engine.group}, 1, 1)))",
            f"void run({', '.join(self.parameters)}) {{",
            f"const scratch mine = pool + {mine};",
            "FOR_EACH_ELEMENT(n) {",
            *self.declarations,
            *body,
            "}",
            "}",
        ]
        scalars = {"uint": np.uint32, "int": np.int32}
        types = tuple(scalars.get(parameter.split()[0]) for parameter in self.parameters)
        return Kernel(self.source.text(_indented(lines)), types, self.scratch_words, bool(self.checkpoints))
