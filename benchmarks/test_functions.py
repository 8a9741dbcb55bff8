"""exp, log and trigonometry beside python-flint's `arb`, and many of their results beside MPFR's."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from operator import methodcaller

import gmpy2
import pytest
from batches import batch_size, check_sample, seconds
from flint import arb, ctx

import bigfix as bf

MAIN = ["exp", "log", "sin", "cos", "arctan"]
WIDTHS = [384, 1536, 6144]
MANY, PIECE = 10_000_000, 50_000


def by_mpfr(name, bits, raw):
    """Returns the raw result by MPFR. With 128 spare bits, rounding twice errs once in 2**128 arguments."""
    with gmpy2.context(precision=bits + 128):
        value = getattr(gmpy2, name.replace("arc", "a"))(gmpy2.mul_2exp(gmpy2.mpfr(raw), 24 - bits))
        return int(gmpy2.rint(gmpy2.mul_2exp(value, bits - 24)))


def arguments(size, bits, seed=1):
    """Returns random numbers that are uniform in [0, 8)."""
    return bf.random(size, bits=bits, seed=seed) << 3


@pytest.mark.parametrize("bits", WIDTHS)
@pytest.mark.parametrize("name", MAIN)
def test_function(rate, report, device, name, bits):
    x = arguments(batch_size(device, bits) // (1 if device.kind == "gpu" else 8), bits)
    check_sample(rate(lambda: getattr(bf, name)(x), x.size / 1e6, "M/s"), partial(by_mpfr, name, bits), x)
    ctx.prec = bits
    balls = [arb(raw) / 2**x.frac_bits for raw in x[:1000].to_raw()]
    call = methodcaller(name.replace("arc", "a"))
    report(len(balls) / 1e6 / seconds(lambda: list(map(call, balls)), 1), "M/s by arb on one core")


@pytest.mark.parametrize("name", MAIN)
def test_a_hundred_thousand_digits(report, name):
    x = bf.random(1, digits=100_000, seed=1) << 3
    for state in "s, the first call", "s, the second":
        started = time.perf_counter()
        result = getattr(bf, name)(x)
        report(time.perf_counter() - started, state)
    assert result.to_raw() == [by_mpfr(name, x.bits, *x.to_raw())]


def count_wrong(name, bits, words, results):
    pairs = ((int.from_bytes(row, "little", signed=True) for row in rows) for rows in (words, results))
    return sum(by_mpfr(name, bits, raw) != result for raw, result in zip(*pairs, strict=True))


@pytest.mark.parametrize("bits", [384])
@pytest.mark.parametrize("name", MAIN)
def test_many_results(report, name, bits):
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        pieces = (arguments(PIECE, bits, seed) for seed in range(MANY // PIECE))
        counts = [
            pool.submit(count_wrong, name, bits, x.to_words(), getattr(bf, name)(x).to_words())
            for x in pieces
        ]
        assert sum(count.result() for count in counts) == 0
    report(len(counts) * PIECE, "results agree with MPFR")
