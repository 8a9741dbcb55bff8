"""exp, log, trigonometry and constants."""

from collections.abc import Callable
from typing import Any

import gmpy2

from bigfix._arrays._array import Array
from bigfix._elementary import _complex, _real
from bigfix._numbers._format import requested_format
from bigfix._runtime._choice import DeviceLike

from ._create import from_raw
from ._functions import define

NAMES = (
    *("exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan"),
    *("arcsin", "arccos", "arctan", "arctan2", "sinh", "cosh", "tanh", "hypot"),
)
exp, exp2, log, log2, log10, sin, cos, tan, arcsin, arccos, arctan, arctan2, sinh, cosh, tanh, hypot = (
    define(_real, name, _complex) for name in NAMES
)
angle = define(_real, "angle", _complex)

_CONSTANTS: dict[str, Callable[[], Any]] = {
    "pi": gmpy2.const_pi,
    "e": lambda: gmpy2.exp(1),
    "ln2": gmpy2.const_log2,
    "euler": gmpy2.const_euler,
}


def constant(
    name: str,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """The number nearest to "pi", "e", "ln2" or "euler" (0.577...), as a 0-d array."""
    if not isinstance(name, str) or name not in _CONSTANTS:
        raise ValueError(f"there is no constant {name!r}; the names are {', '.join(map(repr, _CONSTANTS))}")
    fmt = requested_format(bits, digits, int_bits, None)
    # Rounded down, a constant below 4 still has its own bits down to half a last place.
    with gmpy2.context(precision=fmt.frac_bits + 3, round=gmpy2.RoundDown):
        halves = int(gmpy2.floor(gmpy2.mul_2exp(_CONSTANTS[name](), fmt.frac_bits + 1)))
    return from_raw(halves + 1 >> 1, bits=fmt.bits, int_bits=fmt.int_bits, device=device)
