import copy

import pytest
from quotients import outcomes

import bigfix as bf
from bigfix._arrays import _fuse
from bigfix._backend import _cutoffs, _stages


def quotient_program(bits):
    a = bf.zeros(1, bits=bits)
    structure = _fuse._tree.flatten(((a, a), {}), leaves := [])
    return _fuse._Recording(lambda a, b: a / b, structure, leaves, kept=False).runner


@pytest.fixture
def card(hardware):
    card = copy.copy(hardware)
    vars(card).update(
        gpu=True, ptx=True, tensor_cores=True, units=132, local_memory=49152, largest_group=1024
    )
    return card


@pytest.mark.parametrize("bits", [3072, 24576])
def test_a_wide_quotient_starts_in_registers_and_has_room_on_the_tensor_cores(card, bits):
    programs = [stage.runner.program for stage in quotient_program(bits)._plan(card, 2**17)]
    first, *rest = (_cutoffs.select("auto", program, card, 2**17) for program in programs if program.products)
    assert first.name == "resident"
    assert {(engine.name, engine.batch >= 4) for engine in rest} == {("tensor", True)}


def test_small_batches_and_chosen_engines_run_whole(card):
    assert not quotient_program(3072)._plan(card, 10)
    with bf.options(engine="blocked"):
        assert not quotient_program(3072)._plan(card, 2**17)


def no_room(*args):
    raise MemoryError


@pytest.mark.parametrize("room", [True, False])
def test_values_and_marks_cross_between_stages(monkeypatch, room):
    def function(a, b):
        narrow, negative = b.astype(bits=96), b < 0
        return bf.where(negative, a, a + narrow * narrow)

    monkeypatch.setattr(_stages, "NARROW_BITS", 96)
    monkeypatch.setattr(_stages, "LEAST_PRODUCTS", 1)
    monkeypatch.setattr(
        _stages,
        "cuts",
        lambda program, stretches, *_: [3, 4, stretches[0].start, stretches[0].stop, len(program.ops)],
    )
    a, b = bf.array([[1], [-7]], bits=192), bf.array([3, -4000, 4000], bits=192)
    monkeypatch.setattr(a._storage.runtime, "events", launches := [])
    if not room:
        monkeypatch.setattr(_stages, "Storage", no_room)
    result = bf.fuse(function)(a, b)
    assert len(launches) == (4 if room else 1)
    assert outcomes(result) == [10 << 168, 1 << 168, "OVERFLOW", 2 << 168, -7 << 168, "OVERFLOW"]
