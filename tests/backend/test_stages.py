from itertools import pairwise

import numpy as np
import pytest
from floats.against_mpfr import assert_same, by_mpfr, floats, operands
from gmpy2 import mpq
from programs import choices
from quotients import divisions, hard_pairs, outcomes

import bigfix as bf
from bigfix._arrays._fuse import Fused
from bigfix._backend import _cutoffs, _launch, _plan, _stages
from bigfix._check._oracle import of_raws
from bigfix._ir._program import count_products
from bigfix._numbers._types import Format
from bigfix._tracing._ziv import Outline


def divide(a, b):
    return a / b


@pytest.mark.parametrize("size", [8, 2**17])
@pytest.mark.parametrize("bits", [6144, 24576])
def test_a_wide_quotient_starts_in_registers_and_goes_on_on_the_tensor_cores(card, bits, size):
    kernels = choices(divide, bits, card, size)
    assert [engine.name for program, engine in kernels if program.division_words] == ["resident"]
    multiplying = {(engine.name, engine.batch >= 2) for program, engine in kernels if program.limb_products}
    assert multiplying == {("tensor", size > 8)}


def test_chosen_engines_run_whole(card):
    with bf.options(engine="blocked"):
        assert len(choices(divide, 6144, card)) == 1


def test_a_division_in_stages(hardware, monkeypatch):
    """As on a GPU: a reciprocal in registers between two stages of a team."""
    few = _cutoffs._cutoffs(hardware)._replace(resident_bits=96, dividing_bits=384, few=10**6, few_bits=480)
    monkeypatch.setattr(_cutoffs, "_cutoffs", lambda hardware: few)
    monkeypatch.setattr(_stages, "NARROW_BITS", 384)
    monkeypatch.setattr(hardware, "tensor_cores", False)
    kernels = choices(divide, 1152, hardware, 64)
    assert [engine.name for _, engine in kernels] == ["team", "resident", "team"]
    fmt = Format(1152, 24)
    pairs = hard_pairs(fmt, 12)
    a, b = (bf.from_raw(raws, bits=1152) for raws in zip(*pairs, strict=True))
    monkeypatch.setattr(a._storage.runtime, "events", launches := [])
    result = bf.fuse(divide)(a, b)
    assert len(launches) == 3
    assert outcomes(result) == [divisions(*pair, fmt, fmt)[0] for pair in pairs]
    lone = bf.fuse(divide)(a, b[5])  # whose reciprocal is a stage of one element
    assert outcomes(lone) == [divisions(x, pairs[5][1], fmt, fmt)[0] for x, _ in pairs]


def test_floats_in_stages_are_unpacked_by_each(as_on_a_card, monkeypatch):
    """The exact remainder of the last stage reads both operands again, and the result replaces one."""
    monkeypatch.setattr(_stages, "NARROW_BITS", 192)
    monkeypatch.setattr(
        _cutoffs,
        "CUTOFFS",
        {
            k: x._replace(resident_bits=384, dividing_bits=384, few_bits=480)
            for k, x in _cutoffs.CUTOFFS.items()
        },
    )
    x, y = operands(900, 120)
    a, b = floats(x, 900), floats(y, 900)
    as_on_a_card.clear()
    a /= b
    assert len(as_on_a_card) > 2
    assert_same(a, by_mpfr("div", 900, x, y), x, y)


def test_a_stage_may_only_unpack(monkeypatch):
    def after_the_first_operation(whole, hardware, size, aliased):
        program = whole.program
        ends = program.given, program.given + 1, len(program.ops)
        return [_stages.stage_of(program, *pair) for pair in pairwise(ends)]

    x, y = operands(53, 80)
    a, b = floats(x, 53), floats(y, 53)
    with monkeypatch.context() as patched:
        patched.setattr(_stages, "stages", after_the_first_operation)
        product = bf.fuse(lambda a, b: a * b)(a, b)
    assert_same(product, by_mpfr("mul", 53, x, y), x, y)


def complex_product(a, b, c, d):
    return a * c - b * d, a * d + b * c


@pytest.mark.parametrize(("bits", "count"), [(768, 1), (1536, 2), (6144, 1), (49_152, 4), (393_216, 4)])
def test_a_formula_that_would_spill_is_cut_up(card, bits, count):
    assert len(choices(complex_product, bits, card)) == count
    assert len(choices(complex_product, bits, card, size=8)) == 1


@pytest.mark.parametrize("aliased", [False, True])
def test_the_stages_of_a_formula_that_would_spill(card, monkeypatch, aliased):
    """Planned as for a card with few registers. The first output is ready before the last stage reads `z`."""
    real = _stages.stages
    monkeypatch.setattr(_stages, "REGISTER_WORDS", 1)
    monkeypatch.setattr(_stages, "stages", lambda whole, _, size, aliased: real(whole, card, 2**30, aliased))
    xs = np.arange(-40, 37 + aliased) * (1 + 2j) + 3
    z, w = bf.complex_array(xs, bits=288), bf.complex_array(xs[::-1], bits=288)
    monkeypatch.setattr(z.real._storage.runtime, "events", launches := [])
    result = bf.multiply(z, w, out=z if aliased else None)
    assert len(launches) > 1
    assert np.array_equal(np.asarray(result, complex), xs * xs[::-1])


@pytest.fixture
def as_on_a_card(card, hardware, monkeypatch):
    """Steps and stages are those that a card would get. Gives the launches."""
    stages, filled_in = _stages.stages, Outline.filled_in
    monkeypatch.setattr(
        _stages, "stages", lambda whole, _, size, aliased: stages(whole, card, 2**17, aliased)
    )
    monkeypatch.setattr(Outline, "filled_in", lambda outline, retries, _: filled_in(outline, retries, card))
    monkeypatch.setattr(bf.zeros(1, bits=96)._storage.runtime, "events", launches := [])
    return launches


def test_a_function_in_stages_of_counted_loops_and_called_products(as_on_a_card, monkeypatch):
    monkeypatch.setattr(_stages, "WHOLE_SECONDS", 0)
    monkeypatch.setattr(_stages, "STAGE_SECONDS", 0.6)
    monkeypatch.setattr(_cutoffs, "LONG_PRODUCT", 0)
    raws = [(-3) ** k for k in range(20, 60)]
    x = bf.from_raw(raws, bits=96)
    as_on_a_card.clear()
    result = bf.fuse(lambda x: bf.sin(x))(x)
    assert len(as_on_a_card) > 1
    assert outcomes(result) == [of_raws("sin", Format(96, 24), raw)[0] for raw in raws]


def test_a_power_is_a_stage_of_its_own(as_on_a_card):
    xs = list(range(10**20, 10**20 + 70))
    x = bf.from_ints(xs)
    as_on_a_card.clear()
    result = bf.fuse(lambda x: pow(x, x + 1, x + x + 7) + x)(x)
    assert len(as_on_a_card) == 3
    assert result.to_ints() == [pow(x, x + 1, 2 * x + 7) + x for x in xs]


@pytest.mark.parametrize(("bits", "name"), [(384, "resident"), (2112, "words"), (8256, "words")])
def test_the_loop_of_an_inverse_has_a_work_item_for_each_element(card, bits, name):
    def inverse(x, m):
        return bf.invmod(*(each.astype(bits=bits, int_bits=bits) for each in (x, m)))

    kernels = choices(inverse, bits, card)
    assert [engine.name for program, engine in kernels if program.open_ended] == [name]
    assert len(kernels) > 1 or name == "resident"


@pytest.mark.parametrize(("bits", "size"), [(20_064, 1), (24_000, 2048), (65_568, 1)])
def test_the_loop_of_a_wide_power_has_a_kernel_without_the_steps_before_it(card, bits, size):
    def power(x, m):
        x, m = (each.astype(bits=bits, int_bits=bits) for each in (x, m))
        return pow(x, x, m)

    kernels = [program for program, engine in choices(power, bits, card, size) if engine.name == "warpgroup"]
    counts = [count_products(program.ops) for program in kernels]
    assert [count for count in counts if count > 1] == [3]  # of one step by Barrett's method


def chain(length):
    def function(a, b):
        for _ in range(length):
            a = a * b + b
        return a

    return function


@pytest.mark.parametrize(("length", "counts"), [(8, [8]), (9, [1] * 9), (60, [1] * 60)])
def test_a_long_chain_of_a_warpgroup_s_products_is_cut_up(card, length, counts):
    kernels = choices(chain(length), 49_152, card, 8)
    assert {engine.name for _, engine in kernels} == {"warpgroup"}
    assert [count_products(program.ops) for program, _ in kernels] == counts


@pytest.mark.parametrize(("length", "taken"), [(12, True), (13, False)])
def test_a_loop_with_many_products_is_not_for_a_warpgroup(card, length, taken):
    def loop(a, b):
        return bf.fori_loop(0, 1000, lambda i, z: chain(length)(z, b), a)

    assert [engine.name == "warpgroup" for _, engine in choices(loop, 49_152, card, 8)] == [taken]


@pytest.mark.parametrize(("length", "whole"), [(39, True), (40, False)])
def test_many_products_before_a_loop_are_cut_up(card, length, whole):
    def function(a, b):
        return bf.fori_loop(0, 1000, lambda i, z: z * b, chain(length)(a, b))

    assert (len(choices(function, 6144, card, 8)) == 1) == whole


def test_a_long_chain_of_wide_products(hardware):
    if not hardware.warpgroup_memory:
        pytest.skip("it is for the stages of a Hopper card")
    expected = xs = [3**30_900, -(5**21_000)]
    ys = [x + (7 << 49_128) // 10 for x in xs]
    for _ in range(60):
        expected = [round(mpq(x * y, 1 << 49_128)) + y for x, y in zip(expected, ys, strict=True)]
    a, b = bf.from_raw(xs, bits=49_152), bf.from_raw(ys, bits=49_152)
    assert bf.fuse(chain(60))(a, b).to_raw() == expected


def test_a_plan_is_described_without_compiling(as_on_a_card, monkeypatch):
    x = bf.from_raw([5] * 70, bits=96, int_bits=96)
    form, planner = x._view.form, Fused(lambda x: pow(x, x, x + 2) + x).recording((x,), {})[0].planner
    attempt = planner.attempt(0, form.runtime.hardware)
    forms = [form, *(table.form for table in attempt._own_tables(form.device))]
    monkeypatch.delattr(_launch, "build")
    title, *kernels = attempt.planner.describe(forms, [form], False).splitlines()
    assert title.endswith("3 kernels, so that each modular power has all registers")
    assert [line.startswith("  2. power at") and "blocked" in line for line in kernels] == [
        False,
        True,
        False,
    ]


def no_memory(*args):
    raise MemoryError


@pytest.mark.parametrize("memory", [True, False])
def test_values_and_marks_cross_between_stages(monkeypatch, memory):
    def function(a, b):
        narrow, negative = b.astype(bits=96), b < 0
        return bf.where(negative, a, a + narrow * narrow)

    def a_stage_for_each_operation(whole, hardware, size, aliased):
        ends = range(whole.program.given, len(whole.program.ops))
        cutter = _stages._WideStages(whole.program, _stages.Job(whole, hardware, size, aliased))
        return [cutter.stage(at, at + 1 + (at == ends[-2])) for at in ends[:-1]]

    monkeypatch.setattr(_stages, "stages", a_stage_for_each_operation)
    a, b = bf.array([[1], [-7]], bits=192), bf.array(np.array([3, -4000, 4000]), bits=192)
    monkeypatch.setattr(a._storage.runtime, "events", launches := [])
    if not memory:
        monkeypatch.setattr(_plan, "Storage", no_memory)
    result = bf.fuse(function)(a, b)
    assert len(launches) == (6 if memory else 1)
    assert outcomes(result) == [10 << 168, 1 << 168, "OVERFLOW", 2 << 168, -7 << 168, "OVERFLOW"]
