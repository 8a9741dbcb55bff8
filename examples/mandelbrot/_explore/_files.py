"""Holds the files that the explorer's page uploads and downloads.

All are in one temporary folder, under names that are chosen here, so that no request can name a path.
"""

import secrets
import shutil
import tempfile
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from .._formats import _location, _palette_files
from .._model._recipe import Recipe
from ._places import Place, colours_of, place_of

PALETTE_SUFFIXES = ".kfp", ".map"
KEPT_ORIGINS, KEPT_DOWNLOADS = 16, 4


class Files:
    """Keeps the last few downloads, and the texts of the last few location files that were opened."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._origins: OrderedDict[str, tuple[str, str]] = OrderedDict()
        self._downloads: OrderedDict[str, Path] = OrderedDict()

    @contextmanager
    def scratch(self, suffix: str) -> Iterator[Path]:
        """Yields a free path, in a folder of its own that is deleted afterwards."""
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            yield Path(folder, f"file{suffix}")

    def place(self, recipe: Recipe, limit_is_set: bool = False) -> Place:
        """Returns the recipe's place, with a key to its file's text, whose other settings a save keeps."""
        key = secrets.token_hex(4) if recipe.origin else ""
        self._origins[key] = recipe.origin, recipe.other_origin
        while len(self._origins) > KEPT_ORIGINS:
            self._origins.popitem(last=False)
        return place_of(recipe, limit_is_set) | {"file": key}

    def with_origin(self, recipe: Recipe, place: Place) -> Recipe:
        origin, other_origin = self._origins.get(str(place.get("file")), ("", ""))
        return replace(recipe, origin=origin, other_origin=other_origin)

    def opened(self, path: Path, as_palette: bool) -> dict[str, object]:
        """Returns the place or the colours in an uploaded file, and its settings that are not applied."""
        content: dict[str, object]
        try:
            if as_palette or path.suffix in PALETTE_SUFFIXES:
                recipe, unapplied = _palette_files.read(Recipe(), path)
                whole = path.suffix == ".kfp"
                content = {"colours": colours_of(recipe) if whole else {"palette": recipe.style.palette}}
            else:
                recipe, unapplied = _location.read(path)
                content = {"place": self.place(recipe)}
        except ValueError as error:
            cause = str(error).replace(f"{path}: ", "").replace(str(path), "it")
            advice = ". To use its colours, choose Load a palette under Colours" * (
                cause == _location.NO_COMMENT
            )
            raise ValueError(cause + advice) from None
        return content | {"unapplied": [name[:60] for name in unapplied[:40]]}

    def offer(self, path: Path) -> str:
        """Keeps a file for the page to download, and gives its key."""
        key = secrets.token_hex(8)
        self._downloads[key] = Path(shutil.move(path, self._folder / key))
        while len(self._downloads) > KEPT_DOWNLOADS:
            self._downloads.popitem(last=False)[1].unlink()
        return key

    def download(self, key: str) -> Path | None:
        return self._downloads.get(key)
