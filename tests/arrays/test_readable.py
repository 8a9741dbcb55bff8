"""From an array to Python's and NumPy's own numbers."""

import math
import random
import sys
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from oracle import counters

import bigfix as bf

pytestmark = pytest.mark.on_host


@pytest.mark.parametrize("function", [math.floor, math.ceil, math.trunc, round, int])
def test_whole_numbers_are_exact(function):
    tiny = Fraction(1, 2**80)
    for value in (
        2**53 + 1,
        2**53 + Fraction(3, 2),
        2**53 + Fraction(5, 2),
        2**60 + tiny,
        2**60 - tiny,
        tiny,
    ):
        for signed in (value, -value):
            result = function(bf.array(signed, bits=192, int_bits=96))
            assert (type(result), result) == (int, function(signed))
    assert function(counters(2**63 - 1)) == 2**63 - 1
    with pytest.raises(ValueError, match=r"not a single value; bigfix\.\w+ takes arrays"):
        function(bf.zeros(2, bits=96))


@pytest.mark.parametrize("decimals", [0, 1, 2, 20, 22, 10**9, -1, -6, -(10**9)])
def test_rounding_to_decimals(decimals):
    a = bf.array(["0.125", "0.375", "-2.5", "1/3", 25, 35, "-1234567.891", 0], bits=96)
    expected = bf.array([round(x, max(-99, min(decimals, 99))) for x in a.tolist()], bits=96)
    assert np.round(a, decimals).to_raw() == round(a, decimals).to_raw() == expected.to_raw()


@pytest.mark.filterwarnings("ignore:overflow encountered")
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble, ">f4"])
def test_each_float_type_is_rounded_once(dtype):
    """The values lie just beside ties, where a trip through a wider float would land on the tie."""
    info, rng = np.finfo(dtype), random.Random(1)
    values = []
    for exponent in [
        0,
        3,
        info.minexp - info.nmant,
        info.minexp - info.nmant - 1,
        min(info.maxexp, 999) - info.nmant - 2,
    ]:
        for mantissa in (
            0,
            1,
            2**info.nmant,
            2**info.nmant | rng.getrandbits(info.nmant),
            2 ** (info.nmant + 1) - 1,
        ):
            for beside in (0, Fraction(1, 2**70), -Fraction(1, 2**70)):
                values.append(
                    rng.choice((1, -1)) * (mantissa + Fraction(1, 2) + beside) * Fraction(2) ** exponent
                )
    a = bf.array(values, bits=18432, int_bits=1056)
    limits = {"emin": info.minexp - info.nmant + 1, "emax": info.maxexp, "subnormalize": True}
    with gmpy2.context(precision=info.nmant + 1, **limits):
        expected = [gmpy2.mpfr(gmpy2.mpq(value)).as_integer_ratio() for value in values]
    paired = np.result_type(dtype, np.complex64)
    results = [np.asarray(a, dtype)]
    results += [np.asarray(a, paired).real, np.asarray(bf.Complex(0, a), paired).imag] * (dtype != np.float16)
    assert results[0].dtype == dtype
    for result in results:
        assert [x.as_integer_ratio() for x in result] == expected


def test_floats_that_overflow():
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert np.asarray(bf.from_ints([-(2**200)]), np.float32).tolist() == [-math.inf]
    with pytest.raises(OverflowError, match=r"element \[0\]: it is too large"):
        np.asarray(bf.from_ints([2**20000]), np.longdouble)


def test_integer_types_do_not_wrap():
    assert np.asarray(bf.array(["-128.9", "127.9"], bits=96), np.int8).tolist() == [-128, 127]
    assert np.asarray(bf.from_ints([2**64 - 1]), np.uint64).tolist() == [2**64 - 1]
    with pytest.warns(np.exceptions.ComplexWarning):
        assert np.asarray(bf.Complex(bf.from_ints([2**60 + 1]), 1), np.int64).tolist() == [2**60 + 1]
    for a, dtype in [
        (bf.from_ints([0, 2**63]), np.int64),
        (counters([0, 2**40]), np.int32),
        (counters([0, -1]), np.uint64),
    ]:
        with pytest.raises(OverflowError, match=r"element \[1\]: .* does not fit u?int"):
            np.asarray(a, dtype)


def test_other_dtypes():
    tiny = bf.array([0, "1e-400"], bits=1536)
    assert np.asarray(tiny, bool).tolist() == np.asarray(bf.Complex(0, tiny), bool).tolist() == [False, True]
    z = bf.complex_array(["1/3"], bits=192)
    assert (bf.complex_array(np.asarray(z, str), bits=192) == z).all()


def test_item_tolist_and_dtype():
    a = bf.array([["0.5", 2], [3, "1/3"]], bits=96)
    assert a.tolist() == a.to_fractions()
    assert (a[0, 0].item(), a[:1, 1:].item(), a.item(-1), a.item(1, 0), a.item((0, 1))) == (
        0.5,
        2,
        a.tolist()[1][1],
        3,
        2,
    )
    arrays = a, bf.from_ints([2**70]), counters([3]), a > 0, bf.Complex(a, a)
    assert [type(x.item(0)) for x in arrays] == [Fraction, int, int, bool, gmpy2.mpc]
    assert (
        [x.dtype for x in arrays]
        == [np.asarray(x).dtype for x in arrays]
        == [object, object, np.int64, bool, object]
    )
    with pytest.raises(ValueError, match="not a single value"):
        a.item()


def test_fractions_are_in_lowest_terms():
    values = bf.from_raw([0, 6, -(2**72), 2**80], bits=96).to_fractions()
    assert [x.as_integer_ratio() for x in values] == [(0, 1), (3, 2**71), (-1, 1), (256, 1)]


def test_a_count_stands_for_an_int():
    a = bf.array([1, -2, 3], bits=96)
    count = (a > 0).sum()
    assert list(range(count)) == [0, 1]
    assert ("abcd"[bf.from_ints(3)], a[:count].size, bf.zeros(count, bits=96).shape) == ("d", 2, (2,))
    assert np.arange(3)[a > 0].tolist() == [0, 2]
    for other in a[0], a[0] > 0, counters([1]):
        with pytest.raises(TypeError, match="only a 0-d array of integers"):
            range(other)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({}, "[0.66666666666666666666..., -2.5, 1.25e-7]"),
        ({"precision": 3}, "[0.667, -2.5, 1.25e-07]"),
        ({"precision": 30}, "[0.666666666666666666666666666667, -2.5, 1.25e-07]"),
        ({"precision": 2, "suppress": True, "floatmode": "fixed", "sign": "+"}, "[+0.67, -2.50, +0.00]"),
        ({"suppress": True}, "[0.66666666666666666666..., -2.5, 0.000000125]"),
        ({"precision": 1, "threshold": 2, "edgeitems": 1}, "[0.7, ..., 1.2e-07], shape=(3,)"),
        ({"precision": 1, "linewidth": 18}, "[0.7, -2.5,\n       1.2e-07]"),
        (
            {"formatter": {"float_kind": "{:.22f}".format}, "threshold": 0, "edgeitems": 1},
            f"[0.{'6' * 21}7, ..., 0.000000125{'0' * 13}], shape=(3,)",
        ),
    ],
)
def test_printing_follows_numpy(options, text):
    a = bf.array(["2/3", "-2.5", "1.25e-7"], bits=192)
    with np.printoptions(**options):
        assert str(a) == repr(a) == f"Array({text}, bits=192, int_bits=24)"


def test_printing_everything():
    a = bf.arange(1500, bits=96) / 3
    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        assert str(a).partition("]")[0].removeprefix("Array([").replace(",", " ").split() == a.to_strings()


def test_an_overflow_points_to_int_bits():
    for attempt in (lambda: bf.array(1e7, bits=96), lambda: float(bf.array(4000, bits=96) ** 2)):
        with pytest.raises(OverflowError, match="a larger int_bits"):
            attempt()


def test_int_bits_rounds_up():
    a = bf.array(2**62, bits=192, int_bits=64)
    assert (a.bits, a.int_bits, a.astype(int_bits=65).int_bits, a.sum(int_bits=73).int_bits) == (
        192,
        72,
        72,
        96,
    )
    assert bf.zeros(1, digits=7, int_bits=64).frac_bits == 24
