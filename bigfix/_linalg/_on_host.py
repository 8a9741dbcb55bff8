"""The solvers' steps on the host, which answer for small matrices and check the kernels of _entries.py."""

from collections.abc import Callable
from operator import mul
from typing import NamedTuple

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from bigfix._ir._host_time import STEP_SECONDS, WORD_SECONDS, product_seconds
from bigfix._ir._on_host import length, shifted, wrapped
from bigfix._matrix._product import SignedPair
from bigfix._memory._on_host import selected, values_of, work_of
from bigfix._memory._selection import Strided
from bigfix._memory._storage import Form, Shape, Storage, holding
from bigfix._numbers._marks import Element, fitted
from bigfix._runtime._offload import Work

Weights = tuple[int, int, int]  # below the diagonal, on it and above it
Floating = tuple[NDArray[np.int64], NDArray[np.int32]]  # mantissas and exponents


class Term(NamedTuple):
    """One term of `combine`: floor(entry * 2**shift), times the weight for its side of the diagonal."""

    storage: Storage
    strides: tuple[int, ...]
    shift: int
    weights: Weights


def work(form: Form, steps: int, *operands: Storage) -> Work:
    """Returns the cost of so many steps of Python for each entry of this form."""
    return work_of(form, form.size * steps * (STEP_SECONDS + WORD_SECONDS * form.dtype.words), *operands)


def combined(
    form: Form, sides: list[int], terms: list[Term], read: Callable[[Term], list[Element]]
) -> list[Element]:
    """Returns entries of a sum. `sides` index the weights, and `read` gives a term's entries."""
    totals: list[Element] = [0] * len(sides)
    for term in terms:
        weights, shift = term.weights, term.shift
        totals = [
            t + weights[side] * shifted(x, shift)
            for t, side, x in zip(totals, sides, read(term), strict=True)
        ]
    return [fitted(total, 32 * form.dtype.words) for total in totals]


def combine(form: Form, shape: Shape, bits: int, a: Term, b: Term | None = None) -> Storage:
    sides = [1 + (j > i) - (j < i) for i in range(shape[1]) for j in range(shape[2])] * shape[0]
    terms = [a, b] if b else [a]
    return holding(
        form, combined(form, sides, terms, lambda x: selected(x.storage, Strided(shape, 0, x.strides)))
    )


def product_work(form: Form, a: tuple[Storage, ...], b: tuple[Storage, ...], depth: int) -> Work:
    each = depth * product_seconds(a[0].dtype.words, b[0].dtype.words) + 8 * STEP_SECONDS
    return work_of(form, form.size * len(a) * len(b) * each, *a, *b)


def _lines(storage: Storage, shape: Shape, strides: tuple[int, ...], depth: int) -> list[list[Element]]:
    """Returns the `depth` factors of each entry of a result. A fourth stride leads from one to the next."""
    values, step = values_of(storage), sum(strides[3:]) or 1
    starts = Strided(shape, 0, strides[:3]).indices().ravel().tolist()
    lines = {start: values[start : start + depth * step : step] for start in set(starts)}
    return list(map(lines.__getitem__, starts))


def sum_products(
    form: Form,
    a: tuple[tuple[Storage, ...], tuple[int, ...]],
    b: tuple[tuple[Storage, ...], tuple[int, ...]],
    depth: int,
    low: int,
    terms: list[SignedPair],
) -> Storage:
    """Returns one part of a product without its `low` lowest words. A factor is its parts and its strides."""
    totals: list[Element] = [0] * form.size
    for i, j, sign in terms:
        left, right = _lines(a[0][i], form.shape, a[1], depth), _lines(b[0][j], form.shape, b[1], depth)
        totals = [t + sign * sum(map(mul, x, y)) for t, x, y in zip(totals, left, right, strict=True)]
    return holding(form, [total >> 32 * low for total in totals])


def longest(parts: tuple[Storage, ...]) -> int:
    return max(int(length(extreme(values_of(part)))) for part in parts for extreme in (min, max))


def as_floating(raw: Element) -> tuple[int, int]:
    """Returns a 64-bit mantissa, rounded down, and an exponent."""
    return int(shifted(raw, 64 - length(raw))), length(raw) - 64


def to_floating(storage: Storage) -> Floating:
    pairs = np.array(list(map(as_floating, values_of(storage))), np.int64).reshape(*storage.shape, 2)
    return pairs[..., 0], pairs[..., 1].astype(np.int32)


def as_integers(form: Form, mantissas: NDArray[np.int64], exponents: NDArray[np.int32]) -> list[Element]:
    bits, pairs = (
        32 * form.dtype.words,
        zip(mantissas.ravel().tolist(), exponents.ravel().tolist(), strict=True),
    )
    return [wrapped(shifted(mpz(mantissa), min(exponent, bits)), bits) for mantissa, exponent in pairs]


def from_floating(form: Form, mantissas: NDArray[np.int64], exponents: NDArray[np.int32]) -> Storage:
    return holding(form, as_integers(form, mantissas, exponents))
