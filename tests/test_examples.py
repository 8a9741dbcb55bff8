import doctest
import re
import runpy
from fractions import Fraction
from pathlib import Path

import gmpy2
import mpmath
import numpy as np
import pytest

import bigfix

pytestmark = pytest.mark.on_either

ROOT = Path(__file__).parent.parent


PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_the_links_in_the_docs(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", sorted(page for page, text in PAGES.items() if ">>>" in text))
def test_the_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = PAGES[page].replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    results = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert results.attempted
    assert not results.failed


def test_the_orbits_follow_the_closed_form():
    starts = np.array([0.3, 0.123, 0.9])
    steps, long, short = runpy.run_path(ROOT / "examples" / "orbits.py")["follow"](starts, [10, 180])[-1]
    with gmpy2.context(precision=500):
        exact = [float(gmpy2.sin(2**steps * gmpy2.asin(gmpy2.sqrt(x))) ** 2) for x in starts.tolist()]
    assert long.to_numpy().tolist() == exact
    assert abs(short - exact).max() > 0.01


def test_newton_finds_1000_digits():
    solve = runpy.run_path(ROOT / "examples" / "newton.py")["solve"]
    roots, steps = solve([[1, 0, -2], [1, -1, -1], [1, -6, 1]], start=3, digits=1000)
    with gmpy2.context(precision=4000):
        exact = gmpy2.sqrt(2), (1 + gmpy2.sqrt(5)) / 2
        errors = [abs(root - x) for root, x in zip(roots[:2].to_mpfr(), exact, strict=True)]
    assert max(errors) < gmpy2.mpfr("1e-1000")
    assert int(steps[:2].max()) < 16
    with pytest.raises(ZeroDivisionError):
        roots[2].to_raw()


def test_a_gauss_rule_has_the_zeros_of_legendre_s_polynomial():
    gauss_rule = runpy.run_path(ROOT / "examples" / "gauss_rule.py")["gauss_rule"]
    nodes, weights = gauss_rule(lambda k: Fraction(1, k + 1), points=30, digits=50)
    assert (nodes[:-1] < nodes[1:]).all()
    with mpmath.workdps(120):
        for x, weight in zip(map(mpmath.mpf, nodes), map(mpmath.mpf, weights), strict=True):
            assert abs(mpmath.legendre(30, 2 * x - 1)) < 1e-50
            assert abs(weight - 4 * x * (1 - x) / (30 * mpmath.legendre(29, 2 * x - 1)) ** 2) < 1e-50


@pytest.mark.slow
def test_a_semidefinite_programme_is_solved_to_140_of_150_digits():
    theta = runpy.run_path(ROOT / "examples" / "semidefinite.py")["theta_of_a_cycle"](5, 150, "1e-141")
    with mpmath.workdps(160):
        assert abs(mpmath.mpf(theta) - mpmath.sqrt(5)) < 1e-140


def test_the_skin_effect_has_mpmath_s_spectrum():
    example = runpy.run_path(ROOT / "examples" / "skin_effect.py")
    found = list(map(mpmath.mpmathify, example["spectrum"](example["ONE"], 12)))
    with mpmath.workdps(60):
        hops = {offset: mpmath.mpf(tenths) / 10 for offset, tenths in example["TENTHS"].items()}
        chain = mpmath.matrix([[hops.get(j - i, 0) for j in range(12)] for i in range(12)])
        assert max(min(abs(x - y) for y in found) for x in mpmath.eig(chain, right=False)) < 1e-15


def test_prony_s_method_finds_the_rates_that_float64_cannot():
    example = runpy.run_path(ROOT / "examples" / "prony.py")
    rates, amplitudes = example["decompose"](example["samples"](example["ONE"]))
    with mpmath.workdps(120):
        assert max(abs(mpmath.mpf(rate) - mpmath.sqrt(k)) for k, rate in enumerate(rates, 1)) < 1e-50
        assert max(abs(mpmath.mpf(size) * k - 1) for k, size in enumerate(amplitudes, 1)) < 1e-50
    assert len(rates) == example["TERMS"] > len(example["decompose"](example["samples"](np.float64(1)))[0])


def test_a_program_on_markov_chains_changes_only_its_first_line():
    """A walk on a path that drifts right: its stationary law, its gap, and its law after 1,000 steps."""
    one = bigfix.array(1, digits=50, floating=True)
    step = (2 * np.eye(8, k=1) + np.eye(8, k=-1)) * one / 4
    np.fill_diagonal(step, 1 - step.sum(axis=1))
    values, vectors = np.linalg.eig(step.T)
    law = vectors[:, np.argmax(values)] / np.sum(vectors[:, np.argmax(values)])
    found = law[0], 1 - np.sort(values)[-2], np.linalg.matrix_power(step, 1000)[3, 0]
    with mpmath.workdps(60):
        gap = (3 - mpmath.sqrt(8) * mpmath.cospi(0.125)) / 4
        exact = mpmath.mpf(1) / 255, gap, (mpmath.matrix(step.to_numpy()) ** 1000)[3, 0]
        assert max(abs(mpmath.mpf(x) / y - 1) for x, y in zip(found, exact, strict=True)) < 1e-49


def test_tanh_sinh_integrates_to_300_digits():
    integrate = runpy.run_path(ROOT / "examples" / "tanh_sinh.py")["integrate"]
    integral = integrate(lambda x: x * bigfix.log(1 - x), digits=300)
    assert abs(integral.item() + Fraction(3, 4)) < Fraction(1, 10**300)


def test_lorenz_trajectories_follow_mpmath_s():
    example = runpy.run_path(ROOT / "examples" / "lorenz.py")
    start = example["ensemble"](3)
    end = example["advance"](start, 1)
    with mpmath.workdps(40):
        slope = lambda t, p: [10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 * p[2] / 3]  # noqa: E731
        exact = mpmath.odefun(slope, 0, [mpmath.mpf(part[1]) for part in start])(1)
        assert max(abs(mpmath.mpf(part[1]) - x) for part, x in zip(end, exact, strict=True)) < 1e-35
    assert 1e-21 < abs(float(end[0][0] - end[0][1])) < 1e-18


def test_paillier_s_scheme_adds_what_it_hides():
    example = runpy.run_path(ROOT / "examples" / "paillier.py")
    p, q = example["two_primes"](40)
    hidden = example["encrypt"]([5, 0, 10**9, 5, 17], p * q)
    assert len(set(hidden.to_ints())) == 5
    assert example["decrypt"](example["encrypted_sum"](hidden, p * q), p, q).to_ints() == 10**9 + 27
