"""Traces a function once for each set of formats, and runs the program on arrays."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from bigfix._numbers._types import Dtype
from bigfix._ops import _arithmetic
from bigfix._ops._exact import Exact
from bigfix._runtime import _options
from bigfix._tracing import _tree
from bigfix._tracing._lift import any_traced, lift_all
from bigfix._tracing._operand import is_operand
from bigfix._tracing._trace import Arguments, Trace, active_trace

from ._array import Array
from ._lists import without_lists_of_arrays
from ._recording import KEPT_CALLS, Call, Recording
from ._shaped import Shaped

_PLAIN = Array, int, float  # operands that are their own leaves, and whose type or form says their shape


class Fused:
    """`kept` says that the recordings outlive the call, so arrays that are closed over have to be copied."""

    __module__ = "bigfix._fuse"  # the name in pickles, which _support/_pickling.py keeps alive

    def __init__(self, function: Callable[..., Any], kept: bool = True, built_in: bool = False) -> None:
        self._function, self._kept, self._built_in = function, kept, built_in
        self._recordings: dict[tuple[Any, ...], list[Recording]] = {}

    def recording(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Recording, Arguments]:
        """The one for these arguments, and their leaves."""
        leaves: Arguments = []
        structure = _tree.flatten((args, kwargs), leaves)
        any_traced(leaves)  # refuses a traced value that has outlived its function
        signature = structure, *(x._dtype if isinstance(x, Array) else is_operand(x) for x in leaves)
        recordings = self._recordings.setdefault(signature, [])
        recording = next((recording for recording in recordings if recording.fits(leaves)), None)
        if recording is None:
            recording = Recording(self._function, structure, Trace(leaves, self._kept, self._built_in))
            recordings.append(recording)
        return recording, leaves

    def __call__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        recording, leaves = self.recording(args, kwargs)
        return recording.run(leaves, None)[0]

    def run_or_inline(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Inside another fused function, this one becomes a part of it. Pickles call this by its name."""
        return self._function(*args, **kwargs) if active_trace.get() else self(args, kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Recordings hold compiled kernels, so another process makes its own."""
        return Fused, (self._function, self._kept)


def fuse(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes an elementwise function run wholly on the device, as one kernel.

    The function is traced once for each set of formats. Scalar arguments are read at each call, and what
    it closes over is fixed when it is traced. Every result has the shape that all arrays broadcast to.
    """
    fused = Fused(function)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return fused.run_or_inline(args, kwargs)  # naming no global, so that cloudpickle can send this

    return call


def elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """An operation on traced terms as a function of any operands. On arrays it is a program of its own."""

    def on_terms(*operands: Any) -> Any:
        trace = active_trace.get()
        assert trace is not None
        terms = lift_all(trace, operands)
        trace.depth += 1
        try:
            result = function(*terms)
        finally:
            trace.depth -= 1
        # Even `+x` is another value, which an update of x in place must not reach.
        return result if trace.depth else _tree.mapped(copy.copy, result)

    fused = Fused(on_terms, built_in=True)
    # A call on small arrays takes as long as its Python does. So one that is like an earlier one skips ahead.
    earlier: dict[tuple[Any, ...], tuple[Recording, Call]] = {}

    @functools.wraps(function)
    def call(*operands: Any, out: Shaped | None = None) -> Any:
        key = _options.current(), *[x._view.form if type(x) is Array else type(x) for x in operands]
        if out is None and (known := earlier.get(key)) and known[0].fits(operands):
            return known[0].repeat(known[1], operands)

        if out is not None and not isinstance(out, Shaped):
            raise TypeError(f"out must be a bigfix array, not {type(out).__name__}")
        if out is not None:
            out._require_writeable()
        plain = all(type(x) in _PLAIN for x in operands)
        if any(isinstance(x, list | tuple) for x in operands):
            operands = without_lists_of_arrays(
                tuple(list(x) if isinstance(x, tuple) else x for x in operands)
            )
        if active_trace.get() and any_traced(_tree.leaves(operands)):
            if out is not None:
                raise TypeError("out= cannot be used inside a fused function; return the value instead")
            return on_terms(*operands)
        recording, leaves = fused.recording(operands, {})
        result, prepared = recording.run(leaves, out)
        if out is None and plain:
            if len(earlier) >= KEPT_CALLS:
                earlier.clear()
            earlier[key] = recording, prepared
        return result

    del call.__wrapped__  # its signature would hide `out`
    return call


@functools.lru_cache(maxsize=256)
def conversion(dtype: Dtype) -> Callable[..., Any]:
    return elementwise(lambda x: _tree.mapped(lambda part: _arithmetic.convert(part, dtype), x))


@functools.lru_cache(maxsize=256)
def as_result(dtype: Dtype) -> Callable[..., Any]:
    """`conversion` by the rule of `Exact.as_result`. A second operand is an integer to divide by."""

    def convert(x: Any, *denominator: Any) -> Any:
        if not (fmt := dtype.fixed):
            return _arithmetic.convert(x, dtype)
        return Exact(*(_arithmetic.operand(term, fmt) for term in (x, *denominator))).as_result(fmt)

    return elementwise(lambda x, *denominator: _tree.mapped(lambda part: convert(part, *denominator), x))
