"""Holds the partial products of `prod` and `cumprod` as a real or complex mantissa and an int64 exponent.

A mantissa is 96 bits wider than the factors, with 24 whole bits. It lies in [-1/4, 1/4), and its larger part
is at least 1/8 in size. So a product of two is at least 1/64, and rounding it changes it by less than
2**-(bits + 65) of its size. After 2**31 such steps, a result that fits is off by under 2**-33 ulp.
"""

from functools import reduce
from typing import TypeVar

from bigfix._numbers._format import narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import GROUP_BITS, LIMB_BITS, within_limit
from bigfix._numbers._types import Format
from bigfix._tracing import _tree
from bigfix._tracing._trace import Traced, TracedComplex

from ._arithmetic import cast, maximum
from ._scaled import length, marked, resized, shifted

Mantissa = TypeVar("Mantissa", Traced, TracedComplex)


def _normalised(value: Mantissa, exponent: Traced | int, fmt: Format) -> tuple[Mantissa, Traced]:
    """Returns value * 2**exponent as a mantissa of `fmt` and a new exponent.

    It only ever shifts left, since the parts of a product of mantissas are at most 1/8 in size.
    """
    parts = _tree.leaves(value)
    count = fmt.frac_bits - 1 - reduce(maximum, map(length, parts))
    mantissa: Mantissa = _tree.mapped(lambda part: part.trace.record("shift", fmt, (part, count)), value)
    return mantissa, exponent - count + (parts[0].exponent + fmt.frac_bits)


def split(value: Mantissa) -> tuple[Mantissa, Traced]:
    """Returns a value as a mantissa and an exponent, exactly."""
    fmt = value._dtype.as_number
    bits = within_limit(fmt.bits + GROUP_BITS, f"a partial product of {fmt.bits + GROUP_BITS:,} bits")
    return _normalised(_tree.mapped(lambda part: cast(part, fmt), value), 0, Format(bits, LIMB_BITS))


def multiply(a: Mantissa, a_exponent: Traced, b: Mantissa, b_exponent: Traced) -> tuple[Mantissa, Traced]:
    product: _tree.Tree = a * b
    return _normalised(product, a_exponent + b_exponent, a._dtype.as_number)


def rounded(mantissa: Mantissa, exponent: Traced, fmt: Format) -> Mantissa:
    """Returns the nearest number of `fmt`. The shift loses bits only of a value below a quarter of an ulp."""
    most = fmt.int_bits + 4
    wide = narrowest_format(most, fmt.frac_bits + mantissa._dtype.frac_bits)

    def part_of(part: Traced) -> Traced:
        count = marked(exponent, (exponent > most) & (length(part) > 0), Mark.OVERFLOW)
        return resized(shifted(part, count, wide), fmt, nearest=True)

    result: Mantissa = _tree.mapped(part_of, mantissa)
    return result
