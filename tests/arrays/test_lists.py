"""Lists that hold bigfix arrays."""

from fractions import Fraction

import numpy as np
import pytest
from oracle import counters, nearest, raws

import bigfix as bf

pytestmark = pytest.mark.on_host

THIRD = nearest(2**168, 3)


@pytest.fixture
def x():
    return bf.array("1/3", bits=192)


@pytest.fixture
def y():
    return bf.array(-2, bits=96)


def test_an_array_of_arrays(x, y):
    assert (bf.array([x, y]).bits, bf.array((x, y)).to_raw()) == (192, [THIRD, -(2**169)])
    assert bf.array([[x, 1, "1/3"], bf.stack([y] * 3)]).to_raw() == [[THIRD, 2**168, THIRD], [-(2**169)] * 3]
    assert bf.array([x, "1/3"], bits=384).to_raw() == [THIRD << 192, nearest(2**360, 3)]
    assert raws(bf.array([y / 0, y])) == [None, -(2**73)]
    assert bf.array(np.array([x, y], object), bits=192).to_raw() == [THIRD, -(2**169)]
    assert bf.array([x > 0, 2, counters(5)]).to_numpy().tolist() == [1, 2, 5]
    assert bf.from_ints([bf.from_ints(2**70 + 1), counters(5)]).to_ints() == [2**70 + 1, 5]
    z = bf.complex_array([x, bf.Complex(y, x), "2j"])
    assert (z.real.to_raw(), z.imag.to_raw()) == ([THIRD, -(2**169), 0], [0, THIRD, 2**169])


def test_the_array_is_a_copy(x):
    for copy in bf.array(x), bf.array([x]):
        copy[...] = 0
    assert x.to_raw() == THIRD


def test_operands(x, y):
    a = bf.array([1, 2], bits=96)
    for result in a + [y, x], (y, x) + a, a + [-2, x], bf.fuse(lambda v: v + [y, x])(a):  # noqa: RUF005
        assert result.to_raw() == [-(2**168), 2**169 + THIRD]
    assert raws(a * [y / 0, y]) == [None, -(2**74)]
    assert bf.dot(a, [y, x]).to_raw() == 2 * THIRD - 2**169
    assert np.concatenate([a[:1], [x, 0]]).to_raw() == [2**168, THIRD, 0]
    assert (a * [bf.Complex(y, y), 1j]).tolist() == [-2 - 2j, 2j]
    a[:] = [x, y]
    assert a.to_raw() == [nearest(THIRD, 2**96), -(2**73)]


def test_host_values_among_them_stay_exact(x):
    n = bf.from_ints(100)
    assert (n * [n, 1.4]).tolist() == [10_000, 100 * Fraction(1.4)]
    assert (x == [x, Fraction(1, 3)]).tolist() == [True, False]


def test_ranges_between_arrays(x):
    assert bf.linspace(0, x, 3).to_raw() == np.linspace(0, x, 3).to_raw() == [0, nearest(THIRD, 2), THIRD]
    assert bf.arange(0, 1, x).to_raw() == [0, THIRD, 2 * THIRD, 3 * THIRD]


def test_what_cannot_be_an_array(x):
    with pytest.raises(ValueError, match="nested sequences differ in length"):
        bf.array([[x, x], [x]])
    with pytest.raises(TypeError, match="cannot hold complex values"):
        bf.array([bf.Complex(x, x)])
    with pytest.raises(TypeError, match="no array can hold it"):
        bf.fuse(lambda v: v + [v, v])(x)  # noqa: RUF005
    with pytest.raises(ValueError, match="not a single value"):
        bf.linspace(0, bf.stack([x, x]))
