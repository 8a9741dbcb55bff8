"""The disk cache of compiled kernels, of the results of their checks, and of what a device's probe found.

An entry is one file, named by a hash of all that it depends on, with a SHA-256 checksum before its data. The
least recently used entries are evicted. This file also keeps the caches of PoCL and PyOpenCL usable.
"""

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
MOST_BYTES = 1 << 30  # the limit for bigfix's folder, and separately for its files in PoCL's
BLOCK_BYTES = 4096  # the disk space that even a short file takes
TRIM_SECONDS = 3600  # between two trims of a folder

_stored_bytes = 0  # written since this process last trimmed the folder


def folder() -> Path:
    return platformdirs.user_cache_path("bigfix", appauthor=False)


def pocl_folder() -> Path:
    """Returns PoCL's own cache folder, from which it loads kernels as shared libraries."""
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("POCL_CACHE_DIR") or Path(root, "pocl", "kcache"))


def require_disk_space(where: Path, size: int = 0) -> None:
    """Raises RuntimeError unless `size` bytes and some headroom can be written to a folder.

    PoCL aborts the process when a write fails, so this tries one first. Only a real write reveals a quota.
    """
    try:
        where.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=where) as file:
            file.write(bytes(HEADROOM + size))
    except OSError as error:
        variable = "POCL_CACHE_DIR" if str(where) == os.environ.get("POCL_CACHE_DIR") else "XDG_CACHE_HOME"
        raise RuntimeError(
            f"cannot write to the kernel cache {where}: {error.strerror}; set {variable} to another folder"
        ) from None


def ensure_writable() -> None:
    """Moves the caches to the folder for temporary files if the user's own is read-only or full.

    The drivers and PyOpenCL read these variables once, when they are first used.
    """
    theirs = [path for name in ("pocl/kcache", "pytools") if (path := folder().parent / name).exists()]
    with suppress(RuntimeError):
        require_disk_space(folder())
        if all(os.access(path, os.W_OK) for path in theirs):
            return
    if os.name == "posix":
        with suppress(OSError):
            fallback = Path(tempfile.gettempdir(), f"bigfix-{os.getuid()}")
            fallback.mkdir(0o700, exist_ok=True)
            # Code is loaded from there, so nobody else may be able to write to it.
            found = fallback.lstat()
            if (found.st_uid, found.st_mode & ~stat.S_ISGID) == (os.getuid(), stat.S_IFDIR | 0o700):
                os.environ["XDG_CACHE_HOME"] = str(fallback)
                os.environ.setdefault("CUDA_CACHE_PATH", str(fallback / "nvidia"))


def delete_damaged_invokers() -> None:
    """Deletes PyOpenCL's database of kernel-launching code if it is corrupt, since no launch would work."""
    for path in platformdirs.user_cache_path("pytools", "pytools").glob("*pyopencl-invoker*.sqlite"):
        try:
            with closing(sqlite3.connect(path, timeout=0)) as database:
                intact = database.execute("PRAGMA quick_check").fetchone() == ("ok",)
        except sqlite3.DatabaseError as error:
            intact = isinstance(error, sqlite3.OperationalError)  # such as another process's lock
        if not intact:
            with suppress(OSError):
                path.unlink()


def key(*texts: str) -> str:
    """Returns the name of the cache entry that depends on these texts."""
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def _enabled() -> bool:
    """Returns whether the cache is on. The variables that turn off PyOpenCL's or PoCL's turn it off too."""
    return (
        os.environ.get("PYOPENCL_NO_CACHE", "0") in ("0", "") and os.environ.get("POCL_KERNEL_CACHE") != "0"
    )


def load(name: str) -> bytes | None:
    """Returns an entry's data, or None if it is missing or damaged. A damaged binary might crash a driver."""
    with suppress(OSError):
        stored = (folder() / name).read_bytes() if _enabled() else b""
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            with suppress(OSError):
                os.utime(folder() / name)  # `trim` evicts by this time
            return stored[32:]
    return None


def is_time_to_trim(stamp: Path) -> bool:
    """Returns True at most once in TRIM_SECONDS among all processes, by the age of the file `stamp`."""
    with suppress(FileNotFoundError):
        if 0 <= time.time() - stamp.stat().st_mtime < TRIM_SECONDS:
            return False
    stamp.touch()
    return True


def trim(entries: Iterable[Path]) -> None:
    """Deletes the least recently used of these files or folders, until the rest take 7/8 of MOST_BYTES."""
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
    """Writes an entry atomically. A failure is ignored, since the data can be made again."""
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
