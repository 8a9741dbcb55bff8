import random

import gmpy2
import numpy as np
import pytest
from against_mpfr import assert_same, awkward, by_mpfr, exactly, floats, read
from gmpy2 import mpc

import bigfix as bf
from bigfix._arrays._retrying import RetryingPlanner

pytestmark = pytest.mark.on_host


def points(bits):
    """Some lie so near a direction that a part of a power cancels, and some so near an axis that it ties."""
    context, rng = gmpy2.context(precision=bits), random.Random(bits)
    parts = [*zip(awkward(bits, 60, 1), awkward(bits, 60, 2), strict=True), (3, 3), (-3, 3), (0, 5), (0, 0)]
    parts += [context.sin_cos(context.div(context.const_pi(), k)) for k in (3, 6, 8, 14, 80)]
    for gap in 9, 30, 3 * bits, 9 * bits + 200:
        odd = rng.getrandbits(bits) % 2 ** (bits - 1) | 2 ** (bits - 1) | 1
        cube_root = int(gmpy2.iroot(2**bits, 3)[0]) + 1 | 1
        parts += [(1, exactly(odd, -gap - bits)), (exactly(-1, -gap), cube_root)]
    return [mpc(x, y, bits) for x, y in parts]


def assert_powers(z, exponents, bits):
    result = bf.complex_array(z, bits=bits, floating=True) ** exponents
    expected = by_mpfr("pow", bits, z, np.broadcast_to(exponents, len(z)).tolist())
    assert_same(result.real, [x and x.real for x in expected], z)
    assert_same(result.imag, [x and x.imag for x in expected], z)


@pytest.mark.parametrize("bits", [2, 24, 53, 300])
@pytest.mark.parametrize("n", [3, 4, 7, 40, 1000, -2, -3, -1000])
def test_the_host_gives_the_bits_of_mpc(bits, n):
    assert_powers(points(bits), n, bits)


@pytest.mark.on_device
def test_a_device_gives_the_bits_of_mpc():
    z = points(129)
    assert_powers(z * 7, np.repeat([0, 1, 3, 4, 7, -3, 40], len(z)), 129)


@pytest.mark.on_device
def test_a_device_decides_points_in_general_position_and_on_or_beside_an_axis(monkeypatch):
    monkeypatch.delattr(RetryingPlanner, "_retried")
    z = [0.3 - 0.8j, 1.1 + 1e-100j, 1e-100 - 0.7j, 3 + 3j, -5, 0.1j]
    assert_powers(list(map(mpc, z)) * 3, np.repeat([4, -6, 100_001], len(z)), 129)


def test_gaps_and_exponents_of_any_size():
    tiny = bf.ldexp(floats(1, 24), -(10**15))
    cube = bf.Complex(floats(257, 24), tiny) ** 3  # 257**3 is a tie, and the exact part is just below it
    assert (cube.real, cube.imag) == (257**3 - 1, 3 * 257**2 * tiny)
    power = bf.Complex(floats(3, 24), tiny) ** 1000
    assert (power.real, power.imag) == (floats(3**1000, 24), floats(1000 * 3**999, 24) * tiny)
    z = bf.complex_array([1j, 1 + 1j], bits=24, floating=True)
    assert read((z ** (10**30 + 3)).imag) == [-1, None]
    assert (z[1] ** 2**50).real == bf.ldexp(floats(1, 24), 2**49)
