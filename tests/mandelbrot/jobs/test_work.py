import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mandelbrot_tools import SEAHORSE, command, contents, start, wait_until

from bigfix_mandelbrot._jobs import _render, _still
from bigfix_mandelbrot._jobs._work import WorkFolder

RENDER = "render", "--re", SEAHORSE[0], "--im", SEAHORSE[1], "--zoom", "1e9", "--size", "64x64", "-o", "a.png"
WORK = Path("a.png.work")
# The command, as if the render were a large one and its fourth tile took for ever.
STALLING = """
import sys, time
from bigfix_mandelbrot.__main__ import main
from bigfix_mandelbrot._jobs import _render, _still
_render.LARGE, start = 0, _still.Still.start
def stalling(job, **how):
    make = start(job, **how)
    return lambda index, done: make(index, done) if index < 3 else time.sleep(100)
_still.Still.start = stalling
main()
"""


@pytest.fixture
def whole():
    command(*RENDER)
    image = Path("a.png").read_bytes()
    Path("a.png").unlink()
    return image


@pytest.fixture
def made(monkeypatch):
    """The tiles that this process makes."""
    indices, start = [], _still.Still.start

    def recording(job, **how):
        make = start(job, **how)
        return lambda index, done: indices.append(index) or make(index, done)

    monkeypatch.setattr(_still.Still, "start", recording)
    return indices


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_carries_on_after_a_signal(sent, whole, made, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", STALLING, *RENDER]) as process:
        wait_until(lambda: len(list(WORK.glob("?.piece"))) == 3)
        process.send_signal(sent)
    assert process.returncode
    assert not Path("a.png").exists()
    monkeypatch.delattr(_still, "reference")
    assert "carrying on" in command(*RENDER)
    assert made == [3, 4, 5, 6, 7]
    assert Path("a.png").read_bytes() == whole
    assert not WORK.exists()


def test_the_same_command_carries_on_after_a_write_that_the_system_refuses(whole):
    def fill_the_disk():
        """A limit on the size of files fails a write halfway. A full disk does so without a signal."""
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, 2**22))
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])

    large = *RENDER, "--size", "2048x1024", "--zoom", "0.2", "--iterations", "30", "--work", "kept"
    process = start(*large, preexec_fn=fill_the_disk)
    assert "cannot write" in process.communicate()[1], process.returncode
    assert process.returncode == 1
    assert sorted(contents(Path("kept"))) == ["bigfix-work.json", "reference.piece"]
    assert "carrying on" in command(*large)
    resumed = Path("a.png").read_bytes()
    command(*large[:-2])
    assert Path("a.png").read_bytes() == resumed


def test_a_slow_render_gets_a_folder_too(monkeypatch):
    monkeypatch.setattr(_render, "FOLDER_DELAY", 1e-9)
    monkeypatch.setattr(_render._outputs, "write", lambda *arguments: open("/"))  # noqa: SIM115
    command(*RENDER, status=1)
    assert len(list(WORK.glob("*.piece"))) == 9


def test_a_damaged_piece_is_made_again(whole, made):
    command(*RENDER, "--work", "kept")
    Path("kept/2.piece").write_bytes(b"")
    Path("kept/5.piece").write_bytes(b"\xff" + Path("kept/5.piece").read_bytes()[1:])
    made.clear()
    command(*RENDER, "--work", "kept")
    assert made == [2, 5]
    assert Path("a.png").read_bytes() == whole


def test_tiles_that_are_iterated_together_leave_out_the_finished_ones(whole, iterated_together):
    command(*RENDER, "--work", "kept")
    for index in 1, 2, 5:
        Path(f"kept/{index}.piece").unlink()
    heights = iterated_together(64 * 64)
    command(*RENDER, "--work", "kept")
    assert heights == [16, 8]
    assert Path("a.png").read_bytes() == whole


def test_other_settings_versions_and_folders_are_refused_and_left_untouched():
    command(*RENDER, "--work", WORK)
    before = contents(WORK)
    for option, value in ("zoom", "2e9"), ("rotate", "1"), ("supersample", "2"), ("tolerance", "1"):
        assert f"other settings ({option})" in command(*RENDER, f"--{option}", value, status=1)
    assert "other settings" in command("zoom", "-o", "a.mp4", "--work", WORK, status=1)
    assert contents(WORK) == before
    manifest = WORK / "bigfix-work.json"
    assert json.loads(manifest.read_text())["format_version"] == 1
    for text, cause in ('{"format_version": 2}', "needs a later bigfix"), ("[", "damaged"):
        manifest.write_text(text)
        assert cause in command(*RENDER, status=1)
    manifest.unlink()
    assert "is not a work folder" in command(*RENDER, status=1)
    assert len(contents(WORK)) == len(before) - 1


def test_a_shared_folder_is_removed_by_the_last_run_to_finish(whole):
    with subprocess.Popen([sys.executable, "-c", STALLING, *RENDER]) as process:
        wait_until(lambda: len(list(WORK.glob("?.piece"))) == 3)
        command(*RENDER)
        process.kill()
    assert Path("a.png").read_bytes() == whole
    assert len(list(WORK.glob("?.piece"))) == 8
    command(*RENDER)
    assert not WORK.exists()


def test_a_late_run_leaves_a_folder_that_other_work_has_taken():
    late, early = WorkFolder(WORK, {"zoom": 1}, delay=1e-9), WorkFolder(WORK, {"zoom": 2})
    early.put("0", b"early")
    late.put("0", b"late")
    late.remove()
    assert (early.get("0"), late.get("0")) == (b"early", b"late")
    early.remove()
    assert not WORK.exists()


WRITING = """
import sys, time
from bigfix._support._writing import replacing
with replacing("film.mp4") as file:
    file.write(bytes(10**5))
    time.sleep(100)
"""


def test_the_partial_file_of_a_killed_run_goes_and_that_of_a_live_one_stays():
    def partial():
        return {path for path in Path().glob(".*.partial") if path.stat().st_size}

    with subprocess.Popen([sys.executable, "-c", WRITING]) as killed:
        wait_until(partial)
        with subprocess.Popen([sys.executable, "-c", WRITING]) as live:
            first = partial()
            wait_until(lambda: len(partial()) == 2)
            killed.kill()
            killed.wait()
            command("render", "--iterations", 9, "-o", "a.kfr")
            left = partial()
            live.kill()
    assert len(left) == 1
    assert not left & first


def test_a_folder_that_cannot_be_made_is_an_error(tmp_path, monkeypatch):
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    with pytest.raises(FileNotFoundError):
        WorkFolder(WORK, {})
