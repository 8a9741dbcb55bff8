from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from gmpy2 import mpq
from mandelbrot_tools import SEAHORSE, command

import bigfix_mandelbrot as mb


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
    ],
)
def test_what_is_found_is_in_the_view_and_looks_like_the_whole_set(view):
    found = mb.find(view).view
    offset = [
        (mpq(str(a)) - mpq(str(b))) * mpq(str(view.zoom))
        for a, b in ((found.re, view.re), (found.im, view.im))
    ]
    assert abs(complex(*map(float, offset))) < 4.1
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
    assert mb.find(mb.View(inside, 0, "1e25")) == home


def test_far_from_the_set_there_is_none():
    assert "found no minibrot" in command("find", "--re", "5000", "-o", "a.kfr", status=1)
