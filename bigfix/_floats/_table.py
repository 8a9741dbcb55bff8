"""Says which operation serves floats in place of each one for fixed point. The others refuse floats."""

from collections.abc import Callable
from typing import Any

from bigfix._elementary import _complex as complex_functions
from bigfix._elementary import _real as functions
from bigfix._ops import _arithmetic as arithmetic
from bigfix._ops import _complex_arithmetic as complex_arithmetic
from bigfix._ops import _host_fractions, _rounding, _sqrt

from . import _arithmetic, _complex, _functions, _order, _parts, _special

# A module for fixed point, one for floats, and the names of the operations that both have.
_NAMESAKES = (
    (_host_fractions, _arithmetic, "add subtract multiply divide"),
    (_host_fractions, _parts, "floor_divide remainder divmod"),
    (_rounding, _parts, "floor ceil trunc rint"),
    (_sqrt, _arithmetic, "sqrt"),
    (arithmetic, _arithmetic, "square negative absolute"),
    (arithmetic, _order, "less less_equal equal not_equal minimum maximum clip sign"),
    (arithmetic, _parts, "left_shift right_shift"),
    (arithmetic, arithmetic, "positive conjugate where"),
    (functions, _functions, "exp exp2 log log2 log10 sin cos tan sinh cosh tanh"),
    (functions, _functions, "arcsin arccos arctan arctan2 angle hypot"),
    (_special, _special, "log1p expm1 cbrt arcsinh arccosh arctanh gamma gammaln erf erfc"),
    (complex_arithmetic, _complex, "multiply square abs2 divide absolute"),
    (
        complex_arithmetic,
        complex_arithmetic,
        "add subtract negative positive conjugate where equal not_equal",
    ),
    (complex_arithmetic, complex_arithmetic, "left_shift right_shift"),
    (complex_functions, _complex, "exp log sin cos sqrt angle"),
)

FOR_FLOATS: dict[object, Callable[..., Any]] = {
    getattr(fixed, name): getattr(floating, name)
    for fixed, floating, names in _NAMESAKES
    for name in names.split()
} | {arithmetic.abs2: _arithmetic.square}


def _named(*groups: tuple[object, str]) -> set[object]:
    return {getattr(module, name) for module, names in groups for name in names.split()}


# The operations for which NumPy leaves the integers: always, and beside a host value that is no integer.
FRACTIONAL = _named(
    *(
        (fixed, names)
        for fixed, _, names in _NAMESAKES
        if fixed in (functions, complex_functions, _special, _sqrt)
    ),
    (_host_fractions, "divide"),
    (complex_arithmetic, "divide absolute"),
)
PROMOTING = _named(
    (_host_fractions, "add subtract multiply floor_divide remainder divmod"),
    (arithmetic, "minimum maximum clip where"),
    (complex_arithmetic, "add subtract multiply where"),
)
