import tomllib
import zlib
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from mandelbrot_tools import SHARED, arrays, command, needs_shared, pixels
from PIL import Image

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._formats import _location, _palette_files
from bigfix_mandelbrot._model._fit import Fit
from bigfix_mandelbrot._model._recipe import Style

VIEW = mb.View("-0.75", "0.25", 8, 32, 18, 3000)
OPTIONS = "--re", "-0.75", "--im", "0.25", "--zoom", 8, "--size", "32x18", "--iterations", 3000
KFR = "Re: -0.75\nIm: 0.25\nZoom: 8\nIterations: 3000\nImageWidth: 32\nImageHeight: 18\nImagPointsUp: 1\n"
KEYS = np.array([[200, 10, 0], [0, 250, 30], [20, 40, 240]])
COLORS = "Colors: 0,10,200,30,250,0,240,40,20,\n"  # blue comes first


@cache
def rendering():
    return mb.render(VIEW)


def by_kalles(places):
    """Its palette has 1,024 places, and half a wave from each key colour to the next."""
    key, part = np.divmod(places % 1024 * 3 / 1024, 1)
    before, after = (KEYS[(key.astype(int) + shift) % 3] for shift in (0, 1))
    return before + (after - before) * ((1 - np.cos(np.pi * part)) / 2)[..., None]


def kalles_picture(settings, shown=None):
    Path("a.kfp").write_text(COLORS + settings)
    return mb.colour(shown or rendering(), palette="a.kfp").astype(int)


METHODS = {
    0: lambda n, slope: n,
    1: lambda n, slope: n**0.5,
    2: lambda n, slope: n ** (1 / 3),
    3: lambda n, slope: np.log(n),
    4: lambda n, slope: 1024 * (n - n.min() // 1) / (n.max() // 1 - n.min() // 1),
    5: lambda n, slope: np.minimum(slope, 1024),
    6: lambda n, slope: np.where(slope**0.5 > 0.3, n, slope**0.5),
    7: lambda n, slope: np.log(1 + slope),
    8: lambda n, slope: np.minimum(slope**0.5, 1024),
    9: lambda n, slope: np.log(1 + np.log(1 + n)),
    10: lambda n, slope: np.arctan(n),
    11: lambda n, slope: n**0.25,
}


@pytest.mark.parametrize("method", METHODS)
def test_each_colour_method_of_kalles_fraktaler(method):
    shown = rendering()
    out = shown.iterations >= 0
    got = kalles_picture(f"ColorMethod: {method}\nIterDiv: 0.3\nColorOffset: 100\nInteriorColor: 1,2,3,")
    slope = 32 / 640 / np.log(2) / (abs(shown.distance[out]).astype(float) + 2.0**-60)
    expected = by_kalles(METHODS[method]((shown.iterations + shown.smooth)[out], slope) / 0.3 + 100)
    assert abs(got[out] - expected).max() < 1.5
    assert np.unique(got[~out], axis=0).tolist() == [[3, 2, 1]]


def test_flat_and_unsmoothed_colours_and_counts_too_long_for_a_float():
    out = rendering().iterations >= 0
    shown = replace(rendering(), iterations=np.where(out, rendering().iterations + 3 * 10**15, -1))
    expected = by_kalles(shown.iterations[out] % (3 * 1024) / 3)
    assert abs(kalles_picture("IterDiv: 3\nFlat: 1", shown)[out] - expected).max() < 1
    steps = kalles_picture("IterDiv: 100000\nColorOffset: 170\nSmooth: 0")[out]
    assert len(np.unique(steps, axis=0)) == 1


@pytest.mark.parametrize("shading", ["relief", "slopes"])
@pytest.mark.parametrize("angle", [135, 0, 250])
def test_what_faces_the_light_is_brighter(shading, angle):
    shown, out = rendering(), rendering().iterations >= 0
    lit, flat = (
        mb.colour(shown, palette="#808080", shading=shading, light_angle=angle, light_strength=strength)[
            out, 0
        ]
        for strength in (2, 0)
    )
    facing = (shown.distance[out] * np.exp(1j * np.radians(angle))).real
    change = lit.astype(int) - flat
    assert (change * facing >= 0).all()
    assert change.min() < -10 < 10 < change.max()


def test_slopes_of_a_file():
    plain, sloped = (kalles_picture(f"Slopes: {on}\nSlopeAngle: 45\nSlopeRatio: 50") for on in (0, 1))
    away = rendering().distance
    assert ((sloped - plain).sum(axis=-1) * (away.real + away.imag) <= 0).all()  # lit from the top left
    assert abs(sloped - plain).max() > 50


def test_the_plain_distance_estimate():
    grey = mb.colour(rendering(), shading="estimate").astype(int)
    assert abs(grey - 255 * np.tanh(abs(rendering().distance))[..., None] ** 0.5).max() < 1


def test_a_file_has_its_own_colours_unless_a_palette_is_named():
    Path("a.kfr").write_text(KFR + COLORS + "IterDiv: 0.1\nSlopes: 1\nInteriorColor: 9,9,9,\nMultiColor: 1")
    assert "a.kfr: MultiColor\n" in command("render", "a.kfr", "-o", "own.png", "-o", "own.npz")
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


def test_every_way_to_give_a_palette():
    Path("a.map").write_bytes(
        b"\xef\xbb\xbf; mine\r\n200 10 0 a remark\r\n\r\n  0\t250  30\r\n20 40 240\r\n\x1a"
    )
    Image.fromarray(KEYS.astype(np.uint8)[None]).save("wide.png")
    Image.fromarray(KEYS.astype(np.uint8)[:, None]).save("tall.bmp")
    texts = "#C80A00, 00fa1e rgb(20, 40, 240)", ["#c80a00", "#00fa1e", "#1428f0"]
    for way in "a.map", Path("wide.png"), "tall.bmp", *texts, KEYS, KEYS.tolist(), np.c_[KEYS / 255, [1] * 3]:
        assert _palette_files.chosen(Style(), way)[0] == Style("#c80a00,#00fa1e,#1428f0")
    assert Style("Navy,#fff").palette == "#000080,#ffffff"
    Image.fromarray(np.array([[0, 32768]], np.uint16)).save("deep.png")
    assert _palette_files.applied(Style(), Path("deep.png")).palette == "#000000,#808080"


def test_the_offset_turns_the_palette():
    first, second = (
        mb.colour(rendering(), palette=palette, offset=offset).astype(int)
        for palette, offset in (("red,lime,blue,white", 0.25), ("lime,blue,white,red", 0))
    )
    assert abs(first - second).max() <= 2
    assert first.std() > 20


@pytest.mark.parametrize(
    ("option", "value", "content", "cause"),
    [
        ("--palette", "oceans", None, "must be one of ocean"),
        ("--palette", "red,bleu", None, "'bleu'"),
        ("--palette", "red," * 1025, None, "1 to 1,024 colours"),
        ("--palette", "missing.kfp", None, "missing.kfp: No such file"),
        ("--palette", "a.kfp", b"IterDiv: 3", "a.kfp: it holds no palette"),
        ("--palette", "a.kfp", b"Colors: 1,2,", "three numbers"),
        ("--palette", "a.kfp", b"Colors: 1,2,3\nColorMethod: 12", "ColorMethod must be 0 to 11"),
        ("--palette", "a.kfp", "Colors: 1,2,3".encode("utf-16"), "UTF-16"),
        ("--palette", "a.map", b"1 2 3\n4 5 256", "line 2"),
        ("--palette", "a.map", b"", "1 to 1,024 colours"),
        ("--palette", "a.png", b"text", "not a .kfp, a .map, or an image"),
        ("--interior", "dark", None, "interior must be a colour"),
        ("--light-strength", -1, None, "between 0 and 10"),
        ("--offset", "inf", None, "finite"),
        ("--bit-depth", 12, None, "8 or 16"),
        ("--bit-depth", 16, None, "needs a .png"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_colours_are_refused_by_their_cause(option, value, content, cause):
    if content is not None:
        Path(value).write_bytes(content)
    assert cause in command("render", *OPTIONS, option, value, "-o", "out.jpg", status=1)
    assert not Path("out.jpg").exists()


@needs_shared
def test_the_shared_palettes():
    counts = [
        _palette_files.applied(Style(), path).palette.count("#") for path in sorted(SHARED.glob("palettes/*"))
    ]
    assert counts[0] == 4
    assert min(counts[1:]) > 30


def test_a_locked_scale_gives_a_crop_and_a_larger_print_the_colours_of_the_still():
    command("render", *OPTIONS, "--shading", "distance", "-o", "still.png")
    still, crop = pixels("still.png").astype(int), ("--at", "11.5,4.5", "--zoom-by", 3, "--size", "12x6")
    for name, more in ("locked", ["--lock-scale"]), ("fitted", []):
        command("render", "still.png", *crop, *more, "-o", f"{name}.png")
    assert np.percentile(abs(pixels("locked.png") - still[2:8, 6:18]), 95) <= 1
    assert abs(pixels("fitted.png") - still[2:8, 6:18]).mean() > 10
    command(
        "render", "locked.png", "--size", "36x18", "-o", "large.png", "-o", "large.npz"
    )  # it stays locked
    assert arrays("large.npz")["scale"] == _location.read(Path("still.png"))[0].style.scale
    command("render", "still.png", "--lock-scale", "--size", "96x54", "-o", "print.png")
    assert np.percentile(abs(pixels("print.png")[1::3, 1::3] - still), 95) <= 1
    part = mb.render(_location.read(Path("locked.png"))[0].view)
    for scale in rendering(), "still.png":
        assert np.array_equal(mb.colour(part, shading="distance", scale=scale), pixels("locked.png"))


@pytest.mark.parametrize("text", ["1 2 3", "a", "1 1 1 1 nan 0 9" + " 1" * 50])
def test_a_damaged_scale(text):
    with pytest.raises(ValueError, match="scale is damaged"):
        Fit.of(text)


def test_a_png_of_16_bits():
    command("render", *OPTIONS, "--bit-depth", 16, "-o", "a.png", "-o", "a.jpg")
    data, deep = Path("a.png").read_bytes(), mb.colour(rendering(), bit_depth=16)
    pieces = data.split(b"IDAT")
    stream = b"".join(piece[: int.from_bytes(before[-4:])] for before, piece in pairwise(pieces))
    filtered = np.frombuffer(zlib.decompress(stream), np.uint8).reshape(18, -1)[:, 1:].reshape(18, 32, 6)
    assert np.array_equal(filtered.cumsum(axis=1, dtype=np.uint8).view(">u2"), deep)
    assert len(np.unique(deep)) > 256
    assert abs(pixels("a.png").astype(int) - mb.colour(rendering())).max() <= 3
    assert mb.read_location("a.png") == VIEW


@pytest.mark.parametrize(
    ("options", "version"),
    [
        ([], 1),
        (["--palette", "ember"], 1),
        (["--offset", 0.5], 2),
        (["--jitter"], 2),
        (["--interior", "red"], 2),
    ],
)
def test_only_new_settings_need_a_new_version(options, version):
    command("render", *OPTIONS, *options, "-o", "a.png", "-o", "a.npz")
    with Image.open("a.png") as image:
        assert tomllib.loads(image.info["Comment"])["bigfix"]["format_version"] == version
    assert arrays("a.npz")["format_version"] == version
    for name in "a.npz", "a.png":
        assert np.array_equal(mb.colour(mb.load(name)), pixels("a.png"))


def test_a_rendering_saves_loads_and_shows_itself():
    mb.save("a.npz", rendering(), palette="ember", interior="navy")
    loaded = mb.load("a.npz")
    assert (loaded.view, loaded.iterations.tolist()) == (VIEW, rendering().iterations.tolist())
    Path("shown.png").write_bytes(loaded._repr_png_())
    mb.save("saved.png", loaded)
    for name in "shown.png", "saved.png":
        assert np.array_equal(pixels(name), mb.colour(rendering(), palette="ember", interior="navy"))
        assert mb.read_location(name) == VIEW
    with pytest.raises(TypeError, match="no colour setting 'pallete'"):
        mb.colour(loaded, pallete="ember")
    with pytest.raises(ValueError, match=r"shape \(n, 3\)"):
        mb.colour(loaded, palette=[[0, 0, 256]])
