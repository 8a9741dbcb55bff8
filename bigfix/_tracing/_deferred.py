"""Operations whose steps are recorded only when a program is planned, for an effort and a device.

A function such as `exp` estimates its result, and may find that the estimate is too rough to round. One
such as `powmod` first tries a way that suits most operands. For the elements that are left undecided, the
program is recorded anew with more effort, without calling the user's function a second time.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bigfix._ir._program import Op, Value
from bigfix._numbers._types import Dtype
from bigfix._runtime._hardware import Hardware

from ._trace import Trace, Traced, active_trace


class _Deferred(NamedTuple):
    steps: Callable[..., Sequence[Traced]]
    settings: tuple[Any, ...]
    meanings: tuple[tuple[Dtype, int], ...]  # the type and the exponent of each operand

    def record(self, trace: Trace, effort: int, values: tuple[Value, ...]) -> list[Value]:
        operands = (Traced(trace, v, *meaning) for v, meaning in zip(values, self.meanings, strict=True))
        with trace.builder.apart():
            return [result.value for result in self.steps(*self.settings, effort, *operands)]


def defer(
    steps: Callable[..., Sequence[Traced]],
    settings: tuple[Any, ...],
    operands: tuple[Traced, ...],
    dtypes: tuple[Dtype, ...],
) -> list[Traced]:
    """Stands for `steps(*settings, effort, *operands)`, whose results have these types."""
    trace = operands[0].trace
    deferred = _Deferred(steps, settings, tuple((x.type, x.exponent) for x in operands))
    if deferred not in trace.deferred:
        trace.deferred.append(deferred)
    return trace.record_all("deferred", dtypes, operands, index=trace.deferred.index(deferred))


class Outline:
    """A finished trace with deferred operations in it."""

    def __init__(self, trace: Trace) -> None:
        self.program, self._deferred = trace.builder.program(), trace.deferred
        self.producers, self.scalars, self.tables = trace.producers, trace.scalars, trace.tables

    def _record(self, trace: Trace, effort: int, op: Op) -> Sequence[Value]:
        if op.name == "deferred":
            return self._deferred[op.named["index"]].record(trace, effort, op.operands)  # type: ignore[no-any-return]
        return trace.builder.replay(op)

    def filled_in(self, effort: int, hardware: Hardware) -> Trace:
        """The same with all steps. The tables and scalars of those follow the ones that it had."""
        trace = Trace([], copy_captured=False, built_in=True)
        trace.producers, trace.scalars, trace.tables = [*self.producers], [*self.scalars], {*self.tables}
        trace.depth, trace.hardware = 1, hardware
        new: dict[Value, Value] = {}
        token = active_trace.set(trace)
        try:
            for op in self.program.ops:
                results = self._record(
                    trace, effort, op._replace(operands=tuple(new[v] for v in op.operands))
                )
                new.update(zip(op.results, results, strict=True))
        finally:
            active_trace.reset(token)
        return trace
