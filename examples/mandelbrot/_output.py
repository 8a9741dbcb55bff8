"""Files that appear whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ._direct import Counts
from ._view import View

DATA_VERSION = 1


def check_writable(option: str, path: Path, suffix: str) -> None:
    """Raises now what would otherwise be raised after the rendering."""
    if path.suffix.lower() != suffix:
        raise ValueError(f"{option} must name a {suffix} file, not {path}")
    try:
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ValueError(f"{option}: {path} exists, and is not a file that can be written")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"{option}: cannot write {path}: {error.strerror}") from None


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    path = path.resolve()
    partial = path.with_name(f".bigfix-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_image(path: Path, pixels: NDArray[np.uint8]) -> None:
    with _replacing(path) as file:
        Image.fromarray(pixels).save(file, "PNG")


def write_data(path: Path, view: View, counts: Counts) -> None:
    with _replacing(path) as file:
        np.savez_compressed(
            file,
            format_version=DATA_VERSION,
            re=str(view.re),
            im=str(view.im),
            zoom=str(view.zoom),
            limit=view.limit,
            iterations=counts.iterations,
            smooth=counts.smooth,
        )
