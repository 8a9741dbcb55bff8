import math
import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from against_mpfr import PRECISIONS, assert_same, awkward, by_mpfr, exactly, floats, operands, read, rounded
from gmpy2 import mpc, mpq
from interpreter import interpreted

import bigfix as bf
from bigfix._floats import _arithmetic
from bigfix._numbers._types import Float
from bigfix._runtime._options import tuned

pytestmark = pytest.mark.on_host
BASIC = operator.add, operator.sub, operator.mul, operator.truediv
basic = bf.fuse(lambda a, b: (a + b, a - b, a * b, a / b, bf.sqrt(a)))


def check_basic(bits, count=1500):
    x, y = operands(bits, count)
    *results, root = basic(floats(x, bits), floats(y, bits))
    for name, result in zip(("add", "sub", "mul", "div"), results, strict=True):
        assert_same(result, by_mpfr(name, bits, x, y), x, y)
    assert_same(root, by_mpfr("sqrt", bits, x), x)


@pytest.mark.on_both
@pytest.mark.parametrize("bits", PRECISIONS)
def test_the_basic_operations_give_the_bits_of_mpfr(bits):
    check_basic(bits)


@pytest.mark.parametrize("bits", [2, 33, 34, 129, 130, 225, 321, 417, 513, 1000, 2049, 2145, 3009, 6081])
def test_the_steps_of_quotients_and_roots_by_every_method(bits):
    x, y = operands(bits, 200)
    run = interpreted(lambda a, b: (_arithmetic.divide(a, b), _arithmetic.sqrt(a)), fmt := Float(bits), fmt)
    for a, b, *exact in zip(x, y, by_mpfr("div", bits, x, y), by_mpfr("sqrt", bits, x), strict=True):
        marks = "DIVISION_BY_ZERO", "DOMAIN"
        expected = [mark if z is None else fmt.raw_of(z) for z, mark in zip(exact, marks, strict=True)]
        assert run(fmt.raw_of(a), fmt.raw_of(b)) == expected


def test_every_engine_rounds_alike(engine):
    x, y = operands(300, 200)
    total, product = bf.fuse(lambda a, b: (a - b, a * b))(floats(x, 300), floats(y, 300))
    assert_same(total, by_mpfr("sub", 300, x, y), x, y)
    assert_same(product, by_mpfr("mul", 300, x, y), x, y)


@pytest.mark.parametrize("bits", [1186, pytest.param(1281, marks=pytest.mark.slow)])
@pytest.mark.parametrize("engine", ["blocked", "team", "tensor"], indirect=True)
def test_a_carry_or_a_cancellation_may_end_in_any_word(engine, bits):
    """These are the least and the greatest precision of a width that takes a warp two rounds."""
    top, lengths = 1 << bits - 1, range(1, bits - 1, 13)
    ending_in_ones = [exactly(sign * (top + (1 << n) - 1)) for n in lengths for sign in (1, -1)]
    x, y = ending_in_ones * 2, [exactly(-3, -2)] * len(ending_in_ones) + [exactly(top)] * len(ending_in_ones)
    assert_same(floats(x, bits) - floats(y, bits), by_mpfr("sub", bits, x, y), x, y)


@pytest.mark.on_device
@pytest.mark.parametrize("bits", [322, 417])
def test_a_long_sum_in_one_work_item_s_registers_has_any_gap(bits):
    """These are the least and the greatest precision of a width."""
    x, y = awkward(bits, 6000, 1, (0, 0)), awkward(bits, 6000, 2, (-bits - 140, bits + 140))
    with bf.options(engine="resident"), tuned(lanes=1):
        total, difference = bf.fuse(lambda a, b: (a + b, a - b))(floats(x, bits), floats(y, bits))
    assert_same(total, by_mpfr("add", bits, x, y), x, y)
    assert_same(difference, by_mpfr("sub", bits, x, y), x, y)


@pytest.mark.on_device
def test_squares_and_products_of_unlike_widths():
    x, y = awkward(24, 300, 1), awkward(129, 300, 2)
    mixed, square = bf.fuse(lambda a, b: (a * b, b * b))(floats(x, 24), floats(y, 129))
    assert_same(mixed, by_mpfr("mul", 129, x, y), x, y)
    assert_same(square, by_mpfr("mul", 129, y, y), y)


@pytest.mark.on_device
def test_the_exact_test_of_a_tie_reads_tiled_operands_again():
    x, y = operands(129, 200)
    with bf.options(engine="resident", layout="tiled"):
        a, b = floats(x, 129), floats(y, 129)
        a *= b
    assert_same(a, by_mpfr("mul", 129, x, y), x, y)


def test_very_wide_floats_give_the_bits_of_mpfr():
    check_basic(30_000, 40)


@pytest.mark.on_both
def test_operands_of_like_size_give_the_bits_of_float64():
    x, y = np.random.default_rng(1).uniform(1, 9, (2, 1000))
    for result, expected in zip(
        basic(floats(x, 53), floats(y, 53)), [x + y, x - y, x * y, x / y, x**0.5], strict=True
    ):
        assert np.array_equal(np.asarray(result, float), expected)


@pytest.mark.on_both
def test_results_beyond_the_range_are_marked():
    top = bf.ldexp(floats([1, -1, "1.5", "-1.5"], 53), 2**60)
    least = bf.ldexp(floats([1, -1, "1.5", "-1.5"], 53), -(2**60))
    assert all(
        bf.isvalid(x).all() for x in (top, least, top * least, top + least, top - top, 0 * least * least)
    )
    assert not any(bf.isvalid(x).any() for x in (top * 2, top + top, least * 0.5, top * top, least * least))
    assert bf.isvalid(top * 1.5).tolist() == [True, True, False, False]
    with pytest.raises(OverflowError, match="exponent of a float"):
        (top + top).to_strings()


@pytest.mark.parametrize(
    "number", [3, -(2**70) - 1, 0.1, Decimal("0.1"), Fraction(-1, 3), Decimal("1e-400"), True]
)
@pytest.mark.parametrize("bits", [2, 53, 200])
def test_host_numbers_count_exactly(bits, number):
    x, exact = [x for x in awkward(bits, 150, 3) if x], mpq(Fraction(number))
    for function in (*BASIC, operator.floordiv, operator.mod):
        for result, expected in (
            (function(floats(x, bits), number), [function(mpq(a), exact) for a in x]),
            (function(number, floats(x, bits)), [function(exact, mpq(a)) for a in x]),
        ):
            assert result.bits == bits
            assert_same(result, [rounded(each, bits) for each in expected], x)


@pytest.mark.on_device
def test_a_device_counts_a_ratio_and_an_integer_exactly():
    x = awkward(24, 300, 4)
    results = bf.fuse(lambda a, q, n: (a + q, a * q, a - n))(floats(x, 24), Fraction(1, 3), 2**40 + 1)
    for result, expected in zip(
        results, (lambda a: a + mpq(1, 3), lambda a: a / 3, lambda a: a - 2**40 - 1), strict=True
    ):
        assert_same(result, [rounded(expected(mpq(a)), 24) for a in x], x)


def test_mixed_operands_promote():
    a, fixed = floats(["1/3"], 24), bf.array(["1/7"], bits=96)
    others = floats([3], 100), fixed, bf.from_ints([2**200 + 1]), bf.arange(5, 6), fixed > 0
    for other, bits in zip(others, (100, 96, 24, 24, 24), strict=True):
        for function in BASIC:
            result = function(other, a)
            assert (result.floating, result.bits) == (True, bits)
            assert read(result) == [rounded(function(Fraction(other.tolist()[0]), a.tolist()[0]), bits)]


@pytest.mark.on_both
def test_rounding_to_whole_numbers_and_signs():
    x = awkward(53, 400, 5) + awkward(53, 400, 6, (-3, 6)) + [exactly(n, -1) for n in range(-6, 7)]
    results = bf.fuse(lambda a: (bf.floor(a), bf.ceil(a), bf.trunc(a), bf.rint(a), abs(a), -a, bf.sign(a)))(
        floats(x, 53)
    )
    for result, function in zip(
        results, (np.floor, np.ceil, np.trunc, np.rint, abs, np.negative, np.sign), strict=True
    ):
        assert_same(result, function(np.array(x, float)).tolist(), x)


@pytest.mark.on_both
def test_floats_are_taken_apart_as_by_numpy():
    x = [a for a in awkward(53, 300, 7) if a]
    v, counts = np.array(x, float), np.arange(len(x)) - 100
    results = bf.fuse(lambda a, n: (*bf.frexp(a), bf.ldexp(a, n), bf.nextafter(a, 1), bf.spacing(a)))(
        floats(x, 53), counts
    )
    for result, expected in zip(
        results, (*np.frexp(v), np.ldexp(v, counts), np.nextafter(v, 1), np.spacing(v)), strict=True
    ):
        assert np.array_equal(np.asarray(result, float), expected)


def test_the_neighbours_of_zero_are_the_least_floats():
    zero = floats(0, 53)
    assert [x.tolist() for x in bf.frexp(zero)] == [0, 0]
    mantissas, exponents = bf.frexp(bf.stack([np.nextafter(zero, -1), np.spacing(zero)]))
    assert (mantissas.tolist(), exponents.tolist()) == ([-0.5, 0.5], [1 - 2**60] * 2)


@pytest.mark.on_both
def test_comparisons_are_exact():
    x, y = awkward(24, 300, 8, (-2, 2)), awkward(113, 300, 9, (-2, 2))
    y[:50] = x[:50]
    results = bf.fuse(lambda a, b: (a < b, a == b, bf.maximum(a, b)))(floats(x, 24), floats(y, 113))
    assert [results[0].tolist(), results[1].tolist()] == [
        list(map(f, x, y)) for f in (operator.lt, operator.eq)
    ]
    assert read(results[2]) == list(map(max, x, y))


def test_comparisons_with_host_values_are_exact():
    a = floats(["0.1", "-0.1", 0, "0.5"], 53)
    for number in ("0.1", "-0.1", 0.1, "0.5", Fraction(1, 10), 0):
        for function in (operator.lt, operator.le, operator.eq, operator.ne, operator.gt):
            assert function(a, number).tolist() == [function(x, Fraction(number)) for x in a.tolist()]
    assert ((a < math.inf) & (a > "-1e1000000000") & (a != "1e-1000000000")).all()
    assert bf.clip(a, -math.inf, "1/4").tolist() == [0.1, -0.1, 0, 0.25]
    assert bf.isclose(a, "0.1", 2**-53, 0).tolist() == [True, False, False, False]
    assert not bf.isclose(a[0], "0.1", 2**-56, 0)
    assert bf.searchsorted(["-0.1", "0.1"], a).tolist() == [2, 0, 1, 2]


def test_rounding_to_decimals_is_that_of_python():
    x = np.random.default_rng(2).normal(size=200) * 10.0 ** np.arange(-10, 10, 0.1)
    for decimals in (-3, 1, 7, 30):
        assert np.round(floats(x, 53), decimals).tolist() == [round(a, decimals) for a in x.tolist()]


def test_a_remainder_of_a_huge_float_is_exact():
    assert int(bf.ldexp(floats(1, 53), 10**15) % 1001) == pow(2, 10**15, 1001)


@pytest.mark.on_both
@pytest.mark.parametrize("bits", [2, 24])
@pytest.mark.slow
def test_complex_arithmetic_gives_the_bits_of_mpc(bits):
    z, w = (
        [
            mpc(*pair, precision=bits)
            for pair in zip(awkward(bits, 300, k), awkward(bits, 300, k + 1), strict=True)
        ]
        for k in (1, 3)
    )
    a, b = (bf.complex_array(values, bits=bits, floating=True) for values in (z, w))
    *results, size = bf.fuse(lambda a, b: (a - b, a * b, a / b, abs(a)))(a, b)
    for name, result in zip(("sub", "mul", "div"), results, strict=True):
        expected = by_mpfr(name, bits, z, w)
        assert_same(result.real, [x and x.real for x in expected], z, w)
        assert_same(result.imag, [x and x.imag for x in expected], z, w)
    assert_same(size, by_mpfr("hypot", bits, [x.real for x in z], [x.imag for x in z]), z)


def test_complex_floats_meet_host_values_and_reals():
    z = bf.complex_array([1 + 2j], bits=53, floating=True)
    results = (
        z * 3j,
        1 - z,
        z / floats(2, 24),
        z * (0.5 + 0.25j),
        5 / z,
        z**3,
        z**-1,
        z << 2,
        z.conj(),
        bf.where([False], z, 1),
    )
    assert [complex(x[0]) for x in results] == [
        -6 + 3j,
        -2j,
        0.5 + 1j,
        1.25j,
        1 - 2j,
        -11 - 2j,
        0.2 - 0.4j,
        4 + 8j,
        1 - 2j,
        1,
    ]


@pytest.mark.on_both
def test_a_fused_loop_has_any_range():
    _, product = bf.while_loop(
        lambda s: s[0] > 0, lambda s: (s[0] - 1, s[1] * s[0]), (bf.arange(165, 170), floats(1, 53))
    )
    assert product.tolist() == [math.prod(range(n, 0, -1), start=1.0) for n in range(165, 170)]


@pytest.mark.parametrize(
    "call", [operator.and_, bf.multiply_wide, bf.gcd, lambda a, b: bf.isqrt(a), lambda a, b: a.to_raw()]
)
def test_integer_operations_refuse_floats(call):
    with pytest.raises(TypeError):
        call(floats([6], 53), floats([4], 53))
