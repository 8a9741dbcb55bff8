"""The engines that multiply bytes on NVIDIA's tensor cores, with their numbers in local memory."""

from dataclasses import dataclass
from typing import ClassVar, Self

from bigfix._ir._program import Op, Program, Value
from bigfix._runtime._hardware import Hardware

from . import _placement
from ._engines import Engine, Unfit, Withdrawn

WARP = 32
GAP = 44  # words around each number; see cl/tensor/operands.cl
WARPGROUP = 4 * WARP
DESK_WORDS = 1344  # of a warpgroup, beside its planes; see cl/warpgroup/team.cl
TEAMS_AT_ONCE = 4  # warpgroups on a compute unit, so that some multiply while the others round


@dataclass(frozen=True)
class _InRooms(Engine):
    """See cl/tensor/rooms.cl."""

    family, strides = "parallel", False

    @property
    def moves_in_bunches(self) -> bool:
        return self.batch > 1

    @property
    def elements_in_reach(self) -> float:
        return self.batch

    def cost(self, op: Op) -> int:
        """A square saves no products."""
        return op.cost + (op.limb_products if op.limb_products and len(set(op.operands)) == 1 else 0)

    def slots(self, program: Program, numbers: list[Value]) -> tuple[dict[Value, int], int]:
        offsets, words = _placement.slots(program, numbers, GAP, GAP, alignment=4)
        # At this distance between the rooms, cl/tensor/bunch.cl meets no bank twice.
        return offsets, words + (WARP * 4 // max(4, self.batch) - words) % WARP

    def _no_room(self, program: Program, hardware: Hardware) -> Unfit:
        return Unfit(
            f"the {self.name} engine needs {self._local_bytes(program):,} bytes of local memory for this "
            f"work on {program.widest:,} bits, but {hardware.name} has {self.local_memory(hardware):,}"
        )


@dataclass(frozen=True)
class Tensor(_InRooms):
    name = "tensor"
    headers: ClassVar[tuple[str, ...]] = (
        "parallel/engine.cl",
        "tensor/warp.cl",
        "tensor/rooms.cl",
        "parallel/columns.cl",
        "tensor/operands.cl",
    )

    # What bounds the code, so that a product compiles in a few seconds; see cl/tensor/multiply.cl.
    straight_code: int = 39_000
    looped_tiles: int = 10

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
        raise engine._no_room(program, hardware)

    @property
    def team(self) -> int:
        return WARP

    def compile_seconds(self, op: Op) -> float:
        if not op.limb_products:
            return super().compile_seconds(op)
        return 0.1 + min(
            sum(operand.words for operand in op.operands) / 1000, 0.4 + self.straight_code / 15_000
        )

    def multiply_macros(self, op: Op) -> dict[str, object]:
        return {"STRAIGHT_CODE": self.straight_code, "LOOPED_TILES": self.looped_tiles}


@dataclass(frozen=True)
class Warpgroup(_InRooms):
    name = "warpgroup"
    headers = "parallel/engine.cl", "warpgroup/team.cl", *Tensor.headers[2:]

    plane_words: int = 0
    pass_blocks: int = 8  # see cl/warpgroup/multiply.cl
    chunk: int = 4

    @classmethod
    def fitted(cls, program: Program, hardware: Hardware, size: int) -> Self:
        if not hardware.warpgroup_memory:
            raise Unfit(f"the warpgroup engine needs a GPU and a driver for sm_90a, not {hardware.name}")
        longest = max((op.operands[1].words for op in program.ops if op.limb_products), default=0)
        planes = ((longest + 111) // 128 + 2) * 128
        # A team that pauses leaves the kernel, so it must have only one element.
        most = 1 if _placement.checkpoints(program) else max(1, size // (2 * hardware.units))
        for batch in (8, 4, 2, 1):
            teams = min(batch, 2 if hardware.ptx else 1)
            engine = cls("room", WARPGROUP * teams, batch=batch, plane_words=planes, registers=128)
            share = (
                hardware.warpgroup_memory * teams // TEAMS_AT_ONCE if batch > 1 else hardware.warpgroup_memory
            )
            if batch <= most and engine._local_bytes(program) <= share:
                return engine
        raise engine._no_room(program, hardware)

    @property
    def team(self) -> int:
        return WARPGROUP

    @property
    def macros(self) -> dict[str, object]:
        return {"PLANE_WORDS": self.plane_words}

    def compile_seconds(self, op: Op) -> float:
        return 2.0 if op.limb_products else super().compile_seconds(op)

    def local_memory(self, hardware: Hardware) -> int:
        return hardware.warpgroup_memory

    def did_not_build(self, hardware: Hardware, error: RuntimeError) -> None:
        hardware.warpgroup_memory = 0
        raise Withdrawn(f"the warpgroup engine does not build: {error}") from error

    def multiply_macros(self, op: Op) -> dict[str, object]:
        return {"PASS_BLOCKS": self.pass_blocks, "CHUNK": self.chunk}

    def _local_bytes(self, program: Program) -> int:
        return super()._local_bytes(program) + 4 * self.group // WARPGROUP * (DESK_WORDS + self.plane_words)
