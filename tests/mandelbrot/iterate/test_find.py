from dataclasses import replace
from decimal import Decimal

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpq
from mandelbrot_tools import SEAHORSE, command, turn

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._iterate import _find


def test_the_largest_minibrot_on_the_real_axis():
    assert "period 3," in command("find", "--re", "-1.76", "--im", "0.01", "--zoom", "50", "-o", "a.kfr")
    view = mb.read_location("a.kfr")
    c = mpq(str(view.re))
    assert abs(c**3 + 2 * c**2 + c + 1) < 1e-11
    assert abs(view.im) < Decimal("1e-12")
    assert 20 < view.zoom < 60


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "view",
    [
        mb.View(*SEAHORSE, "1e8"),
        mb.View("-0.75", "0.1", 100),  # its centre is among discs
        mb.View("-0.1011", "0.9563", "1e4"),
        mb.View(0, 1, "1e400"),
        mb.View(-2, 0, "1e30"),
        mb.View("-1.25", 0, 20),  # its centre is parabolic
        mb.View("0.3", 0, 10),  # it has the nucleus of the whole set
        mb.View("-0.5", "0.6", 8, 36, 360, rotate=30),
        mb.View("-0.1", "0.9", 5),
    ],
)
def test_what_is_found_is_in_the_view_and_looks_like_the_whole_set(view):
    found = mb.find(view).view
    offset = [
        (mpq(str(a)) - mpq(str(b))) * mpq(str(view.zoom))
        for a, b in ((found.re, view.re), (found.im, view.im))
    ]
    right, up = turn(-view.rotate) @ np.array(offset, float)
    assert abs(right) < 2 * view.width / view.height
    assert abs(up) < 2
    assert found.zoom > view.zoom
    # The set's area is 1.507, and its centre of mass is 0.287 from its nucleus.
    rows, columns = np.nonzero(mb.render(replace(found, width=64, height=64)).iterations < 0)
    pixel = 4 / 0.7 / 64
    assert len(rows) * pixel**2 == pytest.approx(1.507, rel=0.2)
    assert np.hypot(rows.mean() - 31.5, columns.mean() - 31.5) * pixel == pytest.approx(0.287, rel=0.25)


def test_a_minibrot_finds_itself():
    first = mb.find(mb.View(*SEAHORSE, "1e8"))
    assert mb.find(first.view) == first


@pytest.mark.parametrize("offset", ["0", "0.2", "-0.6", "-1.05"])
def test_from_deep_inside_a_minibrot_or_its_disc_it_is_found_with_its_own_period(offset):
    home = mb.find(mb.View(-2, 0, "1e6"))
    inside = home.view.re + Decimal(offset) * Decimal("0.7") / home.view.zoom
    assert mb.find(mb.View(inside, 0, "1e25")) == mb.find(mb.View(inside, 0, "1e25", limit=50)) == home


def test_a_shallow_view_gives_its_own_minibrot_and_not_the_whole_set():
    assert mb.find(mb.View("-1.75", 0, 5)).period == 3
    assert mb.find(mb.View()).period == 1


@pytest.mark.parametrize(("re", "im", "zoom"), [(5000, 0, 1), (1, 1, 10), (-0.2, 0, 100), (-1.9, 1e-3, 1e6)])
def test_a_view_without_the_edge_of_the_set_has_none(re, im, zoom):
    view = "--re", re, "--im", im, "--zoom", zoom
    assert "found no minibrot" in command("find", *view, "-o", "a.kfr", status=1)


@pytest.mark.parametrize(
    "view",
    [mb.View(*SEAHORSE, "1e8"), mb.View("-0.75", "0.1", 100), mb.View(0, 1, "1e400"), mb.View(-2, 0, "1e30")],
)
def test_the_nucleus_has_its_period_and_its_size(view):
    """Checks them by their definitions, in MPC's floating point."""
    found, period = mb.find(view)
    with gmpy2.context(precision=8 * found.zoom.adjusted() + 200):
        c, z, dc, dz, newton_steps = gmpy2.mpc(str(found.re)) + 1j * gmpy2.mpfr(str(found.im)), 0, 0, 1, []
        for step in range(period):
            z, dc, dz = z * z + c, 2 * z * dc + 1, 2 * z * dz if step else 1
            newton_steps.append(abs(z / dc))
        size = 1 / abs(dc * dz)
        assert newton_steps[-1] < 1e-9 * size < size < min(newton_steps[:-1])
        assert float(size * gmpy2.mpfr(str(found.zoom))) == pytest.approx(0.7, rel=1e-3)


def test_a_view_with_only_overlong_periods_gives_the_minibrot_on_whose_edge_it_lies(monkeypatch):
    """It is in the seahorse valley of the minibrot of period 3, where periods pass 1,000."""
    monkeypatch.setattr(_find, "MAX_PERIOD", 2000)
    found, period = mb.find(mb.View("-1.7685", "0.0013", "1e20"))
    assert (period, float(found.re)) == (3, pytest.approx(-1.7548776662466927, abs=1e-12))
