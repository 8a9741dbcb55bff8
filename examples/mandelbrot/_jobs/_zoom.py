"""The steps of `zoom`, from a recipe to its film."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .._formats import _encode
from .._model._recipe import Recipe
from .._picture import _frames
from .._picture._rings import Rings
from .._support._files import check_writable
from .._support._progress import Reporter
from . import _film
from ._session import Machines, session

MAX_FPS, MAX_FRAMES = 1000, 10**7


def film(
    recipe: Recipe,
    path: Path,
    seconds: float,
    fps: float,
    quality: int,
    machines: Machines,
    reporter: Reporter,
) -> None:
    check_writable("--output", path, *_encode.CONTAINERS)
    if not (1 <= fps <= MAX_FPS and 0.5 < seconds * fps <= MAX_FRAMES):
        raise ValueError(
            f"--fps must be 1 to {MAX_FPS:,}, and --seconds must give 1 to {MAX_FRAMES:,} frames"
        )
    recipe, count = replace(recipe, supersample=1, method="perturbation"), round(seconds * fps)
    if max(map(abs, recipe.grid().centre)) > 4:
        raise ValueError("the location is far outside the set, so there is nothing to zoom into")
    rings = Rings(recipe.grid())
    _encode.ffmpeg()
    with session(path, recipe, {"command": "zoom", **asdict(recipe.style)}, 0, machines, reporter) as run:
        recipe, orbit = run.reference(recipe)
        assert orbit is not None
        job = _film.Film(
            recipe, orbit, bytes(run.once("survey", lambda: _film.survey(recipe, orbit, run.report)))
        )
        run.advise(*job.advice())
        run.finish(job, "Key frames")

        def reported() -> Iterator[Any]:
            for done, frame in enumerate(
                _frames.frames(rings, count, lambda strip: run.work.get(str(strip))), 1
            ):
                yield frame
                run.report("Encoding", done, count)

        _encode.encode(path, reported(), recipe.view.width, recipe.view.height, fps, quality)
