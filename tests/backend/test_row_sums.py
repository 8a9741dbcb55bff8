"""Wide sums and differences of whole arrays, which on a CPU have a kernel of their own."""

import operator
import random

import numpy as np
import pytest
from oracle import assert_same, extremes, fit

import bigfix as bf
from bigfix._check._draw import awkward
from bigfix._runtime._kernels import Kernel


@pytest.fixture
def row_sums(hardware, monkeypatch):
    """Fails a test on a CPU unless that kernel has been launched."""
    call, names = Kernel.__call__, []

    def noted(kernel, *arguments, **options):
        names.append(kernel.verdict.subject)
        call(kernel, *arguments, **options)

    monkeypatch.setattr(Kernel, "__call__", noted)
    yield
    assert any("add_rows" in name for name in names) != hardware.gpu


@pytest.mark.usefixtures("row_sums")
@pytest.mark.parametrize("size", [64, 81, 2100])
@pytest.mark.parametrize(("function", "plain"), [(bf.add, operator.add), (bf.subtract, operator.sub)])
def test_carries_overflows_and_marks(function, plain, size):
    rng, edges = random.Random(size), extremes(1152, 1128)
    pairs = [(x, y) for x in edges for y in edges]
    pairs += [(awkward(rng, 1152), awkward(rng, 1152)) for _ in range(size - len(pairs))]
    a, b = (bf.from_raw(column, bits=1152) for column in zip(*pairs, strict=True))
    assert_same(function(a, b), [fit(plain(x, y), 1152) for x, y in pairs])
    assert_same(bf.fuse(lambda a, b: plain(b, a))(a, b), [fit(plain(y, x), 1152) for x, y in pairs])
    a, b = (
        a * np.int64(np.arange(size) % 7 > 0) / np.int64(np.arange(size) % 7 > 0),
        b / np.int64(np.arange(size) % 5 > 0),
    )
    function(a, b, out=b)
    assert_same(b, [fit(plain(*pair), 1152) if i % 7 and i % 5 else None for i, pair in enumerate(pairs)])


@pytest.mark.parametrize(("bits", "size"), [(8256, 2500), (49_152, 300), (196_608, 70), (1_572_864, 1)])
def test_long_carries(bits, size, request):
    if size > 1:
        request.getfixturevalue("row_sums")
    rng = random.Random(bits)
    xs, ys = ([first, *(awkward(rng, bits) for _ in range(size - 1))] for first in (-1, 1))
    a, b = bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits)
    assert_same(a + b, [fit(x + y, bits) for x, y in zip(xs, ys, strict=True)])
    assert_same(a - b, [fit(x - y, bits) for x, y in zip(xs, ys, strict=True)])
    assert_same(b - b.copy(), [0] * size)


def test_other_formats_shapes_and_layouts():
    xs = list(range(-40, 40))
    a = bf.array(xs, bits=1152)
    with bf.options(layout="tiled"):
        tiled = bf.array(xs, bits=1152)
    for b in tiled, bf.array(xs, bits=1152, int_bits=120), bf.array(xs, bits=960):
        assert (a + b).to_ints() == [2 * x for x in xs]
    assert (a - a[0]).to_ints() == list(range(80))
