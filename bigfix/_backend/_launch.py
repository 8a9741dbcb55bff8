"""Runs a program over a batch, in launches short enough to interrupt."""

import math
import time
from typing import Any

import numpy as np

from bigfix._ir._program import Program, products
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers._format import round_up
from bigfix._runtime import _options
from bigfix._runtime._device import SLICE_SECONDS, Hardware, Runtime
from bigfix._runtime._layout import ALIGNMENT

from . import _cutoffs
from ._emit import FUEL_UNIT, OUT_OF_FUEL, WAITING, Emitter, Kernel
from ._engines import Engine, Unfit
from ._statements import Access, Statements

MAX_SCRATCH_BYTES = 1 << 30
MAX_FUEL = 1 << 30


def _broadcast_terms(own: Shape, shape: Shape) -> list[tuple[int, int, int]]:
    """Element n of `shape` is at the sum of n // period % length * stride in an array of shape `own`."""
    terms: list[tuple[int, int, int]] = []
    period = stride = 1
    for length, full in zip(reversed(own), reversed(shape), strict=False):
        if length > 1 and terms and terms[-1][0] * terms[-1][1] == period:
            terms[-1] = terms[-1][0], terms[-1][1] * length, terms[-1][2]
        elif length > 1:
            terms.append((period, length, stride))
        period, stride = period * full, stride * length
    return terms


def _pieces(size: int, most: int, multiple: int) -> list[tuple[int, int]]:
    """Ranges of about equal length, each of at most `most` elements unless that is less than `multiple`."""
    count = -(-size // max(multiple, most // multiple * multiple))
    step = round_up(-(-size // count), multiple)
    return [(first, min(first + step, size)) for first in range(0, size, step)]


class Compiled:
    """A program built for one device, engine and arrangement of its arrays."""

    def __init__(self, device: Runtime, engine: Engine, kernel: Kernel, program: Program) -> None:
        hardware = device.hardware
        if sum(4 if kind else 8 for kind in kernel.argument_types) > hardware.argument_bytes:
            raise ValueError(f"a fused function has more arrays than a kernel on {hardware.name} can take")
        if kernel.local_bytes > hardware.local_memory:
            raise Unfit(f"{kernel.local_bytes:,} bytes do not fit the local memory of {hardware.name}")
        self.device, self.engine, self.cost, self.pauses = device, engine, program.cost, kernel.pauses
        self.kernel = device.kernel(kernel.source, "run", kernel.argument_types)
        self.tasks = kernel.tasks
        if self.tasks:
            self.share = device.kernel(kernel.source, "share", (np.uint32, np.uint32, np.uint32, None))
            self.shared_cost = 2 * max(map(products, program.ops))  # the repair skips no columns
        self.scratch_bytes = 4 * kernel.scratch_words * engine.lanes  # for one worker
        self.most_workers = self._most_workers(hardware)

    def _most_workers(self, hardware: Hardware) -> int:
        if self.pauses or not self.engine.serial:  # each has one element; many even out the work
            most = hardware.units * (16_384 if hardware.gpu else 1024)
        elif hardware.gpu:
            most = hardware.units * 2048 if self.scratch_bytes else 2**31
        else:
            most = hardware.units * 8
        room = min(MAX_SCRATCH_BYTES, hardware.memory // 16)
        return self.engine.workers or max(1, min(most, room // max(1, self.scratch_bytes)))

    def _groups(self, elements: int) -> int:
        engine = self.engine
        workers = min(self.most_workers, -(-elements // engine.lanes)) if engine.serial else elements
        return -(-workers // engine.group_workers)

    def _launch(self, first: int, last: int, arguments: list[Any], cost: int) -> None:
        items = self._groups(last - first) * self.engine.group
        self.device.launch(self.kernel, items, self.engine.group, [first, last, *arguments], cost)

    def run(self, size: int, arguments: list[Any]) -> None:
        device, engine = self.device, self.engine
        most = int(SLICE_SECONDS * device.hardware.rate / self.cost)
        if self.pauses or not engine.serial:
            most = min(most, self.most_workers * engine.lanes)
        pieces = _pieces(size, most, engine.lanes * engine.group_workers)
        scratch = None
        if self.scratch_bytes:
            slots = self._groups(pieces[0][1]) * engine.group_workers
            slots = round_up(slots, ALIGNMENT if engine.scratch_layout == "tiled" else 1)
            scratch = device.allocate(slots * self.scratch_bytes, "working memory")
        for first, last in pieces:
            if self.pauses:
                self._run_to_the_end(first, last, scratch, arguments)
            else:
                self._launch(first, last, [0, False, scratch, None, *arguments], self.cost * (last - first))

    def _run_to_the_end(self, first: int, last: int, scratch: Any, arguments: list[Any]) -> None:
        """Launches one element a worker again and again, until none has paused.

        Elements only ever drop out, so a launch that used up its fuel is a safe guide to the next one's.
        """
        device, hardware = self.device, self.device.hardware
        busy = max(
            (last - first) * self.engine.team, hardware.units * (256 if hardware.gpu else hardware.lanes)
        )
        fuel = SLICE_SECONDS * hardware.rate / busy / FUEL_UNIT
        flag, unfinished = device.allocate(4, "a flag"), np.zeros(1, np.uint32)
        while True:
            device.write(flag, np.zeros(1, np.uint32))  # which waits for the work queued before
            resuming, started = bool(unfinished[0]), time.perf_counter()
            if unfinished[0] & WAITING:
                self._share(last - first, scratch)
            fuel = min(fuel, MAX_FUEL)
            self._launch(first, last, [math.ceil(fuel), resuming, scratch, flag, *arguments], 0)
            device.read(unfinished, flag)
            if not unfinished[0]:
                return
            if unfinished[0] & OUT_OF_FUEL:
                fuel *= min(4, SLICE_SECONDS / (time.perf_counter() - started))

    def _share(self, teams: int, scratch: Any) -> None:
        """Does the tasks of the products that the teams wait for."""
        hardware, cost = self.device.hardware, teams * self.shared_cost / self.tasks
        group = min(128 if hardware.gpu else 8, hardware.largest_group)
        for first, last in _pieces(self.tasks, int(SLICE_SECONDS * hardware.rate / cost), 1):
            count = last - first
            self.device.launch(self.share, teams * count, group, [teams, first, count, scratch], cost * count)


class Runner:
    """A program with the kernels that have been built for it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._used = [op.parameters[0] for op in program.ops if op.name == "input"]
        self._engines: dict[tuple[Any, ...], Engine] = {}
        self._compiled: dict[tuple[Any, ...], Compiled] = {}

    def _engine(self, device: Runtime, size: int) -> Engine:
        options, about = _options.current(), _cutoffs.rough_size(size)
        key = device, about, options.engine, options.tuning
        if key not in self._engines:
            engine = _cutoffs.select(options.engine, self.program, device.hardware, about)
            self._engines[key] = engine._replace(**dict(options.tuning))
        return self._engines[key]

    def __call__(self, inputs: list[Storage], outputs: list[Storage]) -> None:
        """Fills `outputs`, which have one shape. The inputs broadcast to it."""
        device, shape, size = outputs[0].runtime, outputs[0].shape, outputs[0].size
        engine = self._engine(device, size)
        if not size:
            return
        accesses, arguments = [], []
        for array in [*(inputs[index] for index in self._used), *outputs]:
            terms = None if array.size == size else _broadcast_terms(array.shape, shape)
            accesses.append(Access(array.layout, None if terms is None else len(terms)))
            arguments += [array.buffer, array.pitch, *(number for term in terms or () for number in term)]
        aliased, padded = any(output in inputs for output in outputs), size >= ALIGNMENT
        key = device, engine, aliased, padded, *accesses
        if key not in self._compiled:
            statements = Statements(self.program, engine, device.hardware, tuple(accesses), aliased)
            self._compiled[key] = Compiled(device, engine, Emitter(statements, padded).kernel(), self.program)
        self._compiled[key].run(size, arguments)
