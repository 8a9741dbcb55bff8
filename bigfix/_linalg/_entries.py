"""Launches the kernels of cl/matrix/entries.cl, which take integers of any width without compiling again."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyopencl import cltypes

from bigfix._matrix._launching import described, launch, plain_group, vector
from bigfix._memory._storage import Form, Shape, Storage, form_of
from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import MAX_BITS
from bigfix._runtime._choice import Device
from bigfix._runtime._device import Runtime
from bigfix._runtime._kernels import Kernel, kernels
from bigfix._runtime._layout import ROWS, TILED

WORD_COST = 20  # in limb products, of a word that is read and written
MEASURED_EACH = 8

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


def longest(parts: tuple[Storage, ...]) -> int:
    """The bits that hold every entry with its sign, or 0 if all are zero."""
    runtime = parts[0].runtime
    found, items = runtime.allocate(4, "a length"), -(-parts[0].size // MEASURED_EACH)
    _kernel(runtime, "clear")(1, found, group=1)
    for part in parts:
        cost = MEASURED_EACH * WORD_COST * part.dtype.words
        _launch(runtime, "measure", items, cost, part.size, items, *described(part), found)
    return int(runtime.download(found, (), np.int32))


def to_floating(storage: Storage) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Mantissas of 64 bits and their exponents."""
    runtime, cost = storage.runtime, WORD_COST * storage.dtype.words
    mantissas, exponents = (runtime.allocate(size * storage.size, "a matrix of floats") for size in (8, 4))
    _launch(runtime, "to_floating", storage.size, cost, *described(storage), mantissas, exponents)
    return runtime.download(mantissas, storage.shape, np.int64), runtime.download(
        exponents, storage.shape, np.int32
    )


def from_floating(form: Form, mantissas: NDArray[np.int64], exponents: NDArray[np.int32]) -> Storage:
    result, runtime = Storage(form), form.runtime
    buffers = [runtime.upload(array, "a matrix of floats") for array in (mantissas, exponents)]
    _launch(runtime, "from_floating", form.size, WORD_COST * form.dtype.words, *buffers, *described(result))
    return result
