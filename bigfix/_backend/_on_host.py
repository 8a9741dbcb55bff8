"""Runs a program on the host: to answer a call, to check a kernel, or to stand in for one that is wrong."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from bigfix._ir._host_time import element_seconds
from bigfix._ir._interpreter import Interpreter, OutOfTime, interpreter
from bigfix._ir._on_host import Direct
from bigfix._ir._program import Program
from bigfix._memory import _move
from bigfix._memory._on_host import values_of
from bigfix._memory._selection import Indices, broadcast, whole
from bigfix._memory._side import elements_of
from bigfix._memory._storage import Shape, Storage, form_of, holding
from bigfix._numbers._marks import Element
from bigfix._numbers._types import Kind

PAGE_WORDS = 4096  # so much of a table is read at once

# The hash of an element's operands, and a function that computes its outputs unless a deadline comes first.
# It asks for that deadline once the interpreter has been made, which takes milliseconds.
Task = tuple[int, Callable[[Callable[[], float]], list[Element] | None]]


class _Paged:
    """A table on a device, of which only the pages that are looked at are read."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._each = storage, max(1, PAGE_WORDS // storage.dtype.words)
        self._pages: dict[int, list[Element]] = {}

    def __len__(self) -> int:
        return self._storage.size

    def __getitem__(self, position: int) -> Element:
        first = int(position) // self._each * self._each
        if first not in self._pages:
            self._pages[first] = elements_of(self._storage, range(first, min(len(self), first + self._each)))
        return self._pages[first][position - first]


def _table(storage: Storage) -> Sequence[Element] | _Paged:
    return _Paged(storage) if storage.memory.values is None else values_of(storage)


class OnHost:
    """A program for the interpreter. Each `direct` in it calls one of the `functions`."""

    def __init__(self, program: Program, functions: Sequence[Direct] = ()) -> None:
        self._whole, self._functions = program, functions

    @cached_property
    def program(self) -> Program:
        return self._whole.without_steps().resolved(math.inf)

    @cached_property
    def interpreter(self) -> Interpreter:
        return interpreter(self.program, self._functions)

    @cached_property
    def element_seconds(self) -> float:
        return element_seconds(self.program, self._functions)

    @cached_property
    def is_serial(self) -> bool:
        """Whether a device would leave much of an element's work to one work-item."""
        return any(self._functions[index].serial for index in self.program.indices("direct"))

    def compute(
        self, inputs: Sequence[Storage], scalars: Sequence[int], shape: Shape, deadline: float = math.inf
    ) -> list[list[Element]]:
        """Returns the elements of each output. A loop raises OutOfTime at the deadline."""
        columns = {
            **{index: values_of(inputs[index], shape) for index in self.program.indices("input")},
            **{index: _table(inputs[index]) for index in self.program.indices("table")},
        }
        return self.interpreter(math.prod(shape), columns, scalars, deadline)

    def run(self, inputs: Sequence[Storage], scalars: Sequence[int], outputs: Sequence[Storage]) -> None:
        """Fills outputs on a device. This is the plan that is left when no kernel is right."""
        for output, values in zip(outputs, self.compute(inputs, scalars, outputs[0].shape), strict=True):
            _move.copy_into(output, holding(form_of(output.device, output.shape, output.dtype), values))

    def tasks(
        self, inputs: Sequence[Storage], scalars: Sequence[int], shape: Shape
    ) -> Callable[[Indices], Iterator[Task]]:
        """Returns a function that gives a task for each flat index into results of this shape."""
        tables = {index: _Paged(inputs[index]) for index in self.program.indices("table")}
        arrays = {index: inputs[index] for index in self.program.indices("input")}
        # Bools have too few values to make enough cases, so there each place is one.
        by_place = all(array.dtype.kind is Kind.BOOL for array in arrays.values())

        def task(index: int, *operands: Element) -> Task:
            def compute(deadline: Callable[[], float]) -> list[Element] | None:
                run = self.interpreter
                columns = {key: [operand] for key, operand in zip(arrays, operands, strict=True)}
                try:
                    return [result for (result,) in run(1, columns | tables, scalars, deadline())]
                except OutOfTime:
                    return None

            return hash((*operands, *scalars, index * by_place)), compute

        def of(indices: Indices) -> Iterator[Task]:
            places = (broadcast(whole(array.shape), shape).at(indices) for array in arrays.values())
            return map(task, indices.tolist(), *map(elements_of, arrays.values(), places))

        return of
