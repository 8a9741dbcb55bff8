"""Runs a traced program on gmpy2 integers, to try its arithmetic at any width with no compiling."""

import itertools
import math
from functools import cache

from bigfix._ir._interpreter import Interpreter
from bigfix._memory._transfer import download
from bigfix._numbers._convert import word_raws
from bigfix._numbers._marks import FRACTION, UNDECIDED, Mark
from bigfix._runtime._choice import choose
from bigfix._tracing._trace import Trace, active_trace
from bigfix._tracing._ziv import Outline


def _table(raws):
    """Returns a table's reader, which unlike a kernel refuses a position outside."""
    return dict(enumerate((raw, 0) for raw in raws)).__getitem__


def interpreted(function, *formats, ways=(0, 3, 12, math.inf), hardware=None):
    """Returns `function` as a function of raw integers, whose results are raw integers or names of marks.

    All the `ways` in which engines divide are run, and have to agree. `run.retries` lists each call's
    retries.
    """
    trace = Trace([], copy_captured=False)
    trace.hardware = hardware = hardware or choose(None)._hardware
    token = active_trace.set(trace)
    try:
        results = function(*(trace.input(fmt, None) for fmt in formats))
    finally:
        active_trace.reset(token)
    for index, result in enumerate(results):
        trace.builder.output(result.value, index)

    @cache
    def attempt(retries):
        filled = Outline(trace).filled_in(retries, hardware)
        scalars = [int.from_bytes(f([]), "little", signed=True) for f in filled.scalars]
        arrays = {i: word_raws(download(f([], choose(None)))) for i, f in enumerate(filled.producers) if f}
        tables = {i: _table(arrays.pop(i)) for i in filled.tables}
        programs = {filled.builder.program().resolved(words) for words in ways}
        return list(map(Interpreter, programs)), {i: raws[0] for i, raws in arrays.items()}, tables, scalars

    def run(*raws):
        for retries in itertools.count():
            assert retries < 4, "no retry decides it"
            programs, constants, tables, scalars = attempt(retries)
            inputs = {i: (raw, 0) for i, raw in (*enumerate(raws), *constants.items())}
            first, *others = (program(inputs, tables, scalars) for program in programs)
            agree = all(other == first for other in others)
            assert agree, "the ways of dividing disagree"
            if all(mark != UNDECIDED for _, mark in first):
                run.retries.append(retries)
                return [
                    "FRACTION" if mark == FRACTION else Mark(mark).name if mark else value
                    for value, mark in first
                ]

    run.retries = []
    return run
