"""Kalles Fraktaler's colours, beside a loop in doubles that follows that program's description."""

import colorsys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from mandelbrot_tools import SHARED, command, needs_shared, pixels

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._formats import _location

VIEW = mb.View("-0.75", "0.25", 8, 32, 18, 300, escape_radius=10_000)
KFR = "Re: -0.75\nIm: 0.25\nZoom: 8\nIterations: 300\nImageWidth: 32\nImageHeight: 18\nImagPointsUp: 1\n"
KEYS = np.array([[200, 10, 0], [0, 250, 30], [20, 40, 240]])
COLORS = "Colors: 0,10,200,30,250,0,240,40,20,\n"  # blue comes first


@cache
def rendering():
    return mb.render(VIEW)


@cache
def iterated(radius=10_000, linear=False):
    """Its smooth count, which starts from z = c, and the distance estimate in pixels. Both are NaN inside."""
    pixel, (smooth, distance) = 4 / 8 / 18, np.full((2, 18, 32), np.nan)
    for j, i in np.ndindex(18, 32):
        z = c = complex(-0.75 + (i - 15.5) * pixel, 0.25 - (j - 8.5) * pixel)
        slope = 1
        for n in range(1, 300):
            before, z, slope = abs(z), z * z + c, 2 * z * slope + 1
            if (size := abs(z)) > radius:
                over = (size - radius) / (size - before) if linear else np.log2(np.log(size) / np.log(radius))
                smooth[j, i], distance[j, i] = n + 1 - over, size * np.log(size) / abs(slope) / pixel
                break
    return smooth, distance


def by_kalles(places):
    """Its palette has 1,024 places, and half a wave from each key colour to the next."""
    key, part = np.divmod(np.nan_to_num(places) % 1024 * 3 / 1024, 1)
    before, after = (KEYS[(key.astype(int) + shift) % 3] for shift in (0, 1))
    expected = before + (after - before) * ((1 - np.cos(np.pi * part)) / 2)[..., None]
    return np.where(np.isnan(places)[..., None], np.nan, expected)


def picture(settings, shown=None):
    Path("a.kfp").write_text(COLORS + settings)
    return mb.colour(shown or rendering(), palette="a.kfp").astype(int)


def assert_matches(got, expected):
    """But for a few pixels, whose orbits are chaotic."""
    errors = abs(got - expected).max(axis=-1)
    assert np.sum(errors < 2) > 100
    assert np.nanpercentile(errors, 97) < 2


METHODS = {
    0: lambda n, slope: n,
    1: lambda n, slope: n**0.5,
    2: lambda n, slope: n ** (1 / 3),
    3: lambda n, slope: np.log(n),
    4: lambda n, slope: 1024 * (n + 1 - np.nanmin(n + 1) // 1) / (np.nanmax(n) // 1 - np.nanmin(n) // 1),
    5: lambda n, slope: np.minimum(slope, 1024),
    6: lambda n, slope: np.where(slope**0.5 > 0.3, n, slope**0.5),
    7: lambda n, slope: np.log(1 + slope),
    8: lambda n, slope: np.minimum(slope**0.5, 1024),
    9: lambda n, slope: np.log(1 + np.log(1 + n)),
    10: lambda n, slope: np.arctan(n),
    11: lambda n, slope: n**0.25,
}


@pytest.mark.parametrize("method", METHODS)
def test_each_colour_method(method):
    smooth, distance = iterated()
    settings = "Differences: 7\nIterDiv: 0.3\nColorOffset: 100\nInteriorColor: 1,2,3,"
    got = picture(f"ColorMethod: {method}\n{settings}")
    assert_matches(got, by_kalles(METHODS[method](smooth, 32 / 640 / distance) / 0.3 + 100))
    assert np.unique(got[np.isnan(smooth)], axis=0).tolist() == [[3, 2, 1]]


@pytest.mark.parametrize("method", ["perturbation", "direct"])
@pytest.mark.parametrize(
    ("settings", "radius", "linear"),
    [
        ("", 10_000, False),
        ("SmoothMethod: 1", 2, True),
        ("SmoothingMethod: 0\nBailoutRadiusPreset: 1", 2, False),
        ("SmoothingMethod: 1\nBailoutRadiusPreset: 3\nBailoutRadiusCustom: 100", 100, True),
    ],
)
def test_a_file_is_drawn_at_its_radius_with_its_smoothing(settings, radius, linear, method):
    Path("a.kfr").write_text(f"{KFR}{COLORS}ColorMethod: 0\nIterDiv: 0.02\n{settings}")
    assert "not applied" not in command("render", "a.kfr", "--method", method, "-o", "a.png")
    assert_matches(pixels("a.png"), by_kalles(iterated(radius, linear)[0] / 0.02))


def test_a_palette_file_brings_its_radius():
    Path("a.kfr").write_text(KFR)
    Path("a.kfp").write_text(f"{COLORS}ColorMethod: 0\nIterDiv: 0.02\nSmoothMethod: 1")
    command("render", "a.kfr", "--palette", "a.kfp", "-o", "a.png")
    assert_matches(pixels("a.png"), by_kalles(iterated(2, True)[0] / 0.02))
    command("render", "a.kfr", "-o", "a.npz")
    assert "need a new render" in command("colour", "a.npz", "--palette", "a.kfp", "-o", "b.png")


def test_counts_of_our_radius_get_the_colours_of_the_file_s():
    got = picture("ColorMethod: 0\nIterDiv: 0.05", mb.render(replace(VIEW, escape_radius=25)))
    assert_matches(got, by_kalles(iterated()[0] / 0.05))


def test_slopes_from_the_neighbours():
    n = np.pad(iterated()[0], 1, constant_values=np.nan)
    own, left, up, upper_left, lower_left = n[1:-1, 1:-1], n[1:-1, :-2], n[:-2, 1:-1], n[:-2, :-2], n[2:, :-2]
    diagonal = 8**0.5 * np.hypot(own - upper_left, left - up) / 2**0.5
    traditional = 2**0.5 * (abs(own - left) + abs(own - up)) + abs(own - upper_left) + abs(own - lower_left)
    for settings, slope in ("", diagonal), ("Differences: 0", traditional):
        assert_matches(picture(f"IterDiv: 0.01\n{settings}"), by_kalles(np.log1p(slope * 32 / 640) / 0.01))


def test_waves_alone_and_blended():
    places = np.nan_to_num(iterated()[0]) / 0.5
    hue = (2 + np.sin(np.pi * places / 40) + np.sin(np.pi * places / 90)) / 4
    waves = 255 * np.stack(np.vectorize(colorsys.hsv_to_rgb)(hue, 0.8, 0.9), axis=-1)
    palette = by_kalles(iterated()[0] / 0.5)
    settings = (
        "ColorMethod: 0\nIterDiv: 0.5\nMultiColor: 1\nMultiColors: 40\t0\t0,90\t0\t0,-80\t0\t1,-90\t0\t2"
    )
    assert_matches(picture(settings), waves + 0 * palette)
    assert_matches(picture(settings + "\nBlendMC: 1"), (waves + palette) / 2)


def test_an_inverted_transition():
    Path("a.kfp").write_text(f"Colors: {'0,0,0,255,255,255,' * 512}\nColorMethod: 0\nInvTransition: 1")
    whole, part = np.divmod(iterated()[0], 1)
    expected = 255 * np.where(whole % 2, part, 1 - part)
    assert_matches(mb.colour(rendering(), palette="a.kfp"), expected[..., None])


def test_flat_and_unsmoothed_colours_and_counts_too_long_for_a_float():
    out = rendering().iterations >= 0
    shown = replace(rendering(), iterations=np.where(out, rendering().iterations + 3 * 1024 * 10**12, -1))
    assert_matches(picture("ColorMethod: 0\nIterDiv: 0.5\nFlat: 1", shown), by_kalles(iterated()[0] // 1 * 2))
    steps = picture("ColorMethod: 0\nIterDiv: 100000\nColorOffset: 170\nSmooth: 0")[out]
    assert len(np.unique(steps, axis=0)) == 1


def test_the_light_of_slopes():
    plain, sloped = (
        picture(f"Differences: 7\nSlopes: {on}\nSlopeAngle: 45\nSlopeRatio: 50") for on in (0, 1)
    )
    away = rendering().distance
    assert ((sloped - plain).sum(axis=-1) * (away.real + away.imag) <= 0).all()  # lit from the top left
    assert abs(sloped - plain).max() > 50


@needs_shared
def test_the_pictures_of_that_program_s_own_function():
    paths = sorted(SHARED.glob("kalles-colours/*.kfr"))
    assert len(paths) == 10
    for path in paths:
        errors = abs(mb.colour(mb.load(path)).astype(int) - pixels(path.with_suffix(".png"))[..., :3])
        assert np.mean(errors.max(axis=-1) > 16) <= 0.05, path.name


def test_a_file_has_its_own_colours_unless_a_palette_is_named():
    Path("a.kfr").write_text(KFR + COLORS + "IterDiv: 0.1\nSlopes: 1\nInteriorColor: 9,9,9,\nUseOpenGL: 1")
    assert "a.kfr: UseOpenGL\n" in command("render", "a.kfr", "-o", "own.png", "-o", "own.npz")
    assert np.array_equal(pixels("own.png"), mb.colour(rendering(), palette="a.kfr"))
    command("render", "own.png", "-o", "again.png")
    command("colour", "own.npz", "-o", "coloured.png")
    assert Path("again.png").read_bytes() == Path("own.png").read_bytes() == Path("coloured.png").read_bytes()
    command("render", "own.png", "-o", "b.kfr")
    assert _location.read(Path("b.kfr"))[0].style == _location.read(Path("a.kfr"))[0].style
    command("render", "a.kfr", "--palette", "ocean", "-o", "ocean.png")
    assert np.array_equal(pixels("ocean.png"), mb.colour(rendering()))


def test_colours_that_cannot_be_read_are_named_and_the_place_is_drawn():
    Path("a.kfr").write_text(KFR + "Colors: 1,2,300,\nIterDiv: 7")
    assert "a.kfr: Colors, IterDiv\n" in command("render", "a.kfr", "-o", "a.png")
    assert np.array_equal(pixels("a.png"), mb.colour(rendering()))
