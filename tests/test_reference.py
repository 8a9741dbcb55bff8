"""Checks that every public name is documented: in its docstring, with an example that runs, and in api.md."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import bigfix as bf
import bigfix.dask

REFERENCE = (Path(__file__).parents[1] / "docs" / "reference" / "api.md").read_text("utf-8")
EXPORTS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (bf, bf.linalg, bf.dask, bf.fft, bf.special)
    for name in module.__all__
    if name != "LinAlgError"  # NumPy's own class
}
MEMBERS = {
    f"bigfix.{kind.__name__}.{name}": getattr(kind, name)
    for kind in (bf.Array, bf.Complex)
    for name in dir(kind)
    if not name.startswith("_")
}
CALLABLES = EXPORTS | {name: member for name, member in MEMBERS.items() if callable(member)}


def sections(documented):
    """Returns the parts of a NumPy-style docstring by their headings."""
    _, *rest = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(documented.__doc__))
    return dict(zip(rest[::2], rest[1::2], strict=True))


def faults_of_docstring(documented):
    if not documented.__doc__:
        return ["no docstring"]
    parts = sections(documented)
    faults = [] if ">>> " in parts.get("Examples", "") else ["no example"]
    if inspect.isclass(documented):
        return faults
    signature = inspect.signature(documented)
    entries = re.findall(r"(?m)^(\S.*?) : ", parts.get("Parameters", ""))
    described = [name.lstrip("*") for entry in entries for name in entry.split(", ")]
    if described != [name for name in signature.parameters if name != "self"]:
        faults.append(f"the parameters {described} are not those of {signature}")
    if signature.return_annotation not in (None, "None", "Iterator[None]") and "Returns" not in parts:
        faults.append("no result")
    return faults


def test_every_function_describes_its_arguments_and_result_and_has_an_example():
    assert {name: faults for name, x in CALLABLES.items() if (faults := faults_of_docstring(x))} == {}


def test_every_property_has_a_docstring():
    assert [name for name, member in MEMBERS.items() if not member.__doc__] == []


def test_the_reference_has_an_entry_for_every_public_name():
    """An entry is a name at the start of a code span in a table's first column, under the right heading."""
    modules = {
        "Linear algebra": "linalg",
        "Dask arrays": "dask",
        "Fourier transforms": "fft",
        "Special functions": "special",
    }
    entries = defaultdict(set)
    for heading, text in re.findall(r"(?ms)^## (.*?)$(.*?)(?=^## |\Z)", REFERENCE):
        module = f"bigfix.{modules[heading]}" if heading in modules else "bigfix"
        for cell in re.findall(r"(?m)^\|(.*?)(?<!\\)\|", text):
            entries[module].update(re.findall(r"`(\w+)[(`]", cell))
            entries["member"].update(re.findall(r"`[az]\.(\w+)[(`]", cell))
    missing = [name for name in EXPORTS if name.rpartition(".")[2] not in entries[name.rpartition(".")[0]]]
    assert missing + [name for name in MEMBERS if name.rpartition(".")[2] not in entries["member"]] == []


def test_the_examples_in_the_docstrings(tmp_path):
    """They run in a process of their own, with a user's default engine."""
    environment = os.environ | {"BIGFIX_ENGINE": "auto"}
    run = subprocess.run(
        [sys.executable, __file__], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    if run.returncode:
        pytest.fail(run.stdout + run.stderr, pytrace=False)
    assert int(run.stdout.split()[-1]) >= len({x.__doc__ for x in CALLABLES.values()})


def run_examples():
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for text, name in {x.__doc__: name for name, x in CALLABLES.items()}.items():
        runner.run(doctest.DocTestParser().get_doctest(text, {"bf": bf, "np": np}, name, name, 0))
    print(runner.tries)
    return runner.failures


if __name__ == "__main__":
    sys.exit(bool(run_examples()))
