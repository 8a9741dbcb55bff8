"""The renderer's kernels are tried out before they draw."""

import numpy as np
import pytest
from gmpy2 import mpq, mpz
from mandelbrot_tools import assert_exact
from miscompiling import miscompiling

import bigfix_mandelbrot as mb
from bigfix._runtime._checks import WrongResults
from bigfix_mandelbrot._iterate import _stepper, _transformed
from bigfix_mandelbrot._picture import _frames, _self_test
from bigfix_mandelbrot._support import _opencl

VIEW = mb.View(0, 1, "1e40", 8, 6, 400)


@pytest.mark.parametrize(
    ("old", "new"),
    [("floatexp_multiply(b, c));", "floatexp_multiply(a, c));"), ("Z = (Complex){0}, p->at.m = 0;", "p->at.m = 0;")],
    ids=["BLA", "rebasing"],
)
def test_pixels(old, new):
    with miscompiling(old, new):
        assert_exact(mb.render(VIEW))


def test_colours():
    expected = np.asarray(mb.colour(mb.render(VIEW)), int)
    with miscompiling("sum += tint * tint;", "sum += tint;"):
        assert abs(np.asarray(mb.colour(mb.render(VIEW))) - expected).max() <= 1


@pytest.mark.parametrize(("old", "new"), [("sum / 4", "sum / 3"), ("atan2(down,", "atan2(-down,")])
def test_frames(old, new):
    with miscompiling(old, new, also_unoptimised=True), pytest.raises(WrongResults, match=r"film\.cl"):
        _opencl.self_test(
            _frames._Map(32, 32, 1).kernels.values(), lambda: _self_test.resamples_right(_frames._self_test_frame)
        )


def test_the_orbit_is_left_to_the_host(monkeypatch, hardware):
    if not hardware.doubles:
        pytest.skip("the compiled orbit needs doubles")
    monkeypatch.setattr(_stepper, "_cpu", _opencl.runtime)
    with miscompiling("twice[i] = 2 * y[i]", "twice[i] = 2 * y[i] + (i == 5)", also_unoptimised=True):
        stepper = _stepper.Stepper((mpq(-1, 3), mpq(1, 5)), 600)
        stepper.advance(3, 2**30, False)
    c = x, y = mpq(-1, 3), mpq(1, 5)
    for _ in range(2):
        x, y = x * x - y * y + c[0], 2 * x * y + c[1]
    assert abs(stepper.z[0] - x) + abs(stepper.z[1] - y) < 2.0**-590


def test_leaps():
    bits = 20 * _transformed.BLOCK_BITS
    x, y = (mpz(1) << bits) // 3, (mpz(1) << bits) // 7
    with miscompiling("sums[k + 2] += rest;", "sums[k + 2] += rest + 1;"):
        result = _transformed.leap([x, y], [y, x], bits, 1)
    assert abs(result[0] - (x * x - y * y >> bits) - y) + abs(result[1] - (2 * x * y >> bits) - x) < 8
