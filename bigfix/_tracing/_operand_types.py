"""What can be an operand of bigfix's functions: a test for run time, and the aliases for type checkers.

A type checker takes the traced values inside a fused function for the arrays that they stand for.
"""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bigfix._memory._host import HOST_TYPES
from bigfix._numbers._values import is_foreign


class RealOperand:
    """The base of real arrays and of real traced values."""


class ComplexOperand:
    """The base of complex arrays and of complex traced values."""


# Other libraries' numbers are known by their attributes, here as in _numbers/_values.py.
class _Ratio(Protocol):
    def as_integer_ratio(self) -> object: ...


class _Rational(Protocol):
    @property
    def denominator(self) -> object: ...


class _Mpf(Protocol):
    @property
    def _mpf_(self) -> object: ...


class _Mpc(Protocol):
    @property
    def _mpc_(self) -> object: ...


class _SympyExpression(Protocol):
    def as_real_imag(self) -> object: ...


_NumpyReal: TypeAlias = "np.bool_ | np.integer[Any] | np.floating[Any]"
_NumpyComplex: TypeAlias = "np.complexfloating[Any, Any]"
RealScalar: TypeAlias = "float | str | _NumpyReal | _Ratio | _Rational | _Mpf | _SympyExpression"
RealLike: TypeAlias = (
    "RealOperand | RealScalar | NDArray[_NumpyReal | np.str_ | np.object_] | Sequence[RealLike]"
)
# To a type checker a float is a complex too, so an overload for `RealLike` has to come before one for this.
ComplexLike: TypeAlias = (
    "ComplexOperand | complex | _Mpc | _NumpyComplex | NDArray[_NumpyComplex] | Sequence[ArrayLike]"
)
ArrayLike: TypeAlias = "RealLike | ComplexLike"

_OPERAND_TYPES = RealOperand, int, float, ComplexOperand, *HOST_TYPES  # the quick checks come first


def is_operand(value: object) -> bool:
    """Returns whether a value is an array, a traced value, or a host value that bigfix can read."""
    return isinstance(value, _OPERAND_TYPES) or is_foreign(value)
