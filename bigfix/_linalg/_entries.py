"""Launches the kernels of cl/matrix/entries.cl, which take integers of any width without compiling again."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyopencl import cltypes

from bigfix._ir._on_host import length, shifted, wrapped
from bigfix._matrix._launching import described, launch, plain_group, vector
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

WORD_COST = 20  # in limb products, of a word that is read and written
MEASURED_EACH = 8
CHECKED_ENTRIES = 128  # the most that the host reads for one result; the first so many stand in for more

Weights = tuple[int, int, int]  # below the diagonal, on it and above it


class Term(NamedTuple):
    """The floor of an operand times 2**shift, times its weights."""

    storage: Storage
    steps: tuple[int, ...]
    shift: int
    weights: Weights

    @property
    def arguments(self) -> tuple[Any, ...]:
        weights = np.array([*self.weights, self.shift], np.int32).view(cltypes.int4)[0]
        return *described(self.storage), vector(*self.steps), weights


def refuse_width(bits: int) -> None:
    if bits > MAX_BITS:
        raise np.linalg.LinAlgError(
            f"this needs working numbers of over {MAX_BITS:,} bits, which is the limit"
        )


def working_form(device: Device, shape: Shape, bits: int) -> Form:
    refuse_width(bits)
    return form_of(device, shape, integer_format(bits), TILED if device._hardware.gpu else ROWS)


def _kernel(runtime: Runtime, name: str) -> Kernel:
    return kernels(runtime, "matrix/entries.cl", LANES=1, PTX=0, OVERFLOW=f"{Mark.OVERFLOW:d}")[name]


def _launch(runtime: Runtime, name: str, items: int, cost: float, *arguments: Any) -> None:
    launch(runtime, _kernel(runtime, name), items, plain_group(runtime), cost, *arguments)


def _raws(storage: Storage, indices: Any) -> list[int]:
    """Whatever their marks say, as the kernels read them."""
    unmarked = Side.of(storage.form)._replace(span=0)
    return [raw for raw, _ in unmarked.read(storage.runtime, storage.buffer, indices)]


def _compare_sums(
    result: Storage, form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None
) -> Iterator[Comparison]:
    for run in sample(form.size):
        at, totals = np.unravel_index(run, shape), [0] * len(run)
        for term in filter(None, (a, b)):
            weights = np.take(term.weights, 1 + np.sign(at[2] - at[1])).tolist()
            raws = _raws(term.storage, np.dot(term.steps, at))
            totals = [
                t + w * shifted(raw, term.shift) for t, w, raw in zip(totals, weights, raws, strict=True)
            ]
        expected = [(0, Mark.OVERFLOW) if length(t) > 32 * form.dtype.words else (t, 0) for t in totals]
        yield Comparison(map(hash, totals), elements_of(result, run) == expected)


@checked(_compare_sums)
def combine(form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None) -> Storage:
    """The sum, which fits `bits` bits, in a form with as many elements as `shape`."""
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
    parts: tuple[Storage, ...]
    words: int
    steps: tuple[int, ...]  # along the result's three axes, and from term to term


def product_cost(a: Operand, b: Operand, depth: int) -> float:
    """Of one entry of `sum_products`."""
    return depth * (4 * a.words * b.words + WORD_COST * (a.words + b.words))


def _compare_products(
    result: Storage,
    form: Form,
    a: Operand,
    b: Operand,
    depth: int,
    low: int,
    terms: list[tuple[int, int, int]],
) -> Iterator[Comparison]:
    if depth > CHECKED_ENTRIES:
        sum_products(form, a, b, CHECKED_ENTRIES, low, terms)
        return

    def line(x: Operand, part: int, at: Any) -> list[int]:
        indices = np.dot(x.steps[:3], at) + np.arange(depth) * sum(x.steps[3:])
        return [wrapped(raw, 32 * x.words) for raw in _raws(x.parts[part], indices)]

    for run in sample(form.size):
        for at, got in zip(np.transpose(np.unravel_index(run, form.shape)), _raws(result, run), strict=True):
            total = sum(sign * sum(map(operator.mul, line(a, i, at), line(b, j, at))) for i, j, sign in terms)
            yield Comparison([hash(total)], abs(got - (total >> 32 * low)) <= 2)


@checked(_compare_products)
def sum_products(
    form: Form, a: Operand, b: Operand, depth: int, low: int, terms: list[tuple[int, int, int]]
) -> Storage:
    """`terms` names one or two pairs of parts, each with a sign."""
    (i, j, sign), (k, m, second_sign) = [*terms, (0, 0, 0)][:2]
    result = Storage(form)
    left = a.parts[i].buffer, *described(a.parts[k], a.words), vector(*a.steps)
    right = b.parts[j].buffer, *described(b.parts[m], b.words), vector(*b.steps)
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
    """The bits that hold every entry with its sign, or 0 if all are zero."""
    runtime = parts[0].runtime
    found, items = runtime.allocate(4, "a length"), -(-parts[0].size // MEASURED_EACH)
    _kernel(runtime, "clear")(1, found, group=1)
    for part in parts:
        cost = MEASURED_EACH * WORD_COST * part.dtype.words
        _launch(runtime, "measure", items, cost, part.size, items, *described(part), found)
    return int(runtime.download(found, (), np.int32))


def _compare_to_floating(result: tuple[Any, Any], storage: Storage) -> Iterator[Comparison]:
    for run in sample(storage.size):
        raws, got = _raws(storage, run), zip(*(part.flat[run].tolist() for part in result), strict=True)
        expected = [(shifted(raw, 64 - length(raw)), length(raw) - 64) for raw in raws]
        yield Comparison(map(hash, raws), list(got) == expected)


@checked(_compare_to_floating)
def to_floating(storage: Storage) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Mantissas of 64 bits and their exponents."""
    runtime, cost = storage.runtime, WORD_COST * storage.dtype.words
    mantissas, exponents = (runtime.allocate(size * storage.size, "a matrix of floats") for size in (8, 4))
    _launch(runtime, "to_floating", storage.size, cost, *described(storage), mantissas, exponents)
    return runtime.download(mantissas, storage.shape, np.int64), runtime.download(
        exponents, storage.shape, np.int32
    )


def _compare_from_floating(result: Storage, form: Form, *floats: Any) -> Iterator[Comparison]:
    for run in sample(form.size):
        bits, pairs = 32 * form.dtype.words, zip(*(part.flat[run].tolist() for part in floats), strict=True)
        expected = [
            (wrapped(shifted(mantissa, min(exponent, bits)), bits), 0) for mantissa, exponent in pairs
        ]
        yield Comparison(map(hash, expected), elements_of(result, run) == expected)


@checked(_compare_from_floating)
def from_floating(form: Form, mantissas: NDArray[np.int64], exponents: NDArray[np.int32]) -> Storage:
    result, runtime = Storage(form), form.runtime
    buffers = [runtime.upload(array, "a matrix of floats") for array in (mantissas, exponents)]
    _launch(runtime, "from_floating", form.size, WORD_COST * form.dtype.words, *buffers, *described(result))
    return result
