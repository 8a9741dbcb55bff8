import mpmath
import numpy as np
import pytest
from matrices import assert_rounded, complex_array, precise, uniform
from oracle import raws

import bigfix as bf
from bigfix import linalg

pytestmark = pytest.mark.on_both


@pytest.mark.parametrize("imaginary", [False, True])
def test_norms_are_rounded_once(imaginary):
    real, imag = uniform(5, 1, 7), uniform(5, 2, 7)
    a = complex_array(real, imag, 192) if imaginary else bf.array(real, bits=96)
    m = precise(a)
    for order in 1, "fro", np.inf:
        assert_rounded(np.linalg.norm(a, order), [mpmath.mnorm(m, order)])
    for order in 1, 2, np.inf:
        assert_rounded(linalg.norm(a, order, axis=1), [mpmath.norm(m[k, :], order) for k in range(5)])
    assert linalg.norm(a.reshape(5, 7, 1)) == linalg.norm(a, "fro")
    assert linalg.norm(a[None], 1, (2, 1), keepdims=True).to_raw() == [[[linalg.norm(a, np.inf).to_raw()]]]


def test_a_complex_magnitude_just_below_a_tie():
    """|k**2 + k i| is k**2 + 1/2 less about 1 / (8 k**2), which the first guard bits take for a tie."""
    k = 2**95 + 1
    one_entry = np.outer([1, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0]).astype(object)  # the kernels are those above
    z = bf.Complex(*(bf.from_raw(raw * one_entry, bits=192) for raw in (k * k, k)))
    assert linalg.norm(z, 1).to_raw() == k * k


def test_only_the_norm_itself_has_to_fit():
    a = bf.array([3 * 10**6, -4 * 10**6, -(2**23)], bits=96)
    assert linalg.norm(a[:2]).to_ints() == 5 * 10**6
    assert raws(linalg.norm(a, np.inf)) == [None]
    assert linalg.norm(a, 1, int_bits=48).to_ints() == 7 * 10**6 + 2**23


def test_empty_arrays_and_refusals():
    a = bf.zeros((0, 3), bits=96)
    assert [linalg.norm(a, order, axis=0).to_ints() for order in (1, 2, np.inf)] == [[0] * 3] * 3
    with pytest.raises(ValueError, match="no order 3; it has these for matrices"):
        linalg.norm(a, 3)
    with pytest.raises(ValueError, match="not 3"):
        linalg.norm(a[None], 1)
