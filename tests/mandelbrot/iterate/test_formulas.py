"""Other formulas, against loops over gmpy2's floats that are written out from their definitions."""

from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpc, mpfr, mpq
from mandelbrot_tools import arrays, command, pixels, stretched, turn

import bigfix as bf
import bigfix_mandelbrot as mb
from bigfix_mandelbrot._iterate import _formula_steppers, _orbits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error:.* encountered in:RuntimeWarning")
TURN = complex(np.float32(np.cos(np.radians(20))), np.float32(np.sin(np.radians(20))))
STEPS = {
    "mandelbrot": lambda z, p: z**p,
    "burning-ship": lambda z, p: mpc(abs(z.real), abs(z.imag)) ** p,
    "buffalo": lambda z, p: mpc(abs((z**p).real), abs((z**p).imag)),
    "mandelbar": lambda z, p: z.conjugate() ** p,
    "sqr rot{20} add": lambda z, p: z * z * TURN,
}
SHIP, HYBRID = (
    {"formula": "burning-ship"},
    {"formula": "mandelbrot, burning-ship, sqr rot{20} add", "power": 3},
)


def count(view, point):
    z, c = (point, mpc(*(mpfr(str(x)) for x in view.julia))) if view.julia else (mpc(0), point)
    steps = [STEPS[name] for name in view.formula.split(", ")]
    for n in range(view.limit + 1):
        if gmpy2.norm(z) > view.escape_radius**2:
            return n
        z = steps[n % len(steps)](z, view.power) + c
    return -1


@cache
def exact_counts(view, nudge=(0, 0)):
    with gmpy2.context(precision=200 + 4 * view.power * max(0, view.zoom.adjusted())):
        centre, pixel = mpc(mpfr(str(view.re)), mpfr(str(view.im))), 4 / mpfr(str(view.zoom)) / view.height
        matrix = turn(view.rotate) @ stretched(view.stretch_angle, view.stretch)
        places = (
            matrix @ np.add([i + 0.5 - view.width / 2, view.height / 2 - j - 0.5], nudge)
            for j, i in np.ndindex(view.height, view.width)
        )
        return np.reshape([count(view, centre + pixel * complex(*x)) for x in places], (view.height, -1))


def assert_exact(rendering):
    view, exact = rendering.view, exact_counts(rendering.view)
    differ = rendering.iterations != exact
    assert (differ.mean() < 0.15, len(set(exact.flat)) > 2) == (True, True)
    for nudge in (1e-6, 0), (-1e-6, 0), (0, 1e-6), (0, -1e-6):
        if differ.any():
            differ &= exact_counts(view, nudge) == exact
    assert not differ.any(), (rendering.iterations[differ], exact[differ])


def deep(re, im, **fractal):
    return mb.View(re, im, "1e31", 7, 5, 2000, **fractal)


VIEWS = {
    "the whole ship": mb.View(-0.4, -0.4, 1.3, 12, 9, 60, rotate=10, stretch=1.2, **SHIP),
    "a deep ship": deep(
        "0.411859766426085206369777119328315", "-1.207100984949542698409696666746527", **SHIP
    ),
    "on the fold of the imaginary axis": mb.View(0, 0.75, "1e400", 7, 5, 2000, julia=1.5625 - 1.25j, **SHIP),
    "on the needle": mb.View(-2, 0, "1e400", 7, 5, 2000, **SHIP),
    "across a fold after the square": deep(f"1.{3:032}", f"0.{10**32 - 7}", formula="buffalo", julia=1 - 1j),
    "a deep hybrid": deep(
        "-0.313130513439975082145331792582707", "-0.734622458008713850273818648084893", **HYBRID
    ),
    "the whole hybrid, to a large radius": mb.View(0, 0, 1, 12, 9, 60, escape_radius=1e9, **HYBRID),
    "the highest power": deep(
        "-1.007041102928221148435250031416436", "0.066377458908525315678008633973299", power=16
    ),
    "a mirror": deep(
        "0.407392968673424184341157115124778", "1.141073741714250114461106794072843", formula="mandelbar"
    ),
    "a deep Julia set": deep(
        "-1.291862133012454204553383730075337", "0.219950491566043081834889158404442", julia="-0.8,0.156"
    ),
    "a Julia set at zero": mb.View(0, 0, "1e60", 7, 5, 1000, julia=(0, 1)),
    "a Julia set with an inside": mb.View(0, 0, 0.1, 31, 21, 200, julia=-1, escape_radius=2),
    "a folded Julia set": deep(
        "0.166773847637933044120726236149273",
        "-0.848388584267355102947902901278646",
        julia="-0.6,-1.1",
        **SHIP,
    ),
}


@pytest.mark.parametrize("name", VIEWS)
def test_counts_are_exact(name):
    assert_exact(mb.render(VIEWS[name]))


@pytest.fixture
def compiled():
    if not (device := _formula_steppers.cpu_with_doubles()):
        pytest.skip("there is no CPU device")
    return lambda state, steps, taken=0: _formula_steppers.compiled(device, state, steps)


@pytest.mark.parametrize("name", VIEWS)
def test_counts_are_exact_with_compiled_orbits(name, compiled, monkeypatch):
    monkeypatch.setattr(_orbits, "advance", compiled)
    assert_exact(mb.render(VIEWS[name]))


@pytest.mark.parametrize(("bits", "power"), [(120, 7), (1700, 13), (1900, 16), (21_700, 3)])
def test_compiled_orbits_keep_every_bit_until_they_escape(bits, power, compiled):
    """Digits of -2**21 make the largest columns, and the larger starts have powers that fit no digit."""
    names, extreme = ["buffalo", "sqr rot{20} add", "mandelbar"], mpq(-(2**21), 2**22 - 1)
    formula, c = mb.View(formula=names, power=power)._formula, (extreme, extreme)
    for start in c, *((mpq(k, 7), mpq(-1, 3)) for k in (6, 8, 11, 19, 60, 170)):
        state, n = _formula_steppers.FormulaState(formula, c, bits, 0, start), 0
        with gmpy2.context(precision=bits + 200):
            z = mpc(*state.exact_z)
            while n < 5 and not state.escaped:
                for x, y, exponent, _ in compiled(state, 2)[0].tolist():
                    z, n = STEPS[names[n % 3]](z, power) + mpc(*c), n + 1
                    assert abs(mpc(x, y) * gmpy2.exp2(exponent) / z - 1) < 1e-15
            assert abs(mpc(*state.exact_z) - z) < gmpy2.exp2(8 - bits + state.log_gain) * max(1, abs(z))
        assert state.escaped == (abs(z) > 25)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["on the needle", "across a fold after the square", "the highest power"])
@pytest.mark.parametrize("either_number_type", ["floats"], indirect=True)
def test_counts_are_exact_in_float_floats(name, either_number_type):
    assert_exact(mb.render(VIEWS[name]))


@pytest.mark.parametrize("name", VIEWS)
def test_the_host_gives_the_same(name):
    with bf.options(engine="host"):
        assert_exact(hosts := mb.render(VIEWS[name]))
    kernels = mb.render(hosts.view)
    clear = abs(kernels.distance) > 1e-3
    assert np.allclose(hosts.distance[clear], kernels.distance[clear], 1e-2)
    assert np.allclose(hosts.smooth[clear], kernels.smooth[clear], atol=1e-2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["the whole hybrid, to a large radius", "a Julia set at zero"])
def test_the_direct_method(name):
    assert_exact(mb.render(VIEWS[name], method="direct"))


@pytest.mark.parametrize("fractal", [SHIP, HYBRID, {"julia": 0.3}])
def test_distances_follow_the_slope_of_the_smooth_count(fractal):
    """The smooth count falls by log(1 + 1 / distance) / log(degree) over a pixel."""
    rendering = mb.render(mb.View(0.9, 0.8, 1000, 3, 3, 100, escape_radius=1e6, stretch=2, **fractal))
    level, degrees = rendering.iterations + rendering.smooth.astype(float), rendering.view._formula.degrees
    slope = complex(level[1, 2] - level[1, 0], level[2, 1] - level[0, 1]) / 2
    degree = degrees[(rendering.iterations[1, 1] - 1) % len(degrees)]
    assert rendering.distance[1, 1] == pytest.approx(-1 / (slope.conjugate() * np.log(degree)), rel=0.01)


@pytest.mark.parametrize("engine", ["device", "host"])
def test_one_pass_near_zero_does_not_make_a_pixel_interior(engine):
    """At c = -1 this hybrid has z_2 = 0, but goes on from there in another phase, and escapes."""
    view = mb.View(
        -1, 0, "1e30", 4, 4, 100, formula=["sqr add", "sqr add", "sqr add", "sqr negx add", "sqr add"]
    )
    with bf.options(engine=engine):
        assert (mb.render(view).iterations == 7).all()
        assert (mb.render(mb.View(0, 0, "1e30", 4, 4, 100, julia=0.3)).iterations > 0).all()
        assert mb.render(mb.View(0.05, 0, 10, 4, 4, 1000, julia=-1)).interior.all()
        assert mb.render(replace(view, re=0.1, limit=2000)).interior.all()


def test_find_undoes_the_shear_of_a_ship():
    found, period = mb.find(VIEWS["a deep ship"])
    assert (found.stretch > 1.1, found.zoom > 1e31) == (True, True)
    with gmpy2.context(precision=600):
        pixel, ends = 4 / mpfr(str(found.zoom)), []
        for step in np.array([[0, 1, 0], [0, 0, 1]]).T @ stretched(found.stretch_angle, found.stretch):
            z, c = mpc(0), mpc(mpfr(str(found.re)), mpfr(str(found.im))) + pixel * complex(*step) / 1000
            for _ in range(period):
                z = STEPS["burning-ship"](z, 2) + c
            ends.append(complex(z))
    assert abs(ends[0]) < 1e-5 * abs(ends[1])
    assert abs((ends[2] / ends[1]).imag) == pytest.approx(1, rel=1e-3)
    assert abs(ends[2] / ends[1]) == pytest.approx(1, rel=1e-3)
    mb.write_location("a.f3.toml", replace(found, stretch=1, stretch_angle=0))
    command("render", "a.f3.toml", "--unshear", "-o", "b.f3.toml")
    assert mb.read_location("b.f3.toml").stretch == pytest.approx(found.stretch, rel=0.05)


def test_find_takes_whole_rounds_of_a_hybrid_and_refuses_a_julia_set():
    found, period = mb.find(VIEWS["a deep hybrid"])
    assert period % 3 == 0
    assert exact_counts(replace(found, width=3, height=1, limit=20 * period)).tolist()[0][1] == -1
    with pytest.raises(ValueError, match="Julia set has no minibrots"):
        mb.find(mb.View(julia=1j))


@pytest.mark.parametrize("suffix", [".png", ".npz", ".exr", ".f3.toml", ".kfr"])
@pytest.mark.parametrize(
    "fractal",
    [{"formula": "absx absy sqr add"}, {"formula": "celtic", "power": 3}, HYBRID | {"julia": "0.1,-1e-30"}],
)
def test_files_keep_the_formula(suffix, fractal):
    with bf.options(engine="host"):
        rendering = mb.render(mb.View(0, 0, 1, 4, 3, 20, **fractal))
        if suffix == ".kfr" and "julia" in fractal:
            with pytest.raises(ValueError, match="cannot hold a Julia set"):
                mb.save("a.kfr", rendering)
        else:
            mb.save(f"a{suffix}", rendering)
            assert mb.load(f"a{suffix}").view == rendering.view


@pytest.mark.slow
def test_the_command_takes_formulas_and_a_work_folder_knows_its_own():
    line = "render", "--size", "7x5", "--iterations", 50, "--work", "kept", "--data", "a.npz", "-o", "a.png"
    hybrid = (
        "--formula",
        "Mandelbrot",
        "--formula",
        "Burning Ship",
        "--formula",
        "sqr rot{20} add",
        "--power",
        3,
    )
    assert "0 wrong" in command(*line, *hybrid, "--verify", 20)
    view = mb.read_location("a.png")
    assert (view, arrays("a.npz")["iterations"]) == (
        mb.View(0, 0, 1, 7, 5, 50, **HYBRID),
        exact_counts(view).tolist(),
    )
    before = pixels("a.png")
    for piece in Path("kept").glob("[0-9]*.piece"):
        piece.unlink()
    assert "carrying on" in command(*line, *hybrid)
    assert (pixels("a.png") == before).all()
    assert "other settings (formula, power)" in command(*line, "--re", 0, *hybrid[2:4], status=1)


def test_a_film_ends_in_the_still():
    view = mb.View("-1.76", "-0.03", 30, 32, 24, 200, **SHIP)
    still = mb.render(view, supersample=3)
    mb.film("f.png", still, seconds=1, fps=2, shading="none", palette="#ffffff")
    assert mb.read_location("f-00002.png") == view
    assert (
        abs(pixels("f-00002.png") / 255 - mb.colour(still, shading="none", palette="#ffffff") / 255).mean()
        < 0.08
    )


@pytest.mark.parametrize(
    ("fractal", "cause"),
    [
        ({"formula": "burning"}, "no formula 'burning'; .* burning-ship"),
        ({"formula": "sqr"}, "must end with their only add"),
        ({"formula": "absx add"}, "power from 2 to 16"),
        ({"formula": "sqr cube add"}, "have 'cube'"),
        ({"formula": "absx mul add"}, "between a store and its mul"),
        ({"formula": ["celtic"] * 17}, "at most 16"),
        ({"power": 17}, "from 2 to 16"),
        ({"julia": "0.1"}, "RE,IM"),
        ({"julia": (Decimal(17), 0)}, "at most 16"),
    ],
)
def test_bad_formulas_are_refused(fractal, cause):
    with pytest.raises(ValueError, match=cause):
        mb.View(**fractal)
