import sys
from decimal import Decimal
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpfr, mpq, mpz
from hypothesis import given
from hypothesis import strategies as st

import bigfix as bf
from bigfix._memory import _transfer

pytestmark = pytest.mark.on_both

THIRD = mpfr(mpq(-1, 3), 2000)


@pytest.mark.parametrize(
    ("value", "exact"),
    [
        (np.array(-1), -1),
        (np.array(0.1), Fraction(0.1)),
        (np.int8(-128), -128),
        (np.uint64(7), 7),
        (np.float32(0.1), Fraction(13421773, 2**27)),
        (np.longdouble(0.25), Fraction(1, 4)),
        (np.str_("0.5"), Fraction(1, 2)),
        (True, 1),
        (1.2e-16, Fraction(1.2e-16)),
        (5e-324, Fraction(1, 2**1074)),
        (-sys.float_info.min / 4, Fraction(-1, 2**1024)),
        (-0.0, 0),
        (" 1.5 ", Fraction(3, 2)),
        ("+.5\r\n", Fraction(1, 2)),
        ("-5.", -5),
        ("1E-500", Fraction(1, 10**500)),
        ("1.00e+002", 100),
        ("1_000.000_1", Fraction(10000001, 10000)),
        ("-1/3", Fraction(-1, 3)),
        ("1e-999999999999", 0),
        ("-1e-99999999999999999999999", 0),
        ("0e999999999999", 0),
        (Decimal("1e-90"), Fraction(1, 10**90)),
        (Decimal("-1e-999999999999"), 0),
        (Fraction(-22, 7), Fraction(-22, 7)),
        (mpz(-9), -9),
        (mpq(2, 7), Fraction(2, 7)),
        (THIRD, Fraction(-1, 3)),
        (mpfr("1e-300000000"), 0),
        (-(2**23), -(2**23)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_scalars_are_rounded_once(value, exact):
    raw = round(Fraction(exact) * 2**1896)
    assert bf.array(value, bits=1920).to_raw() == raw
    assert bf.array([value, 1], bits=1920).to_raw() == [raw, 2**1896]


def test_numpy_arrays():
    assert bf.array(np.array([-1]), bits=96).to_raw() == [-(2**72)]
    assert bf.array(np.array([2**64 - 1], np.uint64), bits=96, int_bits=72).to_ints() == [2**64 - 1]
    assert bf.from_raw(np.array([2**64 - 1], np.uint64), bits=96).to_raw() == [2**64 - 1]
    assert bf.array(np.arange(6).reshape(2, 3).T, bits=96).to_ints() == [[0, 3], [1, 4], [2, 5]]
    assert bf.array([2**53 + 1, 0.5], bits=96, int_bits=72).to_fractions() == [2**53 + 1, 0.5]


def test_ties_go_to_even():
    assert bf.array([Fraction(n, 2**73) for n in (1, 3, 5, -1, -3)], bits=96).to_raw() == [0, 2, 2, 0, -2]
    half = f"{5**73}e-73"
    assert bf.array([half, half.replace("e", "." + "0" * 9000 + "1e")], bits=96).to_raw() == [0, 1]


def test_twenty_thousand_digits():
    text = "-3." + "1415926535" * 2000
    a = bf.array([text], digits=20_000)
    assert a.to_raw() == [round(mpq(mpz(text.replace(".", "")), mpz(10) ** 20_000) * 2**a.frac_bits)]
    assert a.to_strings() == [text]
    assert repr(a).startswith("Array([-3.1415926535141592653...]")


@given(st.lists(st.integers(-(2**191), 2**191 - 1), max_size=5), st.sampled_from([24, 96, 192]))
def test_round_trips(ints, int_bits):
    a = bf.from_raw(ints, bits=192, int_bits=int_bits)
    assert bf.from_words(a.to_words(), int_bits=int_bits).to_raw() == ints
    for values in (a.to_strings(), a.to_fractions(), a.to_mpfr(), np.asarray(a)):
        assert bf.array(values, bits=192, int_bits=int_bits).to_raw() == ints
    assert a.to_numpy().tolist() == [float(value) for value in a.to_fractions()]


def test_to_mpfr_ignores_the_context():
    with gmpy2.context(precision=10):
        assert bf.from_raw(-(2**95) + 1, bits=96).to_mpfr().as_integer_ratio() == (-(2**95) + 1, 2**72)


def test_to_numpy_rounds_once():
    values = [1 + Fraction(1, 2**53) + Fraction(1, 2**1100), Fraction(3, 2**1075), Fraction(1, 2**1075)]
    assert bf.array(values, bits=1152).to_numpy().tolist() == [1 + 2**-52, 1e-323, 0]
    with pytest.raises(OverflowError, match=r"element \[1\]: it is too large for a float64"):
        bf.from_ints([1, 2**1024]).to_numpy()


def test_precision():
    assert bf.array(1, bits=1024).bits == 1056
    assert [bf.array(1, digits=n).bits for n in (21, 22, 100)] == [96, 192, 384]
    assert [bf.from_ints([n]).bits for n in (2**95 - 1, 2**95, -(2**95))] == [96, 192, 96]
    assert bf.array(bf.array("0.5", bits=96), bits=192).to_raw() == 2**167


def test_words_from_elsewhere():
    words = np.full((2, 8), 0xFFFFFFFF, np.uint32)
    assert bf.from_words(words).to_raw() == [-1, -1]
    assert bf.from_words(words, bits=96).to_raw() == [-1, -1]
    assert bf.from_words(words[0], signed=False, bits=288, int_bits=288).to_ints() == 2**256 - 1
    assert bf.from_words(words[:, :6], signed=False).bits == 288
    assert bf.from_words(np.array([[1, 2, 3]], ">u4")).to_raw() == [1 + (2 << 32) + (3 << 64)]
    assert bf.from_words(np.arange(6, dtype=np.uint32).reshape(3, 2).T).to_raw()[1] == 1 + (3 << 32) + (
        5 << 64
    )
    with pytest.raises(OverflowError, match=r"element \[0\] does not fit 192 bits"):
        bf.from_words(words[:, :6], signed=False, bits=192)


def test_transfers_in_pieces(monkeypatch):
    monkeypatch.setattr(_transfer, "PIECE_BYTES", 5000)
    words = np.random.default_rng(0).integers(0, 2**32, (7, 31, 27), np.uint32)
    a = bf.from_words(words)
    assert a[6, 30].to_raw() == int.from_bytes(words[6, 30].tobytes(), "little", signed=True)
    assert np.array_equal(a.to_words(), words)


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (float("nan"), ValueError, "nan is not a finite number"),
        (-np.inf, ValueError, "-inf is not a finite number"),
        (Decimal("NaN"), ValueError, "not a finite number"),
        (mpfr("inf"), ValueError, "not a finite number"),
        *[
            (text, ValueError, "not a finite number")
            for text in ("", ".", "e5", "1,5", "1 5", "0x10", "1/0", "inf")
        ],
        (None, TypeError, "NoneType"),
        (1j, TypeError, "complex"),
        (b"1", TypeError, "bytes"),
        (2**23, OverflowError, r"8388608 is outside \[-2\*\*23, 2\*\*23\)"),
        (2**23 - Fraction(1, 2**73), OverflowError, "outside"),
        ("1e999999999999", OverflowError, "'1e999999999999' is outside"),
        (Decimal("-1e999999999999"), OverflowError, "outside"),
        (mpfr("1e300000000"), OverflowError, "outside"),
        pytest.param(10**5000, OverflowError, "a number of 16,610 bits is outside", id="huge"),
        ([1, 2], ValueError, "differ in length"),
    ],
)
def test_bad_values_name_the_element(value, error, message):
    with pytest.raises(error, match=rf"element \[1, 0\].*{message}"):
        bf.array([[0, 1], [value, 2]], bits=96)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: bf.array(1), TypeError, "bits= or digits="),
        (lambda: bf.array(1, bits=96, digits=5), TypeError, "not both"),
        (lambda: bf.array(1, bits=0), ValueError, "bits must be at least 1"),
        (lambda: bf.array(1, bits=96.0), TypeError, "bits must be an integer"),
        (lambda: bf.array(1, bits=1_572_865), ValueError, "over the limit of 1,572,864 bits"),
        (lambda: bf.array(1, digits=10**400), ValueError, "over the limit"),
        (lambda: bf.from_raw(1, bits=96, int_bits=32), ValueError, "a multiple of 24 here, such as 48"),
        (lambda: bf.array(1, bits=96, int_bits=120), ValueError, "up to bits=96"),
        (lambda: bf.array(np.ma.array([1], mask=True), bits=96), ValueError, "masked"),
        (lambda: bf.from_raw([1], bits=1024), ValueError, "such as 1056"),
        (lambda: bf.from_raw([1, 2**95], bits=96), OverflowError, r"element \[1\].*does not fit 96 bits"),
        (lambda: bf.from_raw([1, 2.0], bits=96), TypeError, r"element \[1\].*not an integer"),
        (lambda: bf.from_ints([1 << 1_572_864]), ValueError, "over the limit"),
        (lambda: bf.from_words([[1, 2, 3]]), TypeError, "uint32"),
        (lambda: bf.from_words(np.zeros((3, 0), np.uint32)), ValueError, "last axis"),
        (lambda: bf.array([1, 0.5], bits=96).to_ints(), ValueError, r"element \[1\].*not a whole number"),
        (lambda: bf.multiply_wide(*[bf.array(1, bits=800_000)] * 2), ValueError, "over the limit"),
    ],
)
def test_bad_options_name_the_cause(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(("bits", "int_bits"), [(96, 24), (96, 72), (192, 48), (1248, 120)])
@pytest.mark.parametrize("dtype", [">f8", "f8", "f4", "i8", "i1"])
def test_whole_numpy_arrays_are_rounded_once(bits, int_bits, dtype):
    """The values have every exponent up to the edge of the range, and the smallest are ties or less."""
    rng, frac_bits = np.random.default_rng(bits), bits - int_bits
    top = min(int_bits - 1, {"i8": 53, "i1": 7}.get(dtype, 100))
    mantissas = np.array([[1 - 2**-24], [0.5], [0.75], [rng.uniform(0.5, 0.99)]])
    values = np.ldexp(np.vstack([mantissas, -mantissas]), np.arange(-frac_bits - 3, top + 1)).astype(dtype).T
    exact = [Fraction(value) for value in values.ravel().tolist()]
    raws = [round(value * 2**frac_bits) for value in exact]
    a = bf.array(values, bits=bits, int_bits=int_bits)
    assert (a.shape, a.ravel().to_raw()) == (values.shape, raws)
    assert (a < values).ravel().tolist() == [x < y * 2**frac_bits for x, y in zip(raws, exact, strict=True)]
    values = values.astype(float)
    values[-1, 2] = 2.0 ** (int_bits - 1)
    with pytest.raises(OverflowError, match=rf"\[{len(values) - 1}, 2\]"):
        bf.array(values, bits=bits, int_bits=int_bits)
