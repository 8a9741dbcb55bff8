"""The integer functions as kernels, and as users call them."""

import math
import random

import gmpy2
import numpy as np
import pytest
from awkward import OPERANDS, expected, function, mixed
from correctly_rounded import outcomes

import bigfix as bf
from bigfix._api._integers import _for_length
from bigfix._backend._launch import Launch
from bigfix._integers import _barrett, _montgomery
from bigfix._runtime import _options

COUNT = 70  # which fills a CPU's lanes, and leaves some over


def columns(bits, count=COUNT):
    return [mixed(bits, count, seed) for seed in range(3)]


def check(name, result, *operands):
    rows = list(zip(*operands, strict=True))
    wanted = [expected(name, row, getattr(result, "bits", 64)) for row in rows]
    assert [row for row, got, want in zip(rows, outcomes(result), wanted, strict=True) if got != want] == []


def check_powers(bits, xs, es, ms):
    check("powmod", pow(*(bf.from_ints(each, bits=bits) for each in (xs, es, ms))), xs, es, ms)


def first_attempt(es, ms):
    return [abs(e) // 2 for e in es], [m | 1 for m in ms]


@pytest.fixture
def fresh():
    """Keeps the plans of powmod apart from those of other tests."""
    _for_length.cache_clear()
    yield
    _for_length.cache_clear()


@pytest.mark.parametrize(
    "names",
    [
        ("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "bit_length", "bitwise_count", "gcd"),
        ("invmod",),
    ],
)
def test_on_each_engine(engine, names):
    operands = columns(192)
    fused = bf.fuse(lambda *x: [function(name)(*x[: OPERANDS.get(name, 1)]) for name in names])
    for name, result in zip(names, fused(*(bf.from_ints(x, bits=192) for x in operands)), strict=True):
        check(name, result, *operands[: OPERANDS.get(name, 1)])


@pytest.mark.parametrize("name", ["mulmod", "lcm", "isqrt"])
def test_what_needs_no_primitive_of_its_own(name):
    operands = columns(96)[: OPERANDS.get(name, 1)]
    check(name, function(name)(*(bf.from_ints(x, bits=96) for x in operands)), *operands)


def test_odd_moduli_on_each_engine(engine):
    xs, es, ms = columns(192)
    check_powers(192, xs, *first_attempt(es, ms))


def test_barrett_s_method_on_each_engine(engine, fresh, monkeypatch):
    monkeypatch.setattr(_montgomery, "method_for", lambda *arguments: None)
    xs, es, ms = columns(96)
    check_powers(96, xs, [abs(e) // 2 for e in es], ms)


@pytest.mark.parametrize("exponent_bits", [96, 192], ids=["by bits", "by windows"])
def test_barrett_s_method_with_one_product_in_its_loop(hardware, fresh, monkeypatch, exponent_bits):
    monkeypatch.setattr(_montgomery, "method_for", lambda *arguments: None)
    monkeypatch.setattr(_barrett, "ONE_PRODUCT_BITS", 0)
    monkeypatch.setattr(hardware, "warpgroup_memory", hardware.warpgroup_memory or 1)
    xs, _, ms = columns(96)
    es = [abs(e) // 2 for e in mixed(exponent_bits, COUNT, 1)]
    check("powmod", bf.powmod(*map(bf.from_ints, (xs, es, ms))), xs, es, ms)


def test_any_signs_and_any_moduli():
    check_powers(96, *columns(96, count=200))


@pytest.mark.parametrize(
    ("method", "bits"),
    [
        ("in_whole_words", 32),
        ("in_whole_words", 256),
        ("in_blocks", 32),
        ("in_blocks", 256),
        ("in_blocks", 384),
        ("in_doubles", 32),
        ("in_doubles", 256),
        ("in_doubles", 896),
    ],
)
def test_the_methods_of_gpus_on_any_device(method, bits, fresh, monkeypatch):
    """A modulus of all ones makes products that do not fit whole words. Doubles get 1, 2 and 5 blocks."""
    monkeypatch.setattr(_montgomery, "BLOCKS", [4])
    monkeypatch.setattr(_montgomery, "WORD_BLOCKS", [4])
    monkeypatch.setattr(_montgomery, "_for_width", lambda _, bits: getattr(_montgomery, method)(bits))
    xs, es, ms = mixed(480, COUNT, 1), mixed(480, COUNT, 2), mixed(960, COUNT, 3)
    es, ms = first_attempt(es, [m % 2**bits if k % 2 else 2**bits - 1 - k for k, m in enumerate(ms)])
    with _options.tuned(lanes=1):
        result = bf.powmod(bf.from_ints(xs, bits=480), bf.from_ints(es, bits=480), bf.from_ints(ms))
    check("powmod", result, xs, es, ms)


@pytest.mark.parametrize(("bits", "exponent_bits"), [(896, 1300), (2048, 420), (3552, 20), (4096, 20)])
def test_full_columns_and_every_window(bits, exponent_bits):
    """The first and third widths are the last before the limbs get shorter."""
    rng = random.Random(bits)
    ms = [2**bits - 1 - 2 * k if k % 2 else rng.getrandbits(bits) | 1 for k in range(64)]
    xs = [m - 2 if k % 4 < 2 else rng.getrandbits(bits) for k, m in enumerate(ms)]
    es = [rng.getrandbits(exponent_bits - k // 8) for k in range(64)]
    check("powmod", bf.powmod(*map(bf.from_ints, (xs, es, ms))), xs, es, ms)


@pytest.mark.slow
def test_a_modulus_of_65536_bits_takes_launches_that_can_pause(monkeypatch):
    pausing, launch = [], Launch.__call__
    monkeypatch.setattr(
        Launch, "__call__", lambda self, *a: (pausing.append(self.compiled.printed.pauses), launch(self, *a))
    )
    x, m = 3**41000, 2**65536 - 5**1000
    assert bf.powmod(bf.from_ints(x), 65537, m).to_ints() == gmpy2.powmod(x, 65537, m)
    assert any(pausing)


@pytest.mark.parametrize(
    "bits", [4096, *(pytest.param(n, marks=pytest.mark.slow) for n in (8192, 20_000, 65_536))]
)
def test_wide_moduli_with_long_exponents_of_either_sign(hardware, bits):
    if not hardware.gpu:
        pytest.skip("it is for the stages and engines of a GPU")
    rng = random.Random(bits)

    def full(bits):
        return rng.getrandbits(bits) | 1 << bits - 1

    ms = [full(bits) | 1, full(bits) & ~1, -full(bits), full(bits // 2) | 1]
    xs = [next(x for x in iter(lambda: full(bits), 0) if math.gcd(x, m) == 1) for m in ms]
    es = [-full(150), full(150), full(99), -1]
    check("powmod", bf.powmod(*map(bf.from_ints, (xs, es, ms))), xs, es, ms)


@pytest.mark.slow
def test_wide_primes(hardware):
    """With a prime exponent, each of these passes the test to base 2. Only the first is a prime."""
    if not hardware.gpu:
        pytest.skip("it is for the stages and engines of a GPU")
    assert bf.is_prime(bf.from_ints([2**11213 - 1, 2**11197 - 1, 2**11177 - 1])).tolist() == [
        True,
        False,
        False,
    ]


CARMICHAEL = [561, 41041, 825265, 3215031751, 1296198694153288947529, 1590231231043178376951698401]
STRONG = [1093**2, 3511**2, 3825123056546413051, 318665857834031151167461, 3317044064679887385961981]
LUCAS = [10877, 27971, 29681, 30739, 72389, 73919]


def test_primes():
    primes = [2**31 - 1, 2**61 - 1, 2**89 - 1, 3 * 2**66 + 1, int(gmpy2.prev_prime(2**95))]
    numbers = [*range(-3, 8000), *primes, *CARMICHAEL, *STRONG, *LUCAS, *mixed(96, 500, 1), -primes[0]]
    found = bf.is_prime(bf.from_ints(numbers, bits=96))
    assert found.dtype == bool
    assert found.tolist() == [expected("is_prime", [n], 96) for n in numbers]


def test_ints_broadcast_and_the_modulus_sets_the_width():
    x, m = bf.from_ints([[5], [-(10**50)]]), 2**300 + 1
    result = bf.powmod(x, [0, 3, 10**30], m)
    assert (result.bits, result.frac_bits) == (384, 0)
    assert result.to_ints() == [[pow(a, e, m) for e in (0, 3, 10**30)] for a in (5, -(10**50))]
    assert bf.mulmod(x, 10**99, 7).bits == 96
    assert bf.gcd(10**40, 6**50).to_ints() == 2**40
    assert bf.lcm(x, 3).bits == 288


def test_masks_are_python_s():
    n = bf.from_ints([5, -6, 2**90])
    assert (n & 1).to_ints() == [1, 0, 0]
    assert outcomes((2**200 + 3) & n) == [1, "OVERFLOW", 0]
    n ^= n > 0
    assert n.to_ints() == [4, -6, 2**90 + 1]


def test_numpy_s_names_stay_on_the_device():
    n, small = bf.from_ints([12, -(2**70)]), bf.arange(3)
    assert np.gcd(n, 18).to_ints() == [6, 2]
    assert np.bitwise_count(n).tolist() == [2, 1]
    assert np.bitwise_count(small).to_ints() == [0, 1, 1]
    assert np.gcd(small, 4).to_ints() == [4, 1, 2]


def test_inside_a_loop_and_with_out():
    ms = [2**61 - 1, 10**18, -99]

    @bf.fuse
    def tower(x, e, m):
        return bf.fori_loop(0, 3, lambda i, x: pow(x + i, pow(e, 2, 1000), m), x)

    wanted = [7] * 3
    for i in range(3):
        wanted = [pow(x + i, 123**2 % 1000, m) for x, m in zip(wanted, ms, strict=True)]
    x = bf.from_ints([7] * 3)
    assert tower(x, 123, bf.from_ints(ms)).to_ints() == wanted
    assert bf.powmod(x, 2, 5, out=x) is x
    assert x.to_ints() == [4] * 3


def test_a_mark_passes_through_and_is_not_outranked():
    bad = bf.from_ints([1 << 94, 7]) * 4  # its words hold 0
    assert outcomes(bf.powmod(3, 2, bad + 1)) == ["OVERFLOW", 9]
    assert outcomes(bf.invmod(bad, 9)) == ["OVERFLOW", 1]
    assert outcomes(bf.is_prime(bad)) == ["OVERFLOW", 0]


@pytest.mark.parametrize(
    "name",
    [
        "powmod",
        "mulmod",
        "invmod",
        "gcd",
        "lcm",
        "isqrt",
        "is_prime",
        "bit_length",
        "bitwise_count",
        "bitwise_and",
        "invert",
    ],
)
def test_what_is_no_integer_is_refused(name):
    count, n = OPERANDS.get(name, 1), bf.from_ints([3])
    for wrong, words in (bf.array(3, bits=96), "has a fraction"), (bf.complex_array(3, bits=96), "complex"):
        for position in range(count):
            with pytest.raises(TypeError, match=words):
                function(name)(*(wrong if k == position else n for k in range(count)))
    if count > 1:
        with pytest.raises(TypeError, match="takes integers, not this float"):
            function(name)(*[n] * (count - 1), 2.0)


def test_empty_arrays():
    none = bf.from_ints([1])[:0]
    assert bf.powmod(none, none, none).shape == bf.is_prime(none).shape == bf.randint(0, 5, 0).shape == (0,)


def test_random_integers_are_uniform_and_repeat():
    drawn = np.array(bf.randint(-2, 3, 10_000, seed=1).to_ints())
    assert set(drawn) == {-2, -1, 0, 1, 2}
    assert abs(np.bincount(drawn + 2) - 2000).max() < 4 * math.sqrt(1600)
    assert bf.randint(-2, 3, 10_000, seed=1).to_ints() == drawn.tolist()


def test_random_integers_come_from_the_bits_of_random_fractions():
    low, high = -(10**20), 2**191
    drawn = bf.randint(low, high, (2, 3), seed=5)
    fractions = bf.random(6, bits=480, int_bits=96, seed=5).to_raw()
    assert drawn.bits == 192
    assert drawn.ravel().to_ints() == [low + ((high - low) * raw >> 384) for raw in fractions]


def test_random_integers_go_to_the_device_with_index_zero(monkeypatch):
    monkeypatch.setattr("bigfix._api._integers.device_among", lambda *values: "no such device")
    assert bf.randint(0, 5, 3, device=0).device.index == 0


def test_the_bounds_of_random_integers():
    assert outcomes(bf.randint([4, 5, 6], bf.from_ints(5), 3)) == [4, "DOMAIN", "DOMAIN"]
    with pytest.raises(ValueError, match="low < high"):
        bf.randint(5, 5, 3)
    with pytest.raises(ValueError, match="does not broadcast"):
        bf.randint(0, [[5], [6]], 3)
    with pytest.raises(TypeError, match="integer"):
        bf.randint(0, 2.5, 3)
    with pytest.raises(ValueError, match="over the limit"):
        bf.randint(0, 1 << 2_000_000, 3)
