"""Runs the command `zoom`: computes the strips of the exponential map, and makes the frames from them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._formats import _encode, _images, _location
from .._model._parsing import parse_number
from .._model._recipe import Recipe
from .._model._view import Grid, Number
from .._picture import _frames
from .._picture._exponential_map import ExponentialMap
from .._picture._frames import Shot
from .._support._files import check_writable
from .._support._progress import Reporter
from .._support._types import Bytes, Pixels, Scalar
from . import _film, _work
from ._session import Machines, resumable_recipe, session

MAX_FPS, MAX_FRAMES, MAX_CRF = 1000, 10**7, 51
EASED = 0.1  # the share of a film at each end in which the speed changes, by default


class FilmOptions(NamedTuple):
    """Holds the timing, motion and encoding of a film, which its recipe does not."""

    seconds: float = 30.0
    fps: float = 30.0
    crf: int = 21
    hold: float = 0.0  # seconds
    start_zoom: Number | None = None
    ease: float | None = None  # seconds at each end
    spin: float = 0.0  # degrees anticlockwise, in all
    cycle: float = 0.0  # turns of the palette a second

    def frames(self) -> tuple[int, int]:
        """Checks the options, and returns the numbers of moving frames and of held ones."""
        if not (1 <= self.fps <= MAX_FPS and 0.5 < self.seconds * self.fps <= MAX_FRAMES):
            raise ValueError(
                f"--fps must be 1 to {MAX_FPS:,}, and --seconds must give 1 to {MAX_FRAMES:,} frames"
            )
        if not 0 <= self.hold * self.fps <= MAX_FRAMES:
            raise ValueError(f"--hold must give 0 to {MAX_FRAMES:,} frames")
        if not 0 <= self.crf <= MAX_CRF:
            raise ValueError(f"--crf must be 0 to {MAX_CRF}")
        if not 0 <= (self.ease or 0) <= self.seconds / 2:
            raise ValueError("--ease must be between 0 and half of --seconds")
        if not abs(self.spin) + abs(self.cycle) < 1e9:
            raise ValueError("--spin and --cycle must be numbers below 1e9 in size")
        return round(self.seconds * self.fps), round(self.hold * self.fps)

    def shots(self, octaves: float) -> list[Shot]:
        """Plans each frame of a zoom through `octaves` doublings.

        The speed rises and falls as a sine squared, and the last moving frame is the location as it is.
        """
        (count, held), ease = self.frames(), EASED if self.ease is None else self.ease / self.seconds
        time = (np.arange(count - 1) + 0.5) / max(1, count - 1)
        speeds = np.sin(np.pi / 2 * np.minimum(1, np.minimum(time, 1 - time) / max(ease, 1e-9))) ** 2
        shares = np.r_[np.r_[0, np.cumsum(speeds)][:-1] / (speeds.sum() or 1), np.ones(1 + held)].tolist()
        return [
            Shot(share * octaves, (1 - share) * self.spin / 360, (number + 1 - count) * self.cycle / self.fps)
            for number, share in enumerate(shares)
        ]


def _recipe_of(shot: Shot, recipe: Recipe, exp_map: ExponentialMap) -> Recipe:
    """Returns the recipe of one frame. Turning the picture turns the direction of its stretch too."""
    view, style = recipe.view, recipe.style
    turn = 360 * shot.spin * (-1 if view.reflect else 1)
    angles = {"rotate": view.rotate + turn, "stretch_angle": view.stretch_angle - turn * (view.stretch != 1)}
    zoom = view.zoom if shot.depth == exp_map.octaves else exp_map.zoom_at(shot.depth)
    view = replace(view, zoom=zoom, **angles)  # type: ignore[arg-type]
    return replace(recipe, view=view, style=replace(style, offset=style.offset + shot.offset), bit_depth=8)


def _numbered(
    path: Path, recipes: Iterable[Recipe], frames: Iterable[Pixels], count: int, reporter: Reporter
) -> None:
    """Writes the frames as numbered PNGs, each with its own location in it.

    Further frames of an earlier film by that name are deleted, or a video editor would take them in.
    """
    numbered = re.compile(rf"{re.escape(path.stem)}-[0-9]{{5,}}{re.escape(path.suffix)}")
    digits = max(5, len(str(count)))
    names = [f"{path.stem}-{number:0{digits}}{path.suffix}" for number in range(1, count + 1)]
    strangers = []
    for name in sorted(set(filter(numbered.fullmatch, os.listdir(path.parent))).difference(names)):
        if _location.is_ours(path.parent / name):
            (path.parent / name).unlink()
        else:
            strangers.append(name)
    if strangers:
        reporter.warn(f"{strangers[0]} is named like a frame, but bigfix did not make it, so it stays")
    for name, recipe, frame in zip(names, recipes, frames, strict=True):
        _images.write(
            path.parent / name, recipe, (frame[top : top + 128] for top in range(0, len(frame), 128))
        )


def _settings(recipe: Recipe, start_zoom: Decimal | None, keeps_counts: bool) -> dict[str, Scalar]:
    """Returns the settings that decide the work folder's pieces.

    Colours do not, if the pieces have counts.
    """
    style = recipe.style if recipe.style.lock_scale else replace(recipe.style, scale="")
    settings: dict[str, Scalar] = {
        "command": "zoom",
        **({"counts": True} if keeps_counts else style.settings()),
    }
    settings |= {"start_zoom": f"{start_zoom.normalize():e}"} if start_zoom else {}
    return settings | ({"supersample": recipe.supersample} if recipe.supersample > 1 else {})


def film(recipe: Recipe, path: Path, options: FilmOptions, machines: Machines, reporter: Reporter) -> None:
    """Makes a film that zooms in to the recipe's view, and writes it as a video or as numbered PNGs."""
    check_writable("--output", path, *_encode.CONTAINERS, ".png")
    count, in_pngs = sum(options.frames()), path.suffix.lower() == ".png"
    start_zoom = None if options.start_zoom is None else parse_number("the start zoom", options.start_zoom)
    recipe = resumable_recipe(
        replace(recipe, method="perturbation", jitter=False), machines.folder(path), reporter
    )
    if max(map(abs, recipe.grid().centre)) > 4:
        raise ValueError("the location is far outside the set, so there is nothing to zoom into")
    ExponentialMap(Grid(recipe.view), start_zoom)  # which refuses a bad size or start
    if not in_pngs:
        _encode.ffmpeg()
    # A folder that the user named stays, so counts are worth their space, unless it was begun without them.
    keeps_counts = machines.work is not None and "palette" not in _work.settings_in(machines.work)
    keeps_counts |= bool(options.cycle)
    with session(path, recipe, _settings(recipe, start_zoom, keeps_counts), 0, machines, reporter) as run:
        recipe, orbit = run.reference(recipe)
        assert orbit is not None
        exp_map = ExponentialMap(Grid(recipe.view), start_zoom)
        surveyed = bytes(run.once("survey", lambda: _film.survey(recipe, exp_map, orbit, run.report)))
        job = _film.Film(recipe, orbit, surveyed, exp_map, keeps_counts)
        run.advise(*job.advice())
        run.finish(job, "Key frames")
        shots = options.shots(exp_map.octaves)

        def stored(strip: int) -> Bytes:
            return run.work.get(str(strip))

        def frames() -> Iterator[Pixels]:
            if options.cycle:
                made = _frames.cycling_frames(exp_map, shots, job.repainting(stored))
            else:
                made = _frames.frames(exp_map, shots, job.pictures(stored))
            for done, frame in enumerate(made, 1):
                yield frame
                run.report("Encoding", done, count)

        if in_pngs:
            _numbered(path, (_recipe_of(shot, recipe, exp_map) for shot in shots), frames(), count, reporter)
        else:
            _encode.encode(path, frames(), recipe.view.width, recipe.view.height, options.fps, options.crf)
