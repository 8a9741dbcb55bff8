import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from gmpy2 import mpq
from mandelbrot_tools import SEAHORSE, SHARED, assert_exact, exact_counts, needs_shared

import bigfix_mandelbrot as mb
from bigfix_mandelbrot import View
from bigfix_mandelbrot._iterate import _orbit, _perturb
from bigfix_mandelbrot._iterate._reference import Reference
from bigfix_mandelbrot._iterate._stepper import POINT
from bigfix_mandelbrot._model._view import Grid

pytestmark = pytest.mark.filterwarnings("ignore:the iteration limit|no sample escapes|every sample")


def depth(zoom):
    return int(zoom.partition("e")[2] or 0)


# Odd sides put a pixel exactly on the centre, and a row exactly on its axis.
PITFALLS = {
    "reference escapes early": View("-1.36768994867991128", "0.00949048853859240532", "3e8", 9, 7, 5000),
    "left of the needle": View("-2." + "0" * 99 + "1", 0, "1e100", 9, 7, 400),
    **{
        f"periodic {re}, {im} at {zoom}": View(re, im, zoom, 7, 5, 100 + 3 * depth(zoom))
        for re, im in ((0, 0), (-1, 0), (-2, 0), (0, 1))
        for zoom in ("1", "1e20", "1e400")
    },
    **{
        f"number type changes at {zoom}": View(0, 1, zoom, 5, 3, 100 + 3 * depth(zoom))
        for zoom in (f"1e{edge + step}" for edge in (11, 18, 38, 154, 308, 600) for step in (-2, 2))
    },
    "shallow": View("-0.75", 0, 1, 31, 17, 300),
    "shallow and outside": View("0.5", "0.5", 30, 15, 9, 300),
    "slow escape from the neck": View("-0.75", "0.001", "1e9", 3, 3, 4000),
    "slow escape from the cusp": View("0.250001", 0, "1e9", 3, 3, 4000),
    "overflow at 2 + 2i": View(2, 2, 1, 9, 7, 9),
    "overflow in a wide view": View(0, 0, "0.001", 9, 7, 9),
    "the widest view": View(0, 0, "1e-100", 3, 3, 9),
    "the set far from the centre": View(900, 0, "0.002", 9, 9, 9),
    "spirals": View(*SEAHORSE, "1e22", 6, 4, 15000),
    "turned": View(*SEAHORSE, "1e5", 9, 6, 3000, rotate=31, stretch=2.5, stretch_angle=70, reflect=True),
}


@pytest.mark.usefixtures("either_number_type")
@pytest.mark.parametrize("name", PITFALLS)
def test_counts_are_exact(name):
    assert_exact(mb.render(PITFALLS[name], method="perturbation"))


def test_the_slow_escapes_are_not_taken_for_interior():
    for name in "neck", "cusp":
        counts = mb.render(replace(PITFALLS[f"slow escape from the {name}"], limit=3200)).iterations
        assert abs(counts - 3140).max() < 20


@pytest.mark.parametrize("view", [View(25, 0, "1e20", 6, 2, 9), View(2000, 0, "0.002", 3, 1, 9)])
def test_what_doubles_cannot_decide_is_iterated_directly(view):
    counts = mb.render(view).iterations
    assert len(np.unique(counts)) > 1
    assert np.array_equal(counts, exact_counts(view))


def test_the_direct_method_turns_and_stretches_too():
    assert_exact(mb.render(PITFALLS["turned"], method="direct"))


@pytest.mark.usefixtures("either_number_type")
def test_past_1e10000():
    assert_exact(mb.render(View(-2, 0, "1e10010", 1, 2, 17_000)))


@pytest.fixture(scope="module")
def deep_minibrot():
    return mb.find(View(0, 1, "1e700", 8, 6))


@pytest.mark.usefixtures("either_number_type")
def test_a_reference_that_underflows_leaves_a_minibrot_its_surroundings(deep_minibrot):
    """Its orbit comes within 1e-700 of zero, and its BLA steps have coefficients of 1e700."""
    rendering = mb.render(replace(deep_minibrot.view, width=4, height=3, limit=12 * deep_minibrot.period))
    assert 0 < (rendering.iterations < 0).mean() < 0.5
    assert_exact(rendering)


def test_counts_past_32_bits():
    """No real orbit gets that far in a test's time, so this one is made up.

    It multiplies an offset by 2^100, holds it while Z = 1/2, and comes back to zero. So a period of it is one
    BLA step, and is z -> z^2 + c in other units, where 1/4 + d takes about pi / sqrt(d) periods to escape.
    """
    points, gain = np.zeros(2**20 + 1, POINT), 100
    points["x"][1:-1] = 0.5
    points["x"][1 : 1 + gain] = 1
    # Each step before the growth adds c as well, and the sum of those is 2 c.
    c = mpq(0.25 + 2.0**-22) * mpq(2) ** (-2 * gain - 1)
    samples = _perturb.Samples(np.ones(1, complex), np.ones(1), np.zeros(1, complex), c, np.eye(2))
    counts = _perturb.Perturber(Reference(points), Grid(View()), 1e-6).counts(samples, 2**40)
    assert counts.iterations.item() > 2**32
    assert counts.iterations.item() / 2**20 == pytest.approx(np.pi * 2**11, rel=0.01)


@pytest.mark.parametrize("centre", [(0, 0), (-1, 0), ("-0.1", "0.6"), ("-1.75487766", 0)])
def test_interior_is_detected_and_a_huge_limit_allocates_nothing(centre):
    mb.render(View(*centre, "1e50", 4, 4, 10))
    tracemalloc.start()
    rendering = mb.render(View(*centre, "1e50", 4, 4, 2**62))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rendering.interior.all()
    assert (rendering.iterations == -1).all()
    assert peak < 5e6


def test_a_huge_limit_changes_no_count():
    view = View(0, 1, "1e50", 6, 4, 1000)
    assert np.array_equal(mb.render(replace(view, limit=2**62)).iterations, exact_counts(view))


def test_too_long_a_reference_is_refused(monkeypatch):
    monkeypatch.setattr(_orbit, "MAX_STEPS", 1000)
    with pytest.raises(ValueError, match="reference orbit of more than 1,000 steps"):
        mb.render(View("0.25", 0, "1e30", 4, 4, 10**12))


def test_pausing_changes_no_bit(monkeypatch):
    view = View(*SEAHORSE, "1e12", 16, 9, 10_000)
    whole = mb.render(view)
    monkeypatch.setattr(_perturb, "MAX_FUEL", 70)
    unfinished = []
    monkeypatch.setattr(
        _perturb.Perturber, "_adapt", lambda self, most, least, seconds: unfinished.append(least)
    )
    paused = mb.render(view)
    assert np.count_nonzero(unfinished) > 10
    for name in "iterations", "smooth", "distance", "interior":
        assert np.array_equal(getattr(whole, name), getattr(paused, name))


@pytest.mark.parametrize("method", ["perturbation", "direct"])
def test_the_distance_is_in_pixels_and_points_away_from_the_set(method):
    """Where the smooth count is nearly a plane, it falls by one as the distance doubles."""
    view = View("0.5", "0.3", 3000, 9, 9, 99, rotate=40, stretch=2, stretch_angle=15)
    result = mb.render(view, method=method)
    level = result.iterations + result.smooth.astype(float)
    slope = complex(level[4, 8] - level[4, 0], level[8, 4] - level[0, 4]) / 8
    assert result.distance[4, 4] == pytest.approx(-1 / (np.log(2) * slope.conjugate()), rel=0.02)
    assert ((result.smooth >= 0) & (result.smooth < 1)).all()


def test_supersampling_is_the_same_view_at_a_larger_size():
    view = View(*SEAHORSE, "1e3", 10, 6, 2000)
    assert_exact(replace(mb.render(view, supersample=3), view=replace(view, width=30, height=18)))


def test_bla_steps_skip_most_iterations(monkeypatch):
    """Counts would be right without them too, so this measures the fuel, of which a plain step takes 1."""
    view, launches = View(0, 1, "1e1000", 4, 2, 5000), []
    mb.render(view)  # which also runs the kernel's self-test
    monkeypatch.setattr(_perturb, "MAX_FUEL", 64)
    monkeypatch.setattr(_perturb.Perturber, "_adapt", lambda *given: launches.append(1))
    assert mb.render(view).iterations.min() > 2600
    assert 0 < 64 * len(launches) < 2600 / 5


@pytest.mark.parametrize("method", ["perturbation", "direct"])
def test_the_fraction_of_a_count_follows_its_definition(method):
    rendering = mb.render(View("0.5", "0.5", 8, 5, 3, 50), method=method)
    for (row, column), count in np.ndenumerate(rendering.iterations):
        z, c = 0, complex(0.5 + (column - 2) / 6, 0.5 - (row - 1) / 6)
        for _ in range(count):
            z = z * z + c
        expected = 1 - np.log2(np.log(abs(z)) / np.log(25)) if count > 0 else 0
        assert rendering.smooth[row, column] == pytest.approx(max(expected, 0), abs=1e-4)
    assert np.count_nonzero(rendering.smooth) > 8


def test_verify_tells_wrong_from_ill_conditioned():
    """Only the middle row, on the real axis, stays bounded, and any move off it escapes."""
    rendering = mb.render(View("-1.9", 0, "1e15", 5, 3, 500))
    assert mb.verify(rendering) == (15, 0, [])
    exact = int(rendering.iterations[0, 2])
    rendering.iterations[0, 2] += 1
    rendering.iterations[1, 3] = 7
    assert mb.verify(rendering) == (13, 1, [(2, 0, exact + 1, exact)])


def test_verify_looks_further_where_most_neighbours_reach_the_limit():
    """The exact count is -1 here and at the four nearest neighbours, but the spot is chaotic."""
    centre = "-0.3909091205940918334758370977397211", "0.5869401011042007571234547637923551"
    view = View(*centre, "4040704282737959764371105.10914862970821559429168701171875", 1001, 3, 12000)
    verdict = mb.verify(mb.render(replace(view, rotate=73.70984323656016)), 300)
    assert verdict.ill_conditioned > 10
    assert not verdict.wrong


@needs_shared
@pytest.mark.usefixtures("either_number_type")
def test_the_shared_file_that_underflows():
    assert_exact(
        mb.render(replace(mb.read_location(SHARED / "rust-fractal/liiiines.toml"), width=6, height=4))
    )
