"""The recording of what a function does, and the stand-ins for the values of its program."""

import operator
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NoReturn

from bigfix._ir._builder import Builder
from bigfix._ir._program import Value
from bigfix._memory._storage import Storage
from bigfix._numbers._types import INT64, Dtype
from bigfix._runtime._choice import Device
from bigfix._runtime._hardware import Hardware

from ._operand import IN_PLACE, Operand, Pair

Arguments = list[Any]  # the flattened arguments of a call
Producer = Callable[[Arguments, Device], Storage]
ScalarProducer = Callable[[Arguments], bytes]


def scalar_bytes(number: int) -> bytes:
    """A scalar as a kernel takes it."""
    return number.to_bytes(16, "little", signed=True)


class Trace:
    """One recording: the operations, where each input comes from, and what was assumed of host values.

    `built_in` says that the function is one of bigfix's own operations.
    """

    hardware: Hardware  # known only while Ziv steps are filled in

    def __init__(self, arguments: Arguments, copy_captured: bool, built_in: bool = False) -> None:
        self.arguments = arguments
        self.copy_captured, self.built_in = copy_captured, built_in
        self.builder = Builder()
        self.producers: list[Producer] = []
        self.tables: set[int] = set()  # the producers whose arrays are indexed, and so do not broadcast
        self.scalars: list[ScalarProducer] = []
        self.guards: list[tuple[Callable[[Arguments], Any], Any]] = []  # each with the answer it gave
        self.ziv_steps: list[Any] = []  # see _ziv.py
        self.may_have_fractions = False  # whether a result can have the status FRACTION
        self.captured: list[Storage] = []
        self.seen: dict[Any, tuple[Any, Traced]] = {}
        self.depth = 0  # how many of bigfix's own operations are being recorded, one inside another
        self._fixed_scalars: dict[tuple[int, Dtype], Traced] = {}

    def record_all(
        self, name: str, dtypes: tuple[Dtype, ...], operands: tuple["Traced", ...], **parameters: int
    ) -> list["Traced"]:
        sizes = tuple((dtype.kind, dtype.as_number.words) for dtype in dtypes)
        values = self.builder.add(name, sizes, tuple(operand.value for operand in operands), **parameters)
        return [Traced(self, value, dtype) for value, dtype in zip(values, dtypes, strict=True)]

    def record(self, name: str, dtype: Dtype, operands: tuple["Traced", ...], **parameters: int) -> "Traced":
        return self.record_all(name, (dtype,), operands, **parameters)[0]

    def input(self, dtype: Dtype, producer: Producer, operation: str = "input") -> "Traced":
        if operation == "table":
            self.tables.add(len(self.producers))
        self.producers.append(producer)
        return self.record(operation, dtype, (), index=len(self.producers) - 1)

    def scalar(self, dtype: Dtype, producer: ScalarProducer) -> "Traced":
        self.scalars.append(producer)
        return self.record("scalar", dtype, (), index=len(self.scalars) - 1)

    def fixed_scalar(self, number: int, dtype: Dtype) -> "Traced":
        """The same at each call, but passed to the kernel, so that another value needs no other kernel."""
        if (number, dtype) not in self._fixed_scalars:
            data = scalar_bytes(number)
            self._fixed_scalars[number, dtype] = self.scalar(dtype, lambda arguments: data)
        return self._fixed_scalars[number, dtype]

    def constant(self, number: int, dtype: Dtype = INT64) -> "Traced":
        """An int64 or a bool that is written into the kernel."""
        return self.record("constant", dtype, (), value=number)


active_trace: ContextVar[Trace | None] = ContextVar("bigfix trace", default=None)


class TracedComplex(Pair):
    """A complex value inside a fused function. Its parts are `Symbolic`."""

    @property
    def real(self) -> Any:
        return self._parts[0]

    @real.setter
    def real(self, values: Any) -> None:
        raise TypeError(_UNCHANGEABLE)

    @property
    def imag(self) -> Any:
        return self._parts[1]

    @imag.setter
    def imag(self, values: Any) -> None:
        raise TypeError(_UNCHANGEABLE)

    def __bool__(self) -> bool:
        return bool(self.real)  # which says why it cannot

    def __repr__(self) -> str:
        return f"Complex({self.real!r}, {self.imag!r})"


_UNCHANGEABLE = "a traced value cannot be changed; make a new one with bigfix.Complex(real, imag)"


class Symbolic(Operand):
    """A value that is not known while its function is traced."""

    _pair = TracedComplex
    trace: Trace
    outdated = False  # whether an operator such as += has worked on it

    def outdate(self) -> None:
        """An array would have changed under all its names, and a scalar only under one. The program is the
        same for both, so it must not use the others.
        """
        self.outdated = not self.trace.depth

    def require_current(self) -> None:
        if self.outdated:
            raise TypeError(
                "a fused function uses a value that it has changed in place under another name; "
                "write x = x + y for x += y"
            )

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a traced value has no truth value: it is not known until the function runs. "
            "Write bigfix.where(condition, a, b) for `if`, bigfix.while_loop for `while`, "
            "and &, | and ~ for `and`, `or` and `not`."
        )

    def __index__(self) -> NoReturn:
        raise TypeError(
            "a traced value is not known until the function runs. "
            "Write bigfix.fori_loop for a loop over it, or close over a Python value to fix it. "
            "It can index a bigfix array, but not a list or a NumPy array."
        )

    __int__ = __float__ = __index__

    def __getitem__(self, key: Any) -> NoReturn:
        raise TypeError(
            "a traced value is one element, so it cannot be indexed. A table has to be an array that the "
            "function closes over, and takes all its indices at once: write table[i, j], not table[i][j]."
        )

    __iter__ = None


class Traced(Symbolic):
    """A value of the program. It stands for its integer times 2**exponent, by default its type's unit."""

    def __init__(self, trace: Trace, value: Value, dtype: Dtype, exponent: int | None = None) -> None:
        self.trace, self.value, self.type = trace, value, dtype
        self.exponent = -dtype.frac_bits if exponent is None else exponent

    @property
    def _dtype(self) -> Dtype:
        return self.type

    def __repr__(self) -> str:
        return f"<traced value, {self.type}>"


def _in_place(name: str) -> Callable[..., Any]:
    def method(self: Symbolic | TracedComplex, other: Any) -> Any:
        result = getattr(operator, f"__{name}__")(self, other)
        for part in self._parts if isinstance(self, TracedComplex) else [self]:
            part.outdate()
        return result

    return method


for _name in IN_PLACE:
    for _class in Symbolic, TracedComplex:
        setattr(_class, f"__i{_name}__", _in_place(_name))
