"""Checks an output path before the work begins, so that no long render ends in a failed write."""

import os
import tempfile
from pathlib import Path


def check_writable(option: str, path: Path, *suffixes: str) -> None:
    """Raises ValueError unless `path` has one of the suffixes and can be written. `option` names it."""
    if not path.name.lower().endswith(suffixes):
        raise ValueError(f"{option} must name a {' or '.join(suffixes)} file, not {path}")
    try:
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ValueError(f"{option}: {path} exists, and is not a file that can be written")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"{option}: cannot write {path}: {error.strerror}") from None
