"""The `bigfix-mandelbrot` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

import bigfix as bf

from . import _direct, _output
from ._colour import colour
from ._view import View, parse_number, parse_size

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


class Method(StrEnum):
    DIRECT = "direct"


@app.callback()
def main() -> None:
    """Deep Mandelbrot images."""


@app.command()
def render(
    output: Annotated[Path, typer.Option("--output", "-o", help="The PNG file to write.")],
    re: Annotated[str, typer.Option(help="Real part of the centre, to any number of digits.")] = "-0.75",
    im: Annotated[str, typer.Option(help="Imaginary part of the centre.")] = "0",
    zoom: Annotated[str, typer.Option(help="The image is 4 / zoom high.")] = "1",
    iterations: Annotated[int, typer.Option(help="The iteration limit.")] = 1000,
    size: Annotated[str, typer.Option(help="WIDTHxHEIGHT in pixels.")] = "640x360",
    method: Annotated[Method, typer.Option(help="direct: every pixel in full precision.")] = Method.DIRECT,
    data: Annotated[Path | None, typer.Option(help="Also write the counts to this .npz file.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, gpu or an index from `bigfix devices`.")] = None,
) -> None:
    """Render one image."""
    try:
        numbers = parse_number("--re", re), parse_number("--im", im), parse_number("--zoom", zoom)
        view = View(*numbers, *parse_size(size), iterations)
        _output.check_writable("--output", output, ".png")
        if data:
            _output.check_writable("--data", data, ".npz")
        with bf.options(device=device), Progress(console=Console(stderr=True)) as progress:
            task = progress.add_task("Iterating", total=view.height)
            counts = _direct.render(view, lambda rows: progress.advance(task, rows))
        if data:
            _output.write_data(data, view, counts)
        _output.write_image(output, colour(counts))
    except (MemoryError, OSError, RuntimeError, ValueError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(1) from None
