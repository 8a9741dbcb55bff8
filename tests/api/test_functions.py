"""Rounding, extremes, small multiples and powers."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from interpreter import interpreted
from oracle import extremes
from quotients import FORMATS, any_size, fitted, outcomes, quotient

import bigfix as bf
from bigfix._check._draw import awkward
from bigfix._numbers._types import Format

pytestmark = pytest.mark.on_both

FACTORS = [1, 2, 3, 7, 10, 2**62 + 1, 2**63 - 1, 11, -3, 0]


def everything(a, b):
    roundings = bf.floor(a), bf.ceil(a), bf.trunc(a), bf.rint(a)
    return (
        *roundings,
        bf.sign(a),
        bf.minimum(a, b),
        bf.maximum(a, b),
        bf.clip(a, -1, b),
        *(a * n for n in FACTORS),
    )


def expected(x, y, fmt):
    value, one = Fraction(x, 1 << fmt.frac_bits), 1 << fmt.frac_bits
    wholes = math.floor(value), math.ceil(value), math.trunc(value), round(value), (x > 0) - (x < 0)
    raws = *(n * one for n in wholes), min(x, y), max(x, y), min(max(x, -one), y), *(x * n for n in FACTORS)
    return [fitted(raw, fmt.bits) for raw in raws]


def pairs(fmt, rng, count):
    half = 1 << fmt.frac_bits >> 1
    xs = extremes(fmt.bits, min(fmt.frac_bits, fmt.bits - 2)) + [
        any_size(rng, fmt.bits) for _ in range(count)
    ]
    xs += [awkward(rng, fmt.int_bits - 1) * half + rng.randrange(-1, 2) for _ in range(count)]
    return list(zip(xs, rng.sample(xs, len(xs)), strict=True))


@given(FORMATS, st.integers(0, 2**32))
def test_the_programs_in_any_format(fmt, seed):
    run = interpreted(everything, fmt, fmt)
    for x, y in pairs(fmt, random.Random(seed), 10):
        assert run(x, y) == expected(x, y, fmt)


def test_on_every_engine(engine):
    fmt = Format(192, 24)
    cases = pairs(fmt, random.Random(0), 70)
    results = bf.fuse(everything)(*(bf.from_raw(raws, bits=192) for raws in zip(*cases, strict=True)))
    assert list(map(list, zip(*map(outcomes, results), strict=True))) == [
        expected(*case, fmt) for case in cases
    ]


def test_three_times_the_largest_int64():
    n = 2**63 - 1
    assert (3 * bf.from_ints([n, -n])).to_ints() == (bf.from_ints([3, -3]) * n).to_ints() == [3 * n, -3 * n]
    assert outcomes(bf.fuse(lambda counter: counter)([n]) * 3) == ["OVERFLOW"]


def test_a_narrow_array_with_a_wide_negative_one():
    narrow, wide = bf.array([1, -1], bits=96), bf.array([Fraction(-1, 2**200), -5], bits=288)
    results = bf.fuse(lambda a, b: (a + b, a - b, a * b, b % a, bf.minimum(a, b)))(narrow, wide)
    xs, ys = np.asarray(narrow), np.asarray(wide)
    for result, want in zip(results, (xs + ys, xs - ys, xs * ys, ys % xs, np.minimum(xs, ys)), strict=True):
        assert result.to_fractions() == want.tolist()


def power(x, n):
    """The documented steps, at 96 bits."""
    if n < 0:
        x = fitted(quotient(1 << 144, x), 96) if x else "DIVISION_BY_ZERO"
    if isinstance(x, str):
        return x
    result = 1 << 72
    for bit in f"{abs(n):b}":
        for factor in (result, x)[: 1 + int(bit)]:
            if (result := fitted(quotient(result * factor, 1 << 72), 96)) == "OVERFLOW":
                return result
    return result


def test_powers_take_the_same_steps_however_the_exponent_is_given():
    a = bf.array(["1.0001", "-0.7", 0, 3, "1e-9"], bits=96)
    exponents = [0, 1, 2, 5, 14, 15, 1000, -1, -3]
    table = [[power(x, n) for x in a.to_raw()] for n in exponents]
    assert [outcomes(a**n) for n in exponents] == table
    unrolled = interpreted(lambda a: [a**n for n in exponents], Format(96, 24))
    assert list(map(list, zip(*map(unrolled, a.to_raw()), strict=True))) == table
    by_argument = bf.fuse(lambda a, n: a**n)
    assert [outcomes(by_argument(a, n)) for n in exponents[:-2]] == table[:-2]
    assert list(map(outcomes, by_argument(a, np.array(exponents)[:, None]))) == table


def test_a_power_is_a_new_array_and_keeps_marks():
    a = bf.array([2, 4000], bits=96)
    assert a**1 is not a
    assert outcomes((a * a) ** 0) == [1 << 72, "OVERFLOW"]
    same = a
    a **= 2
    a /= a
    assert outcomes(same) == [1 << 72, "OVERFLOW"]


def test_powers_of_int64():
    n = bf.fuse(lambda counter: counter)([0, 62, 63, -1])
    assert outcomes(2**n) == [1, 2**62, "OVERFLOW", "DOMAIN"]
    with pytest.raises(ValueError, match="a negative power has a fraction"):
        n**-1
