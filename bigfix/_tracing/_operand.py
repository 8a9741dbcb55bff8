"""The operators that arrays and the values inside a fused function have in common."""

import sys
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from bigfix._memory._host import HOST_TYPES
from bigfix._memory._move import dense
from bigfix._memory._storage import Storage
from bigfix._numbers._format import requested_format
from bigfix._numbers._types import Dtype, Format
from bigfix._numbers._values import is_foreign

# What the operators and methods call, by name. Those functions are built on the classes here, so
# bigfix/_api/_table.py fills this in.
FUNCTIONS: dict[str, Callable[..., Any]] = {}

# The function behind each operator that works in place.
IN_PLACE = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide"},
    **{"mod": "remainder", "pow": "power", "lshift": "left_shift", "rshift": "right_shift"},
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}


def is_operand(value: Any) -> bool:
    return isinstance(value, _OPERAND_TYPES) or is_foreign(value)


def as_method(function: str) -> Callable[..., Any]:
    def method(*args: Any, **kwargs: Any) -> Any:
        return FUNCTIONS[function](*args, **kwargs)

    return method


def _binary(function: str) -> Callable[..., Any]:
    def method(self: "Operand", other: Any) -> Any:
        return FUNCTIONS[function](self, other) if is_operand(other) else NotImplemented

    return method


def _both_ways(function: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    def reflected(self: "Operand", other: Any) -> Any:
        return FUNCTIONS[function](other, self) if is_operand(other) else NotImplemented

    return _binary(function), reflected


def _power(base: Any, exponent: Any, modulus: Any) -> Any:
    name, operands = ("power", (base, exponent)) if modulus is None else ("powmod", (base, exponent, modulus))
    return FUNCTIONS[name](*operands) if all(map(is_operand, operands)) else NotImplemented


class Operand:
    _pair: ClassVar[type["Pair"]]  # the class of the complex values that have such parts

    @property
    def _dtype(self) -> Dtype:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return FUNCTIONS["array_ufunc"](ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return FUNCTIONS["array_function"](function, types, args, kwargs, self)

    def _sympy_(self) -> Any:
        """SymPy calls this for an operand of its own operators. The error makes it leave those to us."""
        raise sys.modules["sympy"].SympifyError("this bigfix value is not a single number")

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of `numpy.asarray`: bool, int64, or object for fixed-point numbers."""
        return np.dtype(self._dtype.host_dtype or object)

    @property
    def real(self) -> Any:
        return self

    @property
    def imag(self) -> Any:
        return self * 0

    @property
    def _format(self) -> Format:
        if not (fmt := self._dtype.fixed):
            raise AttributeError(f"{self._dtype} values have no fixed-point format")
        return fmt

    @property
    def bits(self) -> int:
        """The width of each number."""
        return self._format.bits

    @property
    def int_bits(self) -> int:
        """The width of the whole part, with the sign."""
        return self._format.int_bits

    @property
    def frac_bits(self) -> int:
        """The width of the fraction."""
        return self._format.frac_bits

    def astype(
        self, *, bits: int | None = None, digits: int | None = None, int_bits: int | None = None
    ) -> Self:
        """The nearest values in another format. Those that do not fit are marked."""
        converted: Self = FUNCTIONS["convert"](
            self, requested_format(bits, digits, int_bits, like=self._dtype)
        )
        return converted

    def __mul__(self, other: Any) -> Any:
        if other is self:
            return FUNCTIONS["square"](self)
        return FUNCTIONS["multiply"](self, other) if is_operand(other) else NotImplemented

    def __pow__(self, other: Any, modulus: Any = None) -> Any:
        return _power(self, other, modulus)

    def __rpow__(self, other: Any, modulus: Any = None) -> Any:
        return _power(other, self, modulus)

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("subtract")
    __rmul__ = _both_ways("multiply")[1]
    __truediv__, __rtruediv__ = _both_ways("divide")
    __floordiv__, __rfloordiv__ = _both_ways("floor_divide")
    __mod__, __rmod__ = _both_ways("remainder")
    __divmod__, __rdivmod__ = _both_ways("divmod")
    __lshift__, __rlshift__ = _both_ways("left_shift")
    __rshift__, __rrshift__ = _both_ways("right_shift")
    __and__, __rand__ = _both_ways("bitwise_and")
    __or__, __ror__ = _both_ways("bitwise_or")
    __xor__, __rxor__ = _both_ways("bitwise_xor")
    __lt__, __gt__ = _both_ways("less")
    __le__, __ge__ = _both_ways("less_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")
    __neg__, __pos__ = as_method("negative"), as_method("positive")
    __abs__, __invert__ = as_method("absolute"), as_method("invert")
    conj = conjugate = as_method("conjugate")
    __hash__ = None  # type: ignore[assignment]


class Stored(Operand):
    """A real array: an operand whose values are on a device, and not only known when a program runs."""

    _view: Storage  # its elements where they lie, which may be in another array's buffer

    @property
    def _storage(self) -> Storage:
        """Its elements in a buffer of their own, for reading. For a view, this is a new copy."""
        return dense(self._view)


class Pair(Operand):
    """A complex value, as two real operands."""

    _parts: tuple[Any, Any]

    @property
    def _dtype(self) -> Dtype:
        """That of each part."""
        dtype: Dtype = self._parts[0]._dtype
        return dtype

    @classmethod
    def _from_parts(cls, real: Any, imag: Any) -> Self:
        pair = cls.__new__(cls)
        pair._parts = real, imag
        return pair


def pair_of(real: Any, imag: Any) -> Any:
    """A complex array of two arrays, or a traced complex value of two traced ones."""
    return real._pair._from_parts(real, imag)


_OPERAND_TYPES = Operand, int, float, *HOST_TYPES  # the quick checks first
