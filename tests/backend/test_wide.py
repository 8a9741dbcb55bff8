"""The engines that share one number among work-items, at the widths that they are for."""

import random

import pytest
from oracle import assert_same, awkward, check_products, factors, fit, near_tie, nearest, product, tie

import bigfix as bf
from bigfix._backend import _engines, _launch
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


def hardest(bits):
    """Pairs with every bit set, with a carry that runs the whole length, and at or next to a tie."""
    rng, frac_bits = random.Random(bits), bits - 24
    ones = (1 << frac_bits) - 1
    pairs = [(-1, -1), ((1 << bits - 1) - 1, ones), (ones, ones), (ones, ones + 2), (-ones, ones + 2)]
    return zip(*pairs, near_tie(rng, frac_bits), tie(rng, frac_bits), strict=True)


def check_hardest(bits):
    xs, ys = hardest(bits)
    a, b = bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits)
    assert_same(a * b, [product(x, y, bits - 24, bits) for x, y in zip(xs, ys, strict=True)])
    assert_same(bf.square(a), [product(x, x, bits - 24, bits) for x in xs])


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
    rng = random.Random(3)
    xs, ys = ([awkward(rng, bits) for _ in range(71)] for bits in (4224, 1152))
    a, b = bf.from_raw(xs, bits=4224), bf.from_raw(ys, bits=1152)
    shifts = [1, 7, 39]
    wide, mixed, *scaled = bf.fuse(
        lambda a, b: (bf.multiply_wide(a, b), a * b, *(a * (-5 / 2**n) for n in shifts))
    )(a, b)
    assert_same(wide, [x * y for x, y in zip(xs, ys, strict=True)])
    assert_same(mixed, [product(x, y, 1128, 4224) for x, y in zip(xs, ys, strict=True)])
    for n, result in zip(shifts, scaled, strict=True):
        assert_same(result, [fit(nearest(-5 * x, 2**n), 4224) for x in xs])


def test_a_team_of_several_work_items_on_any_device(team):
    with tuned(group=32):
        check_products(6144, count=3)


@pytest.mark.parametrize("bits", [98_304, 393_216, MAX_BITS])
def test_the_widest_numbers(hardware, bits):
    if bits < MAX_BITS or hardware.gpu:
        check_hardest(bits)
    else:  # a CPU takes a second for each
        a = bf.from_raw([-1], bits=bits)
        assert_same(a * (a + 1), [-1])


def test_spread_products_in_a_loop(team, monkeypatch):
    monkeypatch.setattr(_engines, "SPREAD_PRODUCTS", 1)
    monkeypatch.setattr(_launch, "SLICE_SECONDS", 1e-7)
    xs, ys = factors(1056, count=2)
    steps = [k % 4 for k in range(len(xs))]
    loop = bf.fuse(lambda x, y, n: bf.fori_loop(0, n, lambda i, z: z * y, x * y) * x)
    expected = []
    for x, y, n in zip(xs, ys, steps, strict=True):
        z = x
        for factor in [y] * (n + 1) + [x]:
            z = product(z, factor, 1032, 1056)
        expected.append(z)
    assert_same(loop(bf.from_raw(xs, bits=1056), bf.from_raw(ys, bits=1056), steps), expected)


@pytest.mark.parametrize("name", ["tensor", "team"])
def test_carries_that_run_the_whole_length(request, name):
    request.getfixturevalue(name)
    top = 1 << 24_575
    xs, ys = [-1, top - 1, 0, top // 2 - 1, -top, 1 << 20_000], [1, 1, -1, 1, -1, -1]
    a, b = bf.from_raw(xs, bits=24_576), bf.from_raw(ys, bits=24_576)
    plus, minus = bf.fuse(lambda a, b: (a + b, a - b))(a, b)
    assert_same(plus, [fit(x + y, 24_576) for x, y in zip(xs, ys, strict=True)])
    assert_same(minus, [fit(x - y, 24_576) for x, y in zip(xs, ys, strict=True)])
