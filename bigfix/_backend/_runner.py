"""From a program and the forms of its arrays to its launches."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any

from bigfix._ir._program import Program
from bigfix._memory._storage import Form, Shape
from bigfix._runtime import _options
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._layout import ALIGNMENT, ROWS, Layout, automatic_layout

from . import _cutoffs
from ._emit import Emitter
from ._engines import Engine
from ._launch import Compiled, Launch
from ._places import Access, Places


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


class InRows(IntEnum):
    """Which of a kernel's arrays keep each number in one piece."""

    FEW = 0
    WIDEST = 1
    ALL = 2  # but for much narrower ones

    @classmethod
    def of(cls, arrays: list[tuple[Layout, int]]) -> "InRows":
        """From their layouts and words."""
        widest = max(words for _, words in arrays)
        others = max((words for layout, words in arrays if layout is not ROWS), default=0)
        return cls.ALL if 4 * others <= widest else cls.WIDEST if others < widest else cls.FEW


class Runner:
    """A program that runs as one kernel, with the engines chosen and the kernels printed for it."""

    def __init__(self, program: Program, engine: str | None = None, **tuning: Any) -> None:
        """`engine` names one, whatever the options say. Of the fields in `tuning` it takes those it has."""
        self.program, self._engine, self._tuning = program, engine, tuning
        self._choices: dict[tuple[Any, ...], tuple[Program, Engine]] = {}
        self._compiled: dict[tuple[Any, ...], Compiled] = {}

    def choice(self, hardware: Hardware, size: int, in_rows: InRows | None = None) -> tuple[Program, Engine]:
        """The engine under the current options, and the program as that runs it.

        `in_rows` is None before its arrays are known.
        """
        options, about = _options.current(), _cutoffs.rough_size(size)
        key = hardware, about, in_rows, options.engine, options.tuning
        if key not in self._choices:
            likely = automatic_layout(hardware, self.program.widest) is ROWS
            batch = _cutoffs.Batch(about, likely if in_rows is None else in_rows >= InRows.WIDEST)
            program, engine = _cutoffs.resolve(self._engine or options.engine, self.program, hardware, batch)
            engine = engine.for_rows() if in_rows is InRows.ALL else engine
            own = {name: value for name, value in self._tuning.items() if hasattr(engine, name)}
            self._choices[key] = program.renumbered(), replace(engine, **own | dict(options.tuning))
        return self._choices[key]

    def launch(
        self, inputs: Sequence[Form], outputs: Sequence[Form], aliased: bool
    ) -> tuple[Launch, list[int]]:
        """The launch, whose kernels may still have to be built, and the indices of the inputs that it takes.

        The outputs have one shape, which is not empty, and all inputs but the tables broadcast to it.
        """
        runtime, shape, size = outputs[0].runtime, outputs[0].shape, outputs[0].size
        whole = [(form.layout, form.dtype.words) for form in (*inputs, *outputs) if form.size == size]
        program, engine = self.choice(runtime.hardware, size, InRows.of(whole))
        used, tables, accesses, geometry = program.indices("input", "table"), program.indices("table"), [], []
        for form, is_table in [
            *((inputs[i], i in tables) for i in used),
            *((form, False) for form in outputs),
        ]:
            terms = [] if is_table else None if form.size == size else _broadcast_terms(form.shape, shape)
            accesses.append(Access(form.layout, None if terms is None else len(terms)))
            geometry += [form.pitch, *(number for term in terms or () for number in term)]
        padded = size >= ALIGNMENT
        key = runtime, engine, program.division_words, aliased, padded, *accesses
        if key not in self._compiled:
            places = Places(program, engine, runtime.hardware, tuple(accesses), aliased)
            self._compiled[key] = Compiled(runtime, engine, Emitter(places, padded).printed(), program)
        return Launch(self._compiled[key], size, geometry), used
