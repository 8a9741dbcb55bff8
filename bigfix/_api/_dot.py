"""Computes dot and matrix products. The products and their sum are exact, and the result is rounded once."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple, overload

from numpy.lib.array_utils import normalize_axis_index

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._exactly import over_denominators
from bigfix._arrays._fuse import as_result, elementwise
from bigfix._arrays._lists import format_among
from bigfix._arrays._recording import common_shape
from bigfix._arrays._shaped import ArrayT, Shaped
from bigfix._arrays._vetting import vetted
from bigfix._memory._storage import Shape
from bigfix._numbers._format import with_headroom, with_whole_part
from bigfix._numbers._operands import Reach
from bigfix._numbers._reading_out import precise
from bigfix._numbers._types import Dtype, Float, Precise
from bigfix._ops import _complex_arithmetic
from bigfix._ops._scaled import sum_in
from bigfix._runtime._choice import Device
from bigfix._runtime._offload import Offload
from bigfix._tracing import _tree
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike
from bigfix._tracing._tree import Tree

from . import _by_residues, _dot_on_host, _float_sums
from ._create import from_ints
from ._join import as_arrays
from ._reductions import exact_sums, sliced, without_axes

PRODUCTS_BYTES = 256 << 20  # a dot product may hold this much of its terms at once, or twice its operands

_accounts: dict[tuple[Device, Dtype, Dtype], Offload] = defaultdict(Offload)
exact_products = elementwise(_complex_arithmetic.multiply_exactly)


class Rounding(NamedTuple):
    """The last step of a dot product, which divides the exact sum by `denominator` and rounds it to `fmt`."""

    fmt: Precise
    denominator: int = 1

    def __call__(self, sums: ArrayT) -> ArrayT:
        divisor = [from_ints(self.denominator, device=sums.device)] if self.denominator > 1 else []
        return as_result(self.fmt)(sums, *divisor)


def _contracted(a: Shaped, b: Shaped, axis: int, rounded: Rounding) -> Array | Complex:
    """Returns the sum along one axis of a * b, rounded once."""
    shape = common_shape(a.shape, b.shape)
    axis = normalize_axis_index(axis, len(shape))
    if isinstance(rounded.fmt, Float):

        def exactly(x: Shaped, y: Shaped) -> Array | Complex:
            return _contracted(x, y, axis, Rounding(_dot_on_host.exact_format(x._dtype, y._dtype)))

        return _float_sums.dot_products(a, b, shape, axis, rounded.fmt, rounded.denominator, exactly)
    left, right = a._views, b._views
    return _accounts[a.device, a._dtype, b._dtype].run(
        _dot_on_host.cost(left, right, shape, axis),
        lambda _: rounded(_dot_on_host.exact_sums(left, right, shape, axis)),
        lambda: _on_device(a, b, shape, axis, rounded),
    )


def _on_device(a: Shaped, b: Shaped, shape: Shape, axis: int, rounded: Rounding) -> Array | Complex:
    a, b = (x._viewed((1,) * (len(shape) - x.ndim) + x.shape) for x in (a, b))
    if rounded.denominator == 1 and (rounded.fmt.frac_bits or not a._dtype.frac_bits + b._dtype.frac_bits):
        result = _by_residues.contracted(a, b, axis, rounded.fmt.as_number)
    else:
        sums = _by_residues.contracted(a, b, axis, _dot_on_host.exact_format(a._dtype, b._dtype))
        result = None if sums is None else rounded(sums)
    return _by_terms(a, b, shape, axis, rounded) if result is None else result._operand


def _by_terms(a: Shaped, b: Shaped, shape: Shape, axis: int, rounded: Rounding) -> Array | Complex:
    """Stores the exact products, and sums them. Where broadcasting makes them many, it goes in slices."""
    needed = sum(x.nbytes // x.size for x in (a, b) if x.size) * math.prod(shape)
    allowed = max(PRODUCTS_BYTES, 2 * (a.nbytes + b.nbytes))
    allowed = min(allowed, a.device._hardware.largest_buffer // 4)
    step = max(1, shape[axis] if needed <= allowed else shape[axis] * allowed // needed)
    result: Tree = None
    for first in range(0, shape[axis] or 1, step):
        key = sliced(axis, first, first + step)
        products = exact_products(*(x if x.shape[axis] <= step else x[key] for x in (a, b)))
        part = exact_sums(products, (axis,), with_headroom(products._dtype))
        result = part if result is None else _accumulated(result, part)
    total: Array | Complex = rounded(result)
    return without_axes(total, (axis,), keepdims=False)


@elementwise
def _accumulated(a: Tree, b: Tree) -> Tree:
    parts = (sum_in(x, y, x.type) for x, y in zip(_tree.leaves(a), _tree.leaves(b), strict=True))
    return _tree.unflatten(_tree.flatten(a, []), parts)


def _factors(
    a: ArrayLike, b: ArrayLike, int_bits: int | None, name: str
) -> tuple[Array | Complex, Array | Complex, Rounding]:
    """Returns two operands as arrays, with the rounding that makes host values among them count exactly."""
    if isinstance(a, Array) and isinstance(b, Array) and a.device is b.device:
        alike = a._dtype is b._dtype and a._dtype.has_precision
        if alike and int_bits is None:  # the usual case needs none of the steps below
            return a, b, Rounding(precise(a._dtype))
    factors, denominators = zip(*over_denominators([a, b], Reach.LARGE), strict=True)
    x, y = as_arrays(factors, name)[0]
    if not (fmt := format_among(a, b)):
        raise TypeError(
            f"bigfix.{name} takes at least one fixed-point array; for counters, write (a * b).sum()"
        )
    fmt = fmt if int_bits is None else with_whole_part(fmt, int_bits)
    return x._operand, y._operand, Rounding(fmt, math.prod(denominators))


def check_aligned(a: Shape, b: Shape) -> None:
    if not a or not b or a[-1] != b[-2 if len(b) > 1 else 0]:
        raise ValueError(f"shapes {a} and {b} are not aligned for a product of vectors or matrices")


@overload
def dot(a: RealLike, b: RealLike, axis: int | None = None, *, int_bits: int | None = None) -> Array: ...
@overload
def dot(a: ComplexLike, b: ArrayLike, axis: int | None = None, *, int_bits: int | None = None) -> Complex: ...
@overload
def dot(a: ArrayLike, b: ComplexLike, axis: int | None = None, *, int_bits: int | None = None) -> Complex: ...
@vetted
def dot(
    a: ArrayLike, b: ArrayLike, axis: int | None = None, *, int_bits: int | None = None
) -> Array | Complex:
    """Returns sums of exact products, each sum rounded once. Nothing is conjugated.

    Parameters
    ----------
    a, b : array_like
        The factors. Host values count exactly.
    axis : int, optional
        The axis to sum along, with the factors broadcast together. By default the rule is that of
        `numpy.dot`.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The sums, in the format that the factors promote to. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If neither factor has a precision.
    ValueError
        If the shapes do not match.

    Examples
    --------
    >>> bf.dot(bf.array([1, 2, 3], bits=96), [4, 5, 6])
    Array(32.0, bits=96, int_bits=24)
    """
    a, b, rounded = _factors(a, b, int_bits, "dot")
    if axis is not None:
        return _contracted(a, b, axis, rounded)
    if not a.ndim or not b.ndim:
        return _contracted(a._viewed((*a.shape, 1)), b._viewed((*b.shape, 1)), -1, rounded)
    check_aligned(a.shape, b.shape)
    if b.ndim == 1:
        return _contracted(a, b, -1, rounded)
    return _contracted(a._viewed((*a.shape[:-1], *[1] * (b.ndim - 2), a.shape[-1], 1)), b, -2, rounded)


@vetted
def conjugate_dot(a: ArrayLike, b: ArrayLike, axis: int | None) -> Array | Complex:
    """Returns the dot product of the conjugate of `a` with `b`, along an axis or of both flattened."""
    a, b, rounded = _factors(a, b, None, "dot")
    if axis is None:
        a, b, axis = a._viewed((a.size,)), b._viewed((b.size,)), 0
        check_aligned(a.shape, b.shape)
    return _contracted(a.conj() if isinstance(a, Complex) else a, b, axis, rounded)


@overload
def matmul(a: RealLike, b: RealLike, *, int_bits: int | None = None) -> Array: ...
@overload
def matmul(a: ComplexLike, b: ArrayLike, *, int_bits: int | None = None) -> Complex: ...
@overload
def matmul(a: ArrayLike, b: ComplexLike, *, int_bits: int | None = None) -> Complex: ...
@vetted
def matmul(a: ArrayLike, b: ArrayLike, *, int_bits: int | None = None) -> Array | Complex:
    """Returns the matrix product `a @ b`, with each entry exact and then rounded once.

    Parameters
    ----------
    a, b : array_like
        Vectors, matrices or stacks of matrices, as in `numpy.matmul`. Host values count exactly.
    int_bits : int, optional
        Another width for the whole part of the result, which keeps its fraction.

    Returns
    -------
    Array or Complex
        The product, in the format that the factors promote to. Entries that do not fit are marked.

    Raises
    ------
    TypeError
        If neither factor has a precision.
    ValueError
        If the shapes do not match.

    Examples
    --------
    >>> m = bf.array([[1, 2], [3, 4]], bits=96)
    >>> bf.matmul(m, m).to_ints()
    [[7, 10], [15, 22]]
    """
    a, b, rounded = _factors(a, b, int_bits, "matmul")
    check_aligned(a.shape, b.shape)
    if b.ndim == 1:
        return _contracted(a, b, -1, rounded)
    b = b if a.ndim == 1 else b._viewed((*b.shape[:-2], 1, *b.shape[-2:]))
    return _contracted(a._viewed((*a.shape, 1)), b, -2, rounded)
