"""Defines the Mandelbrot set's formula, z -> z^2 + c, in the form that is cheapest for each kind of number.

Other formulas are in _steps.py. Perturbed steps are in kernels/formula.cl, and for the host in
_host_pixels.py.
"""

from typing import Protocol, Self, TypeVar

import numpy as np
from gmpy2 import mpz

from .._support._types import Floats


class Arithmetic(Protocol):
    """A number or an array of any kind has these operators: Python's, gmpy2's, NumPy's or bigfix's."""

    def __add__(self, other: Self, /) -> Self: ...

    def __sub__(self, other: Self, /) -> Self: ...

    def __mul__(self, other: Self, /) -> Self: ...


Value = TypeVar("Value", bound=Arithmetic)


class Quadratic:
    """The Mandelbrot set's formula is f(z) = z^2 + c, with the derivative f'(z) = 2 z."""

    def step(self, z: Value, c: Value) -> Value:
        """Returns f(z) for complex numbers."""
        return z * z + c

    def step_parts(self, x: Value, y: Value, cx: Value, cy: Value) -> tuple[Value, Value]:
        """Returns the real and imaginary parts of f(x + y i), from two real products."""
        return (x + y) * (x - y) + cx, (x + x) * y + cy

    def step_fixed(self, x: mpz, y: mpz, cx: mpz, cy: mpz, shift: int) -> tuple[mpz, mpz]:
        """Returns the parts of f(x + y i) in fixed point, dropping the low `shift` bits of each product."""
        return ((x + y) * (x - y) >> shift) + cx, (x * y >> shift - 1) + cy

    def derivative_size(self, size: Floats) -> Floats:
        """Returns |f'(z)| from |z|."""
        return 2 * size

    def log_derivative(self, log_size: Floats) -> Floats:
        """Returns log2 |f'(z)| from log2 |z|."""
        return log_size + 1

    def derivative_angle(self, x: Floats, y: Floats) -> Floats:
        """Returns the argument of f'(z), for z a positive multiple of x + y i."""
        return np.asarray(np.arctan2(y, x))


FORMULA = Quadratic()
