from fractions import Fraction

import numpy as np
import pytest

import bigfix as bf

pytestmark = pytest.mark.on_host

UNIT = Fraction(1, 2**360)


def test_the_edge_of_the_tolerance_is_exact():
    b, allowed = bf.array(-3, bits=384), Fraction(3, 10**50) + Fraction(1, 10**60)
    inside = allowed // UNIT * UNIT
    a = b + [inside, -inside, inside + UNIT, -inside - UNIT]  # noqa: RUF005
    assert np.isclose(a, b, rtol="1e-50", atol="1e-60").tolist() == [True, True, False, False]
    assert np.isclose(a, -3.0, rtol=0, atol=inside).tolist() == [True, True, False, False]


def test_defaults_and_extremes():
    a = bf.array([1, 2**22, -(2**23)], bits=96)
    assert np.allclose(a, a + 1e-6) is True
    assert np.isclose(a, [1.0001, -(2**22), 2**23]).tolist() == [False, False, False]
    assert not np.allclose(bf.array("1/3", bits=96), Fraction(1, 3), rtol=0, atol=0)
    assert not np.isclose(a, np.inf).any()
    assert np.isclose(a, [1, -np.inf, complex(-(2**23), np.inf)]).tolist() == [True, False, False]
    assert np.allclose(a, -a[1], atol=np.inf)
    with pytest.raises(ZeroDivisionError):
        np.allclose(a / 0, a)


def test_complex_numbers_compare_their_magnitudes():
    w, unit = bf.complex_array("3+4j", bits=96), 2.0**-72
    z = w + [1.5 + 2j, 0, 1.5 + 2j, 1.5 + 2j] + [0, 0, unit, -unit]  # noqa: RUF005
    assert np.isclose(z, w, rtol=0.25, atol=1.25).tolist() == [True, True, False, True]
    assert np.isclose(z, w, rtol=0.0, atol=2.5).tolist() == [True, True, False, True]
