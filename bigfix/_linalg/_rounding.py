"""Rounds an answer that is known only within an error bound, by Ziv's iteration.

The bits depend on the exact answer alone, and not on the device or the floats that guessed it.

No bound can show that a value is exactly a tie. So a value within pi * 2**-34 ulps of halfway counts as one,
and goes to the even neighbour. The answers here are algebraic numbers and pi is not, so none lies on an edge
of that zone, and a small enough bound always decides the result.
"""

from collections.abc import Callable

import gmpy2
import numpy as np
from numpy.typing import NDArray

from ._dyadic import Dyadic

TIE_ZONE = 34  # a value within pi * 2**-TIE_ZONE ulps of halfway counts as a tie
FIRST_GUARD = 64  # bits below the ulp


def pi(frac_bits: int) -> int:
    """Returns pi * 2**frac_bits, to within 2."""
    with gmpy2.context(precision=max(frac_bits, 0) + 8):
        return int(gmpy2.floor(gmpy2.mul_2exp(gmpy2.const_pi(), max(frac_bits, 0)))) >> max(-frac_bits, 0)


def rounded_if_decided(x: Dyadic, frac_bits: int, accuracy: int) -> Dyadic | None:
    """Rounds x to `frac_bits`, or returns None unless all values within 2**-accuracy of it round alike."""
    guard = accuracy - frac_bits + 2
    half, zone = 1 << guard - 1, pi(guard - TIE_ZONE)

    def pairs(offset: int) -> Dyadic:
        """Rounds x + offset down to an even number of ulps. `offset` counts 2**-guard ulps."""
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
    """Returns an answer rounded to `frac_bits`, doubling the guard bits until every entry is decided.

    `approximate(accuracy)` gives each entry to within 2**-accuracy, or None if it needs a higher accuracy.
    """
    guard = FIRST_GUARD
    while True:
        accuracy = frac_bits + guard
        if (x := approximate(accuracy)) and (result := rounded_if_decided(x, frac_bits, accuracy)):
            return result
        guard *= 2


def ascending(values: Dyadic, vectors: Dyadic | None = None) -> NDArray[np.intp]:
    """Returns the indices that sort each row of values by real and then by imaginary part.

    Equal values are put in descending order of their columns of `vectors`, so that I stays as it is.
    """
    keys = np.concatenate(values.integers(), axis=1)
    if vectors and any(len(set(map(tuple, each.T))) < each.shape[1] for each in keys):
        keys = np.concatenate([keys, *(-part for part in vectors.integers())], axis=1)
    return np.array([sorted(range(len(each)), key=each.__getitem__) for each in keys.mT.tolist()])
