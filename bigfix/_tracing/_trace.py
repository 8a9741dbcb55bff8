"""The stand-ins that a function is called with, so that what it does can be recorded as a program."""

import operator
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, NoReturn, TypeVar

import numpy as np

from bigfix._ir._program import Builder, Kind, Value
from bigfix._memory import _host
from bigfix._memory._storage import Storage
from bigfix._numbers import _convert
from bigfix._numbers._format import BOOL, INT64, Dtype, Format, Small, signed_length
from bigfix._runtime._choice import Device

from ._operand import Operand

T = TypeVar("T")
Arguments = list[Any]  # the flattened arguments of a call
Producer = Callable[[Arguments, Device], Storage]


def kind_of(dtype: Dtype) -> Kind:
    return Kind.BOOL if dtype is BOOL else Kind.INT64 if dtype is INT64 else Kind.NUMBER


def words_of(dtype: Dtype) -> int:
    return dtype.words if isinstance(dtype, Format) else 3


class Trace:
    """One recording: the operations, where each input comes from, and what was assumed of host values."""

    def __init__(self, arguments: Arguments, copy_captured: bool) -> None:
        self.arguments = arguments
        self.copy_captured = copy_captured
        self.builder = Builder()
        self.producers: list[Producer] = []
        self.guards: list[tuple[Callable[[Arguments], Any], Any]] = []  # each with the answer it gave
        self.captured: list[Storage] = []
        self.seen: dict[Any, tuple[Any, Traced]] = {}

    def input(self, dtype: Dtype, producer: Producer) -> "Traced":
        self.producers.append(producer)
        value = self.builder.given("input", kind_of(dtype), len(self.producers) - 1, words_of(dtype))
        return Traced(self, value, dtype)

    def constant(self, value: int, dtype: Small = INT64) -> "Traced":
        return Traced(self, self.builder.given("constant", kind_of(dtype), value), dtype)

    def record(self, name: str, dtype: Dtype, operands: tuple["Traced", ...], *parameters: int) -> "Traced":
        values = tuple(operand.value for operand in operands)
        return Traced(
            self, self.builder.add(name, kind_of(dtype), values, *parameters, words=words_of(dtype)), dtype
        )


active_trace: ContextVar[Trace | None] = ContextVar("bigfix trace", default=None)


class Symbolic(Operand):
    """A value that is not known while its function is traced."""

    trace: Trace

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a traced value has no truth value: it is not known until the function runs. "
            "Write bigfix.where(condition, a, b) for `if`, bigfix.while_loop for `while`, "
            "and &, | and ~ for `and`, `or` and `not`."
        )

    def __index__(self) -> NoReturn:
        raise TypeError(
            "a traced value is not known until the function runs. "
            "Write bigfix.fori_loop for a loop over it, or close over a Python value to fix it."
        )

    __int__ = __float__ = __index__


class Traced(Symbolic):
    """A value of the program. `exponent` lets an int64 stand for the constant value * 2**exponent."""

    def __init__(self, trace: Trace, value: Value, dtype: Dtype, exponent: int | None = None) -> None:
        self.trace, self.value, self.type = trace, value, dtype
        self.exponent = (
            exponent if exponent is not None else -dtype.frac_bits if isinstance(dtype, Format) else 0
        )

    @property
    def _dtype(self) -> Dtype:
        return self.type

    def __repr__(self) -> str:
        return f"<traced value, {self.type}>"


def _on_host(trace: Trace, function: Callable[..., Any], operands: tuple[Any, ...]) -> "Hosted":
    computes = [(x if isinstance(x, Hosted) else Hosted.fixed(trace, x)).compute for x in operands]
    return Hosted(trace, lambda arguments: function(*(compute(arguments) for compute in computes)))


def _in_python(function: Callable[..., Any], name: str, reflected: bool = False) -> Callable[..., Any]:
    """An operator that leaves host values to Python, as it would be without tracing."""

    def method(self: "Hosted", *others: Any) -> Any:
        operands = (*others, self) if reflected else (self, *others)
        if any(isinstance(x, Operand) and not isinstance(x, Hosted) for x in operands):
            return getattr(Symbolic, name)(self, *others)
        return _on_host(self.trace, function, operands)

    return method


class Hosted(Symbolic):
    """A Python or NumPy value, computed anew from each call's arguments unless it is `constant`.

    It has no format until it meets a number. Each way in which it is then used becomes an input.
    """

    def __init__(self, trace: Trace, compute: Callable[[Arguments], Any], constant: bool = False) -> None:
        self.trace, self.compute, self.constant = trace, compute, constant
        self.sample = compute(trace.arguments)
        self.sort = self.assume(_host.sort_of)
        self._uses: dict[Any, Traced] = {}

    def assume(self, question: Callable[[Any], T]) -> T:
        """The answer for this call's value. A call that gives another answer is traced anew."""
        answer, compute = question(self.sample), self.compute
        if not self.constant:
            self.trace.guards.append((lambda arguments: question(compute(arguments)), answer))
        return answer

    def _part(self, imaginary: bool) -> "Hosted":
        compute = self.compute
        return Hosted(
            self.trace, lambda arguments: _convert.part(compute(arguments), imaginary), self.constant
        )

    @cached_property
    def real(self) -> "Hosted":
        return self._part(imaginary=False)

    @cached_property
    def imag(self) -> "Hosted":
        return self._part(imaginary=True)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if any(isinstance(x, Operand) and not isinstance(x, Hosted) for x in inputs):
            return super().__array_ufunc__(ufunc, method, *inputs, **kwargs)
        return _on_host(self.trace, partial(getattr(ufunc, method), **kwargs), inputs)

    @classmethod
    def fixed(cls, trace: Trace, value: Any) -> "Hosted":
        if isinstance(value, np.ndarray | list):
            value = value.copy()
        return cls(trace, lambda _: value, constant=True)

    @property
    def _dtype(self) -> Dtype:
        raise AttributeError("a Python value has no fixed-point format")

    @property
    def literal(self) -> bool:
        """Whether it is a single value that can be written into the kernel."""
        return self.constant and not isinstance(self.sample, np.ndarray | list | tuple | range)

    def as_small(self) -> Traced:
        dtype, compute = self.sort.small, self.compute
        if dtype is None:
            if self.sort.int_bits:
                raise OverflowError(
                    "an integer that does not fit int64 needs a fixed-point array to work with"
                )
            raise TypeError(
                f"a {type(self.sample).__name__} has no precision of its own: combine it with a "
                "fixed-point array first, or make one with bigfix.array(value, bits=...)"
            )
        if self.literal:
            return self.trace.constant(int(self.sample), dtype)
        return self._use(dtype, dtype, lambda args, device: _host.small_storage(device, compute(args), dtype))

    def as_number(self, fmt: Format, convert: Callable[..., int], *how: Any) -> Traced:
        """The value in `fmt`, where `convert(value, fmt, *how)` is its raw integer."""
        compute = self.compute
        if self.literal:
            raw = convert(self.sample, fmt, *how)
            zeros = min((raw & -raw).bit_length() - 1 if raw else fmt.frac_bits, fmt.frac_bits)
            if signed_length(raw >> zeros) <= 64:
                return Traced(self.trace, self.trace.constant(raw >> zeros).value, fmt, zeros - fmt.frac_bits)

        def produce(arguments: Arguments, device: Device) -> Storage:
            return _host.number_storage(device, compute(arguments), fmt, lambda x: convert(x, fmt, *how))

        return self._use((fmt, convert, how), fmt, produce)

    def _use(self, key: Any, dtype: Dtype, producer: Producer) -> Traced:
        if key not in self._uses:
            self._uses[key] = self.trace.input(dtype, producer)
        return self._uses[key]

    def __repr__(self) -> str:
        return f"<traced {type(self.sample).__name__}>"


for _name in (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
):
    _function = getattr(operator, f"__{_name}__")
    setattr(Hosted, f"__{_name}__", _in_python(_function, f"__{_name}__"))
    setattr(Hosted, f"__r{_name}__", _in_python(_function, f"__r{_name}__", reflected=True))
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs"):
    setattr(Hosted, f"__{_name}__", _in_python(getattr(operator, _name), f"__{_name}__"))
for _name in ("conj", "conjugate"):
    setattr(Hosted, _name, _in_python(operator.methodcaller("conjugate"), _name))
