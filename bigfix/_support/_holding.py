"""Tells a file that some process still needs from one that is left over. A hold ends with its process."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl


def hold(file: IO[bytes]) -> None:
    """Lasts until the file, which is open for reading, is closed. On Windows, being open is enough."""
    if sys.platform != "win32":
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(file, fcntl.LOCK_SH)


@contextmanager
def unheld(path: Path, in_doubt: bool) -> Iterator[bool]:
    """Whether nobody holds the file, or `in_doubt` if there is no telling. New holds wait meanwhile."""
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
