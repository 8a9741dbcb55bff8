"""Decides where a program is cut into stages: kernels of their own, with arrays in between.

A cut costs a launch and a trip through global memory, so each rule has a reason. `RULES` lists them in the
order in which they are asked, and the first one that gives stages decides.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from bigfix._ir._operations import Role
from bigfix._ir._program import Op, Program, count_products
from bigfix._runtime._hardware import Hardware

from ._cutoffs import only_gcd_steps, repeats_a_product
from ._engines import SHORT_DIVISION_WORDS, Blocked, Engine, Resident
from ._runner import Runner
from ._stage import Stage, crossing_words, peak_live_words, stage_of, with_early_outputs
from ._teams import Transform
from ._tensor_engines import Warpgroup

# Times are in seconds of NVIDIA's compiler, as `Engine.compile_seconds` estimates them.
POWER_REGISTERS = 255
STAGE_SECONDS, WHOLE_SECONDS = 1.9, 2.6  # a stage's budget, and that of a program which stays whole
MOST_SECONDS = 40  # a longer program is not cut, since its primitives are called and not inlined
FORMULA_PRODUCTS, FORMULA_OPS = 8, 64  # the most in a short formula
REGISTER_WORDS = 200  # of the 255 that a work-item can have on NVIDIA's cards
LEAST_WORK = 1 << 27  # limb products; less takes no longer than another launch
NARROW_BITS = 1728  # numbers up to this width are worth keeping in registers
LEAST_PRODUCTS = 8  # so many narrow ones repay two more launches and a trip through memory
LEAST_BATCH = 8  # numbers that a work-group of the tensor engine should hold at once
LONGEST = 64  # operations that are tried as one wide stage
# With this much code, a product on the tensor cores compiles in about a second. The longest products of a
# program may have more, since they decide its speed.
SHORT_CODE = {"straight_code": 5500, "looped_tiles": 5}
LONGER_CODE = {"straight_code": 29_000, "looped_tiles": 7}
# The budget for the products of a wide stage. Then that in a function such as `exp`, whose stages are long
# enough that the trips through memory hardly show.
WIDE_STAGE_SECONDS, FUNCTION_STAGE_SECONDS = 1.7, 0.85
LOOP_STAGE_SECONDS = 3.5  # the same in a program with open-ended loops, unless one loop takes longer
MOST_LOOP_PRODUCTS, MOST_WARPGROUP_PRODUCTS = 40, 8  # such programs, and a warpgroup's, are cut above these


@dataclass(frozen=True)
class Job:
    """A program, and the batch that it is to run on. `aliased` says that an output is one of the inputs."""

    whole: Runner
    hardware: Hardware
    size: int
    aliased: bool

    @property
    def engine(self) -> Engine:
        """The engine that would run the program in one kernel."""
        return self.whole.choice(self.hardware, self.size)[1]

    @property
    def is_wide(self) -> bool:
        """Whether the numbers are too wide for registers, and are or may be shared among work-items."""
        program, engine = self.whole.choice(self.hardware, self.size)
        shared = not engine.serial or self.hardware.tensor_cores
        return program.widest > NARROW_BITS and not engine.unrolled and shared


def _around_powers(job: Job) -> list[Stage]:
    """NVIDIA's assembler overlaps the steps of a modular power only if that has all registers to itself."""
    program = job.whole.program
    powers = [i for i, op in enumerate(program.ops) if op.name == "power" and i not in program.inside_loops]
    if not (job.hardware.gpu and powers):
        return []
    cuts = sorted({program.given, *powers, *(i + 1 for i in powers), len(program.ops)})
    return [
        stage_of(program, start, stop, Blocked.name, registers=POWER_REGISTERS)
        if start in powers
        else stage_of(program, start, stop)
        for start, stop in pairwise(cuts)
    ]


def _compile_seconds(ops: Sequence[Op], engine: Engine) -> float:
    shared = repeats_a_product(ops)
    pieces = {op.limb_products if shared and op.limb_products else op: op for op in ops}.values()
    return sum(engine.compile_seconds(op) for op in pieces if op.operation.role is Role.COMPUTE)


def _long_code_in_registers(job: Job) -> list[Stage]:
    """Cuts a function such as `exp`, since the time to compile grows faster than a kernel's length.

    Each cut is where the fewest words have to go through memory.
    """
    engine = job.engine
    if not (job.hardware.gpu and engine.unrolled and job.whole.program.has_counted_loops):
        return []
    program = job.whole.program.resolved(math.inf)
    ops = program.ops

    def seconds(start: int, stop: int) -> float:
        return _compile_seconds(ops[start:stop], engine)

    if not WHOLE_SECONDS < seconds(0, len(ops)) < MOST_SECONDS:
        return []
    possible = [i for i, op in enumerate(ops) if i not in program.inside_loops and op.name != "output"]
    cuts = [program.given]
    while seconds(start := cuts[-1], len(ops)) > STAGE_SECONDS and start < possible[-1]:
        ends = [end for end in possible if end > start]
        quick = list(takewhile(lambda end: seconds(start, end) <= STAGE_SECONDS, ends))
        enough = [end for end in quick if seconds(start, end) > STAGE_SECONDS / 2]
        cuts.append(
            min(enough or quick[-1:] or ends[:1], key=lambda end: (crossing_words(program, end), -end))
        )
    return [
        stage_of(program, start, stop, Resident.name, calls_products=repeats_a_product(ops[start:stop]))
        for start, stop in pairwise([*cuts, len(ops)])
    ]


def _short_formula(job: Job) -> list[Stage]:
    """Cuts a few products, such as those of a complex one, that overflow the registers or local memory.

    Their operands go through memory once more, which costs less than spilling.
    """
    program, engine = job.whole.program, job.engine
    short = count_products(program.ops) <= FORMULA_PRODUCTS and len(program.ops) <= FORMULA_OPS
    wide = isinstance(engine, Warpgroup | Transform) and job.size >= job.hardware.units
    tight = job.hardware.ptx and (engine.unrolled or wide)
    plain = not (program.loops or program.division_words)
    if not (short and tight and plain) or job.size * program.limb_products < LEAST_WORK:
        return []
    # Where an output is also an input, only the last stage may write it.
    program = program if job.aliased else with_early_outputs(program)
    ops, cuts = program.ops, [program.given]
    starts = [position for position, op in enumerate(ops) if op.limb_products]
    for end, further in pairwise([*starts[1:], len(ops)]):
        if not engine.unrolled or peak_live_words(ops[cuts[-1] : further]) > REGISTER_WORDS:
            cuts.append(end)
    return [stage_of(program, *pair) for pair in pairwise([*cuts, len(ops)])] if len(cuts) > 1 else []


def _narrow_stretches(program: Program) -> list[range]:
    """Finds the runs of narrow operations and whole narrow loops that are worth a kernel of their own."""
    ops = program.ops
    narrow = [
        op.operation.role in (Role.COMPUTE, Role.FLOW) and all(32 * v.words <= NARROW_BITS for v in op.values)
        for op in ops
    ]
    for start, end in program.loops.items():  # inner loops come first
        loop = slice(start, end + 1)
        narrow[loop] = [all(narrow[loop]) or only_gcd_steps(ops[loop])] * (end + 1 - start)

    def worthwhile(run: list[int]) -> bool:
        slow = any(ops[i].division_words > SHORT_DIVISION_WORDS or ops[i].name == "divsteps" for i in run)
        return slow or sum(program.repeats[i] for i in run if ops[i].limb_products) >= LEAST_PRODUCTS

    runs = [list(run) for is_narrow, run in groupby(range(len(ops)), narrow.__getitem__) if is_narrow]
    return [range(run[0], run[-1] + 1) for run in runs if worthwhile(run)]


class _WideStages:
    """Makes the stages of a wide program, which has no `either`, and finds cuts between its products."""

    def __init__(self, program: Program, job: Job) -> None:
        self._program, self._job = program, job
        products = [position for position, op in enumerate(program.ops) if op.limb_products]
        self._longest = max(op.limb_products * (not op.named.get("rare")) for op in program.ops)
        self._wide_engine: str | None = None
        alone = [self.engine(position, position + 1) for position in products]
        # If the tensor cores cannot take the longest products, compiling the others for them does not pay.
        if job.hardware.tensor_cores and any(each.multiplies_in_blocks and not each.serial for each in alone):
            self._wide_engine = Transform.name

    def stage(self, start: int, stop: int) -> Stage:
        ops = self._program.ops[start:stop]
        wide = any(32 * value.words > NARROW_BITS for op in ops for value in op.values)
        engine = self._wide_engine if wide and any(op.limb_products for op in ops) else None
        code = LONGER_CODE if any(op.limb_products > 0.9 * self._longest for op in ops) else SHORT_CODE
        return stage_of(self._program, start, stop, engine, **code)

    def cut_at(self, cuts: list[int]) -> list[Stage]:
        return [self.stage(start, stop) for start, stop in pairwise(sorted(cuts))]

    def engine(self, start: int, stop: int) -> Engine:
        return self.stage(start, stop).runner.choice(self._job.hardware, self._job.size)[1]

    def is_narrow(self, start: int, stop: int) -> bool:
        """Says whether a stage would run in registers, or is a gcd's loop that one work-item would run."""
        engine = self.engine(start, stop)
        return engine.unrolled or (engine.serial and only_gcd_steps(self._program.ops[start:stop]))

    def cuts_for_local_memory(self, start: int, stop: int) -> Iterator[int]:
        """Yields the ends of the longest stages that compile quickly, and in which a work-group holds as
        many numbers as it would for their products alone.
        """
        ops = self._program.ops
        alone = {i: self.engine(i, i + 1) for i in range(start, stop) if ops[i].limb_products}

        budget = FUNCTION_STAGE_SECONDS if self._program.has_counted_loops else WIDE_STAGE_SECONDS

        def fits(first: int, last: int) -> bool:
            inside = {i: engine for i, engine in alone.items() if first <= i < last}
            if all(engine.unrolled for engine in inside.values()):
                return True
            engine = self.engine(first, last)
            # A cut before a rare branch would send all its operands through memory, mostly for nothing.
            least = LEAST_BATCH // (1 + any(ops[i].named["rare"] for i in inside))
            wanted = min(least, *(engine.elements_on_chip for engine in inside.values()))
            quick = len(inside) == 1 or sum(engine.compile_seconds(ops[i]) for i in inside) <= budget
            return quick and engine.elements_on_chip >= wanted

        while not fits(start, stop):
            ends = [i for i in range(start + 1, min(stop, start + LONGEST)) if ops[i].name != "output"]
            ends = [i for i in ends if i not in self._program.inside_loops]
            if not (start := next((end for end in reversed(ends) if fits(start, end)), 0)):
                return
            yield start

    def cuts_for_compile_time(self, start: int, stop: int) -> Iterator[int]:
        """Yields the position of each product or loop that would make a stage too slow to compile.

        Each product of a warpgroup thus gets a stage, and stages that are alike share a kernel.
        """
        program, engine, taken = self._program, self.engine(start, stop), 0.0
        for at in range(start, stop):
            if at not in program.inside_loops:
                ops = program.ops[at : program.loops.get(at, at) + 1]
                seconds = sum(engine.compile_seconds(op) for op in ops if op.limb_products)
                if taken and seconds and taken + seconds > LOOP_STAGE_SECONDS:
                    taken = 0
                    yield at
                taken += seconds


def _narrow_and_wide(job: Job) -> list[Stage]:
    """Separates the narrow operations of a wide program, such as the first steps of Newton's method.

    A warp or a work-group spends nearly as long on a narrow operation as on a wide one, while in registers it
    costs next to nothing. On tensor cores, the wide stretches between are then cut further.
    """
    tensor_cores = job.hardware.tensor_cores
    # A reciprocal starts best from a long division in registers, unless that cannot be a stage.
    for words in (NARROW_BITS // 32, SHORT_DIVISION_WORDS) if job.is_wide else ():
        program = job.whole.program.resolved(words)
        if not ((stretches := _narrow_stretches(program)) or (program.has_counted_loops and tensor_cores)):
            continue
        wide = _WideStages(program, job)
        narrow = [each for each in stretches if wide.is_narrow(each.start, each.stop)]
        inside = {position for stretch in narrow for position in stretch}
        outside = (op for position, op in enumerate(program.ops) if position not in inside)
        divides_outside = any(op.division_words > SHORT_DIVISION_WORDS for op in outside)
        if (narrow or program.has_counted_loops) and not divides_outside:
            ends = (end for stretch in narrow for end in (stretch.start, stretch.stop))
            cuts = sorted({program.given, len(program.ops), *ends})
            further = wide.cuts_for_compile_time if program.open_ended else wide.cuts_for_local_memory
            return wide.cut_at(
                cuts + [cut for pair in pairwise(cuts) if tensor_cores for cut in further(*pair)]
            )
    return []


def _many_wide_products(job: Job) -> list[Stage]:
    """Cuts a program whose products would take minutes to compile together."""
    if not job.is_wide:
        return []
    program = job.whole.program.resolved(SHORT_DIVISION_WORDS)
    products = count_products(program.ops)
    with_loops = job.hardware.tensor_cores and program.open_ended and products > MOST_LOOP_PRODUCTS
    if not (with_loops or (isinstance(job.engine, Warpgroup) and products > MOST_WARPGROUP_PRODUCTS)):
        return []
    wide, ends = _WideStages(program, job), (program.given, len(program.ops))
    cuts = list(wide.cuts_for_compile_time(*ends))
    return wide.cut_at([*ends, *cuts]) if cuts else []


RULES: list[tuple[Callable[[Job], list[Stage]], str]] = [
    (_around_powers, "so that each modular power has all registers"),
    (_long_code_in_registers, "which compile in parallel"),
    (_short_formula, "so that the live values fit on the chip"),
    (_narrow_and_wide, "so that each width gets its best engine"),
    (_many_wide_products, "which compile much faster than one"),
]


def stages(whole: Runner, hardware: Hardware, size: int, aliased: bool = False) -> list[Stage]:
    """Returns the stages for a batch of about `size`, or none if the program is best run whole."""
    job = Job(whole, hardware, size, aliased)
    for rule, reason in RULES:
        if found := rule(job):
            return [stage._replace(reason=reason) for stage in found]
    return []
