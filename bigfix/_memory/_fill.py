"""Fills a storage on its device: with random fractions, or with a count."""

from bigfix._numbers._types import INT64
from bigfix._runtime._choice import Device
from bigfix._runtime._kernels import kernels

from ._storage import Shape, Storage, empty


def fill_randomly(storage: Storage, seed: int) -> None:
    form, words = storage.form, storage.dtype.words
    fill = kernels(form.runtime, "random.cl", LAYOUT=form.layout.name)["random_fractions"]
    items = form.size * -(-words // 4)
    fill(items, storage.buffer, form.size, words, form.span, form.pitch, storage.dtype.frac_bits, seed)


def counting(device: Device, shape: Shape) -> Storage:
    """The int64s 0, 1, 2, ..., in C order."""
    storage = empty(device, shape, INT64)
    kernels(storage.runtime, "count.cl")["count"](storage.size, storage.buffer, storage.form.pitch)
    return storage
