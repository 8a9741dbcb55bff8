"""Gives each value of a program a place in a kernel, and declares it there. cl/places.cl has the types."""

from typing import NamedTuple

from bigfix._ir._program import Op, Program, Value
from bigfix._numbers._types import BOOL, INT64, Kind
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ROWS, Layout
from bigfix._runtime._source import Source

from ._engines import Engine, Slots

MOST_SCALAR_PARAMETERS = 8  # more scalars than this come in a buffer
SCALAR_TYPES = {Kind.INT64: "integer", Kind.BOOL: "word"}


class Access(NamedTuple):
    """How a kernel finds element n in an array: at n, or at a sum of `terms` terms, one for each axis.

    A `view` adds its first index to that. With only one axis it has no terms, but n times a step. That is an
    argument too, and `step` is the distance between lanes.
    A table has no terms, so its place stands at its first element until a lookup moves a copy of it.
    """

    layout: Layout
    terms: int | None = None
    view: bool = False
    step: int = 0


class Place(NamedTuple):
    """Where a kernel keeps a value: a type of cl/places.cl, and an expression of that type."""

    type: str
    code: str
    words: int

    @property
    def outlasts_launch(self) -> bool:
        return self.type not in ("registers", "slot", *SCALAR_TYPES.values())


def in_scratch(offset: int) -> str:
    return f"mine + IN_SCRATCH({offset})"


def _constant(value: Value, number: int) -> str:
    if value.kind is Kind.BOOL:
        return "ONES" if number else "ZERO"
    return f"AS_INTEGER((wide){number % 2**64:#x}ul)"


class Places:
    """The places of a program's values, with the parameters and declarations that they need.

    `arrays` has the program's inputs and tables in order, then its outputs. `aliased` says that an output
    is one of the inputs.
    """

    def __init__(
        self, program: Program, engine: Engine, hardware: Hardware, arrays: tuple[Access, ...], aliased: bool
    ) -> None:
        self.program, self.engine = program, engine
        self.buffers: list[str] = []  # the kernel's parameters: one for each array,
        self.scalars: list[str] = []  # those for the scalars,
        self.geometry: list[str] = []  # and each array's pitch and broadcasting terms
        self.declarations = ["word overflow;"]
        self.pointers: list[str] = []  # the declarations of the numbers in scratch or in a slot
        self.offsets: dict[Value, int] = {}  # and where they lie
        self.scratch_words = 0  # for each worker
        self.slots = Slots(0, {})
        with_arrays = [op for op in program.ops if op.name in ("input", "table", "output")]
        accesses = dict(zip(with_arrays, arrays, strict=True))
        self.accesses = {op: access for op, access in accesses.items() if op.name != "table"}
        tables = {op.results[0]: op for op in with_arrays if op.name == "table"}

        self._places: dict[Value, Place] = {}
        self._place_uniform_values()
        self._unmarked = set(self._places)
        in_arrays: dict[Value, Op] = {}
        for op in self.accesses:
            (value,) = op.values
            safe = op.name == "input" or not aliased
            direct = engine.in_place or self._is_direct(op)
            if direct and safe and value.kind is Kind.NUMBER and value not in self._unmarked:
                in_arrays.setdefault(value, op)
        variables = [
            value for value in program.lifetimes if value not in self._unmarked and value not in tables
        ]
        self._place_variables([value for value in variables if value not in in_arrays])
        self.declarations += [f"word {self.mark(value)};" for value in variables]

        self.source = self._source(hardware)
        views = {op: self._view(op, access) for op, access in accesses.items()}
        self.views = {op: views[op] for op in self.accesses}
        self._places |= {value: views[op] for value, op in (in_arrays | tables).items()}

    def __getitem__(self, value: Value) -> Place:
        return self._places[value]

    def mark(self, value: Value) -> str:
        return "ZERO" if value in self._unmarked else f"m{value.id}"

    def _is_direct(self, op: Op) -> bool:
        """Says whether an input or output is used in its array, without a slot in local memory.

        A team writes a row as quickly as its slot, so a result that nothing else reads needs none.
        """
        if not (self.engine.coalesces and self.accesses[op].layout is ROWS):
            return False
        if op.name == "input":
            return op.results[0] in self.engine.unstaged(self.program)
        maker = self.program.ops[self.program.lifetimes[op.operands[0]][0]]
        readers = [each for each in self.program.ops if op.operands[0] in each.operands]
        return maker.name in ("multiply", "pack") and readers == [op]

    def _source(self, hardware: Hardware) -> Source:
        engine = self.engine
        # PoCL's compiler crashes on a function, other than the kernel, that uses the kernel's local memory.
        cannot_call = hardware.pocl and (engine.team > 1 or self.slots.words > 0)
        self.calls_body = hardware.pocl and not cannot_call  # see CALLED in cl/basics.cl
        large = ["tensor/sm_90a.cl"] * (engine.large and hardware.ptx)
        own = dict.fromkeys([*large, *engine.headers, *["resident/column.cl"] * self.program.has_power])
        return Source(
            ("lanes.cl", "layouts.cl", "places.cl", "integers.cl", *own),
            LANES=engine.lanes,
            PTX=hardware.ptx,
            UNROLLED=engine.unrolled,
            INLINED=engine.inlined or cannot_call,
            CALLS_PRODUCTS=engine.calls_products and not cannot_call,
            IN_RUNS=not hardware.gpu,
            PREFETCH=hardware.cpu and hardware.pocl,
            COLUMNS=engine.block[0],
            DEPTH=engine.block[1],
            GROUP=engine.group,
            TEAM=engine.team,
            SLOTS=engine.group_workers,
            SCRATCH_LAYOUT=engine.scratch_layout,
            SLOT_STEP=engine.group if engine.serial else 1,
            MOST_REGISTERS=engine.registers,
            **engine.macros(hardware) | self.slots.macros,
        )

    def _place_uniform_values(self) -> None:
        """Places the constants and scalars, which are expressions and never have a mark."""
        scalars = [op.results[0] for op in self.program.ops if op.name == "scalar"]
        listed = len(scalars) > MOST_SCALAR_PARAMETERS
        names = [f"scalars[{k}]" if listed else f"scalar{k}" for k in range(len(scalars))]
        self.scalars = (
            ["global const uint4 *restrict scalars"] if listed else [f"uint4 {name}" for name in names]
        )
        for value, name in zip(scalars, names, strict=True):
            kind = SCALAR_TYPES.get(value.kind)
            self._places[value] = Place(
                kind or "scalar", f"scalar_{kind}({name})" if kind else name, value.words
            )
        for op in self.program.ops:
            if op.name == "constant":
                (value,) = op.results
                code = _constant(value, op.named["value"])
                self._places[value] = Place(SCALAR_TYPES[value.kind], code, value.words)

    def _place_variables(self, values: list[Value]) -> None:
        engine, numbers = self.engine, [value for value in values if value.kind is Kind.NUMBER]
        for value in values:
            self._places[value] = Place(
                SCALAR_TYPES.get(value.kind, engine.temporaries), f"v{value.id}", value.words
            )
            if value.kind is not Kind.NUMBER:
                self.declarations.append(f"{self[value].type} {self[value].code};")
        if engine.unrolled and engine.inlined:
            self.declarations += [f"word {self[value].code}[{value.words}];" for value in numbers]
            return
        self.offsets, words = engine.offsets(self.program, numbers)
        offsets = {self[value].code: offset for value, offset in self.offsets.items()}
        offsets |= {"work": 0} if any(map(engine.work_words, self.program.ops)) else {}
        if engine.unrolled:  # what is passed to a function is in memory after all, so values share that
            self.declarations.append(f"word frame[{max(words, 1)}];")
            self.declarations += [f"const registers {name} = frame + {at};" for name, at in offsets.items()]
        elif engine.temporaries == "scratch":
            self.scratch_words = words
            self.pointers = [f"const scratch {name} = {in_scratch(at)};" for name, at in offsets.items()]
        else:
            self.slots = engine.slots(self.program, self.offsets, words)
            self.pointers = [
                f"const slot {name} = slots + MY_SLOT + {at} * SLOT_STEP;" for name, at in offsets.items()
            ]

    def _view(self, op: Op, access: Access) -> Place:
        (value,), name = op.values, f"array{len(self.buffers)}"
        words = {Kind.NUMBER: value.words, Kind.INT64: INT64.words, Kind.BOOL: BOOL.words}[value.kind]
        self.buffers.append(f"global uint *{name}_words")
        self.geometry.append(f"uint {name}_pitch")
        index = "n" if access.terms is None else "ZERO"
        if access.view:  # negative steps wrap
            self.geometry += [f"uint {name}_first", *[f"uint {name}_step"] * bool(access.step)]
            index = f"{name}_first + {index}" + f" * {name}_step" * bool(access.step)
        for term in (f"{name}_{k}" for k in range(access.terms or 0)):
            self.geometry += [f"uint {term}_period", f"uint {term}_length", f"uint {term}_stride"]
            index += f" + (n + lane_numbers()) / {term}_period % {term}_length * {term}_stride"
        view = self.source.instance(
            "view.cl",
            LAYOUT=access.layout.name,
            WORDS=words,
            SPAN=access.layout.span(words),
            ADJACENT=access.layout.adjacent,
            IN_THREES=access.layout.in_threes,
            SCATTERED=access.terms is not None,
            LANE_STEP=access.step * (self.engine.lanes > 1),
        )
        left = ", last - n" * bool(access.step and self.engine.lanes > 1)
        self.declarations.append(f"const {view} {name} = {{{name}_words, {index}, {name}_pitch{left}}};")
        return Place(view, name, words)

    # The primitives take places.

    def instance(self, path: str, places: dict[str, Place], **macros: object) -> str:
        """Instantiates a template for places in roles such as R and A, and returns its name."""
        for role, place in places.items():
            macros |= {f"{role}_PLACE": place.type, f"{role}_WORDS": place.words}
        return self.source.instance(path, **macros)

    def call(self, instance: str, places: dict[str, Place], *more: str) -> str:
        arguments = ["team"] * (not self.engine.serial) + [place.code for place in places.values()]
        return f"{instance}({', '.join([*arguments, *more])})"
