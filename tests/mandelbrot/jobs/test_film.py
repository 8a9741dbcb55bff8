import errno
import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from mandelbrot_tools import command, contents, pixels

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._formats import _encode
from bigfix_mandelbrot._jobs import _film, _still
from bigfix_mandelbrot._model import _counts
from bigfix_mandelbrot._model._recipe import Recipe, Style
from bigfix_mandelbrot._picture import _colour, _frames
from bigfix_mandelbrot._picture._exponential_map import ExponentialMap
from bigfix_mandelbrot._support import _opencl
from bigfix_mandelbrot._support._progress import silent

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


def test_every_frame_is_the_still_at_its_zoom_in_one_scale_of_colours():
    """So nothing flickers. It holds at every radius, and so also where strips meet."""
    recipe = Recipe(replace(VIEW, re=0, im=1, zoom="1e6", stretch=1.2), style=Style(shading="none"))
    recipe, points = _still.reference(recipe, silent)
    exp_map = ExponentialMap(recipe.grid())
    make = (
        job := _film.Film(recipe, points, _film.survey(recipe, exp_map, points, silent), exp_map, False)
    ).start()
    strips = [job.pack(make(index, lambda samples: None)) for index in range(exp_map.strips)]
    depths = np.linspace(2, exp_map.octaves, 31)
    painter = _colour.Painter(_film._scale(job._probe, 1), recipe.style, (0, 1), 96)
    radius = np.hypot(*np.meshgrid(np.arange(96) - 47.5, np.arange(54) - 26.5)).astype(int)
    for depth, frame in zip(
        depths, _frames.frames(exp_map, map(_frames.Shot, depths), strips.__getitem__), strict=True
    ):
        still = mb.render(replace(recipe.view, zoom=1e6 * 2 ** (depth - exp_map.octaves)), supersample=2)
        planes = _counts.to_bytes(
            _counts.Counts(still.iterations, still.distance, still.smooth, still.interior)
        )
        expected = painter.paint(
            _opencl.runtime().upload(np.frombuffer(planes, np.uint8), ""), 54, 96, 2, (1, 1)
        )
        assert expected.std(axis=(0, 1)).max() > 15
        error = abs(frame - expected.astype(int)).mean(axis=-1)
        assert max(np.percentile(error[radius == r], 30) for r in range(6, 50)) < 4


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


def test_a_dead_ffmpeg_is_reported_by_its_log_whatever_its_pipe_raises(monkeypatch):
    class WindowsPipe(io.RawIOBase):
        def write(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

        def close(self):
            if not self.closed:
                super().close()
                self.write(b"")

    class Process(subprocess.Popen):
        def __init__(self, command, stdin, **logs):
            super().__init__([sys.executable, "-c", "exit('no such encoder')"], **logs)
            self.stdin = WindowsPipe()

    _encode.ffmpeg()
    monkeypatch.setattr(subprocess, "Popen", Process)
    with pytest.raises(OSError, match="ffmpeg failed: no such encoder"):
        _encode.encode(Path("a.mp4"), [np.zeros((2, 2, 3), np.uint8)], 2, 2, 30, 21)


def test_a_film_that_ends_in_a_flat_picture_gets_a_warning():
    film = "zoom", "--re", 1, "--zoom", "1e4", "--size", "16x16", "--seconds", 0.1, "-o", "a.mp4"
    assert "at the end of the film every sample has the count 4" in command(*film)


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


def numbered(name):
    return [pixels(path).astype(int) for path in sorted(Path().glob(f"{name}-*.png"))]


def test_numbered_frames_from_a_start_zoom_with_a_hold():
    timing = "--seconds", 1, "--fps", 3, "--hold", 0.7
    command("zoom", *OPTIONS, *timing, "--start-zoom", 2, "-o", "f.png")
    frames, last = numbered("f"), mb.read_location("f-00005.png")
    assert [np.array_equal(frame, frames[-1]) for frame in frames] == [False, False, True, True, True]
    assert float(mb.read_location("f-00001.png").zoom) == pytest.approx(2)
    assert mb.read_location("f-00003.png") == last == VIEW
    inside = mb.render(replace(VIEW, zoom=2), supersample=2).interior.reshape(54, 2, 96, 2).all(axis=(1, 3))
    dark = frames[0].max(axis=-1) < 30
    assert (dark & inside).sum() / (dark | inside).sum() > 0.75
    assert "start zoom" in command("zoom", *OPTIONS, "--start-zoom", "1e99", "-o", "f.png", status=1)
    assert "--hold" in command("zoom", *OPTIONS, "--hold", -1, "-o", "f.png", status=1)


@pytest.mark.parametrize("supersample", [1, 2])
def test_a_work_folder_is_coloured_again_without_iterating(supersample, monkeypatch):
    film = "zoom", *OPTIONS, "--seconds", 1, "--fps", 2, "--supersample", supersample
    colours = "--palette", "ember", "--light-angle", 20, "--interior", "navy"
    command(*film, "--work", "w", "-o", "ocean.png")
    command(*film, *colours, "-o", "fresh.png")
    monkeypatch.delattr(_film.Film, "start")
    command(*film, *colours, "--work", "w", "-o", "again.png")
    again, fresh, ocean = (np.array(numbered(name)) for name in ("again", "fresh", "ocean"))
    assert abs(again - fresh).mean() < 1
    assert abs(again - ocean).mean() > 20


def test_a_film_of_a_rendering_ends_in_its_colours():
    still = mb.render(VIEW, supersample=3)
    for name, place, factor in ("locked", still, 1), ("finer", still, 2), ("free", VIEW, 1):
        mb.film(f"{name}.png", place, seconds=1, fps=2, supersample=factor, shading="none")
    wanted = mb.colour(still, shading="none")
    locked, finer, free = (abs(numbered(name)[-1] - wanted) for name in ("locked", "finer", "free"))
    assert np.median(locked) <= 3
    assert finer.mean() < locked.mean() < free.mean() / 3


def test_an_earlier_film_s_frames_go_and_other_files_stay():
    film = "zoom", *OPTIONS, "--start-zoom", 30, "--seconds", 1, "-o", "f.png"
    command(*film, "--fps", 6)
    Path("f-00009.png").write_bytes(b"mine")
    assert "f-00009.png is named like a frame" in command(*film, "--fps", 2)
    assert sorted(path.name for path in Path().iterdir()) == ["f-00001.png", "f-00002.png", "f-00009.png"]


def test_a_frame_is_as_sharp_as_a_still():
    def contrast(picture):
        return sum(abs(np.diff(picture @ [0.3, 0.59, 0.11], axis=axis)).mean() for axis in (0, 1))

    still = mb.render(VIEW)
    mb.film("f.png", still, seconds=1, fps=1, start_zoom=30)
    assert 0.9 < contrast(numbered("f")[0]) / contrast(mb.colour(still)) < 1.2


@pytest.mark.parametrize("reflect", [False, True])
def test_a_film_that_spins_and_cycles_has_the_location_and_the_colours_of_each_frame(reflect):
    still = mb.render(replace(VIEW, stretch=1.3, reflect=reflect))
    mb.film("f.png", still, seconds=1, fps=3, start_zoom=50, spin=70, cycle=0.6, shading="none")
    first = mb.read_location("f-00001.png")
    assert first.rotate == pytest.approx(30 - 70 if reflect else 30 + 70)
    assert mb.read_location("f-00003.png") == still.view
    for number, frame in enumerate(numbered("f"), 1):
        own = mb.load(f"f-0000{number}.png")
        assert np.median(abs(frame - mb.colour(own))) <= 3
        assert (np.median(abs(frame - mb.colour(own, offset=0))) > 10) == (number < 3)


@pytest.mark.parametrize(("options", "slow"), [([], 1), (["--ease", 0], 0), (["--ease", 4], 2)])
def test_a_film_eases_at_both_ends(options, slow):
    command("zoom", *OPTIONS, "--size", "8x8", "--seconds", 12, "--fps", 1, *options, "-o", "f.png")
    steps = np.diff([np.log(float(mb.read_location(path).zoom)) for path in sorted(Path().iterdir())])
    assert steps == pytest.approx(steps[::-1], abs=1e-6)
    assert np.sum(steps < 0.5 * steps.max()) == 2 * slow
