"""Rounds an answer that is known only within a bound, so that the bits depend on the exact answer alone.

No bound can show that a value is exactly halfway between two neighbours. So a value within pi * 2**-34 of a
last place of halfway counts as halfway, and goes to the even one. The answers here are algebraic numbers and
pi is not, so none lies on an edge of that zone, and a small enough bound always settles the result.
"""

from collections.abc import Callable

import gmpy2

from ._dyadic import Dyadic

ZONE = 34
FIRST_GUARD = 64


def pi(frac_bits: int) -> int:
    """pi * 2**frac_bits, to within 2."""
    with gmpy2.context(precision=max(frac_bits, 0) + 8):
        return int(gmpy2.floor(gmpy2.mul_2exp(gmpy2.const_pi(), max(frac_bits, 0)))) >> max(-frac_bits, 0)


def settled(x: Dyadic, frac_bits: int, accuracy: int) -> Dyadic | None:
    """The rounded value of whatever is within 2**-accuracy of `x`, or None if that is not one value."""
    guard = accuracy - frac_bits + 2
    half, zone = 1 << guard - 1, pi(guard - ZONE)

    def pairs(offset: int) -> Dyadic:
        """How many whole pairs of units there are in x + offset."""
        moved = x.scalar(offset, -frac_bits - guard)
        return (x + Dyadic(moved.parts * len(x.parts), moved.exponent)).floor(1 - frac_bits)

    # With r = x + 1/2, ceil(floor(r - zone) / 2) + floor(floor(r + zone) / 2) is floor(r), or in the zone the
    # even one.
    halves = []
    for offset in 3 * half - zone, half + zone:
        least, most = pairs(offset - 8), pairs(offset + 8)
        if (most - least).bits:
            return None
        halves.append(least)
    return (halves[0] + halves[1]).scaled(-1)


def nearest(approximate: Callable[[int], Dyadic | None], frac_bits: int) -> Dyadic:
    """`approximate(accuracy)` has each entry within 2**-accuracy, or is None to be asked for more."""
    guard = FIRST_GUARD
    while True:
        accuracy = frac_bits + guard
        if (x := approximate(accuracy)) and (result := settled(x, frac_bits, accuracy)):
            return result
        guard *= 2
