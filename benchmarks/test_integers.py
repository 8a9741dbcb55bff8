"""Modular powers, common divisors and primes, beside a loop over gmpy2 on one core."""

import gmpy2
import pytest
from batches import check_sample, seconds

import bigfix as bf

WIDTHS = [256, 512, 1024, 2048, 3072, 4096]


def full_length(size, bits, seed):
    return bf.randint(2 ** (bits - 1), 2**bits, size, seed=seed)


def size_for(device, bits, limb_products):
    """Returns a batch size that takes a CPU a few tenths of a second, or that fills a GPU."""
    if device.kind == "gpu":
        return max(
            100_000 if bits <= 4096 else 2**11, min(2**21, 1 << (2 * 10**11 // limb_products).bit_length())
        )
    return max(64, min(2**18, 1 << (4 * 10**9 // limb_products).bit_length()))


@pytest.fixture
def compare(rate, report):
    def measure(ours, theirs, *arrays, sample=32):
        result = rate(lambda: ours(*arrays), arrays[0].size / 1e3, "k/s", rounds=3)
        check_sample(result, theirs, *arrays, count=16)
        columns = [list(map(gmpy2.mpz, array[:sample].to_ints())) for array in arrays]
        report(len(columns[0]) / 1e3 / seconds(lambda: list(map(theirs, *columns)), 1), "k/s by gmpy2")

    return measure


@pytest.mark.parametrize("bits", [*WIDTHS, 8192])
def test_powmod(compare, device, bits):
    x, e, m = (full_length(size_for(device, bits, bits**3 // 500), bits, seed) for seed in range(3))
    compare(bf.powmod, gmpy2.powmod, x, e, m | 1, sample=8)


@pytest.mark.parametrize("bits", [1024, 2048, 3072, 4096])
def test_one_modulus(compare, device, bits):
    x, e, m = (full_length(size_for(device, bits, bits**3 // 500), bits, seed) for seed in range(3))
    one = m[0].to_ints() | 1
    compare(lambda x, e: bf.powmod(x, e, one), lambda x, e: gmpy2.powmod(x, e, one), x, e, sample=8)


@pytest.mark.parametrize("bits", [1024, 2048])
def test_even_moduli(compare, device, bits):
    x, e, m = (full_length(size_for(device, bits, bits**3 // 500), bits, seed) for seed in range(3))
    compare(bf.powmod, gmpy2.powmod, x, e, m & ~1)


@pytest.mark.parametrize("bits", [1024, 2048, 65536])
def test_the_exponent_65537(compare, device, bits):
    x, m = (full_length(size_for(device, bits, bits**2 // 20), bits, seed) for seed in range(2))
    compare(lambda x, m: bf.powmod(x, 65537, m), lambda x, m: gmpy2.powmod(x, 65537, m), x, m | 1)


@pytest.mark.parametrize("bits", [20_000, 65_536])
def test_wide_moduli_and_exponents_of_256_bits(compare, device, bits):
    size = size_for(device, bits, bits**2)
    x, e, m = (full_length(size, length, seed) for seed, length in enumerate([bits, 256, bits]))
    compare(bf.powmod, gmpy2.powmod, x, e, m | 1, sample=1)


@pytest.mark.parametrize("bits", [256, 1024, 2048, 4096, 8192])
@pytest.mark.parametrize("name", ["gcd", "invmod", "mulmod"])
def test_function(compare, device, name, bits):
    size = max(size_for(device, bits, bits**2 // 10), 2**18 * (device.kind == "gpu"))
    x, y, m = (full_length(size, bits, seed) for seed in range(3))
    if name == "gcd":
        compare(bf.gcd, gmpy2.gcd, x, y, sample=1000)
    elif name == "invmod":
        compare(bf.invmod, gmpy2.invert, bf.where(bf.gcd(x, m) == 1, x, m - 1), m, sample=1000)
    else:
        compare(bf.mulmod, lambda x, y, m: x * y % m, x, y, m, sample=1000)


@pytest.mark.parametrize("bits", [256, 1024, 2048])
@pytest.mark.parametrize("case", ["odd", "prime"])
def test_is_prime(compare, device, case, bits):
    n = full_length(size_for(device, bits, bits**3 // (4000 if case == "odd" else 100)), bits, 1) | 1
    if case == "prime":
        n[:] = int(gmpy2.prev_prime(2**bits - 3**100))
    compare(
        bf.is_prime,
        gmpy2.is_strong_bpsw_prp if case == "prime" else gmpy2.is_prime,
        n,
        sample=200 if case == "odd" else 8,
    )
