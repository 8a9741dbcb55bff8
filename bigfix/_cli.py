"""The `bigfix` command."""

import click

from ._runtime._choice import all_devices, choose, runtime


@click.group()
@click.version_option(package_name="bigfix", message="bigfix %(version)s")
def app() -> None:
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
        click.echo(f"error: {error}", err=True)
        raise SystemExit(1) from None
    print(f"chosen: {chosen.index}: {chosen.name}")
