import dask.array as da
import numpy as np
import pytest
from oracle import assert_same, nearest

import bigfix as bf
import bigfix.dask


def lazy(a, chunk):
    return da.from_array(a.to_words(), chunks=chunk)


@pytest.mark.parametrize(
    "shapes",
    [
        ((5, 11), (11, 4)),
        ((2, 3, 5), (5, 3)),
        ((3, 1, 2, 5), (2, 5, 2)),
        ((5,), (5, 3)),
        ((3, 5), (5,)),
        ((5,), (5,)),
    ],
)
def test_the_sum_over_all_blocks_is_rounded_once(shapes):
    a, b = bf.random(shapes[0], bits=192, seed=1) - 0.5, bf.random(shapes[1], bits=96, seed=2) - 0.5
    result = bigfix.dask.matmul(lazy(a, 2), lazy(b, 3))
    exact = np.array(np.array(a.to_raw(), object) @ np.array(b.to_raw(), object), object)
    assert result.shape == (*exact.shape, 6)
    assert_same(
        bf.from_words(result.compute()), [nearest(total, 1 << b.frac_bits) for total in exact.ravel()]
    )


def test_only_the_whole_sum_has_to_fit():
    a, b = bf.array([[4000, 4000, 1]], bits=96), bf.array([[4000, 4000], [-4000, 0], [5, 0]], bits=96)
    assert bf.from_words(bigfix.dask.matmul(lazy(a, 1), lazy(b[:, :1], 1)).compute()).to_ints() == [[5]]
    with pytest.raises(OverflowError):
        bigfix.dask.matmul(lazy(a, 1), lazy(b, 1)).compute()
    wider = bigfix.dask.matmul(lazy(a, 1), lazy(b, 1), result_int_bits=48).compute()
    assert bf.from_words(wider, int_bits=48).to_ints() == [[5, 16_000_000]]


def test_refusals():
    words = np.zeros((2, 3, 3), np.uint32)
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(2, 3\) are not aligned"):
        bigfix.dask.matmul(words, words)
    with pytest.raises(TypeError, match="array 1 must be uint32"):
        bigfix.dask.matmul(words, np.eye(3))
