"""Quotients, remainders and roots of raw integers, as the host computes them: by one call of GMP."""

from gmpy2 import f_divmod, isqrt, mpz

from bigfix._ir._on_host import Integer, shifted
from bigfix._numbers._marks import OUTSIDE_DOMAIN, Element


def nearest_quotient(shift: int, a: Integer, b: Integer) -> Element:
    """Rounds a * 2**shift / b to nearest, with ties to even. It starts from the floor of twice that."""
    twice, rest = f_divmod(a << shift + 1, b) if shift >= -1 else f_divmod(a, b << -shift - 1)
    return twice + 1 >> 1 if rest else twice + 1 >> 1 & ~(twice & 1)


def floor_quotient(a_shift: int, b_shift: int, shift: int, a: Integer, b: Integer) -> Element:
    return shifted((a << a_shift) // (b << b_shift), shift)


def remainder(a_shift: int, b_shift: int, shift: int, a: Integer, b: Integer) -> Element:
    return shifted((a << a_shift) % (b << b_shift), shift)


def nearest_root(shift: int, a: Integer) -> Element:
    """Rounds the root of the integer a * 2**shift, which cannot be a tie."""
    return OUTSIDE_DOMAIN if a < 0 else isqrt(mpz(a) << shift + 2) + 1 >> 1
