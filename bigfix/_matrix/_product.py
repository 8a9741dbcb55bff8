"""The product of two stacks of integer matrices, real or complex, over a power of two and rounded once."""

import copy
import itertools
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bigfix._ir._on_host import length, nearest
from bigfix._memory._side import elements_of
from bigfix._memory._storage import Form, Storage, form_of, leading
from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import Mark
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import kernels

from . import _tiling
from ._launching import cut, described, in_form, strided, strided_form
from ._method import Piece, Sizes
from ._moduli import Rounding

# The residues take at most the larger of these: bytes, and a multiple of the factors and the result together.
LEAST_BUDGET, BUDGET_MULTIPLE = 256 << 20, 2
LEAST_SECONDS = 3e-4  # a product that takes less in another way is not worth the tables
MARKS_EACH = 16
# The host compares sums of at most so many terms, and words. A product with longer ones has a smaller one
# stand in for it, with at most so many rows and columns.
CHECKED_DEPTH, CHECKED_WORDS, STAND_IN_LINES = 640, 1 << 14, 256


class Factor(NamedTuple):
    """Stored as [matrix, line, depth], or as [matrix, depth, line] if its lines are `inner`.

    The lines of the left factor are its rows, and those of the right one its columns.
    """

    parts: tuple[Storage, ...]
    inner: bool
    bits: int  # that hold each entry, with its sign
    conjugate: bool = False

    @property
    def words(self) -> int:
        return integer_format(self.bits).words

    def steps(self, lines: int, depth: int) -> tuple[int, int, int]:
        return (lines * depth, 1, lines) if self.inner else (lines * depth, depth, 1)

    def lines_at(self, lines: int, depth: int, places: list[tuple[int, int]]) -> dict[Any, Any]:
        """From each of these (matrix, line), and a part, to that line's raw integers and highest mark."""
        steps, distinct, found = self.steps(lines, depth), list(set(places)), {}
        indices = np.dot(distinct, steps[:2])[:, None] + steps[2] * np.arange(depth)
        for part, storage in enumerate(self.parts):
            raws, marks = zip(*elements_of(storage, indices), strict=True)
            for place, at in zip(distinct, range(0, len(raws), depth), strict=True):
                found[*place, part] = raws[at : at + depth], max(marks[at : at + depth])
        return found


def terms(a: Factor, b: Factor) -> list[list[tuple[int, int, int]]]:
    """For each part of the result, the parts of `a` and `b` whose products it sums, each with a sign."""
    result: list[list[tuple[int, int, int]]] = [[] for _ in range(max(len(a.parts), len(b.parts)))]
    for i, j in itertools.product(range(len(a.parts)), range(len(b.parts))):
        result[i ^ j].append((i, j, (-1) ** (i * j + i * a.conjugate + j * b.conjugate)))
    return result


def sum_bits(a: Factor, b: Factor, depth: int) -> int:
    """No sum is over 2 to this power in size."""
    return a.bits + b.bits - 2 + (depth * min(len(a.parts), len(b.parts)) - 1).bit_length()


def _compare(result: tuple[Storage, ...], product: "Product", /, marked: bool = True) -> Iterator[Comparison]:
    a, b, sizes = product._a, product._b, product._sizes
    if sizes.depth > (depth := max(16, min(CHECKED_DEPTH, CHECKED_WORDS // max(a.words, b.words)))):
        lines = (min(count, STAND_IN_LINES) for count in sizes[1:3])
        product._stand_in(Sizes(1, next(lines), next(lines), depth)).run(marked)
        return
    for run in sample(result[0].size):
        entries = np.transpose(np.unravel_index(run, sizes[:3])).tolist()
        rows = a.lines_at(sizes.rows, sizes.depth, [(matrix, row) for matrix, row, _ in entries])
        columns = b.lines_at(sizes.columns, sizes.depth, [(matrix, column) for matrix, _, column in entries])
        for part, products in zip(result, terms(a, b), strict=True):
            for (matrix, row, column), got in zip(entries, elements_of(part, run), strict=True):
                pairs = [(rows[matrix, row, i], columns[matrix, column, j], sign) for i, j, sign in products]
                total = sum(sign * sum(map(operator.mul, x, y)) for (x, _), (y, _), sign in pairs)
                raw, mark = nearest(total, product._shift), max(max(x[1], y[1]) for x, y, _ in pairs)
                overflow = Mark.OVERFLOW * (length(raw) > 32 * part.dtype.words)
                expected = (0, mark or overflow) if mark or overflow else (raw, 0)
                yield Comparison([hash(total)], got == expected or bool(mark and not marked))


class Product:
    """The result is in `form`, as [matrix, row, column]. `cost` is infinite if residues cannot do the job."""

    def __init__(self, a: Factor, b: Factor, sizes: Sizes, shift: int, form: Form) -> None:
        self._a, self._b, self._sizes, self._shift, self._form = a, b, sizes, shift, form
        runtime, bits, parts = form.runtime, sum_bits(a, b, sizes.depth), (len(a.parts), len(b.parts))
        self._rounding = Rounding.of(bits, shift, form.dtype.words)
        result_bytes = max(parts) * form.nbytes
        budget = BUDGET_MULTIPLE * (sum(part.form.nbytes for part in a.parts + b.parts) + result_bytes)
        free = runtime.hardware.memory - runtime.bytes_in_use - result_bytes
        # A power of two, so that small changes of the free memory do not change the plan.
        budget = min(max(budget, LEAST_BUDGET), 3 << max(free // 4, 1).bit_length() - 1)
        words = a.words, b.words
        self._tiling = _tiling.cheapest(
            runtime, _tiling.Work(sizes, words, parts, bits, self._rounding), budget
        )
        self.cost = self._tiling.cost if self._tiling else float("inf")

    def _stand_in(self, sizes: Sizes) -> "Product":
        """A product of the first elements of the factors, by the same kernels."""
        small = copy.copy(self)
        small._a, small._b = (
            x._replace(parts=tuple(leading(part, (lines * sizes.depth,)) for part in x.parts))
            for x, lines in ((self._a, sizes.rows), (self._b, sizes.columns))
        )
        small._sizes, small._form = sizes, form_of(self._form.device, sizes[:3], self._form.dtype)
        return small

    @checked(_compare)
    def run(self, marked: bool = True) -> tuple[Storage, ...]:
        """The parts of the result. Unless `marked`, the marks of the factors are not looked at.

        It raises WrongResults if its kernels cannot be trusted.
        """
        a, b = (x._replace(parts=tuple(map(strided, x.parts))) for x in (self._a, self._b))
        result = [Storage(strided_form(self._form)) for _ in terms(a, b)]
        self._by_tiles(a, b, result)
        if marked:
            _pass_marks(self._form.runtime, a, b, self._sizes, result)
        return tuple(in_form(part, self._form) for part in result)

    def _by_tiles(self, a: Factor, b: Factor, result: list[Storage]) -> None:
        assert self._tiling
        (method, largest, _), sizes = self._tiling, self._sizes
        a_residues, b_residues, sums = (
            [method.runtime.allocate(size, "the residues of a matrix product") for _ in parts]
            for size, parts in zip(
                _tiling.buffer_bytes(method, largest), (a.parts, b.parts, result), strict=True
            )
        )
        stacks, rows, columns, depths = map(cut, sizes, largest)

        def piece(storage: Storage, words: int, steps: tuple[int, int, int], *ranges: range) -> Piece:
            first = sum(each.start * step for each, step in zip(ranges, steps, strict=True))
            return Piece(storage, words, first, steps, len(ranges[1]), len(ranges[2]))

        converted: Any = None
        a_steps, b_steps = a.steps(sizes.rows, sizes.depth), b.steps(sizes.columns, sizes.depth)
        for stack, column, row, depth in itertools.product(stacks, columns, rows, depths):
            tile = method.padded(Sizes(len(stack), len(row), len(column), len(depth)))
            if converted != (converted := (stack, column, depth)):
                for part, residues in zip(b.parts, b_residues, strict=True):
                    method.convert(piece(part, b.words, b_steps, stack, column, depth), False, tile, residues)
            for part, residues in zip(a.parts, a_residues, strict=True):
                method.convert(piece(part, a.words, a_steps, stack, row, depth), True, tile, residues)
            for part, buffer, products in zip(result, sums, terms(a, b), strict=True):
                for done, (i, j, sign) in enumerate(products):
                    method.multiply(
                        a_residues[i], b_residues[j], tile, buffer, bool(done or depth.start), sign
                    )
                if depth.stop == sizes.depth:
                    steps = sizes.rows * sizes.columns, sizes.columns, 1
                    method.rebuild(
                        buffer, tile, self._rounding, piece(part, part.dtype.words, steps, stack, row, column)
                    )


def _pass_marks(runtime: Runtime, a: Factor, b: Factor, sizes: Sizes, result: list[Storage]) -> None:
    kernel = kernels(runtime, "matrix/marks.cl", RUN=MARKS_EACH)

    def worst(factor: Factor, parts: list[int], lines: int) -> Any:
        """The highest mark in each line of these parts."""
        buffer = runtime.allocate(4 * sizes.stack * lines, "the marks of a matrix product")
        kernel["clear"](sizes.stack * lines, buffer)
        shape = (sizes.depth, lines) if factor.inner else (lines, sizes.depth)
        for part in (factor.parts[index] for index in parts):
            kernel["gather"](
                -(-part.size // MARKS_EACH), *described(part), part.size, *shape, factor.inner, buffer
            )
        return buffer

    for part, products in zip(result, terms(a, b), strict=True):
        rows = worst(a, [i for i, _, _ in products], sizes.rows)
        columns = worst(b, [j for _, j, _ in products], sizes.columns)
        items = -(-part.size // MARKS_EACH)
        kernel["spread"](items, *described(part), part.size, sizes.rows, sizes.columns, rows, columns)
