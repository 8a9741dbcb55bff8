"""Makes storages of random fractions, or of consecutive integers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._numbers._marks import Element
from bigfix._numbers._types import INT64
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._choice import Device
from bigfix._runtime._kernels import kernels
from bigfix._runtime._offload import Work, offloaded

from . import _packing
from ._on_host import MOVE_SECONDS, converting_seconds, work_of
from ._side import elements_of
from ._storage import Form, Shape, Storage, empty, form_of, holding

DRAW_SECONDS = 3e-8  # that NumPy takes for a random word
DRAWN_WORDS = 1 << 16  # at once, so that NumPy's temporaries stay in the cache


def _drawn(indices: NDArray[np.int64], form: Form, seed: int) -> list[Element]:
    """Returns the fractions at these flat indices, from the Philox4x32-10 generator of cl/random.cl."""
    groups, fraction = -(-form.dtype.words // 4), (1 << form.dtype.frac_bits) - 1
    counters: Any = np.meshgrid(indices.astype(np.uint64), np.arange(groups, dtype=np.uint64), indexing="ij")
    (a, b), (c, d), low = counters, np.zeros_like(counters), 2**32 - 1
    for step in range(10):
        p, q = 0xD2511F53 * a, 0xCD9E8D57 * c
        keys = seed + 0x9E3779B9 * step & low, (seed >> 32) + 0xBB67AE85 * step & low
        a, b, c, d = q >> 32 ^ b ^ keys[0], q & low, p >> 32 ^ d ^ keys[1], p & low
    rows = np.stack([a, b, c, d], axis=-1).astype("<u4").reshape(len(indices), -1)
    return [raw & fraction for raw in _packing.values(rows, None)]


def _draw_on_host(form: Form, seed: int) -> Storage:
    pieces = np.array_split(np.arange(form.size), 1 + form.size * form.dtype.words // DRAWN_WORDS)
    return holding(form, [raw for piece in pieces if piece.size for raw in _drawn(piece, form, seed)])


def _drawing(form: Form, seed: int) -> Work:
    return work_of(form, converting_seconds(form, form.size) + DRAW_SECONDS * form.size * form.dtype.words)


def _compare_fractions(storage: Storage, form: Form, seed: int) -> Iterator[Comparison]:
    for run in sample(form.size):
        expected = _drawn(run, form, seed)
        yield Comparison(map(hash, expected), elements_of(storage, run) == expected)


@offloaded(_draw_on_host, _drawing)
@checked(_compare_fractions)
def random_fractions(form: Form, seed: int) -> Storage:
    """Returns uniform numbers in [0, 1), which are the same on every device."""
    storage, words = Storage(form), form.dtype.words
    fill = kernels(form.runtime, "random.cl", LAYOUT=form.layout.name)["random_fractions"]
    items = form.size * -(-words // 4)
    fill(items, storage.buffer, form.size, words, form.span, form.pitch, form.dtype.frac_bits, seed)
    return storage


def _count_on_host(device: Device, shape: Shape) -> Storage:
    form = form_of(device, shape, INT64)
    return holding(form, list(range(form.size)))


def _counting(device: Device, shape: Shape) -> Work:
    form = form_of(device, shape, INT64)
    return work_of(form, MOVE_SECONDS * form.size)


def _compare_count(storage: Storage, device: Device, shape: Shape) -> Iterator[Comparison]:
    for run in sample(storage.size):
        yield Comparison(run.tolist(), elements_of(storage, run) == run.tolist())


@offloaded(_count_on_host, _counting)
@checked(_compare_count)
def counting(device: Device, shape: Shape) -> Storage:
    """Returns a new storage of the int64s 0, 1, 2, ..., in C order."""
    storage = empty(device, shape, INT64)
    kernels(storage.runtime, "count.cl")["count"](storage.size, storage.buffer, storage.form.pitch)
    return storage
