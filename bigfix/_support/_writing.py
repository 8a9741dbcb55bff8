"""Writes files atomically, and without losing bytes to short writes."""

import errno
import io
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, BinaryIO

from ._holding import hold, unheld

PARTIAL = ".bigfix-{}.partial"  # the name of a file that is still being written


@lru_cache(maxsize=1024)
def _sweep(folder: Path) -> None:
    """Deletes the partial files that killed processes have left in a folder, once for each folder."""
    for path in folder.glob(PARTIAL.format("*")):
        with suppress(OSError):
            status = path.stat()
            if status.st_size or time.time() - status.st_mtime > 60:  # a new, empty one may not be locked yet
                with unheld(path, in_doubt=False) as free:
                    if free:
                        path.unlink()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yields a temporary file that replaces `path` atomically, and only if the block succeeds.

    It lies in the same folder, takes over the permissions of the old file, and is synced before the rename.
    """
    target = Path(path).resolve()  # a link keeps pointing at the file
    partial = target.with_name(PARTIAL.format(secrets.token_hex(8)))
    try:
        _sweep(target.parent)
        with partial.open("x+b") as file:
            hold(file)
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # Windows cannot rename an open file
                file.close()
            partial.replace(target)
    except OSError as error:  # the caller does not know the partial file's name
        named = OSError(error.errno, error.strerror or str(error), os.fspath(path))
        named.add_note(f"cannot write {os.fspath(path)}")
        raise named from None
    finally:
        partial.unlink(missing_ok=True)


def write_all(file: IO[bytes], pieces: Iterable[Any]) -> None:
    """Writes every byte of the pieces. Unlike `writelines`, it resumes after a short write.

    A piece is any contiguous object with the buffer protocol, for which Python 3.11 has no type.
    """
    for piece in pieces:
        rest = memoryview(piece).cast("B") if len(piece) else memoryview(b"")
        while rest:
            written: int | None = file.write(rest)
            if written is None and not isinstance(file, io.RawIOBase):
                break  # a writer that takes everything, and does not count
            if not written:
                raise BlockingIOError(errno.EAGAIN, "the file takes no more bytes; open it in blocking mode")
            rest = rest[written:]
