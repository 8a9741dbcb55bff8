"""Awkward floats, and their results by MPFR and MPC."""

import random

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpz

import bigfix as bf

PRECISIONS = 2, 24, 33, 53, 113, 1000


def exactly(mantissa, exponent=0):
    return gmpy2.context(precision=max(2, mantissa.bit_length())).mul(mpz(mantissa), mpfr(2) ** exponent)


def awkward(bits, count, seed, spread=None):
    """Returns floats that are random, next to a power of two, short or zero. Gaps lie near the precision."""
    rng, found = random.Random(seed), []
    gaps = [
        0,
        0,
        0,
        1,
        2,
        27,
        28,
        31,
        32,
        59,
        60,
        61,
        64,
        bits - 1,
        bits,
        bits + 1,
        bits + 2,
        bits + 70,
        5 * bits,
    ]
    for _ in range(count):
        top, short = 1 << bits - 1, rng.randint(1, bits)
        mantissa = rng.choice(
            [
                *[top | rng.getrandbits(bits)] * 4,
                top,
                top + 1,
                2 * top - 1,
                top | rng.getrandbits(short) << bits - short,
            ]
        )
        exponent = rng.randint(*spread) if spread else rng.choice(gaps) * rng.choice([1, -1])
        found.append(exactly(mantissa * rng.choice([1, -1] * 10 + [0]), exponent - bits))
    return found


def near_ties(bits, count):
    """Returns pairs whose product, quotient or root lies within about 2**-bits ulps of a tie."""
    rng, x, y = np.random.default_rng(bits), [], []
    for _ in range(count):
        b = int.from_bytes(rng.bytes(bits)) % 2**bits | 2 ** (bits - 1) | 1
        for step in (-1, 1):
            factor = (2 ** (bits - 1) + step) * pow(b, -1, 2**bits) % 2**bits
            tie = step * pow(b, -1, 2 ** (bits + 1)) % 2 ** (bits + 1)
            x += [exactly(factor), exactly(-(tie * b - step >> bits + 1)), exactly(2**bits + 2 * step, step)]
            y += [exactly(b)] * 3
    return x, y


def operands(bits, count=1500):
    x, y = awkward(bits, count, 1), awkward(bits, count, 2)
    context, (a, b) = gmpy2.context(precision=bits), near_ties(bits, count // 40)
    cancelling = [*x[:50], *map(context.next_above, filter(None, x[50:100]))]
    return [*x, *a, *x[:50], *filter(None, x[50:100])], [*y, *b, *cancelling]


def floats(values, bits):
    return bf.array(values, bits=bits, floating=True)


def read(a):
    """Returns the elements as a list of mpfrs, with None where one has a mark."""
    valid = bf.isvalid(a).ravel()
    values = iter(a.reshape(-1)[valid].to_mpfr())
    return [next(values) if ok else None for ok in valid]


def by_mpfr(name, bits, *columns):
    function = getattr(gmpy2.context(precision=bits), name)
    return [x if gmpy2.is_finite(x) else None for x in map(function, *columns)]


def rounded(ratio, bits):
    return mpfr(gmpy2.mpq(ratio), bits)


def assert_same(result, expected, *columns):
    wrong = [case for case in zip(read(result), expected, *columns, strict=True) if case[0] != case[1]]
    assert not wrong, (len(wrong), wrong[0])
