"""Defines the commands `render`, `zoom`, `colour` and `find` of `bigfix-mandelbrot`.

A quick render takes less time than importing Pillow, rich and asyncio would, so each waits for its use. For
the same reason this is built on click, and not on typer, which imports pydantic.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.exceptions import Exit

from .._formats import _location, _npz, _outputs
from .._iterate import _find, _verify
from .._jobs import _render, _still
from .._jobs._session import Machines
from .._model import _counts
from .._model._recipe import Recipe
from .._support import _opencl
from .._support._files import check_writable
from ._console import Terminal, errors_reported, progress
from ._explore import explore
from ._options import PATH, SHARED, Command, overridden, recipe_from, shared

WRONG_PIXELS = 3  # the exit status
ANY_OUTPUT = "A .png, .jpg, .npz, .exr, .kfr or .f3.toml file. May be repeated."
ABOUT_FILE = "FILE is a location, such as a .kfr or a .f3.toml, or an image with one. Options override it."

bit_depth = click.option("--bit-depth", type=int, metavar="N", help="8 or 16 bits a channel, in a PNG.")
file_argument = click.argument("file", type=PATH, required=False)


def _output(text: str, multiple: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--output", "-o", type=PATH, required=True, multiple=multiple, help=text)


def _machines(options: dict[str, Any]) -> Machines:
    return Machines(*(options[name] for name in Machines._fields))


def _announce(verdict: _verify.Verdict) -> None:
    agree, ill, wrong = verdict
    total = agree + ill + len(wrong)
    print(f"verified {total} pixels: {agree} agree, {ill} ill-conditioned, {len(wrong)} wrong")
    for column, row, rendered, exact in wrong[:10]:
        print(f"wrong: column {column}, row {row} has the count {rendered}, and should have {exact}")
    if wrong:
        raise Exit(WRONG_PIXELS)


@click.group(context_settings={"token_normalize_func": lambda name: name.lower().replace("color", "colour")})
@click.version_option(package_name="bigfix", message="bigfix %(version)s")
def app() -> None:
    """Render deep images and films of the Mandelbrot set and its kin."""


app.add_command(explore)


@shared(*SHARED)
@app.command(cls=Command, help=f"Render one image.\n\n{ABOUT_FILE}")
@file_argument
@_output(ANY_OUTPUT)
@click.option("--data", type=PATH, help="Also write the counts to this .npz file.")
@click.option("--verify", type=click.IntRange(1), metavar="N", help="Check N pixels in full precision.")
@bit_depth
def render(
    output: tuple[Path, ...], data: Path | None, verify: int | None, bit_depth: int | None, **options: Any
) -> None:
    with errors_reported():
        recipe = _outputs.with_bit_depth(recipe_from(options), bit_depth, output)
        for path in output:
            _outputs.check(path, recipe.view)
        if data:
            check_writable("--data", data, ".npz")
        with _opencl.using(options["device"]):
            paths = [*output, data] if data else [*output]
            verdict = _render.render(recipe, paths, verify, _machines(options), Terminal())
    if verdict:
        _announce(verdict)


@shared(*SHARED, but=("--method", "--jitter/--no-jitter"))
@app.command("zoom", cls=Command, help=f"Make a film that zooms in from the whole set.\n\n{ABOUT_FILE}")
@file_argument
@_output("A .mp4, .mov or .mkv file; or NAME.png, for NAME-00001.png and so on.", multiple=False)
@click.option("--seconds", default=30.0, show_default=True, help="The length of the film.")
@click.option("--hold", default=0.0, metavar="SECONDS", help="Shows the last frame for that much longer.")
@click.option("--start-zoom", metavar="Z", help="That of the first frame, in place of the whole set.")
@click.option(
    "--ease", type=float, metavar="SECONDS", help="To speed up and to slow down. By default a tenth."
)
@click.option("--spin", default=0.0, metavar="DEGREES", help="Turns the picture anticlockwise on the way.")
@click.option("--cycle", default=0.0, metavar="TURNS", help="Turns the palette so often a second.")
@click.option("--fps", default=30.0, show_default=True, help="Frames a second.")
@click.option(
    "--crf",
    type=click.IntRange(0, 51),
    metavar="N",
    default=21,
    show_default=True,
    help="H.264's rate factor; lower is finer and larger.",
)
def film(output: Path, **options: Any) -> None:
    from .._jobs import _zoom

    with errors_reported():
        recipe = recipe_from(options)
        with _opencl.using(options["device"]):
            film_options = _zoom.FilmOptions(*(options[name] for name in _zoom.FilmOptions._fields))
            recipe = replace(recipe, supersample=recipe.supersample if options["supersample"] else 1)
            _zoom.film(recipe, output, film_options, _machines(options), Terminal())


@shared("Colour", "--device")
@app.command(cls=Command)
@click.argument("data", type=PATH)
@_output(ANY_OUTPUT)
@bit_depth
def colour(data: Path, output: tuple[Path, ...], bit_depth: int | None, **options: Any) -> None:
    """Colour stored counts, without iterating.

    DATA is the .npz or the EXR of a render.
    """
    with errors_reported():
        recipe, tiles = _npz.read(data)
        recipe = _outputs.with_bit_depth(overridden(recipe, options, counted=True), bit_depth, output)
        for path in output:
            _outputs.check(path, recipe.view)
        survey = _counts.survey(recipe.grid(), tiles)
        with _opencl.using(options["device"]):
            for path in output:
                _outputs.write(path, recipe, tiles, survey)


@shared("View", "Formula", "--device", but=("--iterations", "--julia"))
@app.command(cls=Command, help=f"Find a minibrot in a view, and write its location.\n\n{ABOUT_FILE}")
@file_argument
@_output("A .kfr or .f3.toml file. May be repeated.")
@click.option("--iterations", metavar="N", help="The highest period to look for.")
@click.option("--depth", default=1.0, metavar="SHARE", help="Zooms only that share of the way, such as 0.75.")
def find(output: tuple[Path, ...], depth: float, **options: Any) -> None:
    with errors_reported():
        recipe = overridden(_location.read(options["file"])[0] if options["file"] else Recipe(), options)
        for path in output:
            check_writable("--output", path, *_location.SUFFIXES)
        with _opencl.using(options["device"]), progress() as report:
            found, period = _find.find(recipe.view, report, depth)
            found = found if found.limit else _still.reference(Recipe(found), report)[0].view
        for path in output:
            _location.write(path, replace(recipe, view=found))
    print(f"period {period}, zoom {found.zoom}, iteration limit {found.limit}")
