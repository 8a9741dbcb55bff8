"""The move through local memory, which only a GPU takes of its own accord."""

import numpy as np
import pytest

import bigfix as bf
from bigfix._memory import _move, _storage


@pytest.fixture(autouse=True)
def staged(monkeypatch):
    monkeypatch.setattr(_move, "direct", _move.staged)


@pytest.mark.parametrize("layout", ["transposed", "tiled"])
@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize(("size", "count"), [(2, 8), (128, 16), (129, 17), (700, 50)])
def test_rows_come_in_extended_and_go_out_whole(monkeypatch, layout, signed, size, count):
    monkeypatch.setattr(_storage, "STAGING_BYTES", 2**16)  # so that pieces start inside a tile
    words = np.random.default_rng(size).integers(2**32, size=(size, count), dtype=np.uint32)
    with bf.options(layout=layout):
        a = bf.from_words(words, signed=signed)
    assert a.to_raw() == [int.from_bytes(row.tobytes(), "little", signed=signed) for row in words]


@pytest.mark.parametrize("layouts", [("rows", "transposed"), ("transposed", "rows")])
def test_marks_go_along(layouts):
    divisors = np.arange(150) % 7
    with bf.options(layout=layouts[0]):
        a = 60 // bf.array(divisors, bits=288)
    with bf.options(layout=layouts[1]):
        joined = bf.concatenate([a, a])
    assert bf.isvalid(joined).tolist() == (divisors > 0).tolist() * 2
