from fractions import Fraction

import mpmath
import numpy as np
import pytest
from gmpy2 import const_pi

import bigfix as bf

# A float64 holds none of these, so a trip through one would show.
MODEL = np.array([[Fraction(n, 4) + Fraction(1, 2**70) for n in row] for row in ([1, -6, 9], [20, 3, -2])])


@pytest.mark.parametrize(
    "expression",
    [
        "np.multiply(a, 3)",
        "np.subtract(MODEL[0], a)",
        "np.maximum(a, np.negative(a))",
        "np.clip(a, 0, 2)",
        "np.clip(a, None, 2)",
        "np.where(np.greater(a, 1), a, 0)",
        "np.sum(a)",
        "np.sum(a, axis=1, keepdims=True)",
        "np.add.reduce(a)",
        "np.max(a, 0)",
        "np.dot(a, [1, 2, 3])",
        "np.reshape(a, (3, -1))",
        "a.reshape(1, 6).ravel()",
        "a.T",
        "np.roll(np.flip(a, 1), 1, axis=0)",
        "np.broadcast_to(a[0], (2, 2, 3))",
        "np.concatenate([a, a[:0], a[::-1]])",
        "np.concatenate((a, [[1], [2]], a), axis=-1)",
        "np.concatenate([a, a[0]], axis=None)",
        "np.stack([a, -a], axis=-1)",
        "np.stack([a[0, 0], a[1, 1]])",
        "np.vstack([a, a[0]])",
        "np.hstack([a[0], a[1, 1], 5])",
        "np.ones_like(a)",
        "np.full_like(a, MODEL[0, 0])",
        "a[a > 0]",
        "a[np.logical_and(a > 0, a < 3)]",
        "a[:, np.any(a > 4, axis=0)]",
    ],
)
def test_numpy_gives_what_it_gives_for_fractions(expression):
    result = eval(expression, globals(), {"a": bf.array(MODEL, bits=96)})
    expected = np.asarray(eval(expression, globals(), {"a": MODEL}))
    assert isinstance(result, bf.Array)
    assert (result.shape, result.to_fractions()) == (expected.shape, expected.tolist())


def test_ufuncs_take_out_and_work_in_fused_functions():
    a = bf.array([2, 3], bits=96)
    fused = bf.fuse(lambda a, n: np.sqrt(np.float64(0.5) * np.abs(n) * a))
    assert fused(a, -2).to_raw() == np.sqrt(a).to_raw() == bf.sqrt(a).to_raw()
    assert np.multiply(a, a, out=a) is a
    assert a.to_ints() == [4, 9]


@pytest.mark.parametrize(
    "expression",
    [
        "np.sin(a)",
        "np.std(a)",
        "np.linalg.norm(a)",
        "np.allclose(a, a)",
        "np.add.accumulate(a)",
        "np.sum(a, dtype=float)",
        "np.add(a, a, dtype=float)",
        "np.add(a, a, where=False)",
        "np.add(a, a, out=np.zeros((2, 3)))",
        "np.round(a, 2)",
        "np.copyto(a > 0, False)",
    ],
)
def test_the_rest_is_refused(expression):
    with pytest.raises(TypeError, match=r"bigfix has no numpy\..*\.to_numpy\(\)"):
        eval(expression, globals(), {"a": bf.array(MODEL, bits=96)})


def test_numpy_may_have_bools_and_counters():
    mask = bf.array(MODEL, bits=96) > 0
    assert np.count_nonzero(mask) == 4
    assert np.where(mask[0])[0].tolist() == [0, 2]
    assert np.cumsum(mask.sum(0)).tolist() == [2, 3, 4]
    np.testing.assert_array_equal(mask, MODEL > 0)


def test_joining_promotes_and_keeps_marks():
    a, n = bf.array(["-0.5", 4000], bits=96), bf.from_ints([-(2**90)])
    joined = bf.concatenate([a * a, n])
    assert (joined.bits, joined.int_bits, bf.isvalid(joined).tolist()) == (192, 96, [True, False, True])
    assert joined[::2].to_fractions() == [0.25, -(2**90)]


def test_a_reshaped_array_is_a_copy():
    a = bf.array([1, 2], bits=96)
    a.reshape(2, 1)[0] = 5
    assert a.to_ints() == [1, 2]


def test_shapes_that_do_not_fit():
    a = bf.array(MODEL, bits=96)
    with pytest.raises(ValueError, match="cannot reshape array of size 6 into shape"):
        a.reshape(4)
    with pytest.raises(ValueError, match=r"shapes \(2, 3\) and \(3, 2\) cannot be joined along axis 0"):
        bf.concatenate([a, a.T])
    with pytest.raises(ValueError, match="cannot be stacked"):
        bf.stack([a, a[0]])
    with pytest.raises(ValueError, match="concatenate needs at least one array"):
        bf.concatenate([])


def test_mpmath_values_are_exact():
    with mpmath.workprec(300):
        third, matrix = mpmath.mpf(-1) / 3, mpmath.matrix([[1, 2], [3, 4]]) / 3
    raw = round(Fraction(2**168, 3))
    assert bf.array([third, mpmath.mpf(0), mpmath.mpf("1e-99999999999")], bits=192).to_raw() == [-raw, 0, 0]
    assert bf.array(matrix, bits=192).to_raw() == [[raw, 2 * raw + 1], [2**168, 4 * raw + 1]]
    one = bf.ones((), bits=192)
    assert (one * third).to_raw() == (third * one).to_raw() == -raw
    assert bf.array(mpmath.pi, bits=960).to_raw() == bf.array(const_pi(2000), bits=960).to_raw()
    for value in (mpmath.nan, -mpmath.inf):
        with pytest.raises(ValueError, match="is not a finite number"):
            bf.array([value], bits=96)
    with pytest.raises(OverflowError, match="outside"):
        bf.array(mpmath.mpf("1e99999999999"), bits=96)
