"""Division, roots, sums, sorting, complex products and streaming, each beside what it is measured against."""

import numpy as np
import pytest
from batches import WIDTHS, batch_size, check_sample, operands, product, seconds
from gmpy2 import isqrt, mpq, mpz

import bigfix as bf


@pytest.fixture(params=WIDTHS)
def pair(request, device):
    """Numbers in [-1, 1). The second is at least 2**-10 in magnitude, so no quotient overflows."""
    a, b = operands(batch_size(device, request.param), request.param)
    return a, bf.where(abs(b) < 2**-10, b + 0.5, b)


@pytest.fixture
def against_multiply(rate, report, benchmark, pair, calls):
    a, b = pair

    def measure(work):
        result = rate(work, a.size / 1e6, "M/s", calls, rounds=5)
        if benchmark.stats:
            report(benchmark.stats.stats.median / calls / seconds(lambda: a * b, calls), "times a * b")
        return result

    return measure


def test_divide(against_multiply, pair):
    a, b = pair
    check_sample(against_multiply(lambda: a / b), lambda x, y: round(mpq(mpz(x) << a.frac_bits, y)), a, b)


def test_sqrt(against_multiply, pair):
    a = abs(pair[0])
    check_sample(against_multiply(lambda: bf.sqrt(a)), lambda x: isqrt(x << a.frac_bits + 2) + 1 >> 1, a)


def test_over_a_small_integer(against_multiply, pair):
    a = pair[0]
    check_sample(against_multiply(lambda: a / 7), lambda x: round(mpq(x, 7)), a)


def test_times_a_small_integer(against_multiply, pair):
    a = pair[0]
    check_sample(against_multiply(lambda: a * 12345), lambda x: x * 12345, a)


def test_complex_multiply(against_multiply, pair):
    a, b = pair
    z, w = bf.Complex(a, b), bf.Complex(b, a)
    result = against_multiply(lambda: z * w)
    check_sample(result.imag, lambda x, y: product(x, x, a.frac_bits) + product(y, y, a.frac_bits), a, b)


def test_dot(against_multiply, pair):
    a, b = (x.reshape(-1, 256) for x in pair)
    result = against_multiply(lambda: bf.dot(a, b, axis=1))
    exact = sum(x * y for x, y in zip(a[-1].to_raw(), b[-1].to_raw(), strict=True))
    assert result[-1].to_raw() == round(mpq(exact, 1 << a.frac_bits))


@pytest.mark.parametrize("layout", ["transposed", "tiled", "rows"])
@pytest.mark.parametrize("bits", [1536, 3072, 6144, 24576])
@pytest.mark.parametrize("work", ["a * b", "a / 7"])
def test_layout(rate, device, calls, work, bits, layout):
    with bf.options(layout=layout):
        a, b = operands(batch_size(device, bits), bits)
        result = rate(lambda: a * b if work == "a * b" else a / 7, a.size / 1e6, "M/s", calls)
    check_sample(
        result, lambda x, y: product(x, y, a.frac_bits) if work == "a * b" else round(mpq(x, 7)), a, b
    )


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("bits", [384, 3072, 24576])
def test_sum(rate, report, benchmark, device, calls, bits, axis):
    a = operands((batch_size(device, bits) // 1024, 1024), bits)[0]
    result = rate(lambda: a.sum(axis), a.nbytes / 1e9, "GB/s", calls)
    if benchmark.stats:
        report(
            100 * benchmark.extra_info["rate"] * 1e9 * seconds(a.copy, calls) / (2 * a.nbytes),
            "% of copy bandwidth",
        )
    terms = a.sum(0) if axis is None else a[:, -1] if axis == 0 else a[-1]
    assert result.ravel()[-1].to_raw() == sum(terms.to_raw())


@pytest.fixture
def against_copy(rate, report, benchmark, calls):
    def measure(function, a):
        result = rate(lambda: function(a), a.size / 1e6, "M/s", min(calls, 5), rounds=5)
        if benchmark.stats:
            report(a.size / 1e6 / benchmark.extra_info["rate"] / seconds(a.copy, calls), "times a copy")
        return result

    return measure


@pytest.mark.parametrize("bits", [384, 3072, 24576])
def test_sort(against_copy, device, bits):
    a = operands(batch_size(device, bits), bits)[0]
    result = against_copy(bf.sort, a)
    assert (result[:-1] <= result[1:]).all()
    assert result.sum() == a.sum()


@pytest.mark.parametrize("bits", [384, 3072, 6144, 24576])
def test_cumsum(against_copy, device, bits):
    a = operands(batch_size(device, bits), bits)[0]
    result = against_copy(bf.cumsum, a)
    assert (np.diff(result, prepend=0) == a).all()


@pytest.mark.parametrize("out", ["new", "given"])
@pytest.mark.parametrize("bits", [384, 6144])
def test_stream(rate, device, bits, out):
    x, y = (np.tile(a.to_words(), (4, 1)) for a in operands(batch_size(device, bits), bits))
    target = np.empty_like(x) if out == "given" else None
    result = rate(lambda: bf.stream(bf.multiply, x, y, out=target), 3 * x.nbytes / 1e9, "GB/s", rounds=3)
    z, a, b = (bf.from_words(words[::1009]) for words in (result, x, y))
    check_sample(z, lambda x, y: product(x, y, a.frac_bits), a, b)
