"""Computes the exact sums of a dot product on the host, without storing its terms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from operator import add, mul, sub

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._ir._host_time import product_seconds
from bigfix._memory._along import LINE_SECONDS, geometry, lines_of
from bigfix._memory._on_host import reader, values_of, work_of
from bigfix._memory._storage import Form, Shape, Storage, form_of, holding
from bigfix._numbers._format import with_headroom
from bigfix._numbers._marks import Element
from bigfix._numbers._types import Dtype, Format
from bigfix._runtime._offload import Work

Parts = tuple[Storage, ...]  # a real array's storage, or the two of a complex one


@cache
def exact_format(a: Dtype, b: Dtype) -> Format:
    """Returns a format that holds any array's sum of products of numbers of two types."""
    x, y = a.as_number, b.as_number
    return with_headroom(Format(x.bits + y.bits, x.int_bits + y.int_bits))


def _form_of_sums(a: Parts, b: Parts, shape: Shape, axis: int) -> Form:
    x, y = a[0].form, b[0].form
    return form_of(x.device, shape[:axis] + shape[axis + 1 :], exact_format(x.dtype, y.dtype))


def cost(a: Parts, b: Parts, shape: Shape, axis: int) -> Work:
    sums = _form_of_sums(a, b, shape, axis)
    each = shape[axis] * product_seconds(a[0].form.dtype.words, b[0].form.dtype.words) + 2 * LINE_SECONDS
    return work_of(sums, sums.size * len(a) * len(b) * each, *a, *b)


def lines_along(storage: Storage, shape: Shape, axis: int) -> Sequence[list[Element]]:
    """Returns the factors along the axis for each sum. A line that is broadcast is not copied."""
    form, axes = storage.form, range(axis, axis + 1)
    own, length, inner = geometry((1,) * (len(shape) - len(form.shape)) + form.shape, axes)
    lines = lines_of(values_of(storage), math.prod(own), length, inner)
    if length != shape[axis]:
        lines = [line * shape[axis] for line in lines]
    read = reader(form.reshaped(own), geometry(shape, axes)[0])
    return read(lines) if read else lines


def exact_sums(a: Parts, b: Parts, shape: Shape, axis: int) -> Array | Complex:
    """Returns the sums along an axis of a * b, where both broadcast to `shape`."""
    left, right = (
        [lines_along(part, shape, axis) for part in a],
        [lines_along(part, shape, axis) for part in b],
    )
    parts = [[sum(map(mul, p, q)) for p, q in zip(x, y, strict=True)] for x in left for y in right]
    if len(parts) == 4:
        parts = [list(map(sub, parts[0], parts[3])), list(map(add, parts[1], parts[2]))]
    form = _form_of_sums(a, b, shape, axis)
    return (Complex if parts[1:] else Array)._of(*[holding(form, part) for part in parts])
