"""Runs a traced program on gmpy2 integers, to try its arithmetic at any width with no compiling."""

import operator

from gmpy2 import mpz

from bigfix._ir._program import Kind
from bigfix._numbers._format import Mark, signed_length
from bigfix._tracing._trace import Trace, active_trace


def _shift(x, count):
    return x << count if count >= 0 else x >> -count


def _length(x):
    return signed_length(x) if x else 0


_OPERATIONS = {
    "add": lambda a, b, i, j, minus: _shift(a, i) + (-1 if minus else 1) * _shift(b, j),
    "compare": lambda a, b, i, j, equal: -(a << i == b << j if equal else a << i < b << j),
    "multiply": lambda a, b, shift: _nearest_shift(mpz(a) * b, shift),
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


def interpreted(function, *formats):
    """`function` of raw integers. Each of its results is a raw integer, or the name of a mark."""
    trace = Trace([], copy_captured=False)
    token = active_trace.set(trace)
    try:
        results = function(*(trace.input(fmt, None) for fmt in formats))
    finally:
        active_trace.reset(token)
    for index, result in enumerate(results):
        trace.builder.output(result.value, index)
    ops = trace.builder.program().ops

    def run(*raws):
        values, marks = {}, {}
        for name, made, operands, parameters in ops[: -len(results)]:
            (result,), given = made, [values[value] for value in operands]
            if name in ("input", "constant"):
                values[result], marks[result] = (
                    mpz(raws[parameters[0]] if name == "input" else parameters[0]),
                    0,
                )
                continue
            exact = _OPERATIONS[name](*given, *parameters)
            edge = 1 << (32 * result.words if result.kind is Kind.NUMBER else 64) - 1
            values[result] = (exact + edge & 2 * edge - 1) - edge
            sources = (operands[0], operands[1 if given[0] else 2]) if name == "select" else operands
            marks[result] = max(
                *(marks[value] for value in sources),
                Mark.OVERFLOW * (values[result] != exact and name != "shift"),
                parameters[0] if name == "mark" and given[1] else 0,
            )
        return [Mark(marks[r.value]).name if marks[r.value] else values[r.value] for r in results]

    return run
