"""Fills a storage on its device, with random fractions or with consecutive integers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bigfix._numbers._types import INT64
from bigfix._runtime._checks import Comparison, checked, sample
from bigfix._runtime._choice import Device
from bigfix._runtime._kernels import kernels

from ._side import elements_of
from ._storage import Shape, Storage, empty


def _compare_fractions(_: None, storage: Storage, seed: int) -> Iterator[Comparison]:
    """Checks a sample against NumPy code for the Philox4x32-10 generator of cl/random.cl."""
    groups, fraction = -(-storage.dtype.words // 4), (1 << storage.dtype.frac_bits) - 1
    for run in sample(storage.size):
        counters: Any = np.meshgrid(run.astype(np.uint64), np.arange(groups, dtype=np.uint64), indexing="ij")
        (a, b), (c, d), low = counters, np.zeros_like(counters), 2**32 - 1
        for step in range(10):
            p, q = 0xD2511F53 * a, 0xCD9E8D57 * c
            keys = seed + 0x9E3779B9 * step & low, (seed >> 32) + 0xBB67AE85 * step & low
            a, b, c, d = q >> 32 ^ b ^ keys[0], q & low, p >> 32 ^ d ^ keys[1], p & low
        drawn = np.stack([a, b, c, d], axis=-1).astype("<u4")
        expected = [(int.from_bytes(words.tobytes(), "little") & fraction, 0) for words in drawn]
        yield Comparison(map(hash, expected), elements_of(storage, run) == expected)


@checked(_compare_fractions)
def fill_randomly(storage: Storage, seed: int) -> None:
    """Fills the storage with uniform numbers in [0, 1), which are the same on every device."""
    form, words = storage.form, storage.dtype.words
    fill = kernels(form.runtime, "random.cl", LAYOUT=form.layout.name)["random_fractions"]
    items = form.size * -(-words // 4)
    fill(items, storage.buffer, form.size, words, form.span, form.pitch, storage.dtype.frac_bits, seed)


def _compare_count(storage: Storage, device: Device, shape: Shape) -> Iterator[Comparison]:
    for run in sample(storage.size):
        yield Comparison(run.tolist(), elements_of(storage, run) == [(n, 0) for n in run.tolist()])


@checked(_compare_count)
def counting(device: Device, shape: Shape) -> Storage:
    """Returns a new storage of the int64s 0, 1, 2, ..., in C order."""
    storage = empty(device, shape, INT64)
    kernels(storage.runtime, "count.cl")["count"](storage.size, storage.buffer, storage.form.pitch)
    return storage
