"""The steps of the two long commands, from a recipe to its files."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from . import _counts, _encode, _film, _frames, _limit, _location, _outputs, _still, _verify
from ._console import note, progress
from ._counts import Counts
from ._recipe import Recipe
from ._rings import Rings
from ._session import session
from ._work import Work

LARGE = 2**23  # samples; the tiles of a larger render go straight to its work folder
PATIENCE = 20  # seconds, after which those of a smaller one do too
MAX_FPS, MAX_FRAMES = 1000, 10**7


class _Tiles:
    """A render's tiles, read again each time that they are iterated."""

    def __init__(self, job: _still.Still, work: Work) -> None:
        self._width, self._count, self._work = job.grid.width, len(job.sizes()), work

    def __iter__(self) -> Iterator[Counts]:
        return (_counts.from_bytes(self._work.get(str(index)), self._width) for index in range(self._count))


def _warn(advice: str | None) -> None:
    if advice:
        note(f"{advice}; raise --iterations", "warning")


def render(
    recipe: Recipe, paths: list[Path], verify: int | None, options: dict[str, Any]
) -> _verify.Verdict | None:
    if not verify and all(map(_outputs.is_location, paths)):
        with progress() as report:
            view = recipe.view if recipe.view.limit else _still.reference(recipe, report)[0].view
        for path in paths:
            _location.write(path, view)
        return None
    grid = recipe.grid()
    settings = {"command": "render", "supersample": recipe.supersample, "method": recipe.method}
    patience = 0 if grid.width * grid.height > LARGE else PATIENCE
    with session(paths[0], recipe, settings, patience, options) as run:
        job = _still.Still(*run.reference(recipe))
        run.finish(job, "Iterating")
        tiles = _Tiles(job, run.work)
        survey = _counts.survey(grid, tiles)
        for path in paths:
            _outputs.write(path, job.recipe, tiles, survey)
        _warn(_limit.advice(survey, job.grid.limit))
        return _verify.verify(job.grid, tiles, verify, run.report) if verify else None


def film(
    recipe: Recipe, path: Path, seconds: float, fps: float, quality: int, options: dict[str, Any]
) -> None:
    if not (1 <= fps <= MAX_FPS and 0.5 < seconds * fps <= MAX_FRAMES):
        raise ValueError(
            f"--fps must be 1 to {MAX_FPS:,}, and --seconds must give 1 to {MAX_FRAMES:,} frames"
        )
    recipe, count = replace(recipe, supersample=1, method="perturbation"), round(seconds * fps)
    if max(map(abs, recipe.grid().centre)) > 4:
        raise ValueError("the location is far outside the set, so there is nothing to zoom into")
    rings = Rings(recipe.grid())
    _encode.ffmpeg()
    with session(path, recipe, {"command": "zoom", **asdict(recipe.style)}, 0, options) as run:
        recipe, points = run.reference(recipe)
        assert points is not None
        job = _film.Film(
            recipe, points, bytes(run.once("survey", lambda: _film.survey(recipe, points, run.report)))
        )
        _warn(job.advice())
        run.finish(job, "Key frames")

        def reported() -> Iterator[Any]:
            for done, frame in enumerate(
                _frames.frames(rings, count, lambda strip: run.work.get(str(strip))), 1
            ):
                yield frame
                run.report("Encoding", done, count)

        _encode.encode(path, reported(), recipe.view.width, recipe.view.height, fps, quality)
