"""The portable kernels at narrow widths, for a run under Oclgrind. See .ci/run."""

from fractions import Fraction

import numpy as np
import pytest
from oracle import check_products

import bigfix as bf
from bigfix._backend import _engines, _launch
from bigfix._memory import _reduce
from bigfix._runtime._layout import LAYOUTS
from bigfix._runtime._options import tuned

# Oclgrind calls itself a CPU too, so the shapes that a GPU gets are asked for by name.
SHAPES = {
    "resident": ("resident", {"group": 8}),
    "resident in lanes": ("resident", {"lanes": 4}),
    "blocked": ("blocked", {"group": 8, "in_place": True, "workers": 16, "scratch_layout": "tiled"}),
    "blocked in lanes": ("blocked", {"lanes": 4}),
    "blocked in local memory": ("blocked", {"group": 4, "temporaries": "shared", "in_place": False}),
    "team": ("team", {"group": 16}),
    "team in local memory": ("team", {"group": 16, "temporaries": "shared"}),
}


@pytest.fixture(params=SHAPES)
def shape(request):
    engine, fields = SHAPES[request.param]
    with bf.options(engine=engine), tuned(**fields):
        yield


def test_it_is_oclgrind():
    assert "Oclgrind" in bf.zeros(1, bits=96).device.name


def test_products(shape):
    check_products(384, count=8)


def test_every_primitive_in_a_loop_that_pauses(shape, monkeypatch):
    monkeypatch.setattr(_launch, "MAX_FUEL", 1)

    def step(i, z):
        return bf.where(z < 2, z * z << i, z - 1).astype(bits=96).astype(bits=192)

    xs = [Fraction(k, 8) for k in range(65)]
    expected = xs
    for i in range(2):
        expected = [z * z * 2**i if z < 2 else z - 1 for z in expected]
    assert bf.fori_loop(0, 2, step, bf.array(xs, bits=192)).to_fractions() == expected


def test_products_shared_among_work_groups(monkeypatch):
    monkeypatch.setattr(_engines, "SHARED_PRODUCTS", 1)
    with bf.options(engine="team"), tuned(group=32):
        check_products(1152, count=1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [3, 70])
def test_layouts(layout, size):
    with bf.options(layout=layout, engine="blocked"):
        a = bf.random(size, bits=96, seed=1)
        before = a.to_words()
        a[::-1] = a
        assert np.array_equal((a + 0).to_words(), before[::-1])


@pytest.mark.parametrize("count", [8, 17])
def test_rows_staged_in_local_memory(hardware, monkeypatch, count):
    words = np.random.default_rng(0).integers(2**32, size=(130, count), dtype=np.uint32)
    monkeypatch.setattr(hardware, "gpu", True)
    assert np.array_equal(bf.from_words(words).to_words()[:, :count], words)


@pytest.mark.parametrize("gpu", [False, True])
def test_reductions(hardware, monkeypatch, gpu):
    model = np.arange(600).reshape(2, 300) % 37 - 20
    a = bf.array(model, bits=768)
    monkeypatch.setattr(hardware, "gpu", gpu)
    _reduce._kernel.cache_clear()
    for axis in (None, 0, 1):
        assert a.sum(axis).to_ints() == model.sum(axis).tolist()
        assert a.min(axis).to_ints() == model.min(axis).tolist()
