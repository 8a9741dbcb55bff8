"""What a host value counts as beside an array."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pytest
from gmpy2 import mpfr, mpq
from interpreter import interpreted
from oracle import assert_same, counters, fit, nearest, raws

import bigfix as bf
from bigfix._numbers._types import Format

pytestmark = pytest.mark.on_host

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod]


def expected(function, x, y, fmt):
    try:
        exact = Fraction(function(Fraction(x), Fraction(y)))
    except ZeroDivisionError:
        return "DIVISION_BY_ZERO"
    return "OVERFLOW" if (raw := fit(nearest(mpq(exact) * 2**fmt.frac_bits), fmt.bits)) is None else raw


VALUES = [
    *(
        0.1,
        1.4,
        -1.5,
        2.0,
        1e-22,
        -1e-40,
        1e-300,
        1e7,
        -1e7 - 0.25,
        2.0**23,
        1e25,
        -1e300,
        2.0**-73,
        -3 * 2.0**-73,
    ),
    *(Fraction(-7, 3), Fraction(3**90, 7**40), 10**400 + Fraction(1, 3), Fraction(10**30, 7)),
    *map(Decimal, ("0.1", "12345678.9", "-1e-60", "3e-36", "1e-500", "1e400")),
]


@pytest.mark.parametrize("function", OPERATORS)
@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_it_counts_exactly(function, value):
    elements = [0, 1, -1, 2, 5, 10, -21, 3 << 72, -(3**40), 3**59, 2**95 - 1, -(2**95)]
    run = interpreted(lambda x: (function(x, value), function(value, x)), fmt := Format(96, 24))
    for raw in elements:
        x = Fraction(raw, 2**fmt.frac_bits)
        assert run(raw) == [expected(function, x, value, fmt), expected(function, value, x, fmt)], raw


def rounded(values, frac_bits=72):
    return np.frompyfunc(lambda x: int(nearest(mpq(x) * 2**frac_bits)), 1, 1)(np.array(values, object))


@pytest.mark.on_both
def test_every_kind_of_value_on_the_device():
    a, small = bf.array([8e6, -3], bits=96), Fraction(1e-22)
    for factor in 1e-22, np.array([1e-22] * 2), [small, mpfr(1e-22)], mpmath.mpf(1e-22):
        assert raws(a * factor) == rounded([8_000_000 * small, -3 * small]).tolist()
    times = bf.fuse(operator.mul)
    for factor in 0.5, "1e-22", 1e-22, Fraction(1, 3), 0.25:
        assert (
            raws(times(a, factor)) == rounded([8_000_000 * Fraction(factor), -3 * Fraction(factor)]).tolist()
        )
    assert raws((a * 1e-22j).imag) == raws(a * 1e-22)


@pytest.mark.parametrize("p", [[1e-22, 0], ["1e-22", Fraction(1, 3)], np.array([2e-21, -1e-30])], ids=str)
def test_sums_of_products(p):
    a, exact = bf.array([8e6, 1], bits=96), [Fraction(c) for c in p]
    value = rounded(exact[0] * 8_000_000 + exact[1])
    assert (a @ p).to_raw() == bf.dot(p, a).to_raw() == np.polyval(p, a[0]).to_raw() == value
    assert bf.fuse(lambda x, p: np.polyval(p, x))(a[0], p).to_raw() == value
    assert (a @ [p[0], a[1]]).to_raw() == rounded(exact[0] * 8_000_000 + 1)


def test_a_difference_with_an_end_from_the_host():
    a = bf.from_raw([1], bits=96)
    assert bf.diff(a, prepend=2.0**-73).to_raw() == [0]  # half an ulp, which is a tie
    assert bf.diff(a, prepend="0.1").to_raw() == rounded([Fraction(1, 2**72) - Fraction(1, 10)]).tolist()
    assert bf.diff(bf.array([0.1], bits=53, floating=True), append="0.1") == float(
        Fraction("0.1") - Fraction(0.1)
    )


def test_functions_of_two_operands():
    x = 2**72 * 3_000_000
    with gmpy2.context(precision=400):
        cases = {
            lambda x: x ** Fraction(1, 3): gmpy2.cbrt(mpfr(3_000_000)),
            lambda x: x**1e-22: mpfr(3_000_000) ** mpfr(1e-22),
            lambda x: bf.power("1e-500", x >> 32): mpfr("1e-500") ** (mpfr(3_000_000) / 2**32),
            lambda x: bf.hypot(x, "1000000.1"): gmpy2.hypot(3_000_000, mpfr("1000000.1")),
            lambda x: bf.arctan2("1e-30", (x >> 90)): gmpy2.atan2(mpfr("1e-30"), mpfr(x >> 90) / 2**72),
        }
    for function, value in cases.items():
        assert interpreted(lambda x, f=function: [f(x)], Format(96, 24))(x) == [rounded(value)]


def test_integers_take_whole_results():
    n = bf.from_ints([100, 10])
    n[:] = bf.array([3, 4], bits=96)
    assert n.to_ints() == [3, 4]
    assert raws(n ** np.array([2, -1])) == [9, None]
    power = interpreted(lambda x, y: [x**y], Format(96, 96), Format(96, 96))
    assert [power(3, 2), power(4, 0), power(4, -1)] == [[9], [1], ["DOMAIN"]]


LEAVING = """
n / 2; 2 / n; n / 1.5; z / z; z / 2; n * 0.5; n * 2.0; n + [0.5, 1]; n // 1.75; z * 0.5j; n @ [0.25, 1]
np.polyval([0.5, 1], n); np.polyval(n, 0.5); np.sqrt(n); np.exp(n); np.hypot(n, n); n ** 0.5; 0.5 ** n; abs(z)
np.sqrt(z); n.mean(); np.where(n > 1, n, 0.5); np.maximum(n, 1.5); np.append(n, 0.5); np.diff(n, prepend=0.5)
np.linalg.inv(np.diag(n)); np.linalg.solve(np.diag(n), [1, 1]); np.linalg.norm(n); np.stack([n[0], 0.5])
np.linalg.cholesky(np.diag(n)); np.linalg.eigvalsh(np.diag(n))
"""


@pytest.mark.parametrize("program", LEAVING.strip().replace("\n", "; ").split("; "))
def test_integers_become_floats_where_numpys_do(program):
    n, m = bf.from_ints([1, 5]), np.array([1, 5])
    result = eval(program, {"np": np, "n": n, "z": bf.Complex(n, n)})
    assert (result.floating, result.bits) == (True, 96)
    assert np.allclose(
        np.asarray(result, complex), eval(program, {"np": np, "n": m, "z": m + 1j * m}), 1e-14, 0
    )


def test_a_wide_integer_becomes_a_float_exactly():
    assert (bf.from_ints(-(2**95) + 1) / 1).item() == 1 - 2**95
    assert bf.Complex(bf.from_ints(3), 0.5).item() == 3 + 0.5j


@pytest.mark.parametrize(
    "program", ["n /= n", "n *= 2.0", "n %= 1.75", "n[0] = 1.5", "n[:] = n / 2", "np.full_like(n, 0.5)"]
)
def test_integers_store_no_fraction(program):
    n = bf.from_ints([1, 5])
    with pytest.raises(TypeError, match=r"floating=True"):
        exec(program, {"np": np, "n": n})
    assert n.to_ints() == [1, 5]


def test_coefficients_that_are_traced():
    a, b, x = (bf.array(values, bits=96) for values in ([1, 2], [3, -4], [5, 0.5]))
    assert bf.fuse(lambda a, b, x: np.polyval([a, 7, b * 2], x))(a, b, x).tolist() == [66, -4]
    assert bf.fuse(lambda a, c, x: np.polyval((a, c), x))(a, 1j, x).tolist() == [5 + 1j, 1 + 1j]


@pytest.mark.on_both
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
