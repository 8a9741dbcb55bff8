import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from against_mpfr import assert_same, awkward, floats, read, rounded

import bigfix as bf

pytestmark = pytest.mark.on_host


def matrix(shape, bits, seed, spread=None):
    a = floats(awkward(bits, math.prod(shape), seed, spread), bits).reshape(shape)
    return a, np.array(a.tolist(), object)


def assert_rounds(result, exact, bits):
    assert result.shape == np.shape(exact)
    assert_same(result, [rounded(x, bits) for x in np.ravel(exact).tolist()])


@pytest.mark.on_both
@pytest.mark.parametrize("spread", [None, (-20, 20)])
def test_sums_are_exact_and_rounded_once(spread):
    a, exact = matrix((30, 6, 4), 24, 1, spread)
    for axis in (None, 1, (0, 2)):
        assert_rounds(a.sum(axis), exact.sum(axis), 24)
    assert_rounds(a.cumsum(1), exact.cumsum(1), 24)
    assert_rounds(a.mean(1), exact.sum(1) / 6, 24)


@pytest.mark.on_both
@pytest.mark.parametrize("spread", [None, (-20, 20)])
def test_matrix_products_are_exact_and_rounded_once(spread):
    (a, x), (b, y) = matrix((20, 5), 24, 2, spread), matrix((5, 30), 24, 3, spread)
    assert_rounds(a @ b, x @ y, 24)


@pytest.mark.on_device
def test_a_device_decides_ties_and_zeros_among_terms_of_like_size(monkeypatch):
    monkeypatch.delattr("bigfix._api._float_sums._rounded")
    a, exact = matrix((30, 5), 24, 1, (-3, 3))
    assert_rounds(a.sum(1), exact.sum(1), 24)
    assert_rounds(a @ a.T, exact @ exact.T, 24)


@pytest.mark.on_device
@pytest.mark.parametrize("sign", [1, -1])
def test_the_last_bit_of_a_far_term_breaks_a_tie(sign):
    """A device keeps 60 more bits than these floats have, so the gaps lie on both sides of that."""
    small = [Fraction(1, 2**gap) for gap in range(57, 65)]
    exact = sign * np.array([[1, Fraction(1, 2**33), x + x / 2**32, -x, 0] for x in small])
    a = floats(exact, 33)
    with bf.options(marks="raise"):
        assert_rounds(a.sum(1), exact.sum(1), 33)
        assert_rounds(a.cumsum(1), exact.cumsum(1), 33)
    assert_rounds(a.mean(1), exact.sum(1) / 5, 33)
    assert_rounds(a @ floats(np.ones((5, 2)), 33), exact @ np.ones((5, 2), int), 33)


@pytest.mark.on_both
def test_terms_that_cancel_leave_the_smallest():
    a = floats(["1e100000", 1, "-1e100000"], 24)
    assert a.sum() == a.cumsum()[2] == 1


@pytest.mark.on_both
def test_marks_reach_only_the_sums_that_hold_them():
    a = floats([[1, 2, 3], [4, 5, 6]], 24) / floats([[1, 0, 1], [1, 1, 1]], 24)
    assert (read(a.sum(1)), read(a.cumsum(1))) == ([None, 15], [1, None, None, 4, 9, 15])
    assert read(a @ a[1]) == [None, 77]


def test_products_with_complex_fixed_point_and_host_operands():
    (a, x), (b, y), (c, z) = (matrix((4, 4), 53, seed) for seed in (4, 5, 6))
    product = bf.Complex(a, b) @ bf.Complex(c, a)
    assert_rounds(product.real, x @ z - y @ x, 53)
    assert_rounds(product.imag, x @ x + y @ z, 53)
    thirds = np.array([Fraction(1, 3), Fraction(2, 7), 5, Fraction(2**300)], object)
    assert_rounds(a @ list(thirds), x @ thirds, 53)
    fixed = bf.random(4, bits=96, seed=1)
    assert_rounds(bf.dot(fixed, a), np.array(fixed.tolist()) @ x, 96)
    assert_rounds(a @ bf.arange(4), x @ np.arange(4), 53)
    assert_rounds(a[:, :0] @ a[:0], np.zeros((4, 4), int), 53)


def test_a_product_of_many_factors_is_rounded_at_the_end():
    a = bf.arange(1, 3001, bits=53, floating=True)
    assert read(a.prod()) == [rounded(math.factorial(3000), 53)]
    assert read(a[:100].cumprod()) == [
        rounded(n, 53) for n in itertools.accumulate(range(1, 101), int.__mul__)
    ]


@pytest.mark.on_both
def test_floats_are_sorted_by_value():
    a, exact = matrix((200,), 24, 7)
    assert (bf.sort(a).tolist(), a.max(), int(a.argmin())) == (sorted(exact), max(exact), exact.argmin())


def within_an_ulp(result, expected):
    """Also passes an entry that is within an ulp of the largest, times 2**-bits."""
    expected, unit = np.array(expected.tolist(), object).reshape(result.shape), mpmath.ldexp(2, -result.bits)
    errors = abs(np.array([mpmath.mpmathify(x) for x in result.ravel()]).reshape(result.shape) - expected)
    return np.all(errors <= np.maximum(abs(expected), np.max(abs(expected)) * unit) * unit)


@pytest.mark.parametrize("scale", [1, "1e1000000000", "1e-300"])
def test_the_solvers_have_any_range(scale):
    grades = floats([1, "1e-40", "1e30", 1, 1, "1e5"], 100)
    a = (
        floats([[Fraction(1, i + j + 1) for j in range(6)] for i in range(6)], 100)
        * np.outer(grades, grades)
        * floats(scale, 100)
    )
    b = floats([1, "1e20", -3, 0, 5, 6], 100)
    with mpmath.workprec(2000):
        m, v = (mpmath.matrix([[mpmath.mpf(x) for x in row] for row in each]) for each in (a, b[:, None]))
        size = m[0, 0]
        assert within_an_ulp(bf.linalg.solve(a, b), mpmath.lu_solve(m / size, v) / size)
        assert within_an_ulp(bf.linalg.inv(a), (m / size) ** -1 / size)
        assert within_an_ulp(bf.linalg.det(a), mpmath.matrix([mpmath.det(m / size) * size**6]))
        assert within_an_ulp(bf.linalg.cholesky(a), mpmath.cholesky(m / size) * size**0.5)
        values, vectors = mpmath.eigsy(m / size)
        assert within_an_ulp(bf.linalg.eigvalsh(a), values * size)
        assert within_an_ulp(abs(bf.linalg.eigh(a).eigenvectors), vectors.apply(abs))
        assert within_an_ulp(bf.linalg.norm(a), mpmath.matrix([mpmath.mnorm(m, "f")]))
        assert within_an_ulp(bf.linalg.norm(a, 1), mpmath.matrix([mpmath.mnorm(m, 1)]))


def test_each_matrix_of_a_stack_has_its_own_scale():
    scales = floats([1, "1e-100000"], 53)
    a = floats([[2, 1], [0, 4]], 53) * scales[:, None, None]
    assert (bf.linalg.inv(a) == floats([[0.5, -0.125], [0, 0.25]], 53) / scales[:, None, None]).all()


def test_singular_complex_and_overdetermined_systems():
    singular = floats([[1, "1/3"], [2, "2/3"]], 53)
    assert bf.linalg.det(singular) == 0
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        bf.linalg.inv(singular)
    z = bf.complex_array([[2j, 0], [1, 4]], bits=53, floating=True)
    assert np.asarray(bf.linalg.solve(z, ["1/3", 0]), complex).tolist() == [-1j / 6, 1j / 24]
    x, residuals, rank, singular = bf.linalg.lstsq(floats([[3], [4]], 53), [8, -6 + 25 / 4])
    assert (x.tolist(), residuals.tolist(), rank, singular.tolist()) == ([1], [39.0625], 1, [5])
    assert bf.linalg.inv(floats(np.zeros((0, 0)), 53)).shape == (0, 0)
