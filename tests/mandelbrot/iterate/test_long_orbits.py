"""What only long orbits reach, on short ones with the thresholds lowered."""

import math
import random
from dataclasses import replace
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpc
from mandelbrot_tools import SEAHORSE, arrays, assert_exact, command

import bigfix_mandelbrot as mb
from bigfix_mandelbrot import View
from bigfix_mandelbrot._iterate import _choice, _fused_stepper, _gpu_stepper, _orbit, _reference, _transformed
from bigfix_mandelbrot._iterate._derivatives import DerivativeTracker
from bigfix_mandelbrot._iterate._stepper import Stepper, log_sizes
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
        View("0.2500001", 0, "1e12", 5, 1, 11_000),  # with the longest jumps, to its escape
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
    points, slopes = Stepper(grid.centre, 200).interpreted(1500, False).points, DerivativeTracker()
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
    advance, starts, most = Stepper.advance, [], math.inf

    def counted(self, steps, taken, seeded):
        if len(starts) >= most:
            raise OSError("interrupted")
        starts.append(taken)
        return advance(self, steps, taken, seeded)

    monkeypatch.setattr(Stepper, "advance", counted)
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


def test_an_orbit_that_lingers_gets_more_careful_jumps():
    """Its errors add up over all the steps that it spends there."""
    view = View("0.2500000001", 0, "1e12", 5, 1, 400_000)
    orbit = reference(view)
    assert _reference.Reference.unpack(orbit.pack()).parabolic_factor == orbit.parabolic_factor > 1
    usual, careful = (mb.render(view, tolerance=tolerance) for tolerance in (1e-6, 1e-12))
    levels = [each.iterations + each.smooth.astype(float) for each in (usual, careful)]
    assert abs(levels[0] - levels[1]).max() < 1e-6 * abs(np.diff(levels[1])).min()


@pytest.fixture(params=[_fused_stepper, _transformed], ids=["fused", "transformed"])
def short_sighted(monkeypatch, request):
    monkeypatch.setattr(_gpu_stepper, "TRANSFORMED_BITS", 0 if request.param is _transformed else 10**6)
    monkeypatch.setattr(_gpu_stepper, "SCOUT_BITS", 300)
    monkeypatch.setattr(_gpu_stepper, "NARROWER", 1)
    return request.param


@pytest.mark.usefixtures("short_sighted")
def test_leaps_on_the_device_follow_the_exact_orbit():
    """For two and a half periods, each with a point that is too near zero for the scout."""
    found = mb.find(View(0, 1, "1e150"))
    grid = Grid(found.view)
    leaper, leaps = _gpu_stepper.Leaper(grid.centre, grid.fraction_bits + 100), []
    while sum(len(each.points) for each in leaps) < 2.5 * found.period:
        leaps.append(leaper.leap(found.period, True))
    assert 5 < len(leaps) < 30
    with gmpy2.context(precision=4 * grid.fraction_bits):
        c, z = mpc(*grid.centre), mpc(0)
        for points, seeds in leaps:
            for (x, y, exponent, _), seed in zip(points.tolist(), seeds.tolist(), strict=True):
                z = z * z + c
                assert abs(mpc(x, y) * gmpy2.exp2(exponent) / z - 1) < 1e-15
                assert abs(mpc(*((int(high) << 60) + int(low) for high, low in seed[:2])) - z * 2**120) < 2**7


@pytest.mark.parametrize("blocks", [1, 31, 127, 128, 1100, 13_600])
def test_transforms_step_to_within_a_unit(blocks):
    """Random digits, and the largest of either sign, whose products add up."""
    bits, rng = blocks * _transformed.BLOCK_BITS, random.Random(blocks)
    lowest = -_transformed._halves(4 * blocks)
    largest = -lowest - _transformed._halves(4 * blocks) // _transformed.HALF
    cx, cy, *other = (gmpy2.mpz(rng.getrandbits(bits + 2)) - (2 << bits) for _ in range(4))
    for start in other, [lowest, lowest], [largest, lowest], [0, 0]:
        x, y = start
        for steps in 1, 2:  # the second step begins with the digits that the first has left
            exact = (x * x - y * y >> bits) + cx, (2 * x * y >> bits) + cy
            x, y = _transformed.leap(start, [cx, cy], bits, steps)
            assert max(abs(x - exact[0]), abs(y - exact[1])) <= 1


def test_a_picture_from_leaps_that_narrow_and_end_in_an_escape(monkeypatch, short_sighted):
    widths, leap = [], short_sighted.leap
    monkeypatch.setattr(short_sighted, "leap", lambda *given: widths.append(given[2]) or leap(*given))
    monkeypatch.setattr(
        _gpu_stepper.Leaper, "advance", lambda self, steps, taken, seeded: self.leap(steps, seeded)
    )
    view = View("1e-298", 1, "1e300", 5, 3, 2000)
    before, last = 2 ** log_sizes(reference(replace(view, re="1e-280")).points[-2:])
    assert before < 25 < last
    assert widths[-1] < 0.6 * widths[0]
    assert_exact(mb.render(view))
