import os
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from interpreter import interpreted
from programs import choices
from quotients import (
    FORMATS,
    any_size,
    divisions,
    fitted,
    hard_pairs,
    hard_radicands,
    outcomes,
    quotient,
    root,
)

import bigfix as bf
from bigfix._numbers._sizes import MAX_BITS
from bigfix._numbers._types import Format
from bigfix._runtime._options import tuned

EVERY_WIDTH = bool(os.environ.get("BIGFIX_EVERY_WIDTH"))


def all_three(a, b):
    return a / b, a // b, a % b


def check_programs(fmt, count, seed=0):
    divide, sqrt = interpreted(all_three, fmt, fmt), interpreted(lambda a: [bf.sqrt(a)], fmt)
    wrong = [pair for pair in hard_pairs(fmt, count, seed) if divide(*pair) != divisions(*pair, fmt, fmt)]
    wrong += [x for x in hard_radicands(fmt, count, seed) if sqrt(x) != [root(x << fmt.frac_bits)]]
    assert len(wrong) == 0


@given(FORMATS, st.integers(0, 2**32))
def test_the_programs_in_any_format(fmt, seed):
    check_programs(fmt, 6, seed)


def check_width(bits):
    """A quotient and a root that fill the format, from operands with no spare bits."""
    fmt, rng = Format(bits, 24), random.Random(bits)
    x, y = rng.getrandbits(bits - 2) | 1 << bits - 2, -(rng.getrandbits(fmt.frac_bits) | 1 << fmt.frac_bits)
    run = interpreted(lambda a, b: (a / b, bf.sqrt(a)), fmt, fmt)
    return run(x, y) == [quotient(x << fmt.frac_bits, y), root(x << fmt.frac_bits)]


@pytest.mark.slow
def test_the_programs_at_every_width():
    """Above 12,288 bits the widths are sampled, unless BIGFIX_EVERY_WIDTH is set."""
    sampled = [*range(96, 12289, 96), *(24576 << n for n in range(7))]
    widths = range(96, MAX_BITS + 1, 96) if EVERY_WIDTH else sampled
    assert [bits for bits in widths if not check_width(bits)] == []


@given(FORMATS, FORMATS, st.integers(0, 2**32))
def test_the_programs_on_two_formats(first, second, seed):
    rng, divide = random.Random(seed), interpreted(all_three, first, second)
    for _ in range(20):
        x, y = any_size(rng, first.bits), any_size(rng, second.bits)
        assert divide(x, y) == divisions(x, y, first, second)


def check_kernels(fmt, count):
    xs, ys = zip(*hard_pairs(fmt, count), strict=True)
    zs = (hard_radicands(fmt, count) * 2)[: len(xs)]
    a, b, c = (bf.from_raw(raws, bits=fmt.bits, int_bits=fmt.int_bits) for raws in (xs, ys, zs))
    results = bf.fuse(lambda a, b, c: (*all_three(a, b), bf.sqrt(c)))(a, b, c)
    expected = [
        (*divisions(x, y, fmt, fmt), root(z << fmt.frac_bits)) for x, y, z in zip(xs, ys, zs, strict=True)
    ]
    actual = zip(*map(outcomes, results), strict=True)
    assert [i for i, pair in enumerate(zip(actual, expected, strict=True)) if pair[0] != pair[1]] == []


def test_on_every_engine(engine):
    check_kernels(Format(192, 24), 60)


def test_long_division_in_memory():
    with bf.options(engine="blocked"):
        check_kernels(Format(480, 120), 60)


def test_short_divisors(engine):
    rng, fmt = random.Random(0), Format(1152, 48)
    ns = [0, 1, -1, 2, 7, -7, 2**63 - 1, -(2**63), *(any_size(rng, 64) for _ in range(150))]
    xs = [rng.choice((any_size(rng, 1152), any_size(rng, 1000) * n + n // 2)) for n in ns]
    results = bf.fuse(all_three)(bf.from_raw(xs, bits=1152, int_bits=48), np.array(ns))
    expected = [divisions(x, n << fmt.frac_bits, fmt, fmt) for x, n in zip(xs, ns, strict=True)]
    assert list(map(list, zip(*map(outcomes, results), strict=True))) == expected


@pytest.mark.parametrize(("bits", "group"), [(3072, 32), (6432, 64), (98_400, 64)])
@pytest.mark.slow
def test_a_team_shares_a_short_divisor(bits, group):
    rng, fmt = random.Random(bits), Format(bits, 48)
    ns = [0, 1, -1, 7, -7, 2**63 - 1, -(2**63), 2**95 - 1, -(2**95), *(any_size(rng, 96) for _ in range(30))]
    xs = [rng.choice((any_size(rng, bits), any_size(rng, bits - 100) * n + n // 2)) for n in ns]
    a, b = bf.from_raw(xs, bits=bits, int_bits=48), bf.from_raw(ns, bits=96, int_bits=96)
    with bf.options(engine="team"), tuned(group=group):
        result = a / b
    assert outcomes(result) == [divisions(x, n, fmt, Format(96, 96))[0] for x, n in zip(xs, ns, strict=True)]


@pytest.mark.parametrize(
    "function", [lambda a: a / 7, lambda a: a / 0.1, lambda a: a % -(10**20), lambda a: a * 7]
)
def test_a_short_operand_takes_work_in_proportion_to_the_width(card, hardware, function):
    for device in card, hardware:
        narrow, wide = (
            sum(op.cost for p, _ in choices(function, bits, device) for op in p.ops)
            for bits in (9600, 96_000)
        )
        assert wide < 11 * narrow


@pytest.mark.parametrize(
    "bits", [384, 768, 1536, 3072, 6144, 24576, pytest.param(49152, marks=pytest.mark.slow)]
)
def test_large_batches_on_a_gpu(hardware, bits):
    """Each of these takes the engines and the stages that the benchmarks time."""
    if not hardware.gpu:
        pytest.skip("takes too long on a CPU")
    fmt = Format(bits, 24)
    pairs, zs = hard_pairs(fmt, 40), hard_radicands(fmt, 40)
    a, b, c = (np.tile(bf.from_raw(raws, bits=bits), 100) for raws in (*zip(*pairs, strict=True), zs))
    wrong = outcomes(a / b) != [divisions(*pair, fmt, fmt)[0] for pair in pairs] * 100
    assert not wrong
    wrong = outcomes(bf.sqrt(c)) != [root(z << fmt.frac_bits) for z in zs] * 100
    assert not wrong


@pytest.mark.skipif(not EVERY_WIDTH, reason="compiles for minutes; set BIGFIX_EVERY_WIDTH=1")
def test_the_kernels_at_the_widest():
    a, b = (bf.random(2, bits=MAX_BITS, seed=seed) for seed in (1, 2))
    xs, ys, frac_bits = (-a).to_raw(), b.to_raw(), a.frac_bits
    wrong = outcomes(-a / b) != [quotient(x << frac_bits, y) for x, y in zip(xs, ys, strict=True)]
    assert not wrong
    wrong = outcomes(bf.sqrt(b)) != [root(y << frac_bits) for y in ys]
    assert not wrong


def test_python_integers_are_exact_on_either_side():
    big = 10**60 + 1
    run = interpreted(lambda a: (a / 8, a / -3, a % -3, 1 // a), Format(96, 24))
    for x in (5 << 71, -12, 0):
        assert run(x) == [
            quotient(x, 8),
            quotient(x, -3),
            x % (-3 << 72),
            {-12: "OVERFLOW", 0: "DIVISION_BY_ZERO"}.get(x, 0),
        ]
    a = bf.array(["2.5", "-1e-10", 0], bits=96)
    assert outcomes(big % a) == [*((big << 72) % x for x in a.to_raw()[:2]), "DIVISION_BY_ZERO"]


def test_int64_division_floors():
    edges = [0, 1, -1, 7, -7, 2**32, 2**63 - 1, -(2**63)]
    xs, ys = [x for x in edges for _ in edges], edges * len(edges)
    whole, left = bf.fuse(lambda x, y: bf.divmod(x, y))(*map(bf.fuse(lambda n: n), (xs, ys)))
    pairs = list(zip(xs, ys, strict=True))
    assert outcomes(whole) == [fitted(x // y, 64) if y else "DIVISION_BY_ZERO" for x, y in pairs]
    assert outcomes(left) == [x % y if y else "DIVISION_BY_ZERO" for x, y in pairs]


def test_errors_name_their_cause():
    a = bf.array([1, 0, -1], bits=96)
    with pytest.raises(ZeroDivisionError, match=r"element \[1\] comes from a division by zero"):
        (a / a).to_raw()
    with pytest.raises(ValueError, match=r"element \[2\] .* the root of a negative number"):
        bf.sqrt(a).to_raw()
    with pytest.raises(TypeError, match="a quotient takes a fixed-point array"):
        (a > 0) / 2
    with pytest.raises(TypeError, match="a root takes a fixed-point array"):
        bf.sqrt(2)
