"""The `bigfix-mandelbrot` command.

A quick render takes less time than importing Pillow, rich and asyncio would, so each waits for its use.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import bigfix as bf
from bigfix._support._version import VersionFlag

from .._formats import _data, _location, _outputs
from .._iterate import _find, _verify
from .._jobs import _render
from .._jobs._session import Machines
from .._model import _counts
from .._model._recipe import Recipe
from .._support._files import check_writable
from . import _options as o
from ._console import Terminal, errors_reported, progress

WRONG_PIXELS = 3  # the exit status

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"token_normalize_func": lambda name: name.lower().replace("color", "colour")},
)

Outputs = Annotated[
    list[Path],
    typer.Option("--output", "-o", help="A .png, .jpg, .npz, .exr, .kfr or .f3.toml file. May be repeated."),
]


def _announce(verdict: _verify.Verdict) -> None:
    agree, ill, wrong = verdict
    total = agree + ill + len(wrong)
    print(f"verified {total} pixels: {agree} agree, {ill} ill-conditioned, {len(wrong)} wrong")
    for column, row, rendered, exact in wrong[:10]:
        print(f"wrong: column {column}, row {row} has the count {rendered}, and should have {exact}")
    if wrong:
        raise typer.Exit(WRONG_PIXELS)


@app.callback()
def main(version: VersionFlag = False) -> None:
    """Deep Mandelbrot images and films."""


@app.command()
def render(
    context: typer.Context,
    output: Outputs,
    file: o.File = None,
    data: Annotated[Path | None, typer.Option(help="Also write the counts to this .npz file.")] = None,
    verify: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Check N pixels in full precision.")
    ] = None,
    re: o.Re = None,
    im: o.Im = None,
    zoom: o.Zoom = None,
    iterations: o.Iterations = None,
    size: o.Size = None,
    rotate: o.Rotate = None,
    stretch: o.Stretch = None,
    stretch_angle: o.StretchAngle = None,
    reflect: o.Reflect = None,
    method: o.Method = None,
    supersample: o.Supersample = None,
    tolerance: o.Tolerance = None,
    palette: o.Palette = None,
    shading: o.Shading = None,
    density: o.Density = None,
    device: o.Device = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    work: o.WorkFolder = None,
) -> None:
    """Render one image."""
    with errors_reported():
        recipe = o.recipe_from(context.params)
        for path in output:
            _outputs.check(path)
        if data:
            check_writable("--data", data, ".npz")
        with bf.options(device=device):
            paths, machines = [*output, data] if data else output, Machines(device, workers, scheduler, work)
            verdict = _render.render(recipe, paths, verify, machines, Terminal())
    if verdict:
        _announce(verdict)


@app.command("zoom")
def film(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .mp4, .mov or .mkv file.")],
    file: o.File = None,
    seconds: Annotated[float, typer.Option(help="The length of the film.")] = 30,
    fps: Annotated[float, typer.Option(help="Frames a second.")] = 30,
    crf: Annotated[
        int, typer.Option(min=0, max=51, help="H.264's rate factor; lower is finer and larger.")
    ] = 21,
    re: o.Re = None,
    im: o.Im = None,
    zoom: o.Zoom = None,
    iterations: o.Iterations = None,
    size: o.Size = None,
    rotate: o.Rotate = None,
    stretch: o.Stretch = None,
    stretch_angle: o.StretchAngle = None,
    reflect: o.Reflect = None,
    tolerance: o.Tolerance = None,
    palette: o.Palette = None,
    shading: o.Shading = None,
    density: o.Density = None,
    device: o.Device = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    work: o.WorkFolder = None,
) -> None:
    """Make a film that zooms from the whole set to a location."""
    from .._jobs import _zoom

    with errors_reported():
        recipe = o.recipe_from(context.params)
        with bf.options(device=device):
            _zoom.film(
                recipe, output, seconds, fps, crf, Machines(device, workers, scheduler, work), Terminal()
            )


@app.command()
def colour(
    context: typer.Context,
    data: Annotated[Path, typer.Argument(help="The .npz file of a render.")],
    output: Outputs,
    palette: o.Palette = None,
    shading: o.Shading = None,
    density: o.Density = None,
    device: o.Device = None,
) -> None:
    """Colour stored counts, without iterating."""
    with errors_reported():
        tiles = _data.Stored(data)
        recipe = o.overridden(tiles.recipe, context.params)
        for path in output:
            _outputs.check(path)
        survey = _counts.survey(recipe.grid(), tiles)
        with bf.options(device=device):
            for path in output:
                _outputs.write(path, recipe, tiles, survey)


@app.command()
def find(
    context: typer.Context,
    output: Annotated[
        list[Path], typer.Option("--output", "-o", help="A .kfr or .f3.toml file. May be repeated.")
    ],
    file: o.File = None,
    re: o.Re = None,
    im: o.Im = None,
    zoom: o.Zoom = None,
    iterations: Annotated[
        str | None, typer.Option(metavar="N", help="The highest period to look for.")
    ] = None,
    size: o.Size = None,
) -> None:
    """Go from a view to its nearest minibrot, and write that location."""
    with errors_reported():
        recipe = o.overridden(_location.read(file)[0] if file else Recipe(), context.params)
        for path in output:
            check_writable("--output", path, *_location.SUFFIXES)
        with progress() as report:
            found, period = _find.find(recipe.view, report)
        for path in output:
            _location.write(path, replace(recipe, view=found))
    print(f"period {period}, zoom {found.zoom}, iteration limit {found.limit}")
