"""The loops that run on the device, after the pattern of `jax.lax`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import Fused
from bigfix._ops._loops import record_fori_loop, record_while_loop
from bigfix._tracing._operand_types import RealLike
from bigfix._tracing._trace import active_trace

# A number, an array or a tuple of them. A host number in it comes back as an array, which no type can say.
State: TypeAlias = Any


def while_loop(cond: Callable[[State], RealLike], body: Callable[[State], State], state: State) -> State:
    """Runs `while cond(state): state = body(state)` on the device, for each element on its own.

    It works inside and outside a fused function. A marked condition ends that element's loop, and marks its
    whole state.

    Parameters
    ----------
    cond : callable
        An elementwise function of the state that gives a bool.
    body : callable
        An elementwise function of the state that gives the next one, with the same parts and formats.
    state : array_like or tuple
        The first state: a number, a complex number, an integer, a bool, or a tuple of them.

    Returns
    -------
    Array, Complex or tuple
        The last state, with an array for each of its parts.

    Raises
    ------
    TypeError
        If the body changes the parts or the formats of the state, or a condition or a bound has the wrong
        type.

    Examples
    --------
    >>> start = bf.array([1, 30], bits=96)
    >>> x, steps = bf.while_loop(lambda s: s[0] < 100, lambda s: (s[0] * 2, s[1] + 1), (start, 0))
    >>> x.to_ints(), steps.tolist()
    ([128, 120], [7, 2])
    """
    if trace := active_trace.get():
        return record_while_loop(trace, cond, body, state)
    return Fused(lambda state: while_loop(cond, body, state), kept=False)((state,), {})


def fori_loop(lower: RealLike, upper: RealLike, body: Callable[[Array, State], State], state: State) -> State:
    """Runs `for i in range(lower, upper): state = body(i, state)` on the device, for each element.

    It works inside and outside a fused function.

    Parameters
    ----------
    lower, upper : int or array_like of int64
        The bounds, which may differ between elements.
    body : callable
        An elementwise function of the int64 counter and the state. It gives the next state, with the same
        parts and formats.
    state : array_like or tuple
        The first state: a number, a complex number, an integer, a bool, or a tuple of them.

    Returns
    -------
    Array, Complex or tuple
        The last state, with an array for each of its parts.

    Raises
    ------
    TypeError
        If the body changes the parts or the formats of the state, or a condition or a bound has the wrong
        type.

    Examples
    --------
    >>> bf.fori_loop(1, [4, 6], lambda i, r: r * i, bf.array(1, bits=96))
    Array([6.0, 120.0], bits=96, int_bits=24)
    """
    trace = active_trace.get()
    if trace is None:
        run = Fused(lambda lower, upper, state: fori_loop(lower, upper, body, state), kept=False)
        return run((lower, upper, state), {})
    return record_fori_loop(trace, lower, upper, body, state)
