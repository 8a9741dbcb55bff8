import threading

import numpy as np
import pytest
from oracle import product

import bigfix as bf
from bigfix._api import _stream
from bigfix._runtime import _pinned

pytestmark = pytest.mark.on_both


def words(shape, seed):
    return (bf.random(shape, bits=96, seed=seed) - 1).to_words()


def test_pieces_give_what_the_whole_gives():
    x, y = words((7, 143), 1), words((7, 143), 2)
    sizes = []

    def function(a, b):
        sizes.append(a.size)
        return a * b, a < b, (a < b) * -3

    products, less, counters = bf.stream(function, x, y, piece=70)
    xs, ys = (np.array(bf.from_words(w).to_raw(), object) for w in (x, y))
    assert sizes == [70] * 14 + [21]
    assert bf.from_words(products).ravel().to_raw() == [
        product(*pair, 72, 96) for pair in zip(xs.flat, ys.flat, strict=True)
    ]
    np.testing.assert_array_equal(less, xs < ys, strict=True)
    np.testing.assert_array_equal(counters, -3 * less.astype(np.int64), strict=True)


@pytest.mark.on_device
def test_memory_maps_in_place(tmp_path):
    size = _pinned.CHANNEL_BYTES // 4 + 5  # a piece crosses in several copies
    np.save(tmp_path / "x.npy", original := words(size, 1))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r+")
    assert bf.stream(bf.negative, mapped, out=mapped, piece=size // 2) is mapped
    mapped.flush()
    assert np.array_equal(np.load(tmp_path / "x.npy"), (-bf.from_words(original)).to_words())


def test_any_strides_byte_order_and_word_count():
    x = words((9, 20), 1)[..., :2]
    for view in (x[:, ::2], x.transpose(1, 0, 2), x[0, 0], x[:0], x.astype(">u4"), x[3, ::-1]):
        result = bf.stream(lambda a: a, view, signed=False, int_bits=48, piece=7)
        np.testing.assert_array_equal(result, bf.from_words(view, signed=False).to_words(), strict=True)


@pytest.mark.on_device
def test_device_memory_does_not_grow_with_the_batch():
    x, peak = words(100_000, 1), []
    runtime = bf.zeros(1, bits=96)._storage.runtime
    before = runtime.bytes_in_use
    bf.stream(lambda a: peak.append(runtime.bytes_in_use) or -a, x, piece=1000)
    assert max(peak) - before < (3 * _stream.AHEAD + 4) * 1100 * 13 < x.nbytes / 3


def test_the_function_may_reuse_its_result():
    kept, x = bf.zeros(100, bits=96), words(3000, 1)
    result = bf.stream(lambda a: bf.negative(a, out=kept), x, piece=100)
    assert np.array_equal(result, (-bf.from_words(x)).to_words())


def test_a_marked_result_is_named_by_its_place_in_the_batch():
    x = words((30, 10), 1)
    x[21, 4] = x[25, 0] = bf.array(4000, bits=96).to_words()
    with pytest.raises(OverflowError, match=r"element \[21, 4\] overflowed"):
        bf.stream(bf.square, x, piece=16)
    assert not [thread for thread in threading.enumerate() if "bigfix" in thread.name]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: bf.stream(bf.add, x, x[1:]), ValueError, "numbers of one shape"),
        (lambda x: bf.stream(bf.negative, x.astype(float)), TypeError, "must be a uint32 array"),
        (lambda x: bf.stream(bf.negative, x, signed=False, bits=96), ValueError, "need bits=97"),
        (lambda x: bf.stream(bf.negative, x, piece=0), ValueError, "piece must be at least 1"),
        (lambda x: bf.stream(bf.sum, x), ValueError, "one element for each"),
        (lambda x: bf.stream(lambda a: None, x), TypeError, "must return a real array"),
        (lambda x: bf.stream(bf.negative, x, out=x[:, :2]), ValueError, r"uint32 array of shape \(9, 3\)"),
        (lambda x: bf.stream(bf.negative, x, out=(x, x)), ValueError, "returns 1 arrays, but out has 2"),
        (lambda x: bf.stream(bf.negative, x[1:], out=x[:-1]), ValueError, "may not overlap"),
    ],
)
def test_bad_arguments_change_nothing(call, error, message):
    x = words(9, 1)
    with pytest.raises(error, match=message):
        call(x)
    assert np.array_equal(x, words(9, 1))
