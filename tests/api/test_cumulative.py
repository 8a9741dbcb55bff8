"""Cumulative sums and products, and `prod`."""

import math
import random
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from oracle import assert_same, counters, fit, nearest, raws

import bigfix as bf
from bigfix._check._draw import awkward

pytestmark = pytest.mark.on_both


@pytest.mark.parametrize(
    ("shape", "axis", "bits", "layout"),
    [
        *(((size,), 0, 96, "transposed") for size in (0, 1, 8, 9, 513, 20_001)),
        *(((3, 131, 5), axis, 384, "transposed") for axis in (0, 1, 2, None)),
        ((70,), 0, 24576, "transposed"),
        ((700, 2), 0, 192, "tiled"),
        ((2, 700), 1, 192, "padded"),
    ],
)
def test_only_sums_that_do_not_fit_are_marked(shape, axis, bits, layout):
    rng = random.Random(bits)
    terms = [awkward(rng, bits) for _ in range(math.prod(shape))]
    terms[2::3] = [
        fit(-x - y, bits) or 0 for x, y, _ in zip(terms[::3], terms[1::3], terms[2::3], strict=False)
    ]
    model = np.array(terms, object).reshape(shape)
    sums = np.cumsum(model, axis).ravel().tolist()
    with bf.options(layout=layout):
        a = bf.from_raw(model, bits=bits)
        assert_same(np.cumsum(a, axis), [fit(total, bits) for total in sums])
    if bits == 96:
        assert_same(a.cumsum(axis, int_bits=120), sums)


def test_sums_through_every_level():
    a = bf.full(300_000, -(2.0**-72), bits=96)
    a[290_000] = a[0] / 0
    sums = a.cumsum()
    assert np.array_equal(sums[:290_000], -(bf.arange(1, 290_001, bits=96) >> 72))
    assert bf.isvalid(sums).sum() == 290_000


def test_sums_of_other_types():
    n = counters([2**62, 2**62, -5])
    assert (raws(bf.cumsum(n)), bf.cumsum(n > 0).tolist()) == ([2**62, None, 2**63 - 5], [1, 2, 2])
    assert np.cumsum(bf.complex_array([1j, 2], bits=96)).tolist() == [1j, 2 + 1j]
    assert bf.diff(n > 0).tolist() == [False, True]


@pytest.mark.parametrize(("size", "bits"), [(1, 96), (2, 96), (7, 96), (150, 96), (21, 1536)])
def test_products_are_rounded_as_if_once(size, bits):
    """Their error before the last rounding is too small for these to show it."""
    rng, unit = random.Random(size), 2 ** (bits - 24)
    factors = [rng.choice((1, -1)) * rng.randrange(unit // 2, 8 * unit // 5) for _ in range(size)]
    exact = list(accumulate((Fraction(x, unit) for x in factors), lambda x, y: x * y))
    a, expected = bf.from_raw(factors, bits=bits), [fit(nearest(x * unit), bits) for x in exact]
    assert_same(np.cumprod(a), expected)
    assert_same(np.prod(a), expected[-1:])


def test_only_products_that_do_not_fit_are_marked():
    big, small = 2**22, Fraction(1, 2**66)
    a = bf.array([small, small, big, big, big, big, big, big, -2, big, -1, big, 0], bits=96)
    assert raws(a.cumprod()) == [64, 0, 0, 0, 64, 2**28, 2**50, 2**72, -(2**73), -(2**95), None, None, 0]
    assert (a[:8].prod().item(), a[2:6].prod(int_bits=96).item()) == (1, 2**88)
    assert raws(bf.from_raw([[1, 2**71], [3, 2**71], [-1, 2**71 + 1]], bits=96).prod(1)) == [0, 2, -1]
    assert raws((a[2:5] / [1, 0, 1]).cumprod()) == [2**94, None, None]


def test_products_of_integers_are_exact():
    factorials = list(accumulate(range(1, 51), lambda x, y: x * y))
    assert np.cumprod(bf.from_ints(range(1, 51), bits=288)).to_ints() == factorials
    assert raws(bf.cumprod(bf.arange(1, 22))) == [*factorials[:20], None]
    assert (bf.prod(counters([2**62, 4, 0])).item(), bf.prod(counters([1, 2]) > 0).dtype) == (0, np.int64)


@pytest.mark.parametrize("axis", [None, 0, 1, (0, 2), ()])
def test_the_axes_of_products(axis):
    model = np.arange(30).reshape(2, 3, 5) % 4 - 1.5
    a = bf.array(model, bits=96)
    assert np.prod(a, axis, keepdims=True).tolist() == np.prod(model, axis, keepdims=True).tolist()
    assert np.prod(a[:, :0], axis).tolist() == np.prod(model[:, :0], axis).tolist()
    if not isinstance(axis, tuple):
        assert np.cumprod(a, axis).tolist() == np.cumprod(model, axis).tolist()


def test_complex_products():
    model = np.array([1 + 2j, -1 - 1j, -1 + 1j, 0.25j, 3, -1 - 1j, -1 - 1j])
    z = bf.complex_array(model, bits=96)
    assert (np.cumprod(z).tolist(), z.prod().item()) == (model.cumprod().tolist(), model.prod())
