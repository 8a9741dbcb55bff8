"""Computes with gmpy2 what quotients and roots have to be, and draws the operands that make them fail."""

import random

import gmpy2
import numpy as np
from gmpy2 import mpz
from hypothesis import strategies as st
from oracle import extremes

from bigfix._check._draw import awkward
from bigfix._memory import _transfer
from bigfix._numbers._convert import word_raws
from bigfix._numbers._marks import Mark
from bigfix._numbers._types import Format, promote

FORMATS = st.integers(1, 30).flatmap(
    lambda n: st.builds(Format, st.just(96 * n), st.integers(1, 4 * n).map((24).__mul__))
)


def outcomes(array):
    """Returns the raw integers in C order, with the name of the mark for a marked element."""
    raws, marks = (
        word_raws(_transfer.download(array._storage)),
        np.ravel(_transfer.read_marks(array._storage)),
    )
    return [Mark(mark).name if mark else raw for raw, mark in zip(raws, marks.tolist(), strict=True)]


def fitted(raw, bits):
    return raw if -(1 << bits - 1) <= raw < 1 << bits - 1 else "OVERFLOW"


def quotient(x, y):
    floor, left = divmod(mpz(x), y)
    return floor + (2 * abs(left) + floor % 2 > abs(y))


def root(n):
    return (gmpy2.isqrt(4 * n) + 1) // 2 if n >= 0 else "DOMAIN"


def divisions(x, y, first, second):
    """Returns x / y, x // y and x % y for raw integers of two formats."""
    if not y:
        return ["DIVISION_BY_ZERO"] * 3
    fmt = promote(first, second)
    x, y = mpz(x) << fmt.frac_bits - first.frac_bits, mpz(y) << fmt.frac_bits - second.frac_bits
    return [
        fitted(raw, fmt.bits) for raw in (quotient(x << fmt.frac_bits, y), x // y << fmt.frac_bits, x % y)
    ]


def any_size(rng, bits):
    return awkward(rng, bits) >> rng.choice((0, rng.randrange(48), rng.randrange(bits)))


def hard_pairs(fmt, count, seed=0):
    """Returns dividends and divisors, with `count` of each hard kind."""
    rng, bits, frac_bits = random.Random(seed + fmt.bits), fmt.bits, fmt.frac_bits
    edges = extremes(bits, min(frac_bits, bits - 2))
    pairs = rng.sample([(x, y) for x in edges for y in edges], min(2 * count, len(edges) ** 2))
    for _ in range(count):
        sign, off = rng.choice((1, -1)), rng.randrange(-1, 2)
        y, small = any_size(rng, bits), any_size(rng, bits // 2)
        pairs += [(any_size(rng, bits), y), (awkward(rng, frac_bits + 1), sign << rng.randrange(bits - 1))]
        pairs.append(((sign * y << fmt.int_bits - 1) + off, y))  # at the edge of overflow
        pairs.append((small * (whole := any_size(rng, fmt.int_bits // 2)) + off, small))  # a whole quotient
        pairs.append(((small | 1) * (whole | 1), (whole | 1) << frac_bits + 1))  # a tie
        # As near to a tie as an odd divisor allows: x * 2**frac_bits = (y +- 1) / 2 modulo y.
        odd = rng.getrandbits(rng.choice((bits - 1, rng.randrange(2, bits)))) | 3
        pairs.append(
            ((odd + sign) // 2 * int(gmpy2.powmod(2, -frac_bits, odd)) % odd, odd * rng.choice((1, -1)))
        )
    return [pair for pair in pairs if "OVERFLOW" not in (fitted(pair[0], bits), fitted(pair[1], bits))]


def hard_radicands(fmt, count, seed=0):
    rng, bits, frac_bits = random.Random(seed + fmt.bits), fmt.bits, fmt.frac_bits
    xs = extremes(bits, min(frac_bits, bits - 2))
    for _ in range(count):
        off, low = rng.randrange(-1, 2), mpz(abs(any_size(rng, (bits + frac_bits) // 2)))
        xs += [abs(any_size(rng, bits)), (1 << rng.randrange(bits - 1)) + off]
        xs.append(any_size(rng, bits // 2) ** 2 + off)  # an exact root
        xs.append(int(low * (low + 1) >> frac_bits) + off)  # near a midpoint
        k = any_size(rng, fmt.int_bits // 2)
        xs.append(k * ((k << frac_bits) + rng.choice((1, -1))))  # (low + 1/2)**2 - 1/4, the nearest of all
    return [x for x in xs if fitted(x, bits) == x]
