"""Fills a storage with random fractions."""

from bigfix._runtime._kernels import kernels

from ._storage import Storage


def fill_randomly(storage: Storage, seed: int) -> None:
    form, words = storage.form, storage.dtype.words
    fill = kernels(form.runtime, "random.cl", LAYOUT=form.layout.name)["random_fractions"]
    items = form.size * -(-words // 4)
    fill(items, storage.buffer, form.size, words, form.span, form.pitch, storage.dtype.frac_bits, seed)
