"""Nothing is lost on the way from one of our files to another."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from mandelbrot_tools import command, pixels

import bigfix_mandelbrot as mb

PLACE = "--re", "-0.75", "--im", "0.25", "--zoom", 8, "--size", "16x10", "--iterations", 200
LOOK = "--palette", "ember", "--density", 2, "--offset", 0.3, "--light-angle", 20.5, "--interior", "navy"
SAMPLES = "--supersample", 2, "--jitter", "--escape-radius", 100, "--smoothing", "linear"
FORMATS = ".png", ".jpg", ".exr", ".npz", ".kfr", ".f3.toml"
SETTINGS = ["MultiColor: 1", "MultiColors: 100\t7\t0,-100\t0\t1,-100\t0\t2", "TextureFile: a'''\\b.png"]
KFR = "Re: -0.75\nIm: 0.25\nZoom: 8\nImageWidth: 16\nImageHeight: 10\nColors: 1,2,3,\nColorMethod: 0\n"


def convert(source, target):
    mb.save(target, mb.load(source))


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_file_carries_the_whole_look(suffix):
    command("render", *PLACE, *LOOK, *SAMPLES, "-o", "first.png", "-o", f"a{suffix}")
    output = command("colour" if suffix == ".npz" else "render", f"a{suffix}", "-o", "again.png")
    assert "not applied" not in output
    assert np.array_equal(pixels("again.png"), pixels("first.png"))


@pytest.mark.parametrize("chain", [FORMATS, FORMATS[::-1], *zip(FORMATS)], ids="".join)
def test_the_settings_of_an_origin_survive_any_chain(chain):
    Path("a.kfr").write_text(KFR + "\n".join(SETTINGS))
    Path("a.f3.toml").write_text("location.zoom = 2\nimage = {width = 8, height = 6}\nalgorithm.mine = [1]")
    for origin in ".kfr", ".f3.toml":
        names = [f"a{origin}", *(f"{number}{origin}{suffix}" for number, suffix in enumerate(chain))]
        for source, target in zip(names, [*names[1:], f"last{origin}"], strict=True):
            convert(source, target)
    assert set(SETTINGS) <= set(Path("last.kfr").read_text().splitlines())
    assert tomllib.loads(Path("last.f3.toml").read_text())["algorithm"] == {"mine": [1]}
    assert np.array_equal(mb.colour(mb.load("last.kfr")), mb.colour(mb.load("a.kfr")))


def test_colours_that_were_edited_in_a_kfr_take_the_place_of_ours():
    command("render", *PLACE, *LOOK, "-o", "a.kfr")
    lines = [line for line in Path("a.kfr").read_text().splitlines() if not line.startswith("Colors")]
    Path("a.kfr").write_text("\n".join([*lines, "Colors: 0,255,0,"]))
    red, green, blue = mb.colour(mb.load("a.kfr"), shading="none").reshape(-1, 3).max(axis=0)
    assert (red, green) == (0, 255)
    assert blue == 128


@pytest.mark.parametrize("supersample", [1, 2])
def test_an_exr_is_coloured_without_iterating(supersample):
    command("render", *PLACE, "--supersample", supersample, "-o", "a.exr", "-o", "a.npz")
    for name in "exr", "npz":
        command("colour", f"a.{name}", *LOOK, "-o", f"{name}.png")
    assert np.array_equal(pixels("exr.png"), pixels("npz.png"))
