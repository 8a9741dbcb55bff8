"""Does what the explorer's page asks for beside pictures: finding a minibrot, checking pixels and saving."""

import math
import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from .._iterate import _find, _verify
from .._jobs import _render
from .._jobs._session import Machines
from .._model._recipe import Recipe
from .._model._view import View
from .._support import _opencl
from .._support._progress import Report
from ._scene import Layer

SEARCHES = 16, 4, 1  # the squares around the pointer that are searched in turn, as parts of the view's height
JULIA_ZOOM = "1.25"
MAX_CHECKED = 10_000
WRITING = "Writing the file"


def _centred(view: View, right: float, down: float) -> View:
    if not (abs(right) <= view.width and abs(down) <= view.height):
        raise ValueError("the point must be in the view")
    return replace(view.at((view.width - 1) / 2 + right, (view.height - 1) / 2 + down), limit=None)


def julia_at(view: View, right: float, down: float, size: tuple[int, int]) -> View:
    """Returns a view of the whole Julia set of a point, in pixels from the centre."""
    point = _centred(view, right, down)
    return View(
        0,
        0,
        JULIA_ZOOM,
        *size,
        reflect=view.reflect,
        formula=view.formula,
        power=view.power,
        julia=(point.re, point.im),
    )


def minibrot_at(view: View, right: float, down: float, depth: float, report: Report) -> _find.Minibrot:
    """Returns the minibrot nearest to a point, in pixels from the centre, zoomed `depth` of the way to it."""
    if not 0 < depth <= 1:
        raise ValueError("the share of the way must be above 0, and at most 1")
    if view.julia:
        raise ValueError("a Julia set has no minibrots; press J for the set of all c")
    centred = _centred(view, right, down)
    for part in SEARCHES:
        side = math.ceil(view.height / part)
        try:
            found, period = _find.find(replace(centred.zoomed(part), width=side, height=side), report)
        except ValueError:
            continue
        if depth < 1:  # of the way from this view, and not from the square
            zoom = Decimal(view.zoom) * (Decimal(found.zoom) / Decimal(view.zoom)) ** Decimal(depth)
            found = replace(found, zoom=f"{zoom:.3e}", limit=None)
        return _find.Minibrot(replace(found, width=view.width, height=view.height), period)
    raise ValueError("found no minibrot there; point nearer to the edge of the set")


def _verified(layer: Layer, pixels: int, device: str | None) -> _verify.Verdict:
    with _opencl.using(device):
        return _verify.verify(layer.grid, layer.tiles, pixels)


def checked(layer: Layer, pixels: int, device: str | None, report: Report) -> _verify.Verdict:
    """Verifies that many samples of a picture in full precision.

    It does so in a process of its own, since the loop can take hours and has no point at which to cancel it.
    """
    if not 1 <= pixels <= MAX_CHECKED:
        raise ValueError(f"the number of pixels to check must be between 1 and {MAX_CHECKED:,}")
    with multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        verdict = pool.apply_async(_verified, (layer, pixels, device))
        while not verdict.ready():
            report("Iterating in full precision", 0, None)
            verdict.wait(0.1)
        return verdict.get()


@dataclass
class _Quiet:
    """Passes on only a job's progress, since the page gives its own advice."""

    report: Report

    def note(self, text: str) -> None:
        pass

    warn = note

    @contextmanager
    def progress(self) -> Iterator[Report]:
        yield self.report


def save(recipe: Recipe, path: Path, report: Report) -> None:
    """Writes the file that the command `render` would."""

    def then_writing(phase: str, done: int, total: int | None) -> None:
        report(*((WRITING, 0, None) if (phase, done) == ("Iterating", total) else (phase, done, total)))

    _render.render(recipe, [path], None, Machines(), _Quiet(then_writing))
