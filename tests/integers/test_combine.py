"""The pass that applies a matrix of divsteps to whole numbers, at bounds that random operands never reach."""

import random

import pytest
from oracle import assert_same, awkward

import bigfix as bf
from bigfix._integers._gcd import STEPS, _combined
from bigfix._ops._scaled import low_bits

BITS, COUNT, ONE = 576, 160, 1 << STEPS


def row(rng):
    """Returns two factors whose sizes add up to the most that is allowed."""
    size = rng.choice([0, 1, 2**32 - 1, 2**32, ONE // 2, ONE - 1, ONE, rng.randrange(ONE)])
    return size * rng.choice([-1, 1]), (ONE - size) * rng.choice([-1, 1])


@pytest.mark.parametrize("products", [2, 3])
def test_the_largest_factors(engine, products):
    rng = random.Random(products)
    # Neighbours have one length, so that all lanes of a CPU end early. The lengths lie beside words' ends.
    lengths = [min(BITS - 2, 32 * (1 + n // 16 * 3 % 19) + n // 8 % 2) for n in range(COUNT)]
    numbers = [
        [rng.choice([-(1 << length - 1), (1 << length - 1) - 1, awkward(rng, length)]) for length in lengths]
        for _ in range(products)
    ]
    factors = [*zip(*(row(rng) for _ in lengths), strict=True), [row(rng)[0] for _ in lengths]][:products]
    combined = bf.fuse(lambda *values: _combined(values[:products], tuple(map(low_bits, values[products:]))))
    result = combined(*(bf.from_ints(xs, bits=BITS) for xs in numbers), *map(bf.from_ints, factors))
    terms = ([x * y for x, y in zip(*pair, strict=True)] for pair in zip(numbers, factors, strict=True))
    assert_same(result, [sum(column) >> STEPS for column in zip(*terms, strict=True)])
