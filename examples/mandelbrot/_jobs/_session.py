"""Sets up what a long command needs: its work folder, the reference orbit in it, and any cluster."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._iterate._orbit import CHECKPOINT
from .._iterate._reference import Reference
from .._iterate._stepper import POINT
from .._model._recipe import Recipe
from .._model._view import Escape
from .._support._progress import Report, Reporter
from .._support._types import Bytes
from . import _cluster, _jobs, _still
from ._work import WorkFolder, settings_in

PACKED = 2**63  # is set in the stored limit if Reference.pack wrote the bytes after it, and not bare points


class Machines(NamedTuple):
    """Says where a job runs, and where it keeps its pieces. None leaves a choice to the job."""

    device: str | None = None
    workers: int | None = None  # of a local Dask cluster
    scheduler: str | None = None  # the address of a running one
    work: Path | None = None

    def folder(self, output: Path) -> Path:
        return Path(self.work or f"{output}.work")


class Session(NamedTuple):
    """Gives a running command its work folder, its cluster and its reporter."""

    work: WorkFolder
    runner: _jobs.Runner | None
    report: Report
    reporter: Reporter

    def once(self, name: str, make: Callable[[], bytes]) -> Bytes:
        """Returns the piece of that name, which `make` computes only if the work folder lacks it."""
        if not (data := self.work.find(name)):
            self.work.put(name, data := make())
        return data

    def reference(self, recipe: Recipe) -> tuple[Recipe, Reference | None]:
        """Returns the recipe with its limit, and its orbit, from the work folder if that has them already."""

        def packed() -> bytes:
            settled, orbit = _still.reference(recipe, self.report, self.work)
            limit = settled.grid().limit
            if orbit and (orbit.orbits or len(orbit.seeds) or orbit.origin or orbit.parabolic_factor > 1):
                return (limit | PACKED).to_bytes(8, "little") + orbit.pack()
            return b"".join([limit.to_bytes(8, "little"), orbit.points.data if orbit else b""])

        data = memoryview(self.once("reference", packed))
        self.work.discard(CHECKPOINT.format("*"))
        is_packed, limit = divmod(int.from_bytes(data[:8], "little"), PACKED)
        if recipe.view.limit is None:
            self.reporter.note(f"chose an iteration limit of {limit:,}")
        if is_packed:
            return recipe.with_limit(limit), Reference.unpack(data[8:])
        return recipe.with_limit(limit), Reference(np.frombuffer(data[8:], POINT)) if len(data) > 8 else None

    def advise(self, on_limit: str | None, on_flatness: str | None) -> None:
        if on_limit:
            self.reporter.warn(f"{on_limit}; raise --iterations")
        elif on_flatness:
            self.reporter.warn(on_flatness)

    def finish(self, job: _jobs.Job[_jobs.Piece], phase: str) -> None:
        _jobs.finish(job, self.work, self.runner, phase, self.report)


def resumable_recipe(recipe: Recipe, folder: Path, reporter: Reporter) -> Recipe:
    """Returns the recipe with which the work in `folder` can be finished.

    A folder whose settings name no escape radius was begun at 25, and with the colours that it stores,
    whatever its location file says.
    """
    stored = settings_in(folder)
    if not stored or "escape_radius" in stored or recipe.view._escape == Escape():
        return recipe
    reporter.warn(f"{folder} was begun at an escape radius of 25, so it is finished at that radius")
    style = recipe.style
    if "kalles" in stored:
        style = replace(style, kalles=stored["kalles"], light_strength=stored.get("light_strength", 1))
    return replace(recipe, view=recipe.view._escaping(Escape()), style=style)


@contextmanager
def session(
    output: Path,
    recipe: Recipe,
    settings: Mapping[str, object],
    delay: float,
    machines: Machines,
    reporter: Reporter,
) -> Iterator[Session]:
    """Opens the work folder and any cluster for one command.

    `settings` are what decides the pieces, beside the view. A folder that the user did not name is made next
    to the output after `delay` seconds, and removed when all has gone well.
    """
    named, folder = machines.work, machines.folder(output)
    settings = {**recipe.view._settings(), "tolerance": recipe.tolerance, **settings}
    if (stored := settings_in(folder)) and "escape_radius" not in stored:
        del settings["escape_radius"], settings["smoothing"]
    with ExitStack() as stack:
        runner = stack.enter_context(
            _cluster.connected(machines.scheduler, machines.workers, machines.device, reporter)
        )
        work = WorkFolder(folder, settings, 0 if named else delay)
        stack.callback(work.close)
        if work.resumed:
            reporter.note(f"carrying on from {work.folder}")
        try:
            with reporter.progress() as report:
                yield Session(work, runner, report, reporter)
        except BaseException:
            if work.on_disk:
                reporter.note(f"finished pieces are in {work.folder}; the same command carries on from them")
            raise
    if not named:
        work.remove()
