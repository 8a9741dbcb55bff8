import pickle
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from correctly_rounded import hard_arguments, hard_pairs, outcomes, power_ties

import bigfix as bf
from bigfix._arrays import _retrying
from bigfix._check._elementwise import OF_ONE
from bigfix._check._oracle import of_complex, of_raws
from bigfix._elementary import _attempt, _levels, _series, _tables
from bigfix._memory import _transfer
from bigfix._numbers._marks import UNDECIDED
from bigfix._numbers._types import Format

FMT = Format(96, 24)
ONE = 1 << FMT.frac_bits
NUMPY_NAMES = {"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2"}


def numbers(raws, fmt=FMT):
    return bf.from_raw(raws, bits=fmt.bits, int_bits=fmt.int_bits)


def wanted(name, *columns, fmt=FMT):
    return [of_raws(name, fmt, *raws)[0] for raws in zip(*columns, strict=True)]


def spread(count, fmt=FMT):
    rng = random.Random(count)
    return [rng.getrandbits(fmt.frac_bits + 3) for _ in range(count)]


@pytest.fixture
def attempts(monkeypatch):
    """Lists each attempt that is planned, as its number of retries and its number of elements."""
    seen, plan = [], _retrying.Attempt.plan

    def recorded(self, inputs, outputs):
        seen.append((self.retries, outputs[0].size))
        return plan(self, inputs, outputs)

    monkeypatch.setattr(_retrying.Attempt, "plan", recorded)
    return seen


@pytest.fixture
def gpu(hardware):
    if not hardware.gpu:
        pytest.skip("a CPU takes minutes to compile all of these")


def slow_but_exp(names):
    """Each function takes a GPU's compiler about half a minute of one core."""
    return [pytest.param(name, marks=[pytest.mark.slow] * (name != "exp")) for name in names]


def test_hard_arguments_through_numpy_s_names(attempts):
    raws = hard_arguments(FMT)
    x = numbers(raws)
    assert outcomes(np.exp(x)) == wanted("exp", raws)
    assert [retries for retries, _ in attempts] == [0, 1]
    assert attempts[1][1] < 8


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("bits", [384, 1536, 6144])
@pytest.mark.parametrize("name", slow_but_exp(OF_ONE))
def test_every_function_at_the_usual_widths(name, bits):
    fmt = Format(bits, 24)
    raws = hard_arguments(fmt) + spread(100, fmt)
    results = getattr(bf, name)(numbers(raws * 64, fmt))  # a batch that fills the card
    assert outcomes(results) == wanted(name, raws, fmt=fmt) * 64


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("bits", "count"), [(1536, 3), (12_288, 300), (24_576, 300), (332_256, 1)])
@pytest.mark.parametrize("name", slow_but_exp(["exp", "log", "sin", "arctan"]))
def test_few_or_very_wide_numbers(name, bits, count):
    fmt = Format(bits, 24)
    raws = spread(count, fmt)
    assert outcomes(getattr(bf, name)(numbers(raws, fmt))) == wanted(name, raws, fmt=fmt)


@pytest.mark.parametrize("place", [0, 1023, 1024, 2500, None])
def test_the_device_finds_one_undecided_element_among_many(place, monkeypatch, attempts):
    monkeypatch.setattr(_transfer, "FEW_MARKS", 0)
    with mpmath.workprec(200):
        hard = int(mpmath.log(mpmath.mpf(0.5) / ONE) * ONE)  # whose exp is all but half an ulp
    raws = [hard if k == place else ONE for k in range(2501)]
    x = numbers(raws)
    results = bf.exp(x)
    assert _transfer.may_have_mark(results._storage, UNDECIDED) is False
    assert outcomes(results) == wanted("exp", raws)
    assert [size for retries, size in attempts if retries] == [1] * (place is not None)


def test_loops_of_levels_and_of_blocks_on_a_team(monkeypatch):
    monkeypatch.setattr(_series, "TABLED_BITS", 0)
    monkeypatch.setattr(_levels, "MOST_UNROLLED", 1)
    raws = [*spread(5), 0, -ONE]
    with bf.options(engine="team"):
        assert outcomes(bf.fuse(bf.log)(numbers(raws))) == wanted("log", raws)


def test_undecided_elements_of_a_loop_run_again_without_a_second_trace(monkeypatch, attempts):
    monkeypatch.setattr(_attempt, "FIRST_GUARD", 4)
    starts, table, calls = spread(40), spread(3), []
    lookup = numbers(table)

    @bf.fuse
    def orbit(x, shift, steps):
        calls.append(None)
        return bf.fori_loop(0, steps, lambda i, x: np.cos(x + lookup[i]) + shift, x), steps + 0 * (x > 0)

    def by_mpfr(x, shift):
        for entry in table:
            x = of_raws("cos", FMT, x + entry)[0] + shift
        return x

    results, steps = orbit(numbers(starts).reshape(40, 1), numbers([0, ONE]), 3)
    assert outcomes(results) == [by_mpfr(x, shift) for x in starts for shift in (0, ONE)]
    assert steps.to_numpy().tolist() == [[3, 3]] * 40
    assert len(calls) == 1
    assert [retries for retries, _ in attempts] == [0, 1]
    assert 10 < attempts[1][1] < 50


def test_out_may_be_the_operand_of_an_undecided_element():
    raws = hard_arguments(FMT)
    x = numbers(raws)
    assert bf.exp(x, out=x) is x
    assert outcomes(x) == wanted("exp", raws)


def test_an_interrupted_call_leaves_out_as_it_was(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    raws = hard_arguments(FMT)
    out = numbers([5] * len(raws))
    monkeypatch.setattr(_retrying, "_picked", interrupt)
    with pytest.raises(KeyboardInterrupt):
        np.exp(numbers(raws), out=out)
    assert outcomes(out) == [5] * len(raws)


def test_marks_name_their_cause_and_those_of_operands_pass_through():
    x = numbers([0, -ONE, ONE, -(2**95)]) - numbers([0, 0, 0, 2**94])
    x = bf.concatenate([x, numbers([2**95 - 1]) + 1])  # which would read as negative
    result = bf.log(x)
    assert outcomes(result) == ["DIVISION_BY_ZERO", "DOMAIN", 0, "OVERFLOW", "OVERFLOW"]
    with pytest.raises(ZeroDivisionError, match="logarithm of zero"):
        result[0].item()
    with pytest.raises(ValueError, match="outside a function's domain"):
        result[1].item()


@pytest.mark.slow
def test_real_powers_and_their_ties():
    fmt = Format(96, 72)
    xs, ys = zip(*power_ties(fmt)[::8], *hard_pairs(fmt, 0)[::3], strict=True)
    assert outcomes(numbers(xs, fmt) ** numbers(ys, fmt)) == wanted("power", xs, ys, fmt=fmt)


def test_a_complex_logarithm_and_its_branch_cut():
    pairs = hard_pairs(FMT, 0)[:40]
    z = np.log(bf.Complex(*map(numbers, zip(*pairs, strict=True))))
    parts = zip(outcomes(z.real), outcomes(z.imag), strict=True)
    assert list(map(list, parts)) == [of_complex("log", FMT, *pair) for pair in pairs]


@pytest.mark.parametrize("name", [*OF_ONE, "arctan2", "hypot", "angle"])
def test_numpy_has_each_for_fixed_point_and_keeps_its_own_for_counters(name):
    count = 1 + (name in ("arctan2", "hypot"))
    for function in getattr(np, name), getattr(np, NUMPY_NAMES.get(name, name)):
        empty = function(*[bf.zeros((0, 2), bits=192)] * count)
        assert (type(empty), empty.shape, empty.bits) == (bf.Array, (0, 2), 192)
        assert function(*[bf.arange(1, 2)] * count).tolist() == function(*[np.arange(1, 2)] * count).tolist()
    assert pickle.loads(pickle.dumps(getattr(bf, name))) is getattr(bf, name)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bf.exp(1.5), "exp takes a fixed-point array"),
        (lambda: bf.sin(bf.arange(3)), "sin takes a fixed-point array"),
        (lambda: bf.arctan2(1, 2), "arctan2 takes a fixed-point array"),
        (lambda: bf.arange(3) ** 0.5, "real exponent takes a fixed-point array"),
        (lambda: bf.log(1j), "no precision"),
        (lambda: bf.tan(bf.complex_array(1j, bits=96)), "not defined for complex"),
        (lambda: bf.complex_array(1j, bits=96) ** 0.5, "must be an integer"),
        (lambda: bf.array(2, bits=96) ** 1j, "must be real"),
        (lambda: bf.constant("pi"), "give a precision"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize(("bits", "int_bits"), [(96, 96), (96, 72), (384, 24), (9600, 480)])
def test_constants(bits, int_bits):
    with mpmath.workprec(bits + 100):
        for name in "pi", "e", "ln2", "euler":
            value = bf.constant(name, bits=bits, int_bits=int_bits)
            assert value.to_raw() == int(mpmath.nint(mpmath.ldexp(+getattr(mpmath, name), bits - int_bits)))
    with pytest.raises(ValueError, match="no constant 'tau'; the names are 'pi', "):
        bf.constant("tau", bits=bits)


def test_tables_are_built_once_and_make_room_for_others(monkeypatch):
    x, built, raws = numbers([0] * 70), [], _tables.Table.raws
    monkeypatch.setattr(_tables, "_kept", {})
    monkeypatch.setattr(_tables.Table, "raws", lambda table: built.append(table) or raws(table))
    bf.exp(x), bf.exp(x)
    assert len(built) == len(set(built)) == len(_tables._kept) > 3
    monkeypatch.setattr(_tables, "KEPT_BYTES", 20_000)
    assert bf.exp(x).tolist() == [Fraction(1)] * 70
    assert len(_tables._kept) < len(set(built))
