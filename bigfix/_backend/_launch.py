"""Launches a printed kernel over a batch, in launches short enough to interrupt."""

import math
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bigfix._ir._program import Program, count_products
from bigfix._numbers._sizes import round_up
from bigfix._runtime._build import Uncompiled
from bigfix._runtime._device import SLICE_SECONDS, Call, Runtime
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ALIGNMENT
from bigfix._runtime._verdict import Verdict

from ._emit import FUEL_UNIT, OUT_OF_FUEL, Printed
from ._engines import Engine, Unfit
from ._places import MOST_SCALAR_PARAMETERS
from ._transform import tables

MAX_SCRATCH_BYTES = 1 << 30  # or twice that, for the tables of powers
MAX_FUEL = 1 << 30
SLOW_COMPILE_SECONDS = 4
POWER_GROUPS = 2  # so many work-groups keep a GPU's compute unit busy with modular powers


def most_scratch_bytes(hardware: Hardware, powers: bool) -> int:
    return min(MAX_SCRATCH_BYTES << powers, hardware.memory // 16)


def pieces(size: int, most: int, multiple: int) -> list[tuple[int, int]]:
    """Cuts range(size) into about equal parts, of at most `most` elements but at least `multiple`."""
    count = -(-size // max(multiple, most // multiple * multiple))
    step = round_up(-(-size // count), multiple)
    return [(first, min(first + step, size)) for first in range(0, size, step)]


class Compiled:
    """A program printed for one device, engine and arrangement of its arrays. `build` adds its kernels."""

    verdict: Verdict  # of the check on all its kernels

    def __init__(self, runtime: Runtime, engine: Engine, printed: Printed, program: Program) -> None:
        hardware = runtime.hardware
        if printed.argument_bytes > hardware.argument_bytes:
            raise ValueError(f"a fused function has more arrays than a kernel on {hardware.name} can take")
        if printed.local_bytes > engine.local_memory(hardware):
            raise Unfit(f"{printed.local_bytes:,} bytes do not fit the local memory of {hardware.name}")
        self.runtime, self.engine, self.printed, self.program = runtime, engine, printed, program
        self.kernels: dict[str, Any] = {}
        self.scratch_bytes = 4 * printed.scratch_words * engine.lanes  # for one worker
        self.one_each = printed.pauses or not engine.strides  # whether each worker takes only one element
        self.most_workers = self._most_workers()
        self.compile_seconds = sum(map(engine.compile_seconds, program.ops))
        self.scalar_indices = program.indices("scalar")
        self._listed: tuple[bytes, Any] = b"", None

    @property
    def subject(self) -> str:
        """The kernel's name in a warning: its costliest operations, its width and its engine."""
        names = dict.fromkeys(op.name for op in sorted(self.program.ops, key=lambda op: -op.cost))
        work = ", ".join([name for name in names if name not in ("input", "output")][:3]) or "copy"
        return f"{work} at {self.program.widest:,} bits, by the {self.engine.name} engine"

    @property
    def description(self) -> str:
        """The kernel's line in `bigfix.explain`."""
        printed, products = self.printed, count_products(self.program.ops)
        details = [
            *[f"{products} product{'s' * (products > 1)}"] * bool(products),
            *[f"{printed.local_bytes:,} bytes of local memory"] * bool(printed.local_bytes),
            *["long products are spread over the device"] * bool(printed.spread),
            *["pauses between launches"] * (printed.pauses and not printed.spread),
        ]
        return "; ".join([self.subject, *details])

    def _most_workers(self) -> int:
        hardware = self.runtime.hardware
        if self.one_each:  # many workers even out the work
            most = hardware.units * (16_384 if hardware.gpu else 1024)
        elif not hardware.gpu:
            most = hardware.units * 8
        elif self.engine.serial:
            most = hardware.units * 2048 if self.scratch_bytes else 2**31
        else:
            most = hardware.units * 64 if self.scratch_bytes else 2**31 // self.engine.group
        memory = most_scratch_bytes(hardware, self.program.has_power)
        return self.engine.workers or max(1, min(most, memory // max(1, self.scratch_bytes)))

    def groups(self, elements: int) -> int:
        engine = self.engine
        workers = elements if self.one_each and not engine.serial else self.most_workers
        return -(-min(workers, -(-elements // engine.lanes)) // engine.group_workers)

    @cached_property
    def tables(self) -> list[Any]:
        """The device buffers with the roots of unity of its NTTs."""
        return [self.runtime.upload(tables(shape), "a table of roots") for shape in self.printed.shapes]

    def scalar_arguments(self, scalars: Sequence[int]) -> list[Any]:
        """Returns the arguments for the scalars. Many go into a buffer, which is kept until they change."""
        used = [scalars[index].to_bytes(16, "little", signed=True) for index in self.scalar_indices]
        if len(used) <= MOST_SCALAR_PARAMETERS:
            return used
        data, listed = b"".join(used), self._listed
        if data != listed[0]:
            listed = self._listed = data, self.runtime.upload(np.frombuffer(data, np.uint8), "the scalars")
        return [listed[1]]


def build(*programs: Compiled) -> None:
    """Compiles in parallel the programs that have no kernels yet. All are for one device."""
    if missing := [program for program in programs if not program.kernels]:
        missing.sort(key=lambda program: -program.compile_seconds)
        slow = missing[0].compile_seconds > SLOW_COMPILE_SECONDS
        runtime = missing[0].runtime
        try:
            built = runtime.build(*(program.printed.source for program in missing), slow=slow)
        except Uncompiled as uncompiled:
            uncompiled.seconds += missing[0].compile_seconds
            raise
        for program, kernels in zip(missing, built, strict=True):
            program.verdict, program.kernels = runtime.verdict(kernels, "run", program.subject), kernels


class Launch:
    """The launches of a compiled program for arrays of one geometry, with `size` elements in the result."""

    def __init__(self, compiled: Compiled, size: int, geometry: list[int]) -> None:
        engine, cost = compiled.engine, compiled.program.total(compiled.engine.cost)
        self.compiled, self._runtime, self._group = compiled, compiled.runtime, engine.group
        hardware = compiled.runtime.hardware
        most = int(SLICE_SECONDS * hardware.rate / cost)
        if engine.serial and hardware.cpu:  # fewer would take as long, and leave cores idle
            most = round_up(most + 1, engine.lanes * hardware.units)
        multiple = engine.lanes * engine.group_workers
        if engine.serial and hardware.gpu and compiled.program.has_power:  # likewise
            multiple *= POWER_GROUPS * hardware.units
        if compiled.one_each:
            most = min(most, compiled.most_workers * engine.lanes)
            multiple = engine.lanes * engine.group_workers if multiple > most else multiple
        ranges = pieces(size, most, multiple)
        # For each range: its work-items, the arguments that follow the scalars, and its cost.
        self._pieces = [
            (compiled.groups(last - first) * engine.group, [*geometry, first, last], cost * (last - first))
            for first, last in ranges
        ]
        slots = compiled.groups(ranges[0][1]) * engine.group_workers
        self._scratch_bytes = compiled.scratch_bytes * round_up(
            slots, ALIGNMENT if engine.scratch_layout == "tiled" else 1
        )

    def __call__(self, buffers: list[Any], scalars: Sequence[int]) -> None:
        """`buffers` are those of the program's inputs, and then those of its outputs."""
        compiled, runtime = self.compiled, self._runtime
        if compiled.scalar_indices:
            buffers = buffers + compiled.scalar_arguments(scalars)
        scratch = [runtime.allocate(self._scratch_bytes, "working memory")] if self._scratch_bytes else []
        rest = compiled.tables + scratch
        for items, fixed, cost in self._pieces:
            if compiled.printed.pauses:
                self._run_to_the_end(items, buffers + fixed + rest, elements=fixed[-1] - fixed[-2])
            else:
                runtime.launch(compiled.kernels["run"], items, self._group, buffers + fixed + rest, cost)

    def _run_to_the_end(self, items: int, arguments: list[Any], elements: int) -> None:
        """Relaunches a kernel with one element for each worker, until no element has paused.

        Elements only ever drop out, so a launch that used up its fuel is a safe guide to the next one's.
        A launch does nothing to an element that has ended. So while teams only wait for products, the host
        queues several rounds before it looks, but few beside those that are done, since the last may be idle.
        """
        compiled, runtime, hardware = self.compiled, self._runtime, self._runtime.hardware
        busy = max(
            elements * compiled.engine.team, hardware.units * (256 if hardware.gpu else hardware.lanes)
        )
        fuel = min(SLICE_SECONDS * hardware.rate / busy / FUEL_UNIT, MAX_FUEL)

        spread = list(self._spread(elements, scratch=arguments[-1]))

        def run(resuming: bool, flag: Any, rounds: int = 1) -> None:
            given = [*arguments, math.ceil(fuel), resuming, flag]
            call = compiled.kernels["run"], items, self._group, given, 0
            runtime.launch_rounds([*spread, call] if resuming else [call], rounds)

        unread = runtime.allocate(4, "a flag")
        if compiled.printed.waits is not None:
            run(False, unread)
            run(True, unread, compiled.printed.waits)
            return
        flag, unfinished, rounds, done = runtime.allocate(4, "a flag"), np.zeros(1, np.uint32), 1, 0
        while True:
            runtime.write(flag, np.zeros(1, np.uint32))  # which waits for the work queued before
            started = time.perf_counter()
            run(True, unread, rounds - 1)
            run(bool(unfinished[0]), flag)
            runtime.read(unfinished, flag)
            if not unfinished[0]:
                return
            spare = SLICE_SECONDS / (time.perf_counter() - started)
            if unfinished[0] & OUT_OF_FUEL:
                fuel, rounds = min(fuel * min(4, spare * rounds), MAX_FUEL), 1
            else:
                done += rounds
                rounds = max(1, min(int(rounds * min(4, spare)), 32 + done // 8))

    def _spread(self, teams: int, scratch: Any) -> Iterator[Call]:
        """Yields the launches that compute the products which the paused teams wait for."""
        compiled, runtime = self.compiled, self._runtime
        for step in compiled.printed.spread:
            kernel, cost = compiled.kernels[step.name], teams * step.cost / step.parts
            for first, last in pieces(step.parts, int(SLICE_SECONDS * runtime.hardware.rate / cost), 1):
                count = last - first
                arguments = [teams, first, count, *compiled.tables, scratch]
                yield kernel, teams * count * step.items, step.group, arguments, cost * count
