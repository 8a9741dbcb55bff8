"""The layout lab's options and fixtures. Run it with `pytest benchmarks/lab`."""

import os
import time
from pathlib import Path

import pytest
from advice import recommendation
from bench import Bench, Sweep, device_clock
from report import tables, write_results

import bigfix as bf
from bigfix._backend._cutoffs import ENGINES
from bigfix._runtime._device import Runtime

# Left to the scheduler, PoCL's threads often share a core for a whole short kernel.
os.environ.setdefault("POCL_AFFINITY", "1")
Runtime.profiling = True
_timings, _started = [], time.monotonic()
SECONDS = 240


def pytest_addoption(parser):
    group = parser.getgroup("layout lab")
    group.addoption("--long", action="store_true", help="the long sweep: more widths, workers and rounds")
    group.addoption("--engine", default="blocked", choices=list(ENGINES), help="for layouts and strides")
    group.addoption("--results", default="lab-results", type=Path, help="the folder for tables and plots")
    group.addoption("--megabytes", type=int, help="of each operand; by default, more than the caches hold")
    group.addoption(
        "--seconds", type=float, help=f"after which cases are skipped: {SECONDS}, or none if --long"
    )


def _sweep(config):
    return Sweep(bf.zeros(1, bits=96).device, *map(config.getoption, ("long", "engine", "megabytes")))


def pytest_configure(config):
    config.option.benchmark_quiet = True  # the lab prints tables of its own
    if (config.getoption("megabytes") or 1) < 1:
        raise pytest.UsageError("--megabytes must be at least 1")
    try:
        config.getoption("results").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise pytest.UsageError(f"--results: {error}") from None


def pytest_generate_tests(metafunc):
    """Parametrizes each test argument that is named after one of the sweep's lists."""
    for name, values in _sweep(metafunc.config).lists.items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, values)


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.benchmark(timer=device_clock))


@pytest.fixture
def bench(benchmark, pytestconfig):
    seconds = pytestconfig.getoption("seconds") or (not pytestconfig.getoption("long") and SECONDS)
    if seconds and time.monotonic() - _started > seconds:
        pytest.skip(f"{seconds:g} s have passed; raise --seconds to run the rest")
    return Bench(benchmark, _sweep(pytestconfig), _timings)


def pytest_terminal_summary(terminalreporter, config):
    if not _timings:
        return
    sweep, folder = _sweep(config), config.getoption("results")
    advice = recommendation(_timings)
    if sweep.in_cache:
        advice.append(f"Operands of {sweep.bytes >> 20} MiB may fit the caches. Those of --long do not.")
    write_results(folder, sweep, _timings, advice)
    terminalreporter.section(str(sweep))
    terminalreporter.line(tables(_timings))
    terminalreporter.section(f"recommendation (tables, plots and JSON are in {folder})")
    for sentence in advice:
        terminalreporter.line(f"- {sentence}")
