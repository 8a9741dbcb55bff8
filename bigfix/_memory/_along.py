"""The checks of the kernels that work along an axis: sums, extremes and sorts."""

import math
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, Concatenate, ParamSpec

import numpy as np

from bigfix._numbers._marks import Element, Mark
from bigfix._numbers._sizes import signed_length
from bigfix._numbers._types import Dtype
from bigfix._runtime._checks import Comparison, checked, sample

from ._side import GAP_BYTES, elements_of
from ._storage import Shape, Storage, leading

LONGEST_LINE = 5 << 12  # elements, which is enough for a second pass of a sum on any device
LINE_BYTES = 2 << 20  # that are read for a line, with what lies between its elements
STAND_IN_LINES = 256

P = ParamSpec("P")
Line = list[Element]
Along = Callable[Concatenate[Storage, range, P], Storage]


def geometry(shape: Shape, axes: range) -> tuple[Shape, int, int]:
    """The shape of the result, in which the axes have length 1; their size; the size of those after them."""
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(shape))
    return kept, math.prod(shape[axes.start : axes.stop]), math.prod(shape[axes.stop :])


def _longest(words: int, inner: int) -> int:
    return max(8, min(LONGEST_LINE, LINE_BYTES // min(4 * words * inner, 4 * words + GAP_BYTES)))


def checked_against(on_host: Callable[Concatenate[Line, P], Line]) -> Callable[[Along[P]], Along[P]]:
    """`on_host` does the work for one line. Where lines are too long for it, the first elements of the array
    stand in for all, in shorter lines.
    """

    def decorate(function: Along[P]) -> Along[P]:
        def compare(
            result: Storage, storage: Storage, axes: range, /, *args: P.args, **kwargs: P.kwargs
        ) -> Iterator[Comparison]:
            shape, length, inner = geometry(storage.shape, axes)
            lines, words = math.prod(shape), storage.dtype.words
            if length > _longest(words, inner):
                outer, inner = min(lines // inner, -(-STAND_IN_LINES // inner)), min(inner, STAND_IN_LINES)
                stand_in = leading(storage, (outer, min(length, _longest(words, inner)), inner))
                call(stand_in, range(1, 2), *args, **kwargs)
                return
            for line in (line for run in sample(lines * bool(length)) for line in run.tolist()):
                given, got = (
                    elements_of(x, (line // inner * n + np.arange(n)) * inner + line % inner)
                    for x, n in ((storage, length), (result, result.size // lines))
                )
                yield Comparison(map(hash, enumerate(given, line)), got == on_host(given, *args, **kwargs))

        call: Any = checked(compare)(function)
        return call  # type: ignore[no-any-return]

    return decorate


def _total(raw: int, mark: int, dtype: Dtype) -> Element:
    mark = mark or Mark.OVERFLOW * (signed_length(raw) > 32 * dtype.words)
    return 0 if mark else raw, mark


def sums(line: Line, dtype: Dtype) -> Line:
    raws, marks = zip(*line, strict=True)
    return [_total(sum(raws), max(marks), dtype)]


def cumulative_sums(line: Line, dtype: Dtype) -> Line:
    raws, marks = zip(*line, strict=True)
    return [_total(*each, dtype) for each in zip(accumulate(raws), accumulate(marks, max), strict=True)]


def extreme(line: Line, greatest: bool) -> Line:
    return [max(line, key=lambda element: (element[1], element[0] if greatest else -element[0]))]


def extreme_positions(line: Line, greatest: bool) -> Line:
    (winner,) = extreme(line, greatest)
    return [(0 if winner[1] else line.index(winner), winner[1])]


def sort(line: Line) -> Line:
    return [line[position] for position, _ in argsort(line)]


def argsort(line: Line) -> Line:
    keys = [(bool(mark), raw) for raw, mark in line]
    return [(position, 0) for position in sorted(range(len(line)), key=keys.__getitem__)]
