"""Records Ziv's iteration: operations that first try a quick method, and then slower ones where that fails.

A function such as `exp` estimates its result, and may find that the estimate is too rough to round. One such
as `powmod` first tries a method that suits most operands. The trace holds only a placeholder for each, whose
steps are filled in for a device and a number of retries. So the elements left undecided get a new program
without a second call of the user's function.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bigfix._ir._on_host import Direct
from bigfix._ir._program import Op, Value
from bigfix._numbers._types import Dtype
from bigfix._runtime._hardware import Hardware

from ._trace import Trace, Traced, active_trace


class _ZivStep(NamedTuple):
    steps: Callable[..., Sequence[Traced]]
    settings: tuple[object, ...]
    meanings: tuple[tuple[Dtype, int], ...]  # the type and the exponent of each operand

    def record(self, trace: Trace, retries: int, values: tuple[Value, ...]) -> list[Value]:
        operands = (Traced(trace, v, *meaning) for v, meaning in zip(values, self.meanings, strict=True))
        with trace.builder.apart():
            return [result.value for result in self.steps(*self.settings, retries, *operands)]


def ziv_step(
    steps: Callable[..., Sequence[Traced]],
    settings: tuple[object, ...],
    operands: tuple[Traced, ...],
    dtype: Dtype,
    *on_host: Direct,
) -> list[Traced]:
    """Records a placeholder for `steps(*settings, retries, *operands)`, whose results have this type.

    The host needs no retries, since it computes each result by one of the functions `on_host`.
    """
    trace = operands[0].trace
    step = _ZivStep(steps, settings, tuple((x.type, x.exponent) for x in operands))
    if step not in trace.ziv_steps:
        trace.ziv_steps.append(step)
    results = trace.record_all("ziv", (dtype,) * len(on_host), operands, index=trace.ziv_steps.index(step))
    return [trace.direct(x, function, *operands) for x, function in zip(results, on_host, strict=True)]


class Outline:
    """A finished trace whose Ziv steps are still placeholders."""

    def __init__(self, trace: Trace) -> None:
        self.program, self._ziv_steps = trace.builder.program().in_steps(), trace.ziv_steps
        self.retries_on_host = trace.retries_on_host
        self.producers, self.scalars, self.tables = trace.producers, trace.scalars, trace.tables

    def _record(self, trace: Trace, retries: int, op: Op) -> Sequence[Value]:
        if op.name == "ziv":
            return self._ziv_steps[op.named["index"]].record(trace, retries, op.operands)
        return trace.builder.replay(op)

    def filled_in(self, retries: int, hardware: Hardware) -> Trace:
        """Returns the trace with all Ziv steps recorded. Their tables and scalars come last."""
        trace = Trace([], copy_captured=False, built_in=True)
        trace.producers, trace.scalars, trace.tables = [*self.producers], [*self.scalars], {*self.tables}
        trace.depth, trace.hardware = 1, hardware
        new: dict[Value, Value] = {}
        token = active_trace.set(trace)
        try:
            for op in self.program.ops:
                results = self._record(
                    trace, retries, op._replace(operands=tuple(new[v] for v in op.operands))
                )
                new.update(zip(op.results, results, strict=True))
        finally:
            active_trace.reset(token)
        return trace
