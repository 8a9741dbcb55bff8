"""The recording of what a function does, and the stand-ins for the values of its program.

A function is traced once for each set of formats, and its program then runs on many arguments. So the trace
also keeps a producer for each input and scalar of the program, which finds that among a call's arguments.
"""

from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn, Protocol, Self

from bigfix._ir._builder import Builder
from bigfix._ir._on_host import Direct
from bigfix._ir._program import Value
from bigfix._memory._storage import Storage
from bigfix._numbers._types import INT64, Dtype
from bigfix._runtime._choice import Device
from bigfix._runtime._hardware import Hardware

from ._operand import Operand, Pair
from ._operand_types import RealOperand
from ._operators import Function

Arguments = Sequence[Any]  # the leaves of a call's arguments: arrays and host values
Producer = Callable[[Arguments, Device], Storage]
ScalarProducer = Callable[[Arguments], int]
# A guard is a question about the arguments, with the answer that it had when they were traced.
Guard = tuple[Callable[[Arguments], object], object]


class ZivStep(Protocol):
    """An operation whose steps are recorded later, once for each attempt. See _ziv.py."""

    def record(self, trace: "Trace", retries: int, values: tuple[Value, ...]) -> list[Value]: ...


class Trace:
    """One recording: the operations, where each input comes from, and what was assumed of host values.

    `copy_captured` says that the arrays which the function closes over have to be copied, since the recording
    outlives the call. `built_in` says that the function is one of bigfix's own operations.
    """

    hardware: Hardware  # known only while Ziv steps are filled in

    def __init__(self, arguments: Arguments, copy_captured: bool, built_in: bool = False) -> None:
        self.arguments = arguments
        self.copy_captured, self.built_in = copy_captured, built_in
        self.builder = Builder()
        self.producers: list[Producer] = []
        self.tables: set[int] = set()  # the producers whose arrays are indexed, and so do not broadcast
        self.scalars: list[ScalarProducer] = []
        self.guards: list[Guard] = []
        self.ziv_steps: list[ZivStep] = []  # see _ziv.py
        self.functions: dict[Direct, int] = {}  # those of the operations `direct`, with their indices
        self.retries_on_host = False  # whether a step has only its first attempt for a device
        self.may_have_fractions = False  # whether a result can have the status FRACTION
        self.captured: list[Storage] = []  # the arrays that the function closes over
        # The inputs made for those arrays and for tables, each with its source, whose id is in the key.
        self.seen: dict[Hashable, tuple[object, Traced]] = {}
        self.depth = 0  # how many of bigfix's own operations are being recorded, one inside another
        self._fixed_scalars: dict[tuple[int, Dtype], Traced] = {}

    def record_all(
        self, name: str, dtypes: tuple[Dtype, ...], operands: tuple["Traced", ...], **parameters: int
    ) -> list["Traced"]:
        """Appends an operation to the program, and returns its results, which have these types."""
        sizes = tuple((dtype.kind, dtype.as_raw.words) for dtype in dtypes)
        values = self.builder.add(name, sizes, tuple(operand.value for operand in operands), **parameters)
        return [Traced(self, value, dtype) for value, dtype in zip(values, dtypes, strict=True)]

    def record(self, name: str, dtype: Dtype, operands: tuple["Traced", ...], **parameters: int) -> "Traced":
        return self.record_all(name, (dtype,), operands, **parameters)[0]

    def direct(self, by_steps: "Traced", function: Direct, *operands: "Traced") -> "Traced":
        """Returns a value that has been recorded in steps, and tells the host how to compute it at once."""
        index = self.functions.setdefault(function, len(self.functions))
        sizes, values = (by_steps.value.kind, by_steps.value.words), (x.value for x in (by_steps, *operands))
        (value,) = self.builder.add("direct", (sizes,), tuple(values), index=index)
        return Traced(self, value, by_steps.type, by_steps.exponent)

    def input(self, dtype: Dtype, producer: Producer, operation: str = "input") -> "Traced":
        """Adds an array to the program's inputs. One that is a "table" is indexed, and does not broadcast."""
        if operation == "table":
            self.tables.add(len(self.producers))
        self.producers.append(producer)
        return self.record(operation, dtype, (), index=len(self.producers) - 1)

    def scalar(self, dtype: Dtype, producer: ScalarProducer) -> "Traced":
        """Adds a value that is the same for all elements, and is passed to the kernel at each launch."""
        self.scalars.append(producer)
        return self.record("scalar", dtype, (), index=len(self.scalars) - 1)

    def fixed_scalar(self, number: int, dtype: Dtype) -> "Traced":
        """Adds a known number as a scalar, so that a program with another number shares the kernel."""
        if (number, dtype) not in self._fixed_scalars:
            self._fixed_scalars[number, dtype] = self.scalar(dtype, lambda arguments: number)
        return self._fixed_scalars[number, dtype]

    def constant(self, number: int, dtype: Dtype = INT64) -> "Traced":
        """Adds an int64 or a bool that is written into the kernel's source."""
        return self.record("constant", dtype, (), value=number)


active_trace: ContextVar[Trace | None] = ContextVar("bigfix trace", default=None)


class TracedComplex(Pair):
    """A complex value inside a fused function. Its parts are `Symbolic`."""

    @property
    def real(self) -> Any:
        return self._parts[0]

    @real.setter
    def real(self, values: object) -> None:
        raise TypeError(_UNCHANGEABLE)

    @property
    def imag(self) -> Any:
        return self._parts[1]

    @imag.setter
    def imag(self, values: object) -> None:
        raise TypeError(_UNCHANGEABLE)

    def _update(self, function: Function, infix: Function, other: object) -> Self:
        result: Self = infix(self, other)
        for part in self._parts:
            part.outdate()
        return result

    def __bool__(self) -> bool:
        return bool(self.real)  # which raises, and says what to write instead

    def __repr__(self) -> str:
        return f"Complex({self.real!r}, {self.imag!r})"


_UNCHANGEABLE = "a traced value cannot be changed; make a new one with bigfix.Complex(real, imag)"


class Symbolic(Operand, RealOperand):
    """A value that is not known while its function is traced."""

    _pair = TracedComplex
    trace: Trace
    outdated = False  # whether an operator such as += has worked on it

    def _update(self, function: Function, infix: Function, other: object) -> Self:
        result: Self = infix(self, other)
        self.outdate()
        return result

    def outdate(self) -> None:
        """Notes that an operator such as `+=` has worked on this value, so that any later use raises.

        An array would have changed under all its names, and a scalar only under one. The program is the same
        for both, so it must not use the other names.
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

    def __getitem__(self, key: object) -> NoReturn:
        raise TypeError(
            "a traced value is one element, so it cannot be indexed. A table has to be an array that the "
            "function closes over, and takes all its indices at once: write table[i, j], not table[i][j]."
        )

    __iter__ = None


class Traced(Symbolic):
    """A value of the program. It stands for its integer times 2**exponent, by default its type's ulp."""

    def __init__(self, trace: Trace, value: Value, dtype: Dtype, exponent: int | None = None) -> None:
        self.trace, self.value, self.type = trace, value, dtype
        self.exponent = -dtype.frac_bits if exponent is None else exponent

    @property
    def _dtype(self) -> Dtype:
        return self.type

    def __repr__(self) -> str:
        return f"<traced value, {self.type}>"
