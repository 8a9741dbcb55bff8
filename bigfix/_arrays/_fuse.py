"""Traces a function once for each set of formats, and runs the program on arrays."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bigfix._backend._stages import Staged
from bigfix._memory import _host, _storage
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers._format import Dtype
from bigfix._ops import _arithmetic
from bigfix._runtime import _options
from bigfix._runtime._choice import Device
from bigfix._tracing import _tree
from bigfix._tracing._operand import Operand
from bigfix._tracing._trace import Arguments, Hosted, Symbolic, Trace, Traced, active_trace

from ._array import Array
from ._complex import Complex
from ._shaped import Shaped


def is_operand(value: Any) -> bool:
    return isinstance(value, (Operand, *_host.HOST_TYPES))


def _require_operand(value: Any) -> None:
    if not is_operand(value):
        raise TypeError(f"expected a bigfix array or a number, not {type(value).__name__}")


def lift(trace: Trace, value: Any) -> Traced | Hosted:
    """Any operand as a value of `trace`. One that the function closes over is fixed as it is now."""
    _require_operand(value)
    if isinstance(value, Traced | Hosted):
        if value.trace is not trace:
            raise RuntimeError("a traced value is used outside the call of the function that it belongs to")
        return value
    if not isinstance(value, Array):
        return Hosted.fixed(trace, value)
    if id(value) not in trace.seen:
        storage = _storage.clone(value._storage) if trace.copy_captured else value._storage
        trace.captured.append(storage)
        trace.seen[id(value)] = value, trace.input(storage.dtype, lambda arguments, device: storage)
    return trace.seen[id(value)][1]


def lift_all(trace: Trace, tree: Any) -> Any:
    """Lifts every leaf. A complex host value becomes a Complex of its two parts."""

    def lift_leaf(leaf: Any) -> Any:
        term = lift(trace, leaf)
        return (
            Complex._from_parts(term.real, term.imag)
            if isinstance(term, Hosted) and term.sort.complex
            else term
        )

    return _tree.mapped(lift_leaf, tree)


def tracing(leaves: list[Any]) -> Trace | None:
    """The trace that any of these values belongs to."""
    for leaf in leaves:
        if isinstance(leaf, Symbolic):
            if leaf.trace is not active_trace.get():
                raise RuntimeError(
                    "a traced value is used outside the call of the function that it belongs to"
                )
            return leaf.trace
    return None


def common_device(storages: list[Storage]) -> Device:
    devices = {storage.device for storage in storages}
    if len(devices) > 1:
        names = " and ".join(sorted(map(repr, devices)))
        raise ValueError(f"the arrays are on different devices, {names}; move one with .to_device()")
    return devices.pop() if devices else _options.device_for(None)


def common_shape(shapes: list[Shape]) -> Shape:
    distinct = list(dict.fromkeys(shapes))
    try:
        return distinct[0] if len(distinct) == 1 else np.broadcast_shapes(*distinct)
    except ValueError:
        raise ValueError(f"shapes {' and '.join(map(str, distinct))} do not broadcast together") from None


class _Recording:
    """A function's program for one signature."""

    def __init__(
        self, function: Callable[..., Any], structure: _tree.Structure, leaves: Arguments, kept: bool
    ):
        trace = Trace(leaves, copy_captured=kept)
        token = active_trace.set(trace)
        try:
            args, kwargs = _tree.unflatten(structure, (self._stand_in(trace, i) for i in range(len(leaves))))
            results: list[Any] = []
            self.structure = _tree.flatten(function(*args, **kwargs), results)
            if not results or any(result is None for result in results):
                raise TypeError("a fused function must return a value, or a tuple of them")
            outputs = [_arithmetic.small(lift(trace, result)) for result in results]
        finally:
            active_trace.reset(token)
            trace.arguments = []  # the recording must not keep the first call's arrays alive
        for index, output in enumerate(outputs):
            trace.builder.output(output.value, index)
        self.dtypes = [output.type for output in outputs]
        self.producers, self.guards, self.captured = trace.producers, trace.guards, trace.captured
        self.runner = Staged(trace.builder.program())

    @staticmethod
    def _stand_in(trace: Trace, index: int) -> Traced | Hosted:
        leaf = trace.arguments[index]
        if isinstance(leaf, Array):
            return trace.input(leaf._dtype, lambda arguments, device: arguments[index]._storage)
        _require_operand(leaf)
        return Hosted(trace, lambda arguments: arguments[index])

    def fits(self, leaves: Arguments) -> bool:
        return all(question(leaves) == answer for question, answer in self.guards)

    def run(self, leaves: Arguments, out: Shaped | None) -> Any:
        targets = [] if out is None else list(out._storages)
        arrays = [leaf._storage for leaf in leaves if isinstance(leaf, Array)] + targets
        device = common_device(arrays + self.captured)
        inputs = [produce(leaves, device) for produce in self.producers]
        shape = common_shape([storage.shape for storage in inputs + arrays])
        if out is None:
            outputs = [Storage(device, shape, dtype) for dtype in self.dtypes]
            self.runner(inputs, outputs)
            return _tree.unflatten(self.structure, map(Array._of, outputs))
        if out.shape != shape:
            raise ValueError(f"the result has shape {shape}, but it is to be stored in shape {out.shape}")
        if len(targets) != len(self.dtypes):
            raise TypeError("the result must be one array, and it and its target both real or both complex")
        if out._dtype != self.dtypes[0]:
            raise TypeError(f"the result is ({self.dtypes[0]}), but it is to be stored as ({out._dtype})")
        self.runner(inputs, targets)
        return out


class Fused:
    """`kept` says that the recordings outlive the call, so arrays that are closed over have to be copied."""

    def __init__(self, function: Callable[..., Any], kept: bool = True) -> None:
        self._function, self._kept = function, kept
        self._recordings: dict[tuple[Any, ...], list[_Recording]] = {}

    def __call__(self, args: tuple[Any, ...], kwargs: dict[str, Any], out: Shaped | None = None) -> Any:
        leaves: Arguments = []
        structure = _tree.flatten((args, kwargs), leaves)
        tracing(leaves)  # refuses a traced value that has outlived its function
        signature = (
            structure,
            *(leaf._dtype if isinstance(leaf, Array) else is_operand(leaf) for leaf in leaves),
        )
        recordings = self._recordings.setdefault(signature, [])
        recording = next((recording for recording in recordings if recording.fits(leaves)), None)
        if recording is None:
            recording = _Recording(self._function, structure, leaves, self._kept)
            recordings.append(recording)
        return recording.run(leaves, out)

    def run_or_inline(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Inside another fused function, this one becomes a part of it."""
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
        return function(*lift_all(trace, operands))

    fused = Fused(on_terms)

    @functools.wraps(function)
    def call(*operands: Any, out: Shaped | None = None) -> Any:
        if out is not None and not isinstance(out, Shaped):
            raise TypeError(f"out must be a bigfix array, not {type(out).__name__}")
        operands = tuple(list(x) if isinstance(x, tuple) else x for x in operands)
        if active_trace.get() and tracing(_tree.leaves(operands)):
            if out is not None:
                raise TypeError("out= cannot be used inside a fused function; return the value instead")
            return on_terms(*operands)
        return fused(operands, {}, out)

    del call.__wrapped__  # its signature would hide `out`
    return call


@functools.lru_cache(maxsize=256)
def conversion(dtype: Dtype) -> Callable[..., Any]:
    return elementwise(lambda x: _tree.mapped(lambda part: _arithmetic.convert(part, dtype), x))
