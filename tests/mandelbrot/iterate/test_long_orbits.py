"""Tests the code that only long orbits reach, on short ones with the thresholds lowered."""

import math
from dataclasses import replace
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpc, mpfr
from mandelbrot_tools import SEAHORSE, arrays, assert_exact, command

import bigfix_mandelbrot as mb
from bigfix_mandelbrot import View
from bigfix_mandelbrot._iterate import _choice, _orbit, _perturb, _reference
from bigfix_mandelbrot._iterate._auto_stepper import AutoStepper
from bigfix_mandelbrot._iterate._derivatives import DerivativeTracker
from bigfix_mandelbrot._iterate._gmp_stepper import GmpStepper
from bigfix_mandelbrot._iterate._stepper import OrbitState, log_sizes
from bigfix_mandelbrot._jobs import _still
from bigfix_mandelbrot._model._recipe import Recipe
from bigfix_mandelbrot._model._view import Grid
from bigfix_mandelbrot._support._progress import silent

pytestmark = pytest.mark.filterwarnings("ignore:the iteration limit")
SPIRALS = View(*SEAHORSE, "1e22", 6, 4, 15000)
CUSP = View("0.25", 0, "1e7", 7, 1, 30_000)


@pytest.fixture
def short_head(monkeypatch):
    monkeypatch.setattr(_reference, "HEAD", 256)


def reference(view):
    return _still.reference(Recipe(view), silent)[1]


@pytest.mark.usefixtures("short_head", "either_number_type")
@pytest.mark.parametrize(
    "view",
    [
        SPIRALS,
        View(0, 1, "1e400", 5, 3, 1300),  # errors grow so fast that a block needs several seeds
        View(-2, 0, "1e300", 4, 2, 600),  # with the largest Z that a seed may have
        View("0.2500001", 0, "1e12", 5, 1, 11_000),  # with the longest BLA steps, to its escape
    ],
)
def test_a_compact_orbit_gives_exact_counts(view):
    orbit = reference(view)
    assert 0 < len(orbit.seeds) < (orbit.steps - 256) / 8
    assert_exact(mb.render(view))


@pytest.mark.usefixtures("short_head", "either_number_type")
@pytest.mark.parametrize("limit", [256, 257, 258, 512, 513, 514])
def test_an_orbit_that_ends_at_the_edge_of_a_block(limit, monkeypatch):
    """It may end anywhere in so shallow a view, so its pixels start it again."""
    view = View("0.25001", 0, "1e6", 5, 1, 2000)
    short = reference(replace(view, limit=limit))
    assert short.steps == limit
    monkeypatch.setattr(_still, "reference", lambda recipe, report: (recipe, short))
    assert_exact(mb.render(view))


@pytest.mark.usefixtures("short_head", "either_number_type")
def test_a_tail_that_passes_close_to_zero():
    found = mb.find(View(0, 1, "1e200", 4, 3))
    view = replace(found.view, limit=12 * found.period)
    assert log_sizes(reference(view).points[257:]).min() < -500
    assert_exact(mb.render(view))


def test_dz_dc_is_the_whole_sum():
    grid = Grid(View("-0.7500001", "0.002", "1e30"))
    points, slopes = (
        GmpStepper().advance(OrbitState(grid.centre, 200), 1500, False).points,
        DerivativeTracker(),
    )
    parts = [slopes.take(part, log_sizes(part)) for part in np.array_split(points, 7)]
    logs = np.concatenate([part.logs[:-1] + part.log_sums for part in parts])
    c, z, by_c, expected = mpc(*grid.centre), 0, 0, []
    for _ in points:
        z, by_c = z * z + c, 2 * z * by_c + 1
        expected.append(math.log2(abs(by_c)))
    assert logs == pytest.approx(expected, abs=1e-3)


def test_an_orbit_by_a_parabolic_point_ends_and_gets_a_modest_limit():
    view = View("0.25", 0, "1e5", 160, 90)
    recipe, orbit = _still.reference(Recipe(view), silent)
    assert orbit.steps < 10_000
    assert 3000 < recipe.view.limit < 100_000
    assert_exact(mb.render(replace(recipe.view, width=9, height=1)))


def test_a_probe_takes_the_place_of_a_centre_that_lasts(monkeypatch):
    monkeypatch.setattr(_choice, "RECONSIDER_AT", (4096,))
    orbit = reference(CUSP)
    assert orbit.origin
    assert orbit.steps < 4096
    assert_exact(mb.render(CUSP))


def options(view):
    size = f"{view.width}x{view.height}"
    return "--re", view.re, "--im", view.im, "--zoom", view.zoom, "--size", size, "--iterations", view.limit


@pytest.mark.usefixtures("short_head")
@pytest.mark.parametrize("view", [SPIRALS, CUSP])
def test_an_interrupted_orbit_carries_on_to_the_same_bits(view, monkeypatch):
    monkeypatch.setattr(_choice, "RECONSIDER_AT", (4096,))
    monkeypatch.setattr(_orbit, "SAVE_SECONDS", 0)
    advance, starts, most = AutoStepper.advance, [], math.inf

    def counted(self, state, steps, seeded):
        if len(starts) >= most:
            raise OSError("interrupted")
        starts.append(self.taken)
        return advance(self, state, steps, seeded)

    monkeypatch.setattr(AutoStepper, "advance", counted)
    command("render", *options(view), "--work", "whole", "-o", "a.npz")
    assert arrays("a.npz")["iterations"] == mb.render(view).iterations.tolist()
    whole, starts, most = starts[: len(starts) // 2], [], len(starts) // 2 - 3
    command("render", *options(view), "--work", "kept", "-o", "b.npz", status=1)
    Path("kept/orbit-0_0_512.piece").write_bytes(b"damaged")
    starts, most = [], math.inf
    command("render", *options(view), "--work", "kept", "-o", "b.npz")
    assert starts == [512, *whole[-3:]]
    assert Path("kept/reference.piece").read_bytes() == Path("whole/reference.piece").read_bytes()
    assert not list(Path("kept").glob("orbit*"))


def smooth_count(c):
    """Iterates a real point that escapes."""
    z, count = c, 1
    while z <= 25:
        z, count = z * z + c, count + 1
    return count + 1 - math.log2(math.log(z, 25))


def test_an_orbit_near_a_parabolic_point_gets_tighter_bla_steps():
    """Its errors add up over all the steps that it spends there."""
    view = View("0.2500000001", 0, "1e12", 5, 1, 400_000)
    orbit = reference(view)
    assert _reference.Reference.unpack(orbit.pack()).parabolic_factor == orbit.parabolic_factor > 1
    with gmpy2.context(precision=128):
        exact = np.array([smooth_count(mpfr("0.2500000001") + k * mpfr("4e-12")) for k in (-2, 2)])
    rendering = mb.render(view)
    levels = (rendering.iterations + rendering.smooth.astype(float))[0, ::4]
    assert abs(levels - exact).max() < 1e-6 * (exact[0] - exact[1]) / 4  # a millionth of a pixel


@pytest.mark.filterwarnings("ignore:every sample")
@pytest.mark.parametrize("zoom", ["1e10", "1e11"])
def test_the_mixed_terms_move_no_point_in_a_valley(zoom, either_number_type):
    """Here BLA steps are valid only with those terms. The neck of the period-3 disc has three petals."""
    view = View("-0.1251", "0.64951905", zoom, 5, 1, 100_000)
    assert _perturb.Perturber(reference(view), Grid(view), 1e-6)._series.mixed
    rendering = mb.render(view)
    for k in range(5):
        with gmpy2.context(precision=128):
            c = gmpy2.mpc(mpfr("-0.1251") + (k - 2) * 4 / mpfr(zoom), mpfr("0.64951905"))
            z, count = c, 1
            while gmpy2.norm(z) <= 625 and count < view.limit:
                z, count = z * z + c, count + 1
        level = count + 1 - math.log2(math.log(abs(z), 25))
        error = int(rendering.iterations[0, k]) + float(rendering.smooth[0, k]) - level
        assert abs(error) < 1e-6 * max(1, 1 / abs(rendering.distance[0, k]))


@pytest.mark.parametrize("tail", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_pixels_that_come_back_to_a_valley_in_other_petals(tail, request):
    if tail:
        request.getfixturevalue("short_head")
    rendering = mb.render(View("-0.1251", "0.64951905", "3e8", 6, 3, 120_000))
    assert (rendering.iterations > 70_000).any()
    assert_exact(rendering)


def test_tiles_that_are_iterated_together_have_the_same_pixels(iterated_together):
    view = View("-0.75", "0.1", 20, 5, 61, 300)
    apart = mb.render(view, jitter=True)
    heights = iterated_together(5 * 24)
    together = mb.render(view, jitter=True)
    assert heights == [24, 24, 13]
    assert np.array_equal(together.smooth, apart.smooth)
    assert not mb.verify(together, 100).wrong
