"""What a host value counts as beside an array."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from gmpy2 import const_pi, mpfr, mpq
from interpreter import interpreted
from oracle import assert_same, counters, fit, nearest, raws

import bigfix as bf
from bigfix._numbers._types import Format

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod]


def expected(function, x, y, fmt):
    try:
        raw = fit(nearest(mpq(function(Fraction(x), Fraction(y))) * 2**fmt.frac_bits), fmt.bits)
    except ZeroDivisionError:
        return "DIVISION_BY_ZERO"
    return "OVERFLOW" if raw is None else raw


def check(function, value, counts_as, fmt, elements):
    run = interpreted(lambda x: (function(x, value), function(value, x)), fmt)
    for raw in elements:
        x = Fraction(raw, 2**fmt.frac_bits)
        assert run(raw) == [expected(function, x, counts_as, fmt), expected(function, counts_as, x, fmt)], raw


@pytest.mark.parametrize("function", OPERATORS)
@pytest.mark.parametrize(
    "value",
    [
        1.4,
        -1.5,
        0.5,
        2.0,
        1e-40,
        1e40,
        Fraction(-7, 3),
        Fraction(3**90, 7**40),
        Decimal("0.1"),
        Decimal("-1e-60"),
        Decimal("1e400"),
    ],
)
def test_beside_integers_it_is_exact(function, value):
    elements = [0, 1, -1, 2, 5, 10, 100, -21, 3**50, 2**95 - 1, -(2**95)]
    check(function, value, Fraction(value), Format(96, 96), elements)


@pytest.mark.parametrize("function", OPERATORS)
@pytest.mark.parametrize(
    "value",
    [
        0.1,
        1e7,
        -1e7 - 0.25,
        2.0**23,
        1e25,
        -1e300,
        Decimal("12345678.9"),
        10**400 + Fraction(1, 3),
        Fraction(10**30, 7),
    ],
)
def test_beside_a_fraction_it_is_rounded_at_any_size(function, value):
    elements = [0, 1, -1, 3 << 72, -(3**40), 3**59, 2**95 - 1, -(2**95)]
    check(function, value, Fraction(round(Fraction(value) * 2**72), 2**72), Format(96, 24), elements)


def test_integers_on_the_device():
    n = bf.from_ints([100, 10])
    assert [(n * 1.4).to_ints(), (n / 1.5).to_ints(), (n + np.array([0.5, 1.5])).to_ints()] == [
        [140, 14],
        [67, 7],
        [100, 12],
    ]
    assert [x.to_ints() for x in divmod(n, "1.75")] == [[57, 5], [0, 1]]
    times = bf.fuse(operator.mul)
    assert [times(n, value).to_ints() for value in (2.0, 1.4, Fraction(1, 3**70), 0.25)] == [
        [200, 20],
        [140, 14],
        [0, 0],
        [25, 2],
    ]
    assert (bf.from_ints(2**90) * mpmath.pi).to_ints() == nearest(mpq(const_pi(300)) * 2**90)
    assert (n @ [0.25, Fraction(1, 3)]).to_ints() == np.dot([0.25, "1/3"], n).to_ints() == 28
    assert np.outer(n, [1.4]).to_ints() == [[140], [14]]
    assert np.polyval(n, 0.25).to_ints() == 35
    with pytest.raises(TypeError, match="would round these coefficients"):
        np.polyval([0.5, 1], n)


def test_complex_integers():
    z = bf.Complex(bf.from_ints(100), 10)
    assert [w.item() for w in (z * 1.4, z * 0.5j, z / (0.5 + 0.5j), bf.dot(z, 0.25j))] == [
        140 + 14j,
        -5 + 50j,
        110 - 90j,
        -2 + 25j,
    ]


def test_large_floats_on_the_device():
    a = bf.array(["0.125", 3], bits=96)
    for function in operator.mul, operator.truediv:
        fused = bf.fuse(function)
        assert raws(fused(a, 2.0)) == raws(function(a, 2))
        assert raws(function(a, 1e7)) == raws(fused(a, np.array([1e7]))) == raws(function(a, 10**7))
    assert (a[:1] @ [1e7 + 0.5]).item() == Fraction(10**7 + 0.5) / 8
    assert raws(a + "1e999999999999") == [None, None]
    with pytest.raises(OverflowError, match="over the limit"):
        mpfr("1e300000000") % a


@pytest.mark.parametrize("infinity", [math.inf, np.float32("inf"), Decimal("inf"), mpfr("inf"), mpmath.inf])
def test_infinity_is_a_bound(infinity):
    edges = [-(2**95), 0, 2**95 - 1]
    a = bf.from_raw(edges, bits=96)
    assert ((a < infinity) & (a > -infinity) & (a != infinity)).all()
    assert (counters([2**63 - 1]) < infinity).all()
    assert_same(np.clip(a, -infinity, infinity), edges)
    assert_same(bf.maximum(a, infinity), [None] * 3)
    assert_same(bf.minimum(1e30, a), edges)


def test_the_least_exponent():
    least = np.array([-(2**63)])
    assert (bf.array([1, -1, 2], bits=96) ** least).tolist() == [1, 1, 0]
    assert (bf.array(-1, bits=96) ** (least + 1)).tolist() == [-1]
    assert raws(bf.array("0.5", bits=96) ** least) == [None]
