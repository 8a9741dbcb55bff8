import random
from fractions import Fraction

import mpmath
import pytest
from against_mpfr import assert_same, awkward, by_mpfr, exactly, floats, read
from gmpy2 import mpc
from interpreter import interpreted

import bigfix as bf
from bigfix._numbers._types import Float

pytestmark = pytest.mark.on_host
NAMES = ["exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
NAMES += ["arcsin", "arccos", "arctan"]


def arguments(bits, count):
    """Returns numbers whose functions are in MPFR's range, with tiny ones and the neighbours of 1."""
    near = [
        exactly(2**bits - 1, -bits),
        exactly(2 ** (bits - 1) + 1, 1 - bits),
        exactly(1),
        exactly(-1),
        exactly(1, 5),
    ]
    return awkward(bits, count, 1, (-3, 4)) + awkward(bits, count // 2, 2, (-2 * bits - 200, 20)) + near


def check(name, bits, count):
    x = arguments(bits, count)
    assert_same(getattr(bf, name)(floats(x, bits)), by_mpfr(name.replace("arc", "a"), bits, x), x)


@pytest.mark.parametrize("bits", [2, 24, 53, 113, 1000])
@pytest.mark.parametrize("name", NAMES)
def test_functions_give_the_bits_of_mpfr(name, bits):
    check(name, bits, 60)


@pytest.mark.parametrize("name", [*NAMES, "arctan2", "hypot", "power"])
def test_the_steps_of_a_device_decide_ordinary_arguments(name):
    fmt, count, rng = Float(129), 1 if name in NAMES else 2, random.Random(name)
    columns = [[exactly(rng.getrandbits(129), -129 - k) for k in range(20)] for _ in range(count)]
    run = interpreted(lambda *x: [getattr(bf, name)(*x)], *[fmt] * count)
    results = [run(*map(fmt.raw_of, x))[0] for x in zip(*columns, strict=True)]
    expected = by_mpfr(name.replace("arc", "a").replace("power", "pow"), 129, *columns)
    assert (results, set(run.retries)) == (list(map(fmt.raw_of, expected)), {0})


@pytest.mark.on_device
@pytest.mark.parametrize("name", ["exp", "log", "sin"])
def test_a_device_gives_the_bits_of_mpfr(name):
    for bits in (2, 24):
        check(name, bits, 300)


@pytest.mark.parametrize("bits", [2, 24, 113])
@pytest.mark.parametrize(
    ("function", "name"), [(bf.arctan2, "atan2"), (bf.hypot, "hypot"), (bf.power, "pow")]
)
def test_functions_of_two_floats_give_the_bits_of_mpfr(function, name, bits):
    x = awkward(bits, 200, 3) + [exactly(n) for n in (3, 2, -3, 3, -2, 0, 0, 0)]
    y = awkward(bits, 200, 4, (-4, 4)) + [exactly(n) for n in (2, -3, 3, 4, 0, 2, 0, -1)]
    assert_same(function(floats(x, bits), floats(y, bits)), by_mpfr(name, bits, x, y), x, y)


@pytest.mark.on_both
def test_integer_powers_are_rounded_once():
    for bits in (3, 24):
        x, n = awkward(bits, 300, 5), [k % 41 - 20 for k in range(300)]
        assert_same(floats(x, bits) ** n, by_mpfr("pow", bits, x, n), x, n)


def test_exact_powers_and_logarithms_that_are_ties_go_to_even():
    assert read(floats([9, 1 / 16], 4) ** Fraction(3, 2)) == [28, 1 / 64]
    assert read(floats(27, 10) ** "1/3") == [3]
    assert read(bf.log2(floats([2**5, 2**7], 2))) == [4, 8]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[
            (name, "1e-1000000000")
            for name in ("exp", "log", "sin", "cos", "tanh", "arctan", "arccos", "sqrt")
        ],
        *[(name, "1e1000000000") for name in ("log", "log10", "arctan", "sqrt")],
        *[(name, "-123456789012.5") for name in ("exp", "sinh", "cosh")],
        ("sin", "1e1000"),
    ],
)
def test_exponents_beyond_those_of_gmpy2(name, text):
    x = floats(text, 100)
    with mpmath.workprec(300):
        expected = getattr(mpmath, name.replace("arc", "a"))(mpmath.mpf(x))
    with mpmath.workprec(100):
        assert mpmath.mpf(getattr(bf, name)(x)) == +expected


def test_arguments_beyond_the_limits_are_marked():
    huge = floats("1e1000000000", 53)
    for function, error in ((bf.sin, ValueError), (bf.exp, OverflowError), (lambda x: x**x, OverflowError)):
        with pytest.raises(error):
            float(function(huge))
    assert bf.tanh(huge) == 1


@pytest.mark.parametrize("bits", [2, 53])
@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "sqrt"])
def test_complex_functions_give_the_bits_of_mpc(name, bits):
    z = [
        mpc(*pair, precision=bits)
        for pair in zip(*(awkward(bits, 100, k, (-70, 5)) for k in (1, 2)), strict=True)
    ]
    z += [mpc(x, precision=bits) for x in (1, -4, 1j, 3 + 4j, -3 - 4j, 1 + 2**-200 * 1j)]
    result, expected = (
        getattr(bf, name)(bf.complex_array(z, bits=bits, floating=True)),
        by_mpfr(name, bits, z),
    )
    assert_same(result.real, [x and x.real for x in expected], z)
    assert_same(result.imag, [x and x.imag for x in expected], z)


@pytest.mark.on_device
def test_the_host_finishes_what_a_device_has_no_method_for():
    x = floats([7, 8, 9], 24) / [1, 0, 1]
    assert read(x % 4 + 1) == [4, None, 2]
