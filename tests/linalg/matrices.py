"""Hard matrices as arrays of Fractions, and checks against exact or far more precise answers."""

import math
import random
from fractions import Fraction

import flint
import mpmath
import numpy as np
from oracle import assert_same, fit, nearest

import bigfix as bf


def table(n, entry, columns=None):
    return np.array([[Fraction(entry(i, j)) for j in range(columns or n)] for i in range(n)], object)


def hilbert(n):
    return table(n, lambda i, j: Fraction(1, i + j + 1))


def whole_hilbert(n):
    return hilbert(n) * math.lcm(*range(1, 2 * n))


def vandermonde(n):
    return table(n, lambda i, j: Fraction(i + 1, n) ** j)


def wilkinson(n):
    """Returns Wilkinson's matrix, whose largest eigenvalues come in very close pairs."""
    return table(n, lambda i, j: abs(i - n // 2) if i == j else abs(i - j) == 1)


def growing(n):
    """Returns the matrix whose last column doubles at each step of partial pivoting."""
    return table(n, lambda i, j: 1 if j in (i, n - 1) else -(i > j))


def uniform(n, seed=0, columns=None):
    rng = random.Random(seed)
    return table(n, lambda i, j: Fraction(rng.getrandbits(200), 2**199) - 1, columns)


def graded(n, step):
    """Returns a positive definite matrix with entries of very different sizes."""
    scales = np.array([Fraction(2) ** (10 - step * k) for k in range(n)])
    return (uniform(n) + uniform(n).T + 2 * n * np.eye(n, dtype=int)) * scales * scales[:, None] / n


def complex_array(real, imag, bits):
    return bf.Complex(bf.array(real, bits=bits), bf.array(imag, bits=bits))


def rational(a):
    """Converts an array exactly to a FLINT matrix."""
    return flint.fmpq_mat(flint.fmpz_mat(a.to_raw())) / 2**a.frac_bits


def precise(a):
    """Converts an array to an mpmath matrix."""
    parts = [np.asarray(part) for part in (a.real, a.imag)]
    number = np.vectorize(lambda x: mpmath.mpf(x.numerator) / x.denominator, [object])
    return mpmath.matrix(
        (number(parts[0]) + 1j * number(parts[1]) if isinstance(a, bf.Complex) else number(parts[0])).tolist()
    )


def assert_rounded(result, exact):
    """Asserts that `result` is `exact` rounded, which has rationals or mpmath's numbers in C order."""

    def raw(x):
        if isinstance(x, mpmath.mpf):
            return fit(int(mpmath.nint(mpmath.ldexp(x, result.frac_bits))), result.bits)
        return fit(nearest(int(x.numerator) << result.frac_bits, int(x.denominator)), result.bits)

    exact = exact.entries() if isinstance(exact, flint.fmpq_mat) else list(exact)
    if isinstance(result, bf.Complex):
        assert_rounded(result.imag, [mpmath.im(x) for x in exact])
        return assert_rounded(result.real, [mpmath.re(x) for x in exact])
    assert_same(result.ravel(), [raw(x) for x in exact])
