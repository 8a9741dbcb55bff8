import pickle
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import dask.array
import gmpy2
import mpmath
import numpy as np
import pytest
from against_mpfr import PRECISIONS, assert_same, awkward, by_mpfr, floats, read, rounded

import bigfix as bf
import bigfix.dask

pytestmark = pytest.mark.on_host


@pytest.mark.parametrize("bits", PRECISIONS)
def test_text_is_read_as_by_mpfr_and_printed_so_that_it_reads_back(bits):
    texts = ["0.1", "-2.5", "3.5", "1e23", "-7.3e-4000", "123456789e100000", "0", "9007199254740993"]
    expected = [gmpy2.mpfr(text, bits) for text in texts]
    assert read(floats(texts, bits)) == read(floats(list(map(Decimal, texts)), bits)) == expected
    x = awkward(bits, 100, 1)
    assert [gmpy2.mpfr(text, bits) for text in floats(x, bits).to_strings()] == x


def test_a_huge_exponent_is_read_and_printed():
    x = floats("1e1000000000", 100)
    assert (x.to_strings(), f"{x * x * 3:.2e}", f"{1 / x:g}") == (
        "1e+1000000000",
        "3.00e+2000000000",
        "1e-1000000000",
    )
    with mpmath.workprec(100):
        assert mpmath.mpf(x) == mpmath.mpf("1e1000000000")
        assert floats(mpmath.mpf(x), 100) == x
    for convert in (int, float, bf.Array.tolist, bf.Array.to_mpfr):
        with pytest.raises(OverflowError):
            convert(x)
    with pytest.raises(OverflowError, match="exponent"):
        floats("1e1000000000000000000", 53)


def test_format_specs_are_those_of_python():
    for value in (0.0, 2.5, -1234.5678, 1e-7, 1.5e22, 0.99999):
        for spec in (".0f", "12.3f", ".5e", "g", ".12g", "+,.2f"):
            assert format(floats(value, 53), spec) == format(value, spec)


def test_digits_are_those_of_mpmath():
    assert [bf.zeros(1, digits=d, floating=True).bits for d in (1, 15, 100)] == [
        mpmath.libmp.dps_to_prec(d) for d in (1, 15, 100)
    ]
    with pytest.raises(TypeError, match="int_bits"):
        bf.zeros(1, bits=53, int_bits=24, floating=True)
    with pytest.raises(ValueError, match="bits"):
        bf.zeros(1, bits=1, floating=True)


@pytest.mark.on_both
def test_conversions_round_once():
    x = awkward(113, 400, 2) + awkward(113, 400, 3, (-75, 25))
    a = floats(x, 113)
    assert_same(a.astype(bits=24), [gmpy2.mpfr(each, 24) for each in x], x)
    fixed, raws = (
        a.astype(bits=96, floating=False),
        [round(Fraction(*each.as_integer_ratio()) * 2**72) for each in x],
    )
    valid = bf.isvalid(fixed)
    assert valid.tolist() == [-(2**95) <= raw < 2**95 for raw in raws]
    assert fixed[valid].to_raw() == [raw for raw, ok in zip(raws, valid, strict=True) if ok]
    assert_same(
        fixed[valid].astype(bits=24, floating=True), [rounded(each, 24) for each in fixed[valid].tolist()]
    )


def test_constructors_make_floats():
    sizes = {"bits": 53, "floating": True}
    assert bf.constant("pi", **sizes) == np.pi
    assert bf.eye(2, **sizes).tolist() == [[1, 0], [0, 1]]
    assert bf.linspace("0.1", "1e300", 3, **sizes).tolist() == [0.1, 5e299, 1e300]
    assert bf.arange(0, 1, "0.1", **sizes).tolist() == [k / 10 for k in range(10)]
    assert bf.full(2, "1e-200", **sizes).tolist() == [1e-200] * 2
    draws = np.asarray(bf.random(2000, seed=1, bits=5, floating=True), float) * 32
    assert set(draws.tolist()) == set(range(32))
    joined = bf.concatenate([floats([1], 24), bf.array([2], bits=96), ["1/4"]])
    assert repr(joined) == "Array([1.0, 2.0, 0.25], bits=96, floating=True)"


@pytest.mark.on_both
def test_a_stream_takes_and_gives_the_words_of_floats():
    x, sizes = awkward(24, 100, 4), {"bits": 24, "floating": True}
    words = bf.stream(lambda a: a * a, floats(x, 24).to_words(), piece=30, **sizes)
    assert_same(bf.from_words(words, **sizes), by_mpfr("square", 24, x))
    for wrong in words[:, 1:], words | 1:
        with pytest.raises(ValueError, match="not the words"):
            bf.from_words(wrong, **sizes)


def test_dask_takes_and_gives_the_words_of_floats():
    x, sizes = awkward(53, 36, 5), {"bits": 53, "floating": True}
    words = dask.array.from_array(floats(x, 53).reshape(6, 6).to_words(), chunks=(4, 2, -1))
    squares, product = dask.compute(
        bigfix.dask.map_blocks(bf.square, words, **sizes),
        bigfix.dask.matmul(words, words, **sizes),
        scheduler="sync",
    )
    assert_same(bf.from_words(squares, **sizes), by_mpfr("square", 53, x))
    exact = np.array(list(map(gmpy2.mpq, x))).reshape(6, 6)
    assert_same(bf.from_words(product, **sizes), [rounded(each, 53) for each in (exact @ exact).flat])


def stored():
    z = bf.complex_array([["1/3+2j", "1e1000000000-1e-5j"], [0, -1]], bits=113, floating=True)
    return z / [[1, 1], [1, 0]]


def test_files_and_pickles_keep_floats(tmp_path):
    bf.save(tmp_path / "z.bigfix", stored())
    fixture = Path(__file__).parents[1] / "data/version2.bigfix"
    for found in (bf.load(tmp_path / "z.bigfix"), pickle.loads(pickle.dumps(stored())), bf.load(fixture)):
        assert (found.bits, found.floating, bf.isvalid(found).tolist()) == (
            113,
            True,
            [[True, True], [True, False]],
        )
        assert found.real[0].to_strings() == ["0.3333333333333333333333333333333333", "1e+1000000000"]
        assert found.imag[0].to_strings() == ["2.0", "-1e-05"]


@pytest.mark.parametrize("bits", [24, 53, 129, 2000])
@pytest.mark.parametrize("dtype", [">f8", "f8", "f4", "f2", "i8", "i1", "u8"])
@pytest.mark.parametrize("extremes", [False, True])
def test_numpy_arrays_come_and_go_exactly(bits, dtype, extremes):
    values = np.random.default_rng(1).uniform(0 if dtype == "u8" else -100, 100, 60).astype(dtype)
    values[:4] = 0, 1, 64, 0 if dtype == "u8" else -64
    if extremes:
        info = np.finfo(values.dtype) if "f" in dtype else np.iinfo(dtype)
        values[4:7] = info.min, info.max, -info.smallest_subnormal if "f" in dtype else info.max - 2
    values = values.reshape(6, 10).T
    expected = [gmpy2.mpfr(value, bits) for value in values.ravel().tolist()]
    x = floats(values, bits)
    assert x.shape == values.shape
    assert x.reshape(-1).to_mpfr() == (np.ones_like(x) * values).reshape(-1).to_mpfr() == expected
    if bits >= 53:
        assert np.array_equal(np.asarray(x, float), values.astype(float))
