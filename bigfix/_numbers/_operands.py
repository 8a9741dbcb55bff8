"""Reads host values that are not integers, as operands beside numbers of some format."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import gcd, lcm, mpz

from . import _convert, _values
from ._format import integer_format, narrowest_format
from ._sizes import GROUP_BITS, MAX_BITS, round_up, signed_length, within_limit
from ._types import Format
from ._values import Objects, Ratio

NEEDS_A_FRACTION = (
    "an array of integers has no room for one. Give it a fraction with .astype(bits=..., int_bits=...), "
    "or write // or bigfix.isqrt for a whole result"
)


class Reach(Enum):
    """Which values count at their true size. Any other is replaced by one that gives the same result."""

    NEAR = "those that a sum or a product can tell apart"
    LARGE = "all large ones, and the small ones that a quotient can tell apart"
    ALL = "all"


def _surely_held(values: Any, fmt: Format) -> bool:
    """A quick test, for floats."""
    least, most = 2.0 ** max(52 - fmt.frac_bits, -1074), 2.0 ** min(fmt.int_bits - 2, 1000)
    if isinstance(values, float):
        return least <= abs(values) < most or not values
    if not (isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.itemsize <= 8):
        return False
    sizes = np.abs(values, dtype=float)
    return bool((((sizes >= least) & (sizes < most)) | (sizes == 0)).all())


def _twos(n: int) -> int:
    return (n & -n).bit_length() - 1


class Reading(NamedTuple):
    """The methods that take `own` give raw integers in that format."""

    fmt: Format
    reach: Reach = Reach.NEAR

    def _ratio(self, value: Any) -> Ratio:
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

    def lowest_terms(self, value: Any) -> tuple[int, int]:
        numerator, denominator = self._ratio(value)
        common = gcd(numerator, denominator)
        return int(numerator // common), int(denominator // common)

    def ratios(self, values: Any) -> list[tuple[int, int]]:
        return _values.each(self.lowest_terms, _values.objects(values))

    def rounded(self, value: Any, own: Format) -> int:
        """`own` is from `rounded_format` or `exact_format`."""
        numerator, denominator = self._ratio(value)
        return _convert.nearest(numerator << own.frac_bits, denominator)

    def term(self, value: Any, own: Format, which: int) -> int:
        """The numerator for 0, and the denominator for 1."""
        return self.lowest_terms(value)[which]

    def _holding(self, raws: list[int], frac_bits: int) -> Format:
        whole = max(map(signed_length, raws), default=1) - frac_bits
        if whole <= self.fmt.int_bits and frac_bits == self.fmt.frac_bits:
            return self.fmt
        if any(raw & (1 << frac_bits) - 1 for raw in raws):
            return narrowest_format(max(whole, self.fmt.int_bits), frac_bits)
        return integer_format(whole)

    def rounded_format(self, values: Any) -> Format:
        """One that holds the values once they are rounded to the last place of `fmt`; if possible, `fmt`."""
        if _surely_held(values, self.fmt):
            return self.fmt
        raws = _values.each(lambda value: self.rounded(value, self.fmt), _values.objects(values))
        return self._holding(raws, self.fmt.frac_bits)

    def _fraction_for(self, twos: int) -> int:
        """In steps of 96 bits, so that few kernels serve all values."""
        return self.fmt.frac_bits + round_up(max(0, twos - self.fmt.frac_bits), GROUP_BITS)

    def exact_format(self, values: Any) -> Format | None:
        """One that holds the values, if their denominators are powers of two; if possible, `fmt`."""
        if _surely_held(values, self.fmt):
            return self.fmt
        ratios = self.ratios(values)
        if any(q & q - 1 for _, q in ratios):
            return None
        frac_bits = self._fraction_for(max((_twos(q) for _, q in ratios), default=0))
        return self._holding([(p << frac_bits) // q for p, q in ratios], frac_bits)

    def are_multiples(self, values: Any) -> bool:
        """Whether all are multiples of the last place."""
        unit = 1 << self.fmt.frac_bits
        return _surely_held(values, self.fmt) or not any(unit % q for _, q in self.ratios(values))

    def have_no_tie(self, values: Any) -> bool:
        """Whether none lies halfway between two multiples of the last place."""
        return _surely_held(values, self.fmt) or all(
            q != 2 << self.fmt.frac_bits for _, q in self.ratios(values)
        )

    def ratio_bits(self, values: Any) -> tuple[int, int]:
        """Widths for the numerators and the denominators."""
        ratios = self.ratios(values)
        above, below = (round_up(max(signed_length(pair[k]) for pair in ratios), GROUP_BITS) for k in (0, 1))
        return above, below

    def over_one_denominator(self, arrays: list[Objects]) -> tuple[list[Objects], Format, int]:
        """Raw integers, one format for them, and an odd integer that they are all to be divided by."""
        ratios, common = list(map(self.ratios, arrays)), mpz(1)
        for denominator in {q for some in ratios for _, q in some}:
            common = lcm(common, denominator)
            within_limit(common.bit_length() + 1, "the common denominator of these values")
        odd, frac_bits = common >> _twos(common), self._fraction_for(_twos(common))
        raws = [[int((p * odd << frac_bits) // q) for p, q in some] for some in ratios]
        whole = max(max(map(signed_length, some), default=1) for some in raws) - frac_bits
        shaped = [_values.shaped(some, array.shape) for some, array in zip(raws, arrays, strict=True)]
        return shaped, narrowest_format(max(whole, self.fmt.int_bits), frac_bits), int(odd)


def are_whole(values: Any) -> bool:
    """Infinities count as whole."""
    ratios = _values.each(lambda value: _values.ratio_or_infinity(value, 64), _values.objects(values))
    return not any(p % q for p, q in ratios)


def with_fraction(what: str, fmt: Format | None) -> Format:
    """For the format of a result that NumPy would give as floats. None stands for bool or int64."""
    if fmt is None:
        raise TypeError(
            f"{what} takes a fixed-point array, which bigfix.array(x, bits=...) or .astype(bits=...) makes; "
            "for a whole quotient, write //"
        )
    if not fmt.frac_bits:
        raise TypeError(f"{what} has a fraction; {NEEDS_A_FRACTION}")
    return fmt
