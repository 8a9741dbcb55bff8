"""Computes sums, cumulative sums and dot products of floats, each exact and then rounded once.

A device scales each line by its largest exponent, and adds fixed-point numbers that hold its leading bits. It
counts the terms that lose bits on the way, which bounds the error. The host computes the results that this
bound leaves open, those of lines with a mark, and all of a small array.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Elementwise, elementwise
from bigfix._arrays._shaped import Shaped
from bigfix._floats._arithmetic import WHOLE, quotient
from bigfix._floats._rational import Rational
from bigfix._ir._host_time import STEP_SECONDS, product_seconds
from bigfix._memory import _move, _selection, _transfer
from bigfix._memory._on_host import work_of
from bigfix._memory._selection import Listed
from bigfix._memory._storage import Shape, Storage, form_of, holding
from bigfix._numbers._binary import MAX_EXPONENT, Scaled, clusters, unpacked
from bigfix._numbers._marks import Element, Mark, Marked
from bigfix._numbers._types import BOOL, Float, Format
from bigfix._ops import _float_conversion
from bigfix._ops._arithmetic import as_int64, maximum, small
from bigfix._ops._exact import exact_sum
from bigfix._ops._float_conversion import exact_float, pack, ratio_of, unpack
from bigfix._ops._scaled import compare, marked, scaled, shifted, width
from bigfix._ops._steps import own_format, rarely
from bigfix._runtime._offload import Offload
from bigfix._tracing import _tree
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced
from bigfix._tracing._tree import Tree

from ._comparisons import where
from ._dot_on_host import lines_along

Line = Sequence[Scaled] | Marked  # the terms of a sum, or their highest mark
Reduce = Callable[[Tree], Tree]

_accounts: dict[tuple[object, ...], Offload] = defaultdict(Offload)
exact_floats: Elementwise[Tree] = elementwise(
    lambda x: _tree.mapped(lambda part: exact_float(small(part)), x)
)


@elementwise
def exponents(x: Tree) -> Traced:
    """Returns the exponent of a float, or the larger one of its two parts."""
    return functools.reduce(maximum, (unpack(part)[1] for part in _tree.leaves(x)))


def top_and_span(a: Tree, axes: tuple[int, ...]) -> tuple[Array, int]:
    """Returns the largest exponent along some axes, or 0 for zeros, and the widest gap below one of those."""
    top = where((a != 0).any(axes, keepdims=True), exponents(a).max(axes, keepdims=True), 0)
    return top, max(int(where(part != 0, top - exponents(part), 0).max()) for part in _tree.leaves(a))


@elementwise
def _windows(x: Tree, top: Traced) -> tuple[Tree, Traced]:
    """Returns x / 2**top floored to fixed point of its own width, and how many of its parts that changes."""
    lost = []

    def window(part: Traced) -> Traced:
        mantissa, exponent = unpack(part)
        kept, gap = shifted(mantissa, exponent - top, Format(width(part), WHOLE)), top - exponent

        def changes() -> Traced:
            return as_int64(~compare(shifted(kept, gap, own_format(mantissa)), mantissa, equal=True))

        is_far = (gap > mantissa.exponent - kept.exponent) & (exponent >= -2 * MAX_EXPONENT)  # and not zero
        lost.append(rarely(is_far, changes, top.trace.constant(0)))
        return kept

    return _tree.mapped(window, x), functools.reduce(Traced.__add__, lost)


@functools.lru_cache(maxsize=64)
def _bounds(fmt: Float, unit: int, divides: bool) -> Elementwise[tuple[Tree, Array]]:
    """Returns the function that rounds scaled sums, and marks a bool where a result is open.

    After the denominator it takes a `top` and a `lost` for each factor, and adds them up. A result is open if
    `lost` is marked, or if lost * 2**unit could change it. A mark takes fewer launches to find than a true.
    """

    def rounded(sums: Tree, denominator: Term, *lines: Traced) -> tuple[Tree, Traced]:
        top, lost = (functools.reduce(Traced.__add__, lines[k::2]) for k in (0, 1))
        below = ratio_of(denominator, fmt).numerator if divides else None

        def nearest(x: Traced, exponent: Traced | None = None) -> Traced:
            if below is None:
                return pack(x, exponent, fmt)
            return quotient(pack(x, exponent, _float_conversion.holding(width(x)), wraps=True), below, fmt)

        def is_open(total: Traced) -> Traced:
            low, high = (nearest(exact_sum(total, scaled(lost, unit), down)) for down in (True, False))
            return ~compare(low, high, equal=True)

        def any_open() -> Traced:
            return functools.reduce(Traced.__or__, map(is_open, _tree.leaves(sums)))

        results = _tree.mapped(lambda total: nearest(total, top), sums)
        never = top.trace.constant(False, BOOL)
        return results, marked(never, rarely(lost > 0, any_open, never), Mark.DOMAIN)

    return elementwise(rounded)


def _terms(raws: Sequence[Element], fmt: Float) -> Line:
    marks = [raw for raw in raws if type(raw) is Marked]
    return sum(marks[1:], marks[0]) if marks else [unpacked(raw, fmt) for raw in raws]


def _own_type(storage: Storage) -> Float:
    assert isinstance(storage.dtype, Float)
    return storage.dtype


def _rounded(line: Line, fmt: Float, denominator: int) -> Element:
    return line if isinstance(line, Marked) else Rational(list(line), denominator).rounded(fmt)


def _computed(
    like: Shaped,
    key: object,
    shape: Shape,
    fmt: Float,
    each: float,
    operands: Sequence[Storage],
    on_host: Callable[[Iterable[int]], list[list[Element]]],
    on_device: Callable[[], tuple[Tree, Array]],
) -> list[Storage]:
    """Returns the parts of a result. `on_host` takes flat indices; `on_device` marks which are open."""
    form = form_of(like.device, shape, fmt)

    def all_on_host(deadline: float = math.inf) -> list[Storage]:
        return [holding(form, part) for part in on_host(range(form.size))]

    def mostly_on_device() -> list[Storage]:
        if not (form.size and all(x.size for x in operands)):
            return all_on_host()
        result, is_open = on_device()
        parts = list(result._viewed(shape)._storages)
        if len(indices := _transfer.marked_indices(is_open._storages)):
            for part, raws in zip(parts, on_host(indices.tolist()), strict=True):
                decided = holding(form_of(like.device, indices.shape, fmt), raws)
                _move.copy_selected(part, Listed(indices), decided, _selection.whole(indices.shape))
        return parts

    work = work_of(form, form.size * (each + 30 * STEP_SECONDS), *operands)
    return _accounts[like.device, key, fmt].run(work, all_on_host, mostly_on_device)


def _scaled_lines(a: Tree, axis: int) -> tuple[Tree, Array, Array]:
    """Returns `_windows` of an array and the top of each line. A mark spreads to its whole line."""
    top = exponents(a).max(axis, keepdims=True)
    return *_windows(a, top), top


def sums(a: Array, add_up: Reduce, denominator: int = 1) -> Storage:
    """Returns the sums along the middle one of three axes, over a denominator. `add_up` takes fixed point."""
    fmt, storage = _own_type(a._view), a._view

    def on_host(indices: Iterable[int]) -> list[list[Element]]:
        found = lines_along(storage, a.shape, 1)
        return [[_rounded(_terms(found[k], fmt), fmt, denominator) for k in indices]]

    def on_device() -> tuple[Tree, Array]:
        window, lost, top = _scaled_lines(a, 1)
        return _bounds(fmt, -window.frac_bits, denominator != 1)(
            add_up(window), denominator, top, lost.sum(1, keepdims=True)
        )

    shape, each = (a.shape[0], 1, a.shape[2]), 8 * STEP_SECONDS * a.shape[1]
    return _computed(a, "sum", shape, fmt, each, [storage], on_host, on_device)[0]


def cumulative_sums(a: Array, add_up: Reduce) -> Storage:
    """Returns the cumulative sums along the middle one of three axes. `add_up` takes fixed point."""
    fmt, storage, (_, length, inner) = _own_type(a._view), a._view, a.shape

    def on_host(indices: Iterable[int]) -> list[list[Element]]:
        found = lines_along(storage, a.shape, 1)

        @functools.cache
        def of_line(index: int) -> list[Element]:
            results: list[Element] = []
            total: Line = []
            for raw in found[index]:
                if isinstance(total, Marked):
                    total = total + raw
                else:
                    total = (
                        raw if type(raw) is Marked else clusters([*total, unpacked(raw, fmt)], fmt.bits + 8)
                    )
                results.append(total if isinstance(total, Marked) else _rounded(total[:2], fmt, 1))
            return results

        return [[of_line(k // (length * inner) * inner + k % inner)[k // inner % length] for k in indices]]

    def on_device() -> tuple[Tree, Array]:
        window, lost, top = _scaled_lines(a, 1)
        return _bounds(fmt, -window.frac_bits, False)(add_up(window), 1, top, lost.cumsum(1))

    return _computed(a, "cumsum", a.shape, fmt, 40 * STEP_SECONDS, [storage], on_host, on_device)[0]


def _products(pairs: Iterable[tuple[Line, Line, int]]) -> Line:
    """Returns the terms of a sum of dot products, each with a sign."""
    terms: list[Scaled] = []
    marks: list[Marked] = []
    for left, right, sign in pairs:
        if isinstance(left, Marked) or isinstance(right, Marked):
            marks += [line for line in (left, right) if isinstance(line, Marked)]
        else:
            terms += [
                (x * y if sign > 0 else -x * y, p + q) for (x, p), (y, q) in zip(left, right, strict=True)
            ]
    return sum(marks[1:], marks[0]) if marks else terms


def dot_products(
    a: Tree,
    b: Tree,
    shape: Shape,
    axis: int,
    fmt: Float,
    denominator: int,
    contract: Callable[[Tree, Tree], Tree],
) -> Array | Complex:
    """Returns the sums along an axis of a * b, over a denominator. `contract` takes fixed point."""
    a, b = (x if x._dtype.floating else exact_floats(x) for x in (a, b))
    a, b = (x._viewed((1,) * (len(shape) - x.ndim) + x.shape) for x in (a, b))
    left, right, kept = a._views, b._views, shape[:axis] + shape[axis + 1 :]
    # Each part of the result, as the parts of the factors that it multiplies, with a sign.
    plan = {
        (1, 1): [[(0, 0, 1)]],
        (2, 1): [[(0, 0, 1)], [(1, 0, 1)]],
        (1, 2): [[(0, 0, 1)], [(0, 1, 1)]],
        (2, 2): [[(0, 0, 1), (1, 1, -1)], [(0, 1, 1), (1, 0, 1)]],
    }[len(left), len(right)]

    def reader(storage: Storage) -> Callable[[int], Line]:
        found, read = lines_along(storage, shape, axis), {}  # a line that is broadcast is unpacked once

        def line(index: int) -> Line:
            if (key := id(found[index])) not in read:
                read[key] = _terms(found[index], _own_type(storage))
            return read[key]

        return line

    def on_host(indices: Iterable[int]) -> list[list[Element]]:
        x, y = list(map(reader, left)), list(map(reader, right))
        return [
            [
                _rounded(_products((x[i](k), y[j](k), sign) for i, j, sign in part), fmt, denominator)
                for k in indices
            ]
            for part in plan
        ]

    def on_device() -> tuple[Tree, Array]:
        (x, x_lost, x_top), (y, y_lost, y_top) = _scaled_lines(a, axis), _scaled_lines(b, axis)
        total = contract(x, y)._viewed((*shape[:axis], 1, *shape[axis + 1 :]))
        # No part exceeds 2, so one that lost bits changes each part of a product by under 2 ulps.
        x_lost, y_lost = (
            each.sum(axis, keepdims=True) if each.shape[axis] == shape[axis] else each * shape[axis]
            for each in (x_lost, y_lost)
        )
        bounds = _bounds(fmt, 1 - min(x.frac_bits, y.frac_bits), denominator != 1)
        return bounds(total, denominator, x_top, x_lost, y_top, y_lost)

    each = (
        len(left)
        * len(right)
        * shape[axis]
        * (product_seconds(a._dtype.words, b._dtype.words) + 4 * STEP_SECONDS)
    )
    parts = _computed(a, (a._dtype, b._dtype), kept, fmt, each, [*left, *right], on_host, on_device)
    return (Complex if parts[1:] else Array)._of(*parts)
