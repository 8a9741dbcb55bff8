import math
from fractions import Fraction

import numpy as np
import pytest
from oracle import nearest

import bigfix as bf

pytestmark = pytest.mark.on_both


@pytest.mark.parametrize(
    ("start", "stop", "step"),
    [
        (0, 5, 1),
        (0, 1, 0.1),
        ("1/3", -2, "-1/7"),
        (1, 1, 1),
        (5, 0, 1),
        (1, 2, "1e999"),
        (0, 2.0**-69, 2.0**-73),
        (-(2**23), 2**23, 2**22),
    ],
)
def test_each_point_is_rounded_once(start, stop, step):
    first, stride = Fraction(start), Fraction(step)
    points = [first + i * stride for i in range(math.ceil((Fraction(stop) - first) / stride))]
    assert bf.arange(start, stop, step, bits=96).to_raw() == [nearest(x * 2**72) for x in points]


def test_integers_without_a_precision_are_counters():
    assert (bf.arange(3).dtype, bf.arange(bf.arange(3).sum()).tolist()) == (np.int64, [0, 1, 2])
    assert bf.arange(-(2**63), 2**63, 2**63 + 1).tolist() == [-(2**63), 1]


@pytest.mark.parametrize(
    ("arguments", "bits", "error", "message"),
    [
        ((0, 1, 0), 96, ValueError, "step must not be zero"),
        ((0, 1, "1e-999999999"), 96, ValueError, "over the limit"),
        ((2**23 - 1, 2**23 + 1), 96, OverflowError, "a larger int_bits"),
        ((2**63, 2**63 + 1), None, OverflowError, "does not fit int64"),
        ((0.5,), None, TypeError, "give a precision"),
    ],
)
def test_bad_ranges(arguments, bits, error, message):
    with pytest.raises(error, match=message):
        bf.arange(*arguments, bits=bits)


@pytest.mark.parametrize("arguments", [(3,), (2, 4, 1), (4, 2, -1), (2, 2, 5), (0,), (3, 1), (5, 2, -3)])
def test_eye(arguments):
    assert bf.eye(*arguments, bits=96).tolist() == np.eye(*arguments).tolist()
