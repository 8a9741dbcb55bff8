"""The command `bigfix check`."""

import numpy as np
import pytest
from click.testing import CliRunner
from marking import write_marks
from miscompiling import RESIDENT, faulty_device

import bigfix as bf
from bigfix import _cli
from bigfix._backend import _checked
from bigfix._check import _draw, _run
from bigfix._numbers._marks import Mark


def check(*arguments):
    return CliRunner().invoke(_cli.app, ["check", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("number", range(len(_run.KINDS)), ids=_run.KINDS)
def test_each_kind_of_case(number, hardware, monkeypatch):
    monkeypatch.setattr(_run, "FIRST_REACH", 0)
    monkeypatch.setattr(_run, "OTHER_LAYOUTS", 0)
    result = check("--case", number)
    assert result.exit_code == 0, result.output
    assert f"{hardware.name}, {hardware.driver}" in result.output
    assert " and 0 results" not in result.output
    assert result.output.endswith("No result was wrong, and no kernel was dropped.\n")


def test_a_short_run_says_what_it_left_out():
    assert "\nNot reached: sum, quotient, " in check("--seconds", 0).output


@pytest.mark.parametrize(
    ("caught", "words"), [(True, "dropped the kernel for"), (False, "results are wrong")]
)
def test_a_wrong_kernel_fails_it_whether_it_was_caught_or_not(caught, words, monkeypatch):
    device = faulty_device("SET_R(w, sum);", "SET_R(w, sum + 1);", only_with=RESIDENT)
    monkeypatch.setattr(_cli, "choose", lambda wanted: device)
    monkeypatch.setattr(_run, "FIRST_REACH", 0)
    if not caught:
        monkeypatch.setattr(_checked, "_agree", lambda got, expected: True)
    result = check("--case", list(_run.KINDS).index("loop"))
    assert result.exit_code == 1
    assert [words in line for line in result.output.splitlines() if line.startswith("FAILED: ")] == [True]


@pytest.mark.parametrize(
    ("outcomes", "wrong"),
    [([5, "OVERFLOW"], 0), ([5, 2**95], 0), ([6, "OVERFLOW"], 1), ([5, 7], 1), (["DOMAIN", "DOMAIN"], 2)],
)
def test_values_and_marks_are_both_compared(outcomes, wrong, hardware):
    array, case = bf.from_raw([5, 7], bits=96), _draw.Case("", hardware, 0, print)
    write_marks(array._storage, np.array([0, Mark.OVERFLOW], np.uint8))
    case.compare(array, outcomes)
    assert (case.results, case.wrong) == (2, wrong)


def test_a_device_that_does_not_exist():
    result = check("--device", 99)
    assert (result.exit_code, result.output[:29]) == (1, "error: device must be 'cpu', ")
