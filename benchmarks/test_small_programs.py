"""Small programs beside mpmath: single calls, and whole scripts on their first and later runs."""

import os
import subprocess
import sys
import time
import timeit
from pathlib import Path

import mpmath
import numpy as np
import pytest

import bigfix as bf

ROOT, PROGRAMS = Path(__file__).parent.parent, Path(__file__).parent / "programs"
DOCTEST = """
import doctest, sys
text = open(sys.argv[1], encoding="utf-8").read().replace("```", "\\n")
examples = doctest.DocTestParser().get_doctest(text, {}, "", "", 0)
sys.exit(doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed)
"""
SCRIPTS = {
    "README": ["-c", DOCTEST, ROOT / "README.md"],
    "tutorial": ["-c", DOCTEST, ROOT / "docs" / "tutorial.md"],
    "pslq": [PROGRAMS / "pslq.py"],
    "burgers": [PROGRAMS / "burgers.py"],
}


@pytest.mark.parametrize("call", ["bool(x * x < 2)", "v[3]", "float(v.sum())", "exp(x)", "v * v + v"])
def test_call(call, report):
    """`x` is a scalar of 384 bits, and `v` has 16 elements."""
    x, results = bf.array("1/3", bits=384), []
    with bf.options(engine="auto"), mpmath.workprec(384):
        y = mpmath.mpf(1) / 3
        ours, theirs = {"x": x, "v": x * np.arange(16)}, {"x": y, "v": np.array([y * k for k in range(16)])}
        for library, names in (bf, ours), (mpmath, theirs):
            names["exp"] = library.exp
            seconds = min(timeit.repeat(call, globals=names, number=1000, repeat=20)) / 1000
            report(1e6 * seconds, f"us in {library.__name__}")
            results.append(np.asarray(eval(call, names), float))
    assert np.allclose(*results, rtol=1e-15, atol=0)


@pytest.fixture
def seconds(tmp_path):
    """Times a whole process, whose caches are empty at first. Each script checks its own result."""
    caches = dict.fromkeys(["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"], str(tmp_path / "cache"))

    def measure(*arguments):
        started, environment = time.perf_counter(), os.environ | caches | {"BIGFIX_ENGINE": "auto"}
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, check=True)
        return time.perf_counter() - started

    return measure


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, seconds, report):
    report(seconds(*SCRIPTS[name]), "s on the first run")
    report(min(seconds(*SCRIPTS[name]) for _ in range(4)), "s on the best of four later runs")


@pytest.mark.parametrize("name", ["pslq", "burgers"])
def test_script_in_mpmath(name, seconds, report):
    report(seconds(*SCRIPTS[name], "mpmath"), "s")
