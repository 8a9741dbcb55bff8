"""PoCL unpacks a binary into a folder of its own, unless the files are there. It trusts what it finds."""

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

# Beside the machine code, a binary holds a file of LLVM's code. If PoCL found that, it would compile it once
# more for each size of work-group, at the launch, where nothing could interrupt it. So it gets another name,
# which also tells our folders from those of other programs.
BITCODE, RENAMED = "program.bc", "program.no"


def _folder_of(binary: bytes) -> Path | None:
    """The binary's header names it."""
    name = re.search(rb"[A-P]{2}/[A-P]{30,}", binary[:256])
    return _cache.pocl_folder() / name[0].decode() if name else None


def _packed(binary: bytes, name: str) -> bytes | None:
    """A file's name and its contents follow each other, each after its length."""
    label = struct.pack("=I", len(name)) + name.encode()
    if (start := binary.find(label)) < 0:
        return None
    start += len(label) + 4
    return binary[start : start + struct.unpack_from("=I", binary, start - 4)[0]]


def prepared(binary: bytes) -> bytes:
    """The binary as PoCL is to load it. Any damaged file of an earlier unpacking is written again."""
    _cache.require_room(_cache.pocl_folder(), len(binary))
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
    """Deletes what compiling it in this process has left."""
    if folder := _folder_of(binary):
        shutil.rmtree(folder, ignore_errors=True)


@cache
def _hold_folder(root: Path) -> None:
    """PoCL may open a kernel's file at any launch. So only a process that is alone trims the folder."""
    with suppress(OSError):
        lock = root / "bigfix.lock"
        file = lock.open("a+b")
        with unheld(lock, in_doubt=False) as alone:
            if alone and _cache.is_time_to_trim(root / "bigfix.trimmed"):
                _cache.trim(path.parent for path in root.glob(f"*/*/{RENAMED}"))
        hold(file)
        atexit.register(file.close)
