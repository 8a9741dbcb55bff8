import re
import tomllib
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from mandelbrot_tools import SHARED, command, needs_shared, pixels, stretched, turn
from PIL import Image, PngImagePlugin

import bigfix_mandelbrot as mb
from bigfix_mandelbrot import View
from bigfix_mandelbrot._formats import _images
from bigfix_mandelbrot._model._recipe import Recipe
from bigfix_mandelbrot._model._view import Grid

KFR = "Re: -1.25\nIm: 0.0625\nZoom: 1E14\nIterations: 500\n"
F3 = '[location]\nreal = "-1.25"\nimag = "0.0625"\nzoom = "1E14"\n[bailout]\niterations = 500\n'
RUST = 'real = "-1.25"\nimag = "0.0625"\nzoom = "1E14"\niterations = 500\n'
CLEAN = {
    "a.kfr": (KFR, View("-1.25", "0.0625", "1e14", limit=500, reflect=True, escape_radius=10_000)),
    "a.f3.toml": (F3, View("-1.25", "0.0625", "1e14", 1024, 576, 500)),
    "a.toml": (RUST, View("-1.25", "0.0625", "1e14", limit=500, reflect=True)),
}
HABITS = {
    "clean": lambda text: text,
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "a long blank line": lambda text: " " * 2**20 + "\n" + text,
    "no final newline": str.rstrip,
    "spaces around": lambda text: re.sub(r"(?m)^(\w+) ?([:=]) (.*)", r"  \1 \2\t \3  ", text),
    "spaces inside quotes": lambda text: re.sub('"(.*)"', r'" \1 "', text),
    "no quotes": lambda text: text.replace('"', ""),
    "padded exponent": lambda text: text.replace("1E14", "1.00e014"),
    "an integer zoom": lambda text: re.sub('"?1E14"?', str(10**14), text),
    "a float limit": lambda text: text.replace("500", "5.0e2"),
    "broken over lines": lambda text: text.replace('"0.0625"', '"""\n0.06\\\n2\n  5\\\n"""'),
}


def loaded(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return mb.read_location(name)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", CLEAN)
def test_files_as_people_save_them(name, habit):
    text, view = CLEAN[name]
    assert loaded(name, HABITS[habit](text)) == view


PLAIN = {
    "a.par": (
        "; mine\nDeep { ; deep\n reset=2004 type=mandel\n center-mag=-1.25/0.06\\\n  25/5e13 maxiter=500\n}",
        View("-1.25", "0.0625", "1e14", 640, 480, 500),
    ),
    "b.par": ("b { type=mandel corners=-2/1/-1/1 }", View("-0.5", 0, 2, 640, 480, 150)),
    "a.ini": (
        "# mine\n[location]\nreal = -1.25\nimag = 0.0625\nzoom = 1e14\ndepth = 500\n",
        View("-1.25", "0.0625", "1e14", limit=500, reflect=True),
    ),
}


@pytest.mark.parametrize("habit", ["clean", "byte order mark", "CRLF", "no final newline"])
@pytest.mark.parametrize("name", PLAIN)
def test_plain_locations_of_fractint_and_deepdrill(name, habit):
    text, view = PLAIN[name]
    assert loaded(name, HABITS[habit](text)) == loaded(name, text.replace("\n", "\r")) == view


def test_defaults_duplicates_and_old_keys():
    kfr = loaded("a.kfr", b"Re: 1\nRe: 2\nreal: 1\nRotate: 9\nRatio: 100\nTextureFile: caf\xe9\n")
    assert kfr == View(1, 0, 1, limit=200, reflect=True, escape_radius=10_000)
    assert loaded("a.toml", "location.zoom = 2") == View(0, 0, 2, 1024, 576, 1024)
    assert loaded("a.toml", "zoom = 2") == View("-0.75", 0, 2, limit=1000, reflect=True)


@pytest.mark.parametrize("s", [1, -1])
def test_each_program_s_rotation_stretch_and_way_up(s):
    """The matrices take (right, down) on the image to the plane."""
    flip, up = np.diag([1, s]), np.diag([1, -1])
    kfr = f"{KFR}RotateAngle: 20\nStretchAngle: 50\nStretchAmount: 1.5\nImagPointsUp: {int(s < 0)}"
    f3 = f"{F3}[transform]\nrotate = 20\nstretch_angle = 50\nstretch_amount = 150\n"
    f3 += "reflect = true" if s < 0 else ""
    for name, text, matrix in [
        ("a.kfr", kfr, flip @ stretched(50, 2**1.5) @ turn(20)),
        ("a.f3.toml", f3, turn(s * 20) @ stretched(50, 2**1.5) @ flip @ up),
        ("a.toml", RUST + "rotate = 20", turn(20)),
    ]:
        assert Grid(loaded(name, text)).axes == pytest.approx(matrix)


@pytest.mark.parametrize("reflect", [False, True])
@pytest.mark.parametrize("name", ["a.kfr", "a.f3.toml"])
def test_written_locations_read_back(name, reflect):
    digits = "-0." + "123456789" * 600
    view = View(
        digits, "1e-5000", "3e5000", limit=10**10, rotate=12, stretch=4, stretch_angle=7, reflect=reflect
    )
    mb.write_location(name, view)
    assert mb.read_location(name) == view


@pytest.mark.parametrize("name", ["a.toml", "a.f3.toml"])
@pytest.mark.parametrize("line", ["Zoom: 1e5", "Re: 1", "FractalType: 1"])
def test_a_string_in_toml_is_no_kfr_line(name, line):
    text, view = CLEAN[name]
    for carrier in name, "notes.txt":
        assert loaded(carrier, f'# Zoom: 3\nnote = """\n{line}\n"""\n{text}') == view
    assert loaded("notes.txt", f"My favourite\n{KFR}x = 3") == CLEAN["a.kfr"][1]


@pytest.mark.parametrize("reflect", ["true", "false"])
def test_a_vertical_flip_turns_the_picture_over(reflect):
    text = f"{F3}[transform]\nrotate = 20\nstretch_angle = 50\nstretch_amount = 100\nreflect = {reflect}\n"
    upright, flipped = loaded("a.f3.toml", text), loaded("a.f3.toml", text + "vertical_flip = true")
    assert Grid(flipped).axes == pytest.approx(Grid(upright).axes @ np.diag([1, -1]))
    assert command("render", "a.f3.toml", "-o", "b.f3.toml") == ""
    assert mb.read_location("b.f3.toml") == flipped
    assert tomllib.loads(Path("b.f3.toml").read_text())["transform"]["vertical_flip"]


OTHER_LINES = [b"Colors: 1,2,3,4,5,6,", b"SmoothMethod: 1", b"TextureFile: caf\xe9\x0c.png", b"a remark"]


@pytest.mark.parametrize(
    "change",
    [
        lambda: command("render", "a.kfr", "--zoom", 50, "-o", "a.kfr"),
        lambda: (command("render", "a.kfr", "--zoom", 50, "-o", "b.kfr"), Path("b.kfr").replace("a.kfr")),
        lambda: mb.write_location("a.kfr", replace(mb.read_location("a.kfr"), zoom=50)),
    ],
)
def test_a_kfr_keeps_its_other_lines(change):
    view = loaded("a.kfr", KFR.encode() + b"Zoom: 7\nPeriod: 5\n" + b"\n".join(OTHER_LINES))
    change()
    assert mb.read_location("a.kfr") == replace(view, zoom=50)
    lines = Path("a.kfr").read_bytes().split(b"\r\n")
    assert lines[4:10] == [b"Zoom: 5.0E1", b"Period: 5", *OTHER_LINES]
    assert not [line for line in lines[10:] if line.startswith((b"Colors", b"Bailout"))]


def test_find_keeps_the_colours_but_not_the_old_period():
    Path("a.kfr").write_text("Re: -1.76\nZoom: 50\nPeriod: 5\nColors: 1,2,3,\n")
    command("find", "a.kfr", "-o", "b.kfr")
    assert re.findall("Period|Colors.*", Path("b.kfr").read_text()) == ["Colors: 1,2,3,"]


def test_a_toml_file_keeps_its_other_settings():
    others = 'escape_radius = 625.0\n[colour]\nshader = """\nRe: 1"""\n[reference]\nperiod = 3\n'
    view = loaded("a.f3.toml", f'program = "fraktaler-3"\n{F3}{others}[bigfix]\nstretch = 2.0')
    command("render", "a.f3.toml", "--zoom", 50, "--stretch", 3, "-o", "a.f3.toml")
    assert mb.read_location("a.f3.toml") == replace(view, zoom=50, stretch=3)
    table = tomllib.loads(Path("a.f3.toml").read_text())
    assert (table["program"], table["bailout"]["escape_radius"]) == ("fraktaler-3", 625)
    assert (table["colour"], table["reference"]) == ({"shader": "Re: 1"}, {"period": 3})
    command("render", "a.f3.toml", "--re", 0, "-o", "a.f3.toml")
    assert "reference" not in tomllib.loads(Path("a.f3.toml").read_text())


def test_a_new_kfr_has_its_size_its_radius_and_its_palette():
    command(
        "render", "--size", "30x20", "--iterations", 9, "--palette", "ember", "-o", "a.kfr", "-o", "a.png"
    )
    values = dict(line.split(": ") for line in Path("a.kfr").read_text().splitlines())
    wanted = {
        "ImageWidth": "30",
        "ImageHeight": "20",
        "BailoutRadiusPreset": "3",
        "BailoutRadiusCustom": "25",
    }
    assert wanted.items() <= values.items()
    assert values["Colors"].startswith(f"{0x24},{0x0B},{0x1C},")
    assert "not applied" not in command("render", "a.kfr", "-o", "b.png")
    assert np.array_equal(pixels("a.png"), pixels("b.png"))


def test_an_exr_has_its_location_where_each_program_looks():
    command("render", "--size", "8x6", "--zoom", 2, "--rotate", 5, "--iterations", 99, "-o", "a.exr")
    view = View(zoom=2, width=8, height=6, limit=99, rotate=5)
    assert mb.read_location("a.exr") == view
    with OpenEXR.File("a.exr", header_only=True) as file:
        header = dict(file.header())
    assert loaded("a.kfr", header["KallesFraktaler2+"]) == loaded("a.toml", header["Fraktaler3"]) == view
    for name in "KallesFraktaler2+", "Fraktaler3", "comments":
        OpenEXR.File({name: header[name]}, {"N": np.zeros((2, 2), "u4")}).write("theirs.exr")
        assert mb.read_location("theirs.exr") == view


def test_locations_inside_images():
    image, chunks = Image.new("RGB", (2, 2)), PngImagePlugin.PngInfo()
    image.save("kfr.jpg", comment=KFR)
    for name, text, view in ("kfr.png", *CLEAN["a.kfr"]), ("f3.png", *CLEAN["a.f3.toml"]):
        chunks = PngImagePlugin.PngInfo()
        chunks.add_text("Comment", text, zip=True)
        image.save(name, pnginfo=chunks)
        assert mb.read_location(name) == view
    assert mb.read_location("kfr.jpg") == CLEAN["a.kfr"][1]


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_location_longer_than_a_jpeg_comment(name):
    view = View("0." + "7" * 70_000, "0." + "3" * 70_000, "1e69990", 2, 2, 5)
    _images.write(Path(name), Recipe(view), [np.zeros((2, 2, 3), np.uint8)])
    assert mb.read_location(name) == view


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.kfr", KFR + "FractalType: 14", "another fractal (FractalType is 14)"),
        ("a.kfr", KFR + "Power: 3\nFractalType: 6", "another fractal (Power is 3, with FractalType 6)"),
        ("a.kfr", KFR + "SeedI: 0.1", "another fractal (SeedI is 0.1)"),
        ("a.kfr", KFR + "UseHybridFormula: 1", "another fractal (UseHybridFormula is 1)"),
        ("a.toml", F3 + "[[formula]]\n[[formula]]\nshift = 1", "another fractal (formula.shift is set)"),
        ("a.toml", F3 + "[[formula]]\npower = 40", "another fractal (formula.power is 40)"),
        ("a.toml", F3 + '[[formula]]\nopcodes = "store absx mul add"', "between a store and its mul"),
        ("a.toml", RUST + 'phases = "mandelbrot,burning_ship"', "another fractal (phases is"),
        ("a.toml", RUST + "power = 3", "another fractal (power is 3)"),
        ("a.par", "a { type=julia center-mag=0/0/1 }", "another fractal (Fractint's type is julia)"),
        ("a.par", "a { center-mag=0/0/1 params=0.5/0 }", "another fractal (Fractint's params is"),
        ("a.par", "a { center-mag=0/0/1/1/30 }", "not an upright rectangle"),
        ("a.par", "a { center-mag=0/0/1 }\nb { center-mag=0/0/2 }", "Fractint file with 2 locations"),
        ("a.im", b"\xffIMPV\r\n\0" + bytes(40), "Imagina"),
        ("a.kfr", KFR + "Bigfix: {", "its line Bigfix is damaged"),
        ("a.kfr", "Colors: 1,2,3\nreal: 1", "no location"),
        ("a.toml", '[project]\nname = "x"', "no location"),
        ("a.toml", "", "no location"),
        ("a.txt", "Dear reader,", "no location"),
        ("a.toml", "a = " + "[" * 5000, "no location"),
        ("a.kfr", KFR.encode("utf-16"), "UTF-16"),
        ("a.kfr", KFR.replace("-1.25", "-1,25"), "Re must be a finite decimal number"),
        ("a.kfr", KFR.replace("1E14", "1E999999999"), "Zoom must be less than 1e470000"),
        ("a.kfr", KFR + "StretchAmount: 1e400", "stretch must be"),
        ("a.toml", F3 + "[image]\nwidth = 1000000", "the size must be"),
        ("a.toml", F3 + "[bigfix]\nformat_version = 4", "needs a later bigfix"),
        ("a.kfr", KFR + " " * 2**22, "larger than 4,194,304 bytes"),
        ("a.exr", b"v/1\x01rubbish", "damaged image"),
        ("a.toml", 'note = """\nZoom: 1e5\n"""\nzoom = = 2', "as TOML"),
        ("a.png", b"\x89PNG\r\n\x1a\nrubbish", "damaged image"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_files_that_are_refused(name, text, cause):
    with pytest.raises(ValueError, match=f"^{name}: .*{re.escape(cause)}"):
        loaded(name, text)


def test_an_image_without_a_location_is_refused():
    Image.new("RGB", (2, 2)).save("photo.png")
    assert "photo.png: it holds no location" in command("render", "photo.png", "-o", "a.png", status=1)


@pytest.mark.parametrize(
    ("name", "text", "listed"),
    [
        (
            "a.kfr",
            KFR + "Slopes: 0\nSlopePower: 50\nColors: 1,2,3,\nUseOpenGL: 1\nreal: 2\nimag: 1\nRatio: 9",
            "UseOpenGL, real",
        ),
        (
            "a.toml",
            F3 + "escape_radius = 4\nmaximum_bla_steps = 9\n[[formula]]\npower = 2",
            "bailout.escape_radius",
        ),
        ("a.toml", F3 + "[transform]\nexponential_map = true", "transform.exponential_map"),
    ],
)
def test_settings_that_are_not_applied_are_listed_in_one_line(name, text, listed):
    Path(name).write_text(text)
    assert command("render", name, "-o", "out.kfr") == f"note: not applied from {name}: {listed}\n"


@needs_shared
def test_the_shared_files():
    views = {}
    programs = "fraktaler-3", "rust-fractal", "kalles-fraktaler", "fractalshark", "fractadyne"
    for path in (path for name in programs for path in (SHARED / name).iterdir()):
        views[path.name] = mb.read_location(path)
    formulas = [
        (views[name].formula, views[name].power) for name in ("batsign.f3.toml", "01-2-Burning-Ship.kfr")
    ]
    assert formulas == [("burning-ship, mandelbrot", 3), ("burning-ship", 2)]
    assert views["seahorse.toml"].limit == 10**10
    assert len(str(views["glitch_test_7.toml"].re)) > 4300
    assert (views["1e14.kfr"].zoom, views["x.toml"].rotate) == (Decimal("1e14"), 45)
    twin = replace(views["03-seahorse-1e6.kfr"], width=1280, height=720, reflect=False, escape_radius=25)
    assert views["03-seahorse-1e6.f3.toml"] == twin
