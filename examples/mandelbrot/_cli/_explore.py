"""Defines the command `explore`. Its web server is imported only when it runs."""

import os
import sys
import threading
from contextlib import suppress
from typing import Any

import click

from .._support._extras import optional
from ._console import errors_reported, note
from ._options import PATH, Command, recipe_from, shared


def _open_browser(address: str) -> None:
    import webbrowser

    # Without a desktop, a text browser would take over the terminal.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


@shared("View", "Formula", "Orientation", "Colour", "--device")
@click.command(cls=Command)
@click.argument("file", type=PATH, required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port on 127.0.0.1. By default, the first free one from 8642.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def explore(port: int | None, no_browser: bool, **options: Any) -> None:
    """Explore in the browser.

    It starts at the location in FILE, or else at the whole set. Options override the file.
    """
    with errors_reported():
        for module in "starlette", "uvicorn", "websockets":
            optional(module, "explore", "the explorer")
        from .._explore import _server

        recipe, limit_is_set = recipe_from(options), options["iterations"] is not None
        with _server.explorer(recipe, limit_is_set, options["device"], port) as explorer:
            print(explorer.address, flush=True)
            if "SSH_CONNECTION" in os.environ:
                note(
                    f"your own machine needs a tunnel: ssh -L {explorer.port}:127.0.0.1:{explorer.port} HOST"
                )
            note("open that address in a browser; Ctrl-C stops the explorer")
            if not no_browser:
                _open_browser(explorer.address)
            with suppress(KeyboardInterrupt):
                explorer.run()
