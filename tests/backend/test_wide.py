"""The engines that share one number among work-items, at the widths that they are for."""

import pytest
from oracle import assert_same, check_hardest, check_products, check_unequal_widths, factors, fit, product

import bigfix as bf
from bigfix._backend import _launch
from bigfix._numbers._sizes import MAX_BITS
from bigfix._runtime._options import tuned


@pytest.fixture
def tensor(tensor_cores):
    with bf.options(engine="tensor"):
        yield


@pytest.fixture
def team():
    with bf.options(engine="team"):
        yield


@pytest.mark.parametrize("bits", [1536, 2112, 3072, 4128, 6144, 8256, 12288, 24576, 32832, 49152])
def test_tensor_in_full_work_groups(tensor, bits):
    check_products(bits, count=12)
    xs, ys = (column * 101 for column in factors(bits, count=12))
    a, b = bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits)
    assert_same(
        a * b, [product(x, y, bits - 24, bits) for x, y in zip(*factors(bits, count=12), strict=True)] * 101
    )


@pytest.mark.parametrize("bits", [16416, 24576, 32832], ids=["two passes", "three", "a loop"])
def test_whole_products_on_the_tensor_cores(tensor, bits):
    xs, ys = factors(bits, count=12)
    a, b = bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits)
    assert_same(bf.multiply_wide(a, b), [x * y for x, y in zip(xs, ys, strict=True)])


def test_tensor_at_its_widest(tensor):
    check_hardest(128_256)
    with pytest.raises(ValueError, match=r"tensor engine needs [\d,]+ bytes of local memory .* 131,136 bits"):
        bf.ones(1, bits=131_072) * bf.ones(1, bits=131_072)


def test_tensor_needs_its_hardware(hardware, monkeypatch):
    monkeypatch.setattr(hardware, "tensor_cores", False)
    with pytest.raises(ValueError, match="tensor engine needs an NVIDIA GPU"), bf.options(engine="tensor"):
        bf.fuse(lambda x: x * x)(bf.ones(1, bits=96))


@pytest.mark.parametrize("name", ["tensor", "team"])
def test_unequal_widths_and_odd_shifts(request, name):
    request.getfixturevalue(name)
    check_unequal_widths(4224, 1152)


@pytest.mark.slow
def test_a_team_of_several_work_items_on_any_device(team):
    with tuned(group=32):
        check_products(6144, count=3)


@pytest.mark.parametrize("bits", [98_304, 393_216, MAX_BITS])
@pytest.mark.slow
def test_the_widest_numbers(bits):
    check_hardest(bits)


@pytest.mark.parametrize(("name", "bits"), [("team", 1056), ("transform", 9216)])
def test_spread_products_in_a_loop(monkeypatch, name, bits):
    monkeypatch.setattr(_launch, "SLICE_SECONDS", 1e-7)
    xs, ys = factors(bits, count=2)
    steps = [k % 4 for k in range(len(xs))]
    loop = bf.fuse(lambda x, y, n: bf.fori_loop(0, n, lambda i, z: z * y, x * y) * x)
    expected = []
    for x, y, n in zip(xs, ys, steps, strict=True):
        z = x
        for factor in [y] * (n + 1) + [x]:
            z = product(z, factor, bits - 24, bits)
        expected.append(z)
    with bf.options(engine=name), tuned(spread_cost=1, temporaries="scratch"):
        assert_same(loop(bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits), steps), expected)


@pytest.mark.parametrize("name", ["tensor", "team"])
def test_carries_that_run_the_whole_length(request, name):
    request.getfixturevalue(name)
    top = 1 << 24_575
    xs, ys = [-1, top - 1, 0, top // 2 - 1, -top, 1 << 20_000], [1, 1, -1, 1, -1, -1]
    a, b = bf.from_raw(xs, bits=24_576), bf.from_raw(ys, bits=24_576)
    plus, minus = bf.fuse(lambda a, b: (a + b, a - b))(a, b)
    assert_same(plus, [fit(x + y, 24_576) for x, y in zip(xs, ys, strict=True)])
    assert_same(minus, [fit(x - y, 24_576) for x, y in zip(xs, ys, strict=True)])
