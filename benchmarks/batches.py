"""Operands to time, and the check of a sample of each result against gmpy2."""

import statistics
import time
from functools import reduce

import numpy as np
from gmpy2 import mpq, mpz

import bigfix as bf

WIDTHS = [384, 768, 1536, 3072, 6144, 12288, 24576]


def batch_size(device, bits):
    """About 400 MB an operand on a GPU, and less on a CPU, where the widest take a second even so."""
    return (384 << 20 if device.kind == "gpu" else 48 << 20 if bits <= 1536 else 12 << 20) * 8 // bits


def operands(size, bits):
    """Two arrays of numbers in [-1, 1)."""
    return [(bf.random(size, bits=bits, seed=seed) << 1) - 1 for seed in (1, 2)]


def product(x, y, frac_bits):
    return round(mpq(mpz(x) * y, mpz(1) << frac_bits))


@bf.fuse
def power(x, y, steps):
    return bf.fori_loop(0, steps, lambda i, z: z * y, x)


def power_oracle(frac_bits, steps):
    return lambda x, y: reduce(lambda z, _: product(z, y, frac_bits), range(steps), x)


def check_sample(result, oracle, *arrays, count=64):
    index = np.r_[0, -1, np.random.default_rng(0).integers(0, result.size, count - 2)][: 2 * result.size]
    expected = [oracle(*raws) for raws in zip(*(array[index].to_raw() for array in arrays), strict=True)]
    wrong = sum(got != want for got, want in zip(result[index].to_raw(), expected, strict=True))
    assert not wrong


def seconds(work, calls):
    """The median time of one call."""

    def timed():
        started = time.perf_counter()
        for _ in range(calls):
            work()
        bf.synchronize()
        return (time.perf_counter() - started) / calls

    return statistics.median([timed() for _ in range(7)][2:])
