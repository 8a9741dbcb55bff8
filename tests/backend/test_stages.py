import numpy as np
import pytest
from programs import choices
from quotients import divisions, hard_pairs, outcomes

import bigfix as bf
from bigfix._backend import _crowding, _cutoffs, _plan, _stages
from bigfix._numbers._types import Format


def divide(a, b):
    return a / b


@pytest.mark.parametrize("size", [8, 2**17])
@pytest.mark.parametrize("bits", [6144, 24576])
def test_a_wide_quotient_starts_in_registers_and_goes_on_on_the_tensor_cores(card, bits, size):
    kernels = choices(divide, bits, card, size)
    assert [engine.name for program, engine in kernels if program.division_words] == ["resident"]
    multiplying = {(engine.name, engine.batch >= 4) for program, engine in kernels if program.limb_products}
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


def complex_product(a, b, c, d):
    return a * c - b * d, a * d + b * c


@pytest.mark.parametrize(("bits", "count"), [(768, 1), (1536, 2), (6144, 1), (49_152, 4), (393_216, 4)])
def test_a_crowded_formula_is_cut_up(card, bits, count):
    assert len(choices(complex_product, bits, card)) == count
    assert len(choices(complex_product, bits, card, size=8)) == 1


@pytest.mark.parametrize("aliased", [False, True])
def test_the_stages_of_a_crowded_formula(card, monkeypatch, aliased):
    """Planned as for a card with few registers. The first output is ready before the last stage reads `z`."""
    real = _crowding.stages
    monkeypatch.setattr(_crowding, "REGISTER_WORDS", 1)
    monkeypatch.setattr(
        _crowding, "stages", lambda p, engine, _, size, aliased: real(p, engine, card, 2**30, aliased)
    )
    xs = np.arange(-40, 37 + aliased) * (1 + 2j) + 3
    z, w = bf.complex_array(xs, bits=288), bf.complex_array(xs[::-1], bits=288)
    monkeypatch.setattr(z.real._storage.runtime, "events", launches := [])
    result = bf.multiply(z, w, out=z if aliased else None)
    assert len(launches) > 1
    assert np.array_equal(np.asarray(result, complex), xs * xs[::-1])


def no_memory(*args):
    raise MemoryError


@pytest.mark.parametrize("memory", [True, False])
def test_values_and_marks_cross_between_stages(monkeypatch, memory):
    def function(a, b):
        narrow, negative = b.astype(bits=96), b < 0
        return bf.where(negative, a, a + narrow * narrow)

    def a_stage_for_each_operation(whole, hardware, size, aliased):
        ends = range(whole.program.given, len(whole.program.ops))
        cutter = _stages._Cutter(whole.program, hardware, size)
        return [cutter.stage(at, at + 1 + (at == ends[-2])) for at in ends[:-1]]

    monkeypatch.setattr(_stages, "stages", a_stage_for_each_operation)
    a, b = bf.array([[1], [-7]], bits=192), bf.array(np.array([3, -4000, 4000]), bits=192)
    monkeypatch.setattr(a._storage.runtime, "events", launches := [])
    if not memory:
        monkeypatch.setattr(_plan, "Storage", no_memory)
    result = bf.fuse(function)(a, b)
    assert len(launches) == (6 if memory else 1)
    assert outcomes(result) == [10 << 168, 1 << 168, "OVERFLOW", 2 << 168, -7 << 168, "OVERFLOW"]
