"""Arguments that are hard for the elementary functions, and a way to read their outcomes."""

import math
import random

import gmpy2
from gmpy2 import mpfr, mpq

from bigfix._check._draw import awkward
from bigfix._memory._transfer import download, read_marks
from bigfix._numbers._convert import word_raws
from bigfix._numbers._marks import Mark


def outcomes(array):
    """Lists a real array in C order: each element's raw integer, or the name of its mark."""
    raws, marks = word_raws(download(array._storage)), read_marks(array._storage).ravel()
    return [Mark(mark).name if mark else raw for raw, mark in zip(raws, marks, strict=True)]


def _around(value, fmt, reach=1):
    raw = int(gmpy2.rint(gmpy2.mul_2exp(value, fmt.frac_bits)))
    return range(raw - reach, raw + reach + 1)


def hard_arguments(fmt, count=12):
    """Returns raw integers of either sign that are hard to round. `count` of each random kind are drawn."""
    rng, frac_bits, top = random.Random(fmt.bits + fmt.int_bits), fmt.frac_bits, 1 << fmt.bits - 1
    raws = [0, 1, 2, top - 1, top, *(n << frac_bits for n in (2, 3, 8, 10, 1000, frac_bits, frac_bits + 1))]
    # One term of a series is half an ulp at these, so a later one decides the rounding.
    raws += [
        m << frac_bits - (frac_bits + extra) // n
        for n in (2, 3)
        for extra in (0, 2)
        for m in (1, 3)
        if frac_bits
    ]
    raws += [1 << rng.randrange(fmt.bits - 1) for _ in range(count)]
    with gmpy2.context(precision=2 * fmt.bits + 64):
        one, ln2, half_pi = mpfr(1), gmpy2.const_log2(), gmpy2.const_pi() / 2
        edge = gmpy2.exp2(fmt.int_bits - 1)
        places = [one, one / 2, one + gmpy2.exp2(-(frac_bits // 2)), half_pi / 2, gmpy2.atan(edge)]
        places += [half_pi * n for n in (1, 2, 3, 4, rng.getrandbits(fmt.int_bits - 2))]
        places += [ln2 * n for n in (1, fmt.int_bits - 1, fmt.int_bits, frac_bits + 1)] + [
            one * fmt.int_bits - 1
        ]
        raws += [raw for place in places for raw in _around(place, fmt)]
    raws += [-raw for raw in raws]
    for bits in fmt.bits, frac_bits + 1, frac_bits + 5:
        raws += [awkward(rng, bits) for _ in range(count)]
    return [raw for raw in dict.fromkeys(raws) if -top <= raw < top]


def hard_pairs(fmt, count):
    """Returns points on the axes, the diagonals and both sides of the branch cut, and hard random pairs."""
    rng, one, raws = random.Random(fmt.bits), 1 << fmt.frac_bits, hard_arguments(fmt)
    few = 0, 1, -1, one, -one, 3 * one, -4 * one, -(1 << fmt.bits - 1)
    small = [raw for raw in raws if abs(raw) < 20 * one]
    drawn = [(rng.choice(some), rng.choice(some)) for some in (raws, small) for _ in range(count)]
    return [(a, b) for a in few for b in few] + drawn


def power_ties(fmt):
    """Returns pairs at which x ** y is an odd multiple of half an ulp, and pairs that only look so."""
    one, pairs = 1 << fmt.frac_bits, []
    for e in range(-fmt.frac_bits, fmt.int_bits - 1):
        y = mpq(-fmt.frac_bits - 1, e or 1) * one
        if e and y.denominator == 1:
            degree = (y / one).denominator
            odd = [1, 3, 3 ** min(degree, 64), 5 ** min(degree, 64), 3 ** math.ceil(min(degree, 64) / 2)]
            pairs += [(sign * m << e + fmt.frac_bits, int(y)) for m in odd for sign in (1, -1)]
    return [(x, y) for x, y in dict.fromkeys(pairs) if abs(x) < 1 << fmt.bits - 1]
