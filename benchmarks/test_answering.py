"""How long one call on a small array takes, and what slices, transposes and joins cost beside a copy."""

import numpy as np
import pytest
from batches import check_sample, operands, product, seconds

import bigfix as bf

SIDE = 2048
MOVES = {
    "a.T": lambda a: a.T.copy(),
    "a[1:, 1:]": lambda a: a[1:, 1:].copy(),
    "a[::-1, ::-1]": lambda a: a[::-1, ::-1].copy(),
    "join": lambda a: np.concatenate([a[:, :0], a], axis=1),
}
CALLS = {"a * a": lambda a: a * a, "a + 1": lambda a: a + 1, "a[1:]": lambda a: a[1:].copy()}


@pytest.mark.parametrize("name", MOVES)
def test_move(report, calls, name):
    a, move = bf.random((SIDE, SIDE), bits=384, seed=1), MOVES[name]
    took = seconds(lambda: move(a), calls)
    report(1000 * took, f"ms, {took / seconds(a.copy, calls):.1f} times a copy")
    sample = move(np.arange(a.size).reshape(a.shape))[::97, ::89]
    assert move(a)[::97, ::89].to_raw() == a.ravel()[sample].to_raw()


@pytest.mark.parametrize("name", CALLS)
def test_one_call_on_1000_elements(report, name):
    a, call = operands(1000, 384)[0], CALLS[name]
    report(1e6 * seconds(lambda: call(a), 2000), "us")
    oracles = {"a * a": lambda x: product(x, x, 360), "a + 1": lambda x: x + (1 << 360), "a[1:]": int}
    check_sample(call(a), oracles[name], a[1:] if name == "a[1:]" else a)


@pytest.mark.parametrize("convert", [float, bool])
def test_one_of_the_widest_numbers_to_python(report, convert):
    x = bf.array("1/3", bits=1_572_864)
    report(1000 * seconds(lambda: convert(x), 1), "ms")
    assert convert(x) == convert(1 / 3)
