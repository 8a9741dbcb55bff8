"""What is kept on the disk between runs: compiled kernels, and what was found out about a device."""

import hashlib
import os
import shutil
import sqlite3
import stat
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import platformdirs

from bigfix._support._writing import replacing

HEADROOM = 1 << 20  # bytes that have to be free for a folder to count as writable
MOST_BYTES = 1 << 30  # in our folder, and as much again in PoCL's
BLOCK_BYTES = 4096  # that even a short file takes
TRIM_SECONDS = 3600

_stored_bytes = 0  # since this process last trimmed the folder


def folder() -> Path:
    return platformdirs.user_cache_path("bigfix", appauthor=False)


def pocl_folder() -> Path:
    """Where PoCL keeps the files that it loads kernels from."""
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("POCL_CACHE_DIR") or Path(root, "pocl", "kcache"))


def require_room(place: Path, size: int = 0) -> None:
    """PoCL ends the process when a write fails, so this tries one first. Only that reveals a quota."""
    try:
        place.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=place) as file:
            file.write(bytes(HEADROOM + size))
    except OSError as error:
        variable = "POCL_CACHE_DIR" if str(place) == os.environ.get("POCL_CACHE_DIR") else "XDG_CACHE_HOME"
        raise RuntimeError(
            f"cannot write to the kernel cache {place}: {error.strerror}; set {variable} to another folder"
        ) from None


def ensure_writable() -> None:
    """Moves the caches to the folder for temporary files if the user's own is read-only or full.

    The drivers and PyOpenCL read these variables once, when they are first used.
    """
    theirs = [place for name in ("pocl/kcache", "pytools") if (place := folder().parent / name).exists()]
    with suppress(RuntimeError):
        require_room(folder())
        if all(os.access(place, os.W_OK) for place in theirs):
            return
    if os.name == "posix":
        with suppress(OSError):
            spare = Path(tempfile.gettempdir(), f"bigfix-{os.getuid()}")
            spare.mkdir(0o700, exist_ok=True)
            # Code is loaded from there, so nobody else may be able to write to it.
            found = spare.lstat()
            if (found.st_uid, found.st_mode & ~stat.S_ISGID) == (os.getuid(), stat.S_IFDIR | 0o700):
                os.environ["XDG_CACHE_HOME"] = str(spare)
                os.environ.setdefault("CUDA_CACHE_PATH", str(spare / "nvidia"))


def delete_damaged_launchers() -> None:
    """PyOpenCL keeps the code that launches kernels in a database, and launches none if that is damaged."""
    for path in platformdirs.user_cache_path("pytools", "pytools").glob("*pyopencl-invoker*.sqlite"):
        try:
            with closing(sqlite3.connect(path, timeout=0)) as database:
                sound = database.execute("PRAGMA quick_check").fetchone() == ("ok",)
        except sqlite3.DatabaseError as error:
            sound = isinstance(error, sqlite3.OperationalError)  # such as another process's lock
        if not sound:
            with suppress(OSError):
                path.unlink()


def key(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def _enabled() -> bool:
    """The switches of PyOpenCL's cache and of PoCL's turn this one off too."""
    return (
        os.environ.get("PYOPENCL_NO_CACHE", "0") in ("0", "") and os.environ.get("POCL_KERNEL_CACHE") != "0"
    )


def load(name: str) -> bytes | None:
    """None if it is missing or damaged. A driver might crash on a damaged binary."""
    with suppress(OSError):
        stored = (folder() / name).read_bytes() if _enabled() else b""
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            with suppress(OSError):
                os.utime(folder() / name)  # for `trim`
            return stored[32:]
    return None


def is_time_to_trim(stamp: Path) -> bool:
    """Once in a while, by the age of a file that this touches."""
    with suppress(FileNotFoundError):
        if 0 <= time.time() - stamp.stat().st_mtime < TRIM_SECONDS:
            return False
    stamp.touch()
    return True


def trim(entries: Iterable[Path]) -> None:
    """Deletes the files or folders that were used longest ago, until the others leave some room to spare."""
    found = []
    for entry in entries:
        with suppress(OSError):
            size = sum(max(path.stat().st_size, BLOCK_BYTES) for path in (entry, *entry.rglob("*")))
            found.append((entry.stat().st_mtime, size, entry))
    kept = 0
    for _, size, entry in sorted(found, reverse=True):
        if (kept := kept + size) > MOST_BYTES * 7 // 8:
            with suppress(OSError):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def store(name: str, data: bytes) -> None:
    """What cannot be stored is made again next time."""
    global _stored_bytes
    if _enabled():
        with suppress(OSError):
            folder().mkdir(parents=True, exist_ok=True)
            with replacing(folder() / name) as file:
                file.write(hashlib.sha256(data).digest() + data)
            _stored_bytes += max(len(data), BLOCK_BYTES)
            if is_time_to_trim(folder() / "trimmed") or _stored_bytes > MOST_BYTES // 8:
                _stored_bytes = 0
                trim(folder().glob("[0-9a-f]" * 64))
