"""Prints single operations, as expressions or as calls to an engine's primitives."""

from typing import NamedTuple

from bigfix._ir._program import Op
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Kind

from ._engines import each_column
from ._places import Place, Places
from ._transfers import Transfers
from ._transform import Shape


class _Primitive(NamedTuple):
    instance: str
    roles: dict[str, Place]
    more: list[str]  # the arguments after the places


def tables_name(shape: Shape) -> str:
    return f"tables_{shape.rows}_{shape.levels}"


def _highest(marks: list[str]) -> str:
    first, *rest = dict.fromkeys(mark for mark in marks if mark != "ZERO") or ["ZERO"]
    return f"max({first}, {_highest(rest)})" if rest else first


class Statements:
    def __init__(self, places: Places) -> None:
        self._places, self._engine = places, places.engine

    def _primitive(self, op: Op) -> _Primitive:
        places, engine = self._places, self._engine
        numbers = [places[value] for value in op.results if value.kind is Kind.NUMBER]
        roles, more = dict(zip("RSTU", numbers, strict=False)), []
        for name, value in zip(op.operation.operands, op.operands, strict=False):
            if len(name) == 1:
                roles[name.upper()] = places[value]
            else:
                more.append(places[value].code)
        macros: dict[str, object] = {name.upper(): value for name, value in op.named.items()}
        if op.name == "power":
            macros["EACH_COLUMN(f)"] = each_column(2 * op.named["limbs"])
            more.append("window_table")
        if op.name == "unpack":
            offsets = [places.offsets.get(value) for value in op.values[1:]]
            macros["IN_PLACE"] = offsets[0] is not None and offsets[0] == offsets[1]
        if op.name != "multiply":
            return _Primitive(places.instance(f"{engine.family}/{op.name}.cl", roles, **macros), roles, more)
        for role, value in zip("AB", op.operands, strict=True):
            if engine.unrolled and value in places.program.mantissas:
                roles[role] = roles[role]._replace(words=value.words - 1)
        square = op.operands[0] == op.operands[1]
        macros |= {"SQUARE": square, **engine.multiply_macros(op)}
        tasks = engine.tasks(op)
        more += ["work"] * bool(engine.work_words(op))
        if tasks and tasks.shape:
            more += [tables_name(tasks.shape), "tiles"]
        elif engine.multiplies_in_blocks:
            types = {"A_PLACE": roles["A"].type, "B_PLACE": roles["B"].type}
            macros["SUM_BLOCKS"] = places.source.instance(engine.sum_blocks, SQUARE=square, **types)
        return _Primitive(places.instance(engine.multiply_template(op), roles, **macros), roles, more)

    def marks(self, op: Op) -> list[str]:
        """Prints the marks of the results: the highest of the operands', and any that the operation adds."""
        marks = list(map(self._places.mark, op.operands))
        if op.overflows:
            marks.append(f"overflow & {Mark.OVERFLOW:d}")
        if op.name == "mark":
            holds = f"{self._places[op.operands[1]].code} & MASK({marks[1]} == ZERO)"
            marks.append(f"{holds} & {op.named['mark']:d}")
        return [f"{self._places.mark(result)} = {_highest(marks)};" for result in op.results]

    def _on_copies(self, instance: str, roles: dict[str, Place]) -> list[str]:
        """Prints a call on copies, since an array that is passed to a function never lives in registers."""
        copies = {role: place._replace(code=f"own_{role}") for role, place in roles.items()}
        copy, square = Transfers(self._places).copy, roles["A"] == roles["B"]
        return [
            "{",
            *(f"word {place.code}[{place.words}];" for place in copies.values()),
            *(line for role in "AB"[: 2 - square] for line in copy(copies[role], roles[role])),
            f"overflow = {self._places.call(instance, copies)};",
            *copy(roles["R"], copies["R"]),
            "}",
        ]

    def compute(self, op: Op) -> list[str]:
        places, result = self._places, op.results[0]
        if op.name == "lookup":
            return Transfers(places).lookup(result, *op.operands)
        if op.name == "select":
            condition, yes, no = op.operands
            transfers = Transfers(places)
            return [
                *transfers.select(result, places[condition].code, yes, no),
                transfers.overruled(result, condition),
            ]
        if result.kind is not Kind.NUMBER and op.operation.expression:
            read = places.mark if op.name == "unmarked" else lambda value: places[value].code
            code = op.operation.expression.format(*map(read, op.operands))
        else:
            instance, roles, more = self._primitive(op)
            if op.name == "multiply" and self._engine.calls_products and self._engine.inlined:
                return [*self._on_copies(instance, roles), *self.marks(op)]
            code = places.call(instance, roles, *more)
        if result.kind is not Kind.NUMBER:
            code = f"{places[result].code} = {code}"
        elif op.overflows:
            code = f"overflow = {code}"
        return [f"{code};", *self.marks(op)]

    def step(self, op: Op, name: str, *own: str) -> str:
        """Prints one step of a product that is spread over the device; see cl/team/tasks.cl."""
        instance, roles, more = self._primitive(op)
        return f"{instance}_{name}({', '.join([roles['A'].code, roles['B'].code, *more, *own])});"
