"""The choice of a layout by width and device, and the kernels that have special code for a layout."""

import numpy as np
import pytest

import bigfix as bf
from bigfix._memory._storage import Form
from bigfix._numbers._types import Format
from bigfix._runtime._layout import automatic_layout


@pytest.mark.parametrize(
    ("kind", "bits", "size", "layout"),
    [
        ("gpu", 960, 100, "transposed"),
        ("gpu", 1056, 100, "tiled"),
        ("gpu", 1056, 63, "transposed"),
        ("tensor cores", 4128, 1, "rows"),
        ("gpu", 4128, 100, "tiled"),
        ("gpu", 16_032, 100, "rows"),
        ("cpu", 9024, 100, "transposed"),
    ],
)
def test_the_automatic_layout(hardware, monkeypatch, kind, bits, size, layout):
    device = bf.zeros(1, bits=96).device
    monkeypatch.setattr(hardware, "gpu", kind != "cpu")
    monkeypatch.setattr(hardware, "tensor_cores", kind == "tensor cores")
    assert Form(device, (size,), Format(bits, 24), automatic_layout).layout.name == layout


@pytest.mark.parametrize("layout", ["tiled", "rows"])
@pytest.mark.parametrize("bits", [12_288, 12_384], ids=["aligned", "odd"])
def test_random_numbers_moves_and_sums(layout, bits):
    model = np.array(bf.random((5, 27), bits=bits, seed=1).to_raw(), object)
    with bf.options(layout=layout):
        a = bf.random((5, 27), bits=bits, seed=1)
        assert a.to_raw() == model.tolist()
        assert a.T[::-2, 1:].to_raw() == model.T[::-2, 1:].tolist()
        assert a[[3, 0]].to_raw() == model[[3, 0]].tolist()
        for axis in 0, 1:
            assert a.sum(axis).to_raw() == model.sum(axis).tolist()
            assert a.cumsum(axis).to_raw() == model.cumsum(axis).tolist()
