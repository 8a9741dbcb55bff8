import operator
import random
from fractions import Fraction

import numpy as np
import pytest
from oracle import assert_same, extremes, fit, nearest, raws

import bigfix as bf
from bigfix._check._draw import awkward

COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge]


def operands(bits, count=150):
    rng, edges = random.Random(bits), extremes(bits, bits - 24)
    pairs = [(x, y) for x in edges for y in edges] + [
        (awkward(rng, bits), awkward(rng, bits)) for _ in range(count)
    ]
    pairs += [(x, x ^ 1 << rng.randrange(bits - 1)) for x, _ in pairs[-31:]]
    return [list(column) for column in zip(*pairs, strict=True)]


@pytest.mark.parametrize("bits", [96, 1152])
def test_sums_and_comparisons(engine, bits):
    xs, ys = operands(bits)
    a, b = bf.from_raw(xs, bits=bits), bf.from_raw(ys, bits=bits)
    functions = [operator.add, operator.sub, lambda x, y: -x, lambda x, y: abs(x), *COMPARISONS]
    *results, least = bf.fuse(lambda a, b: (*(f(a, b) for f in functions), bf.where(a < b, a, b)))(a, b)
    for function, result in zip(functions, results, strict=True):
        assert_same(result, [fit(function(x, y), bits) for x, y in zip(xs, ys, strict=True)])
    assert_same(least, list(map(min, xs, ys)))


def test_shifts_by_a_count_for_each_element(engine):
    xs, rng = operands(1152)[0], random.Random(0)
    xs += [x >> rng.randrange(1152) for x in xs]
    counts = [
        rng.choice([0, 1, 32, 1151, 1152, 1153, 10**6, rng.randrange(1152), rng.randrange(99)]) for _ in xs
    ]
    a = bf.from_raw(xs, bits=1152)
    assert_same(a << counts, [fit(x << n, 1152) for x, n in zip(xs, counts, strict=True)])
    assert_same(a >> counts, [x >> n for x, n in zip(xs, counts, strict=True)])


def test_shifts_by_constants(engine):
    xs, counts = operands(192)[0], [0, 1, 32, 45, 191, 192, 5000]
    left, right = bf.fuse(lambda a: ([a << n for n in counts], [a >> n for n in counts]))(
        bf.from_raw(xs, bits=192)
    )
    for n, up, down in zip(counts, left, right, strict=True):
        assert_same(up, [fit(x << n, 192) for x in xs])
        assert_same(down, [x >> n for x in xs])


def test_shift_counts():
    a = bf.array([0, 1, -1], bits=96)
    assert raws(a << 10**30) == [0, None, None]
    assert raws(a >> 10**30) == [0, 0, -1]
    with pytest.raises(ValueError, match="negative shift count"):
        a << -1
    with pytest.raises(TypeError, match="shift count must be an integer"):
        a >> 1.5
    with pytest.raises(ValueError, match=r"element \[0\] comes from a negative shift"):
        (a << (a < 1) * -1).to_raw()


def test_astype_rounds_to_even_and_marks_overflow(engine):
    rng = random.Random(2)
    xs = operands(1152)[0] + [
        (awkward(rng, 190) << 960) + (1 << 959) + rng.randrange(-1, 2) for _ in range(60)
    ]
    formats = [(192, 24), (1248, 24), (1152, 72), (96, 96)]
    results = bf.fuse(lambda a: [a.astype(bits=n, int_bits=i) for n, i in formats])(
        bf.from_raw(xs, bits=1152)
    )
    for (bits, int_bits), result in zip(formats, results, strict=True):
        assert_same(result, [fit(nearest(x << bits - int_bits, 1 << 1128), bits) for x in xs])


def test_astype_to_a_smaller_whole_part():
    ints = bf.from_ints([2**23 - 1, 2**23, -(2**23), -(2**23) - 1])
    assert bf.isvalid(ints.astype(int_bits=24)).tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    "scalar", [Fraction(1, 3), Fraction(1, 4), 0.1, -1e300, 1e-300, "1e-999999999999", 0, 2**23]
)
def test_comparisons_with_scalars_are_exact(scalar):
    exact = Fraction(1, 2**999) if isinstance(scalar, str) else Fraction(scalar)
    middle = max(-(2**95) + 1, min(2**95 - 2, round(exact * 2**72)))
    a = bf.from_raw([middle - 1, middle, middle + 1], bits=96)
    for compare in COMPARISONS:
        assert np.asarray(compare(a, scalar)).tolist() == [compare(x, exact) for x in a.to_fractions()]
        assert np.asarray(compare(scalar, a)).tolist() == [compare(exact, x) for x in a.to_fractions()]


def test_int64_arithmetic_never_wraps(engine):
    edges = [0, 1, -1, 3, 62, 63, 64, 2**31, 2**32, -(2**32), 2**63 - 1, -(2**63)]
    xs, ys = [x for x in edges for _ in edges], edges * len(edges)
    as_counter = bf.fuse(lambda n: n)
    functions = [
        operator.add,
        operator.sub,
        operator.mul,
        operator.and_,
        operator.or_,
        operator.xor,
        operator.le,
    ]
    functions += [lambda x, y: -x, lambda x, y: ~x, lambda x, y: x << (y & 127), lambda x, y: x >> (y & 127)]
    results = bf.fuse(lambda x, y: [f(x, y) for f in functions])(as_counter(xs), as_counter(ys))
    for function, result in zip(functions, results, strict=True):
        assert_same(result, [fit(function(x, y), 64) for x, y in zip(xs, ys, strict=True)])


def test_marks_spread_and_where_drops_them(engine):
    a = bf.array([1, 4000, -4000], bits=192)
    big = a * a
    assert bf.isvalid(big * 0 + 1).tolist() == [True, False, False]
    assert bf.isvalid(big < 1).tolist() == [True, False, False]
    assert bf.isvalid(bf.where(a > 0, a, big)).tolist() == [True, True, False]
    assert bf.isvalid(bf.where(big > 0, a, a)).tolist() == [True, False, False]


def test_the_higher_mark_wins():
    a = bf.array(4000, bits=96)
    with pytest.raises(ValueError, match="negative shift"):
        (a * a + (a << (a > 0) * -1)).to_raw()


@pytest.mark.parametrize("read", ["to_raw", "to_words", "to_numpy", "to_fractions", "to_mpfr", "to_strings"])
def test_reading_a_marked_element_names_it(read):
    a = bf.array([[1, 2], [4000, 3]], bits=96)
    with pytest.raises(OverflowError, match=r"element \[1, 0\] overflowed"):
        getattr(a * a, read)()


def test_numpy_operands_on_either_side():
    a = bf.array([1, 2], bits=96)
    assert (np.float64(0.5) * a).to_fractions() == [0.5, 1]
    assert (np.array([[1], [-3]]) - a).to_ints() == [[0, -1], [-4, -5]]
    assert (a + (0.25, "0.5")).to_fractions() == [1.25, 2.5]  # noqa: RUF005
    assert (bf.from_raw([1], bits=96) * np.array([2**64 - 1], np.uint64)).to_raw() == [2**64 - 1]


def test_foreign_operands():
    a = bf.array([1], bits=96)
    assert (a == None) is False  # noqa: E711
    with pytest.raises(TypeError):
        a + object()
    with pytest.raises(TypeError, match="not NoneType"):
        bf.add(a, None)
    with pytest.raises(TypeError, match="takes integers, but this array has a fraction"):
        a & a
    with pytest.raises(ValueError, match="nan is not a finite number"):
        a * float("nan")
    with pytest.raises(ValueError, match="inf is not a finite number"):
        a * float("inf")
