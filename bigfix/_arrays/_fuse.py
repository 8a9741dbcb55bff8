"""Traces a function once for each set of formats, and runs its program on arrays.

`fuse` does so for users' functions, and `elementwise` for bigfix's own, so `a * b` is a fused function too.
"""

import copy
import functools
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from bigfix._numbers._types import Dtype
from bigfix._ops import _arithmetic
from bigfix._ops._exact import Exact
from bigfix._tracing import _tree
from bigfix._tracing._lift import Term, any_traced, lift_all
from bigfix._tracing._operand import Operand
from bigfix._tracing._operand_types import is_operand
from bigfix._tracing._trace import Arguments, Trace, active_trace
from bigfix._tracing._tree import Leaf, Tree

from ._array import Array
from ._call import Call
from ._lists import without_lists_of_arrays
from ._recording import Recording
from ._repeating import repeating
from ._shaped import Shaped

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)
OperandT = TypeVar("OperandT", bound=Operand)


class Elementwise(Protocol[Result_co]):
    """A function of arrays, traced values and host values, which can write its result to `out`."""

    def __call__(self, *operands: object, out: Shaped | None = None) -> Result_co: ...


class Conversion(Protocol):
    """An elementwise function whose result is of the class of its first operand."""

    def __call__(self, x: OperandT, /, *others: object, out: Shaped | None = None) -> OperandT: ...


class Fused:
    """A function with its recordings, one for each signature and set of assumptions about host values.

    `kept` says that the recordings outlive the call, so arrays that are closed over have to be copied.
    `built_in` says that the function is one of bigfix's own operations.
    """

    __module__ = "bigfix._fuse"  # the name in pickles, which _support/_pickling.py keeps alive

    def __init__(self, function: Callable[..., Tree], kept: bool = True, built_in: bool = False) -> None:
        self._function, self._kept, self._built_in = function, kept, built_in
        self._recordings: dict[Hashable, list[Recording]] = {}
        self._positional = repeating(self.run)

    def recording(self, args: tuple[Tree, ...], kwargs: dict[str, Tree]) -> tuple[Recording, Arguments]:
        """Returns the recording for these arguments, tracing it if need be, and the arguments' leaves."""
        leaves: list[Leaf] = []
        structure = _tree.flatten((args, kwargs), leaves)
        any_traced(leaves)  # refuses a traced value that has outlived its function
        signature = structure, *(x._dtype if isinstance(x, Array) else is_operand(x) for x in leaves)
        recordings = self._recordings.setdefault(signature, [])
        recording = next((recording for recording in recordings if recording.fits(leaves)), None)
        if recording is None:
            recording = Recording(self._function, structure, Trace(leaves, self._kept, self._built_in))
            recordings.append(recording)
        return recording, leaves

    def run(self, args: tuple[Tree, ...], out: Shaped | None) -> tuple[Tree, tuple[Recording, Call]]:
        recording, leaves = self.recording(args, {})
        result, call = recording.run(leaves, out)
        return result, (recording, call)

    def __call__(self, args: tuple[Tree, ...], kwargs: dict[str, Tree]) -> Tree:
        if not kwargs:
            return self._positional(*args)
        recording, leaves = self.recording(args, kwargs)
        return recording.run(leaves, None)[0]

    def run_or_inline(self, args: tuple[Tree, ...], kwargs: dict[str, Tree]) -> Tree:
        """Runs the function, or makes it a part of the one being traced. Pickles call this by its name."""
        return self._function(*args, **kwargs) if active_trace.get() else self(args, kwargs)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles only the function. Recordings hold compiled kernels, so another process makes its own."""
        return Fused, (self._function, self._kept)


def fuse(function: Callable[..., Result]) -> Callable[..., Result]:
    """Makes an elementwise function run wholly on the device, with no trips through memory between steps.

    The function is traced once for each set of formats. Scalar arguments are read at each call, and what it
    closes over is fixed when it is traced. Write `where` for `if`, and `while_loop` or `fori_loop` for loops.

    Parameters
    ----------
    function : callable
        A function of arrays and numbers. Its arguments and results can be nested in tuples, lists and dicts.

    Returns
    -------
    callable
        A function with the same arguments. Each result has the shape that all the arrays broadcast to. A call
        raises TypeError if the function uses Python's control flow on a traced value.

    Examples
    --------
    >>> @bf.fuse
    ... def logistic(x, r):
    ...     return r * x * (1 - x)
    >>> logistic(bf.array(["0.5", "0.25"], bits=96), 3)
    Array([0.75, 0.5625], bits=96, int_bits=24)
    """
    fused = Fused(function)

    @functools.wraps(function)
    def call(*args: object, **kwargs: object) -> Result:
        result: Result = fused.run_or_inline(args, kwargs)  # this names no global, so cloudpickle can send it
        return result

    return call


def elementwise(function: Callable[..., Tree]) -> Elementwise[Any]:
    """Makes a function of any operands from an operation on traced terms.

    On arrays it runs as a program of its own. Inside a fused function it becomes a part of that one's
    program.
    """

    def on_terms(*operands: Tree) -> Tree:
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

    def call(operands: tuple[Tree, ...], out: Shaped | None) -> tuple[Tree, tuple[Recording, Call] | None]:
        if out is not None and not isinstance(out, Shaped):
            raise TypeError(f"out must be a bigfix array, not {type(out).__name__}")
        if out is not None:
            out._require_writeable()
        if any(isinstance(x, list | tuple) for x in operands):
            operands = without_lists_of_arrays(operands)
        if active_trace.get() and any_traced(_tree.leaves(operands)):
            if out is not None:
                raise TypeError("out= cannot be used inside a fused function; return the value instead")
            return on_terms(*operands), None
        return fused.run(operands, out)

    return repeating(call)


@functools.lru_cache(maxsize=256)
def conversion(dtype: Dtype) -> Conversion:
    """Returns the function that rounds an array to `dtype`, and marks what does not fit."""
    return elementwise(lambda x: _tree.mapped(lambda part: _arithmetic.convert(part, dtype), x))


@functools.lru_cache(maxsize=256)
def as_result(dtype: Dtype) -> Conversion:
    """Returns a conversion that rounds as `Exact.as_result` does, after dividing by any second operand."""

    def convert(x: Term, *denominator: Term) -> Term:
        if dtype.floating or not dtype.has_precision:
            return _arithmetic.convert(x, dtype)
        fmt = dtype.as_number
        return Exact(*(_arithmetic.operand(term, fmt) for term in (x, *denominator))).as_result(fmt)

    return elementwise(lambda x, *denominator: _tree.mapped(lambda part: convert(part, *denominator), x))
