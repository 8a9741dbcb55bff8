"""The engines: where each keeps its numbers, and how its work-items are arranged.

A worker is what takes one element at a time: a work-item in a serial engine, and a team of them in the
others, which are in _teams.py and _tensor_engines.py.
"""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from bigfix._ir._program import Op, Program, Value
from bigfix._numbers._sizes import round_up
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ALIGNMENT

from . import _placement
from ._transform import Shape

RESIDENT_MAX_BITS = 3168  # past this the registers spill, and compiling takes minutes
SHORT_DIVISION_WORDS = 3  # up to which long division beats Newton's method even on one rank of a team
# The primitives that work on pairs of words.
IN_64_BITS = "multiply", "scale", "divide", "shift", "divsteps", "power"


def each_column(count: int) -> str:
    """Returns the body of a macro that unrolls a loop over columns, so that inner loops have fixed bounds."""
    return " ".join(f"f({t})" for t in range(count))


class Unfit(ValueError):
    """An engine cannot run this program on this device."""


class Tasks(NamedTuple):
    """How a team divides a product into independent tasks; see cl/team/sums.cl."""

    most: int  # tasks, when no column is skipped
    cost: int  # of the whole product
    spread: bool  # over the whole device, by kernels of their own
    words: int  # of their working memory
    macros: dict[str, object]
    shape: Shape | None = None  # of the NTT, if there is one
    tile_blocks: int = 0  # the local memory of the NTT, in blocks of residues


class Slots(NamedTuple):
    """How a work-group's numbers lie in local memory."""

    words: int  # for each lane
    macros: dict[str, object]


@dataclass(frozen=True)
class Engine:
    """A way to arrange work-items and numbers, with its own multiply. The lab tunes the fields."""

    name: ClassVar[str]  # by default also the folder in cl/ with its multiply
    family: ClassVar[str]  # the folder in cl/ with its other primitives
    headers: ClassVar[tuple[str, ...]]
    multiplies_in_blocks: ClassVar[bool] = False
    sum_blocks: ClassVar[str] = "blocked/sum_blocks.cl"  # the template that then adds up its blocks
    strides: ClassVar[bool] = True  # a worker can take one element after another
    coalesces: ClassVar[bool] = False  # a work-group reads and writes all of its elements together

    temporaries: str  # where intermediate numbers live: "registers", "scratch" or "slot"; see cl/places.cl
    group: int  # work-items per work-group
    in_place: bool = False  # it computes straight from and into the arrays, and not on temporary copies
    lanes: int = 1  # numbers per work-item
    scratch_layout: str = "rows"
    workers: int = 0  # at most this many take an element at once; 0 leaves it to the launch
    block: tuple[int, int] = (16, 8)  # columns by limbs
    batch: int = 1  # elements per work-group, where several work-items share one
    large: bool = False  # it declares more local memory than OpenCL offers; see cl/tensor/sm_90a.cl
    registers: int = 0  # the most that NVIDIA's compiler may give a work-item; 0 leaves it free
    inlined: bool = True  # otherwise primitives are called, which compiles a long program far sooner
    calls_products: bool = False  # in registers, even if all else is inlined

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        """Configures the engine for a program and a batch of about this size, or raises Unfit."""
        raise NotImplementedError

    def for_rows(self) -> Self:
        """Reconfigures the engine for arrays that keep each number in one piece."""
        return self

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
    def elements_on_chip(self) -> float:
        """How many elements a work-group holds in registers or local memory. More hide more latency."""
        return 0

    def division_words(self, hardware: Hardware) -> float:
        """Returns the words of a divisor up to which long division beats Newton's method."""
        return SHORT_DIVISION_WORDS

    def compile_seconds(self, op: Op) -> float:
        """Estimates roughly how long NVIDIA's compiler takes for the operation."""
        return 0.4 if op.name in ("multiply", "divide", "power") else 0.01

    @property
    def alignment(self) -> int:
        """In scratch, each worker's part starts at a multiple of this many words."""
        return 1

    def macros(self, hardware: Hardware) -> dict[str, object]:
        """The macros that the engine's own headers expect."""
        return {}

    def cost(self, op: Op) -> int:
        """Estimates the work of an operation on this engine, in limb products."""
        tasks = self.tasks(op)
        return op.cost + (tasks.cost - op.limb_products if tasks else 0)

    def tasks(self, op: Op) -> Tasks | None:
        """Returns how a product is divided into tasks, or None if it is not."""
        return None

    def work_words(self, op: Op) -> int:
        """Returns the working memory of a product, which lies at the start of its worker's memory."""
        tasks = self.tasks(op)
        return tasks.words if tasks else 0

    def unstaged(self, program: Program) -> list[Value]:
        """Returns the inputs that are read straight from their arrays, and get no slot in local memory."""
        return []

    def multiply_template(self, op: Op) -> str:
        return f"{self.name}/multiply.cl"

    def multiply_macros(self, op: Op) -> dict[str, object]:
        return {}

    def offsets(self, program: Program, numbers: list[Value]) -> tuple[dict[Value, int], int]:
        """Returns the offset of each number in one worker's memory, and the size of that memory in words.

        The working memory of the products comes first.
        """
        work = round_up(max(map(self.work_words, program.ops)), self.alignment)
        return _placement.offsets(program, numbers, work, alignment=self.alignment)

    def slots(self, program: Program, offsets: dict[Value, int], words: int) -> Slots:
        """Lays out a work-group's local memory, given the result of `offsets`."""
        return Slots(words * self.group_workers, {})

    def local_memory(self, hardware: Hardware) -> int:
        return hardware.warpgroup_memory if self.large else hardware.local_memory

    def _local_bytes(self, program: Program) -> int:
        return 4 * self.slots(program, *self.offsets(program, program.numbers)).words


class _Serial(Engine):
    family = "serial"

    @classmethod
    def _with(cls, temporaries: str, in_place: bool, program: Program, hardware: Hardware, size: int) -> Self:
        # Instructions bound a sum of floats, so more lanes help it. Memory bounds one of fixed point.
        names = {op.name for op in program.ops}
        lanes = hardware.word_lanes if "pack" in names and names.isdisjoint(IN_64_BITS) else hardware.lanes
        return cls(
            temporaries,
            group=min(128, hardware.largest_group) if hardware.gpu else 1,
            in_place=in_place,
            lanes=lanes if size >= ALIGNMENT else 1,  # smaller batches have no padding to spare
            scratch_layout="tiled" if hardware.gpu else "rows",
        )


class Resident(_Serial):
    """Each work-item or SIMD lane keeps its number in registers, and all loops are unrolled."""

    name, headers = "resident", ("serial/engine.cl", "resident/column.cl")

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if program.widest > RESIDENT_MAX_BITS:
            raise Unfit(f"the resident engine takes up to {RESIDENT_MAX_BITS:,} bits, not {program.widest:,}")
        return cls._with("registers", False, program, hardware, size)

    @property
    def elements_on_chip(self) -> float:
        return math.inf

    def division_words(self, hardware: Hardware) -> float:
        return math.inf

    def compile_seconds(self, op: Op) -> float:
        return 0.1 * bool(op.limb_products) + op.limb_products / 2000 + op.code_size / 8000

    def multiply_macros(self, op: Op) -> dict[str, object]:
        return {"EACH_COLUMN(f)": each_column(sum(value.words for value in op.values) + 1)}


class Blocked(_Serial):
    """Each work-item or lane keeps its number in global memory, and multiplies blocks of 24-bit limbs."""

    name, multiplies_in_blocks = "blocked", True
    headers: ClassVar[tuple[str, ...]] = ("serial/engine.cl",)

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        rereads = program.limb_products or program.division_words > SHORT_DIVISION_WORDS
        in_place = (hardware.gpu or not rereads) and not program.has_divsteps
        engine = cls._with("scratch", in_place, program, hardware, size)
        # AVX2 has 16 registers, which the sums of 16 columns would take all of.
        return replace(engine, block=(8, 8)) if engine.lanes == 4 else engine

    def division_words(self, hardware: Hardware) -> float:
        """A remainder that does not fit registers is read and written for each digit, which needs a CPU's
        caches. There only NTTs make Newton's method faster, and they take no lanes.
        """
        return 2 * SHORT_DIVISION_WORDS if hardware.gpu else 1280 if self.lanes > 1 else 288


class Words(Blocked):
    """Like the blocked engine, but with whole words, which need 9/16 as many products as limbs."""

    name, sum_blocks = "words", "words/sum_blocks.cl"
    headers = "serial/engine.cl", "resident/column.cl"

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        return replace(super().fitted(program, hardware, size), block=(18, 6) if hardware.gpu else (6, 3))
