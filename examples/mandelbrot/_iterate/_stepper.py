"""Defines the state of a reference orbit in fixed point, and the interface of the steppers that advance it.

There are five steppers, since the fastest way depends on the precision and the hardware; _auto_stepper.py
chooses among them. They share one state, so an orbit can change its stepper between any two calls. Each
returns its points as floatexp: a pair of doubles with an int exponent.
"""

import math
from typing import NamedTuple, Protocol

import gmpy2
import numpy as np
from gmpy2 import mpq, mpz

from .._model._view import ESCAPE_RADIUS
from .._support._types import ExactPoint, Floats, Records

# A point is (x + y i) * 2**exponent. The kernels have the same layout, and use the last field.
POINT = np.dtype([("x", "<f8"), ("y", "<f8"), ("exponent", "<i4"), ("unused", "<f4")])
# A seed is a point with 120 bits of fraction, from which `run` later ones are recomputed; see _reference.py.
SEED = np.dtype([("x", "<i8", 2), ("y", "<i8", 2), ("run", "<i8")])
LIMB_BITS = 60  # of the limbs of a seed
LOG_RADIUS = math.log2(ESCAPE_RADIUS)

Seed = tuple[tuple[int, int], tuple[int, int], int]


class Steps(NamedTuple):
    """A stepper returns these consecutive points of an orbit."""

    points: Records  # of POINT
    seeds: Records  # of SEED: one for each point, or none


class OrbitState:
    """Holds c and the latest Z of an orbit that starts at zero, as integers with `bits` bits of fraction.

    It also tracks the gain: the largest of the derivatives dZ_n / dZ_k, which is about dZ_n / dc. A rounding
    error in Z_n does as much harm as one in c that is smaller by the gain. So a step may leave out its lowest
    `log_gain` bits, and needs the full precision only at the start and after the orbit passes close to zero.
    """

    def __init__(self, c: ExactPoint, fraction_bits: int) -> None:
        self.limbs = max(3, 1 - (-fraction_bits // LIMB_BITS))  # with one for the whole part
        self.bits = (self.limbs - 1) * LIMB_BITS
        self.c = [mpz(round(part * (mpz(1) << self.bits))) for part in c]
        self.z = [mpz(0), mpz(0)]
        self.log_gain = 0.0

    @property
    def exact_z(self) -> ExactPoint:
        """Returns the latest Z as rationals."""
        x, y = (mpq(part, mpz(1) << self.bits) for part in self.z)
        return x, y

    @property
    def seed_of_c(self) -> Records:
        return np.array([seed_of(self.c[0], self.c[1], self.bits)], SEED)

    def saved(self) -> tuple[str, str, float]:
        """Returns all that stepping changes, in a form that JSON can hold and `restore` takes."""
        return hex(self.z[0]), hex(self.z[1]), self.log_gain

    def restore(self, x: str, y: str, log_gain: float) -> None:
        self.z, self.log_gain = [mpz(x, 16), mpz(y, 16)], log_gain


class Stepper(Protocol):
    """A stepper is one way to iterate the formula for a single point in full precision."""

    def advance(self, state: OrbitState, steps: int, seeded: bool) -> Steps:
        """Takes 1 to `steps` steps, updates `state`, and returns the new points, with seeds if `seeded`.

        It stops after a point that has escaped. It may also stop sooner, so that a call lasts a fraction of a
        second; where it does must not depend on the clock. If its kernel fails a self-test, it raises
        WrongResults and leaves `state` as it was.
        """


def log_sizes(points: Records) -> Floats:
    """Returns log2 |Z| for each POINT, with -2^28 for zero."""
    norm = points["x"] ** 2 + points["y"] ** 2
    return np.where(norm > 0, np.log2(np.maximum(norm, 1e-300)) / 2 + points["exponent"], -(2.0**28))


def balanced_digits(number: mpz, count: int, bits: int) -> list[int]:
    """Splits a number into `count` signed digits of so many bits, highest first."""
    half = 1 << bits - 1
    raised = number + gmpy2.pack([half] * count, bits)
    return [int(digit) - half for digit in gmpy2.unpack(raised | 1 << bits * count, bits)[-2::-1]]


def point_of(x: mpz, y: mpz, bits: int) -> tuple[float, float, int, float]:
    """Rounds a fixed-point x + y i with `bits` bits of fraction to a POINT."""
    cut = max(x.bit_length(), y.bit_length(), 64) - 64
    return float(x >> cut), float(y >> cut), cut - bits, 0


def seed_of(x: mpz, y: mpz, bits: int) -> Seed:
    """Truncates a fixed-point x + y i with `bits` bits of fraction to a SEED."""
    half = 1 << LIMB_BITS - 1
    limbs = [divmod(int(part >> bits - 2 * LIMB_BITS) + half, 2 * half) for part in (x, y)]
    re, im = ((high if abs(high) < 2**63 else 0, low - half) for high, low in limbs)
    return re, im, 0
