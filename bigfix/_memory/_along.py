"""Host references for sums, extremes and sorts along an axis, against which their kernels are checked.

Those kernels see an array as [outer, length, inner], and work along the middle axis. A line is the `length`
elements at one outer and inner index, each a pair of a raw integer and a status byte.
"""

import math
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Concatenate, ParamSpec

import numpy as np

from bigfix._numbers._marks import Element, Mark
from bigfix._numbers._sizes import signed_length
from bigfix._numbers._types import Dtype
from bigfix._runtime._checks import Comparison, checked, sample

from ._side import GAP_BYTES, elements_of
from ._storage import Shape, Storage, leading

LONGEST_LINE = 5 << 12  # elements that the host follows: enough to need a second pass of a sum on any device
LINE_BYTES = 2 << 20  # the most that is read back for one line, gaps between its elements included
PROXY_LINES = 256  # about how many shorter lines are checked in place of those that are too long

P = ParamSpec("P")
Line = list[Element]
Along = Callable[Concatenate[Storage, range, P], Storage]


def geometry(shape: Shape, axes: range) -> tuple[Shape, int, int]:
    """Returns the shape with these adjacent axes reduced to length 1, and then `length` and `inner`."""
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(shape))
    return kept, math.prod(shape[axes.start : axes.stop]), math.prod(shape[axes.stop :])


def _longest(words: int, inner: int) -> int:
    """Returns the length of the longest line that is cheap enough to read back."""
    return max(8, min(LONGEST_LINE, LINE_BYTES // min(4 * words * inner, 4 * words + GAP_BYTES)))


def checked_against(on_host: Callable[Concatenate[Line, P], Line]) -> Callable[[Along[P]], Along[P]]:
    """Decorates a function along an axis, so that sampled lines of its result are compared with `on_host`.

    If the lines are too long for that, the function runs again on the array's first elements, viewed as
    shorter lines, and that result is checked instead.
    """

    def decorate(function: Along[P]) -> Along[P]:
        def compare(
            result: Storage, storage: Storage, axes: range, /, *args: P.args, **kwargs: P.kwargs
        ) -> Iterator[Comparison]:
            shape, length, inner = geometry(storage.shape, axes)
            lines, words = math.prod(shape), storage.dtype.words
            if length > _longest(words, inner):
                outer, inner = min(lines // inner, -(-PROXY_LINES // inner)), min(inner, PROXY_LINES)
                proxy = leading(storage, (outer, min(length, _longest(words, inner)), inner))
                call(proxy, range(1, 2), *args, **kwargs)
                return
            for line in (line for run in sample(lines * bool(length)) for line in run.tolist()):
                given, got = (
                    elements_of(x, (line // inner * n + np.arange(n)) * inner + line % inner)
                    for x, n in ((storage, length), (result, result.size // lines))
                )
                yield Comparison(map(hash, enumerate(given, line)), got == on_host(given, *args, **kwargs))

        call: Along[P] = checked(compare)(function)
        return call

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
    """Returns the first least or greatest element. The highest mark beats every number."""
    return [max(line, key=lambda element: (element[1], element[0] if greatest else -element[0]))]


def extreme_positions(line: Line, greatest: bool) -> Line:
    (winner,) = extreme(line, greatest)
    return [(0 if winner[1] else line.index(winner), winner[1])]


def sort(line: Line) -> Line:
    return [line[position] for position, _ in argsort(line)]


def argsort(line: Line) -> Line:
    """Returns the order of a stable sort, in which marked elements come last."""
    keys = [(bool(mark), raw) for raw, mark in line]
    return [(position, 0) for position in sorted(range(len(line)), key=keys.__getitem__)]
