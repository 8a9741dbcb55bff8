"""Rates through the public interface, with the operands on the device, beside gmpy2."""

import operator

import numpy as np
import pytest
from batches import WIDTHS, batch_size, check_sample, operands, power, power_oracle, product, seconds
from gmpy2 import mpz

import bigfix as bf

STEPS = 100


@pytest.fixture(params=WIDTHS)
def pair(request, device):
    return operands(batch_size(device, request.param), request.param)


def test_multiply(rate, pair, calls):
    a, b = pair
    result = rate(lambda: a * b, a.size / 1e6, "M products/s", calls)
    check_sample(result, lambda x, y: product(x, y, a.frac_bits), a, b)


def test_square(rate, pair, calls):
    a = pair[0]
    result = rate(lambda: bf.square(a), a.size / 1e6, "M squares/s", calls)
    check_sample(result, lambda x: product(x, x, a.frac_bits), a)


def test_blocked_multiply(rate, pair):
    with bf.options(engine="blocked"):
        test_multiply(rate, pair, 1)


def test_blocked_square(rate, pair):
    with bf.options(engine="blocked"):
        test_square(rate, pair, 1)


def test_multiply_wide(rate, pair, calls):
    a, b = pair
    check_sample(
        rate(lambda: bf.multiply_wide(a, b), a.size / 1e6, "M products/s", calls), operator.mul, a, b
    )


def test_add(rate, report, pair, calls):
    a, b = pair
    check_sample(rate(lambda: a + b, 3 * a.nbytes / 1e9, "GB/s", calls), operator.add, a, b)
    report(150 * seconds(a.copy, calls) / seconds(lambda: a + b, calls), "% of copy bandwidth")


def test_copy(rate, device, calls):
    a = operands(batch_size(device, 384), 384)[0]
    check_sample(rate(a.copy, 2 * a.nbytes / 1e9, "GB/s", calls), int, a)


def test_fused_loop(rate, pair, device):
    steps = STEPS if device.kind == "gpu" else 5
    a, b = pair[0], 1 - (pair[1] >> 6)  # near one, so that the powers stay full of bits
    result = rate(lambda: power(a, b, steps), steps * a.size / 1e6, "M products/s", rounds=3)
    check_sample(result, power_oracle(a.frac_bits, steps), a, b, count=16)


@pytest.mark.parametrize("bits", WIDTHS)
def test_gmpy2_on_one_core(rate, bits):
    xs, ys = ([mpz(raw) for raw in a.to_raw()] for a in operands(30_000_000 // bits, bits))
    shift = bits - 24
    result = rate(
        lambda: [x * y >> shift for x, y in zip(xs, ys, strict=True)], len(xs) / 1e6, "M products/s"
    )
    assert product(xs[0], ys[0], shift) - result[0] in (0, 1)


@pytest.mark.parametrize("bits", [384, 1536, 6144, 24576])
def test_ints_to_ints(rate, bits):
    xs, ys = (a.to_raw() for a in operands(200_000_000 // bits, bits))

    def work():
        return (bf.from_raw(xs, bits=bits) * bf.from_raw(ys, bits=bits)).to_raw()

    assert rate(work, len(xs) / 1e6, "M products/s", rounds=3)[-1] == product(xs[-1], ys[-1], bits - 24)


@pytest.fixture
def million():
    return operands(1_000_000, 384)[0]


def test_from_raw(rate, million):
    ints = million.to_raw()
    check_sample(rate(lambda: bf.from_raw(ints, bits=384), 1, "M numbers/s"), int, million)


def test_to_raw(rate, million):
    assert rate(million.to_raw, 1, "M numbers/s")[-1] == million[-1].to_raw()


def test_from_words(rate, million):
    words = million.to_words()
    check_sample(rate(lambda: bf.from_words(words), 1, "M numbers/s"), int, million)


def test_to_words(rate, million):
    assert np.array_equal(rate(million.to_words, 1, "M numbers/s")[-1], million[-1].to_words())
