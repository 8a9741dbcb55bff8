"""Turns pytest-benchmark's timings into rates, and prints them as a table."""

import os

import pytest

os.environ.setdefault("BIGFIX_ENGINE", "device")  # test_small_programs.py times the automatic choice

import bigfix as bf

collect_ignore = ["lab"]  # which is a command of its own
_rows = []


@pytest.fixture(scope="session")
def device():
    return bf.zeros(1, bits=96).device


@pytest.fixture
def calls(device):
    """Several calls to a wait on a GPU, where one takes under a millisecond."""
    return 20 if device.kind == "gpu" else 1


@pytest.fixture
def report(request):
    """report(figure, unit) adds a line to the table."""
    name = request.node.name.removeprefix("test_")
    return lambda figure, unit: _rows.append(f"{name:44} {figure:12,.{3 if figure > 0.1 else 6}f} {unit}")


@pytest.fixture
def rate(benchmark, report):
    """rate(work, count, unit) times `work` by the wall clock, device included, and returns its result."""

    def measure(work, count, unit, calls=1, rounds=7):
        def timed():
            for _ in range(calls):
                result = work()
            bf.synchronize()
            return result

        timed(), timed()  # compiles, and touches the memory of two results, since one outlives its round
        result = benchmark.pedantic(timed, rounds=rounds)
        if benchmark.stats:
            stats = benchmark.stats.stats
            benchmark.extra_info.update(rate=count * calls / stats.median, unit=unit)
            report(benchmark.extra_info["rate"], f"{unit}, spread {stats.iqr / stats.median:.0%}")
        return result

    return measure


def pytest_terminal_summary(terminalreporter):
    if _rows:
        terminalreporter.section(f"medians on {bf.zeros(1, bits=96).device.name}")
    for row in _rows:
        terminalreporter.line(row)
