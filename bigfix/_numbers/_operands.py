"""What a host value that is not an integer counts as in arithmetic with numbers of some format.

Beside a fraction it is rounded to that fraction's last place, whatever its size. Beside integers it is exact.
"""

from typing import Any

import numpy as np
from gmpy2 import gcd, lcm, mpz

from . import _convert, _values
from ._format import integer_format, narrowest_format
from ._sizes import GROUP_BITS, MAX_BITS, round_up, signed_length, within_limit
from ._types import Format
from ._values import Objects, Ratio


def _surely_inside(values: Any, fmt: Format) -> bool:
    """A quick test, for floats."""
    edge = 2.0 ** min(fmt.int_bits - 2, 1000)
    if isinstance(values, float):
        return abs(values) < edge
    floats = isinstance(values, np.ndarray) and values.dtype.kind == "f"
    return floats and bool((np.abs(values) < np.float64(edge)).all())


def _read(value: Any, fmt: Format, clamp: bool) -> Ratio:
    """With `clamp`, a value that would overflow any sum, and any product with other than zero, may be cut."""
    most = fmt.bits + GROUP_BITS if clamp else MAX_BITS
    numerator, denominator = _values.large_ratio(value, fmt.bits + 2, most)
    if numerator.bit_length() - denominator.bit_length() <= most:
        return numerator, denominator
    if not clamp:
        raise OverflowError(f"{_values.brief(value)} is over the limit of {MAX_BITS:,} bits")
    return (1 if numerator > 0 else -1) << most, 1


def raw_beside(value: Any, own: Format, fmt: Format, clamp: bool) -> int:
    """The raw integer of a value in `own`, which is what `format_beside` gave for it."""
    return _convert.nearest_raw(_read(value, fmt, clamp), fmt) >> fmt.frac_bits - own.frac_bits


def format_beside(values: Any, fmt: Format, clamp: bool) -> Format:
    """`fmt` if the values lie in its range. Else a format with a larger whole part."""
    if _surely_inside(values, fmt):
        return fmt
    raws = _values.each(lambda value: raw_beside(value, fmt, fmt, clamp), _values.objects(values))
    whole = max(map(signed_length, raws), default=1) - fmt.frac_bits
    if whole <= fmt.int_bits:
        return fmt
    fraction = (1 << fmt.frac_bits) - 1
    return (
        narrowest_format(whole, fmt.frac_bits)
        if any(raw & fraction for raw in raws)
        else integer_format(whole)
    )


def lowest_terms(value: Any, fmt: Format, clamp: bool) -> tuple[int, int]:
    numerator, denominator = _read(value, fmt, clamp)
    common = gcd(numerator, denominator)
    return int(numerator // common), int(denominator // common)


def term_beside(value: Any, own: Format, fmt: Format, clamp: bool, which: int) -> int:
    """The numerator for 0, and the denominator for 1."""
    return lowest_terms(value, fmt, clamp)[which]


def ratio_bits(values: Any, fmt: Format, clamp: bool) -> tuple[int, int]:
    """Widths for the numerators and the denominators. The second is 0 if all the values are whole."""
    ratios = _values.each(lambda value: lowest_terms(value, fmt, clamp), _values.objects(values))
    above, below = (max((signed_length(pair[k]) for pair in ratios), default=1) for k in (0, 1))
    return round_up(above, GROUP_BITS), round_up(below, GROUP_BITS) * any(pair[1] > 1 for pair in ratios)


def exact_factors(arrays: list[Objects], fmt: Format) -> tuple[list[Objects], Format, int]:
    """For the terms of a sum of products: raw integers, one format for them, and a common denominator."""
    ratios = [_values.each(lambda value: lowest_terms(value, fmt, clamp=False), array) for array in arrays]
    common = mpz(1)
    for denominator in () if fmt.frac_bits else {q for some in ratios for _, q in some}:
        common = lcm(common, denominator)
        within_limit(common.bit_length() + 1, "the common denominator of these values")
    raws = [[_convert.nearest_raw((p * common, q), fmt) for p, q in some] for some in ratios]
    bits = max(fmt.bits, *(max(map(signed_length, some), default=1) for some in raws))
    shaped = [_values.shaped(some, array.shape) for some, array in zip(raws, arrays, strict=True)]
    return shaped, narrowest_format(bits - fmt.frac_bits, fmt.frac_bits), int(common)
