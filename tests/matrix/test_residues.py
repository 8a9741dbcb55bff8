"""Matrix products in a residue number system, against Python's integers."""

import copy
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from correctly_rounded import outcomes
from miscompiling import faulty_device
from oracle import assert_same, fit, near_tie, nearest

import bigfix as bf
from bigfix._api import _by_residues, _dot
from bigfix._check._draw import awkward
from bigfix._matrix import _launching, _product, _tiling
from bigfix._matrix._portable import Portable
from bigfix._matrix._tensor import Tensor
from bigfix._numbers._marks import Mark
from bigfix._runtime._choice import Device
from bigfix._runtime._layout import LAYOUTS

MARKS = {mark.name: int(mark) for mark in Mark if mark}
_devices = {}


def device_for(name, hardware):
    """Returns the device at hand, posing as one that takes the named method."""
    if name not in _devices:
        posing = copy.copy(hardware)
        if name == "integers":
            posing.doubles = False
        elif name == "as on a GPU":
            vars(posing).update(gpu=True, lanes=1)
        elif name == "warps":
            vars(posing).update(tensor_cores=True, warpgroup_memory=0)
        _devices[name] = Device(hardware.index, posing)
    return _devices[name]


@pytest.fixture
def runs(monkeypatch):
    """Makes the RNS the cheapest method, and lists the tilings that then run."""
    seen, run = [], _product.Product.run
    monkeypatch.setattr(_by_residues, "_term_cost", lambda *_: math.inf)
    monkeypatch.setattr(
        _product.Product, "run", lambda self, *args: seen.append(self._tiling) or run(self, *args)
    )
    monkeypatch.setattr(_dot, "_by_terms", None)
    return seen


@pytest.fixture(params=["portable", "integers", "warps", "warpgroups"])
def method(request, monkeypatch, hardware, runs):
    name = request.param
    if name == "warpgroups" and not hardware.large_local_memory:
        pytest.skip("needs an NVIDIA card of sm_90")
    if name == "warps" and hardware.pocl:
        pytest.skip("PoCL takes many minutes over the barriers of an imitated warp")
    if name == "integers" and hardware.gpu:
        pytest.skip("a GPU uses integers anyway")
    monkeypatch.setattr(_tiling, "methods", lambda runtime: [Tensor if "warp" in name else Portable])
    _tiling.cheapest.cache_clear()
    device = device_for(name, hardware)
    with bf.options(device=device):
        yield name
    _tiling.cheapest.cache_clear()


def matrix(seed, shape, bits):
    rng = random.Random(seed)
    return np.array([awkward(rng, bits) for _ in range(math.prod(shape))], object).reshape(shape)


def rounded(sums, shift, bits):
    return [fit(nearest(total, 1 << shift), bits) for total in sums.ravel()]


def exact_outcomes(function, products):
    """Returns what a sum of signed products of arrays with 96 bits must give, as `outcomes` lists it.

    `function` is the product for NumPy's arrays of ints. An entry has the highest mark among its factors.
    """
    total, worst = 0, 0
    for sign, *pair in products:
        x, y = (np.array(outcomes(each), object).reshape(each.shape) for each in pair)
        total += sign * function(*(np.frompyfunc(lambda n: 0 if n in MARKS else n, 1, 1)(m) for m in (x, y)))
        for name, mark in MARKS.items():
            reached = function(x == name, np.ones(y.shape)) + function(np.ones(x.shape), y == name)
            worst = np.maximum(worst, mark * (reached > 0))
    values = ["OVERFLOW" if raw is None else raw for raw in rounded(total, 72, 96)]
    return [Mark(mark).name if mark else raw for raw, mark in zip(values, worst.ravel(), strict=True)]


@pytest.mark.parametrize(
    ("bits", "rows", "depth", "columns"),
    [(96, 2, 1, 2), (96, 9, 70, 37), (384, 5, 17, 26), (864, 3, 5, 4), (3168, 2, 3, 3)],
)
def test_any_shape_and_width(method, bits, rows, depth, columns):
    x, y = matrix(1, (rows, depth), bits - 13), matrix(2, (depth, columns), bits - 12)
    assert_same(bf.from_raw(x, bits=bits) @ bf.from_raw(y, bits=bits), rounded(x @ y, bits - 24, bits))


def test_ties_and_their_neighbours(method):
    rng = random.Random(1)
    xs, ys = zip(*(near_tie(rng, 360) for _ in range(30)), strict=True)
    x, y = np.array([[*xs, 1 << 359, -3 << 359]], object).T, np.array([[*ys, 1, 3]], object)
    x, y = np.c_[x, x * 0 + 12345], np.r_[y, y * 0 + (7 << 360)]
    assert_same(bf.from_raw(x, bits=384) @ bf.from_raw(y, bits=384), rounded(x @ y, 360, 384))


@pytest.mark.parametrize("bits", [96, 480])
def test_the_largest_sums(method, bits):
    top = 1 << bits - 1
    x = np.array([[-top] * 64, [top - 1] * 64, [-1] * 64], object)
    a, b = bf.from_ints(x, bits=bits), bf.from_ints(x.T, bits=bits)
    assert bf.matmul(a, b, int_bits=2 * bits + 96).to_ints() == (x @ x.T).tolist()
    assert_same(a @ b, rounded(x @ x.T, 0, bits))


def test_the_edge_of_overflow(method):
    top = 1 << 191
    x = np.array([[top - 1, 0], [top - 1, 1], [-top, 0], [-top, -1]], object)
    y = np.array([[1 << 168] * 3, [(1 << 167) - 1, 1 << 167, (1 << 167) + 1]], object)
    assert_same(bf.from_raw(x, bits=192) @ bf.from_raw(y, bits=192), rounded(x @ y, 168, 192))


def test_mixed_formats_and_a_wider_result(method):
    x, y = matrix(1, (3, 4), 192), matrix(2, (4, 5), 96)
    a, b = bf.from_raw(x, bits=192, int_bits=48), bf.from_ints(y, bits=96)
    result = bf.matmul(a, b, int_bits=168)
    assert result.frac_bits > a.frac_bits
    assert_same(result, [total << result.frac_bits - 144 for total in (x @ y).ravel()])


def test_the_first_check_takes_a_result_that_is_finer_than_the_product(runs):
    with bf.options(device=faulty_device("nothing at all", "")):
        test_mixed_formats_and_a_wider_result(runs)


def complex_matrix(seed, shape, bits=96):
    return bf.Complex(*(bf.from_raw(matrix(seed + k, shape, bits - 12), bits=bits) for k in (0, 100)))


def test_complex_factors_and_marks(method):
    z, w = complex_matrix(1, (4, 5)), complex_matrix(2, (5, 6))
    z.real[0, 1], w.imag[2, 3] = bf.ones((), bits=96) / 0, bf.sqrt(-bf.ones((), bits=96))
    (a, b), (c, d) = (z.real, z.imag), (w.real, w.imag)
    for result, real, imag in [
        (z @ w, [(1, a, c), (-1, b, d)], [(1, a, d), (1, b, c)]),
        (a @ w, [(1, a, c)], [(1, a, d)]),
        (z @ d, [(1, a, d)], [(1, b, d)]),
    ]:
        assert outcomes(result.real) == exact_outcomes(np.matmul, real)
        assert outcomes(result.imag) == exact_outcomes(np.matmul, imag)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(method, layout):
    x, y = matrix(1, (9, 10), 180), matrix(2, (10, 11), 180)
    with bf.options(layout=layout):
        result = bf.from_raw(x, bits=192) @ bf.from_raw(y, bits=192)
    assert result._storage.form.layout.name == layout
    assert_same(result, rounded(x @ y, 168, 192))


@pytest.mark.parametrize("shape", [(2, 140, 70, 3), (1, 3, 150, 270)])
def test_tiles_and_short_launches(method, hardware, runs, monkeypatch, shape):
    stack, rows, depth, columns = shape
    # Too little for the whole depth of the smallest tile, which is as wide as a few SIMD registers.
    budgets = {"warps": 1_400_000, "warpgroups": 2_400_000}
    monkeypatch.setattr(_product, "LEAST_BUDGET", budgets.get(method, 12_000 + 3000 * hardware.lanes))
    monkeypatch.setattr(_product, "BUDGET_MULTIPLE", 0)
    monkeypatch.setattr(_launching, "SLICE_SECONDS", 1e-9)
    x, y = matrix(1, (stack, rows, depth), 80), matrix(2, (stack, depth, columns), 80)
    assert_same(bf.from_raw(x, bits=96) @ bf.from_raw(y, bits=96), rounded(x @ y, 72, 96))
    assert runs[0].tile.depth < depth


def test_a_depth_of_many_times_what_a_sum_holds(method, hardware):
    if "warp" in method and not hardware.ptx:
        pytest.skip("an imitated warp is too slow")
    depth = 2_000_000 if hardware.gpu else 140_000
    x, y = np.array([[-(2**95)], [3**59]], object), np.array([[-(2**95), 7**33]], object)
    a, b = np.broadcast_to(bf.from_ints(x), (2, depth)), np.broadcast_to(bf.from_ints(y), (depth, 2))
    assert bf.matmul(a, b, int_bits=288).to_ints() == (depth * x @ y).tolist()


def test_a_large_product(method, hardware):
    if not hardware.gpu:
        pytest.skip("it is for the pipelines of a GPU")
    flint = pytest.importorskip("flint")
    a, b = (bf.random(shape, bits=192, seed=1) - 0.5 for shape in ((700, 1100), (1100, 900)))
    exact = flint.fmpz_mat(a.to_raw()) * flint.fmpz_mat(b.to_raw())
    assert_same(a @ b, [nearest(int(total), 1 << 168) for total in exact.entries()])


def along(axis):
    return lambda a, b: bf.dot(a, b, axis=axis), lambda x, y: (x * y).sum(axis)


SUMS = {  # two shapes, and the product by bigfix and by NumPy
    "stacks": ((2, 3, 4), (2, 4, 5), bf.matmul, np.matmul),
    "a stack on the left": ((2, 3, 4), (4, 5), bf.matmul, np.matmul),
    "a stack on the right": ((3, 4), (2, 4, 5), bf.matmul, np.matmul),
    "broadcast stacks": ((2, 1, 2, 3, 4), (3, 2, 4, 5), bf.matmul, np.matmul),
    "a vector": ((2, 1, 1, 4), (3, 4, 2), bf.matmul, np.matmul),
    "dot": ((2, 3, 4), (2, 4, 5), bf.dot, np.dot),
    "the last axis": ((3, 1, 4), (5, 4), *along(-1)),
    "the first axis": ((4, 1, 3), (4, 5, 1), *along(0)),
    "a stack behind": ((3, 1, 4, 2), (5, 4, 2), *along(2)),
}


@pytest.mark.parametrize("name", SUMS)
def test_any_axes(runs, name):
    *shapes, ours, numpy_s = SUMS[name]
    a, b = (bf.from_raw(matrix(seed, shape, 84), bits=96) for seed, shape in enumerate(shapes))
    a[(-1,) * a.ndim], b[(0,) * b.ndim] = bf.ones((), bits=96) / 0, bf.ones((), bits=96) << 30
    result = ours(a, b)
    assert result.shape == numpy_s(*map(np.ones, shapes)).shape
    assert outcomes(result) == exact_outcomes(numpy_s, [(1, a, b)])


def test_integers_bools_and_host_values(runs):
    x, counts = matrix(1, (3, 3), 80), np.arange(-4, 5).reshape(3, 3).astype(object)
    a, counters = bf.from_raw(x, bits=96), bf.arange(-4, 5).reshape(3, 3)
    assert_same(a @ (counters << 60), rounded(x @ (counts << 60), 0, 96))
    assert_same((counters > 0) @ a, rounded((counts > 0) @ x, 0, 96))
    assert_same(a @ (np.eye(3) / 3), [round(raw * Fraction(1 / 3)) for raw in x.ravel()])
    n = matrix(2, (3, 3), 60) * 21
    whole = bf.matmul(bf.from_ints(n), [["1/3", "5/7"]] * 3)
    assert whole.to_ints() == (n @ np.array([[Fraction(1, 3), Fraction(5, 7)]] * 3)).tolist()
    assert len(runs) == 4


def test_as_on_another_gpu(runs, hardware):
    x, y = matrix(1, (2, 9, 7), 850), matrix(2, (2, 7, 6), 850)
    with bf.options(device=device_for("as on a GPU", hardware), layout="transposed"):
        assert_same(bf.from_raw(x, bits=864) @ bf.from_raw(y, bits=864), rounded(x @ y, 840, 864))


def test_residues_serve_large_products_only(monkeypatch):
    seen, run = [], _product.Product.run
    monkeypatch.setattr(_product.Product, "run", lambda self: seen.append(self._sizes[1:]) or run(self))
    a = bf.random((256, 256), bits=96, seed=1)
    for x, y in (
        (a, a),
        (a, a[0]),
        (a[:3, :3], a[:3, :3]),
        (a.reshape(-1, 2, 2),) * 2,
        (a[:0], a),
        (a[:, :0], a[:0]),
    ):
        x @ y
    assert seen == [(256, 256, 256)]
