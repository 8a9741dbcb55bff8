"""The operators that arrays and the values inside a fused function have in common."""

from collections.abc import Callable
from typing import Any, Self

from bigfix._numbers._format import Dtype, Format


def _method(function: str, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Operand", *others: Any) -> Any:
        return self._apply(function, *((*others, self) if reflected else (self, *others)))

    return method


def _both_ways(function: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _method(function), _method(function, reflected=True)


class Operand:
    @property
    def _dtype(self) -> Dtype:
        raise NotImplementedError

    def _apply(self, function: str, *operands: Any, **out: Any) -> Any:
        """Calls the function of that name in _functions.py, or returns NotImplemented for foreign types."""
        from bigfix._api._functions import apply

        return apply(function, operands, **out)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        from bigfix._api._numpy import call_ufunc

        return call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        from bigfix._api._numpy import call_function

        return call_function(function, types, args, kwargs)

    @property
    def real(self) -> Any:
        return self

    @property
    def imag(self) -> Any:
        return self * 0

    @property
    def _format(self) -> Format:
        if not isinstance(self._dtype, Format):
            raise AttributeError(f"{self._dtype} values have no fixed-point format")
        return self._dtype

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
        converted: Self = self._apply("astype", self, bits, digits, int_bits)
        return converted

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("subtract")
    __mul__, __rmul__ = _both_ways("multiply")
    __truediv__, __rtruediv__ = _both_ways("divide")
    __floordiv__, __rfloordiv__ = _both_ways("floor_divide")
    __mod__, __rmod__ = _both_ways("remainder")
    __divmod__, __rdivmod__ = _both_ways("divmod")
    __pow__, __rpow__ = _both_ways("power")
    __lshift__, __rlshift__ = _both_ways("left_shift")
    __rshift__, __rrshift__ = _both_ways("right_shift")
    __and__, __rand__ = _both_ways("bitwise_and")
    __or__, __ror__ = _both_ways("bitwise_or")
    __xor__, __rxor__ = _both_ways("bitwise_xor")
    __lt__, __gt__ = _both_ways("less")
    __le__, __ge__ = _both_ways("less_equal")
    __eq__, __ne__ = _method("equal"), _method("not_equal")
    __neg__, __pos__ = _method("negative"), _method("positive")
    __abs__, __invert__ = _method("absolute"), _method("invert")
    conj = conjugate = _method("conjugate")
    __hash__ = None  # type: ignore[assignment]


class Pair(Operand):
    """A complex value, as two real operands."""

    _parts: tuple[Any, Any]

    @classmethod
    def _from_parts(cls, real: Any, imag: Any) -> Self:
        pair = cls.__new__(cls)
        pair._parts = real, imag
        return pair
