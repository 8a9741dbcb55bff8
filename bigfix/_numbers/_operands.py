"""Reads host operands that are not integers, such as 0.1 or "1/3", for an operation on arrays of some format.

Each counts at its exact value, so that only the result is rounded. This module finds the cheapest form that
keeps that promise: a number of the array's own format, a number with a longer fraction, or a ratio of two
integers.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np
from gmpy2 import gcd, lcm, mpz

from . import _convert, _values
from ._format import integer_format, narrowest_format
from ._sizes import GROUP_BITS, MAX_BITS, round_up, signed_length, within_limit
from ._types import INT64, Format
from ._values import HostValue, Objects, Ratio


class Reach(Enum):
    """The range of magnitudes in which a host value has to be read exactly.

    Outside that range, a value such as "1e-999999999" is replaced by a cheaper one that gives the same
    result.
    """

    NEAR = "those that a sum or a product can tell apart"
    LARGE = "all large ones, and the small ones that a quotient can tell apart"
    ALL = "all"


def _surely_held(values: HostValue, fmt: Format) -> bool:
    """Returns True if the values are floats whose exponents show that `fmt` holds them exactly."""
    least, most = 2.0 ** max(52 - fmt.frac_bits, -1074), 2.0 ** min(fmt.int_bits - 2, 1000)
    if isinstance(values, float):
        return least <= abs(values) < most or not values
    if not (isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.itemsize <= 8):
        return False
    sizes = np.abs(values, dtype=float)
    return bool((((sizes >= least) & (sizes < most)) | (sizes == 0)).all())


def _twos(n: int) -> int:
    """Returns the number of trailing zero bits."""
    return (n & -n).bit_length() - 1


class Reading(NamedTuple):
    """The rules by which host values are read beside numbers of the format `fmt`."""

    fmt: Format
    reach: Reach = Reach.NEAR

    def _ratio(self, value: HostValue) -> Ratio:
        """Returns the value as a ratio, which is exact within the reach."""
        if type(value) is float and (1e-18 < abs(value) < 1e18 or not value):  # within every reach
            return value.as_integer_ratio()
        near = self.reach is Reach.NEAR
        least, most = self.fmt.bits * (2 - near) + 2, self.fmt.bits + GROUP_BITS if near else MAX_BITS
        while True:
            numerator, denominator = _values.large_ratio(value, least, most)
            size = numerator.bit_length() - denominator.bit_length()
            if self.reach is not Reach.ALL or not numerator or size > -least // 2 or least > 2 * MAX_BITS:
                break
            least *= 4
        if near and size > most:
            return (1 if numerator > 0 else -1) << most, 1
        if size > most or (self.reach is Reach.ALL and size < -most):
            raise OverflowError(f"{_values.brief(value)} is over the limit of {MAX_BITS:,} bits")
        return numerator, denominator

    def lowest_terms(self, value: HostValue) -> tuple[int, int]:
        numerator, denominator = self._ratio(value)
        common = gcd(numerator, denominator)
        return int(numerator // common), int(denominator // common)

    def ratios(self, values: HostValue) -> list[tuple[int, int]]:
        return _values.each(self.lowest_terms, _values.objects(values))

    def rounded(self, value: HostValue, own: Format) -> int:
        """Returns the value's raw integer in `own`, a format from `rounded_format` or `exact_format`."""
        numerator, denominator = self._ratio(value)
        return _convert.nearest(numerator << own.frac_bits, denominator)

    def term(self, value: HostValue, own: Format, which: int) -> int:
        """Returns the value's numerator if `which` is 0, and its denominator if it is 1."""
        return self.lowest_terms(value)[which]

    def _holding(self, raws: list[int], frac_bits: int) -> Format:
        """Returns a format for raw integers with this fraction, which is `fmt` if possible."""
        whole = max(map(signed_length, raws), default=1) - frac_bits
        if whole <= self.fmt.int_bits and frac_bits == self.fmt.frac_bits:
            return self.fmt
        if any(raw & (1 << frac_bits) - 1 for raw in raws):
            return narrowest_format(max(whole, self.fmt.int_bits), frac_bits)
        return integer_format(whole)

    def rounded_format(self, values: HostValue) -> Format:
        """Returns a format that holds the values rounded to the ulp of `fmt`, preferably `fmt` itself."""
        if _surely_held(values, self.fmt):
            return self.fmt
        raws = _values.each(lambda value: self.rounded(value, self.fmt), _values.objects(values))
        return self._holding(raws, self.fmt.frac_bits)

    def _fraction_for(self, twos: int) -> int:
        """Returns at least `twos` fraction bits, in steps of 96 so that few kernels serve all values."""
        return self.fmt.frac_bits + round_up(max(0, twos - self.fmt.frac_bits), GROUP_BITS)

    def exact_format(self, values: HostValue) -> Format | None:
        """Returns a format that holds the values exactly, or None if no binary fraction does."""
        if _surely_held(values, self.fmt):
            return self.fmt
        ratios = self.ratios(values)
        if any(q & q - 1 for _, q in ratios):
            return None
        frac_bits = self._fraction_for(max((_twos(q) for _, q in ratios), default=0))
        return self._holding([(p << frac_bits) // q for p, q in ratios], frac_bits)

    def are_multiples(self, values: HostValue) -> bool:
        """Returns whether all values are multiples of the ulp of `fmt`."""
        unit = 1 << self.fmt.frac_bits
        return _surely_held(values, self.fmt) or not any(unit % q for _, q in self.ratios(values))

    def have_no_tie(self, values: HostValue) -> bool:
        """Returns whether no value lies halfway between two multiples of the ulp of `fmt`."""
        return _surely_held(values, self.fmt) or all(
            q != 2 << self.fmt.frac_bits for _, q in self.ratios(values)
        )

    def ratio_bits(self, values: HostValue) -> tuple[int, int]:
        """Returns a width that holds all the numerators, and one that holds all the denominators."""
        ratios = self.ratios(values)
        above, below = (round_up(max(signed_length(pair[k]) for pair in ratios), GROUP_BITS) for k in (0, 1))
        return above, below

    def over_one_denominator(self, arrays: list[Objects]) -> tuple[list[Objects], Format, int]:
        """Returns the arrays as raw integers, one format for those, and their odd common denominator."""
        ratios, common = list(map(self.ratios, arrays)), mpz(1)
        for denominator in {q for some in ratios for _, q in some}:
            common = lcm(common, denominator)
            within_limit(common.bit_length() + 1, "the common denominator of these values")
        odd, frac_bits = common >> _twos(common), self._fraction_for(_twos(common))
        raws = [[int((p * odd << frac_bits) // q) for p, q in some] for some in ratios]
        whole = max(max(map(signed_length, some), default=1) for some in raws) - frac_bits
        shaped = [_values.shaped(some, array.shape) for some, array in zip(raws, arrays, strict=True)]
        return shaped, narrowest_format(max(whole, self.fmt.int_bits), frac_bits), int(odd)


def are_whole(values: HostValue) -> bool:
    """Returns whether all values are whole numbers. Infinities count as whole."""
    ratios = _values.each(lambda value: _values.ratio_or_infinity(value, 64), _values.objects(values))
    return not any(p % q for p, q in ratios)


def with_fraction(what: str, fmt: Format | None) -> Format:
    """Returns the format of a result that NumPy would give as floats, or raises TypeError.

    `fmt` is the operands' format, or None if they are bools and int64s.
    """
    return (fmt or INT64).of_fractions(what)
