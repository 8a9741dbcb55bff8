"""The `bigfix` command, which lists the devices and tests one against gmpy2."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ._runtime._choice import all_devices, choose, runtime
from ._support._progress import progress_bars


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Turns an expected error into one line and the exit status 1, without a traceback."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        click.echo(f"error: {error}", err=True)
        raise SystemExit(1) from None


@click.group()
@click.version_option(package_name="bigfix", message="bigfix %(version)s")
def app() -> None:
    """Very long fixed-point numbers on OpenCL devices."""


@app.command()
@_plain_errors()
def devices() -> None:
    """List the OpenCL devices, their limits, and the one that bigfix chooses."""
    for device in all_devices():
        hardware = device._hardware
        print(f"{device.index}: {device.name} ({device.kind.upper()}, {hardware.driver})")
        print(
            f"   {hardware.units} compute units, {hardware.memory / 2**30:.1f} GiB of memory, "
            f"{hardware.largest_buffer / 2**30:.1f} GiB an array, {hardware.local_memory // 1024} KiB local"
        )
        if hardware.target:
            print(f"   planned as {hardware.target}, by BIGFIX_TARGET")
        try:
            runtime(device)
        except RuntimeError as error:
            print(f"   not usable: {error}")
    chosen = choose(None)
    print(f"chosen: {chosen.index}: {chosen._hardware.name}")


@app.command()
@click.option(
    "--seconds",
    type=click.FloatRange(0, 10**7),
    default=120,
    show_default=True,
    help="No case starts after this time.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Another seed draws other cases.")
@click.option("--case", type=click.IntRange(0), help="Run only the case with this number.")
@click.option("--device", help="cpu, gpu, or an index from `bigfix devices`.")
@_plain_errors()
def check(seconds: float, seed: int, case: int | None, device: str | None) -> None:
    """Compare every kind of operation with gmpy2, on random widths and batches.

    The exit status is 1 if any kernel gave a wrong result, even one that bigfix caught and redid.
    """
    from ._check._run import Run

    runtime(chosen := choose(device))
    with progress_bars(0, transient=True) as report, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* miscompiled a kernel")  # the report has them all
        total = seconds if case is None else None
        run = Run(chosen, seed, lambda text, elapsed: report(text, elapsed, total))
        run.cases_for(seconds) if case is None else run.case(case)
    print(run.report())
    raise SystemExit(1 if run.failures else 0)
