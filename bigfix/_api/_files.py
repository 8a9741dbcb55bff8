"""Saves and loads arrays in the format of docs/reference/file-format.md."""

from __future__ import annotations

import os
from pathlib import Path
from typing import IO

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex, array_of
from bigfix._arrays._shaped import require_array
from bigfix._memory import _encoding
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._options import device_for
from bigfix._support._writing import replacing, write_all

File = str | os.PathLike[str] | IO[bytes]


def save(file: File, a: Array | Complex) -> None:
    """Writes an array, with its marks, in a form that depends on no device.

    Parameters
    ----------
    file : str, path or binary file
        Where to write. A path is replaced whole or not at all.
    a : Array or Complex
        The array.

    Raises
    ------
    TypeError
        If `a` is not a bigfix array.
    OSError
        If the path cannot be written, or is not a regular file.

    Examples
    --------
    >>> bf.save("a.bigfix", bf.array([1, "0.1"], bits=96))
    >>> bf.load("a.bigfix")
    Array([1.0, 0.1], bits=96, int_bits=24)
    """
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


def load(file: File, *, device: DeviceLike | None = None) -> Array | Complex:
    """Reads an array that `save` wrote. It runs no code from the file.

    Parameters
    ----------
    file : str, path or binary file
        What to read. An open file is read to its end.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array or Complex
        The array, with its format and its marks.

    Raises
    ------
    ValueError
        If the file is damaged, is no bigfix array, or comes from a newer version of the format.

    Examples
    --------
    >>> bf.save("z.bigfix", bf.complex_array(["3+4j"], bits=96))
    >>> bf.load("z.bigfix")
    Complex([3.0+4.0j], bits=96, int_bits=24)
    """
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return load(opened, device=device)
    name, target = getattr(file, "name", None), device_for(device)
    kind, parts = _encoding.decode(file, repr(name) if isinstance(name, str) else "the file")
    return array_of(kind, [part.uploaded(target) for part in parts])
