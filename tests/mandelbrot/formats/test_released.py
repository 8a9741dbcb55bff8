"""What releases wrote, with the options below, still opens. Version 1 is from 1f2c2be."""

import pickle
import pkgutil
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from mandelbrot_tools import arrays, command, pixels
from PIL import Image

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._formats import _location
from bigfix_mandelbrot._jobs import _film, _still
from bigfix_mandelbrot._model._recipe import Recipe, Style

DATA = Path(__file__).parents[2] / "data"
VIEW = mb.View("-0.75", "0.1", 20, 24, 16, 300, rotate=10, stretch=1.5, stretch_angle=20)
RECIPE = Recipe(VIEW, 2, "auto", 1e-5, Style("ember", "distance", 2))


def same_picture(path):
    """Devices may differ in the last bit of a colour."""
    return abs(pixels(path).astype(int) - pixels(DATA / "version1.png")).max() <= 1


@pytest.mark.parametrize("name", ["version1.png", "version1.jpg"])
def test_the_table_in_images(name):
    assert _location.read(DATA / name) == (RECIPE, [])


def same_counts(path):
    released = arrays(DATA / "version1.npz") | {"format_version": 3}
    return released.items() <= arrays(path).items()


def test_images_are_written_with_the_same_settings():
    command("render", DATA / "version1.png", "-o", "a.png")
    with Image.open("a.png") as new, Image.open(DATA / "version1.png") as old:
        tables = tomllib.loads(new.info["Comment"])
        assert tables["bigfix"].pop("scale")
        tables["bigfix"]["format_version"] = 1
        assert tables == tomllib.loads(old.info["Comment"])
    assert same_picture("a.png")


def test_counts():
    command("colour", DATA / "version1.npz", "-o", "a.png", "-o", "a.npz")
    assert same_counts("a.npz")
    assert same_picture("a.png")


def test_work_folders(monkeypatch):
    for name in "render", "zoom":
        shutil.copytree(DATA / f"version1-{name}.work", name)
    for owner, name in (
        (_still, "reference"),
        (_still.Still, "start"),
        (_film, "survey"),
        (_film.Film, "start"),
    ):
        monkeypatch.delattr(owner, name)
    command("render", DATA / "version1.png", "--work", "render", "-o", "a.png", "-o", "a.npz")
    assert same_counts("a.npz")
    assert "carrying on" in command(
        "zoom", DATA / "version1.png", "--work", "zoom", "--seconds", 1, "-o", "a.mp4"
    )


def test_pickles():
    names, view, rendering, minibrot, verdict = pickle.loads(
        (DATA / "version1-mandelbrot.pickle").read_bytes()
    )
    assert [name for name, found in names.items() if found is not pkgutil.resolve_name(name)] == []
    assert view == rendering.view == mb.View("-1.75", 0, 50, 8, 6, 200, rotate=10)
    assert np.array_equal(rendering.iterations, mb.render(view).iterations)
    assert (minibrot, verdict) == (mb.find(view), mb.Verdict(10, 0, []))


def test_a_pickle_opens_before_anything_is_imported():
    script = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))[3].period)"
    assert (
        subprocess.check_output([sys.executable, "-c", script, DATA / "version1-mandelbrot.pickle"]).strip()
        == b"3"
    )


def test_version_2_with_a_file_s_colours_jitter_and_a_locked_scale():
    recipe = _location.read(DATA / "version2.png")[0]
    assert (recipe.jitter, recipe.style.lock_scale, recipe.style.interior) == (True, True, "#030201")
    pickled = pickle.loads((DATA / "version2-mandelbrot.pickle").read_bytes())
    for rendering in pickled, mb.load(DATA / "version2.png"), mb.load(DATA / "version2.npz"):
        assert abs(mb.colour(rendering).astype(int) - pixels(DATA / "version2.png")).max() <= 1


@pytest.mark.parametrize("name", ["version3.png", "version3.npz", "version3.exr", "version3.kfr"])
def test_version_3_with_an_escape_radius_waves_and_an_origin(name):
    rendering = mb.load(DATA / name)
    assert (rendering.view.escape_radius, rendering.view.smoothing) == (2, "linear")
    assert abs(mb.colour(rendering).astype(int) - pixels(DATA / "version3.png")).max() <= 2
    mb.save("a.kfr", rendering)
    assert "Remark: kept" in Path("a.kfr").read_text().splitlines()


def test_a_film_of_a_kfr_is_finished_at_the_radius_and_in_the_colours_that_it_began_with(monkeypatch):
    shutil.copytree(DATA / "version1-kfr.work", "a.png.work")
    monkeypatch.delattr(_film.Film, "start")
    film = "zoom", DATA / "version1.kfr", "--start-zoom", 19, "--seconds", 1, "--fps", 1
    assert "so it is finished at that radius" in command(*film, "-o", "a.png")
    assert mb.read_location("a-00001.png").escape_radius == 25


def test_a_work_folder_with_counts(monkeypatch):
    shutil.copytree(DATA / "version1-zoom-counts.work", "kept")
    film = "zoom", DATA / "version1.png", "--size", "8x6", "--start-zoom", 19, "--seconds", 1, "--fps", 1
    command(*film, "--palette", "forest", "-o", "fresh.png")
    monkeypatch.delattr(_film.Film, "start")
    command(*film, "--palette", "forest", "--work", "kept", "-o", "kept.png")
    assert abs(pixels("kept-00001.png").astype(int) - pixels("fresh-00001.png")).mean() < 1


@pytest.mark.parametrize("name", ["a.png", "a.npz", "a.kfr", "a.exr"])
def test_a_file_that_is_replaced_keeps_its_permissions(name):
    Path(name).touch(0o600)
    command("render", "--size", "8x8", "--iterations", 9, "-o", name)
    assert Path(name).stat().st_mode & 0o777 == 0o600
