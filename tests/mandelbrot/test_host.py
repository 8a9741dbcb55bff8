"""With no driver NumPy does the kernels' work: counts are held to gmpy2, and colours to the kernels."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from mandelbrot_tools import SEAHORSE, arrays, assert_exact, exact_counts, pixels

import bigfix as bf
import bigfix_mandelbrot as mb
from bigfix_mandelbrot import View
from bigfix_mandelbrot._iterate import _choice, _host_pixels, _reference
from bigfix_mandelbrot._model._recipe import SHADINGS
from bigfix_mandelbrot._support import _opencl

pytestmark = pytest.mark.filterwarnings("ignore:the iteration limit", "error::RuntimeWarning")
SPIRALS = View(*SEAHORSE, "1e22", 6, 4, 15000)
TURNED = View(*SEAHORSE, "1e5", 9, 6, 3000, rotate=31, stretch=2.5, stretch_angle=70, reflect=True)
WAVES = "ColorMethod: 0; IterDiv: 0.5; MultiColor: 1; MultiColors: 4\t0\t0,9\t0\t0,-80\t0\t1,7\t0\t2"


@contextmanager
def on_the_host():
    """The renderer can open no device within this, so a test cannot pass on the kernels."""
    with bf.options(engine="host"), pytest.MonkeyPatch.context() as patch:
        patch.delattr(_opencl, "runtime")
        yield


@pytest.mark.parametrize(
    "view",
    [
        SPIRALS,
        TURNED,
        View("-0.75", 0, 1, 31, 17, 300),
        View("-1.36768994867991128", "0.00949048853859240532", "3e8", 9, 7, 5000),  # the orbit escapes early
        View("0.250001", 0, "1e9", 3, 3, 4000),
        View(0, 0, "1e-100", 3, 3, 9),
        View(-2, 0, "1e400", 7, 5, 1300),
        *(View(0, 1, f"1e{depth}", 5, 3, 100 + 3 * depth) for depth in (16, 20, 154, 310, 1000)),
    ],
    ids=lambda view: f"{view.re:.3} at {view.zoom}",
)
def test_counts_are_exact(view):
    with on_the_host():
        assert_exact(mb.render(view))


def test_the_direct_method():
    with on_the_host():
        assert_exact(mb.render(replace(TURNED, zoom=30, limit=200), method="direct"))


def test_a_minibrot_whose_orbit_underflows_and_has_a_compressed_tail(monkeypatch):
    with on_the_host():
        view, period = mb.find(View(0, 1, "1e700", 8, 6))
        monkeypatch.setattr(_reference, "HEAD", 256)
        rendering = mb.render(replace(view, width=4, height=3, limit=12 * period))
    assert period > 1000
    assert 0 < (rendering.iterations < 0).mean() < 0.5
    assert_exact(rendering)


def test_a_reference_point_off_the_centre(monkeypatch):
    monkeypatch.setattr(_choice, "RECONSIDER_AT", (4096,))
    with on_the_host():
        assert_exact(mb.render(View("0.25", 0, "1e7", 7, 1, 30_000)))


@pytest.mark.parametrize("centre", [(0, 0), (-1, 0), ("-0.1", "0.6"), ("-1.75487766", 0)])
def test_the_interior_ends_long_before_the_limit(centre):
    with on_the_host(), pytest.warns(UserWarning, match="no sample escapes"):
        assert mb.render(View(*centre, "1e50", 4, 4, 2**62)).interior.all()


def test_bla_steps_skip_most_iterations(monkeypatch):
    rounds, step = [], _host_pixels._Pixels._general_step
    monkeypatch.setattr(
        _host_pixels._Pixels, "_general_step", lambda *given: rounds.append(1) or step(*given)
    )
    with on_the_host():
        assert mb.render(View(0, 1, "1e1000", 4, 2, 5000)).iterations.min() > 2600
    assert 0 < len(rounds) < 50


@pytest.mark.parametrize(
    "view",
    [
        replace(TURNED, zoom=30),
        View(0, 1, "1e400", 9, 6, escape_radius=1e9),
        View("-0.75", 0, 1, 9, 6, 300, escape_radius=2, smoothing="linear"),
    ],
)
def test_every_plane_is_that_of_the_kernels(view, monkeypatch):
    monkeypatch.setattr(_host_pixels, "BATCH", 16)  # so that pixels wait for their turn
    monkeypatch.setattr(_host_pixels.HostPerturber, "at_once", 600)  # which is two tiles of most
    expected = mb.render(view, supersample=2, jitter=True)
    with on_the_host():
        got = mb.render(view, supersample=2, jitter=True)
    assert got.view == expected.view
    assert np.array_equal(got.iterations, expected.iterations)
    assert np.mean(got.interior == expected.interior) > 0.98
    assert got.smooth == pytest.approx(expected.smooth, abs=1e-3)
    assert got.distance == pytest.approx(expected.distance, rel=1e-3)


@cache
def rendering():
    return mb.render(View("-0.75", "0.25", 8, 24, 14, 300, escape_radius=10_000), supersample=2)


def assert_coloured_alike(shown, **colours):
    expected = mb.colour(shown, **colours)
    with on_the_host():
        got = mb.colour(shown, **colours)
    level = np.iinfo(expected.dtype).max // 255
    assert got.dtype == expected.dtype
    assert np.ptp(expected) > 20 * level
    assert abs(got.astype(int) - expected).max() <= 2 * level


@pytest.mark.parametrize("bit_depth", [8, 16])
@pytest.mark.parametrize("shading", SHADINGS)
def test_each_shading(shading, bit_depth):
    more = {"light_angle": 20, "light_strength": 2, "interior": "teal", "offset": 0.3, "density": 2}
    assert_coloured_alike(rendering(), shading=shading, bit_depth=bit_depth, **more)


@pytest.mark.parametrize(
    "settings",
    [
        *(f"ColorMethod: {method}; IterDiv: 0.3; ColorOffset: 100; Differences: 7" for method in range(12)),
        *(f"ColorMethod: 7; IterDiv: 0.002; Differences: {differences}" for differences in range(7)),
        *(f"Slopes: 1; SlopeAngle: 70; SlopeRatio: 50; Differences: {differences}" for differences in (0, 7)),
        "ColorMethod: 0; IterDiv: 0.1; Flat: 1",
        f"ColorMethod: 0; InvTransition: 1; Colors: {'0,0,0,255,255,255,' * 512}",
        f"Smooth: 0; {WAVES}",
        f"BlendMC: 1; {WAVES}",
    ],
    ids=lambda settings: settings[:70],
)
def test_the_colours_of_kalles_fraktaler(settings):
    colours = "" if "; Colors" in settings else "\nColors: 0,10,200,30,250,0,240,40,20,"
    Path("a.kfp").write_text(settings.replace("; ", "\n") + colours)
    assert_coloured_alike(rendering(), palette="a.kfp")


def test_counts_too_long_for_a_double_keep_their_colours():
    counts = rendering().iterations
    Path("a.kfp").write_text("ColorMethod: 0\nIterDiv: 0.3\nColors: 0,10,200,30,250,0,")
    for colours in {}, {"palette": "a.kfp"}:
        assert_coloured_alike(replace(rendering(), iterations=counts + (counts > 0) * 2**60), **colours)


@pytest.mark.parametrize("cycle", [0, 0.3])
def test_a_film_has_the_frames_of_the_kernels(cycle):
    view, options = View(0, 1, 40, 48, 28, 200), {"seconds": 1, "fps": 3, "spin": 50, "cycle": cycle}
    mb.film("kernels.png", view, **options)
    with on_the_host():
        mb.film("host.png", view, **options)
    for number in 1, 2, 3:
        got, expected = (pixels(f"{name}-0000{number}.png").astype(int) for name in ("host", "kernels"))
        assert np.percentile(abs(got - expected), 99) <= 2


@pytest.mark.parametrize(
    "hide", ["import pyopencl; pyopencl.get_platforms = list", "sys.modules['pyopencl'] = None"]
)
def test_the_command_needs_no_driver_and_says_so_once(hide):
    view = View(0, 1, "1e400", 8, 6, 1300)
    mb.write_location("a.kfr", view)
    program = f"import sys; {hide}; from bigfix_mandelbrot.__main__ import main; main()"
    line = [sys.executable, "-c", program, "render", "a.kfr", "-o", "a.png", "-o", "a.npz", "--verify", "3"]
    defaults = {"PYOPENCL_CTX": "", "BIGFIX_ENGINE": ""}
    result = subprocess.run(line, capture_output=True, text=True, env=os.environ | defaults)
    assert result.returncode == 0, result.stderr
    (notice,) = [
        line for line in result.stderr.splitlines() if not line.startswith(("Iterating", "Verifying"))
    ]
    assert notice.startswith("note: bigfix computes on the host")
    assert "pocl-opencl-icd" in notice
    assert "3 agree" in result.stdout
    assert arrays("a.npz")["iterations"] == exact_counts(mb.read_location("a.kfr")).tolist()
    assert abs(pixels("a.png").astype(int) - mb.colour(mb.load("a.npz"))).max() <= 2
