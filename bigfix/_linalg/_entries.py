"""Launches the kernels of cl/matrix/entries.cl: sums, small products, bit lengths and conversions.

The solvers change widths at every step, and ordinary array operations would compile a kernel for each width.
These take it as an argument. Each function is `checked`: the `_compare_...` function above it recomputes a
sample on the host, to catch a driver that miscompiles. Its twin in _on_host.py answers for small matrices.
"""

import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bigfix._ir._on_host import length, wrapped
from bigfix._matrix._launching import Vector, described, launch, plain_group, vector
from bigfix._matrix._product import SignedPair
from bigfix._memory._side import elements_of
from bigfix._memory._storage import Form, Shape, Storage, form_of, leading
from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import MAX_BITS
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._choice import Device
from bigfix._runtime._device import Runtime
from bigfix._runtime._hardware import Hardware
from bigfix._runtime._kernels import Kernel, kernels
from bigfix._runtime._layout import ROWS, TILED, Layout
from bigfix._runtime._offload import Work, offloaded
from bigfix._runtime._opencl import Buffer, cltypes

from . import _on_host
from ._on_host import Floating, Term

WORD_COST = 20  # in limb products, of a word that is read and written
MEASURED_EACH = 8  # entries for each work-item of `longest`
CHECKED_ENTRIES = 128  # the most that the host reads for one check; more are checked by a prefix


def refuse_width(bits: int) -> None:
    """Raises LinAlgError if working numbers of this width are beyond bigfix's limit."""
    if bits > MAX_BITS:
        raise np.linalg.LinAlgError(
            f"this needs working numbers of over {MAX_BITS:,} bits, which is the limit"
        )


def _working_layout(hardware: Hardware, bits: int) -> Layout:
    return TILED if hardware.gpu else ROWS


def working_form(device: Device, shape: Shape, bits: int) -> Form:
    """Returns the form for integers of `bits` bits, in a layout that suits these kernels on the device."""
    refuse_width(bits)
    return form_of(device, shape, integer_format(bits), _working_layout)


def _kernel(runtime: Runtime, name: str) -> Kernel:
    return kernels(runtime, "matrix/entries.cl", LANES=1, PTX=0, OVERFLOW=f"{Mark.OVERFLOW:d}")[name]


def _launch(runtime: Runtime, name: str, items: int, cost: float, *arguments: object) -> None:
    launch(runtime, _kernel(runtime, name), items, plain_group(runtime), cost, *arguments)


def _arguments(term: Term) -> tuple[Buffer, Vector, Vector, Vector]:
    weights = np.array([*term.weights, term.shift], np.int32).view(cltypes.int4)[0]
    return *described(term.storage), vector(*term.strides), weights


def _compare_sums(
    result: Storage, form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None
) -> Iterator[Comparison]:
    for run in sample(form.size):
        at = np.unravel_index(run, shape)
        expected = _on_host.combined(
            form,
            (1 + np.sign(at[2] - at[1])).tolist(),
            [a, b] if b else [a],
            lambda term, at=at: elements_of(term.storage, np.dot(term.strides, at)),  # type: ignore[misc]
        )
        yield Comparison(map(hash, expected), elements_of(result, run) == expected)


def _combining(form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None) -> Work:
    return _on_host.work(form, 8, a.storage, (b or a).storage)


@offloaded(_on_host.combine, _combining)
@checked(_compare_sums)
def combine(form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None) -> Storage:
    """Returns the sum of one or two terms, which must fit `bits` bits, stored in `form`.

    `shape` is (stack, rows, columns), and `form` has as many elements. An entry that overflows the form is
    marked.
    """
    result, words = Storage(form), max(form.dtype.words, -(-bits // 32))
    operands = *_arguments(a), *_arguments(b or a._replace(weights=(0, 0, 0)))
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
        return [wrapped(raw, 32 * x.words) for raw in elements_of(x.parts[part], indices)]

    for run in sample(form.size):
        for at, got in zip(
            np.transpose(np.unravel_index(run, form.shape)), elements_of(result, run), strict=True
        ):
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
    raws = [raw for part in parts for raw in elements_of(part, range(part.size))]
    yield Comparison(map(hash, raws), found == max(map(length, raws)))


@offloaded(_on_host.longest, lambda parts: _on_host.work(parts[0].form, len(parts), *parts))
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
        raws, got = elements_of(storage, run), zip(*(part.flat[run].tolist() for part in result), strict=True)
        yield Comparison(map(hash, raws), list(got) == list(map(_on_host.as_floating, raws)))


@offloaded(_on_host.to_floating, lambda storage: _on_host.work(storage.form, 8, storage))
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
        expected = _on_host.as_integers(form, mantissas.flat[run], exponents.flat[run])
        yield Comparison(map(hash, expected), elements_of(result, run) == expected)


@offloaded(_on_host.from_floating, lambda form, mantissas, exponents: _on_host.work(form, 8))
@checked(_compare_from_floating)
def from_floating(form: Form, mantissas: NDArray[np.int64], exponents: NDArray[np.int32]) -> Storage:
    """Uploads the integers floor(mantissa * 2**exponent)."""
    result, runtime = Storage(form), form.runtime
    buffers = [runtime.upload(array, "a matrix of floats") for array in (mantissas, exponents)]
    _launch(runtime, "from_floating", form.size, WORD_COST * form.dtype.words, *buffers, *described(result))
    return result
