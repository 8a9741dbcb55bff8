"""bf.options(marks="raise")."""

import numpy as np
import pytest

import bigfix as bf

pytestmark = pytest.mark.on_both


def large():
    return bf.array([1, 6e6, 6e6], bits=96)


@pytest.mark.parametrize(
    ("operation", "error", "words"),
    [
        (lambda a: a + a, OverflowError, r"element \[1\] overflowed"),
        (lambda a: a // (a - 1), ZeroDivisionError, r"element \[0\] comes from a division"),
        (lambda a: bf.log(2 - a), ValueError, r"element \[1\] .* domain"),
        (bf.fuse(lambda a: a + a - a), OverflowError, r"element \[1\]"),
        (bf.sum, OverflowError, "the value overflowed"),
        (np.cumsum, OverflowError, r"element \[2\]"),
        (bf.prod, OverflowError, "the value"),
        (lambda a: a @ a, OverflowError, "the value"),
        (lambda a: np.linalg.det(bf.diag(a)), OverflowError, "the value"),
    ],
)
def test_the_operation_raises(operation, error, words):
    with bf.options(marks="raise"), pytest.raises(error, match=words) as raised:
        operation(large())
    assert "marks=" not in str(raised.value)
    with pytest.raises(error, match=r'options\(marks="raise"\)'):
        operation(large()).tolist()


def test_the_target_is_left_as_it_was():
    a = large()
    with bf.options(marks="raise"):
        with pytest.raises(OverflowError):
            a[:2] += a[:2]
        a[:1] += a[:1]
    assert a.tolist() == [2, 6e6, 6e6]


def test_only_a_new_mark_raises():
    a = large()
    a[:1] //= 0
    with bf.options(marks="raise"):
        assert bf.isvalid(a + 1).tolist() == [False, True, True]
        assert not bf.isvalid(a.sum())
        assert bf.fuse(lambda x: bf.where(x < 2, x + x, x))(large()).tolist() == [2, 6e6, 6e6]
        with pytest.raises(OverflowError, match=r"element \[1\]"):
            a + a
        with bf.options(marks="keep"):
            assert not bf.isvalid(a + a).any()
