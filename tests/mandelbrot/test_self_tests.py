"""A miscompiled kernel of the renderer fails its self-test, and never draws a wrong picture."""

import numpy as np
import pytest
from gmpy2 import mpq, mpz
from mandelbrot_tools import assert_exact
from miscompiling import miscompiling

import bigfix_mandelbrot as mb
from bigfix._runtime._checks import WrongResults
from bigfix_mandelbrot._iterate import _auto_stepper, _formula_steppers, _ntt_stepper, _stepper
from bigfix_mandelbrot._picture import _frames, _self_test
from bigfix_mandelbrot._support import _opencl

VIEW = mb.View(0, 1, "1e40", 8, 6, 400)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("applied(b, c));", "floatexp_multiply(a, c));"),
        ("z = value, Z = (Complex){0},", "z = value,"),
    ],
    ids=["BLA", "rebasing"],
)
def test_pixels(old, new):
    with miscompiling(old, new):
        assert_exact(mb.render(VIEW))


@pytest.mark.slow
def test_pixels_of_another_formula():
    view = mb.View(-2, 0, "1e40", 8, 6, 400, formula="burning-ship")
    with miscompiling("first->flips ^= second.flips", "first->flips = second.flips"):
        assert mb.verify(mb.render(view)).wrong == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("scaled(bla->s[k].m, bla->s[k].e - mixed.e)", "(Complex){0}"),
        ("seek(&p->at, m, orbit)", "seek(&p->at, m - 1, orbit)"),
    ],
    ids=["mixed terms", "nearer points"],
)
def test_pixels_by_a_parabolic_point(old, new):
    view = mb.View("0.25000001", 0, "1e10", 3, 1, 40_000)
    with miscompiling(old, new, also_unoptimised=True), pytest.raises(WrongResults, match=r"pixels\.cl"):
        mb.render(view)


def test_colours():
    expected = np.asarray(mb.colour(mb.render(VIEW)), int)
    with miscompiling("sum += tint * tint;", "sum += tint;"):
        assert abs(np.asarray(mb.colour(mb.render(VIEW))) - expected).max() <= 1


@pytest.mark.parametrize(("old", "new"), [("sum / 4", "sum / 3"), ("atan2(down,", "atan2(-down,")])
def test_frames(old, new):
    with miscompiling(old, new, also_unoptimised=True), pytest.raises(WrongResults, match=r"film\.cl"):
        _opencl.self_test(
            _frames._Map(32, 32, 1).kernels.values(),
            lambda: _self_test.resamples_right(_frames._self_test_frame),
        )


def test_a_miscompiled_orbit_is_left_to_gmp(monkeypatch, hardware):
    if not hardware.doubles:
        pytest.skip("the compiled orbit needs doubles")
    monkeypatch.setattr(_auto_stepper, "cpu_with_doubles", _opencl.runtime)
    with miscompiling("PUT(re, i, of_x - of_y)", "PUT(re, i, of_x - of_y + (i == 8))", also_unoptimised=True):
        state = _stepper.OrbitState((mpq(-1, 3), mpq(1, 5)), 600)
        _auto_stepper.AutoStepper(2**30).advance(state, 3, False)
    c = x, y = mpq(-1, 3), mpq(1, 5)
    for _ in range(2):
        x, y = x * x - y * y + c[0], 2 * x * y + c[1]
    assert abs(state.exact_z[0] - x) + abs(state.exact_z[1] - y) < 2.0**-590


def test_a_miscompiled_orbit_of_another_formula_is_left_to_gmp(monkeypatch, hardware):
    if not hardware.doubles:
        pytest.skip("the compiled orbit needs doubles")
    monkeypatch.setattr(_formula_steppers, "cpu_with_doubles", _opencl.runtime)
    c, ship = (mpq(-1, 4), mpq(-1, 2)), mb.View(formula="burning-ship")._formula
    with miscompiling("value.x < 0", "value.x > 0", also_unoptimised=True):
        _formula_steppers.advance(state := _formula_steppers.FormulaState(ship, c, 600, 0, c), 1, 2**30)
    assert state.exact_z == (mpq(-7, 16), mpq(-1, 4))


def test_the_ntt_stepper():
    bits = 20 * _ntt_stepper.BLOCK_BITS
    x, y = (mpz(1) << bits) // 3, (mpz(1) << bits) // 7
    with miscompiling("sums[k + 2] += rest;", "sums[k + 2] += rest + 1;"):
        result = _ntt_stepper.NttStepper(lookahead=None).iterate([x, y], [y, x], bits, 1)
    assert abs(result[0] - (x * x - y * y >> bits) - y) + abs(result[1] - (2 * x * y >> bits) - x) < 8
