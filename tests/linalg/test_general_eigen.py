from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from matrices import assert_rounded, complex_array, precise, table, uniform

import bigfix as bf

pytestmark = pytest.mark.on_host
MIX = np.array([[1, 2, 0, 1, 0], [0, 1, 1, 0, 2], [1, 2, 1, 1, 0], [0, 0, 1, 1, 0], [1, 2, 0, 1, 1]])
UNMIX = np.rint(np.linalg.inv(MIX)).astype(int)


def similar(diagonal, above=(0, 0, 0, 0)):
    """Returns a full matrix with this Jordan form."""
    return MIX @ (np.diag(np.array(diagonal, object)) + np.diag(np.array(above, object), 1)) @ UNMIX


def ordered(values):
    return sorted(values, key=lambda z: (mpmath.nint(z.real * 2**300), z.imag))


SIMPLE = {
    "random": uniform(6),
    "one entry": [[3]],
    "a rotation": [[0, -1], [1, 0]],
    "graded": uniform(4) * [Fraction(2) ** (10 - 25 * k) for k in range(4)],
    "Frank": table(14, lambda i, j: (14 - max(i, j)) * (j >= i - 1)),
    "clustered": similar([1, 1 + Fraction(1, 2**60), 1 + Fraction(1, 2**70), 2, -1]),
    "nearly defective": table(4, lambda i, j: (j == i + 1) + (i == j) + Fraction(i - j == 3, 2**71)),
    "badly balanced": [[1, 2**20], [Fraction(-1, 2**72), 1]],
}


@pytest.mark.parametrize(
    "name", [*SIMPLE, "complex", pytest.param("on a device", marks=pytest.mark.on_device)]
)
def test_eigenpairs_are_rounded_once(name):
    a = (
        complex_array(uniform(4), uniform(4, 1), 96)
        if name not in SIMPLE
        else bf.array(SIMPLE[name], bits=96)
    )
    (values, vectors), (exact, directions) = np.linalg.eig(a), mpmath.eig(precise(a))[:2]
    real = all(abs(z.imag) < 2**-300 for z in exact)
    assert (isinstance(values, bf.Array), isinstance(vectors, bf.Array)) == (real, real)
    for k, value in enumerate(ordered(exact)):
        v = directions[:, exact.index(value)]
        v /= mpmath.norm(v) * mpmath.sign(max(v, key=lambda x: mpmath.nint(abs(x) ** 2 * 2**40)))
        assert_rounded(values[k], [value.real if real else value])
        assert_rounded(vectors[:, k], [x.real if real else x for x in v])
    assert (np.linalg.eigvals(a) == values).all()


def test_vectors_that_float64_cannot_tell_apart():
    """The eigenvalues are 2 cos(k pi / 25), and the vectors have a condition number of 2**138."""
    a = bf.array(tridiagonal := np.diag([64] * 23, 1) + np.diag([1 / 64] * 23, -1), bits=96)
    lower = np.tril(np.ones_like(tridiagonal))
    a = lower @ a @ np.linalg.inv(lower)  # which balancing cannot undo
    assert_rounded(np.linalg.eigvals(a), [2 * mpmath.cospi(mpmath.mpf(k) / 25) for k in range(24, 0, -1)])


@pytest.mark.parametrize("above", [(1, 0, 0, 0), (1, 1, 0, 1)])
def test_a_defective_matrix_has_eigenvalues_but_too_few_vectors(above):
    a = bf.array([similar([2, 2, 2, 7, 7]), similar([2, 2, 2, 7, 7], above)], bits=96)
    assert np.linalg.eigvals(a).to_raw() == [[x << 72 for x in (2, 2, 2, 7, 7)]] * 2
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[1\] of the stack is defective"):
        np.linalg.eig(a)


def test_repeated_eigenvalues_get_independent_vectors():
    a = bf.array([similar([3, 3, 3, 0, 0]), np.eye(5), similar([1, 2, 3, 4, 5]), np.zeros((5, 5))], bits=96)
    values, vectors = np.linalg.eig(a)
    assert (values == [[0, 0, 3, 3, 3], [1] * 5, [1, 2, 3, 4, 5], [0] * 5]).all()
    assert abs(a @ vectors - vectors * values[:, None]).max() < 2**-65
    assert (vectors[1::2] == np.eye(5)).all()
    assert np.linalg.cond(vectors.to_numpy()).max() < 1000


def test_each_float_is_right_to_its_own_last_place():
    a = bf.array(uniform(4) * [Fraction(2) ** (900 - 60 * k) for k in range(4)], bits=70, floating=True)
    for value, exact in zip(np.linalg.eig(a)[0], ordered(mpmath.eig(precise(a), right=False)), strict=True):
        assert abs(mpmath.mpmathify(value) / exact - 1) < 2**-69


def test_integers_host_fractions_and_empty_stacks():
    assert np.linalg.eigvals(bf.from_ints([[0, 2], [1, 0]]))[1] == bf.sqrt(bf.from_ints(2))
    assert np.linalg.eig(bf.zeros((0, 3, 3), bits=96)).eigenvectors.shape == (0, 3, 3)
    assert isinstance(np.linalg.eig(bf.complex_array(np.eye(2), bits=96)).eigenvectors, bf.Complex)
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        np.linalg.eigvals(bf.ones((2, 3), bits=96))


@pytest.mark.parametrize("floating", [False, True])
@pytest.mark.parametrize("n", [0, 1, 13, -5])
def test_matrix_power(n, floating):
    a = bf.array(uniform(3) + np.eye(3, dtype=int), bits=96, floating=floating)
    for got, exact in zip(np.linalg.matrix_power(a, n).flat, precise(a) ** n, strict=True):
        assert abs(mpmath.mpf(got) - exact) <= (abs(exact) * 2**-95 if floating else 2**-72)


def test_matrix_power_cancels_overflows_and_goes_far():
    shear = bf.array(similar([1] * 5, [2**10] * 4), bits=192, int_bits=168)
    assert (
        np.linalg.matrix_power(shear, 10**6).to_ints() == (flint.fmpz_mat(shear.to_ints()) ** 10**6).tolist()
    )
    nilpotent = bf.array(similar([0] * 5, [3**40] * 4), bits=96, floating=True)
    assert not np.linalg.matrix_power(nilpotent, 10**9).any()
    mixed = np.linalg.matrix_power(bf.array([[2, 0], [0, 1]], bits=96), 200)
    assert (bf.isvalid(mixed).tolist(), mixed[1, 1] == 1) == ([[False, True], [True, True]], True)
    huge = np.linalg.matrix_power(bf.complex_array([[1, 1j], [1j, 0.5]], bits=96, floating=True), 10**9)
    assert (
        abs(mpmath.mpmathify(huge[0, 1]) / (mpmath.matrix([[1, 1j], [1j, 0.5]]) ** 10**9)[0, 1] - 1) < 2**-95
    )
