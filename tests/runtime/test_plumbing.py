"""File locks and progress bars."""

import errno
import io
import sys

import pytest

from bigfix._support._holding import hold, unheld
from bigfix._support._progress import progress_bars


def is_free(path, in_doubt=False):
    with unheld(path, in_doubt) as free:
        return free


def test_a_file_is_held_until_its_last_holder_closes_it(tmp_path):
    (path := tmp_path / "file").touch()
    with path.open("rb") as first:
        hold(first)
        with path.open("rb") as second:
            hold(second)
        assert not is_free(path, in_doubt=True)
    assert is_free(path)


@pytest.mark.skipif(sys.platform == "win32", reason="takes no locks")
def test_on_a_file_system_without_locks_the_caller_decides(tmp_path, monkeypatch):
    def flock(file, operation):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", flock)
    with (path := tmp_path / "file").open("w+b") as file:
        hold(file)
        assert [is_free(path, in_doubt) for in_doubt in (False, True)] == [False, True]


@pytest.mark.parametrize(
    ("quiet_seconds", "transient", "terminal", "phases"),
    [
        (0, False, False, ["[first]", "second"]),
        (0, True, True, ["second"]),
        (0, True, False, []),
        (60, False, True, []),
    ],
)
def test_which_bars_are_shown_last(quiet_seconds, transient, terminal, phases, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bars(quiet_seconds, transient) as report:
        report("[first]", 1, None)
        report("second", 1, 4)
        drawn = screen.tell()
    assert [phase for phase in ("[first]", "second") if phase in screen.getvalue()[drawn:]] == phases
    assert bool(screen.getvalue()) == bool(phases)
