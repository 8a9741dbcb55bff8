"""The `bigfix` command."""

import typer

from ._runtime._choice import all_devices, choose, runtime
from ._support._version import VersionFlag

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def main(version: VersionFlag = False) -> None:
    """Very long fixed-point numbers on OpenCL devices."""


@app.command()
def devices() -> None:
    """List the OpenCL devices, their limits, and the one that bigfix chooses."""
    for device in all_devices():
        hardware = device._hardware
        print(f"{device.index}: {device.name} ({device.kind.upper()}, {hardware.driver})")
        print(
            f"   {hardware.units} compute units, {hardware.memory / 2**30:.1f} GiB of memory, "
            f"{hardware.largest_buffer / 2**30:.1f} GiB an array, {hardware.local_memory // 1024} KiB local"
        )
        try:
            runtime(device)
        except RuntimeError as error:
            print(f"   not usable: {error}")
    try:
        chosen = choose(None)
    except RuntimeError as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(1) from None
    print(f"chosen: {chosen.index}: {chosen.name}")
