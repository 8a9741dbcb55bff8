"""The `--version` flag of both commands."""

from importlib.metadata import version
from typing import Annotated

import typer


def _show(wanted: bool) -> None:
    if wanted:
        print(f"bigfix {version('bigfix')}")
        raise typer.Exit


VersionFlag = Annotated[
    bool, typer.Option("--version", callback=_show, is_eager=True, help="Show the version.")
]
