"""The engines that give each number a work-group of plain OpenCL, and divide its products into tasks."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from bigfix._ir._program import Op, Program
from bigfix._numbers._sizes import round_up
from bigfix._runtime._hardware import Hardware

from ._engines import Engine, Tasks
from ._transform import FEWEST_LEVELS, PRIMES, Shape, cheapest_shape

MOST_PARTS = 16
ROW_GROUP = 256  # the most work-items that share a row of an NTT


@dataclass(frozen=True)
class Team(Engine):
    """A work-group shares the blocks of a schoolbook product of 24-bit limbs."""

    name, family, multiplies_in_blocks = "team", "parallel", True
    headers: ClassVar[tuple[str, ...]] = "parallel/engine.cl", "team/group.cl", "parallel/columns.cl"

    # A product that costs more than this is spread over the whole device. It is a millisecond's work.
    spread_cost: float = 1 << 23

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        """On a CPU a team is one work-item, and only the long products are spread over the cores."""
        group = min(256, hardware.largest_group, round_up(program.widest // 64, 64)) if hardware.gpu else 1
        engine = cls("scratch", group)
        spreads = any(tasks.spread for tasks in map(engine.tasks, program.ops) if tasks)
        fits = (
            engine._local_bytes(program) + 8 * group <= hardware.local_memory
        )  # beside the team's exchange buffer
        if hardware.gpu and fits and not spreads:
            return replace(engine, temporaries="slot")
        return replace(engine, in_place=hardware.gpu and not program.limb_products)

    @property
    def team(self) -> int:
        return self.group

    def tasks(self, op: Op) -> Tasks | None:
        """Divides a product into passes over its columns, and those into parts; see cl/team/multiply.cl."""
        if not op.limb_products:
            return None
        (columns, depth), (a, b) = self.block, (operand.limbs for operand in op.operands)
        passes, spread = -(-(a + b) // columns), op.limb_products > self.spread_cost
        wanted = self.team if spread else -(-2 * self.team // passes)
        parts = min(wanted, MOST_PARTS, -(-min(a, b) // depth))
        words = passes * parts * (columns // 4 * 3 + 3)
        cost = op.limb_products * (1 + spread)  # a spread product skips no columns
        return Tasks(passes * parts, cost, spread, words, {"PASSES": passes, "PARTS": parts})

    def multiply_template(self, op: Op) -> str:
        return "team/multiply.cl"

    def multiply_macros(self, op: Op) -> dict[str, object]:
        tasks = self.tasks(op)
        assert tasks
        return {**tasks.macros, "SPREAD": tasks.spread, "WORK_PLACE": self.temporaries}


@dataclass(frozen=True)
class Transform(Team):
    """A team that multiplies by number-theoretic transforms (NTTs), unless a factor is short."""

    name = "transform"
    headers = *Team.headers, "transform/residues.cl", "transform/rows.cl", "transform/pieces.cl"

    residues: int = 4  # in a block; on a CPU they fill a SIMD register
    shortest: int = 256  # words in the shortest factor that gets an NTT
    levels: range = range(FEWEST_LEVELS, 13, 2)  # the butterfly levels of a row; residues.cl allows twelve
    tile_blocks: int = 0  # how many blocks fit a work-group's local memory

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        few = size < hardware.units
        if not hardware.gpu:
            residues, cost = max(8, 2 * hardware.lanes), 1 << (22 if few else 40)
            return cls("scratch", 1, spread_cost=cost, residues=residues, shortest=48)
        group = min(1024 if few else 256, hardware.largest_group, round_up(program.widest // 256 or 1, 64))
        blocks = min(8 * ROW_GROUP, (hardware.local_memory - 8 * group) // 16)
        levels = range(FEWEST_LEVELS, (blocks // 2).bit_length(), 2)  # with room for two rows
        spread = 1 << (21 if 8 * size <= hardware.units else 22 if few else 24)
        engine = cls("scratch", group, spread_cost=spread, levels=levels, tile_blocks=blocks)
        if few or not hardware.large_local_memory:
            return engine
        # Rows four times as long are fewer, but leave room for only one work-group on a compute unit.
        large = replace(engine, group=2 * ROW_GROUP, large=True, levels=range(12, 13), tile_blocks=2 << 12)
        gains = program.total(large.cost) < program.total(engine.cost)
        return large if gains else engine

    @property
    def alignment(self) -> int:
        return self.residues

    def macros(self, hardware: Hardware) -> dict[str, object]:
        return {"BLOCK": self.residues}

    def shape(self, op: Op) -> Shape | None:
        """Returns the shape of a product's NTT, or None for an operation that gets none."""
        words = [operand.words for operand in op.operands]
        if not op.limb_products or min(words) < self.shortest:
            return None
        return cheapest_shape(sum(words), self.residues, self.levels)

    def tasks(self, op: Op) -> Tasks | None:
        """Makes a task of each block of the CRT that ends a product; see cl/transform/multiply.cl."""
        if not (shape := self.shape(op)):
            return super().tasks(op)
        spread, rows = shape.cost > self.spread_cost, len(PRIMES) * shape.rows
        # Without local memory, each row that is under way needs a second one for its other operand.
        spare = 0 if self.team > 1 else rows if spread else 1
        words = shape.blocks * (shape.block + 3) + (rows + spare) * (shape.block << shape.levels)
        # A work-item takes four blocks, so a short row leaves enough of a team to do others beside it.
        quarter, fit = 1 << shape.levels - 2, self.tile_blocks >> shape.levels + 1
        subteams = 1 if spread else max(1, min(self.team // quarter, fit, rows))
        macros: dict[str, object] = {"ROWS": shape.rows, "LEVELS": shape.levels, "SUBTEAMS": subteams}
        return Tasks(shape.blocks, shape.cost, spread, words, macros, shape, subteams << shape.levels + 1)

    def multiply_template(self, op: Op) -> str:
        return "transform/multiply.cl" if self.shape(op) else super().multiply_template(op)
