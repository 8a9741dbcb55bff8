"""Launches the kernels of cl/matrix/entries.cl: sums, small products, bit lengths and conversions.

The solvers change widths at every step, and ordinary array operations would compile a kernel for each width.
These take it as an argument. Each function is `checked`: the `_compare_...` function above it recomputes a
sample on the host, to catch a driver that miscompiles.
"""

import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bigfix._ir._on_host import length, shifted, wrapped
from bigfix._matrix._launching import Vector, described, launch, plain_group, vector
from bigfix._matrix._product import SignedPair
from bigfix._memory._side import Side, elements_of
from bigfix._memory._storage import Form, Shape, Storage, form_of, leading
from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import MAX_BITS
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._choice import Device
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel, kernels
from bigfix._runtime._layout import ROWS, TILED
from bigfix._runtime._opencl import Buffer, cltypes

WORD_COST = 20  # in limb products, of a word that is read and written
MEASURED_EACH = 8  # entries for each work-item of `longest`
CHECKED_ENTRIES = 128  # the most that the host reads for one check; more are checked by a prefix

Weights = tuple[int, int, int]  # below the diagonal, on it and above it
Floating = tuple[NDArray[np.int64], NDArray[np.int32]]  # mantissas and exponents


class Term(NamedTuple):
    """One term of `combine`: floor(entry * 2**shift), times the weight for its side of the diagonal."""

    storage: Storage
    strides: tuple[int, ...]
    shift: int
    weights: Weights

    @property
    def arguments(self) -> tuple[Buffer, Vector, Vector, Vector]:
        weights = np.array([*self.weights, self.shift], np.int32).view(cltypes.int4)[0]
        return *described(self.storage), vector(*self.strides), weights


def refuse_width(bits: int) -> None:
    """Raises LinAlgError if working numbers of this width are beyond bigfix's limit."""
    if bits > MAX_BITS:
        raise np.linalg.LinAlgError(
            f"this needs working numbers of over {MAX_BITS:,} bits, which is the limit"
        )


def working_form(device: Device, shape: Shape, bits: int) -> Form:
    """Returns the form for integers of `bits` bits, in a layout that suits these kernels on the device."""
    refuse_width(bits)
    return form_of(device, shape, integer_format(bits), TILED if device._hardware.gpu else ROWS)


def _kernel(runtime: Runtime, name: str) -> Kernel:
    return kernels(runtime, "matrix/entries.cl", LANES=1, PTX=0, OVERFLOW=f"{Mark.OVERFLOW:d}")[name]


def _launch(runtime: Runtime, name: str, items: int, cost: float, *arguments: object) -> None:
    launch(runtime, _kernel(runtime, name), items, plain_group(runtime), cost, *arguments)


def _raws(storage: Storage, indices: ArrayLike) -> list[int]:
    """Reads entries as the kernels do, whatever their marks say."""
    unmarked = Side.of(storage.form)._replace(span=0)
    return [raw for raw, _ in unmarked.read(storage.runtime, storage.buffer, indices)]


def _compare_sums(
    result: Storage, form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None
) -> Iterator[Comparison]:
    for run in sample(form.size):
        at, totals = np.unravel_index(run, shape), [0] * len(run)
        for term in filter(None, (a, b)):
            weights = np.take(term.weights, 1 + np.sign(at[2] - at[1])).tolist()
            raws = _raws(term.storage, np.dot(term.strides, at))
            totals = [
                t + w * shifted(raw, term.shift) for t, w, raw in zip(totals, weights, raws, strict=True)
            ]
        expected = [(0, Mark.OVERFLOW) if length(t) > 32 * form.dtype.words else (t, 0) for t in totals]
        yield Comparison(map(hash, totals), elements_of(result, run) == expected)


@checked(_compare_sums)
def combine(form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None) -> Storage:
    """Returns the sum of one or two terms, which must fit `bits` bits, stored in `form`.

    `shape` is (stack, rows, columns), and `form` has as many elements. An entry that overflows the form is
    marked.
    """
    result, words = Storage(form), max(form.dtype.words, -(-bits // 32))
    operands = *a.arguments, *(b or a._replace(weights=(0, 0, 0))).arguments
    _launch(
        form.runtime,
        "combine",
        form.size,
        WORD_COST * words,
        *shape[1:],
        *operands,
        *described(result),
        words,
    )
    return result


class Operand(NamedTuple):
    """One factor of `sum_products`, of whose entries only the low `words` are read."""

    parts: tuple[Storage, ...]
    words: int
    strides: tuple[int, ...]  # along the result's three axes, and from term to term


def product_cost(a: Operand, b: Operand, depth: int) -> float:
    """Estimates the cost of one entry of `sum_products`, in limb products."""
    return depth * (4 * a.words * b.words + WORD_COST * (a.words + b.words))


def _compare_products(
    result: Storage,
    form: Form,
    a: Operand,
    b: Operand,
    depth: int,
    low: int,
    terms: list[SignedPair],
) -> Iterator[Comparison]:
    if depth > CHECKED_ENTRIES:
        sum_products(form, a, b, CHECKED_ENTRIES, low, terms)
        return

    def line(x: Operand, part: int, at: NDArray[np.intp]) -> list[int]:
        indices = np.dot(x.strides[:3], at) + np.arange(depth) * sum(x.strides[3:])
        return [wrapped(raw, 32 * x.words) for raw in _raws(x.parts[part], indices)]

    for run in sample(form.size):
        for at, got in zip(np.transpose(np.unravel_index(run, form.shape)), _raws(result, run), strict=True):
            total = sum(sign * sum(map(operator.mul, line(a, i, at), line(b, j, at))) for i, j, sign in terms)
            yield Comparison([hash(total)], abs(got - (total >> 32 * low)) <= 2)


@checked(_compare_products)
def sum_products(
    form: Form, a: Operand, b: Operand, depth: int, low: int, terms: list[SignedPair]
) -> Storage:
    """Returns one part of a product, with each entry a sum of `depth` terms, without its `low` lowest words.

    `terms` lists the one or two real products in that part. The result is within two ulps.
    """
    (i, j, sign), (k, m, second_sign) = [*terms, (0, 0, 0)][:2]
    result = Storage(form)
    left = a.parts[i].buffer, *described(a.parts[k], a.words), vector(*a.strides)
    right = b.parts[j].buffer, *described(b.parts[m], b.words), vector(*b.strides)
    arguments = *form.shape[1:], depth, low, *left, *right, sign, second_sign, *described(result)
    _launch(form.runtime, "sum_products", form.size, len(terms) * product_cost(a, b, depth), *arguments)
    return result


def _compare_longest(found: int, parts: tuple[Storage, ...]) -> Iterator[Comparison]:
    if parts[0].size > CHECKED_ENTRIES:
        longest(tuple(leading(part, (CHECKED_ENTRIES,)) for part in parts))
        return
    raws = [raw for part in parts for raw in _raws(part, range(part.size))]
    yield Comparison(map(hash, raws), found == max(map(length, raws)))


@checked(_compare_longest)
def longest(parts: tuple[Storage, ...]) -> int:
    """Returns the greatest signed bit length of any entry, or 0 if all are zero."""
    runtime = parts[0].runtime
    found, items = runtime.allocate(4, "a length"), -(-parts[0].size // MEASURED_EACH)
    _kernel(runtime, "clear")(1, found, group=1)
    for part in parts:
        cost = MEASURED_EACH * WORD_COST * part.dtype.words
        _launch(runtime, "measure", items, cost, part.size, items, *described(part), found)
    return int(runtime.download(found, (), np.int32))


def _compare_to_floating(result: Floating, storage: Storage) -> Iterator[Comparison]:
    for run in sample(storage.size):
        raws, got = _raws(storage, run), zip(*(part.flat[run].tolist() for part in result), strict=True)
        expected = [(shifted(raw, 64 - length(raw)), length(raw) - 64) for raw in raws]
        yield Comparison(map(hash, raws), list(got) == expected)


@checked(_compare_to_floating)
def to_floating(storage: Storage) -> Floating:
    """Downloads each entry as a 64-bit mantissa, rounded down, and an exponent."""
    runtime, cost = storage.runtime, WORD_COST * storage.dtype.words
    mantissas, exponents = (runtime.allocate(size * storage.size, "a matrix of floats") for size in (8, 4))
    _launch(runtime, "to_floating", storage.size, cost, *described(storage), mantissas, exponents)
    return runtime.download(mantissas, storage.shape, np.int64), runtime.download(
        exponents, storage.shape, np.int32
    )


def _compare_from_floating(
    result: Storage, form: Form, mantissas: NDArray[np.int64], exponents: NDArray[np.int32]
) -> Iterator[Comparison]:
    for run in sample(form.size):
        bits = 32 * form.dtype.words
        pairs = zip(mantissas.flat[run].tolist(), exponents.flat[run].tolist(), strict=True)
        expected = [
            (wrapped(shifted(mantissa, min(exponent, bits)), bits), 0) for mantissa, exponent in pairs
        ]
        yield Comparison(map(hash, expected), elements_of(result, run) == expected)


@checked(_compare_from_floating)
def from_floating(form: Form, mantissas: NDArray[np.int64], exponents: NDArray[np.int32]) -> Storage:
    """Uploads the integers floor(mantissa * 2**exponent)."""
    result, runtime = Storage(form), form.runtime
    buffers = [runtime.upload(array, "a matrix of floats") for array in (mantissas, exponents)]
    _launch(runtime, "from_floating", form.size, WORD_COST * form.dtype.words, *buffers, *described(result))
    return result
