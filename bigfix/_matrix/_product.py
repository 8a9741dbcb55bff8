"""Multiplies stacks of real or complex integer matrices, divides by a power of two, and rounds once.

The sums are exact. For each tile of the product, the factors are converted to a residue number system,
multiplied modulo each prime, and converted back by the CRT (see _moduli.py). This file runs that loop over
the tiles, passes the factors' marks on to the result, and compares a sample with the host's arithmetic.
"""

import copy
import itertools
import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bigfix._ir._on_host import nearest
from bigfix._memory._side import elements_of
from bigfix._memory._storage import Form, Storage, form_of, leading
from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import Element, fitted, mark_of
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import kernels
from bigfix._runtime._opencl import Buffer

from . import _tiling
from ._launching import cut, described, in_form, strided, strided_form
from ._method import Sizes, Submatrix
from ._moduli import Rounding

# The residues may take so many bytes, or so many times the factors and the result together if that is more.
LEAST_BUDGET, BUDGET_MULTIPLE = 256 << 20, 2
LEAST_SECONDS = 3e-4  # a product that takes less in another way is not worth the tables
MARKS_EACH = 16  # for each work-item of cl/matrix/marks.cl
# The host can afford to check sums of at most so many terms and words. For a product with longer ones, it
# checks a smaller stand-in, with at most so many rows and columns.
CHECKED_DEPTH, CHECKED_WORDS, STAND_IN_LINES = 640, 1 << 14, 256

Line = list[Element]
SignedPair = tuple[int, int, int]  # a part of each factor, and the sign of their product


class Factor(NamedTuple):
    """One factor of a product, as its real part and any imaginary part.

    Its lines are the rows of a left factor or the columns of a right one, and its depth is the axis that is
    summed. It is stored as [matrix, line, depth], or as [matrix, depth, line] if its lines are `inner`.
    """

    parts: tuple[Storage, ...]
    inner: bool
    bits: int  # a bound on the signed bit length of the entries
    conjugate: bool = False

    @property
    def words(self) -> int:
        return integer_format(self.bits).words

    def strides(self, lines: int, depth: int) -> tuple[int, int, int]:
        """Returns the distances in elements to the next matrix, the next line and the next depth."""
        return (lines * depth, 1, lines) if self.inner else (lines * depth, depth, 1)

    def lines_at(
        self, lines: int, depth: int, places: list[tuple[int, int]]
    ) -> dict[tuple[int, int, int], Line]:
        """Downloads the lines at these (matrix, line) places, for comparing on the host.

        The result maps (matrix, line, part) to that line's elements.
        """
        strides, distinct, found = self.strides(lines, depth), list(set(places)), {}
        indices = np.dot(distinct, strides[:2])[:, None] + strides[2] * np.arange(depth)
        for part, storage in enumerate(self.parts):
            raws = elements_of(storage, indices)
            for place, at in zip(distinct, range(0, len(raws), depth), strict=True):
                found[*place, part] = raws[at : at + depth]
        return found


def terms(a: Factor, b: Factor) -> list[list[SignedPair]]:
    """Lists the real products that make up each part of the result, as (part of a, part of b, sign)."""
    result: list[list[SignedPair]] = [[] for _ in range(max(len(a.parts), len(b.parts)))]
    for i, j in itertools.product(range(len(a.parts)), range(len(b.parts))):
        result[i ^ j].append((i, j, (-1) ** (i * j + i * a.conjugate + j * b.conjugate)))
    return result


def sum_bits(a: Factor, b: Factor, depth: int) -> int:
    """Returns an n for which no entry of the exact product exceeds 2**n in size."""
    return a.bits + b.bits - 2 + (depth * min(len(a.parts), len(b.parts)) - 1).bit_length()


def _compare(result: tuple[Storage, ...], product: "Product", /, marked: bool = True) -> Iterator[Comparison]:
    """Compares a sample of the result with the host's exact sums, to catch a driver that miscompiles."""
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
                total = sum(sign * sum(map(operator.mul, x, y)) for x, y, sign in pairs)
                expected = fitted(nearest(total, product._shift), 32 * part.dtype.words)
                yield Comparison([hash(total)], got == expected or bool(mark_of(total) and not marked))


class Product:
    """A planned product a @ b / 2**shift, whose result will be stored in `form` as [matrix, row, column].

    Planning launches nothing, so a caller can weigh `cost` against other methods. That is in limb products,
    and infinite if the numbers are too wide or memory is too short.
    """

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
        """Returns a smaller product of the factors' first elements, which runs the same kernels."""
        small = copy.copy(self)
        small._a, small._b = (
            x._replace(parts=tuple(leading(part, (lines * sizes.depth,)) for part in x.parts))
            for x, lines in ((self._a, sizes.rows), (self._b, sizes.columns))
        )
        small._sizes, small._form = sizes, form_of(self._form.device, sizes[:3], self._form.dtype)
        return small

    @checked(_compare)
    def run(self, marked: bool = True) -> tuple[Storage, ...]:
        """Computes the real part of the result, and any imaginary one.

        With `marked=False` the factors' marks are ignored. It raises WrongResults if a kernel fails its
        check.
        """
        a, b = (x._replace(parts=tuple(map(strided, x.parts))) for x in (self._a, self._b))
        result = [Storage(strided_form(self._form)) for _ in terms(a, b)]
        self._by_tiles(a, b, result)
        if marked:
            _propagate_marks(self._form.runtime, a, b, self._sizes, result)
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

        def submatrix(
            storage: Storage, words: int, strides: tuple[int, int, int], *ranges: range
        ) -> Submatrix:
            first = sum(each.start * stride for each, stride in zip(ranges, strides, strict=True))
            return Submatrix(storage, words, first, strides, len(ranges[1]), len(ranges[2]))

        converted: tuple[range, range, range] | None = None  # the tile that `b_residues` holds
        a_strides, b_strides = a.strides(sizes.rows, sizes.depth), b.strides(sizes.columns, sizes.depth)
        for stack, column, row, depth in itertools.product(stacks, columns, rows, depths):
            tile = method.padded(Sizes(len(stack), len(row), len(column), len(depth)))
            if converted != (converted := (stack, column, depth)):
                for part, residues in zip(b.parts, b_residues, strict=True):
                    method.to_rns(
                        submatrix(part, b.words, b_strides, stack, column, depth), False, tile, residues
                    )
            for part, residues in zip(a.parts, a_residues, strict=True):
                method.to_rns(submatrix(part, a.words, a_strides, stack, row, depth), True, tile, residues)
            for part, buffer, products in zip(result, sums, terms(a, b), strict=True):
                for done, (i, j, sign) in enumerate(products):
                    method.multiply(
                        a_residues[i], b_residues[j], tile, buffer, bool(done or depth.start), sign
                    )
                if depth.stop == sizes.depth:
                    strides = sizes.rows * sizes.columns, sizes.columns, 1
                    method.crt(
                        buffer,
                        tile,
                        self._rounding,
                        submatrix(part, part.dtype.words, strides, stack, row, column),
                    )


def _propagate_marks(runtime: Runtime, a: Factor, b: Factor, sizes: Sizes, result: list[Storage]) -> None:
    """Gives each entry of the result the highest mark in its row of `a` and its column of `b`."""
    kernel = kernels(runtime, "matrix/marks.cl", RUN=MARKS_EACH)

    def worst(factor: Factor, parts: list[int], lines: int) -> Buffer:
        """Returns a buffer with the highest mark in each line of these parts."""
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
        kernel["scatter"](items, *described(part), part.size, sizes.rows, sizes.columns, rows, columns)
