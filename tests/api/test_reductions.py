import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from quotients import fitted, outcomes, quotient

import bigfix as bf
from bigfix._api import _dot
from bigfix._check._draw import awkward

pytestmark = pytest.mark.on_both


def numbers(shape, bits, seed=0):
    rng = random.Random(seed)
    return np.array([awkward(rng, bits) for _ in range(np.prod(shape, dtype=int))], object).reshape(shape)


def flat(raws):
    return np.array(raws, object).ravel().tolist()


@given(st.data(), arrays.array_shapes(min_dims=0, max_dims=4), st.sampled_from([96, 480]), st.booleans())
def test_any_axes(data, shape, bits, keepdims):
    axis = data.draw(st.none() | arrays.valid_tuple_axes(len(shape)))
    model = numbers(shape, bits - data.draw(st.sampled_from([0, 8])), data.draw(st.integers(0, 99)))
    a = bf.from_raw(model, bits=bits)
    for name in ("sum", "min", "max"):
        result, want = (getattr(x, name)(axis, keepdims=keepdims) for x in (a, model))
        assert result.shape == np.shape(want)
        assert outcomes(result) == [fitted(raw, bits) for raw in flat(want)]


@pytest.mark.parametrize("layout", ["transposed", "padded", "tiled"])
def test_long_axes(layout):
    for shape, axis in [((140_001,), 0), ((3, 4500), 1), ((4500, 3), 0), ((5000, 7), 1), ((2, 300, 5), 1)]:
        model = np.resize(numbers(1009, 170), shape)
        with bf.options(layout=layout):
            a = bf.from_raw(model, bits=192)
            for name in ("sum", "min", "max"):
                assert outcomes(getattr(bf, name)(a, axis)) == flat(getattr(model, name)(axis))


@pytest.mark.parametrize(
    "shape", [(1, 3, 1100), (1, 40, 1100), (4100, 3), (4100, 20), (300, 5, 3), (70, 18, 21)]
)
def test_many_totals_with_overflows_and_marks(shape):
    model, axis = np.resize(numbers(1009, 96), shape), 1
    model[::2] >>= 8
    marked = (np.arange(model.size) % 997 == 0).reshape(shape)
    a = bf.from_raw(model, bits=96) / np.int64(~marked)
    totals = zip(flat(model.sum(axis)), marked.any(axis).flat, strict=True)
    assert outcomes(a.sum(axis)) == ["DIVISION_BY_ZERO" if mark else fitted(raw, 96) for raw, mark in totals]
    assert flat(bf.from_raw(model, bits=96).sum(axis, int_bits=216).to_raw()) == flat(model.sum(axis))


@given(st.integers(0, 2**32), st.sampled_from([1152, 1248, 9600]), st.integers(2, 40))
def test_carries_run_through_wide_totals(seed, bits, count):
    terms = numbers(count, bits - 8, seed).tolist()
    terms.append(awkward(random.Random(seed), bits - 8) - sum(terms))  # so the total has long runs too
    a = bf.from_raw(terms, bits=bits)
    assert a.sum().to_raw() == a.sum(int_bits=120).to_raw() == sum(terms)


def test_a_running_sum_may_pass_through_negative_and_huge_values():
    edge = 2**23 - 1
    assert bf.array([1, -3, "-0.5", 4, -2], bits=96).sum().to_fractions() == -0.5
    a = bf.array([edge] * 999 + [-edge] * 1000, bits=96)
    assert a.sum().to_ints() == -edge
    assert outcomes(a[:2].sum()) == outcomes(a[-2:].sum()) == ["OVERFLOW"]
    wide = a[:999].sum(int_bits=48)
    assert (wide.to_ints(), wide.bits, wide.int_bits) == (999 * edge, 192, 48)


def test_the_highest_mark_spreads_along_the_axis():
    a = bf.array([[1, 2, 3], [1, 4000, 1], [4000, 1, 0]], bits=96)
    marked = a * a / a
    for name, value in (("sum", 6), ("min", 1), ("max", 3), ("mean", 2)):
        assert outcomes(getattr(marked, name)(1)) == [value << 72, "OVERFLOW", "DIVISION_BY_ZERO"]
    assert outcomes(bf.dot(marked, [1, 0, 0], axis=1)) == [1 << 72, "OVERFLOW", "DIVISION_BY_ZERO"]


def test_bools_and_counters():
    mask = bf.array([[1, -2], [3, 4]], bits=96) > 0
    assert (mask.sum(0).to_ints(), bool(mask.any()), bool(mask.all())) == ([2, 1], True, False)
    assert np.asarray(mask.all(1)).tolist() == np.asarray(mask.min(1)).tolist() == [False, True]
    counters = bf.fuse(lambda n: n)([2**63 - 1, 1, -(2**63), -7])
    assert [int(x) for x in (counters.sum(), counters.min(), counters.max())] == [-7, -(2**63), 2**63 - 1]
    assert outcomes(counters[:2].sum()) == ["OVERFLOW"]
    assert counters[:2].sum(int_bits=96).to_ints() == 2**63


def test_empty_axes():
    a = bf.zeros((0, 2), bits=96)
    assert a.sum(0).to_ints() == bf.dot(a, a, axis=0).to_ints() == [0, 0]
    assert a.sum(1).shape == a.max(1).shape == (0,)
    assert (bool(a.any()), bool(a.all())) == (False, True)
    with pytest.raises(ValueError, match="no max of an axis without elements"):
        a.max()


def test_a_mean_is_rounded_once():
    model = numbers((5, 6), 96)
    assert outcomes(bf.from_raw(model, bits=96).mean(1)) == [quotient(total, 6) for total in model.sum(1)]


@given(st.integers(0, 99), st.sampled_from([0, _dot.PRODUCTS_BYTES]))
def test_dot_products_are_rounded_once(seed, budget):
    rng = random.Random(seed)
    first, second = rng.choice(
        [((7,), (7,)), ((9, 7), (7,)), ((7,), (7, 9)), ((9, 7), (7, 9)), ((2, 9, 7), (2, 7, 9))]
    )
    x, y = numbers(first, rng.choice((74, 96)), seed), numbers(second, 170, seed + 1)
    a, b = bf.from_raw(x, bits=96), bf.from_raw(y, bits=192)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_dot, "PRODUCTS_BYTES", budget)
        for result, want in ((bf.dot(a, b), np.dot(x, y)), (a @ b, x @ y)):
            assert result.shape == np.shape(want)
            assert outcomes(result) == [fitted(quotient(raw, 1 << 72), 192) for raw in flat(want)]


def test_dot_on_an_engine(engine):
    # Each product alone would round to zero, and the last is far out of range.
    a, b = bf.from_raw([[1, 1, 2**95 - 1, 1 - 2**95]] * 2, bits=96), [[2**70, 2**70], [3 * 2**70, 3 * 2**70]]
    b = bf.from_raw([[*row, 2**94, 2**94] for row in b], bits=96)
    assert bf.dot(a, b, axis=-1).to_raw() == [0, 2]  # ties, to even


def test_dot_with_host_values():
    a = bf.array([1, "0.5"], bits=96)
    assert (np.array([[1, 2], [3, 4]]) @ a).to_ints() == [2, 5]
    assert bf.dot(a, ["0.25", Fraction(1, 2)]).to_fractions() == 0.5
    assert bf.dot(a, [10**25, 2], int_bits=96).to_ints() == 10**25 + 1
    assert bf.dot(a, 4).to_ints() == [4, 2]


def test_bad_arguments():
    a = bf.zeros((2, 3), bits=96)
    with pytest.raises(ValueError, match="axis 2 is out of bounds"):
        a.sum(2)
    with pytest.raises(ValueError, match=r"shapes \(2, 3\) and \(2, 3\) are not aligned"):
        a @ a
    with pytest.raises(TypeError, match="sum takes a bigfix array, not list"):
        bf.sum([1, 2])
    for function in (bf.sum, np.max, lambda x: bf.dot(x, x), lambda x: bf.stack([x, x])):
        with pytest.raises(TypeError, match="cannot be used inside a fused function"):
            bf.fuse(function)(a)
