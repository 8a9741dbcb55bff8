"""Runs `bigfix-mandelbrot` as a process: it handles SIGTERM, and exits without a slow teardown."""

import os
import signal
import sys

from ._cli._startup import imported_app


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # tidies up as Ctrl-C does
    try:
        imported_app()(prog_name="bigfix-mandelbrot")
    except SystemExit as end:
        # Every file is closed by now, and taking the drivers down in order takes longer than a quick render.
        # Dask does have things to tidy.
        if end.code or "distributed" in sys.modules:
            raise
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    main()
