"""Prints a program as an OpenCL kernel: the loops, the pauses and the frame around the statements.

A kernel with checkpoints can pause. An element that runs out of fuel at one saves its live values and the
checkpoint's number, `at`, in its worker's scratch. The next launch skips all code until `at` comes up.
A team also pauses at each very long product, which the kernels of _spread.py spread over the device.
"""

import math
from itertools import groupby
from typing import NamedTuple

from bigfix._ir._operations import Role
from bigfix._ir._program import Op
from bigfix._numbers._sizes import round_up
from bigfix._numbers._types import Kind
from bigfix._runtime._layout import LAYOUTS, ROWS, TILED

from . import _placement
from ._places import Place, Places, in_scratch
from ._spread import Spreader, Step
from ._statements import Statements, tables_name
from ._transfers import Transfers
from ._transform import Shape

FUEL_UNIT = 16  # limb products; fuel is counted in an int
OUT_OF_FUEL, WAITING = 1, 2  # why an element has paused, as bits of `unfinished`


class Printed(NamedTuple):
    """A program as OpenCL source, and what its launches need to know.

    The kernel `run` takes a buffer for each array, the scalars, each array's geometry, and the range of
    elements. Then come the tables of its NTTs, the scratch if there is any, and if it pauses the fuel,
    `resuming` and a flag.
    """

    source: str
    argument_bytes: int
    scratch_words: int  # for each lane of each worker
    local_bytes: int
    pauses: bool
    shapes: list[Shape]  # of its NTTs
    spread: list[Step]  # the kernels that do the products which a team waits for
    waits: int | None  # how often each element waits for those, or None if it can also pause otherwise


def _indented(lines: list[str]) -> str:
    depth, out = 0, []
    for line in lines:
        depth -= line.startswith("}")
        out.append("    " * depth + line)
        depth += line.endswith("{")
    return "\n".join(out) + "\n"


class Emitter:
    """Prints one kernel. `padded` says that the arrays are padded to a whole number of work-groups."""

    def __init__(self, places: Places, padded: bool) -> None:
        self.places, self.program, self.engine = places, places.program, places.engine
        self.statements, self.transfers = Statements(places), Transfers(places)
        self.spreader = Spreader(self.statements, self.program, self.engine)
        self.spread = self.spreader.products
        self.checkpoints = _placement.checkpoints(self.program, self.spread, self.engine.cost)
        # A worker's window table is in one piece, since each reads other rows of its table.
        self.window_table_words = round_up(max(op.window_table_words for op in self.program.ops), 32)
        self.saved_from = self.scratch_words = places.scratch_words  # the temporaries come first
        coalesces = self.engine.coalesces and self.engine.batch > 1 and padded and not self.checkpoints
        self.coalesced = [
            op
            for op, access in places.accesses.items()
            if coalesces
            and access.layout.adjacent
            and access.terms is None
            and op.values[0] in places.offsets
        ]

    # Loops. With several lanes, `active` has those that are still in the loop; the others keep their state.

    def _around(self, position: int) -> list[int]:
        return [start for start, end in sorted(self.program.loops.items()) if start < position <= end]

    def _active(self, position: int) -> str:
        return (
            f"active{around[-1]}" if (around := self._around(position)) else "MASK(n + lane_numbers() < last)"
        )

    def _enter(self, position: int, op: Op) -> list[str]:
        pairs = zip(op.results, op.operands, strict=True)
        lines = [line for pair in pairs for line in self.transfers.assign(*pair)]
        if self.engine.lanes > 1:
            self.places.declarations.append(f"word active{position};")
            lines.append(f"active{position} = {self._active(position)};")
        return lines

    def _reread(self, start: int) -> list[str]:
        """Prints that a rare branch loads the inputs which it alone still needs, to free their registers.

        The fence keeps the compiler from using the earlier loads. Only a tiled array gains, since the
        compiler would keep the address of each word of a transposed one.
        """
        program, engine, end = self.program, self.engine, self.program.loops[start]
        if not (program.ops[start].named["rounds"] == 1 and engine.unrolled and engine.inlined):
            return []
        lines = []
        for value, (made, needed) in program.lifetimes.items():
            unpack = program.unpacked_inputs.get(value)
            source = program.ops[program.lifetimes[unpack.operands[0]][0] if unpack else made]
            tiled = source.name == "input" and self.places.accesses[source].layout is TILED
            if tiled and value.kind is Kind.NUMBER and made < start and needed == end:
                lines += self.transfers.words(source) + (self.statements.compute(unpack) if unpack else [])
        return ["mem_fence(CLK_GLOBAL_MEM_FENCE);"] * bool(lines) + lines

    def _exit_unless(self, position: int, op: Op) -> list[str]:
        condition, *state = op.operands
        mark_of = self.places.mark
        marked = mark_of(condition)
        goes_on = f"{self.places[condition].code} & MASK({marked} == ZERO)"
        reread = self._reread(self._around(position)[-1])
        if self.engine.lanes == 1:
            marks = [f"{mark_of(value)} = max({mark_of(value)}, {marked});" for value in state]
            return [f"if (!({goes_on})) {{", *marks, "break;", "}", *reread]
        active = self._active(position)
        marks = [f"{mark_of(value)} = max({mark_of(value)}, {marked} & {active});" for value in state]
        return [*marks, f"{active} &= {goes_on};", f"if (!ANY_LANE({active})) break;", *reread]

    def _repeat(self, position: int, op: Op) -> list[str]:
        half, lines = len(op.operands) // 2, []
        for new, old in zip(op.operands[:half], op.operands[half:], strict=True):
            if new != old and self.engine.lanes == 1:
                lines += self.transfers.assign(old, new)
            elif new != old:
                lines += self.transfers.select(old, self._active(position), new, old)
        return lines

    # Pausing

    def _kept(self, position: int) -> tuple[list[str], list[str]]:
        """Returns the statements that save the live values at a checkpoint, and those that restore them."""
        save, restore, offset = [], [], self.saved_from + 3  # numbers start at a multiple of 3
        live = _placement.live_before(self.program, position)
        for value in live:
            if not self.places[value].outlasts_launch:
                place = Place("scratch", in_scratch(offset), value.words)
                save += self.transfers.store(place, value)
                restore += self.transfers.load(value, place)
                offset += value.words
        masks = [f"active{start}" for start in self._around(position) if self.engine.lanes > 1]
        for name in [*map(self.places.mark, live), *masks]:
            save.append(f"if (IS_RANK_0) put_scratch(mine, {offset}, {name});")
            restore.append(f"{name} = get_scratch(mine, {offset});")
            offset += 1
        self.scratch_words = max(self.scratch_words, round_up(offset, 3))
        return save, restore

    def _record(self, at: str | int) -> str:
        return f"if (IS_RANK_0) put_scratch(mine, {self.saved_from}, (word){at});"

    def _recorded(self) -> str:
        return f"*(global uint *)({in_scratch(self.saved_from)})"

    def _pause(self, position: int) -> list[str]:
        cause = WAITING if position in self.spread else OUT_OF_FUEL
        leave = [f"if (IS_RANK_0) atomic_or(unfinished, {cause});", "return;"]
        return [*self._kept(position)[0], self._record(position), *leave]

    def _checkpoint(self, position: int) -> list[str]:
        if position in self.spread:
            prepare = self.statements.step(self.program.ops[position], "prepare", "team")
            return [f"if (at == {position}) at = 0;", "else if (!at) {", prepare, *self._pause(position), "}"]
        fuel = -(-self.checkpoints[position] // FUEL_UNIT)
        spent = f"else if (!at && (fuel -= {fuel}) < 0) {{"
        return [f"if (at == {position}) at = 0;", spent, *self._pause(position), "}"]

    # The whole kernel

    def _statements(self, position: int, op: Op) -> list[str]:
        flow = {"loop": self._enter, "exit_unless": self._exit_unless, "repeat": self._repeat}
        if op.name in flow:
            return flow[op.name](position, op)
        if op.operation.role is Role.COMPUTE:
            return self.statements.compute(op)
        if op not in self.places.views:
            return []  # a constant, a scalar or a table is an expression
        if op in self.coalesced:
            return [self.transfers.mark_in_slot(op)]
        words = self.transfers.words(op)
        if self.checkpoints and op.results and op.results[0] in self.places.offsets:
            # After its last use, an input's slot may hold a value that a pause has kept.
            words = [f"if (at <= {self.program.lifetimes[op.results[0]][1]}) {{", *words, "}"]
        return [*words, self.transfers.mark(op)]

    def _block(self, start: int, stop: int) -> list[str]:
        """Prints the operations in [start, stop). An element that resumes skips ahead to its checkpoint."""
        pieces: list[tuple[bool, list[str]]] = []
        position = start
        while position < stop:
            if position in self.checkpoints:
                pieces.append((False, self._checkpoint(position)))
            skippable = any(position < later < stop for later in self.checkpoints)
            pieces.append((skippable, self._statements(position, self.program.ops[position])))
            if end := self.program.loops.get(position):
                inside = self._block(position + 1, end + 1)
                unless_past = f"if (at <= {end}) " * bool(self.checkpoints)
                pieces.append((False, [f"{unless_past}ROLLED for (;;) {{", *inside, "}"]))
            position = (end or position) + 1
        lines: list[str] = []
        for skippable, run in groupby(pieces, key=lambda piece: piece[0]):
            statements = [line for _, piece in run for line in piece]
            lines += ["if (!at) {", *statements, "}"] if skippable else statements
        return lines

    def _element(self) -> list[str]:
        """Prints all that is done for one element."""
        ops, given = self.program.ops, self.program.given
        lines = [line for position in range(given) for line in self._statements(position, ops[position])]
        if self.engine.coalesces and any(each.layout is ROWS for each in self.places.accesses.values()):
            lines.append("await_copies();")
        if self.checkpoints:
            lines[:0] = [f"uint at = resuming ? {self._recorded()} : 0;", "if (at == UINT_MAX) return;"]
            for position in self.checkpoints:
                lines += [f"if (at == {position}) {{", *self._kept(position)[1], "}"]
        if not self.engine.serial:  # all ranks have read the scalars that rank 0 may overwrite
            lines.append("team_sync(team);")
        lines += self._block(given, len(ops))
        return lines + [self._record("UINT_MAX")] * bool(self.checkpoints)

    def _pointers(self, worker: str) -> list[str]:
        words, window_table = self.scratch_words, self.window_table_words
        if self.engine.serial:  # the window tables lie before all other scratch, whatever its layout
            apart, mine = window_table, f"pool + AT(SCRATCH_LAYOUT, 0, {worker}, {words}, WORKERS)"
            mine += f" + (size_t)WORKERS * {window_table}" * bool(window_table)
        else:
            apart = window_table + words
            mine = f"pool + AT(SCRATCH_LAYOUT, 0, {worker}, {apart}, WORKERS)" + f" + {window_table}" * bool(
                window_table
            )
        return [
            *[f"global word *const window_table = pool + (size_t){worker} * {apart};"] * bool(window_table),
            *[f"const scratch mine = {mine};"] * bool(words),
            *self.places.pointers,
        ]

    def _kernel(self, parameters: list[str], body: list[str]) -> list[str]:
        listed, size = ", ".join(parameters), f"reqd_work_group_size({self.engine.group}, 1, 1)"
        # Given the size of a group, NVIDIA's compiler ignores a limit on the registers.
        start = [
            "kernel" + f" __attribute__(({size}))" * (not self.engine.registers),
            f"void run({listed}) {{",
        ]
        if not self.places.calls_body:
            return [*start, "const uint item = get_global_id(0), items = get_global_size(0);", *body, "}"]
        names = ", ".join(parameter.split()[-1].lstrip("*") for parameter in parameters)
        call = f"body(get_global_id(0), get_global_size(0), {names});"
        return [f"CALLED void body(uint item, uint items, {listed}) {{", *body, "}", *start, call, "}"]

    def printed(self) -> Printed:
        engine, places, element = self.engine, self.places, self._element()
        parameters = [*places.buffers, *places.scalars, *places.geometry, "uint first", "uint last"]
        window_table_alignment = (
            4 if self.window_table_words else 1
        )  # a table of powers is read 16 bytes at a time
        self.scratch_words = round_up(self.scratch_words, math.lcm(engine.alignment, window_table_alignment))
        transforms = [tasks for tasks in map(engine.tasks, self.program.ops) if tasks and tasks.shape]
        shapes = list(dict.fromkeys(tasks.shape for tasks in transforms if tasks.shape))
        tables = [f"global const uint *restrict {tables_name(shape)}" for shape in shapes]
        tile_blocks = max((tasks.tile_blocks for tasks in transforms if not tasks.spread), default=1)
        parameters += tables
        parameters += ["global word *pool"] * bool(self.scratch_words + self.window_table_words)
        parameters += ["int fuel", "uint resuming", "global uint *unfinished"] * bool(self.checkpoints)
        local_words = places.slots.words
        barrier = ["barrier(CLK_LOCAL_MEM_FENCE);"] * bool(self.coalesced)
        lines = [
            *[f"#define WHOLE_GROUPS {bool(self.coalesced):d}"] * engine.coalesces,
            *[f"DECLARE_LOCAL(slots, {local_words})"] * bool(local_words),
            *[f"DECLARE_TILES({tile_blocks})"] * bool(transforms),
            *["JOIN_TEAM"] * (not engine.serial),
            *(self.transfers.coalesced(op) for op in self.coalesced if op.results),
            *barrier,
            "FOR_EACH_ELEMENT(n) {",
            *self._pointers("WORKER"),
            *places.declarations,
            *element,
            "}",
            *barrier,
            *(self.transfers.coalesced(op) for op in self.coalesced if op.operands),
        ]
        steps = self.spreader.steps(tables, self._pointers("worker"), self._recorded())
        lines = self._kernel(parameters, lines) + [line for step in steps for line in step.lines]
        only_waits = len(self.checkpoints) == len(self.spread) and not self.program.loops
        return Printed(
            places.source.text(_indented(lines)),
            argument_bytes=sum(8 if "*" in text else 16 if "uint4" in text else 4 for text in parameters),
            scratch_words=self.window_table_words
            + (self.scratch_words and LAYOUTS[engine.scratch_layout].span(self.scratch_words)),
            local_bytes=4 * local_words * engine.lanes,
            pauses=bool(self.checkpoints),
            shapes=shapes,
            spread=steps,
            waits=len(self.spread) if only_waits else None,
        )
