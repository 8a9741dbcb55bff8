"""Chooses the engine of a program that runs as one kernel, and prints that kernel for its arrays."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import accumulate, chain
from typing import Any

from bigfix._ir._program import Program
from bigfix._memory._selection import broadcast
from bigfix._memory._storage import Form, Shape, Storage
from bigfix._memory._views import ViewForm, selection_of
from bigfix._numbers._types import INT64
from bigfix._runtime import _options
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ALIGNMENT, ROWS, TILED, Layout, automatic_layout

from . import _cutoffs
from ._emit import Emitter
from ._engines import Engine
from ._launch import Compiled, Launch
from ._places import Access, Places
from ._unchecked import Plan, Prepared, Unchecked

LEAST_VIEW_WORDS = 1 << 16  # a smaller view is not worth compiling a kernel for


def _access(form: Form, shape: Shape, lanes: int) -> tuple[Access, list[int]]:
    """Returns how a kernel finds element n of `shape` in an array, and the arguments that this needs."""
    is_view, selection = isinstance(form, ViewForm), broadcast(selection_of(form), shape)
    axes, first = selection.merged(), [selection.first] * is_view
    if form.size == math.prod(shape) and not is_view:
        return Access(form.layout), []
    if is_view and len(axes) == 1 and (step := axes[0][1]) and (lanes == 1 or step > 0):
        return Access(form.layout, view=True, step=step if lanes > 1 else 1), [*first, step % 2**32]
    periods = accumulate((length for length, _ in axes), operator.mul, initial=1)
    terms = [(period, length, step % 2**32) for period, (length, step) in zip(periods, axes) if step]  # noqa: B905
    return Access(form.layout, len(terms), is_view), [*first, *chain(*terms)]


def takes_view(form: ViewForm) -> bool:
    """Says whether kernels can read and write this view in place, in less time than a copy would add."""
    steps = [step for _, step in form.selection.merged()]
    if form.size * form.dtype.words < LEAST_VIEW_WORDS or not steps:
        return False
    if form.runtime.hardware.lanes > 1:
        return form.layout is not TILED and steps in ([1], [2])
    return not form.layout.adjacent or abs(steps[0]) <= 2


def _runs(launch: Launch, used: list[int]) -> Plan:
    """Makes the plan of one kernel, which takes the inputs with the indices in `used`."""

    def run(inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
        buffers = []  # plain loops are quickest for so few
        for index in used:
            buffers.append(inputs[index].buffer)
        for output in outputs:
            buffers.append(output.buffer)
        launch(buffers, scalars)

    return run


class InRows(IntEnum):
    """Which of a kernel's arrays keep each number in one piece."""

    FEW = 0
    WIDEST = 1
    ALL = 2  # apart from much narrower arrays

    @classmethod
    def of(cls, inputs: list[tuple[Layout, int]], outputs: list[tuple[Layout, int]]) -> "InRows":
        """Takes the layout of each array, and the words of its numbers."""
        widest = max(words for _, words in inputs + outputs)
        read, written = (
            max((words for layout, words in arrays if layout is not ROWS), default=0)
            for arrays in (inputs, outputs)
        )
        # Scattered writes cost a warp several times as much as scattered reads.
        few = 4 * read <= widest and (16 * written <= widest or written <= INT64.words)
        return cls.ALL if few else cls.WIDEST if max(read, written) < widest else cls.FEW


class Runner:
    """A program that runs as one kernel, with the engines chosen and the kernels printed for it."""

    def __init__(self, program: Program, engine: str | None = None, **tuning: int) -> None:
        """`engine` overrides the options. `tuning` sets fields of the engine, where it has them."""
        self.program, self._engine, self._tuning = program, engine, tuning
        self._choices: dict[tuple[object, ...], tuple[Program, Engine]] = {}
        self._compiled: dict[tuple[object, ...], Compiled] = {}

    @property
    def is_automatic(self) -> bool:
        """Whether the choice of engine is left to the planner."""
        return self._engine is None and not _options.current().forces_engine

    def choice(self, hardware: Hardware, size: int, in_rows: InRows | None = None) -> tuple[Program, Engine]:
        """Returns the program with its way of dividing settled, and its engine under the current options.

        `in_rows` is None while the arrays are not known.
        """
        options, about = _options.current(), _cutoffs.rough_size(size)
        key = hardware, about, in_rows, options.engine, options.tuning
        if key not in self._choices:
            likely = automatic_layout(hardware, self.program.widest) is ROWS
            batch = _cutoffs.Batch(about, likely if in_rows is None else in_rows >= InRows.WIDEST)
            name = self._engine or (options.engine if options.forces_engine else "auto")
            program, engine = _cutoffs.resolve(name, self.program, hardware, batch)
            engine = engine.for_rows() if in_rows is InRows.ALL else engine
            own: dict[str, Any] = {
                name: value for name, value in self._tuning.items() if hasattr(engine, name)
            }
            self._choices[key] = program.renumbered(), replace(engine, **own | dict(options.tuning))
        return self._choices[key]

    def prepared(self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool) -> Prepared:
        """Prints the kernel for these arrays, and works out its launches.

        The outputs have one shape, which is not empty, and all inputs but the tables broadcast to it.
        A view among them has to be one that `takes_view`.
        """
        runtime, shape, size = outputs[0].runtime, outputs[0].shape, outputs[0].size
        whole = ([(x.layout, x.dtype.words) for x in forms if x.size == size] for forms in (inputs, outputs))
        program, engine = self.choice(runtime.hardware, size, InRows.of(*whole))
        used, tables, accesses, geometry = program.indices("input", "table"), program.indices("table"), [], []
        for form, is_table in [
            *((inputs[i], i in tables) for i in used),
            *((form, False) for form in outputs),
        ]:
            access, numbers = (Access(form.layout, 0), []) if is_table else _access(form, shape, engine.lanes)
            accesses.append(access)
            geometry += [form.pitch, *numbers]
        padded = size >= ALIGNMENT and not any(access.view for access in accesses)
        key = runtime, engine, program.division_words, aliased, padded, *accesses
        if key not in self._compiled:
            places = Places(program, engine, runtime.hardware, tuple(accesses), aliased)
            self._compiled[key] = Compiled(runtime, engine, Emitter(places, padded).printed(), program)
        compiled = self._compiled[key]
        run = _runs(Launch(compiled, size, geometry), used)
        return Prepared(compiled.description, [compiled], lambda: Unchecked(run, [compiled.verdict]))
