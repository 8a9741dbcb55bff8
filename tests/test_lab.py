"""The layout lab's rankings and advice, and one small run of its command."""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

LAB = Path(__file__).parents[1] / "benchmarks" / "lab"
advice = SimpleNamespace(**runpy.run_path(str(LAB / "advice.py")))


def case(name, spread, **rates):
    fixed = {"experiment": "Layout by width", "case": name, "spread": spread}
    return [SimpleNamespace(variant=variant, rate=rate, **fixed) for variant, rate in rates.items()]


@pytest.mark.parametrize(
    ("spread", "verdicts"),
    [(0.01, ["best", "0.90 of the best", "0.50 of the best"]), (0.06, ["tie", "tie", "0.50 of the best"])],
)
def test_a_difference_inside_the_spread_is_a_tie(spread, verdicts):
    variants = case("add, 384 bits", spread, tiled=100, transposed=90, rows=50)
    assert [advice.verdict(variant, variants) for variant in variants] == verdicts


def test_the_recommendation_weighs_all_cases():
    timings = case("add, 96 bits", 0, rows=100, tiled=80) + case("add, 384 bits", 0, rows=2, tiled=10)
    assert advice.recommendation(timings) == [
        "Layout at 96 bits: rows. As a share of that speed: tiled 0.80.",
        "Layout at 384 bits: tiled. As a share of that speed: rows 0.20.",
        "The layout to use on this device: tiled. As a share of that speed: rows 0.50.",
    ]


def test_cases_that_agree_outweigh_their_spreads():
    timings = [timing for job in "abcd" for timing in case(f"{job}, 96 bits", 0.15, tiled=100, rows=80)]
    assert advice.recommendation(timings[:2])[-1].endswith("a tie, so take the simplest.")
    assert advice.recommendation(timings)[-1].endswith("tiled. As a share of that speed: rows 0.80.")


def test_the_command_writes_its_results(tmp_path, hardware, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # which turns pytest-benchmark off
    chosen = (
        "test_copy or (direction and both and rows) or (layout_by_width and add and 384 and (tiled or rows))"
    )
    command = [sys.executable, "-m", "pytest", LAB, "-k", chosen, "--megabytes=1", f"--results={tmp_path}"]
    assert "The layout to use on this device: " in subprocess.check_output(command, text=True)
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["device"], results["driver"]) == (hardware.name, hardware.driver)
    assert {timing["variant"] for timing in results["timings"]} >= {"measured", "tiled", "rows"}
    assert "% of copy" in (tmp_path / "results.md").read_text()
    assert (tmp_path / "layout-by-width.png").read_bytes().startswith(b"\x89PNG")
