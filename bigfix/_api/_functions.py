"""The elementwise functions, which also stand behind the operators."""

import functools
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

from bigfix._arrays._fuse import elementwise
from bigfix._arrays._shaped import Shaped, require_array
from bigfix._elementary import _complex
from bigfix._elementary._power import real_power
from bigfix._numbers._values import is_integer
from bigfix._ops import (
    _arithmetic,
    _closeness,
    _complex_arithmetic,
    _host_fractions,
    _power,
    _rounding,
    _sqrt,
)
from bigfix._tracing import _tree
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._operand import FUNCTIONS
from bigfix._tracing._trace import Traced, TracedComplex

FUNCTIONS["complex"] = elementwise(_complex_arithmetic.complex)


def define(
    module: ModuleType, name: str, for_complex: ModuleType = _complex_arithmetic
) -> Callable[..., Any]:
    """The function of that name in `module`, or its namesake for complex operands."""
    on_reals, on_complex = getattr(module, name), getattr(for_complex, name, None)

    @functools.wraps(on_reals)
    def function(*terms: Any) -> Any:
        if not any(isinstance(term, TracedComplex) for term in terms):
            return on_reals(*terms)
        if on_complex is None:
            raise TypeError(f"bigfix.{name} is not defined for complex numbers")
        return on_complex(*terms)

    FUNCTIONS[name] = elementwise(function)
    return FUNCTIONS[name]


add, subtract = define(_host_fractions, "add"), define(_host_fractions, "subtract")
multiply, square = define(_host_fractions, "multiply"), define(_arithmetic, "square")
multiply_wide, where = define(_arithmetic, "multiply_wide"), define(_arithmetic, "where")
negative, absolute = define(_arithmetic, "negative"), define(_arithmetic, "absolute")
minimum, maximum = define(_arithmetic, "minimum"), define(_arithmetic, "maximum")
sign, clip = define(_arithmetic, "sign"), define(_arithmetic, "clip")
conjugate, abs2 = define(_arithmetic, "conjugate"), define(_arithmetic, "abs2")
divide, floor_divide = define(_host_fractions, "divide"), define(_host_fractions, "floor_divide")
remainder, divmod = define(_host_fractions, "remainder"), define(_host_fractions, "divmod")
floor, ceil = define(_rounding, "floor"), define(_rounding, "ceil")
trunc, rint = define(_rounding, "trunc"), define(_rounding, "rint")
sqrt = define(_sqrt, "sqrt", _complex)
for _name in (
    *("positive", "left_shift", "right_shift", "less", "less_equal", "equal", "not_equal"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "invert"),
):
    define(_arithmetic, _name)


@elementwise
def _varying_power(x: Any, n: Any) -> Any:
    if isinstance(n, TracedComplex):
        raise TypeError("an exponent must be real; write bigfix.exp(w * bigfix.log(z)) for z ** w")
    if n.sort.int_bits if isinstance(n, Hosted) else not n.type.fixed:
        return _power.varying_power(x, n)
    if isinstance(x, TracedComplex):
        raise TypeError(
            "the exponent of a complex number must be an integer; write bigfix.exp(y * bigfix.log(z))"
        )
    return real_power(x, n)


def power(x: Any, n: Any, *, out: Any = None) -> Any:
    """x ** n. For an int or an int64 n, by squaring and multiplying; for any other, rounded once."""
    if not is_integer(n) or not isinstance(x, Shaped | Traced | TracedComplex):
        return _varying_power(x, n, out=out)
    result = _power.fixed_power(x, int(n))
    return result if out is None else FUNCTIONS["positive"](result, out=out)


FUNCTIONS["power"] = power


@functools.lru_cache(maxsize=64)
def _to_decimals(decimals: int) -> Callable[..., Any]:
    return elementwise(lambda x: _tree.mapped(lambda part: _rounding.to_decimals(part, decimals), x))


def round_to_decimals(a: Any, decimals: int = 0) -> Any:
    """For `numpy.round` and Python's `round`."""
    return _to_decimals(operator.index(decimals))(a)


_isclose = elementwise(_closeness.isclose)


def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08) -> Any:
    """Whether |a - b| <= atol + rtol * |b|, decided exactly. A tolerance can be text, such as "1e-500"."""
    return _isclose(a, b, rtol, atol)


def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08) -> bool:
    """Whether `isclose` holds for all elements."""
    close = isclose(a, b, rtol, atol)
    require_array(close, "allclose")
    return bool(close.all())
