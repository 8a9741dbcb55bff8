"""The integer functions that take a device many steps, as the host computes them: by one call of GMP."""

import gmpy2

from bigfix._ir._on_host import Direct, Integer
from bigfix._numbers._marks import DIVIDED_BY_ZERO, OUTSIDE_DOMAIN, Element

GCD_PRODUCTS = 20  # a gcd takes about as long as so many products


def _power(x: Integer, e: Integer, m: Integer) -> Element:
    if not m:
        return DIVIDED_BY_ZERO
    if e < 0 and gmpy2.gcd(x, m) != 1:
        return OUTSIDE_DOMAIN
    return gmpy2.powmod(x, e, abs(m)) % m if abs(m) > 1 else 0


def _is_prime(n: Integer) -> Element:
    """Returns a bool of the program. GMP's test is that of Baillie, Pomerance, Selfridge and Wagstaff too."""
    return -gmpy2.is_prime(n, 1)


GCD = Direct(gmpy2.gcd, (), GCD_PRODUCTS, serial=True)
INVERSE = Direct(lambda x, m: _power(x, -1, m), (), 3 * GCD_PRODUCTS, serial=True)
BASE = Direct(lambda x, e, m: _power(x, -1 if e < 0 else 1, abs(m)), (), 3)  # see _folding.prepared


def power(exponent_bits: int) -> Direct:
    return Direct(_power, (), exponent_bits, serial=True)


def is_prime(bits: int) -> Direct:
    """Trial division settles most numbers, so an element takes a small part of a power on average."""
    return Direct(_is_prime, (), bits / 4, serial=True)
