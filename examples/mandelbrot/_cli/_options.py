"""The options that several commands share, and how they override a file."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from .._formats import _location
from .._model._palettes import PALETTES
from .._model._parsing import parse_count, parse_number, parse_size
from .._model._recipe import SHADINGS, Recipe
from ._console import note

PATH = click.Path(path_type=Path, readable=False)
# Each option's spelling, type, placeholder and help, under the heading that --help gives it.
SHARED: dict[str, list[tuple[str, Any, str | None, str]]] = {
    "View": [
        ("--re", str, "X", "Real part of the centre, to any number of digits."),
        ("--im", str, "Y", "Imaginary part of the centre."),
        ("--zoom", str, "Z", "The image is 4 / zoom high."),
        ("--iterations", str, "N", "The iteration limit, or auto."),
        ("--size", str, "WxH", "In pixels, such as 1920x1080."),
    ],
    "Orientation": [
        ("--rotate", float, "DEGREES", "Turns the view anticlockwise in the plane."),
        ("--stretch", float, "FACTOR", "Lengthens the view one way, and shortens it across."),
        ("--stretch-angle", float, "DEGREES", "The way in which it is lengthened."),
        ("--reflect/--no-reflect", None, None, "Makes the imaginary axis point down."),
    ],
    "Method": [
        ("--method", str, "NAME", "auto, perturbation, or direct: full precision."),
        ("--supersample", int, "K", "K by K samples to a pixel."),
        ("--tolerance", float, "PIXELS", "How far approximation may move a point."),
    ],
    "Colour": [
        ("--palette", str, "NAME", f"{', '.join(PALETTES)}."),
        ("--shading", str, "NAME", f"{', '.join(SHADINGS)}."),
        ("--density", float, "FACTOR", "Turns the palette that much faster."),
    ],
    "Machines": [
        ("--device", str, "NAME", "cpu, gpu or an index from `bigfix devices`."),
        ("--workers", int, "N", "Starts a local Dask cluster of that many workers."),
        ("--scheduler", str, "ADDRESS", "Uses the Dask cluster at tcp://HOST:PORT."),
        ("--work", PATH, "DIR", "Keeps finished pieces there, to carry on from."),
    ],
}


class _Shared(click.Option):
    heading: str


class Command(click.Command):
    """Its help has the shared options last, under their headings."""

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
                    option = _Shared([spelling], type=kind, metavar=placeholder, help=text, default=None)
                    option.heading = heading
                    command.params.append(option)
        return command

    return add


def overridden(recipe: Recipe, options: dict[str, Any]) -> Recipe:
    """The recipe with those of a command's options that were given."""

    def given(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names if options.get(name) is not None}

    view = given("rotate", "stretch", "stretch_angle", "reflect")
    view |= {name: parse_number(f"--{name}", text) for name, text in given("re", "im", "zoom").items()}
    if (size := options.get("size")) is not None:
        view["width"], view["height"] = parse_size(size)
    if (limit := options.get("iterations")) is not None:
        view["limit"] = None if limit.lower() == "auto" else parse_count("--iterations", limit)
    return replace(
        recipe,
        view=replace(recipe.view, **view),
        style=replace(recipe.style, **given("palette", "shading", "density")),
        **given("supersample", "method", "tolerance"),
    )


def recipe_from(options: dict[str, Any]) -> Recipe:
    """What the command's file asks for, if it has one, and its options on top."""
    recipe, unapplied = _location.read(options["file"]) if options["file"] else (Recipe(), [])
    if unapplied:
        names = [name if name.isprintable() else ascii(name) for name in unapplied[:40]]
        note(f"not applied from {options['file']}: {', '.join(names + ['...'] * (len(unapplied) > 40))}")
    return overridden(recipe, options)
