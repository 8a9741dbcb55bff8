"""Defines the options that several commands share, and applies them on top of a location file."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from .._formats import _location, _palette_files
from .._iterate._shear import unsheared
from .._model._formulas import MAX_DEGREE
from .._model._palettes import PALETTES
from .._model._parsing import parse_count, parse_number, parse_pixel, parse_size
from .._model._recipe import SHADINGS, STYLE_OPTIONS, Recipe
from .._model._view import View
from ._console import note, progress

PATH = click.Path(path_type=Path, readable=False)
# Each option's spelling, type, placeholder and help, under the heading that --help gives it.
SHARED: dict[str, list[tuple[str, type | click.Path | None, str | None, str]]] = {
    "View": [
        ("--re", str, "X", "Real part of the centre, to any number of digits."),
        ("--im", str, "Y", "Imaginary part of the centre."),
        ("--zoom", str, "Z", "The image is 4 / zoom high."),
        ("--iterations", str, "N", "The iteration limit, or auto."),
        ("--size", str, "WxH", "In pixels, such as 1920x1080."),
        ("--at", str, "COLUMN,ROW", "Recentres on that pixel of the file's image."),
        ("--zoom-by", str, "F", "Multiplies the zoom."),
    ],
    "Formula": [
        (
            "--formula",
            str,
            "NAME",
            "Such as burning-ship, or steps such as 'absx sqr add'. Several make a hybrid.",
        ),
        ("--power", int, "P", f"The power of named formulas, from 2 to {MAX_DEGREE}."),
        ("--julia", str, "RE,IM", "Draws the Julia set of that c, or with none the set of all c."),
    ],
    "Orientation": [
        ("--rotate", float, "DEGREES", "Turns the view anticlockwise in the plane."),
        ("--stretch", float, "FACTOR", "Lengthens the view one way, and shortens it across."),
        ("--stretch-angle", float, "DEGREES", "The way in which it is lengthened."),
        ("--unshear", None, None, "Chooses the stretch that undoes the shear of a folded set."),
        ("--reflect/--no-reflect", None, None, "Makes the imaginary axis point down."),
    ],
    "Method": [
        ("--method", str, "NAME", "auto, perturbation, or direct: full precision."),
        ("--supersample", int, "K", "K by K samples to a pixel."),
        (
            "--jitter/--no-jitter",
            None,
            None,
            "Moves each sample a little, which turns moire into fine grain.",
        ),
        ("--escape-radius", float, "R", "The size of z at which a count ends: 25, or a .kfr's own."),
        ("--smoothing", str, "NAME", "logarithmic or linear: the fraction of a count."),
        ("--tolerance", float, "PIXELS", "How far approximation may move a point."),
    ],
    "Colour": [
        ("--palette", str, "NAME", f"{', '.join(PALETTES)}; colours; or a .kfp, .map or image file."),
        ("--shading", str, "NAME", f"{', '.join(SHADINGS)}."),
        ("--density", float, "FACTOR", "Turns the palette that much faster."),
        ("--offset", float, "TURNS", "Starts the palette later."),
        ("--interior", str, "COLOUR", "Of the set itself, such as #102030 or navy."),
        ("--light-angle", float, "DEGREES", "Where the light comes from; 135 is the top left."),
        ("--light-strength", float, "FACTOR", "0 is flat, and 1 usual."),
        ("--lock-scale/--no-lock-scale", None, None, "Keeps the colour scale that the file's picture has."),
    ],
    "Machines": [
        ("--device", str, "NAME", "cpu, gpu or an index from `bigfix devices`."),
        ("--workers", int, "N", "Starts a local Dask cluster of that many workers."),
        ("--scheduler", str, "ADDRESS", "Uses the Dask cluster at tcp://HOST:PORT."),
        ("--work", PATH, "DIR", "Keeps finished pieces there, to carry on from."),
    ],
}

UNUSUAL: dict[str, dict[str, Any]] = {"--formula": {"multiple": True}, "--unshear": {"is_flag": True}}


class _Shared(click.Option):
    """Remembers the heading under which --help lists a shared option."""

    heading: str


class Command(click.Command):
    """Lists the shared options last in a command's help, under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        options.sort(key=lambda option: isinstance(option, _Shared))
        for heading, group in groupby(options, lambda option: getattr(option, "heading", "Options")):
            with formatter.section(heading):
                formatter.write_dl([row for option in group if (row := option.get_help_record(ctx))])


def shared(*wanted: str, but: tuple[str, ...] = ()) -> Callable[[click.Command], click.Command]:
    """Gives a command the options with those headings or spellings."""

    def add(command: click.Command) -> click.Command:
        for heading, rows in SHARED.items():
            for spelling, kind, placeholder, text in rows:
                if {heading, spelling} & set(wanted) and spelling not in but:
                    option = _Shared(
                        [spelling],
                        type=kind,
                        metavar=placeholder,
                        help=text,
                        default=None,
                        **UNUSUAL.get(spelling, {}),
                    )
                    option.heading = heading
                    command.params.append(option)
        return command

    return add


def _note_unapplied(path: Path, unapplied: list[str]) -> None:
    if unapplied:
        names = [name if name.isprintable() else ascii(name) for name in unapplied[:40]]
        note(f"not applied from {path}: {', '.join(names + ['...'] * (len(unapplied) > 40))}")


def _moved(view: View, options: dict[str, Any]) -> View:
    """Applies the options that change the view.

    The pixel of --at is one of the file's image, or without a file, of the view that the other options give.
    """
    changes = _given(options, "rotate", "stretch", "stretch_angle", "reflect", "escape_radius", "smoothing")
    changes |= {
        name: parse_number(f"--{name}", text) for name, text in _given(options, "re", "im", "zoom").items()
    }
    fractal = _given(options, "power", "julia") | (
        {"formula": names} if (names := options.get("formula")) else {}
    )
    if view == View() and not replace(view, **fractal)._is_mandelbrot:  # other sets lie around zero
        view = replace(view, re=0)
    view = replace(view, **fractal)
    if (size := options.get("size")) is not None:
        changes["width"], changes["height"] = parse_size(size)
    if (limit := options.get("iterations")) is not None:
        changes["limit"] = None if limit.lower() == "auto" else parse_count("--iterations", limit)
    if (at := options.get("at")) is not None:
        if options.get("file") and changes.keys() & {"re", "im"}:
            raise ValueError("--at and --re or --im both say where the centre is; give only one")
        centred = (view if options.get("file") else replace(view, **changes)).at(*parse_pixel(at))
        changes |= {"re": centred.re, "im": centred.im}
    view = replace(view, **changes)
    if (factor := options.get("zoom_by")) is not None:
        view = view.zoomed(parse_number("--zoom-by", factor))
    if options.get("unshear"):
        with progress() as report:
            return unsheared(view, report)
    return view


def _given(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def overridden(recipe: Recipe, options: dict[str, Any], counted: bool = False) -> Recipe:
    """Returns the recipe with the options that were given.

    `counted` says that it will not be iterated again.
    """
    if (palette := options.get("palette")) is not None:
        recipe, unapplied = _palette_files.chosen(recipe, palette, counted)
        _note_unapplied(palette, unapplied)
    style = replace(recipe.style, **_given(options, *STYLE_OPTIONS))
    if options.get("lock_scale") and not style.scale and options.get("file"):
        note(f"{options['file']} has no colour scale, so one is fitted and locked now")
    return replace(
        recipe,
        view=_moved(recipe.view, options),
        style=style,
        **_given(options, "supersample", "method", "tolerance", "jitter"),
    )


def recipe_from(options: dict[str, Any]) -> Recipe:
    """Returns the recipe in the command's file, if it has one, with the options on top."""
    recipe, unapplied = _location.read(options["file"]) if options["file"] else (Recipe(), [])
    _note_unapplied(options["file"], unapplied)
    return overridden(recipe, options)
