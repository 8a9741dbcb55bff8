"""The partial products of `prod` and `cumprod`: each a mantissa, real or complex, and an int64 exponent.

A mantissa is 96 bits wider than the factors, with 24 whole bits. It lies in [-1/4, 1/4), and its larger part
is at least 1/8 in size. So a product of two is at least 1/64, and rounding it changes it by less than
2**-(bits + 65) of its size. After 2**31 such steps, a result that fits is off by under 2**-33 last places.
"""

from functools import reduce
from typing import Any

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import GROUP_BITS, LIMB_BITS, within_limit
from bigfix._numbers._types import Format
from bigfix._tracing import _tree
from bigfix._tracing._trace import Traced

from ._arithmetic import cast, maximum
from ._scaled import length, marked, resized, shifted


def _normalised(value: Any, exponent: Any, fmt: Format) -> tuple[Any, Traced]:
    """Only ever shifts left, since the parts of a product of mantissas are at most 1/8 in size."""
    parts = _tree.leaves(value)
    count = fmt.frac_bits - 1 - reduce(maximum, map(length, parts))
    mantissa = _tree.mapped(lambda part: part.trace.record("shift", fmt, (part, count)), value)
    return mantissa, exponent - count + (parts[0].exponent + fmt.frac_bits)


def split(value: Any) -> tuple[Any, Traced]:
    """The same value, exactly."""
    fmt = value._dtype.as_number
    bits = within_limit(fmt.bits + GROUP_BITS, f"a partial product of {fmt.bits + GROUP_BITS:,} bits")
    return _normalised(_tree.mapped(lambda part: cast(part, fmt), value), 0, Format(bits, LIMB_BITS))


def multiply(a: Any, a_exponent: Traced, b: Any, b_exponent: Traced) -> tuple[Any, Traced]:
    return _normalised(a * b, a_exponent + b_exponent, a._dtype)


def rounded(mantissa: Any, exponent: Traced, fmt: Format) -> Any:
    """The nearest number of `fmt`. The shift loses bits only of what is below a quarter of its last place."""
    most = fmt.int_bits + 4
    wide = narrowest_format(most, fmt.frac_bits + mantissa._dtype.frac_bits)

    def part_of(part: Traced) -> Traced:
        count = marked(exponent, (exponent > most) & (length(part) > 0), Mark.OVERFLOW)
        return resized(shifted(part, count, wide), fmt, nearest=True)

    return _tree.mapped(part_of, mantissa)
