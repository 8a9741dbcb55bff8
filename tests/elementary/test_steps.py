"""The steps of the functions, run by the interpreter: many formats and arguments, with nothing compiled."""

import math
import random
from fractions import Fraction

import gmpy2
import pytest
from correctly_rounded import hard_arguments, hard_pairs, power_ties
from interpreter import interpreted

import bigfix as bf
from bigfix._check._draw import awkward
from bigfix._check._elementwise import OF_COMPLEX, OF_ONE, OF_TWO
from bigfix._check._oracle import exact, of_complex, of_raws
from bigfix._elementary import _attempt, _exponential, _levels, _logarithm, _power, _series
from bigfix._elementary._working import Working
from bigfix._numbers._types import Format
from bigfix._ops import _scaled
from bigfix._ops._exact import Exact
from bigfix._tracing._operand import pair_of

FORMATS = [Format(192, 24), Format(96, 72)]


def steps(function, *formats):
    return interpreted(lambda *operands: [function(*operands)], *formats, ways=[math.inf])


def check(run, oracle, cases):
    wrong = [(case, got, want) for case in cases if (got := run(*case)) != (want := oracle(*case))]
    assert not wrong, f"{len(wrong)} of {len(cases)} wrong; the first: {wrong[0]}"


def check_real(name, fmt, cases):
    run = steps(getattr(bf, name), *[fmt] * len(cases[0]))
    check(run, lambda *raws: of_raws(name, fmt, *raws), cases)
    return run.retries


@pytest.mark.parametrize("fmt", FORMATS, ids=str)
@pytest.mark.parametrize("name", OF_ONE)
def test_functions_of_one_number(name, fmt):
    check_real(name, fmt, [(raw,) for raw in hard_arguments(fmt, 6)])


@pytest.mark.parametrize("fmt", FORMATS, ids=str)
@pytest.mark.parametrize("name", OF_TWO)
def test_functions_of_two_numbers(name, fmt):
    check_real(name, fmt, hard_pairs(fmt, 30))


@pytest.mark.parametrize("fmt", FORMATS, ids=str)
@pytest.mark.parametrize("name", OF_COMPLEX)
def test_functions_of_a_complex_number(name, fmt):
    def parts(a, b):
        value = getattr(bf, name)(pair_of(a, b))
        return [value] if name == "angle" else value._parts

    # MPC takes very long over a huge exponential.
    most = 10**4 << fmt.frac_bits if name in ("exp", "sin", "cos") else math.inf
    cases = [(a, b) for a, b in hard_pairs(fmt, 15) if abs(a if name == "exp" else b) < most]
    check(interpreted(parts, fmt, fmt, ways=[math.inf]), lambda a, b: of_complex(name, fmt, a, b), cases)


@pytest.mark.parametrize("fmt", [Format(96, 72), Format(192, 48)], ids=str)
def test_powers_that_are_ties(fmt):
    assert max(check_real("power", fmt, power_ties(fmt))) == 1


def test_only_ties_pass_the_test_for_a_power():
    fmt, one = Format(192, 168), 1 << 24
    run = steps(lambda x, y: _power._is_tie_of_dyadic(24, x, Exact(y), None), fmt, fmt)
    ties = [(9, -10, 2.5), (1, -10, 2.5), (81, -20, 1.25), (7, -5, 5), (1, 25, -1), (1, 100, -0.25)]
    others = [
        (7, -10, 2.5),
        (9, -20, 1.25),
        (9, -8, 2.5),
        (9, -12, 2.5),
        (3, 25, -1),
        (1, -10, 0),
        (1, 0, 2.5),
    ]
    passed = [case for case in ties + others if run(case[0] << 24 + case[1], int(case[2] * one))[0]]
    assert passed == ties


def test_a_huge_exponential_times_a_tiny_sine_fits():
    fmt, one = Format(192, 24), 1 << 168
    run = interpreted(lambda a, b: bf.exp(pair_of(a, b))._parts, fmt, fmt)
    check(run, lambda a, b: of_complex("exp", fmt, a, b), [(120 * one, 1), (133 * one, 1), (10**6 * one, 0)])
    assert run.retries == [1, 1, 0]
    assert run(120 * one, 1)[1] != "OVERFLOW"


@pytest.mark.parametrize("name", ["exp", "log", "cos", "sin", "arctan"])
def test_a_short_guard_sends_many_to_the_next_attempt(name, monkeypatch):
    monkeypatch.setattr(_attempt, "FIRST_GUARD", 2)
    fmt, rng = Format(192, 24), random.Random(1)
    attempts = check_real(name, fmt, [(rng.getrandbits(171),) for _ in range(60)])
    assert 15 < attempts.count(1) < 45


def test_a_power_of_two_needs_the_next_attempt():
    assert check_real("exp", Format(192, 24), [(1 << 84,), (1 << 85,)]) == [1, 0]


ESTIMATES = {
    "exp": lambda x, y, accuracy: _exponential.exponential(x, accuracy),
    "cos": lambda x, y, accuracy: _exponential.cosine_and_sine(x, accuracy)[:1],
    "sin": lambda x, y, accuracy: _exponential.cosine_and_sine(x, accuracy)[1:],
    "log": lambda x, y, accuracy: [_logarithm.logarithm(x, accuracy)],
    "atan2": lambda x, y, accuracy: [_logarithm.angle(x, y, accuracy)],
}


# The first three accuracies leave no spare bits in their formats. Small tables mean short digits.
@pytest.mark.parametrize(
    ("accuracy", "table_bytes"), [(73, 1 << 23), (455, 1 << 23), (1509, 1 << 23), (1100, 9000), (4000, 1)]
)
@pytest.mark.parametrize("name", ESTIMATES)
@pytest.mark.parametrize("device", ["hardware", "card"])
def test_estimates_keep_their_error_bounds(device, name, accuracy, table_bytes, monkeypatch, request):
    monkeypatch.setattr(_levels, "TABLE_BYTES", table_bytes)
    monkeypatch.setattr(_levels, "MOST_UNROLLED", 32 if table_bytes > 9000 else 2)
    fmt, rng, units = Format(1536, 24), random.Random(accuracy), []

    def estimate(x, y):
        results = ESTIMATES[name](x, y, accuracy)
        units.append(results[0].exponent)
        return results

    run = interpreted(estimate, fmt, fmt, ways=[3], hardware=request.getfixturevalue(device))
    for _ in range(12):
        x, y = (awkward(rng, rng.choice((1512, 1516, 1536))) for _ in range(2))
        x = min(abs(x), 2**1535 - 1) or 1 if name == "log" else x
        raw, *exponent = run(x, y)
        with gmpy2.context(precision=accuracy + 100):
            value = getattr(gmpy2, name)(*(exact(n, fmt) for n in (x, y)[: 1 + (name == "atan2")]))
            error = gmpy2.mul_2exp(value, -int(sum(exponent))) - gmpy2.mul_2exp(gmpy2.mpfr(raw), units[0])
            assert abs(error) < gmpy2.exp2(-accuracy)


SERIES = {
    "EXPONENTIAL": gmpy2.exp,
    "LOGARITHM": lambda z: -gmpy2.log1p(-z) / z,
    "COSINE": lambda z: gmpy2.cosh(gmpy2.sqrt(z)),
    "SINE": lambda z: gmpy2.sinh(gmpy2.sqrt(z)) / gmpy2.sqrt(z),
    "ARCTANGENT": lambda z: gmpy2.atanh(gmpy2.sqrt(z)) / gmpy2.sqrt(z),
    "TANGENT": lambda z: gmpy2.tan(gmpy2.sqrt(z)) / gmpy2.sqrt(z),
}


@pytest.mark.parametrize("name", SERIES)
def test_a_series_has_enough_terms_for_its_largest_argument(name):
    """The levels seldom leave so much, so random arguments would not miss a term."""
    work, small = Working.of(73), 4
    run = steps(lambda z: _series.evaluate(getattr(_series, name), z, small, work), work.fmt)
    (raw,) = run(1 << work.fmt.frac_bits - small)
    with gmpy2.context(precision=200):
        assert abs(exact(raw, work.fmt) - SERIES[name](gmpy2.exp2(-small))) < gmpy2.exp2(-work.accuracy - 1)


@pytest.mark.parametrize("name", ["exp", "log", "sin", "tanh", "arccos"])
def test_long_series_and_products_by_halves(name, monkeypatch):
    monkeypatch.setattr(_series, "TABLED_BITS", 0)
    monkeypatch.setattr(_scaled, "LONGEST_FACTOR_BITS", 200)
    fmt = Format(384, 24)
    check_real(name, fmt, [(raw,) for raw in hard_arguments(fmt)[::7]])


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (lambda x: x ** Fraction(1, 3), {27: 3, 0.125: 0.5, 0: 0, -8: "DOMAIN"}),
        (lambda x: x ** Fraction(-25, 3), {8: 0, 1: 1, 0: "DIVISION_BY_ZERO"}),  # 2**-25 is a tie
        (lambda x: Fraction(5, 3) ** x, {1: Fraction(5, 3), -1: Fraction(3, 5), 200: "OVERFLOW"}),
        (lambda x: Fraction(-2, 3) ** x, {-1: -1.5, -25: Fraction(-3, 2) ** 25, 0: 1, 0.5: "DOMAIN"}),
        (lambda x: bf.hypot(x, Fraction(4, 3)), {0: Fraction(4, 3), -1: Fraction(5, 3)}),
        (lambda x: bf.hypot(3 * 2.0**-25, x), {0: 2.0**-23, 2.0**-23: 2.0**-23}),
    ],
)
def test_a_host_fraction_is_exact(function, values):
    run = steps(function, Format(96, 72))
    for x, value in values.items():
        assert run(int(x * 2**24)) == [value if isinstance(value, str) else round(Fraction(value) * 2**24)], x
