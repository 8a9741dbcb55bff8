"""The portable kernels at narrow widths, for a run under Oclgrind. See .ci/run."""

import copy
import math
from fractions import Fraction

import numpy as np
import pytest
from correctly_rounded import outcomes
from oracle import assert_same, check_hardest, check_products, factors, hardest, product

import bigfix as bf
from bigfix._api import _by_residues
from bigfix._backend import _launch
from bigfix._check._oracle import of_raws
from bigfix._integers import _folding, _modular
from bigfix._memory import _host
from bigfix._runtime._choice import Device
from bigfix._runtime._layout import LAYOUTS
from bigfix._runtime._options import tuned

# Oclgrind calls itself a CPU too, so the shapes that a GPU gets are asked for by name.
SHAPES = {
    "resident": ("resident", {"group": 8}),
    "resident in lanes": ("resident", {"lanes": 4}),
    "blocked": ("blocked", {"group": 8, "in_place": True, "workers": 16, "scratch_layout": "tiled"}),
    "blocked in lanes": ("blocked", {"lanes": 4}),
    "doubles in lanes": ("doubles", {"lanes": 4}),
    "blocked in local memory": ("blocked", {"group": 4, "temporaries": "slot", "in_place": False}),
    "team": ("team", {"group": 16}),
    "team in local memory": ("team", {"group": 16, "temporaries": "slot"}),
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


def test_floats(shape):
    x, y = np.random.default_rng(1).normal(size=(2, 16)) * 2.0 ** np.arange(0, 160, 10)
    x, y = np.r_[x, x[:7], 0], np.r_[y[::-1], np.nextafter(x[:4], 0), x[4:7], 0]  # which fill whole lanes
    results = bf.fuse(lambda a, b: (a - b, a * b))(*(bf.array(v, bits=53, floating=True) for v in (x, y)))
    assert [result.tolist() for result in results] == [(x - y).tolist(), (x * y).tolist()]


def test_every_primitive_in_a_loop_that_pauses(shape, monkeypatch):
    monkeypatch.setattr(_launch, "MAX_FUEL", 1)

    def step(i, z):
        return bf.where(z < 2, z * z << i, (z * 3 - 3) / 3).astype(bits=96).astype(bits=192)

    xs = [Fraction(k, 8) for k in range(65)]
    expected = xs
    for i in range(2):
        expected = [z * z * 2**i if z < 2 else z - 1 for z in expected]
    assert bf.fori_loop(0, 2, step, bf.array(xs, bits=192)).to_fractions() == expected


@pytest.mark.parametrize("name", ["resident", "blocked in lanes", "team in local memory"])
def test_a_function_with_its_tables(name):
    engine, fields = SHAPES[name]
    raws = [5 << 72, 0, -1, 3**45] * (16 if "lanes" in fields else 1)
    with bf.options(engine=engine), tuned(**fields):
        results = bf.log(bf.from_raw(raws, bits=96))
    assert outcomes(results) == [of_raws("log", results._dtype, raw)[0] for raw in raws]


@pytest.mark.parametrize("name", ["resident", "blocked in lanes", "team in local memory"])
def test_the_primitives_of_integers(name):
    engine, fields = SHAPES[name]
    xs, m = [3**50, -6, 0, 2**64 + 1] * (16 if "lanes" in fields else 1), 3**20 * 7
    with bf.options(engine=engine), tuned(**fields):
        results = bf.fuse(lambda x: (pow(x, 2**25 + 5, m), bf.gcd(x, m), bf.bitwise_count(x ^ m)))(
            bf.from_ints(xs)
        )
    expected = [(pow(x, 2**25 + 5, m), math.gcd(x, m), (x ^ m).bit_count()) for x in xs]
    assert list(zip(*(result.to_ints() for result in results), strict=True)) == expected


def test_powers_by_one_modulus(monkeypatch):
    monkeypatch.setattr(_folding, "LEAST_BITS", 64)
    monkeypatch.setattr(_folding, "suits", lambda hardware: True)
    monkeypatch.delattr(_modular, "powmod")  # which would stand in for a kernel that does not build
    xs, m = [3**k for k in range(100, 133)], 2**255 - 19
    assert bf.powmod(bf.from_ints(xs), 5, m).to_ints() == [pow(x, 5, m) for x in xs]


def test_products_spread_over_work_groups():
    with bf.options(engine="team"), tuned(group=32, spread_cost=1):
        check_products(1152, count=1)


AS_ON_A_GPU = {"group": 16, "residues": 4, "tile_blocks": 96}


@pytest.mark.parametrize("spread_cost", [1, 2**40])
@pytest.mark.parametrize(
    "fields", [{}, AS_ON_A_GPU, AS_ON_A_GPU | {"levels": range(6, 7), "tile_blocks": 128}]
)
def test_transforms(fields, spread_cost):
    with bf.options(engine="transform"), tuned(**fields, shortest=3, spread_cost=spread_cost):
        check_hardest(2208)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [3, 70])
def test_layouts(layout, size):
    with bf.options(layout=layout, engine="blocked"):
        a = bf.random(size, bits=96, seed=1)
        before = a.to_words()
        a[::-1] = a
        assert np.array_equal((a + 0).to_words(), before[::-1])


@pytest.mark.parametrize("count", [8, 17])
def test_rows_turned_in_local_memory(hardware, monkeypatch, count):
    words = np.random.default_rng(0).integers(2**32, size=(130, count), dtype=np.uint32)
    monkeypatch.setattr(hardware, "gpu", True)
    assert np.array_equal(bf.from_words(words).to_words()[:, :count], words)


@pytest.mark.parametrize(("gpu", "shape"), [(False, (17, 70)), (True, (33, 41))])
def test_slices_and_transposes(hardware, monkeypatch, gpu, shape):
    words = np.random.default_rng(0).integers(2**32, size=(*shape, 3), dtype=np.uint32)
    monkeypatch.setattr(hardware, "gpu", gpu)
    a = bf.from_words(words)
    assert np.array_equal(a.T.to_words(), words.transpose(1, 0, 2))
    assert np.array_equal(a[1:, 1:].to_words(), words[1:, 1:])


def test_long_division(shape):
    xs, ys = [(-3) ** (170 + k) for k in range(9)] * 8, [(-5) ** (13 * k) for k in range(9)] * 8
    results = bf.divmod(bf.from_ints(xs), bf.from_ints(ys))
    assert list(zip(*(r.to_ints() for r in results), strict=True)) == list(map(divmod, xs, ys))


def test_long_rows():
    with bf.options(layout="rows"):
        a = bf.random((2, 3), bits=2208, seed=1)
        model = np.array(a.to_raw(), object)
        assert a.T.to_raw() == model.T.tolist()
        assert a.sum(0).to_raw() == model.sum(0).tolist()
        with bf.options(engine="team"), tuned(group=32):
            n = bf.from_ints([-(3**2000)])
            for divisor in 7, 3**39:
                assert (n // divisor).to_ints() == [-(3**2000) // divisor]
            assert bf.invmod(bf.from_ints([2**1100]), 3**700).to_ints() == [pow(2, -1100, 3**700)]
        assert a.cumsum().to_raw() == model.cumsum().tolist()


@pytest.mark.parametrize("layout", ["transposed", "rows"])
def test_the_tensor_engine_s_twin(hardware, monkeypatch, layout):
    monkeypatch.setattr(hardware, "tensor_cores", True)
    xs, ys = factors(1152, count=2)
    with bf.options(engine="tensor", layout=layout):
        result = bf.from_raw(xs, bits=1152) * bf.from_raw(ys, bits=1152)
    assert_same(result, [product(x, y, 1128, 1152) for x, y in zip(xs, ys, strict=True)])


def test_the_warpgroup_engine_s_twin(hardware, monkeypatch):
    monkeypatch.setattr(hardware, "warpgroup_memory", hardware.local_memory)
    xs, ys = (column[-2:] for column in hardest(4224))
    with bf.options(engine="warpgroup", layout="rows"), tuned(shortest_unstaged=1):
        a, b = bf.from_raw(xs, bits=4224), bf.from_raw(ys, bits=4224)
        assert_same(a * b, [product(x, y, 4200, 4224) for x, y in zip(xs, ys, strict=True)])
        assert_same(bf.square(a[:1]), [product(xs[0], xs[0], 4200, 4224)])


def test_wide_sums():
    a, b = (bf.from_ints([-(3**600)] * 70) for _ in "ab")
    assert (a + b).to_ints() == [-2 * 3**600] * 70
    assert (a - b).to_ints() == [0] * 70


def test_ints_by_their_digits(monkeypatch):
    monkeypatch.setattr(_host, "MANY_INTS", 1)
    ints = [(-3) ** k for k in range(300)]
    assert bf.from_ints(ints).to_ints() == ints


@pytest.mark.parametrize("gpu", [False, True])
def test_reductions(hardware, monkeypatch, gpu):
    model = np.arange(600).reshape(2, 300) % 37 - 20
    a = bf.array(model, bits=768)
    monkeypatch.setattr(hardware, "gpu", gpu)
    for axis in (None, 0, 1):
        assert a.sum(axis).to_ints() == model.sum(axis).tolist()
        assert a.min(axis).to_ints() == model.min(axis).tolist()
        assert a.argmax(axis).tolist() == model.argmax(axis).tolist()
        assert a.cumsum(axis).to_ints() == model.cumsum(axis).tolist()
        assert a.argsort(axis).tolist() == model.argsort(axis, kind="stable").tolist()


def test_a_table_is_not_read_past_its_ends(shape):
    table = bf.from_ints([5, 6, 2**100])
    result = bf.fuse(lambda i: table[i])(bf.arange(-35, 35))
    assert result[bf.isvalid(result)].to_ints() == [5, 6, 2**100] * 2


@pytest.mark.parametrize("doubles", [False, True])
def test_a_matrix_product_by_residues(hardware, monkeypatch, doubles):
    posing = copy.copy(hardware)  # a device of its own, since each keeps its tables
    posing.doubles = doubles
    monkeypatch.setattr(_by_residues, "_term_cost", lambda *_: math.inf)
    x = np.array([(-3) ** k for k in range(35)], object).reshape(5, 7)
    a = bf.from_ints(x, bits=192, device=Device(hardware.index, posing))
    assert (a @ a.T).to_ints() == (x @ x.T).tolist()


def test_solvers():
    a = bf.array([[5, 4], [4, 5]], bits=96)
    assert bf.linalg.solve(a, [13, 14]).to_ints() == [1, 2]
    assert bf.linalg.eigvalsh(a).to_ints() == [1, 9]
