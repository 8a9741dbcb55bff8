import subprocess
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from mandelbrot_tools import command, contents

import bigfix_mandelbrot as mb
from bigfix_mandelbrot import _encode, _film, _frames, _still
from bigfix_mandelbrot._progress import silent
from bigfix_mandelbrot._recipe import Recipe

VIEW = mb.View("-1.7576", "0.0171", 60, 96, 54, 400, rotate=30)
OPTIONS = (
    "--re",
    VIEW.re,
    "--im",
    VIEW.im,
    "--zoom",
    60,
    "--size",
    "96x54",
    "--iterations",
    400,
    "--rotate",
    30,
)


def decoded(path):
    line = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", f"file:{path}", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    result = subprocess.run(line, capture_output=True, check=True)
    return np.frombuffer(result.stdout, np.uint8).reshape(-1, 54, 96, 3), result.stderr.decode()


def test_a_film_goes_from_the_whole_set_to_the_location():
    name = "-a film: 100%.mp4"
    command(
        "zoom", *OPTIONS, f"--output={name}", "--seconds", 2, "--fps", 12, "--crf", 5, "--shading", "none"
    )
    assert [path.name for path in Path().iterdir()] == [name]
    frames, log = decoded(name)
    assert len(frames) == 24
    assert "96x54" in log
    assert "12 fps" in log
    first, last = frames[[0, -1]].max(axis=-1) < 30
    assert first.sum() > 20
    assert first.sum() == first[2:-2, 2:-2].sum()
    inside = mb.colour(mb.render(VIEW, supersample=4), shading="none").max(axis=-1) < 30
    assert (last & inside).sum() / (last | inside).sum() > 0.75


def test_nothing_flickers_and_no_seam_shows(monkeypatch):
    """Away from the set, each frame is the one before it enlarged, and is smooth where strips meet."""
    recipe, points = _still.reference(Recipe(replace(VIEW, re="0.6", im="0.5", zoom="1e5")), silent)
    job = _film.Film(recipe, points, _film.survey(recipe, points, silent))
    make, rings = job.start(), job.rings
    strips = [job.pack(make(index, lambda samples: None)) for index in range(rings.strips)]
    monkeypatch.setattr(rings, "depths", lambda count: np.arange(5, rings.octaves, 1 / 8))
    frames = np.array(list(_frames.frames(rings, 0, strips.__getitem__)), float)[:, 3:-3]
    assert len(frames) > 60
    assert np.ptp(frames[0], axis=(0, 1)).max() > 30
    halved = frames[8:].reshape(-1, 24, 2, 48, 2, 3).mean(axis=(2, 4))
    assert abs(halved - frames[:-8, 12:36, 24:72]).mean(axis=(1, 2, 3)).max() < 1.5
    assert abs(np.diff(frames[24:], 2, axis=2)).max() < 10


def test_a_film_carries_on_to_the_same_bytes(monkeypatch):
    film = "zoom", *OPTIONS, "--seconds", 1
    command(*film, "-o", "whole.mp4")
    pack, calls = _film.Film.pack, iter(range(99))

    def full_disk(strip):
        if next(calls) >= 5:
            raise OSError("No space left on device")
        return pack(strip)

    with monkeypatch.context() as patch:
        patch.setattr(_film.Film, "pack", staticmethod(full_disk))
        assert "the same command carries on" in command(*film, "-o", "a.mp4", status=1)
    before = contents(Path("a.mp4.work"))
    assert len(before) == 8
    assert "other settings (palette)" in command(*film, "-o", "a.mp4", "--palette", "ember", status=1)
    assert contents(Path("a.mp4.work")) == before
    assert "carrying on" in command(*film, "-o", "a.mp4")
    assert Path("a.mp4").read_bytes() == Path("whole.mp4").read_bytes()


def test_when_ffmpeg_fails_the_old_film_and_the_key_frames_stay(monkeypatch):
    Path("a.mp4").write_bytes(b"old")
    monkeypatch.setitem(_encode.CONTAINERS, ".mp4", "nonesuch")
    assert "ffmpeg failed" in command("zoom", *OPTIONS, "-o", "a.mp4", status=1)
    assert Path("a.mp4").read_bytes() == b"old"
    assert sorted(path.name for path in Path().iterdir()) == ["a.mp4", "a.mp4.work"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--size", "97x54"], "must be even"),
        (["--size", "8000x54"], "at most 4,096"),
        (["--seconds", "0"], "--seconds must give"),
        (["--fps", "nan"], "--fps must be"),
        (["--re", "50"], "nothing to zoom into"),
        (["-o", "a.gif"], "must name a .mp4"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message):
    assert message in command("zoom", "-o", "a.mp4", *options, status=1)
    assert not list(Path().iterdir())
