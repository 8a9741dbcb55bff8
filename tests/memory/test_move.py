"""Moves: copies between layouts, of slices and transposes, and to and from the host's rows."""

from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from marking import write_marks

import bigfix as bf
from bigfix._memory import _move, _move_kernels, _transfer


@contextmanager
def like_a_gpu(hardware, kernel):
    """Plans moves as on a GPU, on any device. The block has to use the kernel of this name."""
    used, build = set(), _move_kernels._kernel

    def noted(runtime, name, *sides, **macros):
        used.add(name)
        return build(runtime, name, *sides, **macros)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "gpu", True)
        patch.setattr(_move_kernels, "_kernel", noted)
        patch.setattr(_move, "plan", _move.plan.__wrapped__)
        patch.setattr(_transfer, "plan", _move.plan)
        patch.setattr(_move, "_gathering", _move._gathering.__wrapped__)
        yield
    assert kernel in used


def numbered(shape, words, layout="transposed"):
    """Returns an array with a mark on every seventh element, and its words and marks on the host."""
    model = np.random.default_rng(0).integers(2**32, size=(*shape, words), dtype=np.uint32)
    marks = (np.arange(np.prod(shape)).reshape(shape) % 7 == 0).astype(np.uint8)
    with bf.options(layout=layout):
        a = bf.from_words(model)
    write_marks(a._storage, marks)
    return a, np.concatenate([model, marks[..., None]], -1)


def contents(a):
    return np.concatenate([_transfer.download(a._storage), _transfer.read_marks(a._storage)[..., None]], -1)


@pytest.mark.parametrize("shaped_for", ["this device", "a gpu"])
@pytest.mark.parametrize(("words", "layout"), [(3, "transposed"), (15, "tiled")])
@pytest.mark.slow
def test_transposes_in_tiles(hardware, shaped_for, words, layout):
    a, model = numbered((3, 67, 2, 130), words, layout)
    for axes in (3, 2, 0, 1), (0, 3, 2, 1), (2, 3, 0, 1):
        with like_a_gpu(hardware, "transpose") if shaped_for == "a gpu" else nullcontext():
            copy = a.transpose(axes).copy()
        assert np.array_equal(contents(copy), model.transpose(*axes, 4))


@given(
    st.data(), st.lists(st.integers(1, 4), min_size=1, max_size=6), st.sampled_from(["transposed", "padded"])
)
def test_any_slice_of_any_transpose_can_be_assigned_back(data, shape, layout):
    axes = data.draw(st.permutations(range(len(shape))))
    key = tuple(data.draw(st.slices(length)) for length in shape)
    a, model = numbered(shape, 15, layout)
    part = a[key].transpose(axes)
    assert np.array_equal(contents(part), model[key].transpose(*axes, len(shape)))
    a[key], model[key] = np.flip(a[key]), np.flip(model[key], range(len(shape))).copy()
    assert np.array_equal(contents(a), model)


def test_slices_transposes_joins_and_assignments_send_no_indices(monkeypatch):
    a, value = bf.from_ints(np.arange(600).reshape(20, 30)), bf.from_ints(-1)
    model, mask = np.arange(600).reshape(20, 30), a > 500
    with monkeypatch.context() as patch:
        patch.setattr(a._storage.runtime, "write", None)
        a[1::2, ::-1], model[1::2, ::-1] = a[0], model[0]
        a[mask], model[np.arange(600).reshape(20, 30) > 500] = value, -1
        joined = bf.concatenate([a.T[1:, 1:], np.diagonal(a)[None, 1:]], axis=0)
        stacked = bf.stack([a, np.flip(a)], axis=-1)
    assert joined.to_ints() == np.concatenate([model.T[1:, 1:], np.diagonal(model)[None, 1:]]).tolist()
    assert stacked.to_ints() == np.stack([model, np.flip(model)], axis=-1).tolist()


def test_a_marked_mask_assigns_nothing():
    a = bf.array([1, 4000], bits=96)
    with pytest.raises(OverflowError, match=r"element \[1\] overflowed"):
        a[a * a > 0] = 5
    assert a.to_ints() == [1, 4000]


@pytest.mark.parametrize("layout", ["transposed", "tiled"])
@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize(("size", "count"), [(2, 8), (128, 16), (129, 17), (700, 50)])
def test_rows_come_in_extended_and_go_out_whole(hardware, monkeypatch, layout, signed, size, count):
    monkeypatch.setattr(_transfer, "PIECE_BYTES", 2**16)  # so that pieces start inside a tile
    words = np.random.default_rng(size).integers(2**32, size=(size, count), dtype=np.uint32)
    with like_a_gpu(hardware, "turn"), bf.options(layout=layout):
        a = bf.from_words(words, signed=signed)
    with like_a_gpu(hardware, "turn"):
        raws = a.to_raw()
    assert raws == [int.from_bytes(row.tobytes(), "little", signed=signed) for row in words]


@pytest.mark.parametrize("layouts", [("rows", "transposed"), ("transposed", "rows")])
def test_marks_go_along(hardware, layouts):
    divisors = np.arange(150) % 7
    with bf.options(layout=layouts[0]):
        a = 60 // bf.array(divisors, bits=288)
    with like_a_gpu(hardware, "turn"), bf.options(layout=layouts[1]):
        joined = bf.concatenate([a, a])
    assert bf.isvalid(joined).tolist() == (divisors > 0).tolist() * 2
