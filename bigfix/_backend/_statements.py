"""Gives each value of a program a place, and prints single operations as calls to an engine's primitives."""

from typing import NamedTuple

from bigfix._ir._program import Kind, Op, Program, Value
from bigfix._numbers._format import Mark
from bigfix._runtime._device import Hardware
from bigfix._runtime._layout import Layout
from bigfix._runtime._source import Source

from . import _engines
from ._engines import Engine, Tasks
from ._scalars import SCALAR_EXPRESSIONS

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


class Place(NamedTuple):
    type: str
    code: str
    words: int


def name_of(value: Value) -> str:
    return f"v{value.id}"


def mark_of(value: Value) -> str:
    return f"m{value.id}"


def in_scratch(offset: int) -> str:
    return f"mine + IN_SCRATCH({offset})"


def _highest(marks: list[str]) -> str:
    first, *rest = dict.fromkeys(marks)
    return f"max({first}, {_highest(rest)})" if rest else first


class Statements:
    """`arrays` has the program's inputs in order, then its outputs. `aliased`: an output is an input."""

    def __init__(
        self, program: Program, engine: Engine, hardware: Hardware, arrays: tuple[Access, ...], aliased: bool
    ) -> None:
        self.program, self.engine = program, engine
        self.parameters: list[str] = []  # of the kernel, for the arrays
        self.declarations = ["word overflow;"]
        self.pointers: list[str] = []  # the declarations of the numbers in scratch or in local memory
        transfers = [op for op in program.ops if op.name in ("input", "output")]
        self.accesses = dict(zip(transfers, arrays, strict=True))

        in_arrays: dict[Value, Op] = {}
        for op in transfers:
            (value,) = op.results + op.operands
            if engine.in_place and value.kind is Kind.NUMBER and (op.name == "input" or not aliased):
                in_arrays.setdefault(value, op)
        self.places: dict[Value, Place] = {}
        self.scratch_words = self.room_words = 0  # for each worker, in global and in local memory
        self.tasks = Tasks.of(program, engine)
        self._place([value for value in program.lifetimes if value not in in_arrays])

        self.source = Source(
            ("places.cl", "integers.cl", *engine.headers),
            LANES=engine.lanes,
            PTX=hardware.ptx,
            UNROLLED=engine.temporaries == "registers",
            IN_RUNS=not hardware.gpu,
            PREFETCH=not hardware.gpu and hardware.driver.startswith("Portable Computing Language"),
            COLUMNS=engine.block[0],
            DEPTH=engine.block[1],
            GROUP=engine.group,
            TEAM=engine.team,
            ROOMS=engine.group_workers,
            ROOM_WORDS=self.room_words,
            SCRATCH_LAYOUT=engine.scratch_layout,
            SHARED_STEP=engine.group if engine.serial else 1,
        )
        self.views = {op: self._view(op, access) for op, access in self.accesses.items()}
        self.places |= {value: self.views[op] for value, op in in_arrays.items()}
        self.declarations += [f"word {mark_of(value)};" for value in program.lifetimes]

    # Where values live

    def _place(self, values: list[Value]) -> None:
        engine, numbers = self.engine, [value for value in values if value.kind is Kind.NUMBER]
        for value in values:
            kind = {Kind.NUMBER: engine.temporaries, Kind.INT64: "integer", Kind.BOOL: "word"}[value.kind]
            self.places[value] = Place(kind, name_of(value), value.words)
            if value.kind is not Kind.NUMBER:
                self.declarations.append(f"{kind} {name_of(value)};")
        if engine.temporaries == "registers":
            self.declarations += [f"word {name_of(value)}[{value.words}];" for value in numbers]
            return
        self.offsets, words = _engines.slots(self.program, engine, numbers)
        offsets = {name_of(value): offset for value, offset in self.offsets.items()}
        offsets |= {"work": 0} if self.tasks else {}
        if engine.temporaries == "scratch":
            self.scratch_words = words
            self.pointers = [f"const scratch {name} = {in_scratch(at)};" for name, at in offsets.items()]
        else:
            self.room_words, room = words, "rooms + ROOM" if engine.serial else "rooms + ROOM * ROOM_WORDS"
            self.pointers = [
                f"const shared {name} = {room} + {at} * SHARED_STEP;" for name, at in offsets.items()
            ]

    def _view(self, op: Op, access: Access) -> Place:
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
            IN_THREES=access.layout.in_threes,
            SCATTERED=access.terms is not None,
        )
        self.declarations.append(f"const {view} {name} = {{{name}_words, {index}, {name}_pitch}};")
        return Place(view, name, words)

    # Moves

    def _instance(self, name: str, places: dict[str, Place], **macros: object) -> str:
        folder = self.engine.name if name == "multiply" else self.engine.family
        for role, place in places.items():
            macros |= {f"{role}_PLACE": place.type, f"{role}_WORDS": place.words}
        return self.source.instance(f"{folder}/{name}.cl", **macros)

    def _call(self, instance: str, places: dict[str, Place], *more: str) -> str:
        arguments = ["team"] * (not self.engine.serial) + [place.code for place in places.values()]
        return f"{instance}({', '.join([*arguments, *more])})"

    def _copy(self, target: Place, source: Place) -> list[str]:
        places = {"R": target, "A": source}
        return [] if target == source else [self._call(self._instance("copy", places), places) + ";"]

    def assign(self, target: Value, source: Value) -> list[str]:
        if target.kind is Kind.NUMBER:
            lines = self._copy(self.places[target], self.places[source])
        else:
            lines = [f"{name_of(target)} = {name_of(source)};"]
        return [*lines, f"{mark_of(target)} = {mark_of(source)};"]

    def select(self, target: Value, mask: str, yes: Value, no: Value) -> list[str]:
        if target.kind is Kind.NUMBER:
            places = dict(zip("RAB", (self.places[value] for value in (target, yes, no)), strict=True))
            line = self._call(self._instance("select", places), places, mask) + ";"
        else:
            wide_mask = f"SIGN_EXTEND({mask})" if target.kind is Kind.INT64 else mask
            line = f"{name_of(target)} = CHOOSE({wide_mask}, {name_of(yes)}, {name_of(no)});"
        return [line, f"{mark_of(target)} = CHOOSE({mask}, {mark_of(yes)}, {mark_of(no)});"]

    def load(self, value: Value, place: Place) -> list[str]:
        words = [f"get_{place.type}({place.code}, {w})" for w in range(2)]
        if value.kind is Kind.NUMBER:
            return self._copy(self.places[value], place)
        if value.kind is Kind.INT64:
            return [f"{name_of(value)} = integer_from_words({words[0]}, {words[1]});"]
        return [f"{name_of(value)} = -{words[0]};"]

    def store(self, place: Place, value: Value) -> list[str]:
        if value.kind is Kind.NUMBER:
            return self._copy(place, self.places[value])
        words = [f"get_integer({name_of(value)}, {w})" for w in range(2)]
        words = words if value.kind is Kind.INT64 else [f"{name_of(value)} & 1"]
        return [f"if (LEADER) put_{place.type}({place.code}, {w}, {word});" for w, word in enumerate(words)]

    def transfer(self, op: Op) -> list[str]:
        """Moves the words of an input or an output."""
        (value,), view = op.results + op.operands, self.views[op]
        return self.load(value, view) if op.name == "input" else self.store(view, value)

    def transfer_mark(self, op: Op) -> str:
        (value,), view = op.results + op.operands, self.views[op]
        if op.name == "input":
            return f"{mark_of(value)} = get_mark_{view.type}({view.code});"
        return f"if (LEADER) put_mark_{view.type}({view.code}, {mark_of(value)});"

    def stage(self, op: Op) -> str:
        """`transfer`, done by a whole work-group of the tensor engine for all its elements."""
        (value,), array = op.results + op.operands, self.views[op].code
        layout = self.accesses[op].layout.name
        move = self.source.instance(
            "tensor/stage.cl", LAYOUT=layout, WORDS=value.words, INWARD=bool(op.results)
        )
        return f"{move}(rooms + {self.offsets[value]}, {array}_words, {array}_pitch, first);"

    # Arithmetic

    def _primitive(self, op: Op) -> tuple[str, dict[str, Place], list[str]]:
        """The instance for an operation on numbers, the places that it takes, and its other arguments."""
        (result,) = op.results
        numbers, scalars = (op.operands[:1], op.operands[1:]) if op.name == "shift" else (op.operands, ())
        places = {"R": self.places[result]} if result.kind is Kind.NUMBER else {}
        places |= {role: self.places[value] for role, value in zip("AB", numbers, strict=False)}
        macros: dict[str, object] = dict(zip(_PARAMETERS.get(op.name, ()), op.parameters, strict=True))
        more = [name_of(value) for value in scalars]
        if op.name == "multiply":
            macros["SQUARE"] = op.operands[0] == op.operands[1]
            if self.engine.name == "resident":
                columns = range(sum(place.words for place in places.values()) + 1)
                macros["EACH_COLUMN(f)"] = " ".join(f"f({t})" for t in columns)
            elif tasks := self.tasks.get(op):
                macros |= {"PASSES": tasks.passes, "PARTS": tasks.parts, "SHARED": tasks.shared}
                macros["WORK_PLACE"] = self.engine.temporaries
                more.append("work")
        return self._instance(op.name, places, **macros), places, more

    def inherit_marks(self, op: Op, may_overflow: bool) -> str:
        marks = [mark_of(value) for value in op.operands]
        if may_overflow:
            marks.append(f"overflow & {Mark.OVERFLOW:d}")
        if op.name == "mark":
            marks.append(f"{name_of(op.operands[1])} & {op.parameters[0]:d}")
        return f"{mark_of(op.results[0])} = {_highest(marks)};"

    def compute(self, op: Op) -> list[str]:
        (result,) = op.results
        name = name_of(result)
        if op.name == "constant":
            bits = op.parameters[0] % 2**64
            literal = (
                f"AS_INTEGER((wide){bits:#x}ul)" if result.kind is Kind.INT64 else "ONES" if bits else "ZERO"
            )
            return [f"{name} = {literal};", f"{mark_of(result)} = ZERO;"]
        if op.name == "select":
            condition, yes, no = op.operands
            inherit = f"{mark_of(result)} = max({mark_of(result)}, {mark_of(condition)});"
            return [*self.select(result, name_of(condition), yes, no), inherit]
        if op.name in SCALAR_EXPRESSIONS and result.kind is not Kind.NUMBER:
            line = f"{name} = {SCALAR_EXPRESSIONS[op.name].format(*map(name_of, op.operands))};"
        else:
            instance, places, more = self._primitive(op)
            target = name if result.kind is not Kind.NUMBER else "overflow" * (op.name in ("add", "multiply"))
            line = f"{target} = " * bool(target) + self._call(instance, places, *more) + ";"
        return [line, self.inherit_marks(op, "overflow" in line)]

    def waits(self, op: Op, resumed: str) -> str:
        """For a product that the whole device works on: the test of whether its tasks are still to do."""
        instance, places, more = self._primitive(op)
        return self._call(instance, places, *more, resumed, "&overflow")

    def task(self, op: Op, number: str) -> str:
        instance, places, _ = self._primitive(op)
        arguments = places["A"].code, places["B"].code, "work", "*work", number
        return f"{instance}_task({', '.join(arguments)});"
