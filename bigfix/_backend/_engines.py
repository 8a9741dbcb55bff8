"""The engines: where each keeps its numbers, and how its work-items are arranged.

A worker is what takes one element at a time: a work-item in a serial engine, and a team of them in the
others.
"""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from bigfix._ir._program import Op, Program, Value
from bigfix._numbers._sizes import round_up
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ALIGNMENT

from . import _placement

RESIDENT_MAX_BITS = 3168  # past this the registers spill, and compiling takes minutes
WARP = 32
TENSOR_GAP = 44  # words around each number; see cl/tensor/operands.cl
SHORT_DIVISION_WORDS = 3  # up to which long division beats Newton's method even on one member of a team

# A team spreads a product of more limb products than this, a millisecond's work, over the whole device.
SPREAD_PRODUCTS = 1 << 23
MOST_PARTS = 16


class Unfit(ValueError):
    """An engine cannot run this program on this device."""


class Tasks(NamedTuple):
    """How the team engine cuts a product up; see cl/team/multiply.cl."""

    passes: int
    parts: int
    spread: bool
    words: int  # that their sums take


@dataclass(frozen=True)
class Engine:
    """The fields are what tests and the lab can tune."""

    name: ClassVar[str]  # also the folder in cl/ with its multiply
    family: ClassVar[str]  # the folder with its other primitives
    headers: ClassVar[tuple[str, ...]]
    multiplies_in_blocks: ClassVar[bool] = False

    temporaries: str  # their place: "registers", "scratch" or "room"; see cl/places.cl
    group: int  # work-items per work-group
    in_place: bool = False  # it computes straight from and into the arrays, and not on temporary copies
    lanes: int = 1  # numbers per work-item
    scratch_layout: str = "rows"
    workers: int = 0  # at most this many take an element at once; 0 leaves it to the launch
    block: tuple[int, int] = (16, 8)  # columns by limbs
    batch: int = 1  # elements per work-group, where several work-items share one
    # What bounds the tensor engine's code, so that a product compiles in a few seconds; see
    # cl/tensor/multiply.cl.
    straight_code: int = 39_000
    looped_tiles: int = 10
    inlined: bool = True  # otherwise primitives are called, which compiles a long program far sooner

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        """The engine for a batch of about this size. Raises Unfit if there is none."""
        raise NotImplementedError

    @property
    def serial(self) -> bool:
        return self.family == "serial"

    @property
    def unrolled(self) -> bool:
        """Whether numbers live in registers, so that every index has to be a constant."""
        return self.temporaries == "registers"

    @property
    def team(self) -> int:
        """The work-items that make up one worker."""
        return 1

    @property
    def group_workers(self) -> int:
        return self.group if self.serial else self.batch

    @property
    def moves_in_bunches(self) -> bool:
        """Whether a work-group reads and writes all of its elements together."""
        return False

    @property
    def elements_in_reach(self) -> float:
        """How many elements a work-group can keep next to its multipliers. More hide more waiting."""
        return 0

    def division_words(self, hardware: Hardware) -> float:
        """Up to how many words of divisor or quotient long division is faster here than Newton's method."""
        return SHORT_DIVISION_WORDS

    def compile_seconds(self, op: Op) -> float:
        """A rough guess, for NVIDIA's compiler."""
        return 0.4 if op.name in ("multiply", "divide") else 0.01

    def tasks(self, op: Op) -> Tasks | None:
        return None

    def multiply_macros(self, op: Op) -> dict[str, object]:
        return {}

    def slots(self, program: Program, numbers: list[Value]) -> tuple[dict[Value, int], int]:
        """The offset of each number in one worker's memory, and the words of that memory."""
        return _placement.slots(program, numbers)

    def _local_bytes(self, program: Program) -> int:
        return 4 * self.batch * self.slots(program, program.numbers)[1]


class _Serial(Engine):
    family = "serial"

    @classmethod
    def _with(cls, temporaries: str, in_place: bool, hardware: Hardware, size: int) -> Self:
        return cls(
            temporaries,
            group=min(128, hardware.largest_group) if hardware.gpu else 1,
            in_place=in_place,
            lanes=hardware.lanes if size >= ALIGNMENT else 1,  # smaller batches have no padding to spare
            scratch_layout="tiled" if hardware.gpu else "rows",
        )


class Resident(_Serial):
    name, headers = "resident", ("serial/engine.cl", "resident/column.cl")

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if program.widest > RESIDENT_MAX_BITS:
            raise Unfit(f"the resident engine takes up to {RESIDENT_MAX_BITS:,} bits, not {program.widest:,}")
        return cls._with("registers", False, hardware, size)

    @property
    def elements_in_reach(self) -> float:
        return math.inf

    def division_words(self, hardware: Hardware) -> float:
        return math.inf

    def compile_seconds(self, op: Op) -> float:
        return op.limb_products / 2000 + op.code_size / 8000

    def multiply_macros(self, op: Op) -> dict[str, object]:
        columns = range(sum(value.words for value in op.values) + 1)
        return {"EACH_COLUMN(f)": " ".join(f"f({t})" for t in columns)}


class Blocked(_Serial):
    name, headers, multiplies_in_blocks = "blocked", ("serial/engine.cl",), True

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        rereads = program.limb_products or program.division_words > SHORT_DIVISION_WORDS
        engine = cls._with("scratch", hardware.gpu or not rereads, hardware, size)
        # AVX2 has 16 registers, which the sums of 16 columns would take all of.
        return replace(engine, block=(8, 8)) if engine.lanes == 4 else engine

    def division_words(self, hardware: Hardware) -> float:
        """A remainder that does not fit registers is read and written for each digit, which needs a CPU's
        caches.
        """
        return 2 * SHORT_DIVISION_WORDS if hardware.gpu else math.inf


class Tensor(Engine):
    name, family = "tensor", "parallel"
    headers = "parallel/engine.cl", "tensor/warp.cl", "parallel/columns.cl", "tensor/operands.cl"

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if not hardware.tensor_cores:
            raise Unfit(f"the tensor engine needs an NVIDIA GPU of sm_80 or later, not {hardware.name}")
        # A warp that pauses leaves the kernel, so it must have only one element. Without PTX, as in the
        # tests, a warp is imitated by a whole work-group.
        warps = 4 if hardware.ptx else 1
        most = min(warps if _placement.checkpoints(program) else 8, max(1, size // hardware.units))
        for batch in (8, 4, 2, 1):
            engine = cls("room", group=WARP * min(batch, warps), batch=batch)
            if batch <= most and engine._local_bytes(program) <= hardware.local_memory:
                return engine
        raise Unfit(
            f"the tensor engine needs {engine._local_bytes(program):,} bytes of local memory for this work "
            f"on {program.widest:,} bits, but {hardware.name} has {hardware.local_memory:,}"
        )

    @property
    def team(self) -> int:
        return WARP

    @property
    def moves_in_bunches(self) -> bool:
        return self.batch > 1

    @property
    def elements_in_reach(self) -> float:
        return self.batch

    def compile_seconds(self, op: Op) -> float:
        if not op.limb_products:
            return super().compile_seconds(op)
        return 0.1 + min(
            sum(operand.words for operand in op.operands) / 1000, 0.4 + self.straight_code / 15_000
        )

    def multiply_macros(self, op: Op) -> dict[str, object]:
        return {"STRAIGHT_CODE": self.straight_code, "LOOPED_TILES": self.looped_tiles}

    def slots(self, program: Program, numbers: list[Value]) -> tuple[dict[Value, int], int]:
        offsets, words = _placement.slots(program, numbers, TENSOR_GAP, TENSOR_GAP, alignment=4)
        # At this distance between the rooms, cl/tensor/bunch.cl meets no bank twice.
        return offsets, words + (WARP * 4 // max(4, self.batch) - words) % WARP


class Team(Engine):
    name, family, multiplies_in_blocks = "team", "parallel", True
    headers = "parallel/engine.cl", "team/group.cl", "parallel/columns.cl"

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        """On a CPU a team is one work-item, and only the long products are spread over the cores."""
        group = min(256, hardware.largest_group, round_up(program.widest // 64, 64)) if hardware.gpu else 1
        engine = cls("scratch", group)
        spreads = any(tasks.spread for tasks in map(engine.tasks, program.ops) if tasks)
        fits = engine._local_bytes(program) + 8 * group <= hardware.local_memory  # beside the team's board
        return replace(engine, temporaries="room") if hardware.gpu and fits and not spreads else engine

    @property
    def team(self) -> int:
        return self.group

    def tasks(self, op: Op) -> Tasks | None:
        if not op.limb_products:
            return None
        (columns, depth), (a, b) = self.block, (operand.limbs for operand in op.operands)
        passes, spread = -(-(a + b) // columns), op.limb_products > SPREAD_PRODUCTS
        wanted = self.team if spread else -(-2 * self.team // passes)
        parts = min(wanted, MOST_PARTS, -(-min(a, b) // depth))
        return Tasks(passes, parts, spread, 1 + passes * parts * (columns // 4 * 3 + 3))

    def multiply_macros(self, op: Op) -> dict[str, object]:
        tasks = self.tasks(op)
        assert tasks
        return {
            "PASSES": tasks.passes,
            "PARTS": tasks.parts,
            "SPREAD": tasks.spread,
            "WORK_PLACE": self.temporaries,
        }

    def slots(self, program: Program, numbers: list[Value]) -> tuple[dict[Value, int], int]:
        """The sums of the tasks come first."""
        sums = max((tasks.words for tasks in map(self.tasks, program.ops) if tasks), default=0)
        return _placement.slots(program, numbers, bottom=sums)


ENGINES: dict[str, type[Engine]] = {engine.name: engine for engine in (Resident, Blocked, Tensor, Team)}
