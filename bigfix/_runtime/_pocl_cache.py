"""Looks after the files that PoCL unpacks from bigfix's binaries.

PoCL loads a binary by unpacking it into a folder of its own cache. It trusts any files that it finds there,
even truncated ones, and never deletes them. So this file repairs and evicts them.
"""

import atexit
import os
import re
import shutil
import struct
from contextlib import suppress
from functools import cache
from pathlib import Path

from bigfix._support._holding import hold, unheld
from bigfix._support._writing import replacing

from . import _cache

# Beside the machine code, a binary holds LLVM bitcode. If PoCL found that, it would compile it once more
# for each work-group size, at the launch, where nothing could interrupt it. So that file is renamed,
# which also tells our folders from those of other programs.
BITCODE, RENAMED = "program.bc", "program.no"


def _folder_of(binary: bytes) -> Path | None:
    """Returns the folder that PoCL unpacks a binary into, which the binary's header names."""
    name = re.search(rb"[A-P]{2}/[A-P]{30,}", binary[:256])
    return _cache.pocl_folder() / name[0].decode() if name else None


def _packed(binary: bytes, name: str) -> bytes | None:
    """Extracts one file from a binary, where its name and then its contents each follow a 32-bit length."""
    label = struct.pack("=I", len(name)) + name.encode()
    if (start := binary.find(label)) < 0:
        return None
    start += len(label) + 4
    return binary[start : start + struct.unpack_from("=I", binary, start - 4)[0]]


def prepared(binary: bytes) -> bytes:
    """Returns the binary with its bitcode renamed, and rewrites any damaged file of an earlier unpacking."""
    _cache.require_disk_space(_cache.pocl_folder(), len(binary))
    _hold_folder(_cache.pocl_folder())
    binary = binary.replace(f"/{BITCODE}".encode(), f"/{RENAMED}".encode(), 1)
    if folder := _folder_of(binary):
        for path in folder.rglob("*.*"):
            contents = _packed(binary, f"/{path.relative_to(folder).as_posix()}")
            with suppress(OSError):
                if contents is not None and path.read_bytes() != contents:
                    with replacing(path) as file:
                        file.write(contents)
        with suppress(OSError):
            os.utime(folder)
    return binary


def forget(binary: bytes) -> None:
    """Deletes the folder, with its bitcode, that compiling this binary in this process has left."""
    if folder := _folder_of(binary):
        shutil.rmtree(folder, ignore_errors=True)


@cache
def _hold_folder(root: Path) -> None:
    """Takes a shared lock on PoCL's cache for the life of this process, and first trims it if it is free.

    PoCL may open a kernel's file at any launch, so nothing may be deleted while another process holds the
    lock.
    """
    with suppress(OSError):
        lock = root / "bigfix.lock"
        file = lock.open("a+b")
        with unheld(lock, in_doubt=False) as alone:
            if alone and _cache.is_time_to_trim(root / "bigfix.trimmed"):
                _cache.trim(path.parent for path in root.glob(f"*/*/{RENAMED}"))
        hold(file)
        atexit.register(file.close)
