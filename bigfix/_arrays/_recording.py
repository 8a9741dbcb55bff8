"""Keeps a function's program for one signature, and the calls that have been prepared for it."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np

from bigfix._backend._plan import Planner
from bigfix._memory._storage import Shape, Storage, form_of
from bigfix._ops import _arithmetic
from bigfix._runtime import _options
from bigfix._runtime._choice import Device
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term, lift, require_operand
from bigfix._tracing._trace import Arguments, Trace, active_trace
from bigfix._tracing._tree import Leaf, Tree
from bigfix._tracing._ziv import Outline

from . import _vetting
from ._array import Array
from ._call import Call, history_of
from ._complex import Complex
from ._retrying import RetryingPlanner
from ._shaped import Shaped

KEPT_CALLS = 1024  # prepared calls in a recording, which has one for each combination of shapes and options

# The device of a call, the arrays that its results broadcast with, and the inputs of its program.
_Operands = tuple[Device, list[Storage], list[Storage]]


def common_device(storages: Sequence[Storage]) -> Device:
    devices = {storage.device for storage in storages}
    if len(devices) > 1:
        names = " and ".join(sorted(map(repr, devices)))
        raise ValueError(f"the arrays are on different devices, {names}; move one with .to_device()")
    return devices.pop() if devices else _options.device_for(None)


@lru_cache(maxsize=1024)
def common_shape(*shapes: Shape) -> Shape:
    distinct = list(dict.fromkeys(shapes))
    try:
        return distinct[0] if len(distinct) == 1 else np.broadcast_shapes(*distinct)
    except ValueError:
        raise ValueError(f"shapes {' and '.join(map(str, distinct))} do not broadcast together") from None


def _stand_in(trace: Trace, index: int) -> Term:
    leaf = trace.arguments[index]
    if isinstance(leaf, Array):
        return trace.input(leaf._dtype, lambda arguments, device: arguments[index]._view)
    require_operand(leaf)
    return Hosted(trace, lambda arguments: arguments[index])


class Recording:
    """The program that tracing a function gave, with the means to run it on other arguments."""

    def __init__(self, function: Callable[..., Tree], structure: _tree.Structure, trace: Trace) -> None:
        token = active_trace.set(trace)
        try:
            stand_ins = [_stand_in(trace, index) for index in range(len(trace.arguments))]
            self._arrays = len(trace.producers)
            args, kwargs = _tree.unflatten(structure, iter(stand_ins))
            results: list[Leaf] = []
            self._structure = _tree.flatten(function(*args, **kwargs), results)
            if not results or any(result is None for result in results):
                raise TypeError("a fused function must return a value, or a tuple of them")
            outputs = [_arithmetic.small(lift(trace, result)) for result in results]
        finally:
            active_trace.reset(token)
            trace.arguments = []  # the recording must not keep the first call's arrays alive
        for index, output in enumerate(outputs):
            trace.builder.output(output.value, index)
        self._dtypes = [output.type for output in outputs]
        self._producers, self._scalars = trace.producers, trace.scalars
        self._guards, self._captured = trace.guards, trace.captured
        self._tables, self._may_have_fractions = trace.tables, trace.may_have_fractions
        self._updated = [index for index, stand_in in enumerate(stand_ins) if stand_in.outdated]
        self._retries = bool(trace.ziv_steps)
        program = trace.builder.program()
        self._history = history_of(program, tuple(trace.functions))
        self.planner = (
            RetryingPlanner(Outline(trace), self._history.host)
            if self._retries
            else Planner(program, list(trace.functions))
        )
        self._calls: dict[Hashable, Call] = {}

    def fits(self, leaves: Arguments) -> bool:
        """Returns whether what was assumed of the traced host values holds for these arguments too."""
        for question, answer in self._guards:  # noqa: SIM110 (a generator would take longer than the rest)
            if question(leaves) != answer:
                return False
        return True

    def _vet(self, inputs: Sequence[Storage], results: Sequence[Storage]) -> None:
        if self._may_have_fractions:
            _vetting.refuse_fractions(results)
        if _options.current().raises:
            elementwise = [storage for index, storage in enumerate(inputs) if index not in self._tables]
            _vetting.refuse_new_marks(results, elementwise, [inputs[index] for index in self._tables])

    def _operands(self, leaves: Arguments, targets: Sequence[Storage]) -> _Operands:
        for index in self._updated:
            if not (isinstance(leaves[index], Array) and leaves[index]._is_scalar):
                raise TypeError(
                    "a fused function cannot change an array that it is given; write x = x + y for x += y, "
                    "and return the result"
                )
        arrays = [*(leaf._view for leaf in leaves if isinstance(leaf, Array)), *targets]
        device = common_device(arrays + self._captured)
        return device, arrays, [produce(leaves, device) for produce in self._producers]

    def _shape(self, arrays: list[Storage], inputs: list[Storage]) -> Shape:
        elementwise = [storage for index, storage in enumerate(inputs) if index not in self._tables]
        return common_shape(*[storage.shape for storage in elementwise + arrays])

    def describe(self, leaves: Arguments) -> str:
        """Returns as text the plan that `run` would follow without `out`."""
        device, arrays, inputs = self._operands(leaves, ())
        return self._prepared(device, arrays, inputs, None).describe(inputs)

    def _prepared(
        self, device: Device, arrays: list[Storage], inputs: list[Storage], out: Shaped | None
    ) -> Call:
        shape = self._shape(arrays, inputs)
        if out is None:
            results = [form_of(device, shape, dtype) for dtype in self._dtypes]
        elif out.shape != shape:
            raise ValueError(f"the result has shape {shape}, but it is to be stored in shape {out.shape}")
        elif len(out._views) != len(self._dtypes):
            raise TypeError("the result must be one array, and it and its target both real or both complex")
        elif out._dtype is not self._dtypes[0]:
            raise TypeError(f"the result is ({self._dtypes[0]}), but it is to be stored as ({out._dtype})")
        else:
            results = [storage.form for storage in out._views]
        vet = self._vet if self._may_have_fractions or _options.current().raises else None
        return Call(self._history, self.planner, [storage.form for storage in inputs], results, vet)

    def run(self, leaves: Arguments, out: Shaped | None) -> tuple[Tree, Call]:
        """Runs the program, and returns its result with the prepared call."""
        targets = () if out is None else out._views
        device, arrays, inputs = self._operands(leaves, targets)
        key = _options.current(), device, out is None, *[storage.form for storage in inputs + arrays]
        if (call := self._calls.get(key)) is None:
            if len(self._calls) >= KEPT_CALLS:
                self._calls.clear()
            call = self._calls[key] = self._prepared(device, arrays, inputs, out)
        results = call(inputs, [produce(leaves) for produce in self._scalars], targets)
        return self.result(results) if out is None else out, call

    def result(self, storages: Sequence[Storage]) -> Tree:
        """Returns what the function would, given a storage for each output of its program."""
        if self._structure is None:
            return Array._of(storages[0])
        if self._structure is _tree.PAIR:
            return Complex._of(*storages)
        return _tree.unflatten(self._structure, map(Array._of, storages))

    def from_host_values(self, leaves: Arguments, device: Device) -> tuple[list[Storage], list[int]] | None:
        """Returns the inputs that follow the arrays among the leaves, and the scalars.

        It returns None if the recording does not serve these arguments without further checks.
        """
        if self._updated or not self.fits(leaves):
            return None
        inputs = [produce(leaves, device) for produce in self._producers[self._arrays :]]
        return inputs, [produce(leaves) for produce in self._scalars]
