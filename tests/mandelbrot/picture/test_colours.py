import zlib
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
from bigfix_mandelbrot._model._recipe import Recipe, Style

VIEW = mb.View("-0.75", "0.25", 8, 32, 18, 3000)
OPTIONS = "--re", "-0.75", "--im", "0.25", "--zoom", 8, "--size", "32x18", "--iterations", 3000
KEYS = np.array([[200, 10, 0], [0, 250, 30], [20, 40, 240]])


@cache
def rendering():
    return mb.render(VIEW)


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


def test_the_plain_distance_estimate():
    grey = mb.colour(rendering(), shading="estimate").astype(int)
    assert abs(grey - 255 * np.tanh(abs(rendering().distance))[..., None] ** 0.5).max() < 1


def palette_of(path):
    return _palette_files.read(Recipe(), path)[0].style.palette


def test_every_way_to_give_a_palette():
    Path("a.map").write_bytes(
        b"\xef\xbb\xbf; mine\r\n200 10 0 a remark\r\n\r\n  0\t250  30\r\n20 40 240\r\n\x1a"
    )
    Image.fromarray(KEYS.astype(np.uint8)[None]).save("wide.png")
    Image.fromarray(KEYS.astype(np.uint8)[:, None]).save("tall.bmp")
    texts = "#C80A00, 00fa1e rgb(20, 40, 240)", ["#c80a00", "#00fa1e", "#1428f0"]
    Path("b.map").write_text("200 10 0\n0 250 30\n20 40 240\n\nMade by me, 1994")
    for way in (
        "a.map",
        "b.map",
        Path("wide.png"),
        "tall.bmp",
        *texts,
        KEYS,
        KEYS.tolist(),
        np.c_[KEYS / 255, [1] * 3],
    ):
        assert _palette_files.chosen(Recipe(), way)[0].style == Style("#c80a00,#00fa1e,#1428f0")
    assert Style("Navy,#fff").palette == "#000080,#ffffff"
    Image.fromarray(np.array([[0, 32768]], np.uint16)).save("deep.png")
    assert palette_of(Path("deep.png")) == "#000000,#808080"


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
    counts = [palette_of(path).count("#") for path in sorted(SHARED.glob("palettes/*"))]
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
    command("render", "a.png", "-o", "again.png")
    assert Path("again.png").read_bytes() == data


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


def test_a_picture_that_is_21_rows_high():
    """Its plane of counts has as many bytes as all four planes of a tile of 8 rows."""
    rendering = mb.render(mb.View(width=3, height=21, limit=1000))
    assert np.array_equal(mb.colour(rendering, shading="none").any(axis=-1), rendering.iterations > 0)
