import random

from hypothesis import given
from hypothesis import strategies as st
from interpreter import interpreted
from quotients import any_size, divisions, hard_pairs, hard_radicands, outcomes, root

import bigfix as bf
from bigfix._format import Format

FORMATS = st.integers(1, 30).flatmap(
    lambda n: st.builds(Format, st.just(96 * n), st.integers(1, 4 * n).map((24).__mul__))
)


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


def test_the_programs_at_every_width_up_to_12288_bits():
    for bits in range(96, 12289, 96):
        check_programs(Format(bits, 24), 1)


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
    results = bf.fuse(lambda a, b, c: (a / b, *divmod(a, b), bf.sqrt(c)))(a, b, c)
    expected = [
        (*divisions(x, y, fmt, fmt), root(z << fmt.frac_bits)) for x, y, z in zip(xs, ys, zs, strict=True)
    ]
    actual = zip(*map(outcomes, results), strict=True)
    assert [i for i, pair in enumerate(zip(actual, expected, strict=True)) if pair[0] != pair[1]] == []


def test_on_every_engine(engine):
    check_kernels(Format(192, 24), 60)


def test_wide():
    check_kernels(Format(3072, 24), 20)
