from fractions import Fraction

import mpmath
import numpy as np
import pytest

import bigfix as bf

pytestmark = pytest.mark.on_host
KINDS = pytest.mark.parametrize(
    "sizes", [{"bits": 96}, {"bits": 70, "floating": True}], ids=["fixed", "floats"]
)
RNG = np.random.default_rng(1)
FULL_RANK = {
    "tall": RNG.normal(size=(4, 2)),
    "wide": RNG.normal(size=(2, 3)) + 1j * RNG.normal(size=(2, 3)),
    "graded": RNG.normal(size=(3, 3)) * [1e-18, 1, 1e-9],
    "clustered": [[1, Fraction(1, 2**65)], [0, 1], [0, 0]],
}
DEFICIENT = {
    "rank 1": np.outer([1, 2, 3], [1, -1]),
    "zero": np.zeros((2, 2)),
    "a zero column first": [[0, 1, 2, 5], [0, 0, 0, 1], [0, 3j, 6j, 1]],
}


def stored(values, sizes):
    return (bf.complex_array if np.iscomplexobj(values) else bf.array)(values, **sizes)


def exact(a):
    return mpmath.matrix([[mpmath.mpmathify(x) for x in row] for row in a])


def assert_orthonormal(q):
    assert mpmath.mnorm(q.H * q - mpmath.eye(q.cols), 1) < 2**-66


@KINDS
@pytest.mark.parametrize("name", FULL_RANK | DEFICIENT)
def test_svd(name, sizes):
    a = stored((FULL_RANK | DEFICIENT)[name], sizes)
    (u, s, vh), k = np.linalg.svd(a), min(a.shape)
    assert (u.shape, vh.shape) == ((len(a),) * 2, (a.shape[1],) * 2)
    assert_orthonormal(exact(u))
    assert_orthonormal(exact(vh))
    assert mpmath.mnorm(exact(u[:, :k]) * exact(bf.diag(s)) * exact(vh[:k]) - exact(a), 1) < 2**-64
    for values in s, np.linalg.svdvals(a), np.linalg.svd(a, compute_uv=False):
        for value, expected in zip(values, mpmath.svd(exact(a), compute_uv=False), strict=True):
            assert abs(mpmath.mpf(value) - expected) <= (
                max(expected * 2**-69, 2**-200) if a.floating else 2**-73
            )
    assert np.linalg.norm(a, 2) == s[0]
    assert [x.shape for x in np.linalg.svd(a, False)] == [(len(a), k), (k,), (k, a.shape[1])]


@KINDS
@pytest.mark.parametrize("mode", ["reduced", "complete"])
@pytest.mark.parametrize("name", FULL_RANK | DEFICIENT)
def test_qr(name, mode, sizes):
    a = stored((FULL_RANK | DEFICIENT)[name], sizes)
    q, r = np.linalg.qr(a, mode)
    assert [q.shape, r.shape] == [x.shape for x in np.linalg.qr(a.to_numpy(), mode)]
    assert_orthonormal(exact(q))
    assert mpmath.mnorm(exact(q) * exact(r) - exact(a), 1) < 2**-64
    assert (np.tril(r, -1) == 0).all()
    assert (r.diagonal().real > 0 if name in FULL_RANK else r.diagonal().real >= 0).all()


@KINDS
@pytest.mark.parametrize("name", FULL_RANK | DEFICIENT)
def test_pinv_and_rank(name, sizes):
    a = stored(
        (FULL_RANK | DEFICIENT)[name], sizes | ({} if "floating" in sizes else {"bits": 192, "int_bits": 96})
    )
    u, s, vh = mpmath.svd(exact(a))
    assert np.linalg.matrix_rank(a) == sum(value > 2**-500 for value in s)
    expected = vh.H * mpmath.diag([1 / value if value > 2**-500 else 0 for value in s]) * u.H
    error = mpmath.mnorm(exact(np.linalg.pinv(a)) - expected, 1)
    assert error <= (2**-68 * mpmath.mnorm(expected, 1) if a.floating else 2**-94)


@KINDS
def test_cutoffs_drop_what_rounding_has_added(sizes):
    a = bf.array(np.outer([Fraction(10, 23), Fraction(1, 29)], [5, 12]) / 13, **sizes)
    ranks = [
        np.linalg.matrix_rank(a, **cutoff) for cutoff in ({}, {"tol": 1e-15}, {"rtol": "1e-15"}, {"tol": 1})
    ]
    assert ranks == [2, 1, 1, 0]
    assert np.allclose(np.linalg.pinv(a, 1e-15), a.T * Fraction(444889, 84629), rtol=0, atol=1e-19)
    with pytest.raises(ValueError, match="only one of rcond and rtol"):
        np.linalg.pinv(a, 1e-9, rtol=1e-9)


def test_a_stack_may_mix_ranks():
    a = bf.array([[[0, 0], [0, 3]], [[2, 0], [0, -4]]], bits=96)
    u, s, vh = np.linalg.svd(a)
    assert (s.to_ints(), ((u * s[:, None]) @ vh == a).all(), (u.mT @ u == np.eye(2)).all()) == (
        [[3, 0], [4, 2]],
        True,
        True,
    )
    assert np.linalg.matrix_rank(a).tolist() == [1, 2]
    assert (np.linalg.pinv(a) == bf.array([[[0, 0], [0, "1/3"]], [[0.5, 0], [0, -0.25]]], bits=96)).all()
    assert np.linalg.qr(a).R.to_ints() == [[[0, 0], [0, 3]], [[2, 0], [0, 4]]]


def test_cond_and_slogdet():
    a = bf.array([[Fraction(1, i + j + 1) for j in range(5)] for i in range(5)], bits=96)
    values = mpmath.svd(exact(a), compute_uv=False)
    assert abs(mpmath.mpf(np.linalg.cond(a)) - values[0] / values[4]) < 2**-72
    sign, size = np.linalg.slogdet(-a)
    assert (sign, abs(mpmath.mpf(size) - mpmath.log(mpmath.det(exact(a)))) < 2**-72) == (-1, True)
    singular = bf.array(DEFICIENT["rank 1"][:2], bits=96)
    assert (np.linalg.slogdet(singular).sign, bf.isvalid(np.linalg.cond(singular))) == (0, False)


def test_polyfit_recovers_a_polynomial_from_points_that_float64_cannot():
    p, x = [3, -1, 4, 1, -5, 9, 2], np.arange(1000, 1010, dtype=object)
    assert np.polyfit(bf.array(x, bits=96), np.polyval(np.array(p, object), x), 6).to_ints() == p
