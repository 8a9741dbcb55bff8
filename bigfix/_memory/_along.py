"""Sums, extremes and sorts along an axis on the host, which answer small calls and check the kernels.

Those kernels see an array as [outer, length, inner], and work along the middle axis. A line is the `length`
elements at one outer and inner index.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate, chain
from typing import Concatenate, ParamSpec

import numpy as np

from bigfix._ir._host_time import WORD_SECONDS
from bigfix._numbers._marks import Element, fitted, mark_of
from bigfix._numbers._types import Dtype
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._offload import Work, offloaded

from ._on_host import values_of, work_of
from ._packing import has_marks
from ._side import GAP_BYTES, elements_of
from ._storage import Shape, Storage, form_of, holding, leading

LONGEST_LINE = 5 << 12  # elements that the host follows: enough to need a second pass of a sum on any device
LINE_BYTES = 2 << 20  # the most that is read back for one line, gaps between its elements included
PROXY_LINES = 256  # about how many shorter lines are checked in place of those that are too long
LINE_SECONDS = 6e-7  # that the host takes for a line, beside its elements

P = ParamSpec("P")
Line = list[Element]
Along = Callable[Concatenate[Storage, range, P], Storage]


@lru_cache(maxsize=1024)
def geometry(shape: Shape, axes: range) -> tuple[Shape, int, int]:
    """Returns the shape with these adjacent axes reduced to length 1, and then `length` and `inner`."""
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(shape))
    return kept, math.prod(shape[axes.start : axes.stop]), math.prod(shape[axes.stop :])


def lines_of(values: Line, count: int, length: int, inner: int) -> list[Line]:
    """Returns the first `count` lines of an array's elements, in the order of [outer, inner]."""
    starts = (line // inner * length * inner + line % inner for line in range(count))
    return [values[start : start + length * inner : inner] for start in starts]


def _longest(words: int, inner: int) -> int:
    """Returns the length of the longest line that is cheap enough to read back."""
    return max(8, min(LONGEST_LINE, LINE_BYTES // min(4 * words * inner, 4 * words + GAP_BYTES)))


def _on_host(of_line: Callable[Concatenate[Line, P], Line], reduces: bool, dtype: Dtype | None) -> Along[P]:
    def compute(storage: Storage, axes: range, /, *args: P.args, **kwargs: P.kwargs) -> Storage:
        form = storage.form
        kept, length, inner = geometry(form.shape, axes)
        lines = [
            of_line(x, *args, **kwargs) for x in lines_of(values_of(storage), math.prod(kept), length, inner)
        ]
        if inner > 1 and not reduces:
            lines = [
                list(chain(*zip(*lines[k : k + inner], strict=True))) for k in range(0, len(lines), inner)
            ]
        own = args[0] if args and isinstance(args[0], Dtype) else dtype or form.dtype
        return holding(form_of(form.device, kept if reduces else form.shape, own), list(chain(*lines)))

    return compute


def along_lines(
    of_line: Callable[Concatenate[Line, P], Line], seconds: float, reduces: bool, dtype: Dtype | None = None
) -> Callable[[Along[P]], Along[P]]:
    """Decorates kernels along an axis with the function `of_line`, which takes the host `seconds` an element.

    A result has the type that the call names after the axes, or else `dtype`, or else that of the operand.
    Its lines have one element if it `reduces`.
    """

    def cost(storage: Storage, axes: range, /, *args: P.args, **kwargs: P.kwargs) -> Work:
        form = storage.form
        lines = math.prod(geometry(form.shape, axes)[0])
        return work_of(
            form, form.size * (seconds + WORD_SECONDS * form.dtype.words) + lines * LINE_SECONDS, storage
        )

    twin = _on_host(of_line, reduces, dtype)
    return lambda kernels: offloaded(twin, cost)(_checked_against(of_line)(kernels))


def _checked_against(on_host: Callable[Concatenate[Line, P], Line]) -> Callable[[Along[P]], Along[P]]:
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


def sums(line: Line, dtype: Dtype) -> Line:
    return [fitted(sum(line), 32 * dtype.words)]


def cumulative_sums(line: Line, dtype: Dtype) -> Line:
    return [fitted(total, 32 * dtype.words) for total in accumulate(line)]


def extreme(line: Line, greatest: bool) -> Line:
    """Returns the least or the greatest element. The highest mark beats every number."""
    return [sum(line) if has_marks(line) else max(line) if greatest else min(line)]


def extreme_positions(line: Line, greatest: bool) -> Line:
    (winner,) = extreme(line, greatest)
    return [winner if mark_of(winner) else line.index(winner)]


def sort(line: Line) -> Line:
    return [line[position] for position in argsort(line)]


def argsort(line: Line) -> Line:
    """Returns the order of a stable sort, in which marked elements come last."""
    keys = [(1, 0) if mark_of(x) else (0, x) for x in line] if has_marks(line) else line
    return sorted(range(len(line)), key=keys.__getitem__)
