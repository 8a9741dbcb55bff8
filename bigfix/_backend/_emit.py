"""Prints a program as an OpenCL kernel: the loops, the pauses and the frame around the statements.

A kernel with checkpoints can pause. An element that runs out of fuel at one saves its live values and the
checkpoint's number, `at`, in its worker's scratch. The next launch skips all code until `at` comes up.
A team also pauses at each very long product, whose tasks a second kernel spreads over the device.
"""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from bigfix._ir._program import Kind, Op
from bigfix._numbers._format import round_up
from bigfix._runtime._layout import LAYOUTS

from . import _placement
from ._statements import Place, Statements, in_scratch, mark_of, name_of

FUEL_UNIT = 16  # limb products; fuel is counted in an int
OUT_OF_FUEL, WAITING = 1, 2  # why an element has paused, as bits of `unfinished`


class Kernel(NamedTuple):
    source: str
    argument_types: tuple[Any, ...]
    scratch_words: int  # for each lane of each worker
    local_bytes: int
    pauses: bool
    tasks: int  # of the kernel `share`, for each element; 0 if there is no such kernel


def _indented(lines: list[str]) -> str:
    depth, out = 0, []
    for line in lines:
        depth -= line.startswith("}")
        out.append("    " * depth + line)
        depth += line.endswith("{")
    return "\n".join(out) + "\n"


class Emitter:
    """`padded` says that the arrays have room for a whole number of work-groups."""

    def __init__(self, statements: Statements, padded: bool) -> None:
        self.write, self.program, self.engine = statements, statements.program, statements.engine
        self.shared = {
            position: op
            for position, op in enumerate(self.program.ops)
            if op in statements.tasks and statements.tasks[op].shared
        }
        self.checkpoints = _placement.checkpoints(self.program, self.shared)
        self.saved_from = self.scratch_words = statements.scratch_words  # the temporaries come first
        stages = self.engine.name == "tensor" and self.engine.batch > 1 and padded and not self.checkpoints
        self.staged = [
            op
            for op, access in statements.accesses.items()
            if stages and access.layout.adjacent and access.terms is None
            if (op.results + op.operands)[0].kind is Kind.NUMBER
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
        lines = [line for pair in pairs for line in self.write.assign(*pair)]
        if self.engine.lanes > 1:
            self.write.declarations.append(f"word active{position};")
            lines.append(f"active{position} = {self._active(position)};")
        return lines

    def _exit_unless(self, position: int, op: Op) -> list[str]:
        condition, *state = op.operands
        marked = mark_of(condition)
        goes_on = f"{name_of(condition)} & MASK({marked} == ZERO)"
        if self.engine.lanes == 1:
            marks = [f"{mark_of(value)} = max({mark_of(value)}, {marked});" for value in state]
            return [f"if (!({goes_on})) {{", *marks, "break;", "}"]
        active = self._active(position)
        marks = [f"{mark_of(value)} = max({mark_of(value)}, {marked} & {active});" for value in state]
        return [*marks, f"{active} &= {goes_on};", f"if (!ANY_LANE({active})) break;"]

    def _repeat(self, position: int, op: Op) -> list[str]:
        half, lines = len(op.operands) // 2, []
        for new, old in zip(op.operands[:half], op.operands[half:], strict=True):
            if new != old and self.engine.lanes == 1:
                lines += self.write.assign(old, new)
            elif new != old:
                lines += self.write.select(old, self._active(position), new, old)
        return lines

    # Pausing

    def _kept(self, position: int) -> tuple[list[str], list[str]]:
        """The statements that save what is live at a checkpoint, and those that restore it."""
        save, restore, offset = [], [], self.saved_from + 3  # numbers start at a multiple of 3
        live = _placement.live_before(self.program, position)
        for value in live:
            if self.write.places[value].type in ("registers", "shared", "integer", "word"):
                place = Place("scratch", in_scratch(offset), value.words)
                save += self.write.store(place, value)
                restore += self.write.load(value, place)
                offset += value.words
        masks = [f"active{start}" for start in self._around(position) if self.engine.lanes > 1]
        for name in [*map(mark_of, live), *masks]:
            save.append(f"if (LEADER) put_scratch(mine, {offset}, {name});")
            restore.append(f"{name} = get_scratch(mine, {offset});")
            offset += 1
        self.scratch_words = max(self.scratch_words, round_up(offset, 3))
        return save, restore

    def _record(self, at: str | int) -> str:
        return f"if (LEADER) put_scratch(mine, {self.saved_from}, (word){at});"

    def _recorded(self) -> str:
        return f"*(global uint *)({in_scratch(self.saved_from)})"

    def _pause(self, position: int) -> list[str]:
        cause = WAITING if position in self.shared else OUT_OF_FUEL
        leave = [f"if (LEADER) atomic_or(unfinished, {cause});", "return;"]
        return [*self._kept(position)[0], self._record(position), *leave]

    def _checkpoint(self, position: int) -> list[str]:
        if op := self.shared.get(position):
            waits = [f"if ({self.write.waits(op, resumed='at')}) {{", *self._pause(position), "}"]
            return [f"if (!at || at == {position}) {{", *waits, "at = 0;", "}"]
        fuel = -(-self.checkpoints[position] // FUEL_UNIT)
        spent = f"else if (!at && (fuel -= {fuel}) < 0) {{"
        return [f"if (at == {position}) at = 0;", spent, *self._pause(position), "}"]

    # The whole kernel

    def _statements(self, position: int, op: Op) -> list[str]:
        flow = {"loop": self._enter, "exit_unless": self._exit_unless, "repeat": self._repeat}
        if op.name in flow:
            return flow[op.name](position, op)
        if position in self.shared:
            return [self.write.inherit_marks(op, may_overflow=True)]
        if op not in self.write.views:
            return self.write.compute(op)
        words = [] if op in self.staged else self.write.transfer(op)
        if self.checkpoints and op.results and self.write.places[op.results[0]].type in ("scratch", "shared"):
            # After its last use, an input's slot may hold a value that a pause has kept.
            words = [f"if (at <= {self.program.lifetimes[op.results[0]][1]}) {{", *words, "}"]
        return [*words, self.write.transfer_mark(op)]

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
                inside = self._block(position + 1, end + 1)
                pieces.append((False, [f"if (at <= {end}) ROLLED for (;;) {{", *inside, "}"]))
            position = (end or position) + 1
        lines: list[str] = []
        for skippable, run in groupby(pieces, key=lambda piece: piece[0]):
            statements = [line for _, piece in run for line in piece]
            lines += ["if (!at) {", *statements, "}"] if skippable else statements
        return lines

    def _element(self) -> list[str]:
        """All that is done for one element."""
        ops, given = self.program.ops, self.program.given
        lines = [line for position in range(given) for line in self._statements(position, ops[position])]
        if self.checkpoints:
            lines[:0] = [f"uint at = resuming ? {self._recorded()} : 0;", "if (at == UINT_MAX) return;"]
            for position in self.checkpoints:
                lines += [f"if (at == {position}) {{", *self._kept(position)[1], "}"]
        if not self.engine.serial:  # all members have read the scalars that the leader may overwrite
            lines.append("team_sync(team);")
        lines += self._block(given, len(ops))
        return lines + [self._record("UINT_MAX")] * bool(self.checkpoints)

    def _pointers(self, worker: str) -> list[str]:
        mine = f"AT(SCRATCH_LAYOUT, 0, {worker}, {self.scratch_words}, WORKERS)"
        return [f"const scratch mine = pool + {mine};", *self.write.pointers]

    def _share(self) -> list[str]:
        """A kernel that does `tasks` tasks, from task `first` on, for each of the paused teams."""
        return [
            "kernel void share(uint teams, uint first, uint tasks, global word *pool) {",
            "const uint worker = get_global_id(0) / tasks, task = first + get_global_id(0) % tasks;",
            "if (worker >= teams) return;",
            *self._pointers("worker"),
            *(
                f"if ({self._recorded()} == {at}) {self.write.task(op, 'task')}"
                for at, op in self.shared.items()
            ),
            "}",
        ]

    def kernel(self) -> Kernel:
        engine, write, element = self.engine, self.write, self._element()
        parameters = ["uint first", "uint last", "int fuel", "uint resuming"]
        parameters += ["global word *pool", "global uint *unfinished", *write.parameters]
        local_words = write.room_words * engine.group_workers
        barrier = ["barrier(CLK_LOCAL_MEM_FENCE);"] * bool(self.staged)
        lines = [
            f"kernel __attribute__((reqd_work_group_size({engine.group}, 1, 1)))",
            f"void run({', '.join(parameters)}) {{",
            *[f"local word rooms[{local_words}] __attribute__((aligned(64)));"] * bool(local_words),
            *["JOIN_TEAM"] * (not engine.serial),
            *(write.stage(op) for op in self.staged if op.name == "input"),
            *barrier,
            "FOR_EACH_ELEMENT(n) {",
            *self._pointers("WORKER"),
            *write.declarations,
            *element,
            "}",
            *barrier,
            *(write.stage(op) for op in self.staged if op.name == "output"),
            "}",
            *(self._share() if self.shared else ()),
        ]
        scalars = {"uint": np.uint32, "int": np.int32}
        return Kernel(
            write.source.text(_indented(lines)),
            tuple(scalars.get(parameter.split()[0]) for parameter in parameters),
            LAYOUTS[engine.scratch_layout].span(self.scratch_words) if self.scratch_words else 0,
            local_bytes=4 * local_words * engine.lanes,
            pauses=bool(self.checkpoints),
            tasks=max(
                (write.tasks[op].passes * write.tasks[op].parts for op in self.shared.values()), default=0
            ),
        )
