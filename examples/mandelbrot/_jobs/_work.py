"""Keeps a job's finished pieces in a work folder, so that they outlast an interruption.

The folder has a manifest with the job's settings, and a file for each piece, which is written atomically.
"""

import json
import math
import os
import threading
import time
import zlib
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from bigfix._support._holding import hold, unheld
from bigfix._support._writing import PARTIAL, replacing, write_all

from .._support._types import Bytes

VERSION = 1
MANIFEST = "bigfix-work.json"
PIECE = "{}.piece"  # its bytes, then their CRC-32


def settings_in(folder: Path) -> dict[str, Any]:
    """Returns a work folder's settings, or an empty dict if it has none that can be read."""
    with suppress(KeyError, OSError, TypeError, ValueError):
        return dict(json.loads((folder / MANIFEST).read_bytes())["settings"])
    return {}


class WorkFolder:
    """Stores named pieces for one set of `settings`.

    They are held in memory, and no folder is made, until `delay` seconds have passed. Runs with the same
    settings can share a folder. Each holds a shared lock on the manifest until `close`, so that no other
    removes it.
    """

    def __init__(self, folder: Path, settings: Mapping[str, object], delay: float = 0) -> None:
        self.folder = folder
        self._settings = json.loads(json.dumps(settings, default=str))
        self._held: dict[str, Bytes] = {}
        self._due = time.monotonic() + delay
        self._lock = threading.Lock()
        self._holds = ExitStack()
        self.on_disk = False
        self.resumed = self._check()
        if self.resumed or not delay:
            self._join()

    def _check(self) -> bool:
        """Tells whether the folder holds this work already. Raises ValueError if it holds anything else."""
        folder, way_out = self.folder, "Delete it, or name another with --work"
        if not (folder / MANIFEST).exists():
            litter = PARTIAL.format("*")
            if folder.exists() and not (folder.is_dir() and all(p.match(litter) for p in folder.iterdir())):
                raise ValueError(f"{folder} exists, and is not a work folder. Name another with --work")
            return False
        for _ in range(20):  # another run may be writing it just now
            if (folder / MANIFEST).stat().st_size:
                break
            time.sleep(0.05)
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            version = manifest["format_version"]
            theirs = dict(manifest["settings"]) if version == VERSION else {}
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"the work folder {folder} has a damaged {MANIFEST}. {way_out}") from None
        if version != VERSION:
            raise ValueError(
                f"the work folder {folder} has format version {version}; it needs a later bigfix"
            )
        if other := [key for key in self._settings | theirs if self._settings.get(key) != theirs.get(key)]:
            raise ValueError(
                f"the work folder {folder} was made with other settings ({', '.join(other)}). {way_out}"
            )
        return True

    def _create(self) -> None:
        """Makes the folder and its manifest. If two runs try this at once, only one writes the manifest."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (self.folder / MANIFEST).open("xb", buffering=0) as file:
            try:
                write_all(
                    file, [json.dumps({"format_version": VERSION, "settings": self._settings}).encode()]
                )
                os.fsync(file.fileno())
            except BaseException:
                file.close()
                (self.folder / MANIFEST).unlink()
                raise

    def _try_to_join(self) -> None:
        """Locks the manifest and sets `on_disk`, unless another run has removed the folder meanwhile."""
        if not self._check():
            self._create()
        with ExitStack() as stack:
            hold(file := stack.enter_context((self.folder / MANIFEST).open("rb")))
            if self._check() and os.path.samestat(os.fstat(file.fileno()), os.stat(file.name)):
                self._holds, self.on_disk = stack.pop_all(), True

    def _join(self) -> None:
        misses = 0
        while not self.on_disk:
            try:
                self._try_to_join()
            except FileNotFoundError:  # another run may have just removed the folder, but not time after time
                if (misses := misses + 1) > 10:
                    raise

    def _write(self, name: str, data: Bytes) -> None:
        with replacing(self.folder / PIECE.format(name)) as file:
            file.write(data)
            file.write(zlib.crc32(data).to_bytes(4, "little"))

    def put(self, name: str, data: Bytes) -> None:
        with self._lock:
            if not self.on_disk and time.monotonic() >= self._due:
                try:
                    self._join()
                except ValueError:  # other work has taken the folder since this run began
                    self._due = math.inf
            if not self.on_disk:
                self._held[name] = data
                return
            for earlier in list(self._held):
                self._write(earlier, self._held[earlier])
                del self._held[earlier]
        self._write(name, data)

    def get(self, name: str) -> Bytes:
        if name in self._held:
            return self._held[name]
        path = self.folder / PIECE.format(name)
        stored = memoryview(path.read_bytes())
        if len(stored) <= 4 or zlib.crc32(stored[:-4]).to_bytes(4, "little") != stored[-4:]:
            raise ValueError(f"{path} is damaged; run the command again to replace it")
        return stored[:-4]

    def find(self, name: str) -> Bytes | None:
        """Returns a piece, or None if it is missing or damaged."""
        try:
            return self.get(name) if self.on_disk or name in self._held else None
        except (FileNotFoundError, ValueError):
            return None

    def discard(self, pattern: str) -> None:
        self._held = {name: data for name, data in self._held.items() if not fnmatch(name, pattern)}
        for path in self.folder.glob(PIECE.format(pattern)) if self.on_disk else ():
            path.unlink(missing_ok=True)

    def close(self) -> None:
        self._holds.close()

    def remove(self) -> None:
        """Deletes the job's files, and the folder if it is then empty.

        Of several runs, only the last does.
        """
        self.close()
        if not self.on_disk:
            return
        with unheld(self.folder / MANIFEST, in_doubt=True) as free:
            for pattern in (PIECE.format("*"), PARTIAL.format("*"), MANIFEST) if free else ():
                for path in self.folder.glob(pattern):
                    path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()
