"""The options that several commands share, and how they override a file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from .._formats import _location
from .._model._palettes import PALETTES
from .._model._parsing import parse_count, parse_number, parse_size
from .._model._recipe import SHADINGS, Recipe
from ._console import note


def _option(panel: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


File = Annotated[
    Path | None,
    typer.Argument(
        help="A .kfr, .f3.toml or .toml location, or a PNG, JPEG or EXR with one. Options override it."
    ),
]
Re = Annotated[str | None, _option("View", "Real part of the centre, to any number of digits.", "X")]
Im = Annotated[str | None, _option("View", "Imaginary part of the centre.", "Y")]
Zoom = Annotated[str | None, _option("View", "The image is 4 / zoom high.", "Z")]
Iterations = Annotated[str | None, _option("View", "The iteration limit, or auto.", "N")]
Size = Annotated[str | None, _option("View", "In pixels, such as 1920x1080.", "WxH")]
Rotate = Annotated[float | None, _option("View", "Turns the view anticlockwise in the plane.", "DEGREES")]
Stretch = Annotated[
    float | None, _option("View", "Lengthens the view one way, shortens it across.", "FACTOR")
]
StretchAngle = Annotated[float | None, _option("View", "The way in which it is lengthened.", "DEGREES")]
Reflect = Annotated[bool | None, _option("View", "Makes the imaginary axis point down.")]
Method = Annotated[str | None, _option("Method", "auto, perturbation, or direct: full precision.", "NAME")]
Supersample = Annotated[int | None, _option("Method", "K by K samples to a pixel.", "K")]
Tolerance = Annotated[float | None, _option("Method", "How far approximation may move a point.", "PIXELS")]
Palette = Annotated[str | None, _option("Colour", f"{', '.join(PALETTES)}.", "NAME")]
Shading = Annotated[str | None, _option("Colour", f"{', '.join(SHADINGS)}.", "NAME")]
Density = Annotated[float | None, _option("Colour", "Turns the palette that much faster.", "FACTOR")]
Device = Annotated[str | None, _option("Machines", "cpu, gpu or an index from `bigfix devices`.")]
Workers = Annotated[int | None, _option("Machines", "Starts a local Dask cluster of that many workers.", "N")]
Scheduler = Annotated[str | None, _option("Machines", "Uses the Dask cluster at tcp://HOST:PORT.", "ADDRESS")]
WorkFolder = Annotated[
    Path | None, _option("Machines", "Keeps finished pieces there, to carry on from.", "DIR")
]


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
    recipe, unapplied = _location.read(Path(options["file"])) if options["file"] else (Recipe(), [])
    if unapplied:
        names = [name if name.isprintable() else ascii(name) for name in unapplied[:40]]
        note(f"not applied from {options['file']}: {', '.join(names + ['...'] * (len(unapplied) > 40))}")
    return overridden(recipe, options)
