"""An oracle that shares no code with the renderer, and ways to run the command."""

import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from gmpy2 import mpq, mpz
from PIL import Image

from bigfix_mandelbrot._cli._cli import app

SHARED = Path(__file__).resolve().parents[3] / "shared" / "locations"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared location files are absent")

SEAHORSE = "-0.7436438870371587047521915061147707", "0.131825904205311970493132056385139"


def turn(degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[c, -s], [s, c]])


def stretched(degrees, factor):
    return turn(degrees) @ np.diag([factor, 1 / factor]) @ turn(-degrees)


@cache
def count(re, im, limit, bits):
    cx, cy, x, y = mpz(re * 2**bits), mpz(im * 2**bits), 0, 0
    for n in range(1, limit + 1):
        x, y = ((x + y) * (x - y) >> bits) + cx, (2 * x * y >> bits) + cy
        if max(abs(x), abs(y)) >> bits > 16 and x * x + y * y > 625 << 2 * bits:
            return n
    return -1


def exact_counts(view, nudge=(0, 0)):
    """By the definition of a view, with integers of ample precision."""
    pixel = 4 / mpq(str(view.zoom)) / view.height
    matrix = turn(view.rotate) @ stretched(view.stretch_angle, view.stretch)
    counts = np.empty((view.height, view.width), np.int64)
    for j, i in np.ndindex(counts.shape):
        up = (view.height / 2 - j - 0.5) * (-1 if view.reflect else 1)
        x, y = (matrix @ np.add([i + 0.5 - view.width / 2, up], nudge)).tolist()
        point = mpq(str(view.re)) + pixel * mpq(x), mpq(str(view.im)) + pixel * mpq(y)
        counts[j, i] = count(*point, view.limit, 120 + pixel.denominator.bit_length())
    return counts


def assert_exact(rendering):
    """Every count is the exact one, unless that changes within a millionth of a pixel."""
    view, exact = rendering.view, exact_counts(rendering.view)
    differ = rendering.iterations != exact
    assert differ.mean() < 0.1
    for nudge in (1e-6, 0), (-1e-6, 0), (0, 1e-6), (0, -1e-6):
        if differ.any():
            differ &= exact_counts(view, nudge) == exact
    assert not differ.any(), (rendering.iterations[differ], exact[differ])


def command(*arguments, status=0):
    """Runs it in this process, and returns all that it printed."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def start(*arguments, **options):
    """Runs it as a process of its own."""
    line = [sys.executable, "-m", "bigfix_mandelbrot", *map(str, arguments)]
    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def arrays(path):
    with np.load(path) as data:
        return {name: data[name].tolist() for name in data}


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}
