import gmpy2
import numpy as np
import pytest
from gmpy2 import mpc, mpq
from PIL import Image
from typer.testing import CliRunner

from bigfix_mandelbrot import _direct
from bigfix_mandelbrot._cli import app


def render(folder, *options):
    return CliRunner().invoke(app, ["render", "--method", "direct", "-o", str(folder / "out.png"), *options])


def count(re, im, limit, precision):
    with gmpy2.context(precision=precision):
        c, z = mpc(re, im), mpc(0)
        return next((n for n in range(1, limit + 1) if abs(z := z * z + c) > 25), -1)


@pytest.mark.parametrize(
    ("re", "im", "zoom", "limit"),
    [
        ("-1.5e-3", "0", "1", 60),
        ("2", "2", "1", 9),
        ("0", "0", "0.001", 9),
        ("1e30", "0", "1e-30", 9),
        ("-0.75", "0.001", "1e9", 3200),
        ("0", "1", "1e100", 400),
        ("-2", "0", "1e1000", 1700),
    ],
)
def test_counts_equal_iteration_in_floating_point(tmp_path, re, im, zoom, limit):
    view = ["--re", re, "--im", im, "--zoom", zoom, "--iterations", str(limit), "--size", "11x6"]
    assert render(tmp_path, *view, "--data", str(tmp_path / "out.npz")).exit_code == 0
    pixel = 4 / mpq(zoom) / 6
    points = [
        [(mpq(re) + pixel * (i - 5), mpq(im) + pixel * (mpq(5, 2) - j)) for i in range(11)] for j in range(6)
    ]
    expected = [[count(x, y, limit, 200 + pixel.denominator.bit_length()) for x, y in row] for row in points]
    assert np.max(expected) > 0
    with np.load(tmp_path / "out.npz") as data:
        assert (data["format_version"], data["limit"], mpq(str(data["zoom"]))) == (1, limit, mpq(zoom))
        assert data["iterations"].dtype == np.int64
        assert data["iterations"].tolist() == expected
    with Image.open(tmp_path / "out.png") as image:
        assert np.array_equal(np.asarray(image).any(axis=-1), np.array(expected) >= 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--re", "abc"], "--re must be a finite decimal"),
        (["--im", "nan"], "--im must be a finite decimal"),
        (["--zoom", "0"], "--zoom must be positive"),
        (["--zoom", "1e999999999999"], "--zoom must be less than"),
        (["--size", "640"], "--size must be WIDTHxHEIGHT"),
        (["--size", "999999x999999"], "at most 268,435,456 pixels"),
        (["--iterations", "0"], "--iterations must be"),
        (["-o", "missing/out.png"], "cannot write missing/out.png"),
        (["-o", "out.txt"], "must name a .png"),
        (["--data", "missing/out.npz"], "--data: cannot write"),
        (["--device", "tpu"], "device must be"),
    ],
)
def test_bad_input_is_reported_before_rendering(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(_direct, "render")
    result = render(tmp_path, *options)
    assert result.exit_code == 1
    assert message in result.output
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_image(tmp_path, monkeypatch):
    def fail(image, file, kind):
        file.write(b"half")
        raise OSError("No space left on device")

    (tmp_path / "out.png").write_bytes(b"old")
    monkeypatch.setattr(Image.Image, "save", fail)
    assert "No space left" in render(tmp_path, "--size", "11x6").output
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
