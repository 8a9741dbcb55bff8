"""Mathematical constants, which MPFR computes on the host."""

from __future__ import annotations

from collections.abc import Callable

import gmpy2

from bigfix._arrays._array import Array
from bigfix._numbers._format import requested_type
from bigfix._numbers._types import Float
from bigfix._numbers._values import HostValue
from bigfix._runtime._choice import DeviceLike

from ._create import array, from_raw

_CONSTANTS: dict[str, Callable[[], HostValue]] = {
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
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Returns the number nearest to a mathematical constant.

    Parameters
    ----------
    name : {"pi", "e", "ln2", "euler"}
        The constant. "euler" is Euler's gamma, 0.577...
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A 0-d array.

    Raises
    ------
    ValueError
        If there is no constant of that name.
    TypeError
        If no precision is given, or both `bits` and `digits` are.

    Examples
    --------
    >>> bf.constant("pi", digits=20).to_strings()
    '3.1415926535897932384626'
    """
    if not isinstance(name, str) or name not in _CONSTANTS:
        raise ValueError(f"there is no constant {name!r}; the names are {', '.join(map(repr, _CONSTANTS))}")
    fmt = requested_type(bits, digits, int_bits, floating, None)
    if isinstance(fmt, Float):
        with gmpy2.context(precision=fmt.bits):
            return array(_CONSTANTS[name](), bits=fmt.bits, floating=True, device=device)
    # Rounded down, a constant below 4 still has its own bits down to half an ulp.
    with gmpy2.context(precision=fmt.frac_bits + 3, round=gmpy2.RoundDown):
        halves = int(gmpy2.floor(gmpy2.mul_2exp(_CONSTANTS[name](), fmt.frac_bits + 1)))
    return from_raw(halves + 1 >> 1, bits=fmt.bits, int_bits=fmt.int_bits, device=device)
