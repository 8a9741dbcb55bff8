"""Powers by one modulus on the tensor cores, or elsewhere with a work-group that imitates a warp."""

import random

import numpy as np
import pytest
from awkward import mixed, powmod
from correctly_rounded import outcomes

import bigfix as bf
from bigfix._integers import _folding
from bigfix._runtime._compile import Refused
from bigfix._runtime._layout import LAYOUTS

MODULUS = 2**256 - 3**100


@pytest.fixture
def folded(hardware, monkeypatch):
    """Sends even short moduli to the folding kernel, and lists those for which it has run."""
    if hardware.pocl:
        pytest.skip("PoCL takes minutes over so many barriers; CI runs this on Intel's runtime")
    if not hardware.doubles or (hardware.ptx and not _folding.suits(hardware)):
        pytest.skip("needs doubles, and a Hopper card or its imitation")
    moduli, run = [], _folding.powers

    def recorded(bases, exponents, size, method):
        result = run(bases, exponents, size, method)
        moduli.append(size)
        return result

    monkeypatch.setattr(_folding, "LEAST_BITS", 64)
    monkeypatch.setattr(_folding, "suits", lambda hardware: True)
    monkeypatch.setattr(_folding, "powers", recorded)
    return moduli


def powers(xs, es, m):
    return [powmod(x, e, m) for x, e in zip(xs, es, strict=True)]


def test_any_signs_and_any_modulus(folded):
    xs, es = [*mixed(480, 36, 1), 7], [*mixed(96, 36, 2), -(2**95)]
    moduli = [2**256 - 1, 2**255, -(3**150), 2**224 + 2]
    for m in moduli:
        result = pow(bf.from_ints(xs, bits=480), bf.from_ints(es, bits=96), m)
        assert result.bits == 288
        assert outcomes(result) == powers(xs, es, m)
    assert folded == list(map(abs, moduli))


@pytest.mark.parametrize(
    ("bits", "exponent_bits"), [(416, 1300), (1024, 200), (2048, 20), (3072, 5), (4096, 8)]
)
def test_the_largest_sums_and_every_window(folded, bits, exponent_bits):
    """416 bits fill their limbs. The factors of an all-ones modulus have bytes of all ones."""
    rng = random.Random(bits)
    es = [rng.getrandbits(exponent_bits - k // 8) for k in range(32)]
    for m in 2**bits - 1, 2**bits - rng.getrandbits(bits - 8), 2 ** (bits - 32) + 1:
        xs = [m - 1 - k // 2 if k % 2 else rng.randrange(m) for k in range(32)]
        assert bf.powmod(bf.from_ints(xs), bf.from_ints(es), m).to_ints() == powers(xs, es, m)
    assert len(folded) == 3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_several_launches_in_each_layout(folded, monkeypatch, layout):
    monkeypatch.setattr(_folding, "most_scratch_bytes", lambda *_, **__: 1)
    xs, es = mixed(288, 300, 3), list(range(300))
    with bf.options(layout=layout):
        result = bf.powmod(bf.from_ints(xs, bits=288), bf.from_ints(es), MODULUS)
    assert result.to_ints() == powers(xs, es, MODULUS)
    assert folded == [MODULUS]


def test_operands_broadcast_and_are_left_as_they_were(folded):
    x, e, m = bf.from_ints([[2], [-3]]), bf.from_ints([0, 5, 65537]), bf.from_ints([[[-MODULUS]]])
    rows = [[pow(base, k, -MODULUS) for k in (0, 5, 65537)] for base in (2, -3)]
    assert bf.powmod(x, e, m).to_ints() == [rows]
    assert bf.powmod(2, e, m).to_ints() == [rows[:1]]
    assert bf.powmod(x, 65537, -MODULUS).to_ints() == [row[2:] for row in rows]
    assert bf.powmod(x, np.array([0, 5, 65537]), -MODULUS).to_ints() == rows
    assert bf.powmod(2, 5, m).to_ints() == [[rows[0][1:2]]]
    assert bf.powmod(2, 5, -MODULUS).to_ints() == rows[0][1]
    assert (x.to_ints(), e.to_ints()) == ([[2], [-3]], [0, 5, 65537])
    assert len(folded) == 6


def test_an_operand_takes_the_result_and_marks_are_kept(folded):
    x = bf.from_ints([2, 3, 5, 7], bits=288) // bf.from_ints([1, 0, 1, 1], bits=288)
    e = bf.invmod(bf.from_ints([3, 3, 4, 1]), 10)
    assert bf.powmod(x, e, MODULUS, out=x) is x
    assert outcomes(x) == [128, "DIVISION_BY_ZERO", "DOMAIN", 7]
    assert folded == [MODULUS]


def test_what_takes_the_other_methods(folded):
    x, right = bf.from_ints([2, 3]), [pow(2, 1000, MODULUS), pow(3, 1000, MODULUS)]
    assert bf.fuse(lambda x: pow(x, 1000, MODULUS))(x).to_ints() == right
    assert bf.powmod(x, 1000, bf.from_ints([MODULUS] * 2)).to_ints() == right
    assert bf.powmod(x[:0], 1000, MODULUS).to_ints() == []
    assert outcomes(bf.powmod(x, 1000, 0)) == ["DIVISION_BY_ZERO"] * 2
    assert not folded


def test_exponents_of_one_bit(folded):
    x = bf.from_ints([0, 0, -3, -3])
    assert bf.powmod(x, [0, 1, 0, 1], MODULUS).to_ints() == [1, 0, 1, MODULUS - 3]
    assert bf.powmod(x, 0, MODULUS).to_ints() == [1] * 4
    assert len(folded) == 2


def test_a_driver_that_cannot_build_the_kernel(monkeypatch):
    asked = []

    def refuse(runtime, path, **_):
        asked.append(path)
        raise Refused("the driver gives no PTX for sm_90")

    monkeypatch.setattr(_folding, "LEAST_BITS", 64)
    monkeypatch.setattr(_folding, "suits", lambda hardware: True)
    monkeypatch.setattr(_folding, "kernels", refuse)
    assert bf.powmod(bf.from_ints([2, 3]), 1000, MODULUS).to_ints() == powers([2, 3], [1000] * 2, MODULUS)
    assert asked == ["power/one_modulus.cl"]


def test_the_work_groups_of_every_width_fit_a_compute_unit(card):
    """An H100 has 228 KiB of local memory, and keeps one of them for each work-group."""
    operand = bf.zeros(1, bits=96)._storage
    for bits in range(_folding.LEAST_BITS, _folding.MOST_BITS + 1, 32):
        given = _folding.macros(card, bits, _folding.method_for(bits, bits), operand, operand)
        pairs = max(4 * -(-given["LIMBS"] // 8), 2 * given["STEPS"])
        declared = 16 * (given["TILE_STEPS"] * 7 * 32 + pairs * (given["GROUP"] + 2))
        groups = 2**16 // (given["GROUP"] * given["MOST_REGISTERS"])
        assert groups * (declared + 1024) <= 228 * 1024, bits
