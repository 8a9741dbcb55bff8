"""Says how a call would run, for those who tune a program or report a slow one."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bigfix._arrays._fuse import Fused
from bigfix._arrays._lists import without_lists_of_arrays
from bigfix._tracing._trace import active_trace


def explain(function: Callable[..., object], /, *args: object, **kwargs: object) -> str:
    """Returns as text how a call would run: its kernels, the engine of each, and why it is cut into several.

    The function is traced and planned under the current options, but its kernels are neither compiled nor
    run. The text is meant for people, and may change. For a function that retries undecided elements, such as
    `exp`, it describes the first attempt.

    Called by themselves, `power` with an int, `powmod` and `is_prime` look at their operands' values to
    choose a method. The text gives the plan that they have in a fused function with these arguments.

    Parameters
    ----------
    function : callable
        An elementwise function of bigfix or NumPy, a fused function, or one that `fuse` would take.
    *args, **kwargs : array_like
        The arguments of the call, without `out`. The plan depends on their shapes, formats and layouts.

    Returns
    -------
    str
        A line for the call, and one for each kernel. A small call has none, since the host answers it.

    Raises
    ------
    TypeError
        If the function is not elementwise, or refuses these arguments.

    Examples
    --------
    >>> a = bf.zeros(1000, bits=96)
    >>> print(bf.explain(bf.multiply, a, a))  # doctest: +ELLIPSIS
    Shape (1000,) on ...: 1 kernel
      1. multiply at 96 bits, by the ... engine; 1 product
    The host answers until these are worth compiling.
    """
    if active_trace.get():
        raise TypeError("bigfix.explain cannot be used inside a fused function; pass that function to it")
    # bigfix's own functions are traced as when they are called, which passes host numbers as short scalars.
    built_in = isinstance(function, np.ufunc) or getattr(function, "__module__", None) == "bigfix"
    if built_in and "out" in kwargs:
        raise TypeError("bigfix.explain takes no out=; it gives the plan for a new result")
    args = without_lists_of_arrays(args) if built_in else args
    recording, leaves = Fused(function, kept=False, built_in=built_in).recording(args, kwargs)
    return recording.describe(leaves)
