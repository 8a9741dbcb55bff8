from fractions import Fraction

import numpy as np
import pytest
from oracle import counters

import bigfix as bf

pytestmark = pytest.mark.on_host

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
        "np.vstack([a[0], [2**20 + 1, 0.5, Fraction(1, 2**60)]])",
        "np.outer([2, 0.5], a[0] * 0 + 1)",
        "np.vdot([1, 2, 3], a[0])",
        # NumPy's defaults, spelled out
        "np.ravel(a, 'C')",
        "np.ravel(a, order='F')",
        "a.flatten('F')",
        "a.reshape(3, 2, order='F')",
        "np.reshape(a, (3, 2), order='C')",
        "np.copy(a, order='K', subok=False)",
        "a.copy(order='C')",
        "np.sum(a, 0, None, None, True)",
        "np.sum(a=a, where=True)",
        "a.sum(0, dtype=None, out=None)",
        "np.add(a, 1, where=True, casting='same_kind', order='K', subok=True)",
        "np.concatenate([a, a], 0, dtype=None, casting='same_kind')",
        "np.stack([a, a], casting='same_kind')",
        "np.zeros_like(a, dtype=a.dtype, order='K', shape=None)",
        "np.ones_like(a, shape=4)",
        "np.transpose(a=a, axes=None)",
        "np.clip(a, 0, 2, out=a.copy())",
        "np.cumsum(a, 1, None)",
        # The everyday functions
        "np.sort(a)",
        "np.sort(a, axis=None, kind='stable')",
        "np.argsort(a, 0)",
        "a.argmax()",
        "np.argmin(a, 1, keepdims=True)",
        "np.searchsorted(np.sort(a[0]), a)",
        "np.cumsum(a)",
        "np.diff(a)",
        "np.diff(a, 2, prepend=0, append=a[:, :1])",
        "np.diff(a, 5, axis=0)",
        "np.diff(a, 0)",
        "np.diff(a > 0)",
        "np.diag(a, 1)",
        "np.diag(a[0], -2)",
        "np.diag(a[0], 1)",
        "np.tril(a)",
        "np.triu(a, 1)",
        "np.tril(a[0], -1)",
        "np.triu(np.stack([a, -a]), -5)",
        "np.trace(a)",
        "np.trace(np.stack([a, -a]), 1, 1, 2)",
        "np.meshgrid(a[0], a[:, 0])[0]",
        "np.meshgrid(a[0], [1, 2], a, indexing='ij')[2]",
        "np.meshgrid(a[0], a, sparse=True)[1]",
        "np.append(a, 3)",
        "np.append(a, [[1, 2, 3]], axis=0)",
        "np.polyval(a[0], 2)",
        "np.polyval([3, -1], a)",
        "np.polyval(a, np.array([1, 2, -3]))",
        "np.polyval(a[0, :0], a)",
        "np.eye(2, 3, 1, like=a)",
        "np.arange(1, 9, 3, like=a)",
    ],
)
def test_numpy_gives_what_it_gives_for_fractions(expression):
    result = eval(expression, globals(), {"a": bf.array(MODEL, bits=96)})
    expected = np.asarray(eval(expression, globals(), {"a": MODEL}))
    assert isinstance(result, bf.Array)
    assert (result.shape, result.tolist()) == (expected.shape, expected.tolist())


def test_ufuncs_take_out_and_work_in_fused_functions():
    a = bf.array([2, 3], bits=96)
    fused = bf.fuse(lambda a, n: np.sqrt(np.float64(0.5) * np.abs(n) * a))
    assert fused(a, -2).to_raw() == np.sqrt(a).to_raw() == bf.sqrt(a).to_raw()
    assert np.multiply(a, a, out=a) is a
    assert a.to_ints() == [4, 9]


@pytest.mark.parametrize(
    "expression",
    [
        "np.heaviside(a, 0)",
        "np.cov(a)",
        "np.linalg.tensorinv(a)",
        "np.add.accumulate(a)",
        "np.sum(a, dtype=float)",
        "np.add(a, a, dtype=float)",
        "np.add(a, a, where=False)",
        "np.add(a, a, out=np.zeros((2, 3)))",
        "np.isclose(a, a, equal_nan=True)",
        "np.sum(a, initial=1)",
    ],
)
def test_the_rest_is_refused(expression):
    with pytest.raises(TypeError, match=r"bigfix has no numpy\..*numpy\.asarray\(a\).*\.to_numpy\(\)"):
        eval(expression, globals(), {"a": bf.array(MODEL, bits=96)})


def test_methods_refuse_a_dtype_or_an_out():
    a = bf.array(MODEL, bits=96)
    for keywords in {"dtype": float}, {"out": a[0]}:
        with pytest.raises(TypeError, match="takes only None for dtype and out"):
            a.sum(0, **keywords)


def test_numpy_may_have_bools_and_counters():
    mask = bf.array(MODEL, bits=96) > 0
    assert np.count_nonzero(mask) == 4
    assert np.where(mask[0])[0].tolist() == [0, 2]
    np.testing.assert_array_equal(mask, MODEL > 0)


@pytest.mark.parametrize(
    "expression",
    [
        "np.sort(n)",
        "np.argmax(n)",
        "np.cumsum(n)",
        "np.prod(n)",
        "np.diff(n)",
        "np.diag(n)",
        "np.append(n, 5)",
        "np.gcd(n, 6)",
        "np.zeros_like(n, shape=2)",
        "np.arange(3, like=n)",
        "np.searchsorted([0, 5], n)",
        "np.polyval(n, 3)",
        "np.isclose(n, 7)",
        "np.add(n, 1, where=True)",
        "np.meshgrid(n, n)[0]",
        "np.cumsum(n > 0)",
    ],
)
def test_what_bigfix_has_stays_on_the_device_for_counters(expression):
    result = eval(expression, globals(), {"n": counters([7, -12, 3])})
    assert isinstance(result, bf.Array)
    assert result.tolist() == eval(expression, globals(), {"n": np.array([7, -12, 3])}).tolist()


@pytest.mark.parametrize(
    "expression",
    [
        "np.exp(n)",
        "np.sqrt(abs(n))",
        "np.mean(n > 0)",
        "np.dot(n, n)",
        "np.round(n, -1)",
        "np.append(n, 0.5)",
        "np.where(n > 0, 0.5, 1.5)",
        "np.linalg.norm(n)",
        "np.cumsum(n, dtype=float)",
        "np.sum(n > 0, dtype=np.dtype(bool))",
    ],
)
def test_numpy_gives_what_bigfix_cannot_for_counters(expression):
    result = eval(expression, globals(), {"n": counters([7, -12, 3])})
    assert isinstance(result, np.ndarray | np.generic)
    assert result.tolist() == eval(expression, globals(), {"n": np.array([7, -12, 3])}).tolist()


def test_an_operator_on_counters_is_refused_whichever_side_numpy_is_on():
    n = counters([7, -12, 3])
    for x, y in (n, np.full(3, 0.5)), (np.full(3, 0.5), n):
        with pytest.raises(TypeError, match="no precision of its own"):
            x * y


def test_counters_that_overflow_on_the_device_are_marked():
    assert bf.isvalid(np.cumsum(counters([2**62, 2**62, -3]))).tolist() == [True, False, True]


@pytest.mark.parametrize(
    "expression",
    [
        "np.nansum(n)",
        "np.dot(n, n)",
        "np.ediff1d(n * [-1, 1, 1])",
        "np.lcm.reduce(n + [0, 1, 0])",
        "np.ptp(n * [1, -1, 1] + [0, -1, 0])",
        "np.inner(n, n)",
        "np.convolve(n, [2, 1])",
        "np.add.accumulate(n)",
        "np.multiply.reduce(n)",
        "np.multiply.outer(n, n)",
        "np.einsum('i,i', n, n)",
        "np.sum(n >> 40, dtype=np.int16)",
        "np.cumsum(-(n >> 60), dtype=np.uint8)",
        "np.add(n, n, out=out)",
        "np.cumsum(n, out=out)",
        "np.nanprod(np.repeat(n, 100_000))",
        # In floats these terms cancel.
        "np.inner(n[:2] + [4, 0], [2**62, -(2**62)])",
    ],
)
def test_numpy_does_not_wrap_counters(expression):
    out = np.zeros(3, np.int64)
    with pytest.raises(OverflowError, match=r"does not fit u?int\d+.*int_bits"):
        eval(expression, globals(), {"n": counters([2**62, 2**62, 3]), "out": out})
    assert not out.any()


def test_results_that_fit_are_given_whatever_lies_on_the_way():
    n, out = counters([2**62, 2**62 - 1, -(2**63)]), np.zeros(3, np.int64)
    assert np.nancumsum(n).tolist() == [2**62, 2**63 - 1, -1]
    assert np.nansum(n[[0, 0, 2]]) == 0
    assert np.nanprod(np.append(np.repeat(n, 100), 0)) == 0
    assert np.add(n, n, out=out, where=[False, True, False]) is out
    assert out.tolist() == [0, 2**63 - 2, 0]


def test_a_foreign_out_is_asked_in_turn():
    class Foreign:
        def __array_ufunc__(self, ufunc, method, *inputs, out):
            return "answered"

    a = bf.array(MODEL, bits=96)
    assert np.add(a, a, out=Foreign()) == np.logical_not(a > 0, out=Foreign()) == "answered"


def test_messages_name_the_module():
    a = bf.array(MODEL, bits=96)
    with pytest.raises(TypeError, match=r"no numpy\.linalg\.tensorinv\."):
        np.linalg.tensorinv(a)
    with pytest.raises(TypeError, match=r"no numpy\.add\.accumulate\."):
        np.add.accumulate(a)
    with pytest.raises(TypeError, match=r"bigfix\.sum takes a bigfix array, not list"):
        bf.sum([1])


def test_numpy_inside_a_fused_function():
    def function(v, z):
        return np.zeros_like(v), np.ones_like(v > 0), np.full_like(v, "0.25"), np.ones_like(z), np.copy(v)

    a = bf.array([1, 4000], bits=96) ** 2
    zeros, trues, quarters, ones, same = bf.fuse(function)(a, bf.Complex(a, a))
    assert (zeros.tolist(), zeros.bits, trues.tolist()) == ([0, 0], 96, [True, True])
    assert (quarters.tolist(), ones.tolist(), bf.isvalid(same).tolist()) == (
        [0.25] * 2,
        [1, 1],
        [True, False],
    )
    for function in np.shape, np.ravel, np.sort, np.any, lambda v: np.outer(v, v):
        with pytest.raises(TypeError, match=r"numpy\.\w+ is not elementwise"):
            bf.fuse(function)(a)


def test_joining_promotes_and_keeps_marks():
    a, n = bf.array(["-0.5", 4000], bits=96), bf.from_ints([-(2**90)])
    joined = bf.concatenate([a * a, n])
    assert (joined.bits, joined.int_bits, bf.isvalid(joined).tolist()) == (192, 96, [True, False, True])
    assert joined[::2].to_fractions() == [0.25, -(2**90)]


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
