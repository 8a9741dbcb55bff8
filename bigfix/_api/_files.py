"""Saving and loading."""

import os
import secrets
import shutil
from pathlib import Path
from typing import IO, Any

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._shaped import require_array
from bigfix._memory import _encoding
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._options import device_for

File = str | os.PathLike[str] | IO[bytes]


def _replace(path: Path, a: Array | Complex) -> None:
    """Writes beside `path`, and renames once everything is on the disk."""
    temporary = path.with_name(f".bigfix-{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            file.writelines(_encoding.encode(a._storages))
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def save(file: File, a: Array | Complex) -> None:
    """Writes an array, with its marks, to a path or a binary file. A path is replaced whole or not at all."""
    require_array(a, "save(file, a)")
    if not isinstance(file, str | os.PathLike):
        file.writelines(_encoding.encode(a._storages))
        return
    path = Path(file).resolve()  # a link keeps pointing at the file
    if path.exists() and not path.is_file():
        raise OSError(
            f"{os.fspath(file)!r} is not a regular file; to write to a pipe or a device, pass it open"
        )
    try:
        _replace(path, a)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(file)) from None


def load(file: File, *, device: DeviceLike | None = None) -> Any:
    """Reads what `save` wrote. It runs no code from the file, and raises ValueError for a damaged one."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return load(opened, device=device)
    name = getattr(file, "name", None)
    parts = _encoding.decode(file, device_for(device), repr(name) if isinstance(name, str) else "the file")
    return Complex._of(*parts) if len(parts) == 2 else Array._of(*parts)
