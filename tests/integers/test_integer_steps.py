"""The programs of the integer functions, run on gmpy2 integers."""

import itertools

import gmpy2
import pytest
import sympy
from awkward import BY_PYTHON, OPERANDS, edges, expected, function, mixed
from interpreter import interpreted

import bigfix as bf
from bigfix._integers import _modular, _montgomery, _primes
from bigfix._ir._on_host import Direct
from bigfix._numbers._format import integer_format
from bigfix._numbers._types import BOOL
from bigfix._tracing._ziv import ziv_step

WAYS = 3, float("inf")


def program(name, widths, **more):
    return interpreted(lambda *x: [function(name)(*x)], *map(integer_format, widths), ways=WAYS, **more)


def check(name, widths, rows, **more):
    run = program(name, widths, **more)
    bits = {"lcm": sum(widths)}.get(name, widths[-1] if name.endswith("mod") else max(widths))
    assert [(row, got) for row in rows if (got := run(*row)[0]) != expected(name, row, bits)] == []
    return run


@pytest.mark.parametrize("name", [name for name in BY_PYTHON if name not in ("is_prime", "powmod", "mulmod")])
def test_every_combination_of_edges(name):
    count = OPERANDS.get(name, 1)
    check(name, [96] * count, itertools.product(edges(96), repeat=count))


@pytest.mark.parametrize("widths", [(192, 192, 192), (96, 192, 480), (576, 96, 96), (288, 96, 192)])
@pytest.mark.parametrize("name", [name for name in BY_PYTHON if name != "is_prime"])
def test_mixed_lengths(name, widths):
    widths = widths[: OPERANDS.get(name, 1)]
    check(name, widths, zip(*(mixed(bits, 50, seed) for seed, bits in enumerate(widths)), strict=True))


def test_powers_with_every_edge_as_the_modulus():
    check("powmod", [96] * 3, itertools.product([0, 3, -(2**95)], [0, 1, 5, -1, -6], edges(96)))


@pytest.mark.parametrize("bits", [96, 2112])
def test_a_card_s_powers(card, bits):
    """The plans for a GPU take 32-bit limbs for the short modulus, and 52-bit ones for the long one."""
    check(
        "powmod",
        [bits, 96, bits],
        zip(mixed(bits, 20, 1), mixed(96, 20, 2), mixed(bits, 20, 3), strict=True),
        hardware=card,
    )


def test_only_even_moduli_and_negative_exponents_take_a_second_attempt():
    run = check("powmod", [96] * 3, [(2, 9, 7), (-2, 0, -7), (2, 9, 0), (2, 9, 8), (2, -9, 7)])
    assert run.retries == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("bits", [32, 64, 96, 160, 192])
@pytest.mark.parametrize("short_limbs", [True, False])
def test_a_modulus_that_fills_the_bits_that_were_measured(bits, short_limbs, monkeypatch):
    if not short_limbs:
        monkeypatch.setattr(_montgomery, "CPU_COST", 0)
        monkeypatch.setattr(_montgomery, "GPU_COST", 0)
    run = interpreted(lambda *x: [_modular.powmod(*x, bits)], *map(integer_format, (288, 96, 288)), ways=WAYS)
    for m, x in itertools.product([2**bits - 1, 2**bits - 2, 1 - 2**bits, 3], [2**bits - 3, -(2**287)]):
        assert run(x, 1023, m) == [pow(x, 1023, m)]


def test_columns_of_short_limbs_fit_64_bits():
    for bits in range(32, 20_000, 32):
        limb, limbs, *_ = _montgomery.in_short_limbs(bits)
        assert limb * limbs >= bits + 2
        assert 2 * limbs * (2**limb - 1) ** 2 + 2 ** (64 - limb) < 2**64


STRONG_PSEUDOPRIMES = [2047, 3277, 4033, 4681, 8321, 1093**2, 3511**2, 3215031751, 3825123056546413051]
LUCAS_PSEUDOPRIMES = [989, 3239, 5777, 10877, 27971, 29681, 30739, 31631, 39059, 72389, 73919, 75077]


def stage(test, oracle):
    def steps(retries, n):
        return [test(n, 96, n > 0)]

    on_host = Direct(lambda n: -oracle(n), (), 1)
    run = interpreted(lambda n: ziv_step(steps, (), (n,), BOOL, on_host), integer_format(96), ways=WAYS[:1])
    return lambda n: bool(run(n)[0])


def test_each_stage_lets_its_own_pseudoprimes_pass_and_stops_the_other_s():
    strong = stage(_primes.is_strong, lambda n: gmpy2.is_strong_prp(n, 2))
    lucas = stage(_primes.is_lucas, sympy.ntheory.primetest.is_extra_strong_lucas_prp)
    assert [(strong(n), lucas(n)) for n in STRONG_PSEUDOPRIMES] == [(True, False)] * len(STRONG_PSEUDOPRIMES)
    assert [(strong(n), lucas(n)) for n in LUCAS_PSEUDOPRIMES] == [(False, True)] * len(LUCAS_PSEUDOPRIMES)
    assert not lucas(19**2 * 29)  # V(d) is 2 or -2 for it, and only the condition on V(d + 1) fails
    for n in range(49, 700, 2):
        assert strong(n) == lucas(n) == gmpy2.is_prime(n), n


def test_primes_and_the_attempts_that_they_take():
    run = interpreted(lambda n: [bf.is_prime(n)], integer_format(192), ways=WAYS[:1])
    assert [n for n in range(-5, 400) if run(n)[0]] == [n for n in range(2, 400) if gmpy2.is_prime(n)]
    run.retries.clear()
    product = int(gmpy2.next_prime(2**80) * gmpy2.next_prime(2**90))
    numbers = [3 * (2**127 - 1), product, 3825123056546413051, 2**127 - 1, -(2**191)]
    assert [bool(run(n)[0]) for n in numbers] == [False, False, False, True, False]
    assert run.retries == [0, 1, 2, 2, 0]
