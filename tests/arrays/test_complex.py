import random
from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from interpreter import interpreted
from oracle import near_tie, tie
from quotients import FORMATS, any_size, fitted, outcomes, quotient, root

import bigfix as bf
from bigfix._check._draw import awkward
from bigfix._numbers._types import Format

pytestmark = pytest.mark.on_both


def products(a, b, c, d):
    z, w = bf.Complex(a, b), bf.Complex(c, d)
    results = z + w, z - w, z * w, bf.square(z), z.conj(), z * c
    return *(part for result in results for part in (result.real, result.imag)), bf.abs2(z)


def quotients(a, b, c, d):
    ratio = bf.Complex(a, b) / bf.Complex(c, d)
    return ratio.real, ratio.imag, abs(bf.Complex(a, b))


def expected_products(a, b, c, d, fmt):
    def times(x, y):
        return fitted(quotient(x * y, 1 << fmt.frac_bits), fmt.bits)

    def plus(x, y, sign=1):
        return "OVERFLOW" if "OVERFLOW" in (x, y) else fitted(x + sign * y, fmt.bits)

    return [
        *(plus(a, c), plus(b, d), plus(a, c, -1), plus(b, d, -1)),
        *(plus(times(a, c), times(b, d), -1), plus(times(a, d), times(b, c))),
        *(plus(times(a, a), times(b, b), -1), plus(times(a, b), times(a, b))),
        *(a, plus(0, b, -1), times(a, c), times(b, c), plus(times(a, a), times(b, b))),
    ]


def expected_quotients(a, b, c, d, fmt):
    norm, numerators = c * c + d * d, (a * c + b * d, b * c - a * d)
    parts = [
        fitted(quotient(n << fmt.frac_bits, norm), fmt.bits) if norm else "DIVISION_BY_ZERO"
        for n in numerators
    ]
    return [*parts, fitted(root(a * a + b * b), fmt.bits)]


def cases(fmt, rng, count):
    found = [(1, 2, 0, 0), (0, 0, 0, 1), (-(1 << fmt.bits - 1),) * 4]
    for _ in range(count):
        found.append(tuple(any_size(rng, fmt.bits) for _ in range(4)))
        found.append(tuple(awkward(rng, fmt.frac_bits + 8) for _ in range(4)))
        if fmt.frac_bits:
            (a, c), (b, d) = tie(rng, fmt.frac_bits), near_tie(rng, fmt.frac_bits)
            found += [(a, b, c, d), (a, b, 1 << fmt.frac_bits, 1 << fmt.frac_bits)]
    return found


@given(FORMATS, st.integers(0, 2**32))
def test_the_programs_in_any_format(fmt, seed):
    run = interpreted(lambda *parts: (*products(*parts), *quotients(*parts)), *[fmt] * 4)
    for case in cases(fmt, random.Random(seed), 4):
        assert run(*case) == expected_products(*case, fmt) + expected_quotients(*case, fmt)


def check(function, expected):
    fmt = Format(96, 24)
    found = cases(fmt, random.Random(0), 30)
    results = bf.fuse(function)(*(bf.from_raw(raws, bits=96) for raws in zip(*found, strict=True)))
    assert list(map(list, zip(*map(outcomes, results), strict=True))) == [
        expected(*case, fmt) for case in found
    ]


def test_products_on_every_engine(engine):
    check(products, expected_products)


def test_quotients_and_magnitudes():
    check(quotients, expected_quotients)


def same(z, values):
    return isinstance(z, bf.Complex) and z.to_numpy().tolist() == np.asarray(values).tolist()


def test_operands_of_every_sort():
    model = np.array([1 + 2j, -0.5j])
    z, x = bf.complex_array(model, bits=96), bf.array([2, 3], bits=192)
    assert same(z * z, model * model)
    assert same(1j * x + z, [1 + 4j, 2.5j])
    assert same(model - z * 2, -model)
    assert same(z**3, model * model * model)
    assert same(bf.where(x > 2, z, 7), [7, -0.5j])
    assert same(z << 1, 2 * model)
    assert np.asarray(z == [1 + 2j, 0]).tolist() == [True, False]
    assert (z + x).imag.bits == 192
    alias = z
    z *= 1j
    assert same(alias, model * 1j)


def test_loops_carry_complex_state():
    @bf.fuse
    def orbit(c, kick):
        return bf.fori_loop(0, 3, lambda i, z: z * z + c + kick * 2, 0j)

    model = np.array([0.25j, -1 + 0.5j])
    for kick in (0.25j, 0.5):
        c = model + kick * 2
        assert same(orbit(bf.complex_array(model, bits=96), kick), (c * c + c) * (c * c + c) + c)


def test_it_is_an_array():
    model = np.arange(6).reshape(2, 3) * (1 - 2j)
    z = bf.Complex(bf.array(model.real, bits=96), model.imag)
    assert (z.shape, z.size, len(z), z.nbytes, z.bits) == ((2, 3), 6, 2, 2 * 6 * 13, 96)
    z[0, 1:], model[0, 1:] = ["3j", 2], [3j, 2]
    assert same(z.T.reshape(-1)[::2], model.T.reshape(-1)[::2])
    assert same(np.concatenate([z, z.real]), np.concatenate([model, model.real]))
    assert same(z.sum(0), model.sum(0))
    assert same(z @ z.T, model @ model.T)
    assert complex(np.vdot(z, z)) == np.vdot(model, model)
    assert same(z.astype(bits=192), model)
    assert repr(z[0]) == "Complex([0.0+0.0j, 0.0+3.0j, 2.0+0.0j], bits=96, int_bits=24)"


def test_the_parts_are_copies():
    x = bf.array([1], bits=96)
    z = bf.Complex(x, x)
    z[0] = 2 + 3j
    assert (same(z, [2 + 3j]), x.to_ints()) == (True, [1])
    z.real += x
    z.imag = 5
    assert same(z, [3 + 5j])


def test_values_never_pass_through_float():
    texts = ["0.1-1e-30j", " (0.1 - 1E-30J) ", "1e-1-1e-30i"]
    with mpmath.workprec(400):
        values = [*texts, mpmath.mpc("0.1", "-1e-30"), gmpy2.mpc("0.1-1e-30j", precision=400)]
    z = bf.complex_array(values, bits=192)
    assert z.real.to_raw() == [round(Fraction("0.1") * 2**168)] * 5
    assert z.imag.to_raw() == [round(Fraction("-1e-30") * 2**168)] * 5
    for back in (z.to_strings(), z.to_mpc(), np.asarray(z)):
        assert np.array_equal(bf.complex_array(back, bits=192), z)
    assert same(
        bf.complex_array(["j", "-j", "2-j", "-1e+2j", "1/2", 3], bits=96), [1j, -1j, 2 - 1j, -100j, 0.5, 3]
    )


def test_a_mark_in_either_part_marks_the_element():
    z = bf.complex_array([1, 2100 + 2100j], bits=96)
    assert bf.isvalid(z * z).tolist() == [True, False]
    assert "overflow" in repr(z * z)
    with pytest.raises(OverflowError, match=r"element \[1\] overflowed"):
        (z * z).to_numpy()


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda z: z < z, TypeError, "less is not defined for complex"),
        (bf.floor, TypeError, "floor is not defined for complex"),
        (bf.max, TypeError, "max is not defined for complex"),
        (lambda z: bf.Complex(z, z), TypeError, "parts of a Complex must be real"),
        (lambda z: bf.Complex(1, 2), TypeError, "no precision"),
        (lambda z: bf.array([1j], bits=96), TypeError, "complex_array takes complex"),
        (lambda z: bf.array(z), TypeError, "cannot hold complex"),
        (lambda z: z.real.__setitem__(0, z), TypeError, "cannot hold complex"),
        (lambda z: z.real.__imul__(z), TypeError, "both real or both complex"),
        (lambda z: bf.complex_array([0, "1+2k"], bits=96), ValueError, r"element \[1\]: '1\+2k'"),
        (lambda z: bf.complex_array(["1 2j"], bits=96), ValueError, "not a finite number"),
    ],
)
def test_bad_input(action, error, message):
    with pytest.raises(error, match=message):
        action(bf.complex_array([1j], bits=96))


def test_a_traced_complex_value_is_a_complex():
    def function(z, x):
        assert all(isinstance(value, bf.Complex) for value in (z, z * x, bf.Complex(real=x, imag=1)))
        with pytest.raises(TypeError, match="a traced value cannot be changed"):
            z.real = x
        return (z + closed_over) ** 2

    closed_over = bf.complex_array(1j, bits=96)
    assert same(bf.fuse(function)(bf.complex_array([2], bits=96), closed_over.imag), [3 + 4j])
