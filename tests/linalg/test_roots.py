import math
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from matrices import assert_rounded, complex_array, uniform

import bigfix as bf
from bigfix._linalg import _horner

pytestmark = pytest.mark.on_host
X = flint.fmpz_poly([0, 1])
POLYNOMIALS = {
    "Wilkinson": math.prod(X - k for k in range(1, 31)),
    "Wilkinson, perturbed": 2**23 * math.prod(X - k for k in range(1, 21)) - X**19,
    "Chebyshev": flint.fmpz_poly.chebyshev_t(40),
    "roots of unity": X**17 - 1,
    "multiple": (X - 1) ** 12 * (X**2 + 2) ** 3 * (3 * X + 1) ** 2 * X**2,
    "Mignotte": X**12 - (2**20 * X - 1) ** 3,
    "nested clusters": (X - 1) ** 2 * (2**30 * (X - 1) - 1) ** 3 * (2**60 * (X - 1) + 1) * (X + 5),
    "a line": 3 * X - 1,
    "a power": 5 * X**3,
}


def by_flint(p):
    with flint.ctx.workprec(600):
        found = [
            mpmath.mpc(z.real.mid(), z.imag.mid()) for z, count in p.complex_roots() for _ in range(count)
        ]
    return sorted(found, key=lambda z: (mpmath.nint(z.real * 2**300), z.imag))


def coefficients(p):
    return [int(c) for c in p.coeffs()[::-1]]


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_roots_are_rounded_once(name):
    found = np.roots(bf.array([0, *coefficients(POLYNOMIALS[name])], bits=384, int_bits=288))
    exact = by_flint(POLYNOMIALS[name])
    assert isinstance(found, bf.Complex) == any(z.imag for z in exact)
    assert_rounded(found, exact if isinstance(found, bf.Complex) else [z.real for z in exact])


@pytest.mark.parametrize(
    "by_kernels", [False, pytest.param(True, marks=[pytest.mark.on_device, pytest.mark.slow])]
)
def test_complex_coefficients(by_kernels, monkeypatch):
    monkeypatch.setattr(_horner, "LEAST_TERMS_FOR_KERNELS", 0 if by_kernels else math.inf)
    p = complex_array(uniform(9)[0], uniform(9)[1], 96)
    exact = mpmath.polyroots(list(map(mpmath.mpmathify, p)), maxsteps=200, extraprec=200)
    assert_rounded(np.roots(p), sorted(exact, key=lambda z: z.real))


def test_floats_of_very_different_sizes():
    p = (X - 10**300) * (10**300 * X - 1) * (X**2 - 2)
    a = bf.array(coefficients(p), bits=2100, floating=True)
    with mpmath.workprec(3000):
        exact = [-mpmath.sqrt(2), mpmath.mpf(10) ** -300, mpmath.sqrt(2), 10**300]
        assert all(
            abs(mpmath.mpf(x) / y - 1) < 2 ** mpmath.mpf(-2099)
            for x, y in zip(bf.roots(a), exact, strict=True)
        )


def test_host_fractions_count_exactly():
    assert (
        np.roots([bf.array(1, bits=96), Fraction(-2, 3), Fraction(1, 9)]).tolist()
        == bf.array(["1/3"] * 2, bits=96).tolist()
    )


def test_no_roots_large_roots_and_bad_input():
    assert [bf.roots(bf.array(p, bits=96)).shape for p in ([], [0, 0], [0, 3], 5)] == [(0,)] * 4
    assert bf.isvalid(bf.roots(bf.array([2**-40, 1, 1], bits=96))).tolist() == [False, True]
    with pytest.raises(ValueError, match="vector of coefficients"):
        bf.roots(bf.ones((2, 2), bits=96))
    with pytest.raises(ZeroDivisionError):
        bf.roots(1 / bf.arange(3, bits=96))
