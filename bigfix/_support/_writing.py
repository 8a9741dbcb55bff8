"""Writing files: whole or not at all, and with no byte left out."""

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
    """Deletes the partial files of processes that were killed. Once is enough for a folder."""
    for path in folder.glob(PARTIAL.format("*")):
        with suppress(OSError):
            status = path.stat()
            if status.st_size or time.time() - status.st_mtime > 60:  # else its hold may be yet to come
                with unheld(path, in_doubt=False) as free:
                    if free:
                        path.unlink()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its place and its permissions once all of it is on the disk."""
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
            if sys.platform == "win32":  # which cannot rename an open file
                file.close()
            partial.replace(target)
    except OSError as error:  # the caller does not know the partial file's name
        named = OSError(error.errno, error.strerror or str(error), os.fspath(path))
        named.add_note(f"cannot write {os.fspath(path)}")
        raise named from None
    finally:
        partial.unlink(missing_ok=True)


def write_all(file: IO[bytes], pieces: Iterable[Any]) -> None:
    """Unlike `writelines`, this goes on where an unbuffered file took only a part of a piece."""
    for piece in pieces:
        rest = memoryview(piece).cast("B") if len(piece) else memoryview(b"")
        while rest:
            written: int | None = file.write(rest)
            if written is None and not isinstance(file, io.RawIOBase):
                break  # a writer that takes everything, and does not count
            if not written:
                raise BlockingIOError(errno.EAGAIN, "the file takes no more bytes; open it in blocking mode")
            rest = rest[written:]
