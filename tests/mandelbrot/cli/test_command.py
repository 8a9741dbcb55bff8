from importlib.metadata import version
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from gmpy2 import mpq
from mandelbrot_tools import SEAHORSE, arrays, command, exact_counts, pixels

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._formats import _png
from bigfix_mandelbrot._jobs import _still
from bigfix_mandelbrot._model._palettes import PALETTES
from bigfix_mandelbrot._support import _opencl

SPIRALS = "--re", SEAHORSE[0], "--im", SEAHORSE[1], "--zoom", "1e4", "--size", "48x27"


@pytest.mark.parametrize(
    ("re", "im", "zoom", "limit"),
    [
        ("-1.5e-3", "0", "1", 60),
        ("2", "2", "1", 9),
        ("0", "0", "0.001", 9),
        ("1e30", "0", "1e-30", 9),
        ("-0.75", "0.001", "1e9", 3200),
        ("-2", "0", "1e1000", 1700),
    ],
)
def test_direct_counts_are_exact(re, im, zoom, limit):
    view = "--re", re, "--im", im, "--zoom", zoom, "--iterations", limit, "--size", "11x6"
    command("render", *view, "--method", "direct", "-o", "out.png", "--data", "out.npz")
    expected = exact_counts(mb.View(re, im, zoom, 11, 6, limit))
    assert expected.max() > 0
    with np.load("out.npz") as data:
        assert (data["format_version"], data["limit"], mpq(str(data["zoom"]))) == (3, limit, mpq(zoom))
        assert data["iterations"].dtype == np.int64
        assert data["iterations"].tolist() == expected.tolist()
    assert np.array_equal(pixels("out.png").any(axis=-1), expected >= 0)
    assert sorted(path.name for path in Path().iterdir()) == ["out.npz", "out.png"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--re", "abc"], "--re must be a finite decimal"),
        (["--im", "nan"], "--im must be a finite decimal"),
        (["--re", "1e200"], "centre must be less than 1e100"),
        (["--zoom", "0"], "zoom must be positive"),
        (["--zoom", "1e999999999999"], "--zoom must be less than"),
        (["--zoom", "10^1000"], "; write 1e1000"),
        (["--zoom", "2.5 x 10**30"], "; write 2.5e30"),
        (["--zoom", "1,500"], "; write 1500 or 1.500"),
        (["--re", "-0,75"], "; write -0.75"),
        (["--re", "\N{MINUS SIGN}0.75"], "; write -0.75"),
        (["--iterations", "1,000"], "not '1,000'; write 1000\n"),
        (["--iterations", "2^20"], "; write 1048576"),
        (["--size", "640"], "--size must be WIDTHxHEIGHT"),
        (["--size", "60000x60000"], "at most 268,435,456 pixels"),
        (["--size", "16000x9000", "--supersample", "8"], "at most 4,294,967,296 samples"),
        (["--supersample", "0"], "supersample must be between 1 and 16"),
        (["--iterations", "0"], "--iterations must be"),
        (["--iterations", "1e30"], "--iterations must be"),
        (["--rotate", "inf"], "rotate must be a finite"),
        (["--stretch", "0"], "stretch must be a factor"),
        (["--tolerance", "nan"], "tolerance must be"),
        (["--method", "series"], "method must be one of auto, perturbation, direct"),
        (["--palette", "plaid"], "palette must be one of"),
        (["-o", "missing/out.png"], "cannot write missing/out.png"),
        (["-o", "out.txt"], "must name a .png"),
        (["--data", "missing/out.npz"], "--data: cannot write"),
        (["--device", "tpu"], "device must be"),
        (["--workers", "0"], "--workers must be"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "not both"),
        (["absent.kfr"], "absent.kfr: No such file"),
    ],
)
def test_bad_input_is_reported_before_rendering(monkeypatch, options, message):
    monkeypatch.delattr(_still, "reference")
    assert message in command("render", "-o", "out.png", *options, status=1)
    assert not list(Path().iterdir())


def test_a_failed_write_keeps_the_old_image(monkeypatch):
    def fail(file, *rest, bits):
        file.write(b"half")
        raise OSError("No space left on device")

    Path("out.png").write_bytes(b"old")
    monkeypatch.setattr(_png, "write", fail)
    assert "No space left" in command("render", "-o", "out.png", "--size", "11x6", status=1)
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


@pytest.mark.parametrize("name", ["first.png", "first.jpg"])
def test_rendering_an_image_again_gives_the_same_picture(name):
    turned = "--rotate", "33.3", "--stretch", "1.7", "--stretch-angle", "10", "--reflect"
    looks = "--supersample", "2", "--palette", "ember", "--shading", "distance", "--density", "2.5"
    command("render", *SPIRALS, *turned, *looks, "-o", name, "-o", "first.npz")
    assert "not applied" not in command("render", name, "-o", f"again-{name}", "-o", "again.npz")
    assert Path(name).read_bytes() == Path(f"again-{name}").read_bytes()
    assert arrays("first.npz") == arrays("again.npz")


def test_options_override_the_file():
    command("render", *SPIRALS, "--reflect", "--iterations", "1e3", "-o", "a.f3.toml")
    command("render", "a.f3.toml", "--zoom", "7", "--no-reflect", "--rotate", "5", "-o", "b.f3.toml")
    assert mb.read_location("b.f3.toml") == mb.View(*SEAHORSE, 7, 48, 27, 1000, rotate=5)


def test_colour_gives_the_render_s_picture_without_iterating(monkeypatch):
    command("render", *SPIRALS, "--supersample", "3", "-o", "first.png", "--data", "a.npz")
    assert np.shape(arrays("a.npz")["iterations"]) == (81, 144)
    assert pixels("first.png").shape == (27, 48, 3)
    assert np.array_equal(
        mb.colour(mb.render(mb.read_location("first.png"), supersample=3)), pixels("first.png")
    )
    monkeypatch.delattr(_still.Still, "start")
    command("colour", "a.npz", "-o", "again.png")
    assert Path("again.png").read_bytes() == Path("first.png").read_bytes()
    looks = [("--palette", name) for name in PALETTES] + [("--shading", "none"), ("--density", "3")]
    pictures = set()
    for look in looks:
        command("colour", "a.npz", "-o", "other.png", *look)
        pictures.add(pixels("other.png").tobytes())
    assert len(pictures) == len(looks)


def test_colour_refuses_other_files():
    command("render", *SPIRALS, "-o", "a.npz")
    Path("cut.npz").write_bytes(Path("a.npz").read_bytes()[:-500])
    np.savez("other.npz", x=1)
    np.savez("later.npz", format_version=4)
    for name, cause in ("cut", "not a zip file"), ("other", "format_version"), ("later", "a later bigfix"):
        assert cause in command("colour", f"{name}.npz", "-o", "out.png", status=1)


@pytest.mark.parametrize("zoom", ["1", "1e30", "1e400"])
def test_the_palette_is_used_widely_at_any_depth(zoom):
    picture = mb.colour(mb.render(mb.View(0, 1, zoom, 64, 36)), shading="none").astype(int)
    assert picture.reshape(-1, 3).std(axis=0).min() > 35
    assert np.median(abs(np.diff(picture, axis=1))) < 20


@pytest.mark.parametrize(("limit", "names"), [(500, ["N"]), (2**40, ["N0", "N1"])])
def test_exr_channels(limit, names):
    command("render", "--size", "20x12", "--zoom", "1.5", "--iterations", limit, "-o", "a.exr", "-o", "a.npz")
    data = {name: np.array(value) for name, value in arrays("a.npz").items()}
    with OpenEXR.File("a.exr", separate_channels=True) as file:
        header, channels = dict(file.header()), {name: c.pixels for name, c in file.channels().items()}
    assert sorted(channels) == ["DEX", "DEY", *names, "NF", "bigfix.interior"]
    assert (int(header["Iterations"]), header["IterationsBias"]) == (limit, 1024)
    inside = data["iterations"] < 0
    assert 0 < inside.mean() < 1
    for name, outside in zip(names, [data["iterations"] + 1024, 0], strict=False):
        assert channels[name].dtype == np.uint32
        assert np.array_equal(channels[name], np.where(inside, 0xFFFFFFFF, outside))
    assert np.array_equal(channels["NF"], data["smooth"])
    assert np.array_equal(channels["DEX"] + 1j * channels["DEY"], data["distance"])


def test_a_limit_is_chosen_and_a_low_one_is_pointed_out():
    output = command("render", *SPIRALS, "--zoom", "1e10", "-o", "a.npz")
    assert "chose an iteration limit" in output
    assert "too low" not in output
    assert np.mean(np.array(arrays("a.npz")["iterations"]) < 0) < 0.01
    for limit in 10, int(np.median(arrays("a.npz")["iterations"])):
        assert "looks too low" in command(
            "render", *SPIRALS, "--zoom", "1e10", "--iterations", limit, "-o", "a.png"
        )
    assert "too low" not in command("render", "--re", "-1", "--zoom", "1e9", "--size", "8x8", "-o", "a.png")


def test_verify_passes_a_render_and_catches_a_loosened_approximation():
    view = *SPIRALS, "--zoom", "1e15", "--iterations", "20000", "--verify", "150", "-o", "a.png"
    assert "verified 150 pixels: " in (output := command("render", *view))
    assert " 0 wrong" in output
    assert "wrong: column" in command("render", *view, "--tolerance", "1e6", status=3)


def test_each_command_sends_the_other_s_files_on():
    command("render", *SPIRALS, "-o", "a.npz", "-o", "a.png")
    assert "`bigfix-mandelbrot colour`" in command("render", "a.npz", "-o", "b.png", status=1)
    assert "`bigfix-mandelbrot render`" in command("colour", "a.png", "-o", "b.png", status=1)


def test_names_in_any_case_and_either_spelling():
    names = "--palette", "Ember", "--shading", "NONE", "--method", "Auto", "--iterations", "Auto"
    command(
        "Render", *SPIRALS, *names, "--device", _opencl.chosen().kind.upper(), "-o", "a.npz", "-o", "a.png"
    )
    command("color", "a.npz", "--palette", "ember", "--shading", "none", "-o", "b.png")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()
    assert command("--version") == f"bigfix {version('bigfix')}\n"


def test_ints_of_any_length():
    assert mb.View(0, 1, zoom=10**5000) == mb.View(0, 1, "1e5000")
    for wrong in {"zoom": 1 << 10**8}, {"limit": 10**5000}, {"re": -(10**5000)}:
        with pytest.raises(ValueError, match="must be"):
            mb.View(**wrong)


@pytest.mark.parametrize(
    ("re", "im", "zoom", "warning"),
    [
        (*SEAHORSE, "1e60", "too few decimals: 34, where this zoom needs 61"),
        ("1.00000", 0, "1e4", "every sample has the count 4, so the view lies away from the set; zoom out"),
        ("-1.00000", 0, "1e4", "no sample escapes, so the view lies inside the set; zoom out"),
    ],
)
def test_a_flat_picture_gets_a_warning(re, im, zoom, warning):
    view = "--re", re, "--im", im, "--zoom", zoom, "--size", "8x8"
    assert warning in command("render", *view, "-o", "a.png")
    with pytest.warns(UserWarning, match=warning):
        mb.render(mb.read_location("a.png"))
    assert "warning" not in command("render", *view, "--zoom", 1, "-o", "a.png")
