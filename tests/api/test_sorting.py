import random
from fractions import Fraction

import numpy as np
import pytest
from oracle import counters, raws

import bigfix as bf
from bigfix._check._draw import awkward

pytestmark = pytest.mark.on_both


def hard_to_tell_apart(size, bits, seed=0):
    """Any numbers, small ones of both signs, repeats, and clusters that differ only in their last bits."""
    rng = random.Random(seed)
    centres = [0, *(awkward(rng, bits - 1) for _ in range(3))]
    return [
        awkward(rng, bits)
        if rng.random() < 0.4
        else rng.choice(centres) + (rng.randrange(-9, 9) << rng.choice((0, 30, 60)))
        for _ in range(size)
    ]


@pytest.mark.parametrize(
    ("shape", "axis", "bits", "layout"),
    [
        *(((size,), -1, 96, "transposed") for size in (0, 1, 2, 3, 31, 64, 9001)),
        *(((5, 67, 3), axis, 384, "transposed") for axis in (0, 1, 2, None)),
        ((3, 0, 2), 0, 96, "transposed"),
        ((40,), 0, 24576, "transposed"),
        *(((2, 150), 1, 192, layout) for layout in ("tiled", "transposed3", "padded")),
    ],
)
def test_sorting_is_exact_and_stable(shape, axis, bits, layout):
    model = np.array(hard_to_tell_apart(np.prod(shape), bits), object).reshape(shape)
    with bf.options(layout=layout):
        a = bf.from_raw(model, bits=bits)
    assert bf.sort(a, axis).to_raw() == np.sort(model, axis).tolist()
    assert bf.argsort(a, axis).tolist() == np.argsort(model, axis, kind="stable").tolist()
    if model.size:
        assert bf.argmax(a, axis).tolist() == np.argmax(model, axis).tolist()
        assert bf.argmin(a, axis).tolist() == np.argmin(model, axis).tolist()


def test_the_first_of_equal_extremes_wins():
    a = bf.zeros(100_000, bits=96)
    a[[77_777, 4_099, 4_100, 50_001]] = 1
    assert (int(a.argmax()), int((-a).argmin()), int(a.argmin()), int(bf.argmax(a > 0))) == (
        4099,
        4099,
        0,
        4099,
    )


def test_marks():
    a = bf.array([3, 1, 2, -1, 5], bits=96) / [1, 0, 1, 1, 0]
    assert raws(np.sort(a)) == [-(2**72), 2**73, 3 * 2**72, None, None]
    assert np.argsort(a).tolist() == [3, 2, 0, 1, 4]
    assert raws(np.argmin(bf.stack([a[2:4], a[3:]]), 1)) == [1, None]
    assert raws(np.searchsorted(bf.arange(3, bits=96), a)) == [3, None, 2, 0, None]


def test_counters_and_sorting_in_place():
    n = counters([5, -(2**63), 2**63 - 1, -1])
    assert (bf.sort(n > 0).tolist(), n.argsort().tolist()) == ([False, False, True, True], [1, 3, 0, 2])
    assert n.sort() is None
    assert n.tolist() == [-(2**63), -1, 5, 2**63 - 1]


@pytest.mark.parametrize("side", ["left", "right"])
def test_searching(side):
    table, wanted = sorted(hard_to_tell_apart(500, 192)), hard_to_tell_apart(600, 192)
    a, v = bf.from_raw(table, bits=192), bf.from_raw(wanted, bits=192)
    expected = np.searchsorted(np.array(table, object), np.array(wanted, object), side).tolist()
    assert np.searchsorted(a, v, side).tolist() == expected
    assert a[::-1].searchsorted(v, side, sorter=499 - bf.arange(500)).tolist() == expected
    assert bf.searchsorted(a[:0], v[:2], side).tolist() == [0, 0]


@pytest.mark.parametrize("side", ["left", "right"])
def test_searching_compares_host_values_exactly(side):
    tiny = Fraction(1, 2**200)
    host, a = [-np.inf, 1 - tiny, 1, 1 + tiny, 10**40], bf.array([0, 1, 2], bits=96)
    assert np.searchsorted(a, host, side).tolist() == [0, 1, 1 + (side == "right"), 2, 3]
    assert np.searchsorted(host, a, side).tolist() == [1, 2 + (side == "right"), 4]


def test_bad_arguments():
    a = bf.eye(2, bits=96)
    for function in (
        bf.sort,
        bf.argsort,
        bf.argmax,
        lambda z: bf.searchsorted(z[0], 1),
        lambda z: bf.searchsorted(a[0], z),
    ):
        with pytest.raises(TypeError, match="not defined for complex"):
            function(bf.Complex(a, a))
    with pytest.raises(ValueError, match="no argmin of an axis without elements"):
        a[:0].argmin(0)
    with pytest.raises(ValueError, match="searches a 1-d array"):
        np.searchsorted(a, 1)
    with pytest.raises(ValueError, match="side must be"):
        np.searchsorted(a[0], 1, "middle")
    with pytest.raises(np.exceptions.AxisError):
        np.sort(a, 2)
