"""The tensor engine on any device, with a work-group that imitates a warp (cl/tensor/portable.cl)."""

import math

import pytest
from correctly_rounded import outcomes
from oracle import check_hardest, check_products

import bigfix as bf
from bigfix._check._oracle import of_raws
from bigfix._integers import _montgomery
from bigfix._runtime._choice import Device
from bigfix._runtime._options import tuned


@pytest.fixture
def twin(card, hardware):
    if hardware.pocl:
        pytest.skip("PoCL takes minutes over so many barriers; CI runs this on Intel's runtime")
    vars(card).update(vars(hardware), ptx=False, tensor_cores=True, units=1, local_memory=32768)
    with bf.options(device=Device(hardware.index, card), engine="tensor"):
        yield


def test_products(twin):
    check_products(1152, count=9, square=False)


@pytest.mark.parametrize("bits", [1056, 1152, 1344], ids=["by words", "in fours", "in twos"])
def test_numbers_in_rows(twin, bits):
    with bf.options(layout="rows"):
        check_hardest(bits)


@pytest.mark.parametrize(("bits", "code"), [(3072, 39_000), (6144, 0)], ids=["straight", "looped"])
def test_products_of_several_tiles(twin, bits, code):
    with tuned(straight_code=code, looped_tiles=2):
        check_products(bits, count=9)


def test_a_function_with_its_tables(twin):
    x = bf.random(3, bits=1152, seed=1)
    assert outcomes(bf.exp(x)) == [of_raws("exp", x._dtype, raw)[0] for raw in x.to_raw()]


def test_a_modular_power_and_a_gcd(twin, monkeypatch):
    monkeypatch.setattr(_montgomery, "method_for", lambda *arguments: None)
    xs, m = [3**700, -(7**400), 0], 3**20 * 2**1100 - 3
    results = bf.fuse(lambda x: (pow(x, 11, m), bf.gcd(x, m), bf.bitwise_count(x ^ m)))(bf.from_ints(xs))
    expected = [(pow(x, 11, m), math.gcd(x, m), (x ^ m).bit_count()) for x in xs]
    assert list(zip(*(result.to_ints() for result in results), strict=True)) == expected
