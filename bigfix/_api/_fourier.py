"""Computes discrete Fourier transforms in fixed point that is wide enough for every step and its error.

A length is 2**k times an odd part. That part is transformed by a matrix product, or by Bluestein's chirp if
it is long, and k rounds of butterflies follow. No value exceeds the largest input by more than `growth` bits,
and no rounding error grows by more.
"""

import functools
import math
from collections.abc import Sequence

import gmpy2
import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Elementwise, conversion, elementwise
from bigfix._arrays._lists import array_as, as_floats
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._sizes import within_limit
from bigfix._numbers._types import Format
from bigfix._ops._float_conversion import unpack
from bigfix._ops._scaled import shifted
from bigfix._runtime._choice import Device
from bigfix._tracing import _tree
from bigfix._tracing._tree import Tree

from ._float_parts import ldexp
from ._float_sums import exponents
from ._join import concatenate, filled_like
from ._powers import sqrt
from ._reductions import sliced

LONGEST_BY_MATRIX = 64
GUARD = 14  # bits; they cover the sum of the errors of all steps
_butterflies = elementwise(lambda even, odd, root: (even + (turned := odd * root), even - turned))


def _odd_part(n: int) -> int:
    return n // (n & -n)


def growth(n: int) -> int:
    return (n.bit_length() + 2) * (3 if _odd_part(n) > LONGEST_BY_MATRIX else 1)


def work_format(int_bits: int, frac_bits: int, growing: int) -> Format:
    """Returns the format in which inputs of this whole part give results right to this fraction."""
    fmt = narrowest_format(int_bits + growing, frac_bits + int_bits + growing + GUARD)
    within_limit(fmt.bits, "a working number of this transform")
    return fmt


@functools.lru_cache(maxsize=8)
def _roots(n: int, count: int, fmt: Format, device: Device) -> Tree:
    """Returns exp(-2 pi i k / n) for each k below `count`, as products of two short tables from the host."""
    side = math.isqrt(count) + 1
    with gmpy2.context(precision=fmt.bits):
        tables = [[gmpy2.root_of_unity(n, -k * step % n) for k in range(side)] for step in (side, 1)]
    coarse: Tree = array_as(tables[0], fmt, device)
    return (coarse[:, None] * array_as(tables[1], fmt, device)).ravel()[:count].copy()


def chosen_axes(ndim: int, s: Sequence[object] | None, axes: Sequence[int] | None) -> tuple[int, ...]:
    """Returns the axes to transform: by default all, or the last ones that `s` has lengths for."""
    return normalize_axis_tuple(range(-(ndim if s is None else len(s)), 0) if axes is None else axes, ndim)


def fitted(a: Tree, n: int, axis: int) -> Tree:
    """Cuts an axis to a length, or pads it with zeros."""
    if a.shape[axis] >= n:
        return a[sliced(axis, n)]
    shape = *a.shape[:axis], n - a.shape[axis], *a.shape[axis + 1 :]
    return concatenate([a, filled_like(a, False, shape)], axis)


def _by_chirp(x: Tree) -> Tree:
    """Writes jk as (j**2 + k**2 - (k - j)**2) / 2, which makes the transform a cyclic convolution."""
    n = x.shape[1]
    size, squares = 1 << (2 * n - 2).bit_length(), np.arange(n) ** 2 % (2 * n)
    chirp = _roots(2 * n, 2 * n, x._dtype, x.device)[squares][:, None]
    kernel = concatenate([fitted(chirp, size - n + 1, 0), chirp[:0:-1]]).conj()
    return cyclic_convolution(fitted(x * chirp, size, 1), kernel[None])[:, :n] * chirp


def cyclic_convolution(x: Tree, y: Tree) -> Tree:
    return _forward((_forward(x) * _forward(y)).conj()).conj() / x.shape[1]


def _forward(x: Tree) -> Tree:
    """Transforms the middle one of three axes."""
    (outer, n, inner), odd = x.shape, _odd_part(x.shape[1])
    x = x.reshape(outer, odd, n // odd * inner)
    if odd > LONGEST_BY_MATRIX:
        x = _by_chirp(x)
    elif odd > 1:
        x = _roots(odd, odd, x._dtype, x.device)[np.outer(range(odd), range(odd)) % odd] @ x
    while (done := x.shape[1]) < n:
        half, roots = x.shape[2] // 2, _roots(n, n // 2, x._dtype, x.device)[:: n // (2 * done), None]
        x = concatenate(_butterflies(x[..., :half], x[..., half:], roots), 1)
    return x


@functools.lru_cache(maxsize=64)
def scaled_down(fmt: Format) -> Elementwise[Tree]:
    """Returns the function that floors floats over 2**top to `fmt`."""

    def part_of(part: Tree, top: Tree) -> Tree:
        mantissa, exponent = unpack(part)
        return shifted(mantissa, exponent - top, fmt)

    return elementwise(lambda x, top: _tree.mapped(lambda part: part_of(part, top), x))


def as_complex(a: Tree) -> Tree:
    return a if isinstance(a, Complex) else Complex(a, 0)


def transformed(a: Tree, axes: Sequence[int], inverse: bool, halves: int) -> Tree:
    """Returns the transform along some axes, times count**(-halves / 2) for the count of points in one."""
    dtype, count = as_floats(a._dtype), math.prod(a.shape[axis] for axis in axes)
    a = as_complex(a if dtype is a._dtype else conversion(dtype)(a))
    if not a.size or not axes:
        return a.copy()
    growing = sum(growth(a.shape[axis]) for axis in axes) + len(axes).bit_length()
    if dtype.floating:  # the largest result is at least the largest input over the count
        top, frac_bits = exponents(a).max(tuple(set(axes)), keepdims=True), a.bits + count.bit_length() + 3
        x = scaled_down(work_format(3, frac_bits, growing))(a, top)
    else:
        x = conversion(work_format(a.int_bits, a.frac_bits, growing))(a)
    x = x.conj() if inverse else x
    for axis in axes:
        x = _forward(x.reshape(math.prod(a.shape[:axis]), a.shape[axis], -1)).reshape(a.shape)
    x = x.conj() if inverse else x
    if halves:
        x = x / (count if halves == 2 else sqrt(filled_like(x.real, count, ())))
    if not dtype.floating:
        return conversion(dtype)(x)
    # Without its guard bits, a result that should be zero is.
    rounded = conversion(dtype)(conversion(narrowest_format(x.int_bits, frac_bits))(x))
    return _tree.mapped(lambda part: ldexp(part, top), rounded)
