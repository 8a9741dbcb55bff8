"""Awkward floats, and their results by MPFR and MPC."""

import random

import gmpy2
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
