"""Sweeps each kind of operation over widths and batch sizes, for steps in its cost that are too steep.

Twice the width should cost at most 4.5 times as much, and a larger batch no more for each element.
"""

import time
from itertools import pairwise

import pytest
from batches import batch_size

import bigfix as bf

WIDTHS = [384 << k for k in range(8)]
SHRINKS = 1, 16, 256  # of the batch


def fractions(size, bits):
    return [bf.random(size, bits=bits, seed=seed) + 0.5 for seed in (1, 2)]


def floats(size, bits):
    return [a.astype(bits=bits - 63, floating=True) for a in fractions(size, bits)]


def integers(size, bits):
    return [bf.randint(2 ** (bits - 2), 2 ** (bits - 1), size, seed=seed) | 1 for seed in (1, 2)]


# Each has its operands, its function, and by how much its batch is smaller than that of a sum.
OPERATIONS = {
    "a + b": (fractions, lambda a, b: a + b, 1),
    "a < b": (fractions, lambda a, b: a < b, 1),
    "a * 12345": (fractions, lambda a, b: a * 12345, 1),
    "a / 7": (fractions, lambda a, b: a / 7, 1),
    "sum": (fractions, lambda a, b: a.sum(), 1),
    "cumsum": (fractions, lambda a, b: a.cumsum(), 1),
    "sort": (fractions, lambda a, b: bf.sort(a), 4),
    "a * b": (fractions, lambda a, b: a * b, 4),
    "square": (fractions, lambda a, b: a * a, 4),
    "dot": (fractions, lambda a, b: bf.dot(a / 2**20, b), 4),
    "a / b": (fractions, lambda a, b: a / b, 4),
    "a % b": (fractions, lambda a, b: a % b, 4),
    "sqrt": (fractions, lambda a, b: bf.sqrt(a), 4),
    "exp": (fractions, lambda a, b: bf.exp(a), 16),
    "log": (fractions, lambda a, b: bf.log(a), 16),
    "sin": (fractions, lambda a, b: bf.sin(a), 16),
    "float a + b": (floats, lambda a, b: a + b, 1),
    "float a * b": (floats, lambda a, b: a * b, 4),
    "float a / b": (floats, lambda a, b: a / b, 4),
    "mulmod": (integers, lambda a, b: bf.mulmod(a, a, b), 4),
    "gcd": (integers, bf.gcd, 8),
    "invmod": (integers, bf.invmod, 8),
    "powmod by 65,537": (integers, lambda a, b: bf.powmod(a, 65537, b), 8),
}


def least_seconds(function, operands, calls):
    """Leaves out the first call, which compiles, and repeats for about 0.2 s."""
    times = []
    while len(times) < calls or (sum(times[1:]) < 0.2 and len(times) < 50):
        started = time.perf_counter()
        function(*operands)
        bf.synchronize()
        times.append(time.perf_counter() - started)
    return min(times[1:])


@pytest.mark.parametrize("name", OPERATIONS)
def test_sweep(device, report, name):
    (make, function, fewer), each = OPERATIONS[name], {}
    calls = 35 if name in ("exp", "log", "sin") else 3  # the check of a slow kernel is spread over 32
    for bits in WIDTHS:
        sizes = [max(1, batch_size(device, bits) // fewer // shrink) for shrink in SHRINKS]
        each[bits] = [least_seconds(function, make(size, bits), calls) / size for size in sizes]
    steps = [each[wide][0] / each[narrow][0] for narrow, wide in pairwise(WIDTHS)]
    report(max(steps), "times for twice the width, of " + " ".join(f"{step:.1f}" for step in steps))
    worst, bits = max((large / small, bits) for bits in WIDTHS for large, small in pairwise(each[bits]))
    report(worst, f"times for each element of a batch that is 16 times larger, at {bits:,} bits")
