"""Runs a traced program on gmpy2 integers, to try its arithmetic at any width with no compiling."""

import math
import operator

from gmpy2 import mpz

from bigfix._memory._transfer import download
from bigfix._numbers._convert import word_raws
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import signed_length
from bigfix._numbers._types import Kind
from bigfix._runtime._choice import choose
from bigfix._tracing._trace import Trace, active_trace


def _shift(x, count):
    return x << count if count >= 0 else x >> -count


def _length(x):
    return signed_length(x) if x else 0


def _divide(a, b, count, words):
    """Nonsense, as from a kernel, unless b is normalised."""
    if not b or signed_length(b) != 32 * words:
        return 12345, 678
    quotient, remainder = divmod(_shift(a, count), abs(b))
    return ~quotient if b < 0 else quotient, remainder


_OPERATIONS = {
    "add": lambda a, b, a_shift, b_shift, subtract: (
        _shift(a, a_shift) + (-1 if subtract else 1) * _shift(b, b_shift)
    ),
    "compare": lambda a, b, a_shift, b_shift, equal: (
        -(operator.eq if equal else operator.lt)(a << a_shift, b << b_shift)
    ),
    "multiply": lambda a, b, shift: _nearest_shift(mpz(a) * b, shift),
    "scale": operator.mul,
    "rounds_up": lambda a, shift: _nearest_shift(a, shift) - (a >> shift),
    "shift": _shift,
    "length": _length,
    "select": lambda condition, a, b: a if condition else b,
    "mark": lambda a, condition, mark: a,
    "int_length": _length,
    "int_add": operator.add,
    "int_subtract": operator.sub,
    "int_multiply": operator.mul,
    "int_shift_right": operator.rshift,
    "int_less": lambda a, b: -(a < b),
    "int_equal": lambda a, b: -(a == b),
    "int_and": operator.and_,
    "int_or": operator.or_,
    "int_xor": operator.xor,
    "int_not": operator.invert,
    "int_from_bool": lambda a: a & 1,
}


def _nearest_shift(x, shift):
    return (x + (mpz(1) << shift - 1) - 1 + (x >> shift & 1)) >> shift if shift else x


def _run(ops, raws, scalars):
    values, marks, outputs = {}, {}, []
    for op in ops:
        given, sources = [values[value] for value in op.operands], op.operands
        if op.name == "output":
            outputs.append(Mark(marks[sources[0]]).name if marks[sources[0]] else given[0])
            continue
        if op.name == "divide":
            results = _divide(*given, op.operands[1].words)
        elif op.name == "constant":
            results = [mpz(op.named["value"])]
        elif not given:
            results = [mpz((raws if op.name == "input" else scalars)[op.named["index"]])]
        else:
            results = [_OPERATIONS[op.name](*given, **op.named)]
        if op.name == "select":
            sources = sources[0], sources[1 if given[0] else 2]
        for result, exact in zip(op.results, results, strict=True):
            edge = 1 << (32 * result.words if result.kind is Kind.NUMBER else 64) - 1
            values[result] = (exact + edge & 2 * edge - 1) - edge
            marks[result] = max(
                *(marks[value] for value in sources),
                Mark.OVERFLOW * (values[result] != exact and op.operation.overflows),
                op.named["mark"] if op.name == "mark" and given[1] else 0,
            )
    return outputs


def interpreted(function, *formats):
    """`function` of raw integers. Each of its results is a raw integer, or the name of a mark.

    All the ways in which engines divide are run, and have to agree.
    """
    trace = Trace([], copy_captured=False)
    token = active_trace.set(trace)
    try:
        results = function(*(trace.input(fmt, None) for fmt in formats))
    finally:
        active_trace.reset(token)
    for index, result in enumerate(results):
        trace.builder.output(result.value, index)
    whole, scalars = (
        trace.builder.program(),
        [int.from_bytes(f([]), "little", signed=True) for f in trace.scalars],
    )
    constants = [word_raws(download(f([], choose(None))))[0] for f in trace.producers[len(formats) :]]
    programs = {whole.resolved(words) for words in (0, 3, 12, math.inf)}

    def run(*raws):
        first, *others = (_run(program.ops, [*raws, *constants], scalars) for program in programs)
        agree = all(other == first for other in others)
        assert agree, "the ways of dividing disagree"
        return first

    return run
