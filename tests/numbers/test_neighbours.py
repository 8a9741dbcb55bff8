"""The numbers of other libraries, on their way in and out."""

from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pytest
import sympy
from oracle import nearest

import bigfix as bf

pytestmark = pytest.mark.on_host

BIG = 2**70 + 1  # which no float holds
THIRD = int(nearest(2**168, 3))


@pytest.fixture
def flint():
    return pytest.importorskip("flint")


def test_fractions_of_numpy_integers():
    quarters = [Fraction(k, np.int32(4)) for k in np.arange(4)]
    a = bf.array(quarters, bits=96)
    assert a.to_fractions() == [0, 0.25, 0.5, 0.75]
    assert (a == quarters).all()
    assert bf.linspace(quarters[1], quarters[3], 3, bits=96).to_fractions() == [0.25, 0.5, 0.75]
    assert (bf.from_ints(8) * quarters).to_ints() == [0, 2, 4, 6]


def test_mpmath_values_are_exact():
    with mpmath.workprec(300):
        third, matrix = mpmath.mpf(-1) / 3, mpmath.matrix([[1, 2], [3, 4]]) / 3
    assert bf.array([third, mpmath.mpf(0), mpmath.mpf("1e-99999999999")], bits=192).to_raw() == [-THIRD, 0, 0]
    raws, one = [[THIRD, 2 * THIRD + 1], [2**168, 4 * THIRD + 1]], bf.ones((), bits=192)
    assert bf.array(matrix, bits=192).to_raw() == (one * matrix).to_raw() == raws
    assert bf.array([matrix, matrix], bits=192).to_raw() == [raws, raws]
    assert (bf.eye(2, bits=192) @ matrix).to_raw() == raws
    assert bf.array(mpmath.pi, bits=960).to_raw() == bf.array(gmpy2.const_pi(2000), bits=960).to_raw()
    for value in (mpmath.nan, -mpmath.inf):
        with pytest.raises(ValueError, match="is not a finite number"):
            bf.array([value], bits=96)
    with pytest.raises(OverflowError, match="outside"):
        bf.array(mpmath.mpf("1e99999999999"), bits=96)


def test_mpmath_takes_a_single_value():
    x, z = bf.array("-1/3", bits=192), bf.complex_array("1/3", bits=192) + 2j
    with mpmath.workprec(300):
        exact = mpmath.ldexp(THIRD, -168)
        assert (mpmath.mpf(x), mpmath.mpf(x * 0), mpmath.mpf(bf.from_ints([BIG]))) == (-exact, 0, BIG)
        assert mpmath.mpc(z) == mpmath.mpmathify(z) == mpmath.mpc(exact, 2)
        assert mpmath.exp(x) == mpmath.exp(-exact)
    assert mpmath.mpf(x) == -1 / 3  # rounded once, to mpmath's precision
    with pytest.raises(TypeError, match="cannot create mpf"):
        mpmath.mpf(bf.zeros(2, bits=96))


def test_the_operators_of_mpmath_leave_arrays_to_bigfix():
    x, two = bf.array("1/3", bits=192), mpmath.mpf(2)
    assert [y.to_raw() for y in (two * x, two + x, two - x)] == [2 * THIRD, 2**169 + THIRD, 2**169 - THIRD]
    assert all(isinstance(y, bf.Array) for y in (two / x, two % x, two < x, two == x))
    assert (mpmath.mpc(0, 2) * x).imag.to_raw() == (two * bf.Complex(x, x)).imag.to_raw() == 2 * THIRD


def test_flint(flint):
    assert bf.from_ints([flint.fmpz(BIG)]).to_ints() == [BIG]
    assert bf.array(flint.fmpq(1, 3), bits=192).to_raw() == THIRD
    x, n = bf.array("1/3", bits=192), bf.from_ints(3)
    assert [
        (flint.fmpz(BIG) * n).to_ints(),
        (n ** flint.fmpz(2)).to_ints(),
        (n << flint.fmpz(2)).to_ints(),
    ] == [3 * BIG, 9, 12]
    assert (flint.fmpq(4, 3) * n).to_ints() == 4
    with flint.ctx.workprec(300):
        third = flint.arb(1) / 3
        both, balls = flint.acb(third, -third), flint.acb_mat([[third, 1j]])
    assert (flint.arb(2) * x).to_raw() == 2 * THIRD
    for z in bf.complex_array(both, bits=192), x * 0 + both:
        assert (z.real.to_raw(), z.imag.to_raw()) == (THIRD, -THIRD)
    assert bf.complex_array(balls, bits=192).real.to_raw() == [[THIRD, 0]]
    matrix = flint.fmpz_mat([[1, 2, 3], [4, 5, BIG]])
    assert bf.from_ints(matrix).to_ints() == (n * 0 + matrix).to_ints() == [[1, 2, 3], [4, 5, BIG]]
    assert (n + flint.fmpz_mat([[1], [2]])).to_ints() == [[4], [5]]
    assert bf.array(flint.fmpq_mat([[1], [3]]) / 3, bits=192).to_raw() == [[THIRD], [2**168]]
    with pytest.raises(ValueError, match="not a finite number"):
        bf.array(flint.arb("nan"), bits=96)
    with pytest.raises(TypeError, match="complex_array"):
        bf.array(both, bits=96)


def test_sympy_numbers():
    values = [
        sympy.Integer(2),
        sympy.Rational(1, 3),
        sympy.Rational(1, 3).evalf(99),
        sympy.sqrt(2),
        sympy.pi / 4,
        sympy.Float(0),
    ]
    with gmpy2.context(precision=400):
        expected = [2, "1/3", "1/3", gmpy2.sqrt(2), gmpy2.const_pi() / 4, 0]
    assert bf.array(values, bits=192).to_raw() == bf.array(expected, bits=192).to_raw()
    assert bf.array(sympy.Matrix([[1, 2]]) / 3, bits=192).to_raw() == [[THIRD, 2 * THIRD + 1]]
    z = bf.complex_array([sympy.I, 2 + sympy.I / 3], bits=192)
    assert (z.real.to_ints(), z.imag.to_raw()) == ([0, 2], [2**168, THIRD])
    # The terms cancel in their first 130 bits.
    difference = sympy.sqrt(2**260 + 2**130) - 2**130
    assert bf.array(difference, bits=192).to_fractions() == Fraction(1, 2) - Fraction(1, 2**133)
    assert (z.real < sympy.oo).all()
    for value in sympy.oo, sympy.nan:
        with pytest.raises(ValueError, match="not a finite number"):
            bf.array(value, bits=96)
    with pytest.raises(TypeError, match="not a real number"):
        bf.array(sympy.Symbol("x"), bits=96)


def test_the_operators_of_sympy_keep_every_bit():
    x, two = bf.array("1/3", bits=192), sympy.Integer(2)
    for one_element in x, x.reshape(1):
        assert sympy.Rational(two * one_element) == sympy.Rational(2 * THIRD, 2**168)
    assert sympy.sympify(bf.from_ints(BIG)) == BIG
    assert sympy.Rational(sympy.im(two * bf.Complex(0, x))) == sympy.Rational(2 * THIRD, 2**168)
    pair = bf.stack([x, x])
    assert (two * pair).to_raw() == bf.fuse(lambda v: two * v)(pair).to_raw() == [2 * THIRD] * 2
    assert (sympy.Rational(1, 2) > pair).tolist() == [True, True]
    assert (x * two).to_raw() == 2 * THIRD


def test_a_real_array_beside_a_long_complex_number():
    with gmpy2.context(precision=300):
        w = gmpy2.mpc(1, 1) / 3
    x = bf.zeros(1, bits=192)
    assert [z.imag.to_raw() for z in (x + w, x - w, w - x)] == [[THIRD], [-THIRD], [THIRD]]
    assert np.vdot([w], x + 1).imag.to_raw() == -THIRD
    assert (x != [gmpy2.mpc("1e-400j")]).all()


def test_what_a_function_closes_over_is_frozen():
    matrix, number = mpmath.matrix([[1, 2]]), gmpy2.xmpz(2**100)
    function, n = bf.fuse(lambda v: v * matrix + number), bf.from_ints(1, bits=192)
    function(n)
    matrix[0, 0], number[0] = 5, 1
    assert function(n).to_ints() == [[2**100 + 1, 2**100 + 2]]
