"""Products by number-theoretic transforms."""

from math import prod

import gmpy2
import pytest
from oracle import assert_same, check_hardest, check_products, check_unequal_widths
from quotients import divisions, hard_pairs, outcomes

import bigfix as bf
from bigfix._backend._transform import MOST_BLOCKS, PRIMES
from bigfix._numbers._sizes import MAX_BITS
from bigfix._numbers._types import Format
from bigfix._runtime._options import tuned


@pytest.fixture(autouse=True)
def transform():
    with bf.options(engine="transform"):
        yield


def test_the_primes_have_what_the_kernels_rely_on():
    assert list(PRIMES) == sorted(PRIMES)
    assert all(gmpy2.is_prime(p) and 42 * p < 2**32 and p % MOST_BLOCKS == 1 for p in PRIMES)
    assert prod(PRIMES) > MAX_BITS // 32 * (2**32 - 1) ** 2


@pytest.mark.parametrize("spread_cost", [1, 2**40], ids=["spread", "by the team"])
@pytest.mark.parametrize(("bits", "int_bits"), [(8256, 24), (26_112, 1032)])
def test_products(bits, int_bits, spread_cost):
    with tuned(spread_cost=spread_cost):
        check_products(bits, int_bits, count=6)


@pytest.mark.parametrize("residues", [4, 8])
def test_blocks_of_other_devices_in_many_rows(hardware, residues):
    """The sums over the rows are wrapped after 16 terms."""
    if hardware.gpu and residues > 4:
        pytest.skip("local memory is shared out for blocks of four")
    with tuned(residues=residues, levels=range(4, 5)):
        check_hardest(49_152)


def test_a_team_of_several_work_items(hardware):
    if hardware.pocl:
        pytest.skip("PoCL 3.0 miscompiles it, and a CPU never gets it")
    with tuned(group=64, residues=4, tile_blocks=512, levels=range(4, 9, 2)):
        check_hardest(24_576)


def test_unequal_widths_and_odd_shifts():
    check_unequal_widths(40_032, 8256, count=9)


@pytest.mark.parametrize("bits", [98_304, 393_216, MAX_BITS])
@pytest.mark.slow
def test_a_batch_that_fills_the_device(hardware, bits):
    check_hardest(bits, copies=hardware.units // 3 + 1)


def test_the_largest_coefficients():
    """Every word is all ones, in the widest whole product."""
    ones = 2 ** (MAX_BITS // 2 - 1) - 1
    a = bf.from_ints([ones, -1, -ones - 1])
    assert_same(bf.multiply_wide(a, a[::-1]), [-ones * (ones + 1), 1, -ones * (ones + 1)])


@pytest.mark.slow
def test_quotients_and_roots():
    fmt = Format(24_576, 24)
    pairs = hard_pairs(fmt, 2)
    a, b = (bf.from_raw(raws, bits=fmt.bits) for raws in zip(*pairs, strict=True))
    assert outcomes(a / b) == [divisions(*pair, fmt, fmt)[0] for pair in pairs]
    xs = [abs(x) % 2 ** (fmt.bits - 1) for x, _ in pairs]
    roots = [(gmpy2.isqrt(x << fmt.frac_bits + 2) + 1) // 2 for x in xs]
    assert_same(bf.sqrt(bf.from_raw(xs, bits=fmt.bits)), roots)
