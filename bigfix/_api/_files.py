"""Saving and loading."""

import os
from pathlib import Path
from typing import IO, Any

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex, array_of
from bigfix._arrays._shaped import require_array
from bigfix._memory import _encoding
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._options import device_for
from bigfix._support._writing import replacing, write_all

File = str | os.PathLike[str] | IO[bytes]


def save(file: File, a: Array | Complex) -> None:
    """Writes an array, with its marks, to a path or a binary file. A path is replaced whole or not at all."""
    require_array(a, "save(file, a)")
    pieces = _encoding.encode(a._type, a._storages)
    if not isinstance(file, str | os.PathLike):
        return write_all(file, pieces)
    if Path(file).exists() and not Path(file).is_file():
        raise OSError(
            f"{os.fspath(file)!r} is not a regular file; to write to a pipe or a device, pass it open"
        )
    with replacing(file) as opened:
        opened.writelines(pieces)


def load(file: File, *, device: DeviceLike | None = None) -> Any:
    """Reads what `save` wrote. It runs no code from the file, and raises ValueError for a damaged one."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return load(opened, device=device)
    name, target = getattr(file, "name", None), device_for(device)
    kind, parts = _encoding.decode(file, repr(name) if isinstance(name, str) else "the file")
    return array_of(kind, [part.uploaded(target) for part in parts])
