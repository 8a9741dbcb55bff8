"""Cuts a wide program into stages: kernels of their own, with arrays in between.

An engine that gives a whole warp or work-group to each number spends nearly as long on a narrow operation
as on a wide one, and Newton's method begins with many of them. In registers they cost next to nothing.
What follows them has many wide values alive at once, and is cut up where those would crowd local memory.
A program with many wide products is cut up too, since stages compile much faster, and side by side.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise

from bigfix._ir._operations import Role
from bigfix._ir._program import Program, count_products
from bigfix._runtime._hardware import Hardware

from . import _crowding, _for_compiler
from ._cutoffs import only_steps
from ._engines import SHORT_DIVISION_WORDS, Engine
from ._runner import Runner
from ._stage import Stage, stage_of
from ._teams import Transform
from ._tensor_engines import Warpgroup

NARROW_BITS = 1728
LEAST_PRODUCTS = 8  # in a stretch that repays two more launches, and a trip through memory
LEAST_BATCH = 8  # numbers that a work-group of the tensor engine should have room for
LONGEST = 64  # operations that are tried as one stage, once a program has to be cut up
# With this much code, a product on the tensor cores compiles in about a second. The longest products of a
# program may have more, since they decide its speed.
SHORT_CODE = {"straight_code": 5500, "looped_tiles": 5}
LONGER_CODE = {"straight_code": 29_000, "looped_tiles": 7}
MOST_COMPILE_SECONDS = 0.85  # for the products of a stage
MOST_PAUSING_SECONDS = 3.5  # the same in a program with loops that can pause, unless one loop takes longer
# With more products a program is cut up in any case: one with loops that can pause, and one for a warpgroup.
MOST_PAUSING_PRODUCTS, MOST_WARPGROUP_PRODUCTS = 40, 8


def narrow_stretches(program: Program) -> list[range]:
    """The runs of narrow operations and whole narrow loops that are worth a kernel of their own."""
    ops = program.ops
    narrow = [
        op.operation.role in (Role.COMPUTE, Role.FLOW) and all(32 * v.words <= NARROW_BITS for v in op.values)
        for op in ops
    ]
    for start, end in program.loops.items():  # inner loops come first
        loop = slice(start, end + 1)
        narrow[loop] = [all(narrow[loop]) or only_steps(ops[loop])] * (end + 1 - start)

    def worthwhile(run: list[int]) -> bool:
        slow = any(ops[i].division_words > SHORT_DIVISION_WORDS or ops[i].name == "divsteps" for i in run)
        return slow or sum(program.repeats[i] for i in run if ops[i].limb_products) >= LEAST_PRODUCTS

    runs = [list(run) for is_narrow, run in groupby(range(len(ops)), narrow.__getitem__) if is_narrow]
    return [range(run[0], run[-1] + 1) for run in runs if worthwhile(run)]


class _Cutter:
    """Cuts up one program, which has no `either`, for a batch of about `size`."""

    def __init__(self, program: Program, hardware: Hardware, size: int) -> None:
        self._program, self._hardware, self._size = program, hardware, size
        products = [position for position, op in enumerate(program.ops) if op.limb_products]
        self._longest = max((program.ops[position].limb_products for position in products), default=0)
        self._wide_engine: str | None = None
        alone = [self._engine(position, position + 1) for position in products]
        # If the tensor cores cannot take the longest products, compiling the others for them does not pay.
        if (
            any(engine.multiplies_in_blocks and not engine.serial for engine in alone)
            and hardware.tensor_cores
        ):
            self._wide_engine = Transform.name

    def stage(self, start: int, stop: int) -> Stage:
        ops = self._program.ops[start:stop]
        wide = any(32 * value.words > NARROW_BITS for op in ops for value in op.values)
        engine = self._wide_engine if wide and any(op.limb_products for op in ops) else None
        code = LONGER_CODE if any(op.limb_products > 0.9 * self._longest for op in ops) else SHORT_CODE
        return stage_of(self._program, start, stop, engine, **code)

    def _cut_at(self, cuts: list[int]) -> list[Stage]:
        return [self.stage(start, stop) for start, stop in pairwise(sorted(cuts))]

    def _engine(self, start: int, stop: int) -> Engine:
        return self.stage(start, stop).runner.choice(self._hardware, self._size)[1]

    def _uncrowded(self, start: int, stop: int) -> Iterator[int]:
        """Cuts into the longest stages that compile quickly, and leave the tensor engine as much room as
        their products alone do.
        """
        ops = self._program.ops
        alone = {i: self._engine(i, i + 1) for i in range(start, stop) if ops[i].limb_products}

        def fits(first: int, last: int) -> bool:
            inside = {i: engine for i, engine in alone.items() if first <= i < last}
            if all(engine.unrolled for engine in inside.values()):
                return True
            engine = self._engine(first, last)
            wanted = min(LEAST_BATCH, *(engine.elements_in_reach for engine in inside.values()))
            quick = (
                len(inside) == 1
                or sum(engine.compile_seconds(ops[i]) for i in inside) <= MOST_COMPILE_SECONDS
            )
            return quick and engine.elements_in_reach >= wanted

        while not fits(start, stop):
            ends = [i for i in range(start + 1, min(stop, start + LONGEST)) if ops[i].name != "output"]
            ends = [i for i in ends if i not in self._program.inside_loops]
            if not (start := next((end for end in reversed(ends) if fits(start, end)), 0)):
                return
            yield start

    def _between_loops(self, start: int, stop: int) -> Iterator[int]:
        """Cuts before a product or a loop that would make a stage too slow to compile. That time grows much
        faster than the products. Each of a warpgroup's gets a stage, and those that are alike share a kernel.
        """
        program, engine, taken = self._program, self._engine(start, stop), 0.0
        for at in range(start, stop):
            if at not in program.inside_loops:
                ops = program.ops[at : program.loops.get(at, at) + 1]
                seconds = sum(engine.compile_seconds(op) for op in ops if op.limb_products)
                if taken and seconds and taken + seconds > MOST_PAUSING_SECONDS:
                    taken = 0
                    yield at
                taken += seconds

    def for_speed(self) -> list[Stage]:
        """There are none if the program runs fastest whole."""
        program = self._program
        apart = [s for s in narrow_stretches(program) if self._engine(s.start, s.stop).unrolled]
        inside = {position for stretch in apart for position in stretch}
        outside = (op for position, op in enumerate(program.ops) if position not in inside)
        if not (apart or program.has_counted_loops) or any(
            op.division_words > SHORT_DIVISION_WORDS for op in outside
        ):
            return []
        found = sorted({program.given, len(program.ops), *(s.start for s in apart), *(s.stop for s in apart)})
        if self._hardware.tensor_cores:
            within = self._between_loops if program.open_ended else self._uncrowded
            found += [cut for pair in pairwise(found) for cut in within(*pair)]
        return self._cut_at(found)

    def for_compile_time(self) -> list[Stage]:
        """There are none if it compiles quickly whole, or has no place for a cut."""
        ends = self._program.given, len(self._program.ops)
        cuts = list(self._between_loops(*ends))
        return self._cut_at([*ends, *cuts]) if cuts else []


def _has_too_many_products(program: Program, engine: Engine, hardware: Hardware) -> bool:
    products = count_products(program.ops)
    pausing = hardware.tensor_cores and program.open_ended and products > MOST_PAUSING_PRODUCTS
    return pausing or (isinstance(engine, Warpgroup) and products > MOST_WARPGROUP_PRODUCTS)


def stages(whole: Runner, hardware: Hardware, size: int, aliased: bool = False) -> list[Stage]:
    """Under the automatic choice of engine. There are none if the program is best run whole."""
    if hardware.gpu and (apart := _for_compiler.around_powers(whole.program)):
        return apart
    program, engine = whole.choice(hardware, size)
    if hardware.gpu and (apart := _for_compiler.side_by_side(whole.program, engine)):
        return apart
    if crowded := _crowding.stages(whole.program, engine, hardware, size, aliased):
        return crowded
    if program.widest <= NARROW_BITS or engine.unrolled or (engine.serial and not hardware.tensor_cores):
        return []
    # A reciprocal starts best from a long division in registers, unless that cannot be a stage.
    for words in NARROW_BITS // 32, SHORT_DIVISION_WORDS:
        program = whole.program.resolved(words)
        if (narrow_stretches(program) or (program.has_counted_loops and hardware.tensor_cores)) and (
            apart := _Cutter(program, hardware, size).for_speed()
        ):
            return apart
    # Neither has stages for speed. `program` is the second, where wide quotients come from products.
    if _has_too_many_products(program, engine, hardware):
        return _Cutter(program, hardware, size).for_compile_time()
    return []
