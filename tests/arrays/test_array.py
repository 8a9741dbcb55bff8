import copy
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import bigfix as bf
from bigfix._memory._selection import select, whole

pytestmark = pytest.mark.on_both

SHAPE = (4, 3, 5, 2)
MODEL = np.arange(120).reshape(SHAPE)
PARTS = st.one_of(
    st.integers(-2, 1),
    st.slices(2),
    st.sampled_from(
        [None, Ellipsis, True, False, [0, 1], [[1], [0]], [-1], [], slice(None, None, -2), slice(9, None)]
    ),
    st.sampled_from([MODEL[:, 0, 0, 0] > 9, MODEL[0, :, :, 0] % 4 == 0, MODEL[0, 0, 0] > 0]),
)


@given(st.lists(st.lists(PARTS, max_size=5).map(tuple), min_size=50, max_size=50))
def test_keys_select_what_numpy_selects(keys):
    for key in keys:
        try:
            expected = np.asarray(MODEL[key])
        except IndexError:
            with pytest.raises(IndexError):
                select(whole(SHAPE), key)
        else:
            np.testing.assert_array_equal(select(whole(SHAPE), key).indices(), expected, strict=True)


def test_a_key_costs_no_more_than_its_result():
    assert select(whole((10**12, 10**3)), (slice(-2, None), [7])).indices().tolist() == [
        [10**15 - 1993],
        [10**15 - 993],
    ]


@given(arrays.basic_indices(SHAPE, allow_newaxis=True) | arrays.integer_array_indices(SHAPE))
def test_indexing_and_assignment(key):
    a, model = bf.from_ints(MODEL), MODEL.copy()
    picked, expected = a[key], model[key]
    assert picked.shape == model[key].shape
    assert picked.to_ints() == model[key].tolist()
    model[key] = values = -np.arange(model[key].size).reshape(model[key].shape)
    a[key] = values
    assert a.to_ints() == model.tolist()
    assert picked.to_ints() == expected.tolist()


def test_assigning_arrays():
    a = bf.array(range(5), bits=192)
    a[::-1] = a
    assert a.to_ints() == [4, 3, 2, 1, 0]
    a[a > 2] = bf.array([["-0.5"]], bits=96)
    assert a.to_fractions() == [-0.5, -0.5, 2, 1, 0]
    a[3] = bf.from_ints(2**40)
    assert bf.isvalid(a).tolist() == [True, True, True, False, True]
    a[3] = 7
    assert a[3].to_ints() == 7


def test_a_refused_change_leaves_the_array_intact():
    a = bf.array([1, 2, 3], bits=96)
    with pytest.raises(ValueError, match=r"element \[2\]: 'x'"):
        a[:] = [7, 8, "x"]
    with pytest.raises(ValueError, match=r"cannot assign shape \(2,\) to a selection of shape \(3,\)"):
        a[:] = [7, 8]
    with pytest.raises(IndexError, match="index 3 is out of bounds"):
        a[[0, 3]] = 0
    with pytest.raises(ValueError, match=r"shapes \(3,\) and \(2,\) do not broadcast"):
        a *= a[:2]
    with pytest.raises(ValueError, match=r"shape \(2, 3\), but it is to be stored in shape \(3,\)"):
        a += [[1], [2]]
    with pytest.raises(TypeError, match=r"result is \(bits=192"):
        bf.multiply(a, a.astype(bits=192), out=a)
    assert a.to_ints() == [1, 2, 3]


@pytest.mark.parametrize(
    ("first", "second"),
    [((9, 1), (11,)), ((), (70,)), ((3, 1, 5, 2), (4, 1, 2)), ((1, 2), (2,)), ((0, 1), (3,))],
)
def test_broadcasting(engine, first, second):
    x, y = (np.arange(np.prod(shape, dtype=int)).reshape(shape) - 5 for shape in (first, second))
    result = bf.array(x, bits=96) * bf.array(y, bits=96)
    assert result.shape == (x * y).shape
    assert result.to_ints() == (x * y).tolist()


def test_filled_arrays():
    assert bf.zeros((2, 1), bits=96).to_ints() == [[0], [0]]
    assert bf.ones(70, digits=30).to_ints() == [1] * 70
    assert bf.full((2, 2), ["0.5", 3], bits=96).to_fractions() == [[0.5, 3], [0.5, 3]]
    with pytest.raises(ValueError, match="a dimension must be at least 0"):
        bf.zeros(-1, bits=96)


def test_linspace_rounds_each_point_once():
    assert bf.linspace(-1, "0.1", 8, bits=96).to_raw() == [
        round((Fraction(11 * i, 70) - 1) * 2**72) for i in range(8)
    ]
    assert bf.linspace(0, 1, 4, endpoint=False, bits=96).to_fractions() == [0, 0.25, 0.5, 0.75]
    assert [bf.linspace(2, 3, n, bits=96).to_ints() for n in (0, 1)] == [[], [2]]
    with pytest.raises(OverflowError, match="start or stop"):
        bf.linspace(0, "1e999999999999", 3, bits=96)


def test_random_is_philox():
    # The known answer of Philox4x32-10 for a zero key and counter, from Random123.
    assert bf.random((), bits=192, seed=0).to_words()[:4].tolist() == [
        0x6627E8D5,
        0xE169C58D,
        0xBC57AC4C,
        0x9B00DBD8,
    ]


def test_random_depends_on_the_seed_alone():
    a = bf.random((20, 50), bits=384, seed=7)
    with bf.options(device="cpu", layout="rows"):
        assert np.array_equal(bf.random((20, 50), bits=384, seed=7).to_words(), a.to_words())
    assert not np.array_equal(bf.random((20, 50), bits=384, seed=8).to_words(), a.to_words())
    ones = np.unpackbits(a.to_words().view(np.uint8), axis=-1, bitorder="little").sum(axis=(0, 1))
    assert (abs(ones[:360] - 500.0) < 80).all()
    assert not ones[360:].any()


def test_empty_arrays():
    a = bf.zeros((0, 3), bits=192)
    assert (a * a + 1).shape == a[:, ::-1].shape == bf.random((0, 3), bits=96).shape == (0, 3)
    assert bf.fori_loop(0, 3, lambda i, z: z * z, a).to_words().shape == (0, 3, 6)
    assert bf.array([], bits=96).to_strings() == bf.from_ints([]).to_ints() == []
    assert np.asarray(a < 1).shape == (0, 3)


def test_memory_is_one_byte_more_than_the_bits():
    assert bf.zeros(3, bits=384).nbytes == 3 * 49
    assert 100_000 * 49 <= bf.zeros(100_000, bits=384).nbytes < 100_128 * 49


def test_python_protocols():
    a = bf.array([[1.75, -2.5]], bits=96)
    assert (len(a), a.ndim, a.size, [row.shape for row in a]) == (1, 2, 2, [(2,)])
    assert (float(a[0, 0]), int(a[0, 1]), bool(a[0, 0] > 2)) == (1.75, -2, False)
    assert np.asarray(a, float).tolist() == [[1.75, -2.5]]
    with pytest.raises(ValueError, match=r"a\.any\(\)"):
        bool(a > 0)
    for duplicate in (a.copy(), copy.copy(a), copy.deepcopy(a), +a):
        duplicate[...] = 0
    assert a.to_fractions() == [[1.75, -2.5]]


def test_repr():
    a = bf.array(["0.1", -3000, "1e-30", Fraction(1, 3), 0], bits=192)
    assert repr(a) == "Array([0.1, -3000.0, 1.0e-30, 0.33333333333333333333..., 0.0], bits=192, int_bits=24)"
    assert repr(a[1] * a[1]) == "Array(overflow, bits=192, int_bits=24)"
    assert repr(a[:2] < 0) == "Array([False, True], dtype=bool)"
    assert repr(a[:0]) == "Array([], shape=(0,), bits=192, int_bits=24)"
    assert (
        repr(bf.from_ints(range(999)))
        == "Array([0, 1, 2, ..., 996, 997, 998], shape=(999,), bits=96, int_bits=96)"
    )
    assert repr(bf.from_ints(10**5000 + 1)).startswith("Array(1.0...e+5000,")
