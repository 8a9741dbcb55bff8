"""The elementwise functions, which also stand behind the operators."""

from collections.abc import Callable
from typing import Any

from . import _arithmetic, _division, _rounding, _sqrt
from ._format import requested_format
from ._fuse import conversion, elementwise, is_operand

_NAMES = [
    *("add", "subtract", "multiply", "multiply_wide", "square", "negative", "positive", "absolute", "where"),
    *("left_shift", "right_shift", "less", "less_equal", "equal", "not_equal"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "invert"),
]
FUNCTIONS: dict[str, Callable[..., Any]] = {name: elementwise(getattr(_arithmetic, name)) for name in _NAMES}
FUNCTIONS |= {n: elementwise(getattr(_arithmetic, n)) for n in ("minimum", "maximum", "sign")}
FUNCTIONS |= {
    n: elementwise(getattr(_division, n)) for n in ("divide", "floor_divide", "remainder", "divmod")
}
FUNCTIONS |= {n: elementwise(getattr(_rounding, n)) for n in ("floor", "ceil", "trunc", "rint")}
divide, sqrt = FUNCTIONS["divide"], elementwise(_sqrt.sqrt)

add, subtract, multiply = FUNCTIONS["add"], FUNCTIONS["subtract"], FUNCTIONS["multiply"]
multiply_wide, square = FUNCTIONS["multiply_wide"], FUNCTIONS["square"]
negative, absolute, where = FUNCTIONS["negative"], FUNCTIONS["absolute"], FUNCTIONS["where"]


def apply(name: str, operands: tuple[Any, ...], **out: Any) -> Any:
    """What an operator or a method of Operand does."""
    if name == "astype":
        value, bits, digits, int_bits = operands
        return conversion(requested_format(bits, digits, int_bits, like=value._dtype))(value)
    if not all(map(is_operand, operands)):
        return NotImplemented
    if name == "multiply" and operands[0] is operands[1]:
        name, operands = "square", operands[:1]
    return FUNCTIONS[name](*operands, **out)
