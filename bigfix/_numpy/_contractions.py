"""NumPy's sums of products, written over `dot` and `matmul`. Each is exact and then rounded once."""

import math
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.stride_tricks import sliding_window_view

from bigfix._api import _fourier
from bigfix._api._comparisons import isvalid
from bigfix._api._dot import dot, matmul
from bigfix._api._float_parts import ldexp
from bigfix._api._float_sums import exact_floats, top_and_span
from bigfix._api._join import concatenate, filled_like, stack
from bigfix._arrays._complex import Complex
from bigfix._arrays._exactly import working_format
from bigfix._arrays._fuse import conversion
from bigfix._arrays._lists import array_as, device_among, format_among, packed
from bigfix._arrays._shaped import Shaped
from bigfix._numbers import _values
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._sizes import GROUP_BITS, MAX_BITS, within_limit
from bigfix._numbers._types import Float, Precise
from bigfix._tracing import _tree
from bigfix._tracing._operand import Operand
from bigfix._tracing._tree import Tree

SHORT_KERNEL = 256  # a convolution with a longer one goes by transforms
WINDOW_ELEMENTS = 1 << 20  # a short one holds so many factors at once


def as_array(values: Tree) -> Tree:
    """Returns values as an array with none changed. NumPy would make floats of [2**60 + 1, 0.5]."""
    values = packed(values)
    return values if isinstance(values, Operand | np.ndarray) else _values.objects(values)


def tensordot(a: Tree, b: Tree, axes: int | Sequence[Tree] = 2) -> Tree:
    a, b = as_array(a), as_array(b)
    given = (range(-axes, 0), range(axes)) if isinstance(axes, int | np.integer) else axes
    first, second = (normalize_axis_tuple(each, x.ndim) for each, x in zip(given, (a, b), strict=True))
    if [a.shape[k] for k in first] != [b.shape[k] for k in second]:
        raise ValueError(f"shapes {a.shape} and {b.shape} differ along the axes that are summed")
    rows, columns = ([k for k in range(x.ndim) if k not in summed] for x, summed in ((a, first), (b, second)))
    left, right, depth = (
        [a.shape[k] for k in rows],
        [b.shape[k] for k in columns],
        math.prod(a.shape[k] for k in first),
    )
    a, b = a.transpose([*rows, *first]), b.transpose([*second, *columns])
    return matmul(a.reshape(math.prod(left), depth), b.reshape(depth, math.prod(right))).reshape(left + right)


def inner(a: Tree, b: Tree) -> Tree:
    a, b = as_array(a), as_array(b)
    return tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


def kron(a: Tree, b: Tree) -> Tree:
    a, b = as_array(a), as_array(b)
    left, right = ((1,) * (max(a.ndim, b.ndim) - x.ndim) + x.shape for x in (a, b))
    product = a.reshape([k for n in left for k in (n, 1)]) * b.reshape([k for n in right for k in (1, n)])
    return product.reshape([m * n for m, n in zip(left, right, strict=True)])


def cross(
    a: Tree, b: Tree, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Tree:
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    a, b = np.moveaxis(as_array(a), axisa, -1), np.moveaxis(as_array(b), axisb, -1)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"a cross product takes vectors of length 3, not {a.shape[-1]} and {b.shape[-1]}")
    pairs = np.array([[1, 2], [2, 0], [0, 1]])
    return np.moveaxis(dot(a[..., pairs] * np.array([1, -1]), b[..., pairs[:, ::-1]], -1), -1, axisc)


def _labels(subscripts: str, ndims: list[int]) -> tuple[list[list[str]], list[str]]:
    """Returns the labels of each operand's axes and of the result's. Those of an ellipsis are numerals."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if len(terms := inputs.split(",")) != len(ndims):
        raise ValueError(f"the subscripts {subscripts!r} are not for {len(ndims)} operands")

    def expanded(term: str, count: int) -> list[str]:
        before, dots, after = term.partition("...")
        if set(before + after) - set(string.ascii_letters):
            raise ValueError(f"the subscripts {term!r} must be letters, with at most one ellipsis")
        return [*before, *map(str, range(count, 0, -1) if dots else ()), *after]

    spans = [ndim - len(term.replace("...", "")) for term, ndim in zip(terms, ndims, strict=True)]
    labels = list(map(expanded, terms, spans))
    if list(map(len, labels)) != ndims:
        raise ValueError(f"the subscripts {subscripts!r} do not suit operands with {ndims} axes")
    counts = Counter(label for each in labels for label in each)
    once = "".join(sorted(label for label, count in counts.items() if count == 1 and label.isalpha()))
    result = expanded(output if arrow else "..." + once, max(spans))
    if len(set(result)) < len(result) or not set(result) <= set(counts) or (max(spans) and "1" not in result):
        raise ValueError(f"the result's subscripts in {subscripts!r} must be distinct ones of the operands")
    return labels, result


def _without_repeats(a: Tree, labels: list[str]) -> tuple[Tree, list[str]]:
    for label in labels:
        if len(axes := [k for k, each in enumerate(labels) if each == label][:2]) == 2:
            if a.shape[axes[0]] != a.shape[axes[1]]:
                raise ValueError(f"the axes with the subscript {label!r} differ in length")
            return _without_repeats(
                a.diagonal(0, *axes), [*(x for k, x in enumerate(labels) if k not in axes), label]
            )
    return a, labels


def _contracted(
    a: Tree, left: list[str], b: Tree, right: list[str], needed: set[str], sizes: dict[str, int]
) -> tuple[Tree, list[str]]:
    """Multiplies two operands as stacks of matrices, and sums over the labels that are not `needed`."""
    batch = [x for x in left if x in right and x in needed]
    rows, columns = ([x for x in own if x in needed and x not in batch] for own in (left, right))
    summed = [x for x in dict.fromkeys(left + right) if x not in needed]

    def arranged(x: Tree, own: list[str], *groups: list[str]) -> Tree:
        order = [label for group in groups for label in group]
        x = x.transpose([own.index(label) for label in order if label in own])
        x = (
            np.broadcast_to(
                x[tuple(slice(None) if label in own else None for label in order)], [sizes[k] for k in order]
            )
            if order
            else x
        )
        return x.reshape([math.prod(sizes[label] for label in group) for group in groups])

    product = matmul(arranged(a, left, batch, rows, summed), arranged(b, right, batch, summed, columns))
    return product.reshape([sizes[label] for label in batch + rows + columns]), batch + rows + columns


def _holding_products(fmt: Precise, count: int) -> Precise:
    """Returns a type that holds sums of products of so many factors: exactly, unless they are floats."""
    within_limit(count * (fmt.bits + GROUP_BITS), "a partial product of these operands")
    if isinstance(fmt, Float):
        return Float(count * (fmt.bits + GROUP_BITS))
    return narrowest_format(count * (fmt.int_bits + 32), count * fmt.frac_bits)


def einsum(subscripts: str, *operands: Tree, optimize: object = False) -> Tree:
    """Contracts from left to right, whatever `optimize` is."""
    if not isinstance(subscripts, str) or not (fmt := format_among(*operands)):
        raise TypeError(
            "bigfix's einsum takes its subscripts as text, and at least one array with a precision"
        )
    arrays = list(map(as_array, operands))
    labels, result = _labels(subscripts, [x.ndim for x in arrays])
    if len(arrays) > 2:
        wide = _holding_products(working_format(fmt, list(operands)), len(arrays))
        arrays = [array_as(x, wide, device_among(*operands)) for x in arrays]
    terms, sizes = list(map(_without_repeats, arrays, labels)), dict[str, int]()
    for x, own in terms:
        for label, n in zip(own, x.shape, strict=True):
            if 1 not in (n, known := sizes.get(label, 1)) and n != known:
                raise ValueError(f"the axes with one subscript have the lengths {known} and {n}")
            sizes[label] = known if n == 1 else n
    total: Tree
    total, *rest = terms if terms[1:] else [*terms, (np.array(1), [])]
    for k, term in enumerate(rest):
        total = _contracted(
            total[0], total[1], *term, {*result, *(label for _, own in rest[k + 1 :] for label in own)}, sizes
        )
    return conversion(fmt)(total[0].transpose([total[1].index(label) for label in result]))


def _exactly_fixed(a: Tree) -> tuple[Tree, Tree] | None:
    """Returns fixed-point numbers and an exponent, or None for floats whose exponents lie too far apart."""
    if not a.floating:
        return a, 0
    top, span = top_and_span(a, (0,))
    fits = span + a.bits < min(8 * a.bits + 4096, MAX_BITS // 4)
    return (_fourier.scaled_down(narrowest_format(3, span + a.bits))(a, top), top) if fits else None


def _by_transforms(a: Tree, v: Tree, fmt: Precise) -> Tree | None:
    """Returns a full convolution, from one that is so near the exact one that it can be rounded to that."""
    if not all(
        isinstance(x, Shaped) and x._dtype.has_precision and isvalid(x._operand).all() for x in (a, v)
    ):
        return None
    if not ((first := _exactly_fixed(a)) and (second := _exactly_fixed(v))):
        return None
    (x, y), count = (first[0], second[0]), len(a) + len(v) - 1
    size, frac_bits = 1 << (count - 1).bit_length(), x.frac_bits + y.frac_bits
    work = _fourier.work_format(x.int_bits + y.int_bits, frac_bits, 3 * _fourier.growth(size))
    padded = (
        _fourier.fitted(_fourier.as_complex(conversion(work)(each)), size, 0)[None, :, None]
        for each in (x, y)
    )
    result = conversion(narrowest_format(work.int_bits, frac_bits))(
        _fourier.cyclic_convolution(*padded)[0, :count, 0]
    )
    result = result if isinstance(a, Complex) or isinstance(v, Complex) else result.real
    if not fmt.floating:
        return conversion(fmt)(result)
    return _tree.mapped(lambda part: ldexp(part, first[1] + second[1]), conversion(fmt)(exact_floats(result)))


def _by_windows(a: Tree, v: Tree) -> Tree:
    """Returns a full convolution, as the products of each window of `a` with the reverse of `v`."""
    if isinstance(a, Shaped):
        edge: Tree = filled_like(a, False, len(v) - 1)
        windows = sliding_window_view(concatenate([edge, a._operand, edge]), len(v))
    else:
        windows = sliding_window_view(np.pad(a, len(v) - 1).astype(object), len(v))
    step = max(1, WINDOW_ELEMENTS // len(v))
    return concatenate(matmul(windows[k : k + step], v[::-1]) for k in range(0, len(windows), step))


def convolve(a: Tree, v: Tree, mode: str = "full") -> Tree:
    fmt, vectors = format_among(a, v), [as_array(x) for x in (a, v)]
    v, a = sorted((x if x.ndim else x.reshape(1) for x in vectors), key=len)
    if not fmt or a.ndim > 1 or v.ndim > 1 or not len(v):
        raise ValueError(
            f"a convolution takes two vectors that are not empty, not shapes {a.shape} and {v.shape}"
        )
    starts = {
        "full": (0, len(a) + len(v) - 1),
        "same": ((len(v) - 1) // 2, len(a)),
        "valid": (len(v) - 1, len(a) - len(v) + 1),
    }
    if mode not in starts:
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not {mode!r}")
    full = _by_transforms(a, v, fmt) if len(v) > SHORT_KERNEL else None
    start, count = starts[mode]
    return (_by_windows(a, v) if full is None else full)[start : start + count].copy()


def correlate(a: Tree, v: Tree, mode: str = "valid") -> Tree:
    a, v = as_array(a), as_array(v)
    if a.ndim == v.ndim == 1 and len(v) > len(a):  # NumPy swaps them, which decides the middle of "same"
        return correlate(v, a, mode)[::-1].conj()
    return convolve(a, np.flip(np.conjugate(v)), mode)


def vander(x: Tree, N: int | None = None, increasing: bool = False) -> Tree:
    """Takes the products so far, each of which is as accurate as `prod`."""
    if (x := as_array(x)).ndim != 1:
        raise ValueError(f"a Vandermonde matrix takes a vector, not shape {x.shape}")
    count = len(x) if N is None else N
    factors: Tree = stack([filled_like(x, True), *[x] * (count - 1)], 1)[:, :count]
    return factors.cumprod(1)[:, :: 1 if increasing else -1].copy()
