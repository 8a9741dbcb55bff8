"""Computes with gmpy2 what sums and products have to be, and draws the operands that make kernels fail."""

import random

import gmpy2
import numpy as np
from gmpy2 import mpq, mpz

import bigfix as bf
from bigfix._check._draw import awkward


def nearest(numerator, denominator=1):
    return round(mpq(numerator, denominator))


def fit(raw, bits):
    """Returns the raw integer if it fits, and otherwise None, which stands for a marked element."""
    return raw if raw is not None and -(1 << bits - 1) <= raw < 1 << bits - 1 else None


def product(a, b, frac_bits, bits):
    return None if None in (a, b) else fit(nearest(mpz(a) * b, mpz(1) << frac_bits), bits)


def raws(array):
    """Returns the raw integers in C order, with None for marked elements."""
    valid = bf.isvalid(array).ravel()
    if valid.all():
        return np.array(array.to_raw(), object).ravel().tolist()
    usable = iter(array[bf.isvalid(array)].to_raw())
    return [next(usable) if ok else None for ok in valid]


def counters(values):
    """Returns the values as a bigfix array of int64."""
    return bf.arange(1).sum() + np.array(values, np.int64)


def assert_same(array, expected):
    """Compares an array with raw integers, with a short message, as they can have half a million digits."""
    actual = raws(array)
    assert len(actual) == len(expected)
    wrong = [i for i, pair in enumerate(zip(actual, expected, strict=True)) if pair[0] != pair[1]]
    if wrong:
        got, want = actual[wrong[0]], expected[wrong[0]]
        detail = (
            f"{got is None=}, {want is None=}" if None in (got, want) else f"off by {got - want:#x}"[:200]
        )
        raise AssertionError(f"{len(wrong)} of {len(actual)} wrong, at {wrong[:12]}; the first: {detail}")


def extremes(bits, frac_bits):
    top = 1 << bits - 1
    return [0, 1, -1, top - 1, -top, 1 << frac_bits, -(1 << frac_bits), (1 << frac_bits) - 1]


def near_tie(rng, frac_bits):
    """Returns a pair whose product is a tie, or just beside one. Only the lowest columns tell which."""
    modulus = 1 << frac_bits
    x = rng.getrandbits(frac_bits) | 1
    y = (modulus // 2 + rng.randrange(-2, 3)) * int(gmpy2.invert(x, modulus)) % modulus
    return x - modulus * rng.randrange(2), y - modulus * rng.randrange(2)


def tie(rng, frac_bits):
    """Returns a pair whose product is a tie, as their trailing zeros add up to frac_bits - 1."""
    zeros = rng.randrange(frac_bits)
    return tuple(
        rng.choice((1, -1)) * (rng.getrandbits(frac_bits - z) | 1) << z
        for z in (zeros, frac_bits - 1 - zeros)
    )


def square_near_tie(rng, frac_bits):
    """Returns a number whose exact square is just beside a tie."""
    modulus = mpz(1) << frac_bits
    target = modulus // 2 + 1 + 8 * rng.randrange(-2, 2)  # odd squares are 1 modulo 8
    inverse_root = mpz(1)
    for _ in range(frac_bits.bit_length() + 1):  # Newton's method, in the 2-adic numbers
        inverse_root = inverse_root * ((3 - target * inverse_root**2) // 2) % (4 * modulus)
    root = int(inverse_root * target % modulus)
    assert root**2 % modulus == target
    return root * rng.choice((1, -1))


def factors(bits, int_bits=24, count=40):
    """Returns two lists of raw operands, with `count` of each hard kind."""
    rng, frac_bits = random.Random(bits + int_bits), bits - int_bits
    edges = extremes(bits, frac_bits) if frac_bits else [0, 1, -1, -(1 << bits - 1)]
    pairs = rng.sample([(x, y) for x in edges for y in edges], min(2 * count, len(edges) ** 2))
    for _ in range(count):
        small = frac_bits + int_bits // 2
        pairs += [
            (awkward(rng, small), awkward(rng, small)),
            (awkward(rng, bits), awkward(rng, frac_bits + 1)),
        ]
        x = rng.choice((1, -1)) * (rng.getrandbits(small) | 1 << small)
        pairs.append(
            (x, (rng.choice((1, -1)) << bits - 1 + frac_bits) // x + rng.randrange(-1, 2))
        )  # at overflow
        if frac_bits:
            pairs += [near_tie(rng, frac_bits), tie(rng, frac_bits), (square_near_tie(rng, frac_bits), 1)]
    pairs += [(-1, -1)] * (1 - len(pairs) % 2)  # an odd number fits no work-group
    return [list(column) for column in zip(*pairs, strict=True)]


def check_products(bits, int_bits=24, count=40, square=True):
    xs, ys = factors(bits, int_bits, count)
    a, b = (bf.from_raw(column, bits=bits, int_bits=int_bits) for column in (xs, ys))
    assert_same(a * b, [product(x, y, bits - int_bits, bits) for x, y in zip(xs, ys, strict=True)])
    if square:
        assert_same(bf.square(a), [product(x, x, bits - int_bits, bits) for x in xs])


def hardest(bits):
    """Returns pairs with every bit set, with a carry that runs the whole length, and at or next to a tie."""
    rng, frac_bits = random.Random(bits), bits - 24
    ones = (1 << frac_bits) - 1
    pairs = [(-1, -1), ((1 << bits - 1) - 1, ones), (ones, ones), (ones, ones + 2), (-ones, ones + 2)]
    return zip(*pairs, near_tie(rng, frac_bits), tie(rng, frac_bits), strict=True)


def check_hardest(bits, copies=1):
    xs, ys = hardest(bits)
    a, b = bf.from_raw(xs * copies, bits=bits), bf.from_raw(ys * copies, bits=bits)
    assert_same(a * b, [product(x, y, bits - 24, bits) for x, y in zip(xs, ys, strict=True)] * copies)
    assert_same(bf.square(a), [product(x, x, bits - 24, bits) for x in xs] * copies)


def check_unequal_widths(long, short, count=71):
    """Checks exact and rounded products of two widths, and products with short scalars at odd shifts."""
    rng = random.Random(3)
    xs, ys = ([awkward(rng, bits) for _ in range(count)] for bits in (long, short))
    a, b = bf.from_raw(xs, bits=long), bf.from_raw(ys, bits=short)
    shifts = [1, 7, 39]
    wide, mixed, *scaled = bf.fuse(
        lambda a, b: (bf.multiply_wide(a, b), b * a, *(a * (-5 / 2**n) for n in shifts))
    )(a, b)
    assert_same(wide, [x * y for x, y in zip(xs, ys, strict=True)])
    assert_same(mixed, [product(x, y, short - 24, long) for x, y in zip(xs, ys, strict=True)])
    for n, result in zip(shifts, scaled, strict=True):
        assert_same(result, [fit(nearest(-5 * x, 2**n), long) for x in xs])
