"""The engines that multiply bytes on NVIDIA's tensor cores, with their numbers in local memory."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from bigfix._ir._program import Op, Program, Value
from bigfix._numbers._sizes import round_up
from bigfix._runtime._hardware import Hardware

from . import _placement
from ._engines import Engine, Slots, Unfit

WARP = 32
WARPGROUP = 4 * WARP
SM_75_STRAIGHT_CODE = 9000  # more overflows the instruction cache


def _columns(product: Op) -> int:
    """Returns how many word columns a rounded product sums; this is COLUMNS_END of cl/parallel/rounder.cl."""
    whole = sum(factor.words for factor in product.operands)
    return max(product.results[0].words, (whole - product.named["shift"] // 32) * product.overflows)


@dataclass(frozen=True)
class _InSlots(Engine):
    """An engine that gives each element a slot in local memory, laid out as in cl/tensor/slots.cl."""

    family, strides, coalesces = "parallel", False, True
    gap: ClassVar[int]  # words around each number; see cl/tensor/operands.cl

    shortest_split: int = 40  # the fewest low words that it pays to split off a square

    @property
    def elements_on_chip(self) -> float:
        return self.batch

    def cut(self, op: Op) -> int:
        """Returns how many low words of a square are split off, or 0; this is CUT of cl/parallel/rounder.cl.

        The square of the low part lies below the guard bits, so high * (high + 2 * low) is enough.
        """
        if not op.limb_products or op.operands[0] != op.operands[1] or op.named["rare"]:
            return 0
        words = min((op.named["shift"] - 32) // 64, op.operands[0].words - 1)
        return words if words >= self.shortest_split else 0

    def cost(self, op: Op) -> int:
        """A square saves only a quarter of the products, and only if it is split."""
        square = op.limb_products and len(set(op.operands)) == 1
        return op.cost + (op.limb_products // (2 if self.cut(op) else 1) if square else 0)

    def offsets(self, program: Program, numbers: list[Value]) -> tuple[dict[Value, int], int]:
        work = round_up(max(map(self.work_words, program.ops)), 4)
        return _placement.offsets(program, numbers, work + self.gap, self.gap, alignment=4)

    def slots(self, program: Program, offsets: dict[Value, int], words: int) -> Slots:
        if self.batch == 1:
            return Slots(words, {"SLOT_STRIDE": 0, "VECTOR_STRIDE": 0})
        at_once, apart = min(4, self.batch), self._slot_stride(program, offsets, words)
        stride = (at_once - 1) * apart + words
        # This padding spares cl/tensor/coalesced.cl any bank conflict.
        stride += (WARP * at_once // self.batch - stride) % WARP
        marks = self.batch * len(program.indices("input", "output"))
        return Slots(self.batch // at_once * stride + marks, {"SLOT_STRIDE": apart, "VECTOR_STRIDE": stride})

    def _slot_stride(self, program: Program, offsets: dict[Value, int], words: int) -> int:
        """Returns the distance between the slots that one vector load fills.

        If one team takes all of them in turn, an element's results can overlap the inputs of the one before.
        """
        inputs, outputs = (
            {op.values[0] for op in program.ops if op.name == name} for name in ("input", "output")
        )
        ends = (round_up(at + value.words + self.gap, 4) for value, at in offsets.items() if value in inputs)
        end = max(ends, default=0)
        above = all(at >= end for value, at in offsets.items() if value in outputs)
        return end if above and words <= 2 * end and self.batch * self.team >= 4 * self.group else words

    def _unfit(self, program: Program, hardware: Hardware) -> Unfit:
        return Unfit(
            f"the {self.name} engine needs {self._local_bytes(program):,} bytes of local memory for this "
            f"work on {program.widest:,} bits, but {hardware.name} has {self.local_memory(hardware):,}"
        )


@dataclass(frozen=True)
class Tensor(_InSlots):
    """Each warp takes one number, and multiplies it with `mma.sync`."""

    name, gap = "tensor", 44
    headers: ClassVar[tuple[str, ...]] = (
        "parallel/engine.cl",
        "tensor/warp.cl",
        "tensor/slots.cl",
        "parallel/columns.cl",
        "tensor/operands.cl",
    )

    # These bound the code, so that a product compiles in a few seconds; see cl/tensor/multiply.cl.
    straight_code: int = 39_000
    looped_tiles: int = 10
    sm_75: bool = False  # it takes four instructions for each `mma.sync` of a later card

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if not hardware.tensor_cores:
            raise Unfit(
                f"the tensor engine needs an NVIDIA GPU with integer tensor cores, not {hardware.name}"
            )
        # A warp that pauses leaves the kernel, so it must have only one element. Without PTX, as in the
        # tests, a warp is imitated by a whole work-group.
        warps = 4 if hardware.ptx else 1
        most = min(warps if _placement.checkpoints(program) else 32, max(1, size // hardware.units))
        # The more neighbours a work-group has, the fewer pieces its part of an array is in.
        for batch in (32, 16) if hardware.ptx and hardware.large_local_memory else ():
            engine = cls("slot", 2 * warps * WARP, batch=batch)
            if batch <= most and (needed := engine._local_bytes(program)) <= hardware.warpgroup_memory // 3:
                return replace(engine, large=needed > hardware.local_memory)
        for batch in (8, 4, 2, 1):
            for shortest_split in cls.shortest_split, program.widest:  # a split square needs more memory
                engine = cls("slot", WARP * min(batch, warps), batch=batch, shortest_split=shortest_split)
                engine = replace(engine, sm_75=hardware.sm_75)
                if batch <= most and engine._local_bytes(program) <= hardware.local_memory:
                    return engine
        raise engine._unfit(program, hardware)

    @property
    def team(self) -> int:
        return WARP

    def macros(self, hardware: Hardware) -> dict[str, object]:
        return {"SM_75": self.sm_75}

    def for_rows(self) -> Self:
        """Gives each warp a work-group of its own, which starts and ends sooner when they share no loads."""
        return replace(self, group=WARP, batch=1, large=False)

    def work_words(self, op: Op) -> int:
        return WARP + op.operands[0].words if self.cut(op) else 0

    def compile_seconds(self, op: Op) -> float:
        if not op.limb_products:
            return super().compile_seconds(op)
        return 0.1 + (not op.named["rare"]) * min(
            sum(operand.words for operand in op.operands) / 1000, 0.4 + self.straight_code / 15_000
        )

    def multiply_macros(self, op: Op) -> dict[str, object]:
        straight_code = min(self.straight_code, SM_75_STRAIGHT_CODE) if self.sm_75 else self.straight_code
        return {"CUT": self.cut(op), "STRAIGHT_CODE": straight_code, "LOOPED_TILES": self.looped_tiles}


@dataclass(frozen=True)
class Warpgroup(_InSlots):
    """Four warps take one number, and multiply it with `wgmma`. cl/warpgroup/ explains the fields."""

    name, gap = "warpgroup", 48
    headers = "parallel/engine.cl", "warpgroup/team.cl", *Tensor.headers[2:]

    large: bool = True
    plane_words: int = 0
    exchange_words: int = WARPGROUP
    round_blocks: int = 4
    pass_blocks: int = 14
    shortest_unstaged: int = 4000  # words

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if not hardware.warpgroup_memory:
            raise Unfit(f"the warpgroup engine needs a GPU and a driver for sm_90a, not {hardware.name}")
        longest = max((op.operands[1].words for op in program.ops if op.limb_products), default=0)
        planes = ((round_up(longest, 4) + 97) // 128 + 2) * 256
        exchange = WARPGROUP if hardware.ptx else 4 * WARPGROUP
        # Four teams share a compute unit's registers, or three if a product has over nine blocks of sums.
        columns = (_columns(op) for op in program.ops if op.limb_products)
        registers = 128 if max(columns, default=0) + 22 <= 9 * WARPGROUP else 168
        engine = cls("slot", WARPGROUP, plane_words=planes, exchange_words=exchange, registers=registers)
        if engine._local_bytes(program) > hardware.warpgroup_memory:
            raise engine._unfit(program, hardware)
        return engine

    @property
    def team(self) -> int:
        return WARPGROUP

    @property
    def _workspace_words(self) -> int:
        """A team's local memory beside the slots, as JOIN_TEAM lays it out.

        A round has two partial sums of each column, of two words each, and padding.
        """
        parts = 2 * 2 * (self.round_blocks * WARPGROUP * 18 // 16)
        return self.plane_words + parts + 32 + self.exchange_words

    def macros(self, hardware: Hardware) -> dict[str, object]:
        return {
            "ROUND_BLOCKS": self.round_blocks,
            "PLANE_WORDS": self.plane_words,
            "WORKSPACE_WORDS": self._workspace_words,
        }

    def cut(self, op: Op) -> int:
        """Splits at a multiple of four words, and only if the zeros that a step reads fit below the split."""
        words = super().cut(op) // 4 * 4
        return words if words >= self.gap else 0

    def unstaged(self, program: Program) -> list[Value]:
        """Returns long second factors, which are copied to the planes anyway. More teams then fit at once."""
        uses = Counter(value for op in program.ops for value in op.operands)
        inputs = {op.results[0] for op in program.ops if op.name == "input"}
        seconds = (op.operands[1] for op in program.ops if op.limb_products and not program.loops)
        return [b for b in seconds if b in inputs and uses[b] == 1 and b.words >= self.shortest_unstaged]

    def compile_seconds(self, op: Op) -> float:
        return 2.0 if op.limb_products else super().compile_seconds(op)

    def multiply_macros(self, op: Op) -> dict[str, object]:
        return {"CUT": self.cut(op), "PASS_BLOCKS": self.pass_blocks}

    def _local_bytes(self, program: Program) -> int:
        return super()._local_bytes(program) + 4 * self.group // WARPGROUP * self._workspace_words
