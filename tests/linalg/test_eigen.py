import mpmath
import numpy as np
import pytest
from matrices import assert_rounded, complex_array, graded, hilbert, precise, table, uniform, wilkinson
from oracle import raws

import bigfix as bf
from bigfix import linalg


def reflected(values):
    """Returns a dense matrix with exactly these eigenvalues, whose number must be a power of two."""
    mirror = np.eye(len(values), dtype=int) - table(len(values), lambda i, j: 2) / len(values)
    return mirror * values @ mirror


SIMPLE = {
    "1 x 1": lambda: table(1, lambda i, j: -7),
    "uniform": lambda: uniform(12) + uniform(12).T,
    "Wilkinson": lambda: wilkinson(21),
    "Hilbert": lambda: hilbert(14),
    "graded": lambda: graded(5, 15),
    "nearly diagonal": lambda: np.diag([5, 1, 3]) + hilbert(3) / 2**40,
}
REPEATED = {
    "zero": lambda: table(3, lambda i, j: 0),
    "ones": lambda: table(6, lambda i, j: 1),
    "a ring": lambda: table(8, lambda i, j: (i - j) % 8 in (1, 7)),
    "two levels": lambda: reflected([1, 1, 1, 2, 2, -3, -3, -3]),
    "clusters in clusters": lambda: reflected(
        [1 + table(1, lambda i, j: 1)[0, 0] / 2**k for k in (9, 60, 61, 120, 121, 160, 160, 999)]
    ),
    "Hilbert beyond its precision": lambda: hilbert(44),
    "one ulp": lambda: table(4, lambda i, j: i + j == 3) / 2**168,
}


def assert_decomposes(a, values, vectors):
    """Asserts orthonormality and A V = V W, to the bounds that docs/guides/matrices.md promises."""
    m, v, unit, n = precise(a), precise(vectors), mpmath.mpf(2) ** -a.frac_bits, len(a)
    w = precise(values[None])
    assert max(abs(x) for x in v.H * v - mpmath.eye(n)) <= 1.5 * n**0.5 * unit
    assert max(abs(x) for x in m * v - v * mpmath.diag(w)) <= (1.5 * mpmath.mnorm(m, 1) + 0.6) * unit


@pytest.mark.parametrize("name", [*SIMPLE, *REPEATED])
def test_real_matrices(name):
    a = bf.array((SIMPLE | REPEATED)[name](), bits=192)
    values, vectors = np.linalg.eigh(bf.tril(a))
    assert raws(np.linalg.eigvalsh(bf.triu(a), "U")) == raws(values)
    assert_decomposes(a, values, vectors)
    with mpmath.workprec(500):
        exact, basis = (
            mpmath.eigsy(precise(a), eigvals_only=False)
            if name in SIMPLE
            else (mpmath.eigsy(precise(a), True), None)
        )
    assert_rounded(values, exact)
    if name in ("uniform", "Wilkinson", "Hilbert", "nearly diagonal"):
        assert_rounded(abs(vectors), map(abs, basis))


def test_hermitian_matrices():
    a = complex_array(uniform(7) + uniform(7).T, uniform(7, 1) - uniform(7, 1).T, 192)
    values, vectors = linalg.eigh(a)
    exact, basis = mpmath.eighe(precise(a))
    pivots = [max(basis[:, k], key=abs) for k in range(7)]
    assert_rounded(values, exact)
    assert_rounded(vectors, basis * mpmath.diag([abs(x) / x for x in pivots]))
    assert (linalg.eigh(a, "U").eigenvectors == vectors).all()


def test_repeated_eigenvalues_of_a_hermitian_matrix():
    a = complex_array(table(6, lambda i, j: 0), np.kron(np.ones((3, 3), int), [[0, 1], [-1, 0]]), 96)
    values, vectors = linalg.eigh(a)
    assert values.to_ints() == [-3, 0, 0, 0, 0, 3]
    assert_decomposes(a, values, vectors)


def test_a_diagonal_matrix_has_unit_vectors():
    values, vectors = linalg.eigh(bf.diag(bf.array([2, 1, 2, 1], bits=96)))
    assert (values.to_ints(), vectors.to_ints()) == (
        [1, 1, 2, 2],
        np.eye(4, dtype=int)[:, [1, 3, 0, 2]].tolist(),
    )


def test_the_floats_do_not_show(monkeypatch):
    """Another LAPACK may give other signs, and any basis for a repeated eigenvalue."""
    a, eigh, rng = bf.array(REPEATED["two levels"](), bits=96), np.linalg.eigh, np.random.default_rng(0)

    def other(m):
        noise = 1e-14 * rng.normal(size=m.shape)
        values, vectors = eigh(m + noise + noise.mT)
        return values, vectors * rng.choice([-1, 1], values.shape)[:, None]

    expected = raws(linalg.eigh(a).eigenvectors)
    monkeypatch.setattr(np.linalg, "eigh", other)
    assert raws(linalg.eigh(a).eigenvectors) == expected


def test_stacks():
    a = bf.array(
        [wilkinson(4), hilbert(4) / 2**40, reflected([1, 1, 2, 2]), 0 * hilbert(4)], bits=96
    ).reshape(2, 2, 4, 4)
    together = linalg.eigh(a)
    for index in np.ndindex(2, 2):
        assert [raws(x[index]) for x in together] == [raws(x) for x in linalg.eigh(a[index])]
        assert_decomposes(a[index], *(x[index] for x in together))


def test_an_eigenvalue_that_does_not_fit():
    a = bf.full((2, 2), 5_000_000, bits=96)
    assert raws(linalg.eigvalsh(a)) == [0, None]
    assert linalg.eigvalsh(a, int_bits=48).to_ints() == [0, 10**7]
    with pytest.raises(ValueError, match="UPLO"):
        linalg.eigh(a, "lower")
