"""Loops that run on the device, after the pattern of jax.lax."""

from collections.abc import Callable
from typing import Any

from bigfix._arrays._fuse import Fused
from bigfix._ops._loops import record_fori_loop, record_while_loop
from bigfix._tracing._trace import active_trace


def while_loop(cond: Callable[[Any], Any], body: Callable[[Any], Any], state: Any) -> Any:
    """`while cond(state): state = body(state)`, which each element leaves on its own.

    The state is a number, an integer, a boolean, or a tuple of them. A marked condition ends that
    element's loop and marks its whole state.
    """
    if trace := active_trace.get():
        return record_while_loop(trace, cond, body, state)
    return Fused(lambda state: while_loop(cond, body, state), kept=False)((state,), {})


def fori_loop(lower: Any, upper: Any, body: Callable[[Any, Any], Any], state: Any) -> Any:
    """`for i in range(lower, upper): state = body(i, state)`. The bounds may differ between elements."""
    trace = active_trace.get()
    if trace is None:
        run = Fused(lambda lower, upper, state: fori_loop(lower, upper, body, state), kept=False)
        return run((lower, upper, state), {})
    return record_fori_loop(trace, lower, upper, body, state)
