"""Computes elements of a program's results on the host, from arrays on a device."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial

import numpy as np

from bigfix._ir._interpreter import Interpreter, Table
from bigfix._ir._program import Program
from bigfix._memory import _move, _transfer
from bigfix._memory._selection import Indices, broadcast, whole
from bigfix._memory._side import elements_of
from bigfix._memory._storage import Shape, Storage, empty
from bigfix._numbers._marks import Element
from bigfix._numbers._types import Kind

PAGE_WORDS = 4096  # so much of a table is read at once
PIECE = 4096  # elements

# The hash of an element's operands, and a function that computes its outputs unless a deadline comes first.
Task = tuple[int, Callable[[float], list[Element] | None]]


def _table(storage: Storage) -> Callable[[int], Element]:
    each = max(1, PAGE_WORDS // storage.dtype.words)

    @cache
    def page(number: int) -> list[Element]:
        return elements_of(storage, range(number * each, min(storage.size, (number + 1) * each)))

    return lambda position: (
        page(position // each)[position % each] if 0 <= position < storage.size else (0, 0)
    )


class OnHost:
    """Runs a program in the interpreter, to check a kernel or to stand in for one."""

    def __init__(self, program: Program) -> None:
        self._whole = program

    @cached_property
    def _program(self) -> Program:
        return self._whole.resolved(math.inf)

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self._program)

    def tasks(
        self, inputs: Sequence[Storage], scalars: Sequence[bytes], shape: Shape
    ) -> Callable[[Indices], Iterator[Task]]:
        """Returns a function that gives a task for each flat index into results of this shape."""
        tables = {index: _table(inputs[index]) for index in self._program.indices("table")}
        arrays = {index: inputs[index] for index in self._program.indices("input")}
        numbers = tuple(int.from_bytes(scalar, "little", signed=True) for scalar in scalars)
        # Bools have too few values to make enough cases, so there each place is one.
        by_place = all(array.dtype.kind is Kind.BOOL for array in arrays.values())

        def of(indices: Indices) -> Iterator[Task]:
            places = (broadcast(whole(array.shape), shape).at(indices) for array in arrays.values())
            columns = map(elements_of, arrays.values(), places)
            for index, *operands in zip(indices.tolist(), *columns, strict=True):
                given = dict(zip(arrays, operands, strict=True))
                yield hash((*operands, numbers, index * by_place)), partial(self._run, given, tables, numbers)

        return of

    def _run(
        self, inputs: dict[int, Element], tables: dict[int, Table], scalars: Sequence[int], deadline: float
    ) -> list[Element] | None:
        """Calls the interpreter, which is thus made only when an element has to be computed."""
        return self._interpreter(inputs, tables, scalars, deadline)

    def run(self, inputs: Sequence[Storage], scalars: Sequence[bytes], outputs: Sequence[Storage]) -> None:
        """Computes all elements. This is the plan that is left when no kernel is right."""
        size, tasks = outputs[0].size, self.tasks(inputs, scalars, outputs[0].shape)
        words = [np.empty((size, output.dtype.words), np.uint32) for output in outputs]
        marks = np.empty((len(outputs), size), np.uint8)
        for first in range(0, size, PIECE):
            for index, (_, compute) in enumerate(tasks(np.arange(first, min(first + PIECE, size))), first):
                for rows, row, (raw, mark) in zip(words, marks, compute(math.inf) or (), strict=True):
                    data = int(raw).to_bytes(rows.strides[0], "little", signed=True)
                    rows[index], row[index] = np.frombuffer(data, "<u4"), mark
        for output, rows, row in zip(outputs, words, marks, strict=True):
            result = empty(output.device, output.shape, output.dtype)
            _transfer.write_words(result, rows)
            _transfer.write_marks(result, row)
            _move.copy_into(output, result)
