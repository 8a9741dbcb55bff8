"""Defines arrays of complex numbers with separate exponents, as kernels/floatexp.cl does for a device."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._support._types import Complexes, Floats, Ints

ZERO_EXPONENT = -(2**28)  # which is below every other, so that zero loses in a sum
POWERS = np.append(0, np.ldexp(1.0, np.arange(-1022, 1024)))

Index: TypeAlias = slice | Ints | NDArray[np.bool_]


def power_of_two(e: Ints) -> Floats:
    """Returns 2^e, or 0 if that is too small for a double. It is several times as fast as np.ldexp."""
    return POWERS.take(e + 1023, mode="clip")


class Floatexp:
    """Holds the values m * 2^e. In normal form |m| is in [0.5, 1).

    A sum is normalised. A product is not, but is near enough to normal form to be added.
    """

    def __init__(self, m: Complexes, e: Ints) -> None:
        self.m, self.e = m, e

    @classmethod
    def normalised(cls, m: Complexes, e: Ints | int = 0) -> "Floatexp":
        size, shift = np.frexp(abs(m))
        exponents = shift.astype(np.int64)
        return cls(m * power_of_two(-exponents), np.where(size > 0, exponents + e, ZERO_EXPONENT))

    def plain(self, unit: Ints | int = 0) -> Complexes:
        """Returns the values as doubles, in units of 2^unit."""
        return self.m * power_of_two(self.e - unit)

    def log_size(self) -> Floats:
        """Returns log2 of the magnitudes."""
        return np.asarray(self.e + np.log2(np.maximum(abs(self.m), 2.0**-10)))

    def __add__(self, other: "Floatexp") -> "Floatexp":
        e = np.maximum(self.e, other.e)
        return Floatexp.normalised(self.plain(e) + other.plain(e), e)

    def __mul__(self, other: "Floatexp") -> "Floatexp":
        return Floatexp(self.m * other.m, self.e + other.e)

    def __getitem__(self, index: Index) -> "Floatexp":
        return Floatexp(self.m[index], self.e[index])

    def __setitem__(self, index: Index, values: "Floatexp") -> None:
        self.m[index], self.e[index] = values.m, values.e
