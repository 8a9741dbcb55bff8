"""Matrix products and solvers through the public interface, beside python-flint and mpmath on the host."""

import os
import time

import flint
import mpmath
import numpy as np
import pytest
from batches import operands, seconds
from gmpy2 import mpq

import bigfix as bf


@pytest.fixture(params=[300, 1024, 4096])
def n(request, device):
    if device.kind != "gpu" and request.param > 300:
        pytest.skip("it is for a GPU")
    return request.param


def check_corners(result, a, b):
    for i, j in (0, -1), (-1, 0), (len(a) // 2, 1 % b.shape[1]):
        exact = sum(x * y for x, y in zip(a[i].to_raw(), b[:, j].to_raw(), strict=True))
        assert result[i, j].to_raw() == round(mpq(exact, 1 << a.frac_bits))


@pytest.mark.parametrize("bits", [384, 768, 1536, 3072])
def test_matmul(rate, n, bits):
    a, b = operands((n, n), bits)
    check_corners(rate(lambda: a @ b, n**3 / 1e9, "G terms/s", rounds=3), a, b)


def test_complex_matmul(rate, device):
    n = 1024 if device.kind == "gpu" else 300
    a, b = operands((n, n), 768)
    z, w = bf.Complex(a, b), bf.Complex(b, 0)
    check_corners(rate(lambda: z @ w, n**3 / 1e9, "G terms/s", rounds=3).real, a, b)


SHAPES = {  # the stack, rows, depth and columns, for a CPU
    "tiny": (1, 4, 4, 4),
    "small": (1, 32, 32, 32),
    "a stack of 3 x 3": (3000, 3, 3, 3),
    "a stack of 16 x 16": (100, 16, 16, 16),
    "a stack of 64 x 64": (4, 64, 64, 64),
    "thin": (1, 2000, 64, 4),
    "outer": (1, 300, 2, 300),
    "deep": (1, 8, 10_000, 8),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shapes(rate, report, monkeypatch, device, name):
    sizes = list(SHAPES[name])
    if device.kind == "gpu" and name not in ("tiny", "small"):
        sizes[0 if sizes[0] > 1 else int(np.argmax(sizes))] *= 100
    stack, rows, depth, columns = sizes
    a, b = operands((stack, rows, depth), 768)[0], operands((stack, depth, columns), 768)[1]
    result, chosen = (
        rate(lambda: a @ b, np.prod(sizes) / 1e9, "G terms/s", rounds=3),
        seconds(lambda: a @ b, 1),
    )
    monkeypatch.setattr("bigfix._api._by_residues.LEAST_SECONDS", np.inf)
    assert (result == a @ b).all()
    report(seconds(lambda: a @ b, 1) / chosen, "times as fast as term by term")


def test_matrix_times_vector(rate, report, device, calls):
    n = 2048 if device.kind == "gpu" else 500
    a, b = operands((n, n), 768)
    vector = b[:, 0]
    check_corners(rate(lambda: a @ vector, n * n / 1e9, "G terms/s", calls)[:, None], a, b[:, :1])
    report(
        seconds(lambda: bf.dot(a, b, axis=1), calls) / seconds(lambda: a @ vector, calls),
        "times as fast as dot",
    )


@pytest.fixture
def timed(benchmark, report):
    def measure(work, rounds=3, warm=True):
        def whole():
            result = work()
            bf.synchronize()
            return result

        result = benchmark.pedantic(whole, rounds=rounds, warmup_rounds=int(warm))
        if benchmark.stats:
            report(benchmark.stats.stats.median, "s")
        return result

    return measure


def problem(name, n, bits):
    """Returns the operands, and a function of the result that vanishes but for the result's rounding."""
    a, b = operands((n, n), bits)
    if name == "solve":
        return (a, b[0]), lambda x: a @ x - b[0]
    if name == "inv":
        return (a,), lambda x: a @ x - bf.eye(n, bits=bits)
    if name == "cholesky":
        a = a @ a.T
        return (a,), lambda lower: lower @ lower.T - a
    if name == "det":
        a = a * (3 * np.e / n) ** 0.5  # so that it is near 1
        return (a,), lambda d: d - bf.linalg.det(a.T)
    a += a.T
    return (a,), lambda pair: a @ pair[1] - pair[1] * pair[0]


PROBLEMS = [("solve", 768), ("inv", 768), ("cholesky", 768), ("det", 768), ("eigh", 384)]


@pytest.mark.parametrize(("name", "bits"), PROBLEMS)
@pytest.mark.parametrize("n", [40, 200, 512, 2048])
def test_linalg(timed, device, name, bits, n):
    if n > 200 and (device.kind != "gpu" or (n == 512) != (name == "eigh")):
        pytest.skip("a GPU takes one large size")
    arguments, residual = problem(name, n, bits)
    result = timed(lambda: getattr(bf.linalg, name)(*arguments), rounds=1 if n > 1000 else 3)
    assert abs(residual(result)).max().to_raw() < 4 * n


@pytest.mark.parametrize("name", ["eig", "svd"])
@pytest.mark.parametrize(("n", "bits"), [(64, 384), (200, 384), (512, 768)])
def test_spectra(timed, device, name, n, bits):
    if n > 200 and device.kind != "gpu":
        pytest.skip("it is for a GPU")
    a = operands((n, n), bits)[0]
    *left, values, right = timed(lambda: getattr(bf.linalg, name)(a), rounds=1 + 2 * (n < 200))
    residual = (left[0] * values) @ right - a if left else a @ right - right * values
    assert abs(residual).max().to_raw() < 4 * n


@pytest.mark.parametrize("degree", [100, 1000])
def test_roots(timed, degree):
    p = operands(degree + 1, 768)[0]
    found = timed(lambda: bf.roots(p))
    assert abs(found.sum() + p[1] / p[0]).to_raw() < degree


def test_a_stack_of_small_systems(timed):
    a, b = operands((10_000, 4, 4), 384)
    x = timed(lambda: bf.linalg.solve(a, b, int_bits=48))
    assert abs(a @ x - b).max() < bf.from_raw(4, bits=384)


@pytest.fixture
def all_cores(monkeypatch):
    monkeypatch.setattr(flint.ctx, "threads", len(os.sched_getaffinity(0)))


def test_flint_matmul(rate, all_cores):
    a, b = operands((300, 300), 768)
    x, y = flint.fmpz_mat(a.to_raw()), flint.fmpz_mat(b.to_raw())
    result = rate(lambda: x * y, 300**3 / 1e9, "G terms/s", rounds=3)
    assert (a[0] @ b[:, 0]).to_raw() == round(mpq(int(result[0, 0]), 1 << a.frac_bits))


@pytest.mark.parametrize(("name", "bits"), [pair for pair in PROBLEMS if pair[0] != "cholesky"])
@pytest.mark.parametrize("n", [40, 200])
def test_flint(timed, all_cores, monkeypatch, name, bits, n):
    """FLINT works in balls of the operands' width, so fewer bits are right. Its `eig` is a general one."""
    if name == "eigh" and n > 40:
        pytest.skip("it takes minutes")
    monkeypatch.setattr(flint.ctx, "prec", bits)
    arguments = problem(name, n, bits)[0]
    a, *b = (flint.arb_mat(flint.fmpz_mat(x.reshape(n, -1).to_raw())) / 2**x.frac_bits for x in arguments)
    work = {"solve": lambda: a.solve(*b), "inv": a.inv, "det": a.det, "eigh": lambda: a.eig(right=True)[0]}[
        name
    ]
    result, ours = timed(work, 1, warm=False), getattr(bf.linalg, name)(*arguments)
    if name == "eigh":
        result, ours = min(x.real.mid() for x in result), ours[0]
    first = result if name in ("det", "eigh") else result[0, 0]
    assert abs(ours.ravel()[0] - first) < 1e-50


def test_peers_at_spectra_and_roots(report, all_cores, monkeypatch):
    def once(work, name):
        started, result = time.perf_counter(), work()
        report(time.perf_counter() - started, f"s by {name}")
        return result

    a, p = operands((64, 64), 384)[0], operands(101, 768)[0]
    monkeypatch.setattr(flint.ctx, "prec", 384)
    balls = flint.acb_mat(flint.fmpz_mat(a.to_raw())) / 2**a.frac_bits
    values = once(lambda: balls.eig(right=True)[0], "acb_mat.eig")
    assert abs(min(x.real.mid() for x in values) - bf.linalg.eigvals(a).real[0]) < 1e-50
    with mpmath.workprec(384):
        matrix = mpmath.matrix(a.to_raw()) / 2**a.frac_bits
        once(lambda: mpmath.eig(matrix), "mpmath.eig")
        assert abs(once(lambda: mpmath.svd(matrix), "mpmath.svd")[1][0] - bf.linalg.svdvals(a)[0]) < 1e-50
    monkeypatch.setattr(flint.ctx, "prec", 768)
    for each in p, operands(1001, 768)[0]:
        found = once(
            flint.fmpz_poly(each.to_raw()[::-1]).complex_roots, f"complex_roots, degree {len(each) - 1}"
        )
        assert abs(min(x.real.mid() for x, _ in found) - bf.roots(each).real[0]) < 1e-200


@pytest.mark.parametrize(("name", "bits"), PROBLEMS)
def test_mpmath(timed, name, bits):
    arguments = problem(name, 40, bits)[0]
    work = {"solve": mpmath.lu_solve, "inv": mpmath.inverse, "eigh": mpmath.eigsy}.get(name) or getattr(
        mpmath, name
    )
    with mpmath.workprec(bits):
        matrices = [mpmath.matrix(x.to_raw()) / 2**x.frac_bits for x in arguments]
        result, ours = timed(lambda: work(*matrices), 1, warm=False), getattr(bf.linalg, name)(*arguments)
    result, ours = (result[0], ours[0]) if name == "eigh" else (result, ours)
    assert abs(ours.ravel()[0] - (result if name == "det" else result[0, 0])) < 1e-50
