"""solve, inv, lstsq and det give the exact answer rounded, and cholesky too."""

import io
import math
import pickle
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from matrices import (
    assert_rounded,
    complex_array,
    graded,
    growing,
    hilbert,
    precise,
    rational,
    table,
    uniform,
    vandermonde,
    whole_hilbert,
)
from oracle import raws

import bigfix as bf
from bigfix import linalg
from bigfix._linalg import _definite, _entries, _products, _progress, _rounding
from bigfix._linalg._dyadic import Dyadic
from bigfix._matrix import _tiling
from bigfix._runtime._layout import LAYOUTS

HARD = {
    "1 x 1": (lambda: table(1, lambda i, j: -3), 96, 24),
    "uniform": (lambda: uniform(9), 192, 24),
    "large enough for residues": (lambda: uniform(60), 192, 48),
    "Hilbert": (lambda: hilbert(14), 288, 96),
    "Hilbert beyond its precision": (lambda: hilbert(30), 96, 24),
    "Hilbert in integers": (lambda: whole_hilbert(40), 384, 144),
    "Vandermonde": (lambda: vandermonde(20), 384, 96),
    "growth": (lambda: growing(70), 96, 24),
    "graded": (lambda: graded(6, 30), 384, 24),
    "tiny": (lambda: uniform(4) / 2**160, 192, 24),
    "integers": (lambda: uniform(5) * 2**90, 96, 96),
}


@pytest.fixture(params=HARD)
def hard(request):
    make, bits, int_bits = HARD[request.param]
    return bf.array(make(), bits=bits, int_bits=int_bits)


def test_solve(hard):
    b = (
        hard @ bf.array(uniform(len(hard), 1, 2), bits=hard.bits, int_bits=hard.int_bits)
        if hard.frac_bits
        else hard
    )
    b = b + bf.array(uniform(len(hard), 2, b.shape[1]) / 2**60, bits=hard.bits, int_bits=hard.int_bits)
    exact = rational(hard).solve(rational(b))
    assert_rounded(linalg.solve(hard, b, int_bits=None if hard.frac_bits else hard.bits), exact)
    assert_rounded(linalg.solve(hard, b[:, 0], int_bits=480), exact.entries()[:: b.shape[1]])


def test_inv(hard):
    hard = hard if hard.frac_bits else hard.astype(bits=2 * hard.bits)
    assert_rounded(linalg.inv(hard), rational(hard).inv())


def test_det(hard):
    exact = [rational(hard).det()]
    assert_rounded(linalg.det(hard), exact)
    assert_rounded(linalg.det(hard, int_bits=960), exact)


def test_the_inverse_of_hilbert_s_matrix_is_whole():
    scale = math.lcm(*range(1, 24))
    inverse = linalg.solve(bf.array(whole_hilbert(12), bits=192, int_bits=96), scale * np.eye(12, dtype=int))
    assert (np.array(inverse.to_ints(), object) @ hilbert(12) == np.eye(12)).all()


def test_ties_go_to_even():
    b = bf.from_raw([[1, 3, -1, -3, 5], [1, 2, 3, 4, 5]], bits=96)
    assert linalg.solve([[2, 0], [0, 3]], b).to_raw() == [[0, 2, 0, -2, 2], [0, 1, 1, 1, 2]]


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("beyond", [0, 1])
def test_the_edges_of_what_counts_as_a_tie(side, beyond):
    """These quotients are within 2**-200 of an edge, so the first bounds cannot settle them."""
    a, distance = bf.array([[2**200]], bits=288, int_bits=216), int(mpmath.pi * 2**166) + beyond
    b = bf.from_raw([[2**199 + side * distance, 3 * 2**199 + side * distance]], bits=288, int_bits=216)
    assert linalg.solve(a, b).to_raw() == [[0, 2] if not beyond else [1, 2] if side > 0 else [0, 1]]


def test_complex_systems():
    a, b = (
        complex_array(hilbert(9), vandermonde(9) / 2**40, 192),
        complex_array(uniform(9, 1, 2), uniform(9, 2, 2), 192),
    )
    inverse = precise(a) ** -1
    assert_rounded(linalg.solve(a, b, int_bits=120), inverse * precise(b))
    assert_rounded(linalg.solve(a, b.real, int_bits=120), inverse * precise(b.real))
    assert_rounded(linalg.solve(a.real, b, int_bits=120), precise(a.real) ** -1 * precise(b))
    assert_rounded(linalg.inv(a, int_bits=120), inverse)


@pytest.mark.parametrize("n", [1, 2, 11])
def test_complex_determinants(n):
    for a in complex_array(uniform(n), uniform(n, 1), 384), complex_array(0 * hilbert(n), hilbert(n), 384):
        assert_rounded(linalg.det(a), [mpmath.det(precise(a))])


def test_a_determinant_that_overflows_in_one_part_is_marked_in_both():
    for size in 3000, 10**6:
        result = linalg.det(bf.complex_array([[size, 0], [0, size]], bits=96))
        assert raws(result.real) == raws(result.imag) == [None]


def test_stacks():
    matrices = np.array([[uniform(4, 1), hilbert(4) / 2**50], [growing(4), 100 * vandermonde(4)]])
    a, b = bf.array(matrices, bits=192, int_bits=96), bf.array([uniform(4, 1, 3), uniform(4, 2, 3)], bits=96)
    vector = b[0, :, 0]
    x, y, inverses, determinants = linalg.solve(a, b), linalg.solve(a, vector), linalg.inv(a), linalg.det(a)
    for i, j in np.ndindex(2, 2):
        exact = rational(a[i, j])
        assert_rounded(x[i, j], exact.solve(rational(b[j])))
        assert_rounded(y[i, j], exact.solve(rational(vector[:, None])))
        assert_rounded(inverses[i, j], exact.inv())
        assert_rounded(determinants[i, j], [exact.det()])
    assert_rounded(linalg.solve(a[0, 0], b)[1], rational(a[0, 0]).solve(rational(b[1])))


SINGULAR = {
    "zero": lambda: table(3, lambda i, j: 0),
    "1 to 9": lambda: table(3, lambda i, j: 3 * i + j + 1),
    "a zero column": lambda: uniform(5) * [1, 1, 0, 1, 1],
    "equal rows": lambda: uniform(20)[[*range(19), 3]],
    "rank one": lambda: table(12, lambda i, j: (i + 1) * (j - 5)),
}


@pytest.mark.parametrize("name", SINGULAR)
@pytest.mark.parametrize("factor", [1, 1 + 1j])
def test_singular_matrices(name, factor):
    a = bf.array(SINGULAR[name](), bits=192) * factor
    for call in lambda: linalg.inv(a), lambda: linalg.solve(a, a[0]):
        with pytest.raises(np.linalg.LinAlgError, match=r"the matrix is singular$"):
            call()
    with pytest.raises(np.linalg.LinAlgError, match="does not have full rank"):
        linalg.lstsq(a, a[0])
    assert linalg.det(a) == 0


def test_a_singular_matrix_in_a_stack():
    a = bf.array([[growing(3), SINGULAR["1 to 9"](), SINGULAR["zero"](), 2 * growing(3)]], bits=96)
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[0, 1\] of the stack is singular"):
        linalg.inv(a)
    assert linalg.det(a).to_ints() == [[4, 0, 0, 32]]


def test_the_limit_on_the_conditioning(monkeypatch):
    monkeypatch.setattr(_definite, "CONDITION_BITS", 8)
    a = bf.array(table(8, lambda i, j: Fraction(1, 2**60) if i == j else j == i + 1), bits=96)
    with pytest.raises(np.linalg.LinAlgError, match=r"condition number is over 2\*\*200"):
        linalg.solve(a, a[:, 0])
    monkeypatch.undo()
    assert linalg.solve(a, a[:, 7]).to_ints() == [0] * 7 + [1]


@pytest.mark.parametrize("shape", [(12, 5), (5, 5), (4, 7)])
@pytest.mark.parametrize("imaginary", [False, True])
def test_lstsq(shape, imaginary):
    rows, columns = shape
    a, b = bf.array(hilbert(12)[:rows, :columns], bits=192), bf.array(uniform(rows, 1, 2), bits=192)
    a, b = (a + 1j * a[::-1] * a, b * (2 - 1j)) if imaginary else (a, b)
    x, residuals, rank, singular = np.linalg.lstsq(a, b)
    m, right = precise(a), precise(b)
    exact = (m.H * m) ** -1 * m.H * right if rows >= columns else m.H * (m * m.H) ** -1 * right
    assert_rounded(x, exact)
    assert_rounded(
        residuals, [mpmath.norm((right - m * exact)[:, k]) ** 2 for k in range(2 * (rows > columns))]
    )
    assert_rounded(singular, mpmath.svd(m, compute_uv=False))
    assert rank == min(shape)
    single = linalg.lstsq(a, b[:, 1])
    assert (single[0] == x[:, 1]).all()
    assert raws(single[1]) == raws(residuals)[1:]


DEFINITE = {
    "1 x 1": lambda: table(1, lambda i, j: 2),
    "Hilbert": lambda: hilbert(25),
    "graded": lambda: graded(6, 16),
    "Gram": lambda: uniform(40) @ uniform(40).T,
}


@pytest.mark.parametrize("name", DEFINITE)
def test_cholesky(name):
    a = bf.array(DEFINITE[name](), bits=192)
    lower = linalg.cholesky(bf.tril(a))
    assert_rounded(lower, mpmath.cholesky(precise(a)))
    assert linalg.cholesky(bf.triu(a), upper=True).to_raw() == lower.T.to_raw()


def test_complex_cholesky():
    root = complex_array(hilbert(7), vandermonde(7), 192)
    a = root @ root.conj().T
    lower = linalg.cholesky(a + 5j * bf.eye(7, bits=96))
    assert_rounded(lower, mpmath.cholesky(precise(a)))
    assert (linalg.cholesky(a, upper=True) == lower.conj().T).all()


@pytest.mark.parametrize(
    "raw",
    [
        [[-1]],
        [[0]],
        [[1, 2], [2, 1]],
        [[0, 1], [1, 5]],
        [[9, 3], [3, 1]],
        [[3**110 - 1, 3**111], [3**111, 3**112]],
    ],
)
def test_what_is_not_positive_definite(raw):
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        linalg.cholesky(bf.from_raw(raw, bits=192))


def test_what_is_only_just_positive_definite():
    a = bf.from_raw([[3**110 + 1, 3**111], [3**111, 3**112]], bits=192)
    assert_rounded(linalg.cholesky(a), mpmath.cholesky(precise(a)))


def test_empty_matrices():
    a, none = bf.zeros((0, 0), bits=96), bf.zeros((0, 3, 3), bits=96)
    assert linalg.det(a).to_ints() == 1
    assert linalg.det(none).shape == (0,)
    for function in linalg.inv, linalg.cholesky, lambda x: linalg.solve(x, x), lambda x: linalg.eigh(x)[1]:
        assert (function(a).shape, function(none).shape) == (a.shape, none.shape)
    for shapes in [(3, 0), (3,)], [(0, 3), (0, 2)], [(1, 1), (1, 0)], [(3, 0), (3, 2)]:
        ours, theirs = (
            np.linalg.lstsq(*map(ones, shapes)) for ones in (lambda s: bf.ones(s, bits=96), np.ones)
        )
        assert [np.asarray(x, float).tolist() for x in ours] == [
            np.asarray(x, float).tolist() for x in theirs
        ]


def test_refusals():
    a = bf.eye(3, bits=96)
    for call, message in [
        (lambda: linalg.inv(a[:2]), r"square matrix .* not shape \(2, 3\)"),
        (lambda: linalg.det(a[0]), r"not shape \(3,\)"),
        (lambda: linalg.solve(a, [1, 2]), "with 3 rows"),
        (lambda: linalg.solve(a, 1), "with 3 rows"),
        (lambda: linalg.solve(bf.stack([a, a]), bf.stack([a, a, a])), "do not broadcast"),
    ]:
        with pytest.raises(np.linalg.LinAlgError, match=message):
            call()
    with pytest.raises(ZeroDivisionError, match=r"\[0, 1\]"):
        linalg.inv(1 / a)
    with pytest.raises(ValueError, match="rcond must be None"):
        np.linalg.lstsq(a, a, 1e-9)
    with pytest.raises(TypeError, match="takes a bigfix array"):
        linalg.inv(np.eye(2))
    with pytest.raises(TypeError, match="fixed-point"):
        linalg.det(a > 0)
    with pytest.raises(TypeError, match="fused"):
        bf.fuse(linalg.det)(a)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    with bf.options(layout=layout):
        a = bf.array(uniform(9), bits=96)
        inverse, determinant = np.linalg.inv(a), np.linalg.det(a)
    assert_rounded(inverse, rational(a).inv())
    assert_rounded(determinant, [rational(a).det()])


@pytest.fixture
def ways(monkeypatch):
    """Collects the names of the functions by which the solvers have multiplied."""
    seen = set()

    def watch(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **more: seen.add(name) or function(*args, **more))

    watch(_products.Product, "run"), watch(_entries, "sum_products"), watch(_products, "_by_engines")
    return seen


@pytest.mark.parametrize(
    ("setting", "way"),
    [({"LEAST_SECONDS": 0, "LONGEST_ENTRY": 0}, "run"), ({"LEAST_SECONDS": math.inf}, "sum_products")],
    ids=["by residues", "term by term"],
)
def test_each_way_to_multiply(monkeypatch, ways, setting, way):
    for name, value in setting.items():
        monkeypatch.setattr(_products, name, value)
    a = complex_array(uniform(5), hilbert(5), 192)
    assert_rounded(linalg.inv(a), precise(a) ** -1)
    assert ways == {way}


def test_very_wide_numbers():
    a = bf.array([["1/3", "2/7"], ["1/11", "-5/13"]], bits=49152)
    assert_rounded(linalg.solve(a, a[0]), rational(a).solve(rational(a[:1].T)))


def test_a_product_that_neither_residues_nor_one_work_item_can_take(monkeypatch, ways):
    monkeypatch.setattr(_products, "LONGEST_ENTRY", 0)
    monkeypatch.setattr(_tiling, "cheapest", lambda *_: None)
    x, y, z = ((uniform(3, seed, 2)[None] * 2**80) // 1 for seed in range(3))
    device = bf.zeros(0, bits=96).device
    a, b = Dyadic.from_integers(device, [x, y], 0), Dyadic.from_integers(device, [z], -100)
    product = a.H.times(b, accuracy=20)
    assert ways == {"_by_engines"}
    assert product.exponent > -100  # so low words were dropped
    for got, exact in zip(product.integers(), (x.mT @ z, -y.mT @ z), strict=True):
        assert abs((got << product.exponent + 100) - exact).max() < 2**80


def test_a_poor_guess_does_not_show(monkeypatch):
    a = bf.array(hilbert(8), bits=192, int_bits=72)
    inverse, guesses = np.linalg.inv, []
    monkeypatch.setattr(np.linalg, "inv", lambda m: guesses.append(m) or inverse(m) * 1.001)
    monkeypatch.setattr(_rounding, "FIRST_GUARD", 40)
    assert_rounded(linalg.inv(a), rational(a).inv())
    assert_rounded(linalg.cholesky(a), mpmath.cholesky(precise(a)))
    assert_rounded(linalg.det(a), [rational(a).det()])
    assert len(guesses) >= 3


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_only_on_a_terminal(monkeypatch, terminal):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda self: terminal})()
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    linalg.inv(bf.array(hilbert(3), bits=96))
    assert ("bigfix.linalg.inv: refining" in stream.getvalue()) == terminal


def test_the_functions_can_be_pickled():
    assert pickle.loads(pickle.dumps(linalg.solve)) is bf.linalg.solve


def test_host_operands_count_exactly():
    a, b = [[1.4, "1e-30"], [Fraction(1, 3), "2e-30"]], bf.array([1, 2], bits=96, int_bits=72)
    exact = flint.fmpq_mat([[flint.fmpq(*Fraction(x).as_integer_ratio()) for x in row] for row in a])
    column = b.astype(bits=192, int_bits=120)[:, None]
    assert_rounded(linalg.solve(a, column), exact.solve(rational(column)))
    x, _, _, singular = linalg.lstsq([["0.3", 0], [0, "0.7"]], b)
    assert x.to_raw() == bf.array(["10/3", "20/7"], bits=96, int_bits=72).to_raw()
    assert singular.to_raw() == bf.array(["0.7", "0.3"], bits=96, int_bits=72).to_raw()
    assert raws(linalg.lstsq(b[:, None], ["1/3", 0])[1]) == raws(bf.array(["4/45"], bits=96, int_bits=72))


def test_a_list_of_arrays_and_host_values_counts_exactly():
    def nearest(values):
        return bf.array(values, bits=96).to_raw()

    a = [[bf.array(4, bits=96), 0], [0, "1/9000000"]]
    assert linalg.inv(a, int_bits=120).tolist() == [[0.25, 0], [0, 9_000_000]]
    assert linalg.det(a).to_raw() == nearest("4/9000000")
    assert linalg.cholesky(a).to_raw() == nearest([[2, 0], [0, "1/3000"]])
    assert linalg.eigvalsh(a).to_raw() == linalg.eigh(a)[0].to_raw() == nearest(["1/9000000", 4])
    assert linalg.norm(a, 1).to_raw() == nearest(4)


@pytest.mark.on_host
def test_integers_give_floats_unless_a_whole_part_is_asked_for():
    assert linalg.inv(bf.from_ints([[2, 1], [1, 1]])).to_ints() == [[1, -1], [-1, 2]]
    assert linalg.inv(bf.from_ints([[2**90]])).item() == 2**-90
    with pytest.raises(TypeError, match="has a fraction"):
        linalg.inv(bf.from_ints([[2**90]]), int_bits=96)


def test_the_determinant_of_a_singular_matrix_of_wide_integers():
    assert linalg.det(bf.diag(bf.from_ints([2**1000] * 7 + [0]))).item() == 0
    a = np.stack([uniform(6, seed) * 2**199 * 3**500 for seed in range(3)])
    a[0, :, 3] = a[0, :, 0] - 5 * a[0, :, 2]
    a[1, 4], a[1, 5] = a[1, 0], a[1, 1]
    exact = [int(flint.fmpz_mat([list(map(int, row)) for row in matrix]).det()) for matrix in a]
    assert linalg.det(bf.array(a, bits=1056, int_bits=1056), int_bits=6144).to_ints() == exact


def test_only_the_ill_conditioned_matrix_of_a_stack_works_wider(monkeypatch):
    a = bf.random((2, 3, 4, 4), bits=384, seed=1)
    a[1, 0, 1] = a[1, 0, 0]
    a[1, 0, 1, 0] += 2.0**-300
    a[0, 2, :, 1] >>= 200
    sizes, guess = [], _definite._float_factor
    monkeypatch.setattr(
        _definite, "_float_factor", lambda m, *rest: sizes.append(m.shape[0]) or guess(m, *rest)
    )
    inverses = linalg.inv(a, int_bits=384)
    assert (sorted(size for size in sizes if size > 1), sizes.count(1) > 5) == ([4, 5, 6], True)
    for index in np.ndindex(2, 3):
        assert_rounded(inverses[index], rational(a[index]).inv())
    a[1, 2] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[1, 2\] of the stack is singular"):
        linalg.inv(a)
