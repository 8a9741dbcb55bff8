"""The operators of arrays, and of the traced values that stand for them inside a fused function.

Each operator names the function that it calls: `a * b` is `bigfix.multiply(a, b)`. Those functions are built
on the classes here, so they cannot be imported by name. They are found in the package when the operator runs.
"""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Self, overload

import bigfix

from ._operand_types import ArrayLike, ComplexLike, RealLike, is_operand

Function = Callable[..., Any]


class InPlaceOperators:
    """The operators such as `+=`, which write to an array and only rebind a traced value."""

    def _update(self, function: Function, infix: Function, other: object) -> Self:
        """Does `self = function(self, other)` in place. `infix` is Python's operator for that function."""
        raise NotImplementedError

    def __iadd__(self, other: ArrayLike) -> Self:
        return self._update(bigfix.add, operator.add, other)

    def __isub__(self, other: ArrayLike) -> Self:
        return self._update(bigfix.subtract, operator.sub, other)

    def __imul__(self, other: ArrayLike) -> Self:
        return self._update(bigfix.multiply, operator.mul, other)

    def __itruediv__(self, other: ArrayLike) -> Self:
        return self._update(bigfix.divide, operator.truediv, other)

    def __ipow__(self, other: RealLike) -> Self:
        return self._update(bigfix.power, operator.pow, other)

    def __ifloordiv__(self, other: RealLike) -> Self:
        return self._update(bigfix.floor_divide, operator.floordiv, other)

    def __imod__(self, other: RealLike) -> Self:
        return self._update(bigfix.remainder, operator.mod, other)

    def __ilshift__(self, other: RealLike) -> Self:
        return self._update(bigfix._internal.left_shift, operator.lshift, other)

    def __irshift__(self, other: RealLike) -> Self:
        return self._update(bigfix._internal.right_shift, operator.rshift, other)

    def __iand__(self, other: RealLike) -> Self:
        return self._update(bigfix._internal.bitwise_and, operator.and_, other)

    def __ior__(self, other: RealLike) -> Self:
        return self._update(bigfix._internal.bitwise_or, operator.or_, other)

    def __ixor__(self, other: RealLike) -> Self:
        return self._update(bigfix._internal.bitwise_xor, operator.xor, other)


class Operators(InPlaceOperators):
    """The arithmetic, bitwise and comparison operators."""

    def _apply(self, function: Function, infix: Function, *operands: object) -> Self:
        """Returns `function(*operands)`, or NotImplemented if one of them is of a type that bigfix lacks.

        `infix` is Python's own operator, which `Hosted` uses when all operands are host values.
        """
        for operand in operands:
            if operand is not self and not is_operand(operand):
                return NotImplemented  # type: ignore[no-any-return]
        result: Self = function(*operands)
        return result

    @overload
    def __add__(self, other: RealLike) -> Self: ...
    @overload
    def __add__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __add__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.add, operator.add, self, other)

    @overload
    def __radd__(self, other: RealLike) -> Self: ...
    @overload
    def __radd__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __radd__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.add, operator.add, other, self)

    @overload
    def __sub__(self, other: RealLike) -> Self: ...
    @overload
    def __sub__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __sub__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.subtract, operator.sub, self, other)

    @overload
    def __rsub__(self, other: RealLike) -> Self: ...
    @overload
    def __rsub__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __rsub__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.subtract, operator.sub, other, self)

    @overload
    def __mul__(self, other: RealLike) -> Self: ...
    @overload
    def __mul__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __mul__(self, other: object) -> Self | bigfix.Complex:
        if other is self:
            return self._apply(bigfix.square, lambda x: x * x, self)
        return self._apply(bigfix.multiply, operator.mul, self, other)

    @overload
    def __rmul__(self, other: RealLike) -> Self: ...
    @overload
    def __rmul__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __rmul__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.multiply, operator.mul, other, self)

    @overload
    def __truediv__(self, other: RealLike) -> Self: ...
    @overload
    def __truediv__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __truediv__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.divide, operator.truediv, self, other)

    @overload
    def __rtruediv__(self, other: RealLike) -> Self: ...
    @overload
    def __rtruediv__(self, other: ComplexLike) -> bigfix.Complex: ...
    def __rtruediv__(self, other: ArrayLike) -> Self | bigfix.Complex:
        return self._apply(bigfix.divide, operator.truediv, other, self)

    def __pow__(self, other: RealLike, modulus: RealLike | None = None) -> Self:
        if modulus is None:
            return self._apply(bigfix.power, pow, self, other)
        return self._apply(bigfix.powmod, pow, self, other, modulus)

    def __rpow__(self, other: RealLike, modulus: RealLike | None = None) -> Self:
        if modulus is None:
            return self._apply(bigfix.power, pow, other, self)
        return self._apply(bigfix.powmod, pow, other, self, modulus)

    def __divmod__(self, other: RealLike) -> tuple[Self, Self]:
        function: Function = bigfix.divmod
        both: tuple[Self, Self] = function(self, other) if is_operand(other) else NotImplemented
        return both

    def __rdivmod__(self, other: RealLike) -> tuple[Self, Self]:
        function: Function = bigfix.divmod
        both: tuple[Self, Self] = function(other, self) if is_operand(other) else NotImplemented
        return both

    def __floordiv__(self, other: RealLike) -> Self:
        return self._apply(bigfix.floor_divide, operator.floordiv, self, other)

    def __rfloordiv__(self, other: RealLike) -> Self:
        return self._apply(bigfix.floor_divide, operator.floordiv, other, self)

    def __mod__(self, other: RealLike) -> Self:
        return self._apply(bigfix.remainder, operator.mod, self, other)

    def __rmod__(self, other: RealLike) -> Self:
        return self._apply(bigfix.remainder, operator.mod, other, self)

    def __lshift__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.left_shift, operator.lshift, self, other)

    def __rlshift__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.left_shift, operator.lshift, other, self)

    def __rshift__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.right_shift, operator.rshift, self, other)

    def __rrshift__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.right_shift, operator.rshift, other, self)

    def __and__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.bitwise_and, operator.and_, self, other)

    def __rand__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.bitwise_and, operator.and_, other, self)

    def __or__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.bitwise_or, operator.or_, self, other)

    def __ror__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.bitwise_or, operator.or_, other, self)

    def __xor__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.bitwise_xor, operator.xor, self, other)

    def __rxor__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.bitwise_xor, operator.xor, other, self)

    def __lt__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.less, operator.lt, self, other)

    def __gt__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.less, operator.lt, other, self)

    def __le__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.less_equal, operator.le, self, other)

    def __ge__(self, other: RealLike) -> Self:
        return self._apply(bigfix._internal.less_equal, operator.le, other, self)

    def __neg__(self) -> Self:
        return self._apply(bigfix.negative, operator.neg, self)

    def __pos__(self) -> Self:
        return self._apply(bigfix._internal.positive, operator.pos, self)

    def __invert__(self) -> Self:
        # This is never left to Python, whose `~` would turn a host value True into -2.
        return Operators._apply(self, bigfix._internal.invert, operator.invert, self)

    # These three give a real result for a complex operand too. `Shaped` narrows their type for arrays.
    def __eq__(self, other: object) -> Any:
        return self._apply(bigfix._internal.equal, operator.eq, self, other)

    def __ne__(self, other: object) -> Any:
        return self._apply(bigfix._internal.not_equal, operator.ne, self, other)

    def __abs__(self) -> Any:
        return self._apply(bigfix.absolute, abs, self)
