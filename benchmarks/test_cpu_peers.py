"""Products by gmpy2 and python-flint, in one process for each core that a CPU device would use."""

import multiprocessing
import os
import random

import flint
import gmpy2
import pytest
from batches import WIDTHS

INTEGERS = {"gmpy2": gmpy2.mpz, "flint": flint.fmpz}
CORES, COUNT = len(os.sched_getaffinity(0)), 1000
pairs = []


def draw(library, bits):
    rng, integer = random.Random(1), INTEGERS[library]
    pairs.extend([integer(rng.getrandbits(bits - 24)) for _ in "xy"] for _ in range(COUNT))


def multiply(shift, rounds):
    for _ in range(rounds):
        products = [x * y >> shift for x, y in pairs]
    return int(products[0]) == int(pairs[0][0]) * int(pairs[0][1]) >> shift


@pytest.mark.parametrize("bits", WIDTHS)
@pytest.mark.parametrize("library", INTEGERS)
def test_on_all_cores(rate, library, bits):
    rounds = 1 + int(2e6 / bits**1.3)
    with multiprocessing.get_context("spawn").Pool(CORES, draw, (library, bits)) as pool:
        tasks = [(bits - 24, rounds)] * CORES
        assert all(
            rate(lambda: pool.starmap(multiply, tasks, 1), CORES * rounds * COUNT / 1e6, "M products/s")
        )
