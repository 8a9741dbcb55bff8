from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from gmpy2 import mpq
from mandelbrot_tools import SEAHORSE, arrays, command, count, exact_counts

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._iterate import _direct
from bigfix_mandelbrot._model._view import Grid


def test_a_move_keeps_every_digit():
    view = mb.View("-1." + "7" * 400, 0, "1e300", 40, 20)
    moved = view.at(29.5, 4.5)
    assert mpq(str(moved.re)) - mpq(str(view.re)) == 2 / mpq(10) ** 300
    assert moved.im == Decimal("1e-300")
    assert view.at(19.5, 9.5) == view
    assert replace(view, zoom="1." + "0" * 40 + "1").zoomed(1.1).zoom == Decimal("1.1" + "0" * 39 + "11")


def test_the_new_centre_is_the_pixel_in_any_orientation():
    view = mb.View("1e-61", 1, "3e60", 9, 7, 2000, rotate=25, stretch=1.7, stretch_angle=40, reflect=True)
    before, after = mb.render(view).iterations, mb.render(view.at(6, 1)).iterations
    assert np.array_equal(after[2:, :7], exact_counts(view)[:5, 2:])
    assert len(np.unique(before)) > 3


def test_the_pixel_is_one_of_the_file_s_image():
    view = mb.View(0, 1, "1e50", 40, 20, 500)
    mb.write_location("a.kfr", view)
    command("render", "a.kfr", "--at", "3, 4", "--zoom-by", "1e10", "--size", "8x8", "-o", "b.kfr")
    assert mb.read_location("b.kfr") == replace(view.at(3, 4).zoomed(10**10), width=8, height=8)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--at", "3"], "COLUMN,ROW"),
        (["--at", "nan,3"], "must be numbers"),
        (["--at", "1,2", "--re", 0], "give only one"),
        (["--zoom-by", 0], "above 0"),
        (["--zoom-by", "10^3"], "write 1e3"),
    ],
)
def test_bad_moves(options, cause):
    mb.write_location("a.kfr", mb.View(limit=9))
    assert cause in command("render", "a.kfr", *options, "-o", "b.kfr", status=1)


def test_find_stops_part_of_the_way():
    view = mb.View(0, 1, "1e20")
    whole = mb.find(view).view
    command("find", "--re", 0, "--im", 1, "--zoom", "1e20", "--depth", 0.75, "-o", "a.kfr")
    part = mb.read_location("a.kfr")
    assert (part.re, part.im) == (whole.re, whole.im)
    assert float(part.zoom.log10()) == pytest.approx(5 + 0.75 * float(whole.zoom.log10()), abs=1e-3)
    assert replace(part, limit=None) == mb.find(view, depth=0.75).view
    assert "between 0 and 1" in command("find", "--depth", 75, "-o", "a.kfr", status=1)


@pytest.mark.usefixtures("either_number_type")
@pytest.mark.parametrize("method", ["perturbation", "direct"])
def test_jittered_samples_have_the_counts_of_their_own_points(method):
    view = mb.View(*SEAHORSE, "1e4", 7, 20, 600, rotate=30)
    jittered, grid = mb.render(view, method=method, jitter=True), Grid(view, jitter=True)
    rows, columns = np.indices((20, 7)).reshape(2, -1)
    right, down = np.add(grid.from_middle(columns, rows), np.divide(grid.jitter_offsets(columns, rows), 512))
    exact = [count(*grid.point(offset), 600, 200) for offset in right + 1j * down]
    assert np.mean(jittered.iterations.ravel() == exact) > 0.97
    assert np.mean(jittered.iterations == mb.render(view).iterations) < 0.8
    assert mb.verify(jittered, 140).agree > 135


def test_jitter_fills_each_sample_evenly_and_repeats():
    right, down = Grid(mb.View(), jitter=True).jitter_offsets(*np.indices((640, 360)))
    cells = np.histogram2d(right.ravel(), down.ravel(), 8, [[-256, 256]] * 2)[0]
    assert abs(cells / cells.mean() - 1).max() < 0.1
    assert abs(np.corrcoef(right[1:].ravel(), right[:-1].ravel())[0, 1]) < 0.02
    for name in "a.npz", "b.npz":
        command("render", "--size", "16x9", "--iterations", 50, "--jitter", "-o", name)
    assert arrays("a.npz") == arrays("b.npz")
    command("render", "--size", "16x9", "--iterations", 50, "-o", "regular.npz")
    assert arrays("a.npz")["iterations"] != arrays("regular.npz")["iterations"]


@pytest.mark.filterwarnings("ignore:every sample", "ignore:the iteration limit")
@pytest.mark.parametrize("view", [mb.View(*SEAHORSE, 10, 6, 4, 90), mb.View(25, 0, "1e30", 6, 4, 90)])
def test_long_numbers_are_checked_with_two_products_unless_they_graze_the_circle(view, monkeypatch):
    rendering, calls, escape = mb.render(view), [], _direct.escape
    monkeypatch.setattr(_direct, "LONG_BITS", 0)
    monkeypatch.setattr(_direct, "escape", lambda *given: calls.append(1) or escape(*given))
    assert mb.verify(rendering, 24) == (24, 0, [])
    assert bool(calls) == (view.re == 25)
