"""Runs the command `render`: computes the reference orbit and the tiles, and writes each output file."""

from collections.abc import Iterator
from pathlib import Path

from .._formats import _location, _outputs
from .._iterate import _flat, _limit, _verify
from .._model import _counts
from .._model._counts import Counts
from .._model._recipe import Recipe
from .._support._progress import Reporter
from .._support._types import Scalar
from . import _still
from ._session import Machines, resumable_recipe, session
from ._work import WorkFolder

LARGE = 2**23  # samples; the tiles of a larger render go straight to its work folder
FOLDER_DELAY = 20  # seconds, after which those of a smaller one do too


class _Tiles:
    """Reads a render's tiles from its work folder for each pass, so that they need not fit in memory."""

    def __init__(self, job: _still.Still, work: WorkFolder) -> None:
        self._width, self._count, self._work = job.grid.width, len(job.sizes()), work

    def __iter__(self) -> Iterator[Counts]:
        return (_counts.from_bytes(self._work.get(str(index)), self._width) for index in range(self._count))


def render(
    recipe: Recipe,
    paths: list[Path],
    verify: int | None,
    machines: Machines,
    reporter: Reporter,
) -> _verify.Verdict | None:
    """Renders the recipe to each path, and returns the verdict on `verify` samples if any are asked for."""
    if not verify and all(map(_outputs.is_location, paths)):
        with reporter.progress() as report:
            recipe = recipe if recipe.view.limit else _still.reference(recipe, report)[0]
        for path in paths:
            _location.write(path, recipe)
        return None
    recipe = resumable_recipe(recipe, machines.folder(paths[0]), reporter)
    grid = recipe.grid()
    settings: dict[str, Scalar] = {
        "command": "render",
        "supersample": recipe.supersample,
        "method": recipe.method,
    }
    settings |= {"jitter": True} if recipe.jitter else {}
    delay = 0 if grid.width * grid.height > LARGE else FOLDER_DELAY
    with session(paths[0], recipe, settings, delay, machines, reporter) as run:
        job = _still.Still(*run.reference(recipe))
        run.finish(job, "Iterating")
        tiles = _Tiles(job, run.work)
        survey = _counts.survey(grid, tiles)
        for path in paths:
            _outputs.write(path, job.recipe, tiles, survey)
        run.advise(_limit.advice(survey, job.grid.limit), _flat.advice(grid, tiles))
        return _verify.verify(job.grid, tiles, verify, run.report) if verify else None
