"""The engines with long limbs, where their sums are largest and their skipped columns are negative."""

import itertools

import pytest
from oracle import assert_same, check_hardest, check_products, check_unequal_widths, product

import bigfix as bf
from bigfix._backend._simd_engines import IFMA_MAX_BITS

pytestmark = pytest.mark.parametrize("engine", ["doubles", "ifma"], indirect=True)

# Runs of 48-bit pieces that give limbs at the ends of their range, or products whose low halves are.
PIECES = [[2**47], [2**47 - 1], [2**47, 2**47 - 1], [2**47 + 1], [2**23], [2**24], [2**48 - 2**24], [1]]


def repeated(pieces, bits):
    raw = sum(piece << 48 * k for k, piece in zip(range(bits // 48), itertools.cycle(pieces)))
    return raw - (raw >> bits - 1 << bits)


@pytest.mark.parametrize(("bits", "copies"), [(96, 1), (1632, 1), (1632, 2), (9600, 2)])
def test_the_largest_sums(engine, bits, copies):
    """With one copy, the batch is too small for lanes."""
    pairs = list(itertools.product([repeated(pieces, bits) for pieces in PIECES], repeat=2))[1:] * copies
    a, b = (bf.from_raw(column, bits=bits) for column in zip(*pairs, strict=True))
    wide, square, rounded = bf.fuse(
        lambda a, b: (bf.multiply_wide(a, b), bf.multiply_wide(a, a), (a >> 24) * b)
    )(a, b)
    assert_same(wide, [x * y for x, y in pairs])
    assert_same(square, [x * x for x, _ in pairs])
    assert_same(rounded, [product(x >> 24, y, bits - 24, bits) for x, y in pairs])


def test_the_widest_numbers(engine):
    bits = 1_572_864 if engine == "doubles" else IFMA_MAX_BITS // 96 * 96
    x = repeated(PIECES[0], bits) >> 24 if engine == "doubles" else (1 << bits - 24) - 1
    a = bf.from_raw([x], bits=bits)
    assert_same(a * a, [product(x, x, bits - 24, bits)])


@pytest.mark.parametrize("bits", [576, 1248, 6144])
def test_ties_and_carries(engine, bits):
    check_hardest(bits, copies=10)
    check_products(bits, count=12)


@pytest.mark.parametrize(("long", "short"), [(1920, 96), (864, 768)])
def test_unequal_widths(engine, long, short):
    check_unequal_widths(long, short)
