"""Defines arrays of complex numbers with separate exponents, as kernels/floatexp.cl does for a device."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._support._types import Complexes, Floats, Ints

ZERO_EXPONENT = -(2**28)  # which is below every other, so that zero loses in a sum
POWERS = np.append(0, np.ldexp(1.0, np.arange(-1022, 1024)))

Index: TypeAlias = slice | Ints | NDArray[np.bool_] | tuple[slice, int]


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

    def mirrored(self, flips: NDArray[np.bool_]) -> "Floatexp":
        """Returns the values with those conjugated that `flips` selects."""
        return Floatexp(np.where(flips, self.m.conj(), self.m), self.e) if flips.any() else self

    def __add__(self, other: "Floatexp") -> "Floatexp":
        e = np.maximum(self.e, other.e)
        return Floatexp.normalised(self.plain(e) + other.plain(e), e)

    def __mul__(self, other: "Floatexp") -> "Floatexp":
        return Floatexp(self.m * other.m, self.e + other.e)

    def __getitem__(self, index: Index) -> "Floatexp":
        return Floatexp(self.m[index], self.e[index])

    def __setitem__(self, index: Index, values: "Floatexp") -> None:
        self.m[index], self.e[index] = values.m, values.e


# A linear map in c is a list: its value at 1, and for a formula with mirrors that at i too. See
# kernels/linear.cl.
Linear: TypeAlias = list[Floatexp]


def linear_of(w: Floatexp, mirrors: bool) -> Linear:
    """Returns the map c -> w c."""
    return [Floatexp(np.multiply(w.m, unit), w.e.copy()) for unit in (1, 1j)[: 1 + mirrors]]


def value_at(linear: Linear, c: Floatexp) -> Floatexp:
    if len(linear) == 1:
        return linear[0] * c
    return linear[0] * Floatexp(c.m.real.astype(complex), c.e) + linear[1] * Floatexp(
        c.m.imag.astype(complex), c.e
    )


def chained(a: Floatexp, flips: NDArray[np.bool_], linear: Linear, more: Linear) -> Linear:
    """Returns the map c -> a linear(c) + more(c), with the conjugate of linear(c) where it `flips`."""
    return [a * column.mirrored(flips) + added for column, added in zip(linear, more, strict=True)]
