"""Counts from an orbit that was made for another view are still the exact ones."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from mandelbrot_tools import SEAHORSE, assert_exact, exact_counts

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._explore import _orbit_cache
from bigfix_mandelbrot._explore._orbit_cache import OrbitCache
from bigfix_mandelbrot._iterate._orbit import log_reach
from bigfix_mandelbrot._model._view import Grid
from bigfix_mandelbrot._support._progress import silent

SIZE = 8, 6


def exact_table(orbits, view, origin=0j):
    grid = Grid(view)
    table = orbits.table(grid, origin, silent)
    counts = table.rows(grid, range(grid.height), lambda samples: None)
    assert_exact(SimpleNamespace(view=view, iterations=counts.iterations))
    return table


def test_nearby_views_share_a_table():
    orbits, view = OrbitCache(), mb.View(0, 1, "1e100", *SIZE, 2000, rotate=30, stretch=3, reflect=True)
    table = exact_table(orbits, view, 1 - 1j)
    for nearby in view.at(5, 1), view.zoomed(2), view.zoomed("0.01"), replace(view, limit=270):
        assert exact_table(orbits, nearby) is table


def test_another_escape_radius_gets_its_own_counts():
    """Squaring the radius adds 1 to a count."""
    orbits, view = OrbitCache(), mb.View(0, 1, "1e30", *SIZE, 2000)
    exact_table(orbits, view)
    grid = Grid(replace(view, escape_radius=25**2))
    counts = orbits.table(grid, 0j, silent).rows(grid, range(grid.height), lambda samples: None)
    assert (counts.iterations == exact_counts(view) + 1).mean() > 0.9


def test_a_view_that_is_far_off_or_much_deeper_gets_a_new_orbit():
    orbits, view = OrbitCache(), mb.View(0, 1, "1e30", *SIZE, 2000)
    tables = [exact_table(orbits, each) for each in (view, view.zoomed("1e30"), view.at(1e8, 0), view)]
    assert len(set(tables)) == 4


def test_an_orbit_that_ended_near_a_minibrot_goes_on_for_a_deeper_view():
    minibrot = mb.find(mb.View(0, 1, "1e20", *SIZE))
    # Just beside it, so that the orbit comes back near to zero but escapes in the end.
    view = replace(minibrot.view, limit=40 * minibrot.period).at(7, 0).zoomed("1e-9")
    orbits, tables = OrbitCache(), []
    for _ in range(9):
        tables.append(table := exact_table(orbits, view))
        assert table._log_end < log_reach(Grid(view))
        view = view.zoomed(30)
    assert 1 < len(set(tables)) < len(tables)


def test_an_orbit_that_stopped_at_the_limit_goes_on_for_a_higher_one():
    orbits, view = OrbitCache(), mb.View(*SEAHORSE, "1e13", *SIZE, 300)
    assert exact_table(orbits, view) is not exact_table(orbits, replace(view, limit=5000))


def test_a_long_orbit_is_made_as_render_makes_it_and_kept(monkeypatch):
    monkeypatch.setattr(_orbit_cache, "SHORT", 256)
    orbits, view = OrbitCache(), mb.View(*SEAHORSE, "1e13", *SIZE, 5000)
    assert exact_table(orbits, view, 2j) is exact_table(orbits, view.at(2, 2))


def test_an_interrupted_orbit_carries_on():
    def interrupt(phase, done, total):
        if done > 500:
            raise KeyboardInterrupt

    orbits, view = OrbitCache(), mb.View(*SEAHORSE, "1e13", *SIZE, 5000)
    with pytest.raises(KeyboardInterrupt):
        orbits.table(Grid(view), 0j, interrupt)
    steps = []
    orbits.table(Grid(view), 0j, lambda phase, done, total: steps.append(done))
    assert steps[0] > 500
    exact_table(orbits, view)


@pytest.mark.parametrize("view", [mb.View(*SEAHORSE, "1e9", 64, 48), mb.View(0, 1, "1e50", 64, 48)])
def test_the_limit_is_the_one_that_render_chooses(view):
    """The two orbits differ, and so may an ill-conditioned probe. That can change the limit's last digit."""
    grid = Grid(view)
    limit = OrbitCache().table(grid, 0j, silent).chosen_limit(grid, silent)
    assert abs(limit - mb.render(view).view.limit) <= 100
