"""Runs a traced program on gmpy2 integers, to try its arithmetic at any width with no compiling."""

import itertools
import math
from functools import cache

import bigfix as bf
from bigfix._ir._interpreter import interpreter
from bigfix._memory._on_host import values_of
from bigfix._numbers._marks import FRACTION, UNDECIDED, Mark, mark_of
from bigfix._runtime._choice import choose
from bigfix._tracing._trace import Trace, active_trace
from bigfix._tracing._ziv import Outline


class _Table(dict):
    """A table that, unlike a kernel's, refuses a position outside."""

    def __len__(self):
        return 2**62


def _named(element):
    mark = mark_of(element)
    return "FRACTION" if mark == FRACTION else Mark(mark).name if mark else element


def interpreted(function, *formats, ways=(0, 3, 12, math.inf), hardware=None):
    """Returns `function` as a function of raw integers, whose results are raw integers or names of marks.

    All the `ways` in which engines divide are run, and have to agree with each other and with the host's own
    way, by GMP and MPFR. `run.retries` lists each call's retries.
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

    def prepared(trace, programs, functions=()):
        with bf.options(engine="host"):
            arrays = {i: values_of(f([], choose(None))) for i, f in enumerate(trace.producers) if f}
        arrays |= {i: _Table(enumerate(arrays[i])) for i in trace.tables}
        scalars, compiled = [f([]) for f in trace.scalars], [interpreter(p, functions) for p in programs]

        def run(raws):
            inputs = {i: [raw] for i, raw in enumerate(raws)} | arrays
            return [[x for (x,) in each(1, inputs, scalars, math.inf)] for each in compiled]

        return run

    @cache
    def attempt(retries):
        filled = Outline(trace).filled_in(retries, hardware)
        return prepared(filled, {filled.builder.program().in_steps().resolved(words) for words in ways})

    direct = prepared(
        trace, [trace.builder.program().without_steps().resolved(math.inf)], list(trace.functions)
    )

    def run(*raws):
        for retries in itertools.count():
            assert retries < 4, "no retry decides it"
            first, *others = attempt(retries)(raws)
            agree = all(other == first for other in others)
            assert agree, "the ways of dividing disagree"
            if UNDECIDED not in map(mark_of, first):
                agree = direct(raws) == [first]
                assert agree, "the host's own way disagrees"
                run.retries.append(retries)
                return list(map(_named, first))

    run.retries = []
    return run
