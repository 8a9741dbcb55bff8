"""The steps of a gcd, on operands whose matrices reach their bounds and whose lengths change unevenly."""

import math
import random

import gmpy2
from oracle import assert_same, awkward

import bigfix as bf
from bigfix._integers import _gcd
from bigfix._runtime._options import tuned

BITS, COUNT = 576, 160


def pair(rng, length):
    """Returns an odd f and any g. Runs of equal bits give rows such as (2**60, 0) and (1 - 2**60, -1)."""
    top = 1 << length - 1
    hard = [-top, top - 1, -top + 1, top >> rng.randrange(length), -1, awkward(rng, length)]
    f, g = rng.choice(hard) | 1, rng.choice(hard)
    return f, rng.choice([g, g, f, -f, f - 1])


def check_steps(monkeypatch):
    monkeypatch.setattr(_gcd, "MOST_BATCHES", 7)
    rng = random.Random(0)
    # Neighbours have one length, so that all lanes of a CPU shrink. The lengths lie beside words' ends.
    pairs = [pair(rng, min(BITS - 2, 32 * (1 + n // 16 * 3 % 19) + n // 8 % 2)) for n in range(COUNT)]

    def steps(f, g):
        cofactor, exists = _gcd._cofactor(f, g)
        return abs(_gcd.odd_gcd(f, g)), bf.where(exists, cofactor, 0)

    gcds, cofactors = bf.fuse(steps)(*(bf.from_ints(xs, bits=BITS) for xs in zip(*pairs, strict=True)))
    assert_same(gcds, [math.gcd(f, g) for f, g in pairs])
    inverses = [gmpy2.invert(g, abs(f)) if math.gcd(f, g) == 1 else 0 for f, g in pairs]
    assert [y % abs(f) for y, (f, _) in zip(cofactors.to_ints(), pairs, strict=True)] == inverses


def test_the_largest_factors(engine, monkeypatch):
    check_steps(monkeypatch)


def test_two_batches_in_a_pass_as_on_a_gpu(hardware, monkeypatch):
    monkeypatch.setattr(hardware, "gpu", True)
    with bf.options(engine="words", layout="transposed"), tuned(lanes=1):
        check_steps(monkeypatch)
