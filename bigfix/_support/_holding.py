"""Shared file locks, which tell a file that some process still needs from one that a killed process left.

A process holds a file by keeping it open with `flock(LOCK_SH)`, so the hold ends when the process does. On
Windows an open file cannot be renamed, and that serves instead.

This calls the standard library's `fcntl`, since the locking libraries do not fit. filelock can lock an open
file only exclusively. portalocker makes the same `flock` calls, but on Windows its shared lock needs pywin32,
and forbids even the holder to write.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl


def hold(file: IO[bytes]) -> None:
    """Marks a file, which must be open for reading, as in use until it is closed."""
    if sys.platform != "win32":
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(file, fcntl.LOCK_SH)


@contextmanager
def unheld(path: Path, in_doubt: bool) -> Iterator[bool]:
    """Yields whether nobody holds the file. If so, new holds wait until the block ends, except on Windows.

    It yields `in_doubt` where there is no telling: if the file is missing, or its file system has no locks.
    """
    with ExitStack() as stack:
        try:
            if sys.platform == "win32":
                path.rename(path)
            else:
                fcntl.flock(stack.enter_context(path.open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except (BlockingIOError, PermissionError):
            free = False
        except OSError:
            free = in_doubt
        yield free
