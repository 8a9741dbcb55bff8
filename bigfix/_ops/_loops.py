"""Loops that run on the device, after the pattern of jax.lax."""

from collections.abc import Callable
from typing import Any

from bigfix._arrays._fuse import Fused, lift, lift_all
from bigfix._numbers._format import INT64, Dtype, Format
from bigfix._tracing import _tree
from bigfix._tracing._trace import Hosted, Trace, Traced, active_trace

from . import _arithmetic
from ._arithmetic import Term


def _type_of(term: Term) -> Dtype | None:
    """None for a Python number that has yet to meet a format."""
    return term.sort.small if isinstance(term, Hosted) else term.type


def _settled(index: int, old: Dtype | None, new: Dtype | None) -> Dtype | None:
    """The type of a part of the state, given what it starts as and what the body makes of it."""
    if isinstance(old, Format) and isinstance(new, Format) and old != new:
        raise TypeError(
            f"part {index} of the loop state starts as ({old}), but the body returns ({new}); "
            "convert one of them with .astype()"
        )
    for dtype in (old, new):
        if isinstance(dtype, Format):
            return dtype
    return None if old is None or new is None else INT64 if INT64 in (old, new) else old


def _record_loop(trace: Trace, cond: Callable[[Any], Any], body: Callable[[Any], Any], state: Any) -> Any:
    initial: list[Term] = []
    structure = _tree.flatten(lift_all(trace, state), initial)
    dtypes = [_type_of(term) for term in initial]
    builder = trace.builder
    while True:  # again whenever the body shows that a scalar in the state stands for a number
        known = [(i, _arithmetic.convert(initial[i], dtype)) for i, dtype in enumerate(dtypes) if dtype]
        start = len(builder.ops)
        values = builder.open_loop(tuple(term.value for _, term in known))
        current = list(initial)
        for (i, term), value in zip(known, values, strict=True):
            current[i] = Traced(trace, value, term.type)
        if all(dtypes):
            condition = lift(trace, cond(_tree.unflatten(structure, iter(current))))
            builder.exit_unless(_arithmetic.as_bool(condition, "a loop's condition").value, values)

        results: list[Any] = []
        if _tree.flatten(body(_tree.unflatten(structure, iter(current))), results) != structure:
            raise TypeError("the body of a loop must return a state with the same parts as it was given")
        following = [lift(trace, result) for result in results]
        settled = [_settled(i, dtypes[i], _type_of(term)) for i, term in enumerate(following)]
        if settled != dtypes:
            builder.abandon_loop(start)
            dtypes = settled
            continue
        converted = [
            _arithmetic.convert(term, dtype or INT64) for term, dtype in zip(following, dtypes, strict=True)
        ]
        builder.close_loop(tuple(term.value for term in converted), values)
        return _tree.unflatten(structure, iter(current))


def while_loop(cond: Callable[[Any], Any], body: Callable[[Any], Any], state: Any) -> Any:
    """`while cond(state): state = body(state)`, which each element leaves on its own.

    The state is a number, an integer, a boolean, or a tuple of them. A marked condition ends that
    element's loop and marks its whole state.
    """
    if trace := active_trace.get():
        return _record_loop(trace, cond, body, state)
    return Fused(lambda state: while_loop(cond, body, state), kept=False)((state,), {})


def fori_loop(lower: Any, upper: Any, body: Callable[[Any, Any], Any], state: Any) -> Any:
    """`for i in range(lower, upper): state = body(i, state)`. The bounds may differ between elements."""
    trace = active_trace.get()
    if trace is None:
        run = Fused(lambda lower, upper, state: fori_loop(lower, upper, body, state), kept=False)
        return run((lower, upper, state), {})

    def bound(value: Any) -> Traced:
        term = lift(trace, value)
        if isinstance(term, Hosted) and not term.sort.int_bits:
            raise TypeError(f"a loop bound must be an integer, not {type(term.sample).__name__}")
        return _arithmetic.as_int64(term, "a loop bound")

    def step(counted: tuple[Traced, Any]) -> tuple[Traced, Any]:
        return trace.record("int_next", INT64, counted[:1]), body(*counted)

    first, stop = bound(lower), bound(upper)
    return _record_loop(trace, lambda counted: counted[0] < stop, step, (first, state))[1]
