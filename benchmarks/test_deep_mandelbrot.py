"""The renderer on public location files, which are not part of this project.

BIGFIX_LOCATIONS names the folder that holds them, at any depth; docs/mandelbrot/speed.md says which they are.
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gmpy2 import mpq

import bigfix_mandelbrot as mb
from bigfix_mandelbrot._cli._console import Terminal
from bigfix_mandelbrot._iterate._auto_stepper import LONG_ORBIT, AutoStepper
from bigfix_mandelbrot._iterate._gmp_stepper import GmpStepper
from bigfix_mandelbrot._iterate._stepper import OrbitState
from bigfix_mandelbrot._jobs import _cluster, _still
from bigfix_mandelbrot._model._recipe import Recipe
from bigfix_mandelbrot._support._progress import silent

LOCATIONS = Path(os.environ.get("BIGFIX_LOCATIONS", Path(__file__).resolve().parents[2] / "shared/locations"))
# Fraktaler 3.1, whole process: on an H100 at 1920x1080, and on two AVX2 cores at 640x360.
FRAKTALER = {
    "1e14": (0.43, 1.8),
    "1e50": (0.56, 10.0),
    "5e113": (0.52, 2.3),
    "5e227": (1.32, 11.0),
    "4e533": (1.07, 13.7),
    "1e1086": (1.95, 17.3),
}
HYBRIDS = {"flying-fish": "0.66", "batsign": "1.28", "hybrid-evolution": "over 12"}  # with its H100 times
OTHERS = [
    *("binary-decomposition.kfr", "03-seahorse-1e6.kfr", "25-misiurewicz-2-1.kfr"),
    *("icon.f3.toml", "03-seahorse-1e6.f3.toml", "09-deep-6.1e500.f3.toml"),
    *("spiral.toml", "x.toml", "liiiines.toml", "glitch_test_7.toml", "e8000.toml"),
]


def location(name):
    return next(LOCATIONS.rglob(name), None) or pytest.skip(f"{name} is not under {LOCATIONS}")


@pytest.fixture
def size(device):
    return (1920, 1080) if device.kind == "gpu" else (640, 360)


def sized(name, size):
    return replace(mb.read_location(location(name)), width=size[0], height=size[1])


def command(*arguments):
    """Runs it, and returns the most memory that it held, in bytes (on Linux)."""
    process = subprocess.Popen([sys.executable, "-m", "bigfix_mandelbrot", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    return usage.ru_maxrss * 1024


@pytest.fixture
def seconds(benchmark, report):
    def measure(work, remark="", rounds=3, warmup_rounds=1):
        result = benchmark.pedantic(work, rounds=rounds, warmup_rounds=warmup_rounds)
        if benchmark.stats:
            report(benchmark.stats.stats.median, f"s{remark}")
        return result

    return measure


def beside_fraktaler(name, device):
    return f"; Fraktaler {FRAKTALER[name][device.kind == 'cpu']} s"


@pytest.mark.parametrize("name", FRAKTALER)
def test_render_call(seconds, name, size, device):
    """In a warm process, reference orbit included."""
    view = sized(f"{name}.kfr", size)
    assert (seconds(lambda: mb.render(view), beside_fraktaler(name, device)).iterations > 0).mean() > 0.99


@pytest.mark.parametrize("name", FRAKTALER)
def test_whole_command(seconds, name, size, device, tmp_path):
    line = "render", location(f"{name}.kfr"), "--size", "{}x{}".format(*size), "-o", tmp_path / "a.png"
    seconds(lambda: command(*line), beside_fraktaler(name, device))
    assert mb.read_location(tmp_path / "a.png") == sized(f"{name}.kfr", size)


@pytest.mark.filterwarnings("ignore:the iteration limit")
@pytest.mark.parametrize("name", [f"{name}.kfr" for name in FRAKTALER] + OTHERS)
def test_verify(seconds, report, name, size, device):
    if device.kind != "gpu":
        pytest.skip("1,000 deep pixels take hours without a GPU")
    rendering = mb.render(sized(name, size))
    verdict = seconds(lambda: mb.verify(rendering, 1000), rounds=1, warmup_rounds=0)
    report(verdict.agree, f"agree, {verdict.ill_conditioned} ill-conditioned, {len(verdict.wrong)} wrong")
    assert not verdict.wrong


@pytest.mark.parametrize("name", HYBRIDS)
def test_orbits_of_a_hybrid(seconds, name):
    recipe = Recipe(mb.read_location(location(f"{name}.f3.toml")))
    assert seconds(lambda: _still.reference(recipe, silent))[1].orbits


@pytest.mark.parametrize("name", HYBRIDS)
def test_whole_command_on_a_hybrid(seconds, name, size, tmp_path):
    line = "render", location(f"{name}.f3.toml"), "--size", "{}x{}".format(*size), "--supersample", 1
    seconds(lambda: command(*line, "-o", tmp_path / "a.png"), f"; Fraktaler on an H100 {HYBRIDS[name]} s")


@pytest.mark.filterwarnings("ignore:the iteration limit")
def test_beside_a_parabolic_point(seconds, device):
    view = sized("long-centre-orbit.kfr", (1920, 1080) if device.kind == "gpu" else (48, 27))
    assert seconds(lambda: mb.render(view), rounds=1, warmup_rounds=0).iterations.mean() > 10**7


def test_the_deepest_file(seconds, size, device, tmp_path):
    if device.kind != "gpu":
        pytest.skip("its orbit takes many minutes without a GPU")
    line = "render", location("1e114514.kfr"), "--size", "{}x{}".format(*size), "-o", tmp_path / "a.png"
    seconds(lambda: command(*line), rounds=1)


@pytest.mark.parametrize("bits", [3000, 5000, 7400, 10_000, 20_000, 25_000, 50_000, 100_000])
@pytest.mark.parametrize("stepper", [GmpStepper(), AutoStepper(LONG_ORBIT)], ids=["host", "chosen"])
def test_deep_orbit(benchmark, report, stepper, bits):
    """The point is interior, so the gain stays low and every step has all its bits."""
    state = OrbitState((mpq(-39, 100), mpq(58, 100)), bits)

    def step():
        started = time.perf_counter()
        return len(stepper.advance(state, 2000, False).points) / (time.perf_counter() - started)

    report(benchmark.pedantic(step, rounds=3, warmup_rounds=1), "steps/s")


@pytest.mark.filterwarnings("ignore:the iteration limit")
@pytest.mark.parametrize(
    ("name", "size", "limit", "pixels"),
    [
        ("long-centre-orbit.kfr", (16, 9), 4 * 10**7, 144),
        ("minibrot-period-16M.kfr", (32, 18), 13 * 10**7, 32),
    ],
)
def test_verify_long_periods(seconds, report, name, size, limit, pixels):
    """With a lower limit than the file's, since full precision takes every step."""
    rendering = mb.render(replace(sized(name, size), limit=limit))
    verdict = seconds(lambda: mb.verify(rendering, pixels), rounds=1, warmup_rounds=0)
    report(verdict.agree, f"agree, {verdict.ill_conditioned} ill-conditioned, {len(verdict.wrong)} wrong")
    assert not verdict.wrong


@pytest.mark.filterwarnings("ignore:the iteration limit")
def test_verify_at_depth(seconds, report, device):
    if device.kind != "gpu":
        pytest.skip("it takes hours without a GPU")
    rendering = mb.render(replace(sized("1e114514.kfr", (160, 90)), zoom="1e22522", limit=10**6))
    verdict = seconds(lambda: mb.verify(rendering, 64), rounds=1, warmup_rounds=0)
    report(verdict.agree, f"agree, with counts of about {np.median(rendering.iterations):,.0f}")
    assert not verdict.wrong


@pytest.mark.parametrize("name", ["5e227", "1e1086"])
def test_find(seconds, name):
    assert seconds(lambda: mb.find(mb.read_location(location(f"{name}.kfr")))).period > 10**5


def test_poster_memory(seconds, report, tmp_path):
    line = "render", "--size", "16000x9000", "--iterations", 100, "-o", tmp_path / "a.png"
    held = seconds(lambda: command(*line), rounds=1, warmup_rounds=0)
    report(held / 1e9, "GB of host memory")
    assert held < 4e9


def test_film(seconds, report, device, tmp_path):
    if device.kind != "gpu":
        pytest.skip("it takes hours without a GPU")
    line = "zoom", location("5e113.kfr"), "--seconds", 60, "--fps", 30, "--size", "1920x1080"
    seconds(lambda: command(*line, "-o", tmp_path / "a.mp4"), rounds=1, warmup_rounds=0)
    report((tmp_path / "a.mp4").stat().st_size / 1e6, "MB")


@pytest.mark.parametrize("width", [8, 65_500], ids=["smallest tile", "11 MB tile"])
def test_dask_overhead(report, width):
    """What a tile costs on one local worker, beyond what it costs in this process."""
    job = _still.Still(*_still.reference(Recipe(mb.View(3, 3, 1e6, width, 64, 2)), silent))
    indices, make = list(range(8)) * 10, job.start()

    def per_tile(tiles):
        times = [time.perf_counter() for _ in tiles][len(indices) // 4 :]
        return np.diff(times).mean()

    alone = per_tile(job.pack(make(index, lambda samples: None)) for index in indices)
    with _cluster.connected(None, 1, None, Terminal()) as runner:
        spread = per_tile(runner(job, indices, lambda samples: None))
    report(1000 * (spread - alone), f"ms a task, on top of {1000 * alone:.1f} ms")
